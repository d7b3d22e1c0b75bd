"""The controls that edit a visitor's mapping: questions, columns, units, codes and rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from dashboard.forms.html_form import Control
from dashboard.importing.cohort_import import CohortImport
from dashboard.templates import macros
from nhmodel.breast.cohort.registry.fields import (
    CLASS_LIMITS,
    COVARIATES,
    DEATH_COLUMNS,
    FIELDS,
    LIST_COLUMNS,
    ROLES,
    Role,
)
from nhmodel.breast.cohort.registry.rules import Rules
from nhmodel.breast.cohort.words import ENDPOINTS, ROUNDINGS
from nhmodel.report.cohort.importing import rule_text
from nhmodel.tables.delimited import ENCODINGS
from nhmodel.tables.table import DECIMAL_CHOICES, ORDER_CHOICES

import_parts = macros("cohort_import.html")

_MAIN = ("diameter_mm", "followup_years", "metastasis")
_OPTIONAL = (*CLASS_LIMITS, "detection", *LIST_COLUMNS, "entry_years", "case_weight", *DEATH_COLUMNS)
_AS_SHOWN = {"As the file shows": None}
MOST_QUESTIONS = 8


@dataclass(frozen=True)
class FieldRow:
    column: Control
    unit: Control | None = None
    codes: Mapping[str, Control] = field(default_factory=dict)
    missing: Control | None = None
    examples: Sequence[str] = ()


@dataclass(frozen=True)
class TablePart:
    name: str
    role: Control | None
    rows: Sequence[FieldRow] = ()
    adder: Control | None = None


class MappingEditor:
    """Each method gives controls for the import as it stands."""

    def __init__(self, state: CohortImport) -> None:
        self.state = state
        self.proposal = state.review.proposal if state.review else None
        self.mapping = self.proposal.mapping if self.proposal else state.stated

    def questions(self) -> list[Control]:
        asked = self.proposal.questions[:MOST_QUESTIONS] if self.proposal else ()
        return [self._control(each.path, each.text, "", each.choices, "question") for each in asked]

    def main_rows(self) -> list[FieldRow]:
        """The fields of the cohort table: those that are needed, and those that were found."""
        if self.proposal is None or "patients" not in self.proposal.tables:
            return []
        columns = self.mapping.columns("patients")
        needed = _MAIN[:1] if "metastasis_date" in columns else _MAIN
        return [self._row("patients", name) for name in (*_MAIN, *_OPTIONAL) if name in (*needed, *columns)]

    def other_columns(self) -> list[Control]:
        """The cohort table's other fields, and the covariates."""
        found = self.mapping.columns("patients")
        names = [*(name for name in _OPTIONAL if name not in found), "id", "diagnosis_year", *COVARIATES]
        return [self._row("patients", name).column for name in names] if self.main_rows() else []

    def tables(self) -> Iterator[TablePart]:
        if self.proposal is None:
            return
        roles = {label: role for role, label in ROLES.items()} | {"Not needed": "ignored"}
        several = len(self.proposal.tables) + len(self.proposal.unused) > 1
        for role in (role for role in ROLES if role in self.proposal.tables):
            name, stated = self.proposal.tables[role].name, getattr(self.mapping, role)
            shown = [key for key in FIELDS[role] if key in stated or role != "patients" or key in _MAIN[:1]]
            others = {FIELDS[role][key].label: key for key in FIELDS[role] if key not in shown}
            adder = Control(
                f"{role}/add", f"Read another column of {name}", partial(self._add, role), choices=others
            )
            chooser = self._control(("tables", name), f"What {name} holds", role, roles) if several else None
            yield TablePart(name, chooser, [self._row(role, key) for key in shown], adder if others else None)
        for name in self.proposal.unused:
            yield TablePart(name, self._control(("tables", name), f"What {name} holds", "ignored", roles))

    def file_settings(self) -> list[Control]:
        mapping, cohort = self.mapping, self.state.cohort
        endpoint = mapping.endpoint or (cohort.endpoint if cohort else ENDPOINTS[0])
        endpoints = {each[:1].upper() + each[1:]: each for each in (*ENDPOINTS, endpoint)}
        encodings = dict(ENCODINGS)
        if mapping.encoding and mapping.encoding not in encodings.values():
            encodings[mapping.encoding] = mapping.encoding
        left_out = {"Left out if there are none": None, "Left out of the files": True, "Included": False}
        rounding = mapping.followup_rounding
        roundings = _AS_SHOWN | {each.capitalize(): each for each in (*ROUNDINGS, rounding) if each}
        return [
            self._control(("endpoint",), "What the event is", endpoint, endpoints),
            self._control(
                ("excludes_metastasis_at_diagnosis",),
                "Women with metastasis at diagnosis",
                mapping.excludes_metastasis_at_diagnosis,
                left_out,
            ),
            self._control(("followup_rounding",), "Rounding of follow-up", rounding, roundings),
            self._control(("encoding",), "Encoding", mapping.encoding, encodings),
            self._control(("decimal",), "Decimal mark", mapping.decimal, _AS_SHOWN | DECIMAL_CHOICES),
            self._control(("date_order",), "Date order", mapping.date_order, _AS_SHOWN | ORDER_CHOICES),
        ]

    def rules(self) -> Iterator[Control]:
        for name, about in _rule_schemas().items():
            value, path, help = (
                getattr(self.mapping.rules, name),
                ("rules", name),
                about.get("description", ""),
            )
            if words := about.get("anyOf", [about])[0].get("enum"):
                choices = {word.capitalize(): word for word in words}
                yield replace(self._control(path, about["title"], value, choices), help=help)
            else:
                yield self._box(path, about["title"], rule_text(value), about["default"], help)

    def confirmation(self) -> Control:
        return Control("confirm", "Use this cohort", lambda _: self.state.confirm())

    def restart(self) -> Control:
        return Control("restart", "Propose the mapping afresh", lambda _: self.state.set_mapping_file(None))

    def _row(self, role: Role, name: str) -> FieldRow:
        assert self.proposal is not None
        table, about, path = self.proposal.tables[role], FIELDS[role][name], (role, name)
        column = self.mapping.columns(role).get(name)
        label = about.label if role == "patients" else f"{about.label} ({ROLES[role].lower()})"
        headers = {"(not used)": None} | table.as_choices(table.headers)
        chooser = self._control(path, label, column and column.column, headers)
        if column is None:
            return FieldRow(chooser)
        meanings = {each: each for each in about.code_meanings}
        units = {unit: unit for unit in about.units}
        unit = self._control((*path, "unit"), f"Unit of {label.lower()}", column.unit, units)
        codes = {
            code or "Empty": self._control(
                (*path, "codes", code), f"{code} in {label.lower()}", meaning, meanings
            )
            for code, meaning in column.codes.items()
        }
        missing = self._box(
            (*path, "missing"), f"Missing-value codes of {label.lower()}", ", ".join(column.missing), ()
        )
        examples = [text[:30] for text in dict.fromkeys(table.text(column.column)) if text][:4]
        return FieldRow(
            chooser, unit if units else None, codes, None if about.kind == "id" else missing, examples
        )

    def _control(
        self, path: tuple[str, ...], label: str, value: Any, choices: Mapping[str, Any], kind: str = ""
    ) -> Control:
        return Control("/".join(path) + kind, label, partial(self.state.answer, path), value, choices)

    def _box(self, path: tuple[str, ...], label: str, text: str, blank: Any, help: str = "") -> Control:
        """`blank` is what an emptied box means."""
        return Control(
            "/".join(path), label, lambda typed: self.state.answer(path, typed or blank), text, help=help
        )

    def _add(self, role: Role, name: str) -> None:
        self.state.answer((role, name), None)


@cache
def _rule_schemas() -> dict[str, Any]:
    return Rules.model_json_schema()["properties"]
