"""The mean curve of many women under each of some schedules, as a stack for `stats.delta.interval`.

Every woman's curves are summed coarsely, at the estimate. A systematic sample, ordered by category and risk,
gets the fine sums and the other parameter sets too, and its difference from the coarse sums corrects the
mean. A small cohort is its own sample, so its mean is that of `predict`.
"""

from collections.abc import Sequence

import numpy as np

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.possibilities import Possibilities
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.treatment import Episodes, Periods, Treatment
from nhmodel.breast.population.chances import FINENESS, kinds
from nhmodel.breast.predict.curves import Curves, tabulate
from nhmodel.stats.mle import Progress

_SAMPLE = 400  # of each group, which gives the width of an interval to about 3%
_LEAST_RISK = 0.01  # so that women at no risk are drawn too
_AT_ONCE = {True: 16, False: 256}  # women, if fine and if coarse


def mean_curves(
    model: Model,
    cohort: Cohort,
    schedules: Sequence[Episodes],
    weights: np.ndarray,
    years: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Shaped (parameter sets, groups, schedules, years), among those free of metastasis at the first year.

    `weights` is shaped (groups, women).
    """
    possible = Possibilities.of(model, cohort, FINENESS)
    kind, firsts = kinds(model, possible.cohort)
    distinct = possible.cohort.subset(firsts)
    weights = np.array([np.bincount(kind, row[possible.patient] * possible.weight) for row in weights])

    progress(0, "Predicting for every woman")
    [coarse] = _curves(model, distinct, schedules, years, fine=False)
    risk = _LEAST_RISK + 1 - coarse[:, :, -1].mean(axis=1)
    categories = [z for z in model.terms(distinct.inputs_for(model)) if len(np.unique(z)) == 2]
    sample = np.array([_sampled(row, risk, np.lexsort([risk, *categories])) for row in weights])
    rows = np.flatnonzero(sample.any(axis=0))

    progress(0.5, "Finding the intervals")
    fine = _curves(model, distinct.subset(rows), schedules, years, fine=True)
    correction = np.einsum("gw,pwst->pgst", sample[:, rows], fine - coarse[rows])
    totals = np.tensordot(weights, coarse, 1) + correction
    return totals / totals[..., :1]


def _sampled(weights: np.ndarray, risk: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Weights for at most `_SAMPLE` women to stand for all, drawn in proportion to weight × risk."""
    if np.count_nonzero(weights) <= _SAMPLE:
        return weights
    draws, step = np.empty(len(weights)), weights @ risk / _SAMPLE
    draws[order] = np.diff(((weights * risk)[order].cumsum() / step).round(), prepend=0)
    return draws * step / risk


def _curves(
    model: Model, cohort: Cohort, schedules: Sequence[Episodes], years: np.ndarray, fine: bool
) -> np.ndarray:
    """(parameter sets, women, schedules, years). Each keeps her chemotherapy: the usual course, or none."""
    chemotherapy, inputs = cohort.treatment_for(model).chemotherapy, cohort.inputs_for(model)
    treated, stack = np.isfinite(chemotherapy.start).any(axis=1), model.stack if fine else model.stack[:1]
    free = np.empty((len(stack), len(cohort), len(schedules), len(years)))
    for alike in (np.flatnonzero(treated == had) for had in np.unique(treated)):
        treatment = Treatment(Periods.of(schedules), chemotherapy.trimmed(alike[[0] * len(schedules)]))
        for rows in np.array_split(alike, -(-len(alike) // _AT_ONCE[fine])):
            values = model.values({name: column[rows] for name, column in inputs.items()}, stack)
            screens = cohort.screens_years_before[rows]
            screens = screens[:, np.isfinite(screens).any(axis=0) & model.takes_screening]
            table = tabulate(values, cohort.diameter_mm[rows], screens, fine)
            free[:, rows] = Curves(table, treatment, model.carryover, crossed=True).survival(years)
    return free
