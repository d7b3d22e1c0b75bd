"""What a cohort needs that no column has been found for, as questions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nhmodel.breast.cohort.registry.fields import CLASS_LIMITS, FIELDS, PAIRS, Role
from nhmodel.breast.cohort.registry.mapping import Mapping
from nhmodel.breast.cohort.registry.marks import marks_of
from nhmodel.breast.cohort.registry.matching import by_name
from nhmodel.breast.cohort.registry.units import DATE_UNITS, DURATION_UNITS, UNITS_PER_YEAR
from nhmodel.tables.cells import quoted
from nhmodel.tables.mapping import Question
from nhmodel.tables.table import UserTable

_EVERYONE = 0.9  # a date that a smaller share of the patients have is an event's
_ROUNDING_YEARS, _SOME = 0.1, 0.1  # two columns disagree if they differ by more, for a larger share


def lacking_columns(roles: dict[Role, UserTable], mapping: Mapping) -> Iterator[Question]:
    """Ask for each column that the cohort cannot do without."""
    patients = mapping.columns("patients")
    needed: list[tuple[Role, str]] = (
        [] if set(CLASS_LIMITS) & set(patients) else [("patients", "diameter_mm")]
    )
    needed += [("patients", name) for pair in PAIRS if set(pair) & set(patients) for name in pair]
    if _may_date_metastases(roles, mapping):
        none = "None: a follow-up time and a status say how follow-up ended"
        yield _which(roles["patients"], mapping, "metastasis_date", "the date of metastasis, if any", none)
    elif "metastasis_date" not in patients:
        needed += [("patients", "followup_years"), ("patients", "metastasis")]
    for role in roles:
        if role != "patients":
            needed += [("patients", "id"), (role, "id"), (role, "death_date" if role == "deaths" else "time")]
    if "visits" in roles:
        needed.append(("patients", "detection"))
    if any(name.startswith("therapy_st") for name in patients):
        needed += [("patients", "therapy_start_years"), ("patients", "therapy_stop_years")]
    dated = any(
        column.unit in DATE_UNITS and _has_digits(table, column.column).any()
        for role, table in roles.items()
        for column in mapping.columns(role).values()
    )
    needed += [("patients", "diagnosis_date")] * (dated or mapping.rules.study_end is not None)
    for role, name in dict.fromkeys(needed):
        if name not in mapping.columns(role):
            table, label = roles[role], FIELDS[role][name].label.lower()
            yield Question(
                f"{table.name} has no column {quoted(name)}. Which one gives the {label}?",
                (role, name),
                table.as_choices([*spare_columns(table, mapping, role), *table.headers]),
            )


def open_ends(roles: dict[Role, UserTable], mapping: Mapping, by_alias: bool) -> Iterator[Question]:
    """Ask what ends the follow-up of a woman with no metastasis, once all else is settled."""
    patients, table = mapping.columns("patients"), roles["patients"]
    if "metastasis_date" not in patients:
        if by_alias and (doubt := conflicting_time(table, mapping)):
            none = "None: for a woman with a metastasis, the follow-up time is the time to it"
            question = _which(table, mapping, "metastasis_date", "the time of metastasis", none)
            yield replace(question, text=f"{doubt} {question.text}")
        return
    spare = spare_dates(table, mapping)
    unending = not (mapping.rules.study_end or {"followup_years", "last_contact_date"} & set(patients))
    if unending and spare and "last_contact_date" not in mapping.patients:
        none = "None: everyone was followed to the end of the study"
        yield _which(table, mapping, "last_contact_date", "the date of last contact", none)
    elif unending:
        yield _study_end(table, mapping)
    deaths_open = by_alias and "deaths" not in roles and "death_date" not in mapping.patients
    if deaths_open and any(_has_digits(table, header).mean() < _EVERYONE for header in spare):
        yield _which(table, mapping, "death_date", "the date of death, if any", "None")


def conflicting_time(table: UserTable, mapping: Mapping) -> str:
    """A warning if an unread time of metastasis disagrees with the follow-up, which may then run past it.

    Its unit is unknown, so it must disagree in every one.
    """
    followup = mapping.columns("patients").get("followup_years")
    if "metastasis_date" in mapping.patients or followup is None or followup.unit in DATE_UNITS:
        return ""
    diagnosed = list(filter(table.holds_dates, by_name(table, "patients", "diagnosis_date")))
    spare = spare_columns(table, mapping)
    for header in filter(spare.__contains__, by_name(table, "patients", "metastasis_date")):
        if not table.holds_dates(header):
            times = table.numbers(header).values
        elif diagnosed:
            times = table.dates(header).values - table.dates(diagnosed[0]).values
        else:
            continue
        years = table.numbers(followup.column, followup.missing).values / UNITS_PER_YEAR[str(followup.unit)]
        both = (times > 0) & (years >= 0)
        gaps = (abs(times / UNITS_PER_YEAR[unit] - years)[both] for unit in DURATION_UNITS)
        if all((gap > _ROUNDING_YEARS).sum() > _SOME * len(gap) for gap in gaps):
            return (
                f"In {table.name}, {quoted(header)} disagrees with {quoted(followup.column)}, which is read "
                "as the time to metastasis but may run on to the last contact."
            )
    return ""


def spare_dates(table: UserTable, mapping: Mapping) -> list[str]:
    """The patients' columns of dates that no field is read from."""
    return list(filter(table.holds_dates, spare_columns(table, mapping)))


def spare_columns(table: UserTable, mapping: Mapping, role: Role = "patients") -> list[str]:
    used = {column.column for column in mapping.columns(role).values()}
    used.update(filter(None, map(table.find, marks_of(table))))
    return [header for header in table.headers if header not in used]


def _may_date_metastases(roles: dict[Role, UserTable], mapping: Mapping) -> bool:
    """An extract dates each event, so its last contact must not be taken for the time to metastasis."""
    patients = mapping.columns("patients")
    if "metastasis_date" in mapping.patients or "followup_years" in patients:
        return False
    return len(roles) > 1 or "last_contact_date" in patients or bool(spare_dates(roles["patients"], mapping))


def _which(table: UserTable, mapping: Mapping, name: str, what: str, none: str) -> Question:
    choices = table.as_choices([*spare_dates(table, mapping), *spare_columns(table, mapping)])
    return Question(f"Which column of {table.name} gives {what}?", ("patients", name), choices | {none: None})


def _study_end(table: UserTable, mapping: Mapping) -> Question:
    patients = mapping.columns("patients")
    text = f"Nothing in {table.name} says when follow-up ended for a woman with no event."
    days = [table.dates(c.column, c.missing).values for c in patients.values() if c.unit == "date"]
    if "diagnosis_date" not in patients or np.isnan(latest := np.fmax.reduce(np.append(days, np.nan))):
        choices = table.as_choices(table.headers)
        return Question(f"{text} Which column does?", ("patients", "last_contact_date"), choices)
    hint = f"The latest date in that file is {np.datetime64(int(latest), 'D')}."
    return Question(f"{text} {hint} When did the study end?", ("rules", "study_end"), {})


def _has_digits(table: UserTable, header: str) -> np.ndarray:
    return table.text(header).str.contains("[0-9]").to_numpy(bool)
