"""The search behind `mle.maximise`: quasi-Newton steps within a trust region and bounds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_WIDEST_RADIUS = 4.0
_FAR = 3.0  # a step that gains more than this in log-likelihood began far from the maximum


class Evaluation(NamedTuple):
    """A log-likelihood and its gradient at one point.

    `curvature` is a positive semi-definite approximation of minus the Hessian, such as BHHH's or
    Gauss–Newton's. It guides the steps, and takes no part in the standard errors.
    """

    value: float
    gradient: np.ndarray
    curvature: np.ndarray | None = None

    @classmethod
    def of_scores(cls, log_likelihoods: np.ndarray, scores: np.ndarray) -> "Evaluation":
        """From each observation's log-likelihood and its gradient, shaped (observations, parameters)."""
        gradient = scores.sum(axis=0)
        spread = scores.T @ scores - np.outer(gradient, gradient) / len(scores)
        return cls(float(log_likelihoods.sum()), gradient, spread)

    @classmethod
    def of_residuals(cls, residuals: np.ndarray, jacobian: np.ndarray) -> "Evaluation":
        """Least squares, −½ Σ r², from residuals of unit variance and their (rows, parameters) Jacobian."""
        return cls(-float(residuals @ residuals) / 2, -residuals @ jacobian, jacobian.T @ jacobian)


Objective = Callable[[np.ndarray], Evaluation]


class Ascent:
    """The state of one search. Positions are in units of `scale`, in which 1 is a large change."""

    def __init__(
        self, objective: Objective, start: np.ndarray, bounds: np.ndarray, scale: np.ndarray, noise: float
    ) -> None:
        self._objective, self._scale, self.noise = objective, scale, noise
        self.lower, self.upper = bounds / scale
        self.steps = self.evaluations = 0
        self.move_to(np.clip(start / scale, self.lower, self.upper))

    def move_to(self, position: np.ndarray) -> None:
        """Start afresh from here."""
        self.position, self.here, self._radius = position, self.evaluate(position), 1.0
        self.curvature = np.eye(len(position)) if self.here.curvature is None else self.here.curvature

    def evaluate(self, position: np.ndarray) -> Evaluation:
        """The objective in scaled units. Its value is −∞ wherever any part of it is not finite."""
        self.evaluations += 1
        with np.errstate(all="ignore"):
            value, gradient, curvature = self._objective(position * self._scale)
            scaled = None if curvature is None else curvature * np.outer(self._scale, self._scale)
            finite = all(np.isfinite(part).all() for part in (value, gradient, scaled) if part is not None)
            return Evaluation(float(value) if finite else -np.inf, gradient * self._scale, scaled)

    @property
    def movable(self) -> np.ndarray:
        """Which parameters are not pressed against a bound."""
        position, gradient = self.position, self.here.gradient
        return ~(((position <= self.lower) & (gradient <= 0)) | ((position >= self.upper) & (gradient >= 0)))

    def remaining_gain(self) -> float:
        """How much log-likelihood one more full step is expected to add."""
        free = self.movable
        gradient, curvature = self.here.gradient[free], self.curvature[np.ix_(free, free)]
        step = _within_radius(gradient, curvature, 1.0)
        return float(gradient @ step - step @ curvature @ step / 2)

    def climb(self, tolerance: float, most_steps: int, report: Callable[[float], None] | None = None) -> bool:
        """Step until less than `tolerance` is left to gain. False if the steps run out or stall first."""
        self._radius = max(self._radius, 0.1)
        while (gain := self.remaining_gain()) >= tolerance:
            if self.steps >= most_steps or self._radius < 1e-9:
                return False
            if report:
                report(gain)
            self._try(self._proposal())
        return True

    def _proposal(self) -> np.ndarray:
        """The best position within the radius. A parameter that would cross a bound stops at it."""
        free, target = self.movable, self.position.copy()
        while free.any():
            target[free] = self.position[free]
            gradient = self.here.gradient - self.curvature @ (target - self.position)
            target[free] += _within_radius(gradient[free], self.curvature[np.ix_(free, free)], self._radius)
            crossed = (target < self.lower) | (target > self.upper)
            if not crossed.any():
                break
            target, free = target.clip(self.lower, self.upper), free & ~crossed
        return target

    def _try(self, target: np.ndarray) -> None:
        self.steps += 1
        step, here, there = target - self.position, self.here, self.evaluate(target)
        length = min(float(np.linalg.norm(step)), self._radius)
        if there.value == -np.inf:
            self._radius = length / 4
            return
        expected = here.gradient @ step - step @ self.curvature @ step / 2
        gained, by_gradients = there.value - here.value, (here.gradient + there.gradient) @ step / 2
        if max(abs(gained), abs(by_gradients)) <= self.noise + 1e-13 * abs(here.value):
            gained = by_gradients
        if gained <= 0 or gained < expected / 4:
            self._radius = length / 2.5
        elif gained > expected * 0.6:
            self._radius = min(max(self._radius, 2 * length), _WIDEST_RADIUS)
        if gained > 0:
            self.position, self.here = target, there
        change = here.gradient - there.gradient
        if gained > _FAR and there.curvature is not None:
            self.curvature = min(there.curvature, self.curvature, key=lambda c: _misfit(c, step, change))
        if gained > -_FAR:
            self.curvature = _updated(self.curvature, step, change)


def _misfit(curvature: np.ndarray, step: np.ndarray, change: np.ndarray) -> float:
    """How badly a curvature foretells the change in the gradient over a step."""
    return float(np.linalg.norm(curvature @ step - change))


def _within_radius(gradient: np.ndarray, curvature: np.ndarray, radius: float) -> np.ndarray:
    """The Newton step, damped until it is about as short as `radius`."""
    values, vectors = np.linalg.eigh(curvature)
    along = gradient @ vectors
    values = np.maximum(np.abs(values), 1e-12)
    damping = float((np.abs(along) / radius - values).max(initial=0))
    for _ in range(30):
        step = along / (values + damping)
        length = np.linalg.norm(step)
        if length <= 1.05 * radius:
            break
        damping += (length / radius - 1) * length**2 / (step**2 / (values + damping)).sum()
    return vectors @ step


def _updated(curvature: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The BFGS update, with Powell's damping to keep the curvature positive."""
    pushed = curvature @ step
    before, seen = step @ pushed, step @ change
    if before <= 1e-300:
        return curvature + np.outer(change, change) / seen if seen > 0 else curvature
    if seen < 0.2 * before:
        change = pushed + (change - pushed) * 0.8 * before / (before - seen)
    return curvature - np.outer(pushed, pushed) / before + np.outer(change, change) / (step @ change)
