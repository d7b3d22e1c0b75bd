"""One column of one table, while its unit and codes are being settled."""

from typing import Any

from nhmodel.breast.cohort.registry.fields import FIELDS, Role
from nhmodel.breast.cohort.registry.layouts import known_settings
from nhmodel.tables.cells import code_key, quoted
from nhmodel.tables.mapping import Column, Question
from nhmodel.tables.table import UserTable

_EVERYONES = ("diagnosis_date", "followup_years", "last_contact_date", "time", "death_years", "entry_years")


class Draft:
    """What is settled so far. `questions` holds what is still open."""

    def __init__(self, table: UserTable, role: Role, name: str, column: Column) -> None:
        self.table, self.role, self.name, self.field = table, role, name, FIELDS[role][name]
        self.header = table.require(column.column)
        known = known_settings(table, self.header)
        self.unit = column.unit or (known["unit"] if known.get("unit") in self.field.units else None)
        preset = {
            c: m
            for c, m in known.get("codes", {}).items()
            if self.field.meanings and m in self.field.code_meanings
        }
        self.missing, self.codes = list(column.missing), preset | column.codes
        self.missing += filter(self.is_open, known.get("missing", ()))
        self.questions: list[Question] = []

    @property
    def column(self) -> Column:
        return Column(column=self.header, unit=self.unit, missing=tuple(self.missing), codes=self.codes)

    def ask(self, text: str, setting: tuple[str, ...], choices: dict[str, Any]) -> None:
        text = f"In {self.table.name}, {quoted(self.header)} {text}"
        self.questions.append(Question(text, (self.role, self.name, *setting), choices))

    @property
    def may_not_happen(self) -> bool:
        """Whether this is the time of something that not every patient has."""
        return self.field.kind in ("time", "times") and self.name not in _EVERYONES

    def is_open(self, code: Any) -> bool:
        return code_key(code) not in self.codes and code_key(code) not in map(code_key, self.missing)
