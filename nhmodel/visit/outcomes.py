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

_FIGURES = ("metastasis", "other_death", "neither", "gain", "fewer", "breast_death", "alive", "survival_gain")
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

    def stack(women: Sequence[Patient], fine: bool = False, intervals: bool = False) -> np.ndarray:
        free = crossed(model, women, treatment, fine, intervals).survival(years, today)
        return _compete(free, alive, dead_by, shares)

    by_history: dict[str, Figures] = {}
    for history, screens in visit.histories(model).items():
        weights, women = visit.possibilities(model, screens)
        if rough:
            every = interval(100 * _mean(weights, stack(women)[0])[None])
        elif len(women) == 1:
            every = _per_100(stack(women, fine=True, intervals=True)[:, 0])
        else:
            ends = _per_100(stack([women[0], women[-1]], intervals=True))
            each = np.concatenate([ends.estimate[:1], 100 * stack(women[1:-1])[0], ends.estimate[1:]])
            every = _reaching(_mean(weights, each), np.concatenate([each, ends.lower, ends.upper]))
        by_history[history] = dict(zip(_FIGURES, map(Interval, *every), strict=False))
    return by_history


def spanning(figures: Sequence[Figures]) -> Figures:
    """The first one's estimates, with ranges that take in all the others."""
    if len(figures) == 1:
        return figures[0]
    return {
        name: _reaching(first.estimate, [part for each in figures for part in each[name]])
        for name, first in figures[0].items()
    }


def _mean(weights: np.ndarray, by_woman: np.ndarray) -> np.ndarray:
    return np.einsum("w,w...->...", weights, by_woman)


def _reaching(estimate: np.ndarray, others: Any) -> Interval:
    return Interval(estimate, np.fmin.reduce(others), np.fmax.reduce(others))


def _per_100(stack: np.ndarray) -> Interval:
    """A chance gets its limits on the logit scale, and a difference on its own."""
    limits = np.empty((3, *stack.shape[1:]))
    for place, name in enumerate(_FIGURES[: stack.shape[-3]]):
        limits[..., place, :, :] = interval(
            stack[..., place, :, :], "plain" if name in _DIFFERENCES else "logit"
        )
    return Interval(*100 * limits)


def _compete(free: np.ndarray, alive: np.ndarray, dead_by: DeadBy | None, shares: np.ndarray) -> np.ndarray:
    """From S by schedule to the `_FIGURES`: (parameter sets, women, figures, plans, times).

    The trapezoid rule serves both integrals, which makes the outcomes sum to 1 exactly.
    """
    found, metastasis = np.diff(free) * ((alive[1:] + alive[:-1]) / -2), np.zeros_like(free)
    np.cumsum(found, axis=-1, out=metastasis[..., 1:])
    metastasis, neither = shares @ metastasis, shares @ free * alive
    figures = [metastasis.clip(0, 1), (1 - metastasis - neither).clip(0, 1), neither.clip(0, 1)]
    figures += [neither - neither[..., :1, :], metastasis[..., :1, :] - metastasis]
    if dead_by is not None:
        died = shares @ dead_by.deaths(free, found)
        living = neither + metastasis - died
        figures += [died.clip(0, 1), living.clip(0, 1), living - living[..., :1, :]]
    return np.stack(figures, axis=-3)
