"""The likelihood's denominator: how likely a tumour of any size is to be found in this way.

    D = ∫∫ c(d) g(r | d) dr dV(d),    c = 1 if symptomatic,  sens(d) / V(d) if screen-detected

Every patient has her own screening dates, but all share one grid of (r, d). On it, ln(1 − sens) is smooth in
the lag, so it is tabulated at a few lags, and each patient's sum over her screens is a matrix product.
"""

import math

import numpy as np
from scipy.special import expit, log_expit

from nhmodel.breast.fit.likelihood.nodes import (
    NEGLIGIBLE,
    TAIL,
    Accuracy,
    Interpolation,
    gamma_end,
    gauss,
    midpoints,
    root_nodes,
)
from nhmodel.breast.fit.likelihood.outcome import free_at_diagnosis
from nhmodel.breast.fit.likelihood.terms import Point, Term
from nhmodel.breast.fit.likelihood.tumours import chance_missed, hidden_below
from nhmodel.breast.model import growth

# After a recent negative screen, what is left of the integrand lies in a corner of the grid.
RECENT_YEARS = (0.2, 1.4)
_RATE_NODES = (60, 24, 18)  # if the latest screen is within the first of those, the second, or neither
_SIZE_NODES = 13
_LAG_KNOTS = 2.5  # per unit of the log lag
_LAG_OFFSET_YEARS = 0.01
_INTERCEPT_KNOTS = 5  # across β1, where a covariate spreads it
_CELLS = 150_000  # patients × grid points at a time, to stay in the processor's cache


def screen_detected(values: Point, diameter_mm: np.ndarray) -> Term:
    """c(d) of a screen-detected tumour."""
    log_odds = values.sensitivity_intercept + values.sensitivity_slope * diameter_mm
    missed = expit(-log_odds)
    return Term(
        log_expit(log_odds) - np.log(growth.volume(diameter_mm)),
        {"sensitivity_intercept": missed, "sensitivity_slope": missed * diameter_mm},
    )


