"""Many patients' chances of being free of metastasis, as stacks for `stats.delta.interval`.

A woman censored at t has the likelihood S(t), and her scores are the gradient that the delta method needs.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.possibilities import Possibilities
from nhmodel.breast.fit.likelihood.exact import ExactLikelihood
from nhmodel.breast.model.model import Model
from nhmodel.errors import InputError
from nhmodel.stats.delta import Interval, interval

FINENESS = 2  # of the estimate. The gradient serves only for limits, and takes the usual nodes
_LEAST_RISK = 2e-4
_AT_ONCE = 20_000  # patients, so that memory stays flat


class Chances:
    """Patients whom the model can describe, with their recorded or assumed treatment.

    Their outcomes play no part. Those who are alike to the model are computed once.
    """

    def __init__(self, model: Model, cohort: Cohort) -> None:
        self._model, self._possible = model, Possibilities.of(model, cohort, FINENESS)
        exact = self._possible.cohort
        self._kind, firsts = kinds(model, exact)
        # An entry after diagnosis makes the likelihood that of the outcome alone, given size and screens.
        distinct = exact.subset(firsts)
        self._distinct = replace(
            distinct,
            metastasis=np.zeros(len(distinct), bool),
            columns=distinct.columns.assign(entry_years=1e-9),
        )
        self._at_diagnosis = np.hstack(list(self._stacks(0)))

    def at(self, years: float) -> np.ndarray:
        """S(t) / S(0), shaped (parameter sets, patients)."""
        possible = self._possible
        if years == 0:
            return np.ones((len(self._model.stack), len(possible.firsts)))
        stack = (np.hstack(list(self._stacks(years))) / self._at_diagnosis)[:, self._kind]
        return np.add.reduceat(stack * possible.weight, possible.firsts, axis=1)

    def _stacks(self, years: float) -> Iterator[np.ndarray]:
        model = self._model
        uncertain = model.covariance.parameters if model.covariance else ()
        rows = [list(model.declared).index(name) for name in uncertain]
        offsets = (model.stack - model.estimate)[:, rows]
        for first in range(0, len(self._distinct), _AT_ONCE):
            some = self._distinct.subset(slice(first, first + _AT_ONCE))
            censored = replace(some, followup_years=np.full(len(some), float(years)))
            logs = ExactLikelihood(model, censored, FINENESS, ())(model.estimate)[0].clip(max=0)
            if not np.isfinite(logs).all():
                raise InputError(
                    "With these values almost nobody is free of metastasis then. Check the patients' "
                    "covariates, or lower the seeding scale."
                )
            scores = ExactLikelihood(model, censored, 1, uncertain)(model.estimate)[1]
            yield np.exp(logs + offsets @ scores[rows])


def with_limits(stack: np.ndarray) -> Interval:
    """A chance with its limits. They close in on a risk too small for the integrals to give its gradient."""
    free = np.minimum(stack[0], 1)
    return interval(free + (stack - stack[0]) * np.minimum((1 - free) / _LEAST_RISK, 1), "logit")


def kinds(model: Model, cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """A number that alike patients share, and the position of the first with each number."""
    treatment = cohort.treatment_for(model)
    periods = [vars(each).values() for each in (treatment.therapy, treatment.chemotherapy)]
    screens = [cohort.detection < 0, cohort.screens_years_before] * model.takes_screening
    terms = model.terms(cohort.inputs_for(model))
    table = pd.DataFrame(np.column_stack([cohort.diameter_mm, *screens, *terms, *periods[0], *periods[1]]))
    kind = table.groupby(list(table), sort=False, dropna=False).ngroup().to_numpy()
    return kind, np.unique(kind, return_index=True)[1]
