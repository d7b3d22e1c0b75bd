"""Each patient's negative screens and therapy episodes: from her own row, or from a table of visits."""

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import SCREEN, UNKNOWN
from nhmodel.breast.cohort.registry.columns import MappedTable
from nhmodel.breast.cohort.registry.drugs import listed_drugs
from nhmodel.breast.cohort.registry.linking import link
from nhmodel.breast.cohort.registry.lists import EpisodeList, Lists
from nhmodel.breast.cohort.words import DAYS_PER_YEAR
from nhmodel.breast.model.screening import MAX_SCREENS
from nhmodel.breast.model.treatment import MAX_EPISODES, MAX_YEARS
from nhmodel.errors import InputError
from nhmodel.tables.cells import quoted

_ROUNDING = 1e-9  # allowed where a number meets a limit exactly


def listed_screens(patients: MappedTable, detection: np.ndarray) -> tuple[Lists, np.ndarray]:
    """The screens in each patient's own row, most recent first, and the mode of those whose are known."""
    name, known = "screens_years_before", detection != UNKNOWN
    lags, cells = patients.year_lists(name)
    lags = lags[~np.isnan(lags.values)]
    lags = lags[np.lexsort((lags.values, lags.owner))]
    patients.exclude(known & cells.unreadable, "screens unreadable", name)
    outside = patients.owning(lags.owner[(lags.values <= 0) | (lags.values > MAX_YEARS)])
    patients.exclude(known & outside, f"a screen not between 0 and {MAX_YEARS} years before diagnosis", name)
    patients.flag(~known & ~cells.missing, "screens without a detection mode, not used", name)
    patients.flag(known & cells.unknown, "screens unknown, so the detection mode is not used", name)
    twice = (np.diff(lags.owner, prepend=-1) == 0) & (np.diff(lags.values, prepend=0) == 0)
    patients.flag(patients.owning(lags.owner[twice]), "a screen listed twice, counted once", name)
    detection = np.where(cells.unknown, UNKNOWN, detection)
    return lags[~twice & (detection != UNKNOWN)[lags.owner]], detection


def listed_therapy(patients: MappedTable) -> EpisodeList:
    """The episodes in each patient's own row. The last one may lack its stop, and then has none."""
    names, times = ("therapy_start_years", "therapy_stop_years"), []
    for name in names:
        lists, cells = patients.year_lists(name)
        patients.exclude(cells.unreadable, "therapy times unreadable", name)
        patients.exclude(cells.unknown, "therapy times unknown", name)
        times.append(pd.Series(lists.values, lists.owner * MAX_EPISODES + lists.places).dropna())
    starts, stops = times
    unbegun = stops.index.difference(starts.index).to_numpy() // MAX_EPISODES
    patients.exclude(patients.owning(unbegun), "a therapy stop without a start", names[1])
    owner, place = np.divmod(starts.index.to_numpy(), MAX_EPISODES)
    start, stop = starts.to_numpy(), stops.reindex(starts.index, fill_value=np.inf).to_numpy()
    therapy = EpisodeList(owner, start, stop, listed_drugs(patients, owner, place))
    patients.flag(patients.owning(owner[stop == start]), "therapy of no length, taken as none", names[1])
    therapy = therapy[stop != start]
    therapy = therapy[np.lexsort((therapy.start, therapy.owner))]
    start, stop = therapy.start, therapy.stop
    late = np.where(np.isinf(stop), start, stop) > MAX_YEARS
    for faulty, reason, name in (
        (start < 0, "therapy starts before diagnosis", names[0]),
        (late, f"therapy over {MAX_YEARS} years after diagnosis", names[1]),
        (stop <= start, "therapy does not stop after it starts", names[1]),
        (therapy.resumed < stop, "therapy episodes overlap", names[0]),
    ):
        patients.exclude(patients.owning(therapy.owner[faulty]), reason, name)
    return therapy


def screens_from_visits(visits: MappedTable, patients: MappedTable, detection: np.ndarray) -> Lists:
    """A negative screen is a visit before diagnosis, other than those that led to a screen-detected one."""
    patients.sieve.require_some()
    patient, years = timed_rows(visits, patients)
    visits.exclude(detection[patient] == UNKNOWN, "patient's detection mode unknown")
    window = visits.rules.detecting_window_days / DAYS_PER_YEAR + _ROUNDING
    detecting = visits.sieve.kept & (detection[patient] == SCREEN) & (years <= 0) & (-years <= window)
    visits.exclude(detecting, "the detecting screen", "time")
    visits.exclude(years >= 0, "on or after the day of diagnosis", "time")
    seen = patients.owning(patient[detecting])
    patients.flag(
        (detection == SCREEN) & ~seen, "screen-detected, with no visit in the detecting window", "detection"
    )
    order = in_order(visits, patient, -years)
    again = np.zeros(len(patient), dtype=bool)
    again[order[1:]] = (np.diff(patient[order]) == 0) & (np.diff(years[order]) == 0)
    visits.exclude(again, "a second visit on the same day", "time")
    order = order[~again[order]]
    check_counts(patients, patient[order], MAX_SCREENS, "screens")
    return Lists(patient[order], -years[order])


def timed_rows(rows: MappedTable, patients: MappedTable) -> tuple[np.ndarray, np.ndarray]:
    """Each row's patient, and its years since her diagnosis."""
    patient = link(rows, patients)
    rows.exclude(~patients.sieve.kept[patient], "patient excluded")
    when = rows.years("time")
    if (when.missing | when.unreadable).all():
        raise InputError(f"In {rows.table.name}, {quoted(rows.header('time'))} holds no usable date or time.")
    rows.exclude(when.missing, "date missing", "time")
    rows.exclude(when.unreadable, "date unreadable", "time")
    doubtful = np.bincount(
        patient[(when.missing | when.unreadable) & (patient >= 0)], minlength=len(patients.table)
    )
    patients.flag(doubtful > 0, f"has a row without a usable date in {rows.table.name}")
    rows.exclude(abs(when.values) > MAX_YEARS, f"over {MAX_YEARS} years from diagnosis", "time")
    return patient, when.values


def in_order(rows: MappedTable, patient: np.ndarray, years: np.ndarray) -> np.ndarray:
    """The kept rows, by patient and then by time. One key sorts much faster than two."""
    kept = np.flatnonzero(rows.sieve.kept)
    return kept[np.argsort(patient[kept] * (4.0 * MAX_YEARS) + years[kept])]


def check_counts(patients: MappedTable, owner: np.ndarray, most: int, things: str) -> None:
    counts = np.bincount(owner, minlength=len(patients.table))
    if counts.max() > most:
        raise InputError(
            f"The patient in row {patients.table.rows[counts.argmax()]} of {patients.table.name} has "
            f"{counts.max():,} {things}, but the limit is {most}. Check the ids and the dates."
        )