class Selection:
    """The denominators of patients who share a detection mode.

    With `free_at_entry`, the integrand gains S(0 | d). Only sizes within `limits_mm` could enter.
    """

    def __init__(
        self,
        screens: np.ndarray,
        at_screen: bool,
        free_at_entry: bool,
        limits_mm: tuple[float, float],
        accuracy: Accuracy,
    ) -> None:
        self._limits_mm = limits_mm
        self._at_screen, self._free_at_entry, self._accuracy = at_screen, free_at_entry, accuracy
        latest = np.fmin.reduce(screens, axis=None, initial=np.inf)
        self._rate_nodes = accuracy.nodes * _RATE_NODES[np.digitize(latest, RECENT_YEARS)]
        self._lags, self._counts = np.empty(0), np.empty((len(screens), 0))
        if np.isfinite(screens).any():
            extremes = np.log(np.array([np.nanmin(screens), np.nanmax(screens)]) + _LAG_OFFSET_YEARS)
            lags = Interpolation(extremes[0], extremes[1], 3 + np.ptp(extremes) * _LAG_KNOTS * accuracy.nodes)
            self._lags = np.exp(lags.knots) - _LAG_OFFSET_YEARS
            self._counts = np.zeros(
                (len(screens), len(self._lags)), accuracy.floats
            )  # each patient's screens, by knot
            for column in screens.T:
                had = np.flatnonzero(np.isfinite(column))
                self._counts[had] += lags.weights(np.log(column[had] + _LAG_OFFSET_YEARS))

    def __call__(self, values: Point) -> Term:
        r, diameter, log_weights = self._grid(values)
        intercept = np.atleast_1d(values.sensitivity_intercept)
        knots = _INTERCEPT_KNOTS * self._accuracy.nodes if len(intercept) > 1 else 1
        intercepts = Interpolation(intercept.min(), intercept.max(), knots)
        log_missed, found, found_size = self._miss_tables(values, intercepts.knots, r, diameter)
        excess = values.symptom_hazard * (
            growth.volume(diameter) - growth.volume(growth.DETECTABLE_DIAMETER_MM)
        )
        shape = values.gamma_shape
        common = Term(
            log_weights + (shape + 1) * np.log(r) - excess * r,
            {"gamma_shape": shape * np.log(r), "symptom_hazard": excess * r},
        )
        floats = self._accuracy.floats
        log_missed = log_missed.astype(floats)
        tables: np.ndarray = np.vstack([found, found_size], dtype=floats)

        varied = any(map(np.ndim, (values.gamma_rate, values.sensitivity_intercept))) or (
            self._free_at_entry and values.varies
        )
        shared = None if varied else common + self._rest(values, r, diameter)
        counts = self._counts if varied or len(self._lags) else self._counts[:1]
        step, parts = max(_CELLS // len(r), 1), []
        for first in range(0, len(counts), step):
            rows = np.s_[first : first + step]
            mix = counts[rows]
            if len(intercepts.knots) > 1:
                mix = (intercepts.weights(intercept[rows])[:, :, None] * mix[:, None]).reshape(len(mix), -1)
            integrand = shared or common + self._rest(values.of((rows, None)), r, diameter)
            parts.append(_integrate(integrand, mix.astype(floats, copy=False), log_missed, tables))
        scores = {name: np.concatenate([part.scores[name] for part in parts]) for name in parts[0].scores}
        return Term(np.concatenate([part.log for part in parts]), scores)

    def _grid(self, values: Point) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's r and d, and its log weight in ln r and V. Sizes stop where symptoms are certain."""
        shape = float(values.gamma_shape) + self._at_screen  # a screen favours slow tumours
        rule = midpoints(self._rate_nodes * (1.5 if np.ndim(values.gamma_rate) else 1))
        log_r, by_rate = root_nodes(rule, 0, gamma_end(shape) / np.min(values.gamma_rate), 2 + 4 / shape)
        r, smallest = np.exp(log_r[:, 0]), growth.DETECTABLE_DIAMETER_MM
        largest = np.cbrt(smallest**3 - math.log(TAIL) / (growth.volume(1) * values.symptom_hazard * r))
        rule = midpoints(_SIZE_NODES * self._accuracy.nodes)
        if self._limits_mm != (0, np.inf):
            smallest, rule = max(smallest, self._limits_mm[0]), gauss(_SIZE_NODES * self._accuracy.nodes)
            largest = np.minimum(np.cbrt(largest**3 + smallest**3), self._limits_mm[1])
        log_diameter, by_size = root_nodes(rule, smallest, largest, 8 if self._at_screen else 2.5)
        diameter = np.exp(log_diameter)
        log_weights = np.log(by_rate.T * by_size * 3 * growth.volume(diameter))
        return np.tile(r, len(diameter)), diameter.ravel(), log_weights.ravel()

    def _miss_tables(
        self, values: Point, intercepts: np.ndarray, r: np.ndarray, diameter: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """ln(1 − sens), sens and sens × size, at each pair of an intercept and a lag, and each grid point."""
        scaled_lags = self._lags[:, None] / r
        then = diameter * np.exp(scaled_lags / -3)
        log_odds = np.minimum(intercepts[:, None, None] + values.sensitivity_slope * then, 300)
        missed = chance_missed(log_odds, hidden_below(scaled_lags, diameter, self._accuracy.steepness))
        return tuple(table.reshape(-1, len(r)) for table in (np.log(missed), 1 - missed, (1 - missed) * then))

    def _rest(self, values: Point, r: np.ndarray, diameter: np.ndarray) -> Term:
        """The factors of the integrand that covariates may act on, other than the negative screens."""
        decay = -values.gamma_rate * r
        term = Term(decay, {"gamma_rate": decay})
        if self._at_screen:
            term += screen_detected(values, diameter)
        return term + free_at_diagnosis(values, growth.log_size(diameter)) if self._free_at_entry else term


def _integrate(integrand: Term, mix: np.ndarray, log_missed: np.ndarray, tables: np.ndarray) -> Term:
    """Sum over the grid, for patients whose screens are these mixtures of the tabulated ones."""
    peak, floats = integrand.log.max(axis=-1, keepdims=True), mix.dtype
    weights = mix @ log_missed
    weights += (integrand.log - peak).astype(floats)
    np.exp(weights.clip(NEGLIGIBLE, np.inf, out=weights), out=weights)
    shared = {name: score for name, score in integrand.scores.items() if score.ndim == 1}
    sums = np.vstack([np.ones(weights.shape[1]), *shared.values(), tables], dtype=floats) @ weights.T
    total, by_knot = sums[0].astype(float), sums[1 + len(shared) :].reshape(2, -1, len(mix))
    own = {name: np.vecdot(weights, score) for name, score in integrand.scores.items() if score.ndim > 1}
    means = {name: each / total for name, each in (dict(zip(shared, sums[1:], strict=False)) | own).items()}
    found = (by_knot * mix.T).sum(axis=1) / -total
    screens = Term(peak[..., 0], {"sensitivity_intercept": found[0], "sensitivity_slope": found[1]})
    return Term(np.log(total), means) + screens
