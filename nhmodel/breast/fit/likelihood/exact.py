"""The log-likelihood and scores of each patient of whom all is known exactly."""

from collections.abc import Collection

import numpy as np

from nhmodel.breast.cohort.cohort import SCREEN, Cohort
from nhmodel.breast.fit.likelihood import outcome
from nhmodel.breast.fit.likelihood.batches import Batch, denominators, numerators
from nhmodel.breast.fit.likelihood.nodes import Accuracy
from nhmodel.breast.fit.likelihood.selection import screen_detected
from nhmodel.breast.fit.likelihood.terms import ANALYTIC, Point, Term
from nhmodel.breast.model.covariates import SHIFTED
from nhmodel.breast.model.model import Model


class ExactLikelihood:
    """`joint.Likelihood` for patients whose size, nodes and time are exact, leaving late entry aside."""

    def __init__(
        self, model: Model, cohort: Cohort, fineness: float = 1, wanted: Collection[str] | None = None
    ) -> None:
        self._model, self._names, self._free_at_entry = model, list(model.declared), cohort.free_at_entry
        self._diameter_mm = cohort.diameter_mm
        self._at_screen = np.flatnonzero(
            (cohort.detection == SCREEN) & cohort.sizes_explained & model.takes_screening
        )
        self._terms = model.terms(cohort.inputs_for(model))
        acts_on = {name: name for name in self._names} | {c.name: SHIFTED[c.target] for c in model.covariates}
        self._wanted = {acts_on[name] for name in (self._names if wanted is None else wanted)}
        self.wanted = np.array([acts_on[name] in self._wanted for name in self._names])
        self._batches = list(numerators(model, cohort, Accuracy.of(fineness)))
        self._selections = list(denominators(model, cohort, Accuracy.of(fineness)))

        in_sizes = set(ANALYTIC)
        if self._free_at_entry and self._selections:
            everything = Point.at(self._fitted(model.estimate), self._names)
            in_sizes |= set(outcome.free_at_diagnosis(everything, self._diameter_mm).scores)
        self._bears_on_sizes = np.array([acts_on[name] in in_sizes for name in self._names])
        self._sizes_computed_at = np.empty(0)

    def __call__(self, estimate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log-likelihoods, and scores shaped (parameters, patients), for values like `Model.estimate`."""
        values, patients = Point.at(self._fitted(estimate), self._wanted), len(self._diameter_mm)
        logs, scores = np.zeros(patients), np.zeros((len(self._names), patients))
        by_name = dict(zip(self._names, scores, strict=True))

        def add(rows: np.ndarray, term: Term) -> None:
            logs[rows] += term.log
            for name, score in term.scores.items():
                by_name[name][rows] += score

        with np.errstate(all="ignore"):  # an impossible patient has a log-likelihood of −∞
            np.setbufsize(512)  # until the block ends; NumPy would copy rows to fill a longer buffer
            if not np.array_equal(estimate[self._bears_on_sizes], self._sizes_computed_at):
                self._compute_sizes(values)
                self._sizes_computed_at = estimate[self._bears_on_sizes]
            for batch, total in zip(self._batches, self._totals, strict=True):
                add(
                    batch.rows,
                    self._numerator(values.of(batch.rows, batch.tumours.accuracy.floats), batch, total),
                )
            for rows, term in self._detection:
                add(rows, term)
            for covariate, z in zip(self._model.covariates, self._terms, strict=True):
                by_name[covariate.name][:] = by_name[SHIFTED[covariate.target]] * z
        scores[~self.wanted] = np.nan
        return logs, scores

    def _fitted(self, estimate: np.ndarray) -> dict[str, np.ndarray]:
        return self._model.shifted(dict(zip(self._names, estimate, strict=True)), self._terms)

    def _compute_sizes(self, values: Point) -> None:
        """The factors that do not involve the outcome: ∫ g dr, the denominators and c(d)."""
        self._totals = [
            batch.tumours.total(values.of(batch.rows, batch.tumours.accuracy.floats))
            for batch in self._batches
        ]
        self._detection = [(rows, -each(values.of(rows))) for rows, each in self._selections]
        rows = self._at_screen
        self._detection.append((rows, screen_detected(values.of(rows), self._diameter_mm[rows])))

    def _numerator(self, values: Point, batch: Batch, total: Term) -> Term:
        log_size = batch.tumours.log_size
        if batch.followed:
            later = outcome.event if batch.metastasis else outcome.censored
            term = later(values, batch.tumours, total, batch.followup)
        else:
            at_diagnosis = outcome.found_at_diagnosis if batch.metastasis else outcome.free_at_diagnosis
            term = at_diagnosis(values, log_size)
        if batch.explained:
            return term + total
        return term - outcome.free_at_diagnosis(values, log_size) if batch.given_free else term
