"""Intervals by the delta method, for any function of the parameters.

A quantity is computed on a stack of parameter sets: the estimate first, then one set a small step along
each independent direction of the covariance. Arithmetic on such stacks (a ratio, a difference, an
area) keeps every correlation, and `interval` turns the last stack into an estimate and its limits.
"""

from typing import Literal, NamedTuple

import numpy as np

Z_95 = 1.959963984540054
_STEP = 1e-3  # of the finite differences, in standard deviations
_TINY = 1e-15
_ROUNDING = 1e-13  # a chance that moves less than this between parameter sets has not moved


class Interval(NamedTuple):
    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def offsets(covariance: np.ndarray) -> np.ndarray:
    """Offsets from the estimate, one row per parameter set; the first row is zero."""
    variances, directions = np.linalg.eigh(covariance)
    steps = _STEP * (directions * np.sqrt(variances.clip(0))).T
    return np.vstack([np.zeros(len(covariance)), steps])


def interval(stack: np.ndarray, scale: Literal["plain", "log", "logit"] = "plain") -> Interval:
    """The estimate and 95% limits, symmetric on `scale`. A stack of one has no limits: they are NaN.

    >>> mean = 3 + offsets(np.array([[4.0]]))[:, 0]
    >>> [round(float(number), 2) for number in interval(mean)]
    [3.0, -0.92, 6.92]
    """
    estimate = stack[0]
    if len(stack) == 1:
        return Interval(estimate, np.full_like(estimate, np.nan), np.full_like(estimate, np.nan))
    margin = Z_95 / _STEP * np.sqrt(np.square(stack[1:] - estimate).sum(axis=0))
    if scale == "plain":
        return Interval(estimate, estimate - margin, estimate + margin)
    if scale == "logit":
        margin = np.where(margin < _ROUNDING * Z_95 / _STEP, 0, margin)
    rest = 1 - estimate if scale == "logit" else 1.0
    factor = np.exp(np.minimum(margin / np.maximum(estimate * rest, _TINY), 30))
    if scale == "log":
        return Interval(estimate, estimate / factor, estimate * factor)
    lower, upper = estimate / (estimate + rest * factor), estimate / (estimate + rest / factor)
    return Interval(estimate, np.minimum(lower, estimate), np.maximum(upper, estimate))
