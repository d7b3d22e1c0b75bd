"""Completing a mapping from the tables: each table's role, each field's column, and the open questions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from nhmodel.breast.cohort.cohort import MAX_PATIENTS
from nhmodel.breast.cohort.registry.endpoint import BREAST_DEATH, endpoint_named
from nhmodel.breast.cohort.registry.fields import COVARIATES, DEATH_COLUMNS, ROLES, Role
from nhmodel.breast.cohort.registry.lacking import lacking_columns, open_ends
from nhmodel.breast.cohort.registry.mapping import Columns, Mapping
from nhmodel.breast.cohort.registry.marks import marks_of
from nhmodel.breast.cohort.registry.matching import match_columns, match_tables, standard_header
from nhmodel.breast.cohort.registry.settling.column import is_mostly_possible, settle
from nhmodel.breast.cohort.registry.settling.draft import Draft
from nhmodel.breast.cohort.registry.sizes import with_class_labels
from nhmodel.errors import InputError
from nhmodel.tables.cells import Ambiguity, header_key
from nhmodel.tables.mapping import Question
from nhmodel.tables.source import MAX_ROWS, check_shape
from nhmodel.tables.split_dates import with_dates_joined
from nhmodel.tables.table import UserTable


@dataclass(frozen=True, eq=False)
class Proposal:
    """A mapping as complete as the tables allow. With no `questions`, a cohort can be derived."""

    tables: dict[Role, UserTable]
    mapping: Mapping
    questions: tuple[Question, ...]
    unused: tuple[str, ...] = ()  # the names of tables with no role
    guessed: bool = False  # whether a column was proposed from a name that is not standard

    def answered(self, stated: Mapping, path: Sequence[str], value: Any) -> Mapping:
        """`stated` with one more setting. A unit or a code also fixes the proposed column that it is for."""
        role, name = path[0], path[1] if len(path) > 1 else ""
        if role in ROLES and self.mapping.tables:
            stated = stated.with_setting(["tables"], self.mapping.tables)
        if role in ROLES and len(path) > 2 and name not in stated.columns(role):
            if (column := self.mapping.columns(role).get(name)) is None:
                raise InputError(f"No column is mapped to {role}.{name}. Set that first.")
            stated = stated.with_setting(path[:2], column.column)
        return stated.with_setting(path, value)


def propose(tables: Sequence[UserTable], mapping: Mapping, by_alias: bool = True) -> Proposal:
    """Fill in what `mapping` leaves out. Without `by_alias`, only the standard names are recognised."""
    labels = {header: text for table in tables for header, text in table.column_labels.items()}
    tables = [replace(table, decimal=mapping.decimal, date_order=mapping.date_order) for table in tables]
    tables = [with_dates_joined(table if by_alias else replace(table, column_labels={})) for table in tables]
    roles, named, questions = match_tables(tables, mapping, by_alias)
    found, guessed = dict[str, Columns](), False
    for role, table in roles.items():
        check_shape(table.name, len(table), 0, MAX_PATIENTS if role == "patients" else MAX_ROWS)
        found[role], open_columns = match_columns(roles, role, stated := getattr(mapping, role), by_alias)
        guessed |= any(
            column.column != standard_header(table, role, name)
            for name, column in found[role].items()
            if column and name not in stated
        )
        questions += open_columns
        if (size := found[role].get("diameter_mm")) and mapping.rules.classes == "read":
            table = roles[role] = with_class_labels(table, table.require(size.column), size.unit)
        optional = {*DEATH_COLUMNS, "diagnosis_year", *(() if by_alias else COVARIATES)} - set(stated)
        try:
            _settle(table, role, found[role], optional, questions)
        except Ambiguity as doubt:
            questions.append(Question.of(doubt))
    mapping = mapping.model_copy(
        update={**found, "tables": mapping.tables | (named if len(tables) > 1 else {})}
    )
    if "patients" in roles:
        asked = {question.path for question in questions}
        questions[:0] = [each for each in lacking_columns(roles, mapping) if each.path not in asked]
        mapping = _with_defaults(mapping, roles, labels)
        try:
            questions = questions or list(open_ends(roles, mapping, by_alias))
        except Ambiguity as doubt:
            questions = [Question.of(doubt)]
    unused = tuple(table.name for table in tables if table.name not in named)
    return Proposal(roles, mapping, tuple({q.path: q for q in questions}.values()), unused, guessed)


def _settle(
    table: UserTable, role: Role, columns: Columns, optional: set[str], questions: list[Question]
) -> None:
    """Settle each column in place. An `optional` one that leaves a doubt is not read, but for nodes' unit."""
    doubt_headers = False
    for name, column in list(columns.items()):
        if column is None:
            continue
        draft = Draft(table, role, name, column)
        settle(draft, doubt_headers and name.endswith(("_years", "_years_before")))
        columns[name] = draft.column
        if name not in optional or (name == "nodes" and any(q.path[-1] == "unit" for q in draft.questions)):
            questions += draft.questions
        elif draft.questions:
            columns[name] = None
        elif not is_mostly_possible(draft):
            del columns[name]
        if name == "followup_years":
            doubt_headers = "years" in header_key(column.column) and draft.unit not in ("years", None)
    if optional >= set(DEATH_COLUMNS) and not all(map(columns.get, DEATH_COLUMNS)):
        columns.update(dict.fromkeys(columns.keys() & DEATH_COLUMNS))


def _with_defaults(mapping: Mapping, roles: dict[Role, UserTable], labels: dict[str, str]) -> Mapping:
    """State the endpoint that the event's header names, and what becomes of a missing detection mode."""
    patients, endpoint = mapping.columns("patients"), mapping.endpoint
    named = endpoint_named(patients, labels)
    if endpoint is None and "endpoint" not in marks_of(roles["patients"]):
        endpoint = named
    rounding = mapping.followup_rounding or ("months down" if named == BREAST_DEATH else None)  # as in SEER
    is_extract = len(roles) > 1 or "metastasis_date" in patients
    missing = mapping.rules.missing_detection or ("exclude" if is_extract else "keep")
    rules = mapping.rules.model_copy(update={"missing_detection": missing})
    return mapping.model_copy(update={"rules": rules, "endpoint": endpoint, "followup_rounding": rounding})
