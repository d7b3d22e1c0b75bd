"""Rounding to whole women, done once so that sentence, table, bars and icons agree."""

from itertools import product

import numpy as np

from nhmodel.stats.delta import Interval
from nhmodel.visit.outcomes import Figures

OUTCOMES = ("metastasis", "other_death", "neither")  # by what comes first; they sum to 100
SURVIVAL = ("breast_death", "other_death", "alive")  # and so do these

# Three counts are chosen: metastasis, other_death and breast_death. The rest follow from them.
_COUNTS = (*OUTCOMES, "breast_death", "alive", "living_with")
_FOLLOW = np.array([[1, 0, -1, 0, 0, 1], [0, 1, -1, 0, -1, 0], [0, 0, 0, 1, -1, -1]])
_OF_100 = np.array([0, 0, 100, 0, 100, 0])
_NEARBY = np.array(list(product((-1, 0, 1, 2), repeat=3)))

# The costs of a rounding, for each of the counts.
_RISK_FIRST, _GAIN_FIRST = np.array([100, 1, 1, 0.01, 0.01, 0.005]), np.array([3, 1, 100, 0.01, 0.1, 0])
_FALSE_EFFECT = np.array([1e7, 1e7, 1e7, 1e7, 1e7, 0.05])
_OFF_BY_ONE = np.array([1e4, 1e4, 1e4, 1, 1, 0.5])
_UNDONE = np.array([1e3, 1e3, 0, 0.5, 0, 0])
_NEGATIVE = 1e9
_FAR, _FIRSTS_TRIED = 1.5, 8


def whole_women(figures: Figures) -> dict[str, Interval]:
    """Round figures shaped (plans, horizons), so that the outcomes sum to 100.

    The first plan stays nearest to its exact figures, and each other plan to its exact differences from the
    first. Its count differs from the first's only if the exact figure does, the same way and by half a woman
    or more: rounded by themselves, 8.51 against 8.49 would show as a death caused. The gains and `fewer` are
    the differences of the counts.
    """
    none = np.zeros_like(figures["neither"].estimate)
    chosen = [figures[name].estimate if name in figures else none for name in (*OUTCOMES[:2], "breast_death")]
    exact = np.stack(chosen, axis=-1) @ _FOLLOW + _OF_100
    counts, earlier = np.empty_like(exact), np.zeros_like(exact[:, 0])
    for horizon, now in enumerate(exact.swapaxes(0, 1)):
        counts[:, horizon] = earlier = _together(now, earlier)
    whole = dict(zip(_COUNTS, np.moveaxis(counts, -1, 0), strict=True))
    whole["gain"] = whole["neither"] - whole["neither"][:1]
    whole["fewer"] = whole["metastasis"][:1] - whole["metastasis"]
    whole["survival_gain"] = whole["alive"] - whole["alive"][:1]
    return {name: _with_range(whole[name], figure) for name, figure in figures.items()}


def _together(exact: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """The first plan's best rounding, or its next best if that one spoils another plan's.

    It does so by forcing a count far from the exact figure, or below its count at the earlier horizon.
    """
    tried = []
    for first in _ranked(exact[:1], earlier[:1])[0, :, None]:
        counts = np.vstack([first, _ranked(exact[1:], earlier[1:], first, exact[:1])[:, 0]])
        off = np.abs(counts - exact)[:, : len(OUTCOMES)]
        if off[0].max() < 1 and off.max() < _FAR and (counts >= earlier)[:, :2].all():
            return counts
        tried.append(counts)
    return tried[0]


def _ranked(
    exact: np.ndarray,
    earlier: np.ndarray,
    first: np.ndarray | None = None,
    exact_first: np.ndarray | float = 0,
) -> np.ndarray:
    """For each row, the roundings from the cheapest on; against the `first` plan's, if that is given."""
    effect = (exact - exact_first)[:, None]
    target = effect + (0 if first is None else first)
    options = (np.floor(target[..., [0, 1, 3]]) + _NEARBY) @ _FOLLOW + _OF_100
    cost = np.square(options - target) @ (_RISK_FIRST if first is None else _GAIN_FIRST)
    cost += (np.abs(options - exact[:, None]) >= 1) @ _OFF_BY_ONE + (options < earlier[:, None]) @ _UNDONE
    cost += _NEGATIVE * (options < 0).any(axis=-1)
    if first is not None:
        cost += ((options != first) & (np.sign(options - first) * effect < 0.5)) @ _FALSE_EFFECT
    return options[np.arange(len(exact))[:, None], cost.argsort(axis=1, kind="stable")[:, :_FIRSTS_TRIED]]


def _with_range(count: np.ndarray, exact: Interval) -> Interval:
    if np.isnan(exact.lower).any():
        return Interval(count.astype(int), exact.lower, exact.upper)
    lower, upper = np.minimum(exact.lower.round(), count), np.maximum(exact.upper.round(), count)
    return Interval(count.astype(int), lower.astype(int), upper.astype(int))
