"""The same simulated women under two screening programmes.

Every woman has a tumour that would one day give symptoms, and nobody dies first. So there is no
overdiagnosis, and the day of those symptoms is an origin that both programmes share.
"""

from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached
from scipy.special import logit

from nhmodel.breast.model import growth, screening
from nhmodel.breast.model.mechanism import Values
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.treatment import MAX_YEARS, Episodes, Periods, Treatment
from nhmodel.breast.simulate import tumours
from nhmodel.breast.simulate.metastases import Metastases
from nhmodel.errors import InputError, checked_count, checked_number
from nhmodel.shown import Shown
from nhmodel.stats.monte_carlo import Summary, geometric_mean_of, mean_of

MAX_WOMEN = 1_000_000
REFERENCE_MM = 10.0  # the size at which a programme's sensitivity is stated
HORIZON_YEARS = 10
CACHE_WOMEN = 1_000_000  # of 34 bytes each


@dataclass(frozen=True)
class Programme:
    """A screen every `interval_years`, or never if that is None.

    Each invitation is taken up with the chance `attendance`, whatever the woman did before.
    `sensitivity` is the chance of finding a tumour of 10 mm; None is as the model says. Setting it moves
    the intercept β1, and keeps the rise with size.
    """

    interval_years: float | None = 2.0
    attendance: float = 1.0
    sensitivity: float | None = None

    def __post_init__(self) -> None:
        checked = {"attendance": checked_number(self.attendance, "Attendance, as a share,", 0, 1)}
        if self.interval_years is not None:
            checked["interval_years"] = tumours.checked_interval(self.interval_years)
        if self.sensitivity is not None:
            checked["sensitivity"] = checked_number(self.sensitivity, "Sensitivity, as a share,", 0.01, 0.99)
        vars(self).update(checked)

    def applied_to(self, values: Values) -> Values:
        if self.sensitivity is None:
            return values
        intercept = logit(self.sensitivity) - values.sensitivity_slope * REFERENCE_MM
        return values.changed(sensitivity_intercept=intercept)


@dataclass(frozen=True, eq=False)
class ProgrammeOutcomes:
    """What happens to each woman under one programme."""

    programme: Programme
    doubling_days: np.ndarray
    diameter_mm: np.ndarray
    lead_years: np.ndarray  # by which diagnosis comes before symptoms would have
    screen_detected: np.ndarray
    interval_cancer: np.ndarray  # found by symptoms, after she attended her last invitation
    metastasis_years: np.ndarray  # from diagnosis; infinity if none is ever found
    seeded: np.ndarray  # by diagnosis, even if treatment then eliminates them all

    def years_to_metastasis(self, common_origin: bool) -> np.ndarray:
        return self.metastasis_years - self.lead_years if common_origin else self.metastasis_years

    def metastasis_free(self, years: np.ndarray, common_origin: bool) -> np.ndarray:
        """The share with no metastasis found by these years, which include any found at diagnosis."""
        times = self.years_to_metastasis(common_origin)
        return 1 - np.searchsorted(np.sort(times[times < np.inf]), years, side="right") / len(times)

    def measures(self) -> dict[str, Summary]:
        attended = self.screen_detected | self.interval_cancer
        return {
            "mean_diameter_mm": mean_of(self.diameter_mm),
            "over_20_mm": mean_of(self.diameter_mm > 20),
            "screen_detected": mean_of(self.screen_detected),
            "interval_cancers": mean_of(self.interval_cancer, attended),
            "mean_lead_years": mean_of(self.lead_years),
            "mean_lead_years_if_screen_detected": mean_of(self.lead_years, self.screen_detected),
            "doubling_days_if_screen_detected": geometric_mean_of(self.doubling_days, self.screen_detected),
            "doubling_days_if_symptomatic": geometric_mean_of(self.doubling_days, ~self.screen_detected),
            "seeded": mean_of(self.seeded),
            "free_10_years_from_diagnosis": mean_of(self.metastasis_years > HORIZON_YEARS),
            "free_10_years_from_common_origin": mean_of(self.years_to_metastasis(True) > HORIZON_YEARS),
        }


@dataclass(frozen=True, eq=False)
class ProgrammeComparison(Shown):
    shown_by = "nhmodel.report.simulate.programmes:programmes_report"

    model: Model
    seed: int
    therapy: Episodes
    a: ProgrammeOutcomes
    b: ProgrammeOutcomes

    @property
    def women(self) -> int:
        return len(self.a.diameter_mm)

    def measures(self) -> dict[str, tuple[Summary, Summary, Summary]]:
        """Each measure under programme A, under B, and B less A."""
        a, b = self.a.measures(), self.b.measures()
        return {name: (a[name], b[name], b[name] - a[name]) for name in a}

    def summary(self) -> pd.DataFrame:
        """By measure: `a`, `b` and the `difference` b − a, each with its Monte Carlo standard error.

        `interval_cancers` is their share of the cancers of women who attended the last invitation.
        Doubling times are geometric means. A measure of nobody is NaN.
        """
        rows = {
            name: [number for part in parts for number in (part.value, part.error)]
            for name, parts in self.measures().items()
        }
        columns = [side + suffix for side in ("a", "b", "difference") for suffix in ("", "_mc_error")]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("measure")
        table.attrs["model"] = self.model.label
        return table


