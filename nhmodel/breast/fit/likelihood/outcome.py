"""The chance of each patient's outcome, given her tumour's size and her negative screens.

At r = A(w) / m, S has a kink and f a jump, so the nodes start at exactly that r. Below it, every growing
metastasis is due by w: unless a mechanism adds to that, S is constant there and f is zero.
"""

from typing import Any

import numpy as np

from nhmodel.breast.fit.likelihood.nodes import (
    NEGLIGIBLE,
    Accuracy,
    gamma_end,
    gamma_start,
    gauss,
    root_nodes,
)
from nhmodel.breast.fit.likelihood.terms import Point, Term
from nhmodel.breast.fit.likelihood.tumours import Tumours, weighted_sum
from nhmodel.breast.model import metastasis
from nhmodel.breast.model.mechanism import Values
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import through_growth_alone
from nhmodel.breast.model.seeding import log_chance_of_none
from nhmodel.breast.model.slowing import Clock
from nhmodel.breast.model.treatment import Treatment
from nhmodel.stats.autodiff import cast, plain, ramp

_CENSORED_NODES = 11
_EVENT_NODES = (7, 16)  # without screens, and with
_SPLIT_NODES = ((8, 4), (4, 14))  # above and below that r if S does not settle: as 0 to 1 of r lies below it
_STEP = 1e-5  # in log growth, away from the nearest corner of C, for its slope by finite differences
_BESIDE = np.array([[-1e-7], [1e-7]])  # both sides of a jump, in ln r
_BLUR = 0.025  # of the corners at earlier times, across which nodes would otherwise ripple the scores


class Followup:
    """Some patients' treatment until the end of their follow-up.

    `below` is about the share of r that lies below the kink, and only shares out the nodes.
    """

    def __init__(
        self,
        model: Model,
        treatment: Treatment,
        years: np.ndarray,
        accuracy: Accuracy,
        floats: type,
        below: float,
    ) -> None:
        """`floats` is the precision at the end, and `accuracy` that of the steps before it."""
        self.settles = through_growth_alone(model.parameters)
        self._floats = np.float32 if accuracy.nodes <= 2 else np.float64
        self.split_nodes = [np.interp(below, (0, 1), ends) for ends in _SPLIT_NODES]
        treatment, names, end = treatment.until(years[:, None]), model.parameters, years[None]
        self._end = metastasis.Course(names, treatment, model.carryover, end, lambda a: a.astype(floats), end)
        self._moment = self._end.moments.each(lambda array: array[0])
        self._state = Clock.of(treatment.therapy, model.carryover).states(years[:, None]).each(np.ravel)
        self.eliminates = self._end.eliminates
        if self.eliminates:
            edges = metastasis.step_edges(names, treatment, years, accuracy.nodes)
            self._course = metastasis.Course(
                names, treatment, model.carryover, edges, lambda a: a[..., None, :].astype(self._floats)
            )
            blur = np.where(edges < years, _BLUR / accuracy.nodes**0.5, 1e-6)
            self._blur: np.ndarray = blur[:, None].astype(self._floats)

    def reading(self, values: Values) -> Any:
        return self._moment.reading(values)

    def expected(self, values: Values, log_size: np.ndarray, r: np.ndarray) -> Any:
        """Λ at the end."""
        if not self.eliminates:
            return metastasis.due(values, log_size, r, self.reading(values))
        values, brief = (
            values.each(lambda value: cast(value, self._floats)),
            r.astype(self._floats, copy=False),
        )
        readings, log_size = self._course.moments.reading(values), log_size.astype(self._floats, copy=False)
        found = metastasis.due(values, log_size, brief, readings, self._blur)
        return cast(metastasis.thinned(found, self._course.kept(values)), r.dtype.type)

    def kept(self, values: Values) -> Any:
        return self._end.kept(values) if self.eliminates else 1

    def speed(self, values: Values) -> Any:
        return self._state.reading(values)


def free_at_diagnosis(point: Point, log_size: np.ndarray) -> Term:
    """S(0)."""
    return point.traced(lambda values: metastasis.log_free_at_diagnosis(values, log_size))


def found_at_diagnosis(point: Point, log_size: np.ndarray) -> Term:
    """1 − S(0)."""
    return point.traced(lambda values: np.log(-np.expm1(metastasis.log_free_at_diagnosis(values, log_size))))


