"""Follow-up that is rounded: the interval that each time stands for, and what an event at 0 then means."""

from dataclasses import replace

import numpy as np

from nhmodel.breast.cohort.registry.columns import MappedTable
from nhmodel.breast.cohort.registry.lists import EpisodeList
from nhmodel.breast.cohort.registry.units import DATE_UNITS
from nhmodel.breast.cohort.steps import LEAST_TIMES, WRITTEN_YEARS, explained_zeros, rounding_step
from nhmodel.breast.cohort.words import DAYS_PER_YEAR, EXACT, ROUNDING_STEPS, ROUNDINGS
from nhmodel.tables.cells import Ambiguity

Rounding = tuple[float, float]  # the true time is up to the first earlier, and up to the second later

_LONGEST_ASSUMED_YEARS = 0.1  # the way that a finer step was rounded moves a time by 18 days at most


def followup_rounding(
    patients: MappedTable, years: np.ndarray, metastasis: np.ndarray, treated: bool
) -> Rounding:
    """How the kept patients' times are rounded, as far as they show it.

    Dates show which way. A fine step is taken as rounded to the nearest, and a coarse one is a question. So
    are months where therapy is dated, as the way decides on which side of a stop an event lies.
    """
    kept = patients.sieve.kept
    name = "metastasis_date" if "metastasis_date" in patients else "followup_years"
    if patients.columns[name].unit in DATE_UNITS:
        (early, late), start = _date_rounding(patients, name), _date_rounding(patients, "diagnosis_date")
        return early + start[1], late + start[0]
    step = rounding_step(years[kept], years[kept & metastasis])
    if step is None:
        return ROUNDINGS[EXACT]
    if ROUNDING_STEPS[step] > (ROUNDING_STEPS["weeks"] if treated else _LONGEST_ASSUMED_YEARS):
        ways = {"Down: completed ones": "down", "To the nearest": "nearest", "Up: started ones": "up"}
        raise Ambiguity(
            f"In {patients.table.name}, follow-up is in whole {step}. Which way was it rounded?",
            "followup_rounding",
            {label: f"{step} {way}" for label, way in ways.items()} | {"It is exact": EXACT},
        )
    return ROUNDINGS[f"{step} nearest"]


def check_events_at_zero(patients: MappedTable, event_years: np.ndarray, rounding: Rounding) -> None:
    """Ask whether women with metastasis at diagnosis are in the file, if rounding may explain each 0."""
    if rounding[1] > 0 and (at_zero := explained_zeros(event_years, sum(rounding))):
        raise Ambiguity(
            f"In {patients.table.name}, the metastases at time 0 ({at_zero:,}) may have been found at "
            "diagnosis or soon after, as times are rounded. "
            "Were women with metastasis at diagnosis left out?",
            "excludes_metastasis_at_diagnosis",
            {"Yes: these came after diagnosis": True, "No: they are in the file": False},
        )


def lasting_through_rounding(
    therapy: EpisodeList, years: np.ndarray, metastasis: np.ndarray, rounding: Rounding
) -> EpisodeList:
    """Where stops were cut off at the end of follow-up, therapy goes on through that time's interval.

    They were if, of the women with a metastasis, more stop within that interval than after it.
    """
    end, metastasis = years[therapy.owner], metastasis[therapy.owner]
    begun = therapy.start <= end
    after = begun & (therapy.stop > end + rounding[1])
    within = begun & ~after & (therapy.stop >= end - rounding[0] - WRITTEN_YEARS)
    within &= np.isnan(therapy.resumed)
    if not any(rounding) or within[metastasis].sum() <= after[metastasis].sum():
        return therapy
    return replace(therapy, stop=np.where(within, np.inf, therapy.stop))


def _date_rounding(patients: MappedTable, name: str) -> Rounding:
    """Of dates without a day, or with one day of the month for all, as registries give them for privacy."""
    cells = patients.cells(name)[patients.sieve.kept]
    given = ~np.isnan(cells.values)
    if given.any() and cells.spread is not None and (cells.spread[given] > 0).mean() > 0.5:
        half = 0.5 if np.median(cells.spread[given]) > 31 else 1 / 24
        return half, half
    days = np.unique(cells.values[given]).astype(int).astype("M8[D]")
    if len(days) >= 2 * LEAST_TIMES:
        for period, length in (("M8[Y]", 1), ("M8[M]", 1 / 12)):
            if np.ptp(into := (days - days.astype(period)).astype(int)) <= (period == "M8[Y]"):
                early = min(into.min() / DAYS_PER_YEAR, length)
                return early, length - early
    return 0.0, 0.0
