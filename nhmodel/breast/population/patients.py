"""Patients to predict for: a cohort, or a table with a cohort's input columns and no need of an outcome."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.reading import open_tables, read_cohort
from nhmodel.breast.cohort.registry.fields import CLASS_LIMITS, FIELDS
from nhmodel.breast.cohort.registry.mapping import Mapping, MappingSource
from nhmodel.breast.cohort.words import EXACT
from nhmodel.breast.fit.residuals import patient_ids
from nhmodel.breast.model.treatment import MAX_YEARS
from nhmodel.tables.cells import header_key
from nhmodel.tables.table import UserTable

_OF_THE_OUTCOME = ("metastasis", "last_contact", "death", "contralateral", "emigration", "local_", "entry")
_SIZES = ("diameter_mm", "size_class", *CLASS_LIMITS)
_STAND_INS = {"followup_years": float(MAX_YEARS), "metastasis": 0, "detection": "symptomatic"}


@dataclass(frozen=True, eq=False)
class Patients:
    """Each row's id, and its problem or else "". `cohort` holds the rows with none, in order."""

    ids: np.ndarray
    problems: np.ndarray
    cohort: Cohort

    def without(self, reasons: dict[str, np.ndarray]) -> "Patients":
        """These patients, less those of the cohort whom a mask marks."""
        found = np.select(list(reasons.values()), list(reasons), "")
        problems = self.problems.copy()
        problems[problems == ""] = found
        return Patients(self.ids, problems, self.cohort.subset(found == ""))

    @property
    def left_out(self) -> dict[str, int]:
        return pd.Series(self.problems[self.problems != ""]).value_counts(sort=False).to_dict()


def read_patients(
    source: Any, mapping: MappingSource = None, *, encoding: str | None = None, outcome: bool = False
) -> Patients:
    """Read a cohort, a DataFrame or a file. Linked tables are read as a cohort, and so need an outcome.

    With `outcome`, a table that has one is read with it. Without an id column, a DataFrame's ids are its
    index, and others count from 1.
    """
    if isinstance(source, Patients):
        return source
    if isinstance(source, Cohort):
        return Patients(patient_ids(source), np.full(len(source), "", object), source)
    stated = Mapping.of(mapping)
    table, *others = open_tables(source, encoding or stated.encoding)
    if others:
        return read_patients(read_cohort([table, *others], stated))
    events = ("metastasis", "metastasis_date")
    whole = outcome and (table.find(*events) or set(events) & set(stated.columns("patients")))
    cohort = read_cohort(table, stated) if whole else read_cohort(*_without_outcome(table, stated))
    problems = np.full(len(table), "", object)
    for finding in cohort.exclusions[0].findings:
        if finding.excluded:
            problems[np.searchsorted(table.rows, finding.rows)] = finding.reason
    named = stated.columns("patients").get("id")
    header = table.require(named.column) if named else table.find("id")
    if isinstance(source, pd.DataFrame):  # whose empty rows the reader has dropped
        own = [name for name in source if header and header_key(str(name)) == header_key(header)]
        ids = (source[own[0]] if own else source.index).to_numpy()
        every = np.full(len(source), "the row is empty", object)
        every[table.rows - 1] = problems
        return Patients(ids, every, cohort)
    return Patients(
        table.text(header).to_numpy(object) if header else np.arange(1, len(table) + 1), problems, cohort
    )


def _without_outcome(table: UserTable, stated: Mapping) -> tuple[UserTable, Mapping]:
    """No row is lost for its outcome or for a repeated id, and screens need no detection mode."""
    screened = "screens_years_before" in stated.columns("patients") or any(
        header_key(header).startswith("screens") for header in table.headers
    )
    stand_ins = {name: value for name, value in _STAND_INS.items() if screened or name != "detection"}
    unread = {
        name: None for name in FIELDS["patients"] if name == "id" or any(p in name for p in _OF_THE_OUTCOME)
    }
    # Here, so that an error lists her own columns and no stand-in.
    named = {name: each.column for name, each in stated.columns("patients").items() if each}
    for name in named.keys() - {*unread, *stand_ins}:
        table.require(named[name])
    if named.keys().isdisjoint(_SIZES):
        table.require(*_SIZES)
    own: dict[str, Any] = {name: {"column": f"stand-in {place}"} for place, name in enumerate(stand_ins)}
    own["followup_years"]["unit"] = "years"
    unwanted = {table.find(name) for name in unread} - {None}
    frame = table.frame.drop(columns=unwanted).assign(
        **{own[name]["column"]: value for name, value in stand_ins.items()}
    )
    settings = stated.model_dump(exclude_defaults=True)
    settings |= {"patients": settings.get("patients", {}) | unread | own, "followup_rounding": EXACT}
    return replace(table, frame=frame), Mapping.of(settings)
