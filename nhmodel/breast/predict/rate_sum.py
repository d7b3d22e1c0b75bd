"""Curves of any model, as a sum over inverse growth rates r and over steps of time.

The estimate gets fine nodes. The other parameter sets serve only for intervals, so they get every few of
those, and show by what factor each differs from the estimate.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nhmodel.breast.model import growth, metastasis
from nhmodel.breast.model.mechanism import Values
from nhmodel.breast.model.seeding import chance_of_none
from nhmodel.breast.model.slowing import Clock
from nhmodel.breast.model.treatment import Treatment
from nhmodel.breast.predict.posterior import rate_posterior
from nhmodel.breast.predict.steps import Steps, placed, steps

_STEPS = {True: 0.045, False: 0.13}  # in ln r: for one patient, and for whole cohorts
_COARSE_STEP = 0.27
_BLOCK = 80_000  # numbers: times are taken a few at a time, so that the arrays stay in the processor's cache
_TAIL = 2e-6  # of the posterior, left out at either end
_CROSSED, _PAIRED = np.s_[..., None, None, :], np.s_[..., None, :, None, :]
_AFTER_STOPPING = np.linspace(0, 1, 16)[1:] ** 1.6 * 7  # in units of the mean vulnerable years


@dataclass(frozen=True, eq=False)
class RateSum:
    values: Values
    log_size: np.ndarray  # (patients or 1, 1)
    rates: np.ndarray  # (patients or 1, nodes)
    weights: np.ndarray  # (parameter sets, patients or 1, nodes)
    fine: bool

    @classmethod
    def of(cls, values: Values, diameter_mm: np.ndarray, screens: np.ndarray, fine: bool) -> "RateSum":
        log_rate, weights = rate_posterior(values, diameter_mm, screens, _STEPS[fine], tail=_TAIL)
        return cls(values, growth.log_size(diameter_mm[:, None]), np.exp(log_rate), weights, fine)

    @property
    def nbytes(self) -> int:
        return self.rates.nbytes + self.weights.nbytes

    def survival(
        self, treatment: Treatment, carryover: bool, years: np.ndarray, reading: np.ndarray
    ) -> np.ndarray:
        """S at these years, (patients or 1, times), when the clock has this reading.

        A reading shaped (parameter sets, tumours or 1, treatments, times) crosses the two.
        """
        summed = steps(self.values, treatment, carryover, years, self.fine)
        crossed = reading.ndim == 4
        spread = self._spread(_CROSSED if crossed else _PAIRED)
        at_edges = _once(summed.moments.reading(spread.values))
        at_years = _once((reading if crossed else reading[:, None])[:1, ..., None])
        survival = spread._estimate(summed, at_edges[:1], at_years)
        if len(self.weights) > 1:
            survival = survival * spread._factors(summed, at_edges)
        return (survival if crossed else survival[:, 0]).astype(float, copy=False)

    def _spread(self, axes: tuple) -> "RateSum":
        """With each array's axes as (parameter sets, tumours, treatments, times, nodes)."""
        values = self.values.each(lambda value: value[axes])
        return RateSum(values, self.log_size[axes], self.rates[axes], self.weights[axes], self.fine)

    def _estimate(self, summed: Steps, at_edges: np.ndarray, at_years: np.ndarray) -> np.ndarray:
        """S for the first parameter set, from the clock's readings at the edges and the times."""
        floats = summed.weights.dtype
        values, weights = (
            self.values.each(lambda value: value[:1].astype(floats)),
            self.weights[:1].astype(floats),
        )
        tumours = self.log_size.astype(floats), self.rates.astype(floats)
        due = partial(metastasis.due, values, *tumours, blur=_STEPS[self.fine] / 2)
        so_far = due(at_edges.astype(floats)) if summed.eliminates else None
        block, blocks = max(_BLOCK // np.broadcast(weights, summed.last[..., :1, :]).size, 8), []
        for first in range(0, at_years.shape[-2], block):
            times = np.s_[..., first : first + block, :]
            expected = due(at_years[times].astype(floats)) * summed.last[times]
            if so_far is not None:
                expected += summed.weights[times] @ so_far
            blocks.append(np.vecdot(chance_of_none(values, expected), weights))
        return np.concatenate(blocks, axis=-1)

    def _factors(self, summed: Steps, at_edges: np.ndarray) -> np.ndarray:
        """Each parameter set's S over the first one's: found at the edges, and interpolated between them."""
        rates, weights = self._coarse()
        found = metastasis.due(self.values, self.log_size, rates, at_edges, _COARSE_STEP / 2)
        free = np.vecdot(chance_of_none(self.values, summed.edge_weights[:, None] @ found), weights)
        logs, rows = np.log(free + 1e-300), np.arange(len(summed.share))[:, None]
        before, after = ((logs - logs[:1])[..., rows, places] for places in (summed.before, summed.after))
        return np.exp(before + (after - before) * summed.share)

    def falling(self, treatment: Treatment, carryover: bool, years: np.ndarray) -> np.ndarray:
        """−dS/dt, just before these years."""
        both = np.maximum(years, 2e-6) - np.array([[1e-6], [0]])
        reading = Clock.of(treatment.therapy, carryover).at(self.values, both.reshape(1, -1))
        earlier, now = np.split(self.survival(treatment, carryover, both.reshape(1, -1), reading), 2, axis=-1)
        return np.maximum(earlier - now, 0) / 1e-6

    def latent(self, treatment: Treatment, carryover: bool, years: np.ndarray) -> dict[str, np.ndarray]:
        """For one patient with none found by each of these years, the chance of one if treatment stopped.

        One that is growing then is found within r m more years on the clock, and a dormant one later.
        """
        values, stopped = self.values, treatment[np.zeros(len(years), int)].until(years[:, None])
        past = metastasis.step_edges(values, stopped, years, 1.5)
        ahead = (
            _AFTER_STOPPING * values.vulnerable_years.flat[0]
            if stopped.given and "vulnerable_years" in values
            else []
        )
        edges = np.vstack([past, years + np.append(ahead, metastasis.FOREVER)[:, None]])
        course = metastasis.Course(values, stopped, carryover, edges, placed)
        kept, readings = course.kept(values), course.moments.reading(values)
        now, (rates, weights) = len(past) - 1, self._coarse()
        found = metastasis.due(values, self.log_size, rates, readings, _COARSE_STEP / 2)
        expected = metastasis.thinned_so_far(found, kept)
        awake = readings[now] + rates * metastasis.corners(values, self.log_size)[0]
        most = metastasis.due(values, self.log_size, rates, awake)
        growing = metastasis.thinned(np.minimum(found, most), kept) - expected[now]

        def chance(more: Any) -> np.ndarray:
            none = (np.vecdot(chance_of_none(values, expected[now] + each), weights) for each in (more, 0))
            return (1 - next(none) / np.maximum(next(none), 1e-300)).clip(0)

        to_come = expected[-1] - expected[now]
        return {"latent": chance(to_come), "growing": chance(growing), "dormant": chance(to_come - growing)}

    def _coarse(self) -> tuple[np.ndarray, np.ndarray]:
        every = round(_COARSE_STEP / _STEPS[self.fine])
        weights = self.weights[..., ::every]
        return self.rates[..., ::every], weights / weights.sum(axis=-1, keepdims=True)


def _once(readings: np.ndarray) -> np.ndarray:
    """Where nothing slows, every treatment's clock reads the same, and C is needed for only one."""
    first = readings[:, :, :1]
    return first if (readings == first).all() else readings
