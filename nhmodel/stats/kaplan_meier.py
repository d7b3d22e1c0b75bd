"""Kaplan–Meier curves, also for (start, stop] spells.

lifelines' own refuses a risk set that empties early, and takes longer to import than a cohort to assess.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nhmodel.stats.delta import Z_95, Interval


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """A step curve with its 95% band (Greenwood's variance, on the log–log scale)."""

    times: np.ndarray
    curve: Interval  # before the first of the times, and then after each

    def at(self, times: Any) -> Interval:
        """The curve at these times: 1 before the first step, and flat after the last."""
        index = np.searchsorted(self.times, times, side="right")
        return Interval(*(part[index] for part in self.curve))


def kaplan_meier(stop: Any, event: Any, start: Any = None, weights: Any = None) -> KaplanMeier:
    """The curve of these follow-up times. With `start`, it is Snapinn's extended estimator over spells.

    It stays flat wherever nobody is at risk. With `weights` it has no band, as Greenwood's would be wrong.

    >>> kaplan_meier([1, 1, 4, 5], [1, 0, 1, 0], start=[0, 0, 3, 3]).at([0.5, 2, 4]).estimate.tolist()
    [1.0, 0.5, 0.25]
    """
    stop, event = np.asarray(stop, dtype=float), np.asarray(event, dtype=bool)
    times, weight = np.unique(stop[event]), np.ones(len(stop)) if weights is None else np.asarray(weights)

    def from_then_on(limits: Any) -> np.ndarray:
        """The weight of those whose limit is at or after each of the times."""
        passed = np.searchsorted(times, limits, side="right")
        return np.bincount(passed, weight, len(times) + 1)[:0:-1].cumsum()[::-1]

    at_risk = from_then_on(stop) - (0 if start is None else from_then_on(start))
    events = np.bincount(np.searchsorted(times, stop[event]), weight[event], len(times))
    estimate = np.append(1, 1 - events / at_risk.clip(1e-300)).cumprod().clip(0)
    if weights is not None:
        return KaplanMeier(times, Interval(estimate, np.nan * estimate, np.nan * estimate))
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(np.append(0, events / (at_risk * (at_risk - events))).cumsum())
        power = np.where((estimate > 0) & (estimate < 1), np.exp(Z_95 * error / -np.log(estimate)), 1)
    return KaplanMeier(times, Interval(estimate, estimate**power, estimate ** (1 / power)))
