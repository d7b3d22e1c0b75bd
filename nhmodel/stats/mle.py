"""Maximum likelihood for any model, with standard errors and a verdict on the maximum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nhmodel.stats.ascent import Ascent
from nhmodel.stats.ascent import Evaluation as Evaluation
from nhmodel.stats.ascent import Objective as Objective

Verdict = Literal["converged", "boundary", "flat", "failed"]
Progress = Callable[[float, str], None]

TOLERANCE = 1e-6  # log-likelihood left to gain: the estimate is then within 0.0015 standard errors
_NEARLY = 2e-4  # where the information is first measured, within 0.02 standard errors
_DIFFERENCE = (0.01, 0.03)  # in standard errors; the longer one lets less of an objective's noise through
_SOFTEST = 16  # finite differences take no longer steps than for this much information
_FLAT = 0.01  # information, in units of the scale: a standard error of ten large changes


@dataclass(frozen=True, eq=False, kw_only=True)
class Optimum:
    """Where a search ended, on the scale that it ran on.

    - `converged`: an interior maximum, with positive definite observed information.
    - `boundary`: a maximum with the parameters `at_bound` on their limits. Other errors take those as fixed.
    - `flat`: the data do not determine the parameters in `flat`, so their values are arbitrary.
    - `failed`: no maximum was found, and `estimate` is only where the search stopped.

    `covariance` is NaN for every parameter that has no sound standard error.
    """

    names: tuple[str, ...]
    estimate: np.ndarray
    log_likelihood: float
    covariance: np.ndarray
    verdict: Verdict
    message: str
    at_bound: tuple[str, ...]
    flat: tuple[str, ...]
    remaining_gain: float  # in log-likelihood, from one more Newton step
    steps: int
    evaluations: int
    bounds: np.ndarray  # (lower and upper, parameters)
    scale: np.ndarray
    noise: float

    @property
    def converged(self) -> bool:
        return self.verdict == "converged"

    @property
    def std_errors(self) -> np.ndarray:
        return np.sqrt(self.covariance.diagonal())

    @property
    def correlations(self) -> np.ndarray:
        return self.covariance / np.outer(self.std_errors, self.std_errors)

    @property
    def aic(self) -> float:
        return 2 * len(self.names) - 2 * self.log_likelihood


def maximise(
    objective: Objective,
    start: Any,
    *,
    names: Sequence[str] | None = None,
    lower: Any = -np.inf,
    upper: Any = np.inf,
    scale: Any = 1.0,
    noise: float = 0.0,
    most_steps: int = 300,
    progress: Progress | None = None,
) -> Optimum:
    """Maximise a log-likelihood from `start`. Standard errors come from the observed information.

    `scale` is a large change in each parameter: 1 suits a logarithm, and 1 / SD a covariate's coefficient.
    A direction whose standard error is over ten such changes counts as flat. `noise` is the numerical error
    in a difference of log-likelihoods; a step that changes less is judged by its gradients.

    >>> waits = np.array([1.0, 2.0, 3.0, 6.0])
    >>> def exponential(log_rate):
    ...     hazard = np.exp(log_rate) * waits
    ...     return Evaluation.of_scores(log_rate - hazard, 1 - hazard[:, None])
    >>> best = maximise(exponential, [0.0])
    >>> best.verdict, np.exp(-best.estimate).round(2), best.std_errors.round(2)
    ('converged', array([3.]), array([0.5]))
    """
    start = np.array(start, dtype=float, ndmin=1)
    lower, upper, scale = (np.full(start.shape, given, dtype=float) for given in (lower, upper, scale))
    labels = np.array([f"parameter {i + 1}" for i in range(len(start))] if names is None else list(names))
    bounds = np.array([lower, upper])
    search = Ascent(objective, start, bounds, scale, noise)
    failure = _find_maximum(search, most_steps, progress or (lambda fraction, message: None))

    covariance, flat = np.full((len(start), len(start)), np.nan), np.zeros(len(start), dtype=bool)
    at_bound = flat if failure else ~search.movable
    if not failure:
        covariance, flat = _covariance(search)
    verdict, message = _verdict(failure, labels[flat], labels[at_bound])
    return Optimum(
        names=tuple(labels.tolist()),
        estimate=(search.position * scale).clip(lower, upper),
        log_likelihood=search.here.value,
        covariance=covariance * np.outer(scale, scale),
        verdict=verdict,
        message=message,
        at_bound=tuple(labels[at_bound].tolist()),
        flat=tuple(labels[flat].tolist()),
        remaining_gain=search.remaining_gain() if np.isfinite(search.here.value) else np.nan,
        steps=search.steps,
        evaluations=search.evaluations,
        bounds=bounds,
        scale=scale,
        noise=noise,
    )


def _find_maximum(search: Ascent, most_steps: int, progress: Progress) -> str:
    """Leave `search` at a maximum, with the observed information as its curvature; or say why not."""
    if not np.isfinite(search.here.value):
        return "the likelihood cannot be computed at the starting values"
    done = 0.0

    def report(gain: float) -> None:
        nonlocal done
        done = max(done, min(0.6, (4 - np.log10(gain)) / 12))
        progress(done, f"Step {search.steps + 1}: log-likelihood {search.here.value:,.2f}")

    for _ in range(12):
        search.climb(_NEARLY, most_steps, report)
        progress(done := max(done, 0.65), "Measuring the standard errors")
        measured_at, free, assumed = search.position, search.movable, np.linalg.eigvalsh(search.curvature)
        information = _observed_information(search)
        if not np.isfinite(information).all():
            return "the likelihood cannot be computed beside the last values"
        values, vectors = np.linalg.eigh(information)
        search.curvature = positive = vectors * np.abs(values) @ vectors.T
        if (assumed > 1000 * np.maximum(np.sort(np.abs(values)), _SOFTEST)).any():
            continue  # the finite differences were far too short to measure it
        if not search.climb(TOLERANCE, most_steps, report):
            return _why_short(search, most_steps)
        moved, search.curvature = search.position - measured_at, information
        settled = abs(moved @ information @ moved) < 8 * _NEARLY and np.abs(moved).max() < 0.02
        if not (settled or _covariance(search)[1].any()) or (free != search.movable).any():
            search.curvature = positive
        elif not _moved_to_bound(search) and not _left_saddle(search):
            return ""
    return "the search did not settle"


def _why_short(search: Ascent, most_steps: int) -> str:
    """Why a search ended before the tolerance. One that only drifts along a ridge has not failed."""
    if search.remaining_gain() < 0.01 and _covariance(search)[1].any():
        return ""
    if search.steps < most_steps:
        return "the search stalled on a slope"
    return f"it was still climbing after {most_steps} steps"


def _observed_information(search: Ascent) -> np.ndarray:
    """Minus the Hessian, by finite differences of the gradient over a small part of a standard error.

    The first steps move only the last parameters, for an objective that keeps what the others determine.
    """
    free = search.movable
    block, information = np.ix_(free, free), np.diag(search.curvature.diagonal())
    values, vectors = np.linalg.eigh(search.curvature[block])
    steps = np.zeros((free.sum(), len(free)))
    axes = vectors / np.sqrt(np.maximum(values, _SOFTEST))
    steps[:, free] = _DIFFERENCE[search.noise > 0] * np.linalg.qr(axes.T).R[::-1]
    changes = np.empty_like(steps)
    for step, change in zip(steps, changes, strict=True):
        target = search.position + step
        if ((target < search.lower) | (target > search.upper)).any():
            step[:] = (search.position - step).clip(search.lower, search.upper) - search.position
        there = search.evaluate(search.position + step)
        change[:] = search.here.gradient - there.gradient if np.isfinite(there.value) else np.nan
    products, inverse = steps @ changes.T, np.linalg.pinv(steps[:, free])
    information[block] = inverse @ (products + products.T) @ inverse.T / 2
    return information


def _covariance(search: Ascent) -> tuple[np.ndarray, np.ndarray]:
    """The inverse information, and which parameters take part in a flat direction."""
    free = search.movable
    block, flat = np.ix_(free, free), np.zeros_like(free)
    values, vectors = np.linalg.eigh(search.curvature[block])
    flat[free] = _in_flat_direction(values, vectors)
    if (approximate := search.here.curvature) is not None:
        # On a curved ridge the observed information is only nearly singular, where the scores' is exactly
        # so. And a search may drift along a ridge to a bound, which is then no better than the rest of it.
        tested = free | (approximate.diagonal() > 1)
        flat[tested] |= _in_flat_direction(*np.linalg.eigh(approximate[np.ix_(tested, tested)]))
    covariance = np.full((len(free), len(free)), np.nan)
    covariance[block] = vectors / np.maximum(values, _FLAT) @ vectors.T
    covariance[flat] = covariance[:, flat] = np.nan
    return covariance, flat


def _in_flat_direction(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors[:, values < _FLAT], axis=1) > 0.05


def _moved_to_bound(search: Ascent) -> bool:
    """A likelihood that levels off towards a bound, as for a variance of zero, has its maximum there."""
    for index in np.flatnonzero(_covariance(search)[1] & search.movable):
        target = search.position.copy()
        target[index] = (search.upper if search.here.gradient[index] > 0 else search.lower)[index]
        if np.isfinite(target[index]) and search.here.gradient[index] != 0:
            there = search.evaluate(target)
            pressing = there.gradient[index] * search.here.gradient[index] > 0
            if pressing and there.value >= search.here.value - TOLERANCE:
                search.move_to(target)
                return True
    return False


def _left_saddle(search: Ascent) -> bool:
    """Where the likelihood curves upwards, start again from a higher point in that direction."""
    free = search.movable
    values, vectors = np.linalg.eigh(search.curvature[np.ix_(free, free)])
    if values.min(initial=0) > -_FLAT:
        return False
    for length in (0.5, -0.5, 0.05, -0.05):
        target = search.position.copy()
        target[free] += length * vectors[:, 0]
        target = target.clip(search.lower, search.upper)
        if search.evaluate(target).value > search.here.value + _NEARLY:
            search.move_to(target)
            return True
    return False


def _verdict(failure: str, flat: np.ndarray, at_bound: np.ndarray) -> tuple[Verdict, str]:
    if failure:
        return "failed", f"The fit failed: {failure}."
    if flat.size:
        return "flat", f"The data do not determine {', '.join(flat)}: other values fit as well."
    if at_bound.size:
        return "boundary", f"The best fit has {', '.join(at_bound)} at the limit of the allowed range."
    return "converged", "The fit converged."
