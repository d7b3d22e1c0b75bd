"""One woman's outlook from today under each plan, with death from other causes competing."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.model import death
from nhmodel.breast.model.model import Model
from nhmodel.breast.predict.as_taken import on_drug
from nhmodel.breast.predict.curves import check_applies, checked_carryover
from nhmodel.breast.predict.prediction import labelled
from nhmodel.errors import InputError
from nhmodel.shown import Shown
from nhmodel.stats.checks import checked_numbers
from nhmodel.stats.delta import Interval
from nhmodel.visit.caveats import known_until, visit_caveats
from nhmodel.visit.choices import COURSE_YEARS, Plan, episodes_of, own_drug, plans_for
from nhmodel.visit.notation import MAX_YEARS_AHEAD
from nhmodel.visit.outcomes import Assumptions, Figures, outcomes, spanning
from nhmodel.visit.visit import Visit
from nhmodel.visit.whole_women import OUTCOMES, whole_women

MAIN_MODEL = "synthesis"
HORIZONS = (5, 10, 15)
MAX_HORIZONS = 4

_STEP_YEARS = 0.1
_LONGEST_SHOWN = 10  # further years


def compare_plans(
    model: Model,
    visit: Visit,
    plans: Any = None,
    years_ahead: Any = HORIZONS,
    carryover: bool | None = None,
    *,
    takes_all: bool = False,
    other_deaths: bool = True,
    median_after_metastasis: float | None = None,
) -> "PlanComparison":
    """Compare no more therapy with each plan, in women per 100 from today.

    With S the chance of no metastasis and O that of no other death, both given neither by today, and
    independent: metastasis first is −∫ O dS, other death first is −∫ S dO, and neither is S·O. Death after a
    metastasis follows `breast.model.death`, whose median in years can be given.

    Under elimination the gain is as in the trials, where some women stopped early, unless she `takes_all` her
    tablets. The papers' model describes time on therapy, so its gain is always that of taking them all.

    >>> import nhmodel as nh
    >>> visit = Visit(nh.Patient(20, (1, 3, 5), therapy=[(0, 5)]), age_at_diagnosis=60)
    >>> outlook = compare_plans(nh.load_model("stockholm"), visit, years_ahead=[5])
    >>> outlook.counts[["plan", "metastasis", "other_death", "neither", "gain"]]
               plan  metastasis  other_death  neither  gain
    0      Stop now           6            5       89     0
    1  2 more years           5            5       90     1
    2  5 more years           3            5       92     3
    """
    check_applies(model, [])
    if not isinstance(visit, Visit):
        raise InputError(f"The visit is {visit!r}, but must be Visit(patient, age_at_diagnosis=...).")
    if "or death" in model.endpoint:
        raise InputError(
            f"The model {model.name} predicts {model.endpoint}, so other deaths would be counted twice. "
            "Use a model of metastasis or recurrence alone."
        )
    for name, switch in (("takes_all", takes_all), ("other_deaths", other_deaths)):
        if switch not in (True, False):
            raise InputError(f"{name} is {switch!r}, but must be True or False.")
    horizons = np.unique(
        checked_numbers(years_ahead, "A horizon", 0.1, MAX_YEARS_AHEAD, "years from today").round(6)
    )
    if not 0 < len(horizons) <= MAX_HORIZONS:
        raise InputError(f"There are {len(horizons)} horizons, but must be 1 to {MAX_HORIZONS} at a time.")
    if carryover is not None:
        model = replace(model, carryover=checked_carryover(model, carryover))
    after = death.DeathAfterMetastasis.of(visit.since_2000, median_after_metastasis)
    assumed = Assumptions(
        bool(takes_all) or not model.eliminates,
        bool(other_deaths),
        after if death.applies_to(model) else None,
    )
    options = plans_for(model, visit, plans)
    schedules = [plan.episodes for plan in options]
    usual = (
        episodes_of(model, visit, COURSE_YEARS) if plans is None and model.takes_therapy else schedules[-1]
    )
    ahead = np.union1d(np.arange(0, horizons[-1], _STEP_YEARS).round(6), horizons)
    by_history = outcomes(model, visit, schedules, ahead, assumed)
    return PlanComparison(model, visit, options, schedules.index(usual), assumed, horizons, ahead, by_history)


@dataclass(frozen=True, eq=False, repr=False)
class PlanComparison(Shown):
    """Of 100 women, how many have a `metastasis` first, an `other_death` first, or `neither`.

    Some with a metastasis go on to a `breast_death`. Those who die neither death are `alive`.

    Against the first plan, `gain` is how many more have neither, `survival_gain` how many more are alive, and
    `fewer` how many fewer have a metastasis. The gain is the benefit, and always shrinks with age. `fewer`
    may not: it also counts a woman who is spared a metastasis and dies of something else.

    Ranges are 95% intervals for parameter error, widened to take in what unknown nodes or grade may be. If
    the model uses a screening history and hers is unknown, the estimate is from size alone, and each range
    spans the intervals for a woman never screened and one regularly screened.
    """

    shown_by = "nhmodel.report.visit.page:patient_report"

    model: Model
    visit: Visit
    plans: tuple[Plan, ...]
    featured: int  # the plan that a page describes unless told otherwise: the last given, or five years
    assumed: Assumptions
    horizons: np.ndarray
    years_ahead: np.ndarray  # the grid of the figures, which holds the horizons
    by_history: Mapping[str, Figures]

    def __repr__(self) -> str:
        shown = [name for name in (*OUTCOMES, "gain", "breast_death", "alive") if name in self.figures]
        counts = self.counts[["plan", "years_ahead", *shown]].to_string(index=False)
        return "\n".join([f"Women per 100, by {self.model.label}", counts, *self.warnings])

    @property
    def counts(self) -> pd.DataFrame:
        """Whole women at each horizon. The outcomes sum to 100, and the differences match them."""
        return self._frame(self.whole, self.horizons)

    @property
    def table(self) -> pd.DataFrame:
        """The same, unrounded."""
        return self._frame(self.at_horizons(self.figures), self.horizons)

    @property
    def curves(self) -> pd.DataFrame:
        """The same, unrounded, at every tenth of a year."""
        return self._frame(self.figures, self.years_ahead)

    @property
    def by_screening(self) -> pd.DataFrame:
        """The unrounded table for each end of an unknown screening history, or for her known one."""
        tables = {h: self._frame(self.at_horizons(f), self.horizons) for h, f in self.by_history.items()}
        return pd.concat(tables, names=["screening"]).reset_index(level=0).reset_index(drop=True)

    def each_year(self, drug: str | None = None) -> pd.DataFrame:
        """The `gain` at the last horizon from 1, 2, … 10 more years of a drug, and what each year `adds`.

        By default the drug is her own. There are no ranges.
        """
        gain = self.gain_by_length(drug)
        more = np.arange(1, len(gain))
        return labelled(
            self.model, more_years=more, years_ahead=self.horizons[-1], gain=gain[1:], adds=np.diff(gain)
        )

    def gain_by_length(self, drug: str | None = None) -> np.ndarray:
        """The same gains as an array, from 0 more years."""
        if not self.model.takes_therapy:
            raise InputError(f"The model {self.model.name} has no therapy effect. Use synthesis.")
        horizon, drug = self.horizons[-1], drug or own_drug(self.model, self.visit)
        lengths = range(min(math.ceil(horizon), _LONGEST_SHOWN) + 1)
        plans = [on_drug(((0.0, float(length)),), drug) if length else () for length in lengths]
        assumed, ahead = replace(self.assumed, death=None), np.array([0, horizon])
        first, *_ = outcomes(self.model, self.visit, plans, ahead, assumed, rough=True).values()
        return first["gain"].estimate[:, -1]

    def position(self, plan: Any = None) -> int:
        """Where a plan, given as to `compare_plans`, stands among those compared. 0 is stopping."""
        if plan is None:
            return self.featured
        schedules, wanted = [each.episodes for each in self.plans], episodes_of(self.model, self.visit, plan)
        if wanted not in schedules:
            raise InputError(f"The plan {plan} is not among those compared, so it cannot be pictured.")
        return schedules.index(wanted)

    @property
    def warnings(self) -> list[str]:
        """Where she, or a horizon, lies outside what the model knows."""
        return visit_caveats(self.model, self.visit, self.plans, self.horizons, self.assumed.other_deaths)

    @property
    def extrapolated_from(self) -> float:
        """Years from today at which the model's follow-up, or that of other-cause death, ends."""
        return known_until(self.model, self.assumed.other_deaths)[1] - self.visit.years_since_diagnosis

    @cached_property
    def figures(self) -> Figures:
        return spanning([*self.by_history.values()])

    @cached_property
    def whole(self) -> Figures:
        return spanning([*self.whole_by_history.values()])

    @cached_property
    def whole_by_history(self) -> dict[str, Figures]:
        return {history: whole_women(self.at_horizons(f)) for history, f in self.by_history.items()}

    def at_horizons(self, figures: Figures) -> Figures:
        at = np.searchsorted(self.years_ahead, self.horizons)
        return {name: Interval(*(part[:, at] for part in parts)) for name, parts in figures.items()}

    def _frame(self, figures: Figures, years: np.ndarray) -> pd.DataFrame:
        ahead = np.repeat(years, len(self.plans))
        columns = {
            name + suffix: part.T.ravel()
            for name, parts in figures.items()
            for suffix, part in zip(("", "_lower", "_upper"), parts, strict=True)
        }
        names = np.tile([plan.name for plan in self.plans], len(years))
        return labelled(
            self.model, plan=names, years_ahead=ahead, **columns, extrapolated=ahead > self.extrapolated_from
        )