def censored(point: Point, tumours: Tumours, total: Term, followup: Followup) -> Term:
    """S(w | d). If S settles, one node just below the kink takes the probability that the others leave."""
    by_growth: dict[str, Any] = {}

    def log_survival(values: Values) -> Any:
        numbers = values.each(plain)
        kink = followup.reading(numbers) / metastasis.corners(numbers, 0)[0]
        log_r, weights = _nodes(point, tumours, followup, kink)
        log_g, features = tumours.density(point, log_r)
        weights *= np.exp(np.maximum(log_g - total.log, NEGLIGIBLE))
        if followup.settles:
            r, shares = (
                np.vstack([features["r"], 0.999 * kink]),
                np.vstack([weights, 1 - weights.sum(axis=0)]),
            )
        else:
            r, shares = features["r"], np.divide(weights, weights.sum(axis=0), out=weights)
        free = np.exp(log_chance_of_none(values, followup.expected(values, tumours.log_size, r)))
        survival = (free * shares).sum(0)

        elsewhere = plain(free)[-1] if followup.settles else plain(survival)
        excess = weights * ((plain(free)[: len(weights)] - elsewhere) / plain(survival))
        sums = tumours.scores(point, {name: weighted_sum(excess, f) for name, f in features.items()})
        in_all = excess.sum(axis=0)
        by_growth.update({name: part - in_all * total.scores[name] for name, part in sums.items()})
        return np.log(survival)

    return point.traced(log_survival) + Term(0, by_growth)


def event(point: Point, tumours: Tumours, total: Term, followup: Followup) -> Term:
    """f(w | d). The first four nodes carry no weight: they measure the jumps, which move with the values."""
    by_growth: dict[str, Any] = {}

    def log_density(values: Values) -> Any:
        reading, log_size = followup.reading(values), tumours.log_size
        corners = metastasis.corners(values, log_size)
        jumps = [np.log(reading / (ramp(growth) + 1e-15)) for growth in corners]
        kink, highest = (np.exp(plain(jump)) for jump in jumps)
        log_r, weights = _nodes(point, tumours, followup, kink, highest)
        log_r = np.vstack([*(plain(jump) + _BESIDE for jump in jumps), log_r])
        log_g, features = tumours.density(point, log_r)

        r = features["r"]
        past = [plain(reading) / r - plain(growth) for growth in corners]
        step = r * np.copysign(_STEP, np.where(past[0] + past[1] > 0, *past))
        found, stepped = (metastasis.due(values, log_size, r, at) for at in (reading, reading + step))
        expected = followup.expected(values, log_size, r) if followup.eliminates else found
        log_free, rise = log_chance_of_none(values, expected), followup.kept(values) * (stepped - found)
        hazard = (log_free - log_chance_of_none(values, expected + rise)) / step
        peak = (log_g + plain(log_free))[4:].max(axis=0)
        height = np.exp(log_free + (log_g - peak)) * hazard
        weights = np.vstack([np.zeros((4, len(peak))), weights])
        area, heights = (height * weights).sum(0), plain(height)
        for jump, below, above in zip(jumps, heights[0:4:2], heights[1:4:2], strict=True):
            area = area + (below - above) * (jump - plain(jump))

        shares = heights * weights / plain(area)
        by_growth.update(
            tumours.scores(point, {name: weighted_sum(shares, f) for name, f in features.items()})
        )
        return peak + np.log(area * followup.speed(values))

    return point.traced(log_density) + Term(0, by_growth) - total


def _nodes(
    point: Point, tumours: Tumours, followup: Followup, kink: Any, highest: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes in ln r, and weights: from the kink to the tail or an event's `highest`, and any below it."""
    shape, rate, is_event = float(point.gamma_shape) + 1, tumours.rate(point), highest is not None
    # Screens could move the posterior far to the left, and an event could rest on its very end.
    start = 0 if tumours.screened else gamma_start(shape)
    low = kink * rate if is_event else np.maximum(kink * rate, start)
    high = gamma_end(shape) + np.maximum(low - shape, 0)
    spans = [(low, np.minimum(high, highest * rate) if is_event else high)]
    counts: list[Any] = [_EVENT_NODES[tumours.screened] if is_event else _CENSORED_NODES]
    if not followup.settles:
        top = np.minimum(kink * rate, gamma_end(shape))
        spans.append((np.minimum(start, top / 2), top))
        counts = [each * (1.2 if is_event else 1) for each in followup.split_nodes]
    parts = [
        root_nodes(gauss(each * tumours.accuracy.nodes, tumours.accuracy.floats), first, last, 2 + 4 / shape)
        for (first, last), each in zip(spans, counts, strict=True)
    ]
    log_y, weights = parts[0] if followup.settles else map(np.vstack, zip(*parts, strict=True))
    return log_y - np.log(rate), weights
