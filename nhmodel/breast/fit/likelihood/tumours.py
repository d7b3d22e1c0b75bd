"""What each tumour's size and negative screens say about its inverse growth rate r.

    g(r | d) = r^τ1 · exp(−r (τ2 + η (V(d) − V_0))) · Π [1 − sens(d · exp(−t_q / 3r))]

Arrays over r are shaped (nodes, patients).
"""

from typing import Any

import numpy as np
from scipy.special import digamma, gammaln

from nhmodel.breast.fit.likelihood.nodes import NEGLIGIBLE, Accuracy, gamma_end, midpoints, root_nodes
from nhmodel.breast.fit.likelihood.terms import Term
from nhmodel.breast.model import growth
from nhmodel.breast.model.mechanism import Values

_NODES = 12


class Tumours:
    """Some patients' sizes and lags of negative screens. Those with the most screens must come first."""

    def __init__(self, diameter_mm: np.ndarray, screens: np.ndarray, accuracy: Accuracy) -> None:
        excess = growth.volume(diameter_mm) - growth.volume(growth.DETECTABLE_DIAMETER_MM)
        sizes: np.ndarray = np.array([diameter_mm, growth.log_size(diameter_mm), excess], accuracy.floats)
        (self.diameter_mm, self.log_size, self.excess_volume), self.accuracy = sizes, accuracy
        self.screened = bool(np.isfinite(screens).any())
        lags = [column[np.isfinite(column)] for column in screens.T if np.isfinite(column[0])]
        with np.errstate(over="ignore"):  # a tumour of d_0 was hidden at any r
            self._screens: list[np.ndarray] = [
                np.array(
                    [lag / -3, hidden_below(lag, diameter_mm[: len(lag)], accuracy.steepness)],
                    accuracy.floats,
                )
                for lag in lags
            ]

    def rate(self, values: Values) -> np.ndarray:
        return values.gamma_rate + values.symptom_hazard * self.excess_volume

    def total(self, values: Values) -> Term:
        """∫ g dr over all r, which has a closed form if there are no screens."""
        shape, rate = float(values.gamma_shape) + 1, self.rate(values)
        log_rate = np.log(rate)
        if not self.screened:
            means = {"log_r": digamma(shape) - log_rate, "r": shape / rate}
            return Term(gammaln(shape) - shape * log_rate, self.scores(values, means))
        log_y, weights = root_nodes(
            midpoints(_NODES * self.accuracy.nodes, self.accuracy.floats), 0, gamma_end(shape), 2 + 4 / shape
        )
        log_g, features = self.density(values, log_y - log_rate)
        peak = log_g.max(axis=0)
        weights = weights * np.exp(np.maximum(log_g - peak, NEGLIGIBLE))
        total = weights.sum(axis=0)
        means = {name: weighted_sum(weights, feature) / total for name, feature in features.items()}
        return Term(peak + np.log(total), self.scores(values, means))

    def density(self, values: Values, log_r: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """ln(r g), the log density over ln r; and the functions of r whose means `scores` needs."""
        r = np.exp(log_r)
        log_g, features = (values.gamma_shape + 1) * log_r - self.rate(values) * r, {"log_r": log_r, "r": r}
        if not self.screened:
            return log_g, features
        log_missed, found, found_size = self._screening(values, log_r, 1 / r)
        return log_g + log_missed, features | {"found": found, "found_size": found_size}

    def scores(self, values: Values, means: dict[str, Any]) -> dict[str, Any]:
        """The derivatives of ln g, which are linear in the functions that `density` gives."""
        scores = {
            "gamma_shape": values.gamma_shape * means["log_r"],
            "gamma_rate": -values.gamma_rate * means["r"],
            "symptom_hazard": values.symptom_hazard * self.excess_volume * means["r"],
        }
        if self.screened:
            scores["sensitivity_intercept"] = -means["found"]
            scores["sensitivity_slope"] = -self.diameter_mm * means["found_size"]
        return scores

    def _screening(self, values: Values, log_r: np.ndarray, speed: np.ndarray) -> np.ndarray:
        """Sums over the screens of ln(1 − sens), of sens, and of sens × the share of today's diameter."""
        floats = self.accuracy.floats
        slowness = np.exp(np.minimum(-self.accuracy.steepness * log_r, 0.99 * np.log(np.finfo(floats).max)))
        slope = (values.sensitivity_slope * self.diameter_mm).astype(floats)
        intercept = np.full_like(slope, values.sensitivity_intercept)
        sums: np.ndarray = np.zeros((3, *speed.shape), floats)
        all_missed, found, found_size = sums
        all_missed += 1
        for scaled_lag, hidden in self._screens:
            own = np.s_[..., : len(hidden)]
            shrunk = np.exp(scaled_lag * speed[own])
            log_odds = slope[own] * shrunk
            log_odds += intercept[own]
            missed = chance_missed(log_odds, hidden * slowness[own])
            all_missed[own] *= missed
            sensitivity = np.subtract(1, missed, out=missed)
            found[own] += sensitivity
            found_size[own] += np.multiply(sensitivity, shrunk, out=shrunk)
        np.log(np.maximum(all_missed, np.finfo(floats).tiny), out=all_missed)
        return sums


def hidden_below(lag_years: Any, diameter_mm: Any, steepness: float) -> np.ndarray:
    """The r below which the tumour was under d_0 at a screen, to the power of the steepness."""
    visible_growth = np.maximum(3 * np.log(diameter_mm / growth.DETECTABLE_DIAMETER_MM), 1e-6)
    return (lag_years / visible_growth) ** steepness


def chance_missed(log_odds: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """1 − sensitivity, where the odds of being found are divided by 1 + `hidden`. Both arrays are used up.

    `hidden` is `hidden_below` at r = 1, and falls steeply with r.
    """
    odds = np.exp(log_odds, out=log_odds)
    hidden += 1
    odds /= hidden
    odds += 1
    return np.divide(1, odds, out=odds)


def weighted_sum(weights: np.ndarray, feature: np.ndarray) -> np.ndarray:
    return np.einsum("np,np->p", weights, feature)
