"""What a tumour's size and negative screens say about its inverse growth rate r."""

import numpy as np

from nhmodel.breast.model import growth, screening
from nhmodel.breast.model.mechanism import Values

FINE_STEP = 0.035  # in ln r


def rate_posterior(
    values: Values, diameter_mm: np.ndarray, screens: np.ndarray, step: float = FINE_STEP, tail: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes in ln r, (patients, nodes), and their probabilities, (parameter sets, patients, nodes).

    g(r | d) ∝ r^τ1 · exp(−r (τ2 + η (V(d) − V_0))) · Π [1 − sens(d · exp(−t_q / 3r))]

    The nodes reach far into both tails, unless a `tail` of each may be left out.
    """
    diameter = diameter_mm[:, None]
    shape, rate = values.gamma_shape + 1, growth.rate_given_size(values, diameter)
    # Below this ln r, the tumour was under d_0 at that screen, which then says nothing.
    visible_growth = np.maximum(3 * np.log(diameter / growth.DETECTABLE_DIAMETER_MM), 1e-9)
    visible_from = np.log(screens / visible_growth)

    centre = np.log(shape / rate)[0]
    lowest = np.fmin.reduce(visible_from, axis=1, keepdims=True, initial=np.inf).clip(centre - 9, centre)
    lowest = lowest - 1 - (24 if step <= FINE_STEP else 12) / shape[0]  # early hazards rest on the far tail
    highest = np.log((2 * shape + 30) / rate)[0]
    cells = np.arange(int((highest - lowest).max() / step) + 2)
    log_rate, r = lowest + step * cells, np.exp(lowest) * np.exp(step * cells)

    log_weights = shape * log_rate - rate * r
    floats = np.float32 if len(values.gamma_rate) == 1 and step > 0.1 else np.float64  # for a whole cohort
    weights = np.exp(np.maximum(log_weights - log_weights.max(axis=-1, keepdims=True), -70), dtype=floats)
    detection = Values(**{name: getattr(values, name).astype(floats) for name in screening.SENSITIVITY})
    speed, jumps = 1 / r.astype(floats), (0.5 + (lowest - visible_from) / step).astype(floats)
    for lag, jump in zip(screens.T[..., None].astype(floats), jumps.T[..., None], strict=True):
        rows = np.flatnonzero(np.isfinite(lag)) if np.isnan(lag).any() else slice(None)
        seen = (cells.astype(floats) + jump[rows]).clip(0, 1)  # each cell's share past the jump
        then = diameter[rows].astype(floats) * np.exp((lag[rows] / -3 * speed[rows]).clip(-50, 0))
        weights[:, rows] *= (1 - seen) + seen * screening.chance_of_missing(detection.of_patients(rows), then)
    weights = weights.astype(float, copy=False)
    if tail:
        below = weights[0].cumsum(axis=-1) / weights[0].sum(axis=-1, keepdims=True)
        first, last = (below < tail).sum(axis=-1), (below < 1 - tail).sum(axis=-1)
        nodes = np.minimum(first, log_rate.shape[1] - (last - first).max() - 1)[:, None] + np.arange(
            (last - first).max() + 1
        )
        log_rate, weights = (
            np.take_along_axis(log_rate, nodes, 1),
            np.take_along_axis(weights, nodes[None], 2),
        )
    return log_rate, weights / weights.sum(axis=-1, keepdims=True)
