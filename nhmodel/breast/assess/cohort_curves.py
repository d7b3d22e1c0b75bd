"""Each patient's curve in a whole cohort, in batches so that memory stays flat."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.possibilities import Possibilities
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import through_growth_alone
from nhmodel.breast.predict.curves import Curves, checked_years, tabulate

_BATCH = 512


def cohort_survival(model: Model, cohort: Cohort, years: Any) -> np.ndarray:
    """Each patient's chance of being free of metastasis at `years`, if free at diagnosis: (patients, times).

    It uses her recorded or assumed therapy, and is within 3e-4 of `predict`; with dormancy or elimination,
    within 1e-3.
    """
    survival = np.empty((len(cohort), len(checked_years(years))))
    for rows, batch in cohort_curves(model, cohort):
        survival[rows] = batch.survival(years)[0]
    return survival


def cohort_curves(model: Model, cohort: Cohort) -> Iterator[tuple[np.ndarray, Curves]]:
    """Positions in the cohort, with those patients' curves at the estimate. Follow-up rises through them."""
    order = np.argsort(cohort.followup_years, kind="stable")
    possible = Possibilities.of(model, cohort)
    exact, firsts, copies = possible.cohort, possible.firsts, np.bincount(possible.patient)
    treatment, columns = exact.treatment_for(model), exact.inputs_for(model)
    size = _BATCH if through_growth_alone(model.parameters) else _BATCH // 4
    for first in range(0, len(cohort), size):
        patients = order[first : first + size]
        owner = np.repeat(np.arange(len(patients)), copies[patients])
        rows = firsts[patients][owner] + np.arange(len(owner)) - np.searchsorted(owner, owner)
        values = model.values({name: column[rows] for name, column in columns.items()})
        screens = exact.screens_years_before[rows]
        screens = screens[:, np.isfinite(screens).any(axis=0) & model.takes_screening]
        own = (
            tabulate(values, exact.diameter_mm[rows], screens, fine=False),
            treatment[rows],
            model.carryover,
        )
        yield (
            patients,
            Curves(*own) if len(rows) == len(patients) else _Mixed(*own, owner, possible.weight[rows]),
        )


@dataclass(frozen=True, eq=False)
class _Mixed(Curves):
    """The mean curve of what each patient may be, by weights that hold for women free at diagnosis."""

    owner: np.ndarray
    weight: np.ndarray

    def at(self, years: np.ndarray, held_years: float = 0) -> np.ndarray:
        free, at_diagnosis = (
            super().at(years[self.owner] if years.ndim > 1 else years, held_years),
            super().at(np.zeros(1)),
        )
        firsts = np.flatnonzero(np.diff(self.owner, prepend=-1))
        return np.add.reduceat(self.weight[:, None] * free / at_diagnosis, firsts, axis=1)
