"""Which table plays which role, and which of its columns holds which field: by name, or else by its cells."""

import re
from collections.abc import Sequence
from itertools import product

from nhmodel.breast.cohort.registry.fields import (
    CLASS_LIMITS,
    COVARIATES,
    DEATH_COLUMNS,
    EVENTS,
    FIELDS,
    PAIRS,
    ROLES,
    Role,
)
from nhmodel.breast.cohort.registry.joining import folded, joined
from nhmodel.breast.cohort.registry.layouts import SEER_CAUSE
from nhmodel.breast.cohort.registry.mapping import Columns, Mapping
from nhmodel.breast.cohort.registry.units import DATE_UNITS
from nhmodel.errors import InputError
from nhmodel.tables.cells import header_key, quoted
from nhmodel.tables.mapping import Column, Question
from nhmodel.tables.numbers import matches
from nhmodel.tables.table import UserTable

_NAME_HINTS = {"dispensings": "disp|drug|prescri|lmed", "visits": "visit|screen|mammo|bvo"}
_TIMED = ("followup_years", "metastasis")
_OUTCOMES = ("metastasis", "metastasis_date")
_SIZES = ("diameter_mm", "diameter_min_mm")
_PARTNERS = {"detection": "screens_years_before", "screens_years_before": "detection"}  # no use alone
_ALWAYS_ASKED = ("entry_years", "case_weight")  # under any other name, as they change every result
_ATC = r"(?i)^[a-z][0-9]{2} ?[a-z] ?[a-z] ?([0-9]{2})?$"
_ROWS_SAMPLED = 200


def match_tables(
    tables: Sequence[UserTable], mapping: Mapping, by_alias: bool
) -> tuple[dict[Role, UserTable], dict[str, Role], list[Question]]:
    """Each role's table, each used table's role by its name, and the questions.

    Several tables of patients are joined. A workbook's sheet with no ids, such as a codebook, is passed over.
    """
    parts = {role: [table for table in tables if mapping.tables.get(table.name) == role] for role in ROLES}
    left = [table for table in tables if table.name not in mapping.tables]
    for role in ROLES:
        fitting = [table for table in left if _fits(table, role, mapping)]
        if role == "patients":
            halves = _halves([*parts[role], *left], mapping)
            parts[role] = list(dict.fromkeys(halves + parts[role])) or _patients_among(left, fitting, mapping)
        elif not parts[role] and len(fitting) == 1:
            parts[role] = fitting
        left = [table for table in left if table not in parts[role]]
        if len(parts[role]) > 1 and role != "patients":
            raise InputError(
                f"Both {parts[role][0].name} and {parts[role][1].name} are given as {role}. "
                "Keep one, or append one to the other in a single file."
            )
    if not parts["patients"] and len(left) == 1:
        parts["patients"], left = left, []
    roles = {role: own[0] for role, own in parts.items() if own}
    if len(own := parts["patients"]) > 1:
        roles["patients"] = joined(own, [_joining_id(table, own, mapping) for table in own])
    elif own:
        roles["patients"] = folded(own[0])
    choices = {label: role for role, label in ROLES.items() if role not in roles}
    choices |= {"More columns of the patients": "patients"} if "patients" in roles else {}
    questions = [
        Question(_what_it_holds(table, tables), ("tables", table.name), choices | {"Not needed": "ignored"})
        for table in left
        if "patients" not in roles
        or not table.name.endswith("]")
        or _may_link(table, roles["patients"], by_alias)
    ]
    for role, label in ROLES.items():
        if role not in roles and not questions and (role == "patients" or mapping.columns(role)):
            raise InputError(f"The mapping needs a table of {label.lower()}, but none was given. Add it.")
    return roles, {table.name: role for role, own in parts.items() for table in own}, questions


def _what_it_holds(table: UserTable, tables: Sequence[UserTable]) -> str:
    twins = [other.name for other in tables if other is not table and other.headers == table.headers]
    advice = f" If it continues {twins[0]}, append it to that, in a single file." if twins else ""
    return f"What does {table.name} hold?{advice}"


def _may_link(sheet: UserTable, patients: UserTable, by_alias: bool) -> bool:
    return bool(by_name(sheet, "visits", "id") or (by_alias and _in_every_table(sheet, [sheet, patients])))


def _patients_among(left: list[UserTable], fitting: list[UserTable], mapping: Mapping) -> list[UserTable]:
    """The only table, or the only one with a size, an outcome or a diagnosis."""
    others = (_holding(left, mapping, *names) for names in (_OUTCOMES, ["diagnosis_date"]))
    return next((found for found in (left, fitting, *others) if len(found) == 1), [])


