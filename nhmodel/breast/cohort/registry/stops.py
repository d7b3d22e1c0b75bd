"""Therapy that is recorded as stopping shortly before a metastasis, often because of it.

Counting such metastases as off therapy would inflate its effect many times over.
"""

from dataclasses import replace

import numpy as np

from nhmodel.breast.cohort.registry.columns import MappedTable
from nhmodel.breast.cohort.registry.lists import EpisodeList
from nhmodel.breast.cohort.words import DAYS_PER_YEAR
from nhmodel.plurals import counted
from nhmodel.tables.cells import Ambiguity

_LAGS_DAYS = np.array([7, 31, 61, 92, 122, 183, 274, 366, 548, 731])
_YEARS_COMPARED = 3  # after a lag
# Assumed, and generous: how far the hazard may truly fall after a stop, and be held down on therapy.
_MOST_DECLINE, _MOST_SLOWING = 1.5, 4
_LEAST_EVIDENCE = 4.5  # a log likelihood ratio of three standard errors


def lasting_to_metastasis(
    patients: MappedTable,
    therapy: EpisodeList,
    followup_years: np.ndarray,
    metastasis: np.ndarray,
    rounding: tuple[float, float],
) -> EpisodeList:
    """Carry therapy on for `lag_days` past its stop. An excess of metastases after stops needs that rule.

    Doing so for everyone moves the time at risk along with the events.
    """
    kept, end, metastasis = (
        each[therapy.owner] for each in (patients.sieve.kept, followup_years, metastasis)
    )
    resumed = therapy.resumed
    days_off = (np.fmin(resumed, end) - therapy.stop) * DAYS_PER_YEAR
    off = kept & (days_off > 0)
    relapsed = off & metastasis & ~(resumed < end)
    if (lag := patients.rules.lag_days) is None:
        on_therapy = kept & metastasis & (therapy.start < end) & (end <= therapy.stop)
        years_on = np.fmax(np.minimum(end, therapy.stop) - therapy.start, 0)[kept].sum()
        _check_excess(patients, days_off[off], days_off[relapsed], on_therapy.sum(), years_on)
        return therapy
    soon = relapsed & (days_off <= lag)
    patients.flag(
        patients.owning(therapy.owner[soon]), "metastasis soon after therapy stops, counted as on therapy"
    )
    stop = np.maximum(np.where(soon, end + rounding[1], 0), therapy.stop)
    if patients.rules.lag_for == "everyone":
        stop = np.maximum(stop, therapy.stop + lag / DAYS_PER_YEAR)
    return replace(therapy, stop=np.fmin(stop, resumed))


def _check_excess(
    patients: MappedTable, days_off: np.ndarray, event_days: np.ndarray, events_on: int, years_on: float
) -> None:
    """Compare the rate of metastasis within each lag after a stop with the rate later, and on therapy."""
    ends = _LAGS_DAYS + _YEARS_COMPARED * DAYS_PER_YEAR
    (soon, events), (days_soon, days) = (
        [np.array([tally(limit) for limit in limits]) for limits in (_LAGS_DAYS, ends)]
        for tally in (lambda limit: (event_days <= limit).sum(), lambda limit: days_off.clip(max=limit).sum())
    )
    events, days = events + events_on, days - days_soon + years_on * DAYS_PER_YEAR / _MOST_SLOWING
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = events * days_soon / (days_soon + days / _MOST_DECLINE)
        rest = np.nan_to_num((events - soon) * np.log((events - soon) / (events - expected)))
        evidence = np.where(soon > expected, soon * np.log(soon / expected) + rest, 0)
    if evidence.max() > _LEAST_EVIDENCE:
        lag, count = int(_LAGS_DAYS[evidence.argmax()]), soon[evidence.argmax()]
        raise Ambiguity(
            f"In {patients.table.name}, {counted(count, 'metastasis comes', plural='metastases come')} "
            f"within {lag} days after therapy stops, far "
            "more than its end explains: as if the stops were rounded, or therapy were stopped for the "
            "relapse. Up to how many days after a stop is a metastasis on therapy?",
            "rules.lag_days",
            {f"{lag}: these count as on therapy": lag, "0: they count as off therapy": 0},
        )
