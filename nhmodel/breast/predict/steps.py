"""The treatment's half of Λ = ∫ K dC: the weights by which C at the edges of steps in time sums to Λ.

No tumour enters them, so they serve every tumour on that treatment, and are kept for the next one.
"""

from functools import partial

import numpy as np

from nhmodel.breast.model import metastasis
from nhmodel.breast.model.covariates import SHIFTED
from nhmodel.breast.model.mechanism import Values
from nhmodel.breast.model.remembered import remembered
from nhmodel.breast.model.slowing import Clock
from nhmodel.breast.model.treatment import MAX_YEARS, Treatment
from nhmodel.stats.autodiff import decrements

_REGULAR = np.concatenate(
    [np.arange(0, 8, 0.25), np.arange(8, 20, 0.5), np.arange(20, 40), np.arange(40, MAX_YEARS, 5)]
)
_MOST_REMEMBERED = 32  # treatments at a time: more are a cohort's, and will not be asked for again


def steps(values: Values, treatment: Treatment, carryover: bool, years: np.ndarray, fine: bool) -> "Steps":
    """For times shaped (treatments or 1, times)."""
    shared = Values(**{name: value for name, value in vars(values).items() if name not in SHIFTED.values()})
    return (_remembered if len(treatment) <= _MOST_REMEMBERED else Steps)(
        shared, treatment, carryover, years, fine
    )


class Steps:
    """For the estimate, Λ(t) = `weights` @ C(edges) + `last` C(t).

    Every parameter set gets Λ = `edge_weights` @ C(edges) at only the edges next to a time. Those `before`
    and `after` each time are given by their places among them, and `share` is how far between them it lies.
    """

    def __init__(
        self,
        values: Values,
        treatment: Treatment,
        carryover: bool,
        years: np.ndarray,
        fine: bool,
    ) -> None:
        floats = np.float64 if fine else np.float32  # ample for a coarse estimate, at half the time
        rows = np.arange(len(treatment))
        years = np.broadcast_to(years, (len(rows), years.shape[-1])).T
        regular, fineness = (_REGULAR, 4) if fine else (_REGULAR[::2], 2)
        own = metastasis.step_edges(values, treatment, np.ceil(years.max() + 1e-9), fineness, regular)
        step = np.maximum(_places(years, own) - 1, 0)
        start, stop = own[step, rows], own[step + 1, rows]
        course = metastasis.Course(values, treatment, carryover, own, placed)
        edges, kept = own, course.kept(values)[..., 0]

        # C is needed but once at an edge that treatments share. One that is not a treatment's own weighs 0.
        if len(common := np.unique(own)) <= 2 * len(own):
            edges = common[:, None]
            kept = np.take_along_axis(kept, _places(edges, own)[:, None], 0)
        self.moments = (
            Clock.of(treatment.therapy, carryover).moments(edges.T).each(lambda each: each[..., None])
        )
        self.eliminates = course.eliminates

        last: np.ndarray = np.ones((len(years), 1, len(rows)), floats)
        if course.eliminates:
            rest = metastasis.Course(values, treatment, carryover, years, placed, start)
            last = rest.kept(values.each(lambda value: value[:1]))[..., 0].astype(floats)
        self.last = last.transpose(1, 2, 0)[..., None]
        self.weights = _by_parts(kept[:, :1].astype(floats), edges, start, last)

        self.nbytes = self.weights.nbytes
        if len(values.seeding_power) > 1:  # there are parameter sets for intervals
            needed, among = np.unique([_places(start, edges), _places(stop, edges)], return_inverse=True)
            self.before, self.after = among.reshape(2, *years.shape).swapaxes(1, 2)
            self.share = ((years - start) / (stop - start)).T
            self.edge_weights = _by_parts(kept, edges, edges[needed], 0)
            self.nbytes += self.edge_weights.nbytes


def placed(array: np.ndarray) -> np.ndarray:
    """Before the patients come the parameter sets, and after them the nodes."""
    return array[..., None, :, None]


def _places(years: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many of her edges lie before each of her times."""
    return (edges[:, None] < years).sum(axis=0)


def _by_parts(kept: np.ndarray, edges: np.ndarray, until: np.ndarray, beyond: np.ndarray | int) -> np.ndarray:
    """The weights of `metastasis.thinned` up to each time: (parameter sets, treatments, times, edges)."""
    reached = (edges[:, None] <= until)[:, :, None]
    weights = decrements(np.where(reached, kept[:, None] - beyond, 0))
    return np.ascontiguousarray(weights.transpose(2, 3, 1, 0))


_remembered = remembered(partial(Steps))
