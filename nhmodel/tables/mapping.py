"""What every mapping is made of: columns with their units and codes, and the questions that settle them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from nhmodel.errors import InputError
from nhmodel.tables.cells import Ambiguity, code_key, quoted

MISSING = "missing"  # what any column's code may mean
CENSORING_HEADER = r"censor|\b(cnsr|cens|alive)\b|free$|^no "  # whose 1 may say that there was no event

_QUESTIONS_SHOWN = 6


def _listed(codes: Any) -> Any:
    """Codes typed in one line. The comma of 9,9 is a decimal mark."""
    if isinstance(codes, str):
        return [code.strip() for code in re.split(r";|(?<!\d),|,(?!\d\b)", codes) if code.strip()]
    return [codes] if isinstance(codes, int | float) else codes


Codes = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_listed)]


class Column(BaseModel):
    """A header, the unit that the file uses, its missing-value codes, and what its other codes mean."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    column: str
    unit: str | None = None
    missing: Codes = ()
    codes: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_header(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @field_validator("codes")
    @classmethod
    def _keyed(cls, codes: dict[str, str]) -> dict[str, str]:
        return {code_key(code): meaning for code, meaning in codes.items()}

    def meaning(self, meaning: str) -> list[str]:
        """The codes that mean this."""
        coded = [code for code, own in self.codes.items() if own == meaning]
        return [*coded, *map(code_key, self.missing)] if meaning == MISSING else coded

    def check(self, name: str, units: Sequence[str], meanings: Sequence[str]) -> None:
        """Raise the ValueError of a validator if the field `name` cannot have this unit or these codes."""
        if self.unit and self.unit not in units:
            rule = f"must be one of {', '.join(units)}" if units else "it takes none"
            raise ValueError(f"The unit of {name} is {quoted(self.unit)}, but {rule}")
        for code, meaning in self.codes.items():
            if meaning not in meanings:
                raise ValueError(
                    f"The code {quoted(code)} of {name} means {quoted(meaning)}, "
                    f"but must mean one of {', '.join(meanings)}"
                )


@dataclass(frozen=True)
class Question:
    """What the file leaves open. The answer goes to `path` in the mapping.

    It is one of `choices`, which are by label. With no choices, it is typed.
    """

    text: str
    path: tuple[str, ...]
    choices: Mapping[str, Any]

    @classmethod
    def of(cls, doubt: Ambiguity) -> "Question":
        return cls(str(doubt), tuple(doubt.setting.split(".", 3)), doubt.choices)


def describe_questions(questions: Sequence[Question]) -> str:
    """The first few questions, a line each, with the setting that answers each. Choices are listed once."""
    lines, listed = [], set[str]()
    for question in questions[:_QUESTIONS_SHOWN]:
        values = [_as_typed(value, label) for label, value in question.choices.items()]
        choices = "one of " + ", ".join(values[:15]) + " and more" * (len(values) > 15)
        setting = ".".join(question.path)
        answer = "the answer" if not values else "one of those" if {*values} == listed else choices
        lines.append(f"{question.text} Set {setting} in a mapping to {answer}.")
        listed = {*values}
    if more := len(questions[_QUESTIONS_SHOWN:]):
        lines.append(f"And {more} more.")
    return "\n".join(lines)


def changed(settings: dict[str, Any], path: Sequence[str], value: Any) -> dict[str, Any]:
    """These nested settings, once the one at `path` is set."""
    place = settings
    for key in path[:-1]:
        place[key] = place.get(key) or {}
        if not isinstance(place := place[key], dict):
            raise InputError(f"A mapping has no setting {quoted('.'.join(path))}.")
    place[path[-1]] = value
    return settings


def parsed_setting(setting: str) -> tuple[list[str], Any]:
    """The path and value of SETTING=VALUE. A file's name and a code may hold full stops, and end the path."""
    name, found, text = setting.partition("=")
    if not found:
        raise InputError(f"--set {setting} has no value. Write it as SETTING=VALUE.")
    return name.split(".", 1 if name.startswith("tables.") else 3), None if text == "null" else text


def _as_typed(value: Any, label: str) -> str:
    if value is None:
        return "null" if label == "None" else f"null ({label.removeprefix('None: ')})"
    return str(value).lower() if isinstance(value, bool) else quoted(value)