def _halves(tables: list[UserTable], mapping: Mapping) -> list[UserTable]:
    """The table with the outcome and the one with the size, if these are two."""
    sized, ended = _holding(tables, mapping, *_SIZES), _holding(tables, mapping, *_OUTCOMES)
    apart = len(sized) == len(ended) == 1 and sized != ended and _holding(sized, mapping, "id")
    linked = apart and any(_fits(ended[0], role, mapping) for role in ("visits", "dispensings"))
    return [*ended, *sized] if apart and not linked else []


def _holding(tables: list[UserTable], mapping: Mapping, *names: str) -> list[UserTable]:
    stated = mapping.columns("patients")
    return [
        table
        for table in tables
        if any(table.find(stated[n].column) if n in stated else by_name(table, "patients", n) for n in names)
    ]


def _joining_id(table: UserTable, tables: Sequence[UserTable], mapping: Mapping) -> str:
    stated = mapping.columns("patients").get("id")
    found = [header] if stated and (header := table.find(stated.column)) else by_name(table, "patients", "id")
    if len(found := found or _in_every_table(table, tables)) != 1:
        raise InputError(
            f"{table.name} is one of several tables of patients, but it is unclear which column joins them. "
            "Name that column id in each."
        )
    return found[0]


def match_columns(
    tables: dict[Role, UserTable], role: Role, stated: Columns, by_alias: bool
) -> tuple[Columns, list[Question]]:
    """The stated columns, and those that the headers show.

    Without `by_alias`, a likely column is a question if leaving it out would change a patient's history.
    """
    table, columns, questions = tables[role], dict(stated), []
    taken = {table.require(column.column) for column in stated.values() if column}
    for name, field in FIELDS[role].items():
        if name in columns or _is_plain_column(table, name, columns, by_alias):
            continue
        if role == "patients" and _is_needless(table, name, columns, by_alias):
            continue
        if header := standard_header(table, role, name):
            found, sure = [header], True
        elif by_alias or role != "patients" or _shapes_history(table, name, columns):
            found, sure = by_name(table, role, name), by_alias and name not in _ALWAYS_ASKED
        else:
            continue
        found = [header for header in found if header not in taken]
        if name == "followup_years" and by_alias and not found and "metastasis_date" not in columns:
            found = _times_for_everyone(table) or _seer_columns(table)[:1]
        elif name == "metastasis" and by_alias and not found:
            found = _seer_columns(table)[1:]
        elif name == "id" and not found:
            found = _in_every_table(table, list(tables.values()))
        elif role != "patients" and not found:
            found = _by_cells(table, name, [header for header in table.headers if header not in taken])
            sure &= name != "quantity"
        if sure and len(found) == 1:
            columns[name] = Column(column=found[0])
            taken.add(found[0])
        elif found and name not in (*COVARIATES, *DEATH_COLUMNS, "diagnosis_year"):
            likely = " or ".join(map(quoted, found[:4]))
            text = f"In {table.name}, {likely} may be the {field.label.lower()}. Which column is?"
            questions.append(Question(text, (role, name), table.as_choices(found) | {"None": None}))
    return {name: columns[name] for name in FIELDS[role] if name in columns}, questions


def standard_header(table: UserTable, role: Role, name: str) -> str | None:
    field = FIELDS[role][name]
    names = [name, *field.names]
    in_days = [each.replace("_date", "_days") for each in names if "days" in field.units]
    if (header := table.find(*names, *in_days)) or not field.last_resort:
        return header
    header = table.find(field.last_resort)
    return header if header and _fitting(table, field.aliases) in ([], [header]) else None


def by_name(table: UserTable, role: Role, name: str) -> list[str]:
    """The headers that fit a field's standard name, or else the best of its aliases that any fits."""
    if header := standard_header(table, role, name):
        return [header]
    return _fitting(table, FIELDS[role][name].aliases)