def compare_programmes(
    model: Model,
    a: Programme | None,
    b: Programme | None,
    women: int = 10_000,
    seed: int = 1,
    therapy: Any = (),
) -> ProgrammeComparison:
    """Put the same women through two programmes; None is no screening. All get `therapy` after diagnosis.

    >>> import nhmodel as nh
    >>> table = compare_programmes(nh.load_model("stockholm"), None, Programme(interval_years=2)).summary()
    >>> table.loc["mean_diameter_mm", ["a", "b"]].round().tolist()
    [25.0, 15.0]
    """
    for programme in (a, b):
        if not isinstance(programme, Programme | None):
            raise InputError(f"A programme is {programme!r}. Give None, or Programme(interval_years=2).")
    women = checked_count(women, "The number of women", 100, MAX_WOMEN)
    seed, therapy = tumours.checked_seed(seed), tumours.checked_therapy(model, therapy)
    both = (_outcomes(model, programme or Programme(None), women, seed, therapy) for programme in (a, b))
    return ProgrammeComparison(model, seed, therapy, *both)


@cached(LRUCache(CACHE_WOMEN, getsizeof=lambda outcomes: len(outcomes.diameter_mm)), lock=Lock())
def _outcomes(
    model: Model, programme: Programme, women: int, seed: int, therapy: Episodes
) -> ProgrammeOutcomes:
    """The same seed draws the same women, and the same luck at screening, whatever the programme."""
    values, rng = programme.applied_to(tumours.typical_values(model)), np.random.default_rng(seed)
    inverse_rate = tumours.draw_inverse_rates(values, women, rng)
    symptomatic_mm = tumours.draw_symptomatic_mm(values, inverse_rate, rng)
    metastases = Metastases.draw(values, symptomatic_mm, rng)
    lead, screen_detected, interval_cancer = np.zeros(women), np.zeros(women, bool), np.zeros(women, bool)
    if programme.interval_years is not None:
        lead, screen_detected, interval_cancer = _screen(
            values, programme.interval_years, programme.attendance, inverse_rate, symptomatic_mm, rng
        )
    diameter = symptomatic_mm * np.exp(-lead / (3 * inverse_rate))
    treatment = Treatment.endocrine(Periods.of([therapy]))
    fates = metastases.fates(inverse_rate, diameter, treatment, model.carryover)
    arrays = (
        growth.doubling_days(inverse_rate),
        diameter,
        lead,
        screen_detected,
        interval_cancer,
        metastases.first_found(fates),
        np.bincount(metastases.tumour[np.isfinite(fates.due_years)], minlength=women) > 0,
    )
    for array in arrays:
        array.flags.writeable = False  # they are shared through the cache
    return ProgrammeOutcomes(programme, *arrays)


def _screen(
    values: Values,
    interval: float,
    attendance: float,
    inverse_rate: np.ndarray,
    symptomatic_mm: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lead times, and who is screen-detected or has an interval cancer.

    A tumour is found at the screen where its chance of having escaped them all falls below the woman's one
    uniform number. That is the same as a draw at each screen, but a better programme never finds it later.
    """
    women = len(inverse_rate)
    last, luck = tumours.draw_calendars(women, rng) % interval, rng.random(women)
    visible_years = np.minimum(
        3 * inverse_rate * np.log(symptomatic_mm / growth.DETECTABLE_DIAMETER_MM), MAX_YEARS
    )

    def sensitivity(rows: Any, lag: np.ndarray) -> np.ndarray:
        return screening.sensitivity(values, symptomatic_mm[rows] * np.exp(-lag / (3 * inverse_rate[rows])))[
            0, 0
        ]

    earlier = np.floor((visible_years - last) / interval)  # screens still to come, after the next one
    lead, escape, rows = np.zeros(women), np.ones(women), np.flatnonzero(earlier >= 0)
    while len(rows):
        lag = last[rows] + interval * earlier[rows]
        escape[rows] *= 1 - attendance * sensitivity(rows, lag)
        found = escape[rows] < luck[rows]
        lead[rows[found]] = lag[found]
        earlier[rows] -= 1
        rows = rows[~found & (earlier[rows] >= 0)]
    screen_detected = escape < luck
    would_find = attendance * sensitivity(slice(None), last)
    attended_last = (
        rng.random(women) * (1 - would_find) <= attendance - would_find
    )  # given that it was not found
    return lead, screen_detected, ~screen_detected & attended_last
