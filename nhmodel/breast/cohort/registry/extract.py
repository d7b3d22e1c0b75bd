"""A synthetic cohort as the three dated tables of a registry, to rehearse an import without patient data."""

from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import SCREEN, UNKNOWN, Cohort
from nhmodel.breast.cohort.registry.drugs import ATC_CODES
from nhmodel.breast.cohort.registry.rules import Rules
from nhmodel.breast.cohort.table import detection_words, with_columns
from nhmodel.breast.cohort.words import DAYS_PER_YEAR
from nhmodel.errors import InputError

STUDY_END = np.datetime64("2020-08-31")  # as in the 2026 paper

_CENSORED_BY = {"study": 0.9, "death": 0.07, "contralateral": 0.02, "emigration": 0.01}  # assumed
_SHARE_KNOWN_ONLY_AT_DEATH = 0.1  # of the metastases; 28 of 299 in the paper
_MOST_DAYS_TO_DIAGNOSIS = 45  # from the detecting screen
_OWN_COLUMNS = {  # which say "none" for everyone, in place of a table with no rows
    "visits": ["screens_years_before"],
    "dispensings": ["therapy_start_years", "therapy_stop_years"],
}


def registry_tables(cohort: Cohort, seed: Any = None) -> dict[str, pd.DataFrame]:
    """Patients, visits and dispensings, from which the default rules give this cohort back.

    Times come back to the day, and the end of therapy to within one prescription. The dates and causes of
    censoring are invented, and an unnamed drug is tamoxifen. A table that would have no rows is left out.

    >>> import nhmodel as nh
    >>> tables = registry_tables(nh.simulate(nh.load_model("stockholm"), 100, seed=1), seed=1)
    >>> list(tables), len(nh.read_cohort(tables))
    (['patients', 'visits', 'dispensings'], 100)
    """
    if not cohort.synthetic:
        raise InputError(
            "Registry tables have invented dates, so only a synthetic cohort can be written as them."
        )
    rng, ids = np.random.default_rng(seed), cohort.columns["id"].to_numpy()
    days = np.ceil(cohort.followup_years * DAYS_PER_YEAR).astype(int)
    cause = np.where(
        cohort.metastasis,
        "metastasis",
        rng.choice(list(_CENSORED_BY), len(ids), p=list(_CENSORED_BY.values())),
    )
    cause[cohort.metastasis & (days > 0) & (rng.random(len(ids)) < _SHARE_KNOWN_ONLY_AT_DEATH)] = "breast"
    diagnosed = STUDY_END - days - np.where(cause == "study", 0, rng.integers(days.max() - days + 1))

    def ended_by(*causes: str) -> np.ndarray:
        return np.where(np.isin(cause, causes), diagnosed + days, np.datetime64("NaT"))

    own = {
        "diagnosis_date": diagnosed,
        "diameter_mm": cohort.diameter_mm,
        "detection": detection_words(cohort),
        "metastasis_date": ended_by("metastasis"),
        "contralateral_date": ended_by("contralateral"),
        "emigration_date": ended_by("emigration"),
        "death_date": ended_by("death", "breast"),
        "death_cause": np.select([cause == "breast", cause == "death"], ["C509", "I219"], ""),
        "last_contact_date": np.full(len(ids), STUDY_END),
    }
    known = (cohort.detection != UNKNOWN).any()
    tables = {"patients": with_columns(own, cohort).drop(columns=[] if known else "detection")}
    if known:
        tables["visits"] = _visits(cohort, ids, diagnosed, rng)
    if cohort.therapy is not None:
        tables["dispensings"] = _dispensings(cohort, ids, diagnosed, days)
    for role, names in _OWN_COLUMNS.items():
        if role in tables and tables[role].empty:
            del tables[role]
            tables["patients"][names] = ""
    return {role: table.assign(synthetic="yes") for role, table in tables.items()}


def _visits(cohort: Cohort, ids: np.ndarray, diagnosed: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    detecting = np.where(
        cohort.detection == SCREEN, rng.integers(_MOST_DAYS_TO_DIAGNOSIS + 1, size=len(ids)), np.nan
    )
    negative = np.maximum(np.round(cohort.screens_years_before * DAYS_PER_YEAR), 1)
    before = np.column_stack([negative[:, ::-1], detecting])
    patient, visit = np.nonzero(~np.isnan(before))
    return pd.DataFrame(
        {"id": ids[patient], "visit_date": diagnosed[patient] - before[patient, visit].astype(int)}
    )


def _dispensings(
    cohort: Cohort, ids: np.ndarray, diagnosed: np.ndarray, followed_days: np.ndarray
) -> pd.DataFrame:
    """A collection each time that a supply runs out, and a last one a supply before the episode stops."""
    assert cohort.therapy is not None
    supply = int(Rules().supply_months / 12 * DAYS_PER_YEAR)
    patient, episode = np.nonzero(~np.isnan(cohort.therapy.start))
    first = np.floor(cohort.therapy.start[patient, episode] * DAYS_PER_YEAR)
    stop = cohort.therapy.stop[patient, episode]
    last = np.round(stop * DAYS_PER_YEAR - Rules().supply_months / 12 * DAYS_PER_YEAR)
    last = np.where(
        np.isinf(stop), first + (followed_days[patient] - first) // supply * supply, np.maximum(last, first)
    )
    counts = np.ceil((last - first) / supply).astype(int) + 1
    row = np.repeat(np.arange(len(patient)), counts)
    number = np.arange(len(row)) - (counts.cumsum() - counts)[row]
    day = np.minimum(first[row] + number * supply, last[row]).astype(int)
    drug = np.array(ATC_CODES, dtype=object)[cohort.therapy.drug[patient, episode].clip(0)]
    return pd.DataFrame(
        {
            "id": ids[patient[row]],
            "dispensing_date": diagnosed[patient[row]] + day,
            "atc": drug[row],
            "packages": 1,
        }
    )