def _fitting(table: UserTable, aliases: Sequence[str]) -> list[str]:
    """The headers that fit the best alias. If none does, their labels are tried."""
    keys: dict[str, tuple[str, ...]] = {
        header: (header_key(header), header_key(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", header)))
        for header in table.headers
    }
    labels: dict[str, tuple[str, ...]] = {
        header: (header_key(text),) for header, text in table.column_labels.items() if header in keys
    }
    for names, pattern in product((keys, labels), aliases):
        if found := [header for header in names if any(re.fullmatch(pattern, key) for key in names[header])]:
            return found
    return []


def _by_cells(table: UserTable, name: str, headers: Sequence[str]) -> list[str]:
    """The columns of a linked table that hold dates, ATC codes, or counts of packages with some returned."""
    top = table.head(_ROWS_SAMPLED)
    if name in ("time", "death_date"):
        return list(filter(top.holds_dates, headers))
    if name == "drug":
        return [header for header in headers if matches(top.distinct(header)[1], _ATC).mean() > 0.5]
    if name == "quantity":
        return [header for header in headers if matches(table.distinct(header)[1], "^-[1-9]([.,]0+)?$").any()]
    return []


def _in_every_table(table: UserTable, tables: Sequence[UserTable]) -> list[str]:
    """The headers by which linked tables may be joined."""
    shared = set.intersection(*(set(map(header_key, each.headers)) for each in tables)) - {"synthetic"}
    return [header for header in table.headers if header_key(header) in shared and len(tables) > 1]


def _shapes_history(table: UserTable, name: str, columns: Columns) -> bool:
    if partner := _PARTNERS.get(name):
        return bool(columns.get(partner) or table.find(partner))
    return name in EVENTS and bool(columns.get("metastasis_date"))


def _fits(table: UserTable, role: Role, mapping: Mapping) -> bool:
    if stated := mapping.columns(role):
        return all(table.find(column.column) for column in stated.values())
    if role in ("patients", "deaths"):
        return any(by_name(table, role, name) for name in (_SIZES if role == "patients" else ["death_date"]))
    if role == "dispensings" and _by_cells(table, "drug", table.headers):
        return True
    hinted = bool(re.search(_NAME_HINTS[role], table.name.split("[")[-1].lower()))
    if not (times := by_name(table, role, "time")):
        return hinted and bool(_by_cells(table, "time", table.headers))
    specific = not re.fullmatch(FIELDS[role]["time"].aliases[-1], header_key(times[0]))
    return specific or hinted or (role == "dispensings" and bool(by_name(table, role, "drug")))


def _is_plain_column(table: UserTable, name: str, columns: Columns, by_alias: bool) -> bool:
    """Where a time and a flag already say how follow-up ended, the dates of events are no part of it.

    Nor is a drug without therapy times.
    """
    if name == "therapy_drug":
        return not columns.get("therapy_start_years")
    timed = [column for key in _TIMED if (column := columns.get(key))]
    if name not in (*EVENTS, "diagnosis_date") or len(timed) < len(_TIMED) or columns.get("metastasis_date"):
        return False
    if name == "diagnosis_date":
        mapped = filter(None, columns.values())
        if table.holds_dates(table.require(timed[0].column)) or any(
            column.unit in DATE_UNITS or "date" in header_key(column.column) for column in mapped
        ):
            return False
    standard = all(table.find(key) == column.column for key, column in zip(_TIMED, timed, strict=True))
    dated = set(by_name(table, "patients", "metastasis_date")) - {timed[0].column}
    return standard or not (by_alias and dated)


def _is_needless(table: UserTable, name: str, columns: Columns, by_alias: bool) -> bool:
    """Half of a pair is of no use, nor a year beside a date, nor a date of entry without one of diagnosis."""

    def is_there(other: str) -> bool:
        if other in columns:
            return bool(columns[other])
        return bool(
            by_name(table, "patients", other) if by_alias else standard_header(table, "patients", other)
        )

    if name in CLASS_LIMITS and columns.get("diameter_mm") and not table.find(name):
        return True
    if name in ("entry_years", "death_years") and not is_there("diagnosis_date") and not table.find(name):
        dated = any(map(table.holds_dates, by_name(table, "patients", name)))
        return dated or (name == "death_years" and not is_there("death"))
    if name == "diagnosis_year":
        return bool(columns.get("diagnosis_date")) or is_there("since_2000")
    return any(name in pair and not is_there(pair[pair[0] == name]) for pair in PAIRS)


def _seer_columns(table: UserTable) -> list[str]:
    """A SEER listing's time and status. Beside any other status, survival months are the wrong time."""
    found = list(filter(None, map(table.find, ("survival months", SEER_CAUSE))))
    return found if len(found) == 2 else []


def _times_for_everyone(table: UserTable) -> list[str]:
    """A 'time to metastasis' that nearly everyone has, beside a flag, is the follow-up."""
    found = by_name(table, "patients", "metastasis_date") if by_name(table, "patients", "metastasis") else []
    return [header for header in found if table.text(header).str.fullmatch(r"[\d.,]{1,20}").mean() > 0.9]
