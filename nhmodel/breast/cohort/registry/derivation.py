"""From tables and a complete mapping to a cohort, with an account of every row."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import UNKNOWN, Cohort
from nhmodel.breast.cohort.registry import histories
from nhmodel.breast.cohort.registry.columns import MappedTable
from nhmodel.breast.cohort.registry.covariates import read_covariates
from nhmodel.breast.cohort.registry.dispensings import therapy_from_dispensings
from nhmodel.breast.cohort.registry.endpoint import endpoint_named
from nhmodel.breast.cohort.registry.fields import (
    CLASS_LIMITS,
    COVARIATES,
    DEATH_COLUMNS,
    FIELDS,
    STANDARD_COLUMNS,
    Role,
)
from nhmodel.breast.cohort.registry.lacking import conflicting_time, spare_dates
from nhmodel.breast.cohort.registry.linking import exclude_repeats
from nhmodel.breast.cohort.registry.lists import Lists
from nhmodel.breast.cohort.registry.mapping import Mapping
from nhmodel.breast.cohort.registry.marks import MARKS, marks_of
from nhmodel.breast.cohort.registry.outcome import derive_outcome
from nhmodel.breast.cohort.registry.proposal import Proposal
from nhmodel.breast.cohort.registry.rounding import (
    Rounding,
    check_events_at_zero,
    followup_rounding,
    lasting_through_rounding,
)
from nhmodel.breast.cohort.registry.sampling import era_column, era_source, sampling_columns
from nhmodel.breast.cohort.registry.sizes import diameters, size_limits
from nhmodel.breast.cohort.registry.stops import lasting_to_metastasis
from nhmodel.breast.cohort.words import DAYS_PER_YEAR, rounding_of
from nhmodel.errors import InputError
from nhmodel.plurals import counted
from nhmodel.tables.cells import header_key, listed, quoted
from nhmodel.tables.table import TEXT

_LONGEST_MONTH_SPREAD_DAYS = 16


def derive_cohort(proposal: Proposal) -> tuple[Cohort, pd.DataFrame | None]:
    """Apply a mapping that leaves no question open. With dispensings, the gaps between them come too."""
    mapping = proposal.mapping
    tables = {role: MappedTable(table, role, mapping) for role, table in proposal.tables.items()}
    patients = tables["patients"]
    _check_one_source(tables)
    exclude_repeats(patients, linked=len(tables) > 1)
    _read_diagnosis(patients)
    (low, high), recorded, covariates = size_limits(patients), _detection(patients), read_covariates(patients)
    followup, metastasis, survival = derive_outcome(patients, tables.get("deaths"))
    covariates |= era_column(patients) | sampling_columns(patients, followup) | survival
    therapy = histories.listed_therapy(patients) if "therapy_start_years" in patients else None
    screens, detection = _screens(tables, recorded)
    patients.sieve.require_some()
    if (detection != recorded).any():
        covariates["detection_recorded"] = np.array(["symptomatic", "screen", None])[recorded]

    kept, marks, gaps = patients.sieve.kept, marks_of(patients.table, patients.sieve.kept), None
    treated = therapy is not None or "dispensings" in tables
    rounding = rounding_of(mapping.followup_rounding or marks.get("followup_rounding", ""))
    rounding = rounding or followup_rounding(patients, followup, metastasis, treated)
    if "dispensings" in tables:
        therapy, gaps = therapy_from_dispensings(tables["dispensings"], patients, followup + rounding[1])
        gaps = gaps.assign(patient=(kept.cumsum() - 1)[gaps.patient])
    if therapy is not None:
        therapy = lasting_through_rounding(therapy, followup, metastasis & kept, rounding)
        therapy = lasting_to_metastasis(patients, therapy, followup, metastasis, rounding)
    endpoint = mapping.endpoint or marks.get("endpoint", Cohort.endpoint)
    if mapping.rules.other_death == "event":
        endpoint = f"{endpoint.removesuffix(' or death')} or death"
    if (free_at_entry := mapping.excludes_metastasis_at_diagnosis) is None:
        free_at_entry = marks.get("excludes_metastasis_at_diagnosis")
    if free_at_entry is None:
        check_events_at_zero(patients, followup[kept & metastasis], rounding)
    exclusions = tuple(tables[role].sieve.result() for role in FIELDS if role in tables)
    diameter, classes = diameters(low[kept], high[kept])
    cohort = Cohort(
        name=patients.table.name,
        diameter_mm=diameter,
        followup_years=followup[kept],
        metastasis=metastasis[kept],
        detection=detection[kept],
        screens_years_before=screens.padded(kept),
        therapy=None if therapy is None else therapy.periods(kept),
        columns=_other_columns(
            patients, classes | {name: own[kept] for name, own in covariates.items()}, marks
        ),
        endpoint=endpoint,
        synthetic=any(marks_of(table).get("synthetic") for table in proposal.tables.values()),
        excludes_metastasis_at_diagnosis=free_at_entry,
        followup_rounding=rounding,
        exclusions=exclusions,
        notes=(
            *_rounding_notes(rounding),
            *_class_notes(int((low < high)[kept].sum())),
            *_assumptions(tables, mapping, lost_modes=bool((detection != recorded).any())),
            *(f"{name} was not used." for name in proposal.unused),
            *(
                f"{count:,} flagged: {reason}."
                for table in exclusions
                for reason, count in table.flags.items()
            ),
        ),
    )
    return cohort, gaps


def _rounding_notes(rounding: Rounding) -> Iterator[str]:
    if any(rounding):
        early, late = (f"{years * DAYS_PER_YEAR:.0f}" for years in rounding)
        yield (
            f"Follow-up is rounded. Each true time is taken to lie from {early} days before to {late} days "
            "after the one given (followup_rounding)."
        )


def _class_notes(count: int) -> Iterator[str]:
    if count:
        yield (
            f"Size is known only as a class for {counted(count, 'patient')}. Where one size is shown for a "
            "class, it is an assumed, typical one."
        )


def _screens(tables: dict[Role, MappedTable], recorded: np.ndarray) -> tuple[Lists, np.ndarray]:
    """The negative screens, and the detection mode of those whose history is known."""
    patients = tables["patients"]
    if "visits" in tables:
        return histories.screens_from_visits(tables["visits"], patients, recorded), recorded
    if "screens_years_before" in patients:
        return histories.listed_screens(patients, recorded)
    known = patients.rules.without_screens == "never screened"
    return Lists(np.empty(0, int), np.empty(0)), recorded if known else np.full(len(recorded), UNKNOWN)


def _assumptions(tables: dict[Role, MappedTable], mapping: Mapping, lost_modes: bool) -> Iterator[str]:
    patients = tables["patients"]
    if lost_modes and "screens_years_before" not in patients:
        yield (
            "The file gives detection modes but no earlier screens, so mode and history are taken as "
            "unknown. If nobody was screened before, change the rule without_screens."
        )
    if "dispensings" in tables and "drug" not in tables["dispensings"]:
        yield "No drug code is given, so every dispensing counts as therapy."
    if (
        era_source(patients) == "diagnosis_year"
        and header_key(year := patients.header("diagnosis_year")) == "year"
    ):
        yield f"{quoted(year)} is taken as the year of diagnosis, from which since_2000 follows."
    if mapping.endpoint == "" and (named := endpoint_named(patients.columns, {})):
        yield f"The headers suggest that the event is {named}. If so, set the mapping's endpoint."
    for header in _set_aside(patients):
        yield f"{quoted(header)} is kept as {quoted(f'{header} (file)')}. To use it, map it and its codes."
    with suppress(InputError):  # a column that is not read stops nothing
        if doubt := conflicting_time(patients.table, mapping):
            yield f"{doubt} Map it as metastasis_date, or set that to null."
    if {"metastasis_date", "diagnosis_date"} & set(patients.columns) and (
        dated := spare_dates(patients.table, mapping)
    ):
        yield f"These dates play no part in events or censoring: {listed(dated)}."


def _check_one_source(tables: dict[Role, MappedTable]) -> None:
    own: dict[Role, str] = {
        "visits": "screens_years_before",
        "dispensings": "therapy_start_years",
        "deaths": "death_date",
    }
    for role, name in own.items():
        if role in tables and name in tables["patients"]:
            raise InputError(
                f"Both {quoted(tables['patients'].header(name))} and {tables[role].table.name} give "
                f"the {role}. Leave out the file, or set patients.{name} to null in the mapping."
            )


def _read_diagnosis(patients: MappedTable) -> None:
    if (name := "diagnosis_date") in patients:
        cells = patients.cells(name)
        patients.exclude(cells.missing, "date of diagnosis missing", name)
        patients.exclude(cells.unreadable, "date of diagnosis unreadable", name)
        if cells.spread is not None:
            patients.exclude(cells.spread > _LONGEST_MONTH_SPREAD_DAYS, "month of diagnosis unknown", name)
            patients.note_partial(cells.spread > 0, name)
            patients.diagnosis_spread = cells.spread
        patients.diagnosis_days = cells.values


def _detection(patients: MappedTable) -> np.ndarray:
    cells = patients.cells("detection")
    patients.exclude(cells.unreadable, "detection mode not recognised", "detection")
    if "detection" in patients and patients.rules.missing_detection == "exclude":
        patients.exclude(cells.missing, "detection mode missing", "detection")
    return np.nan_to_num(cells.values, nan=UNKNOWN).astype(int)


def _other_columns(
    patients: MappedTable, derived: dict[str, np.ndarray], marks: dict[str, Any]
) -> pd.DataFrame:
    table, kept = patients.table, patients.sieve.kept
    columns = {name: pd.Series(values) for name, values in derived.items()}
    if header := patients.header("id"):
        ids = table.text(header, kept)
        if ids.str.fullmatch(r"(0|[1-9]\d{0,14})(\.0)?").all():
            ids = ids.str.removesuffix(".0").astype("int64[pyarrow]")
        columns = {"id": ids.astype(object if ids.dtype == TEXT else int), **columns}
    unread = {"diagnosis_year", *CLASS_LIMITS} - set(derived)  # and so kept as they are
    used = {patients.header(name) for name in patients.columns if name not in unread}
    used |= {table.find(name) for name in marks}
    reserved = {*columns, *STANDARD_COLUMNS, *MARKS, *_set_aside(patients)}
    for header in table.headers:
        if header not in used:
            columns[f"{header} (file)" if header in reserved else header] = table.typed(header, kept)
    return pd.DataFrame(columns, index=pd.RangeIndex(kept.sum()))


def _set_aside(patients: MappedTable) -> list[str]:
    """Columns of numbers that bear a model input's name but are not read as it, lest a model misread them."""
    table = patients.table
    headers = (
        table.find(name) for name in (*COVARIATES, "entry_years", "case_weight") if name in patients.declined
    )
    numbers = [header for header in headers if header and table.typed(header).dtype.kind in "iuf"]
    unchecked = "death" not in patients and set(DEATH_COLUMNS) <= set(table.headers)
    return [*numbers, *DEATH_COLUMNS * unchecked]
