"""What becomes of 100 women under each plan: metastasis, death after it, and death from other causes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nhmodel.breast.model.death import DeadBy, DeathAfterMetastasis
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.model.treatment import Episodes
from nhmodel.breast.predict.curves import crossed
from nhmodel.prognosis.other_causes import other_cause_death
from nhmodel.stats.delta import Interval, interval
from nhmodel.visit.choices import as_followed
from nhmodel.visit.visit import Visit

Figures = Mapping[str, Interval]  # by the names in `PlanComparison`; each is (plans, times), per 100

_DIFFERENCES = ("gain", "fewer", "survival_gain")


@dataclass(frozen=True)
class Assumptions:
    takes_all: bool  # or else as many women as in the trials keep to a plan
    other_deaths: bool
    death: DeathAfterMetastasis | None  # with none, there are no figures of survival


def outcomes(
    model: Model,
    visit: Visit,
    plans: Sequence[Episodes],
    ahead: np.ndarray,
    assumed: Assumptions,
    rough: bool = False,
) -> dict[str, Figures]:
    """The figures at these years from today, which start at 0, for each end of her screening history.

    With unknown nodes or grade, the estimate is the average over what they may be. The range takes in every
    possibility, and the intervals of the least and the most advanced cancer. `rough` figures have no
    intervals.
    """
    today, age = visit.years_since_diagnosis, visit.age_at_diagnosis
    years, (schedules, shares) = today + ahead, as_followed(visit, plans, assumed.takes_all)
    alive = 1 - assumed.other_deaths * other_cause_death(age, years, today)
    treatment, dead_by = visit.treatment(schedules, model), None
    if assumed.death:
        other_hazard = -np.diff(np.log(alive.clip(1e-300)))
        dead_by = assumed.death.on_grid(model, treatment.therapy, age, years, other_hazard)

    def figures(
        women: Sequence[Patient], fine: bool = False, intervals: bool = False
    ) -> dict[str, np.ndarray]:
        free = crossed(model, women, treatment, fine, intervals).survival(years, today)
        return _compete(free, alive, dead_by, shares)

    by_history = {}
    for history, screens in visit.histories(model).items():
        weights, women = visit.possibilities(model, screens)
        if rough:
            stacks = figures(women)
            means = interval(100 * _mean(weights, np.concatenate([*stacks.values()]).swapaxes(0, 1))[None])
            by_history[history] = dict(zip(stacks, map(Interval, *means), strict=True))
        elif len(women) == 1:
            stacks = figures(women, fine=True, intervals=True)
            by_history[history] = {name: _per_100(name, stack[:, 0]) for name, stack in stacks.items()}
        else:
            ends, between = figures([women[0], women[-1]], intervals=True), figures(women[1:-1])
            by_history[history] = {
                name: _over_women(_per_100(name, ends[name]), 100 * between[name][0], weights)
                for name in ends
            }
    return by_history


def spanning(figures: Sequence[Figures]) -> Figures:
    """The first one's estimates, with ranges that take in all the others."""
    if len(figures) == 1:
        return figures[0]
    return {
        name: _reaching(first.estimate, [part for each in figures for part in each[name]])
        for name, first in figures[0].items()
    }


def _over_women(ends: Interval, between: np.ndarray, weights: np.ndarray) -> Interval:
    estimates = np.concatenate([ends.estimate[:1], between, ends.estimate[1:]])
    return _reaching(_mean(weights, estimates), np.concatenate([estimates, ends.lower, ends.upper]))


def _mean(weights: np.ndarray, by_woman: np.ndarray) -> np.ndarray:
    return np.einsum("w,w...->...", weights, by_woman)


def _reaching(estimate: np.ndarray, others: Any) -> Interval:
    return Interval(estimate, np.fmin.reduce(others), np.fmax.reduce(others))


def _per_100(name: str, stack: np.ndarray) -> Interval:
    return Interval(*(100 * part for part in interval(stack, "plain" if name in _DIFFERENCES else "logit")))


def _compete(
    free: np.ndarray, alive: np.ndarray, dead_by: DeadBy | None, shares: np.ndarray
) -> dict[str, np.ndarray]:
    """The trapezoid rule for both integrals, which makes the outcomes sum to 1 exactly.

    From S by schedule, it gives stacks shaped (parameter sets, women, plans, times).
    """
    found, metastasis = np.diff(free) * ((alive[1:] + alive[:-1]) / -2), np.zeros_like(free)
    np.cumsum(found, axis=-1, out=metastasis[..., 1:])
    metastasis, neither = shares @ metastasis, shares @ free * alive
    stacks = {
        "metastasis": metastasis,
        "other_death": 1 - metastasis - neither,
        "neither": neither,
        "gain": neither - neither[..., :1, :],
        "fewer": metastasis[..., :1, :] - metastasis,
    }
    if dead_by is not None:
        died = shares @ dead_by.deaths(free, found)
        living = neither + metastasis - died
        stacks |= {"breast_death": died, "alive": living, "survival_gain": living - living[..., :1, :]}
    return {name: stack if name in _DIFFERENCES else stack.clip(0, 1) for name, stack in stacks.items()}
