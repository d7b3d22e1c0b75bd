"""The result of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.notes import plan_notes
from nhmodel.breast.fit.plan import FitPlan
from nhmodel.breast.fit.residuals import residuals
from nhmodel.breast.fit.search import FINENESS, Search, search, shifts_by_held
from nhmodel.breast.fit.summary import summary_table
from nhmodel.breast.fit.terms import described_inputs
from nhmodel.breast.model.model import Covariance, Model
from nhmodel.errors import InputError
from nhmodel.shown import Shown
from nhmodel.stats.mle import Optimum, Verdict
from nhmodel.stats.parameters import Value

_REMEDIES: dict[Verdict, str] = {
    "converged": "",
    "boundary": "There is no standard error at a limit, and the other intervals take that value as known.",
    "flat": "Hold one of them, or use a larger cohort.",
    "failed": "Hold more parameters, start from another model, or check the cohort's units.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Shown):
    """A fit and its diagnostics. If its `verdict` is flat or failed, `summary` and `model` refuse to answer.

    It keeps the cohort, for the inference that may follow. Its `model` holds no patient's data.
    """

    shown_by = "nhmodel.report.fit.estimates:assessed_fit_report"

    plan: FitPlan
    search: Search
    name: str
    freedom: Mapping[str, float] = field(default_factory=dict)  # Rubin's degrees, of a pooled fit

    def __repr__(self) -> str:
        return f"<Fit to {self.cohort.label}: {self.verdict}, log-likelihood {self.log_likelihood:.2f}>"

    @property
    def cohort(self) -> Cohort:
        """The patients who were used."""
        return self.plan.cohort

    @property
    def optimum(self) -> Optimum:
        """The optimiser's own record, on the fitting scale."""
        return self.search.optimum

    @property
    def verdict(self) -> Verdict:
        return self.optimum.verdict

    @property
    def converged(self) -> bool:
        return self.optimum.converged

    @property
    def has_estimates(self) -> bool:
        return self.verdict in ("converged", "boundary")

    @property
    def message(self) -> str:
        """The verdict in words, with what to do about it."""
        return f"{self.optimum.message} {_REMEDIES[self.verdict]}".strip()

    @property
    def log_likelihood(self) -> float:
        return self.optimum.log_likelihood

    @property
    def aic(self) -> float:
        """NaN for a weighted or a pooled fit, whose log-likelihood cannot be penalised in that way."""
        return self.optimum.aic if self.has_likelihood else np.nan

    @property
    def has_likelihood(self) -> bool:
        return not (self.cohort.weighted or self.plan.imputed)

    @property
    def free(self) -> list[str]:
        return self.plan.free

    @property
    def held(self) -> dict[str, str]:
        """Why each parameter that was not estimated kept its starting value."""
        return {name: self.plan.held[name] for name in self.plan.start.declared if name in self.plan.held}

    def summary(self) -> pd.DataFrame:
        """Each free parameter on its natural scale. The 95% limits are symmetric on its fitting scale.

        A covariate or a slowing also has its `ratio`, with limits, and Wald's `p_value` against no effect.
        """
        self.require_estimates()
        errors = dict(zip(self._uncertain, np.sqrt(self._covariance.diagonal()), strict=True))
        fitted = {name: self.optimum.estimate[index] for name, index in self.search.source.items()}
        return summary_table(self.plan.start, fitted, errors, self.freedom)

    def residuals(self) -> pd.DataFrame:
        """Each followed patient's Cox–Snell, martingale and deviance residual."""
        return residuals(self.model, self.cohort)

    def correlations(self) -> pd.DataFrame:
        """The correlations of the estimates, on their fitting scales."""
        self.require_estimates()
        matrix = self._covariance[: len(self.free), : len(self.free)]
        return pd.DataFrame(matrix / np.sqrt(np.outer(*[matrix.diagonal()] * 2)), self.free, self.free)

    def require_estimates(self) -> None:
        if not self.has_estimates:
            raise InputError(f"There are no estimates. {self.message}")

    def require_likelihood(self) -> None:
        """For inference from the log-likelihood itself, which a weighted or a pooled one does not support."""
        self.require_estimates()
        if not self.has_likelihood:
            raise InputError(
                "A weighted or imputed fit has no likelihood-ratio tests or profile intervals. Use the Wald "
                "intervals and p-values of its summary, which allow for that."
            )

    @cached_property
    def model(self) -> Model:
        """The fitted model, for any function that takes a model."""
        self.require_estimates()
        start, cohort = self.plan.start, self.cohort
        parameters = {}
        for name, value in self.values.items():
            if name in self.held:
                origin = f" as in {self.plan.origin(name)}"
                parameters[name] = Value(
                    start[name], "assumed", f"Held{origin * (name in self.plan.borrowed)}. {self.held[name]}"
                )
            else:
                parameters[name] = Value(value, "estimated", f"Maximum likelihood, from {cohort.label}")
        events, ages = cohort.followup_years[cohort.metastasis], cohort.columns.get("age")
        aged = ages is not None and ages.dtype.kind in "iuf" and ages.notna().any()
        return replace(
            start,
            name=self.name if self.converged else f"{self.name}, at a boundary",
            status="fitted to synthetic data" if cohort.synthetic or self._borrows_synthetic else "fitted",
            description=" ".join(
                [f"Fitted by nhmodel, starting from {self.plan.given.label}.", self.message, *self.notes]
            ),
            population=cohort.describe().removesuffix("."),
            followup_years=round(float(events.max(initial=0) or cohort.followup_years.max()), 1),
            diameter_range_mm=(
                float(cohort.diameter_limits_mm[0].min()),
                float(cohort.diameter_limits_mm[1].max()),
            ),
            age_range=(float(np.floor(ages.min())), float(np.ceil(ages.max()))) if aged else None,
            endpoint=cohort.endpoint,
            parameters=parameters,
            entry_years=float(np.floor(10 * cohort.entry_years.min()) / 10),
            inputs=described_inputs(start, cohort),
            covariance=self._sound_covariance(),
            held_from={name: self.plan.origin(name) for name in self.plan.borrowed},
            removed=(),
            limits=(),
            cohort_digest=self.plan.cohort_digest,
        )

    @property
    def notes(self) -> list[str]:
        """What the fit assumed or left out, to show with it."""
        return plan_notes(self.plan)

    @property
    def restart(self) -> FitPlan:
        """This fit's plan, starting at its estimates: the basis of every further fit."""
        self.require_estimates()
        if self.plan.imputed:
            raise InputError(
                "A pooled fit cannot be refitted. For further analyses, fit without imputations."
            )
        return self.plan.starting_at(**{name: self.values[name] for name in self.free})

    def refit(self, plan: FitPlan) -> "Fit":
        """A fit of a variant of `restart`, whose log-likelihood can be compared with this one's."""
        return Fit(plan, search(plan, coarsest=self.fineness_to_compare), self.name)

    @property
    def fineness_to_compare(self) -> float:
        """Errors in a log-likelihood add up over patients, so a large cohort needs more nodes for a test."""
        return max(self.search.fineness, FINENESS[int(np.digitize(len(self.cohort), (20_000, 300_000)))])

    def at_fineness(self, fineness: float) -> "Fit":
        if self.search.fineness >= fineness:
            return self
        return Fit(self.plan, search(self.restart, coarsest=fineness), self.name)

    @property
    def values(self) -> dict[str, float]:
        """Every parameter where the search ended, on its natural scale."""
        return natural_values(self.plan.start, self.search.estimate)

    @property
    def _borrows_synthetic(self) -> bool:
        start = self.plan.start
        fitted_there = any(start.parameters[name].status == "estimated" for name in self.held)
        return start.status == "fitted to synthetic data" and fitted_there

    @property
    def _uncertain(self) -> list[str]:
        return [*self.free, *self.plan.uncertain]

    @cached_property
    def _covariance(self) -> np.ndarray:
        """Of the free parameters and the uncertain held ones, whose errors move the estimates."""
        positions = list(self.search.source.values())
        own = self.optimum.covariance[np.ix_(positions, positions)]
        return np.pad(own, (0, len(self.plan.uncertain))) + self._carried

    @cached_property
    def _carried(self) -> np.ndarray:
        positions, held = list(self.search.source.values()), self.plan.uncertain
        if not held or not self.plan.start.covariance:
            return np.zeros((len(positions), len(positions)))
        moves = np.vstack([shifts_by_held(self.plan, self.search)[positions], np.eye(len(held))])
        return moves @ self.plan.start.covariance.among(held) @ moves.T

    @property
    def borrowed_covariance(self) -> np.ndarray:
        """What the errors of borrowed values add to the covariance of the free parameters."""
        return self._carried[: len(self.free), : len(self.free)]

    def _sound_covariance(self) -> Covariance | None:
        sound = np.flatnonzero(np.isfinite(self._covariance.diagonal()))
        if not len(sound):
            return None
        also = ", and the errors of the values that it held" * bool(self.plan.uncertain)
        names, matrix = [self._uncertain[row] for row in sound], self._covariance[np.ix_(sound, sound)]
        return Covariance.of(names, matrix, f"The observed information of the fit{also}.")


def natural_values(model: Model, estimate: np.ndarray) -> dict[str, float]:
    """Values like `Model.estimate`, by name, on their natural scales and within their bounds."""
    pairs = zip(model.declared.values(), estimate, strict=True)
    return {p.name: float(np.clip(p.to_natural_scale(fitted), *p.bounds)) for p, fitted in pairs}
