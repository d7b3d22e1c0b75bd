"""Intervals that do not assume a quadratic log-likelihood: by profile, and by bootstrap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import COLUMNS_THAT_MODELS_READ
from nhmodel.breast.fit.plan import FitPlan
from nhmodel.breast.fit.result import Fit, natural_values
from nhmodel.breast.fit.search import PlanObjective, search
from nhmodel.errors import InputError, checked_count
from nhmodel.stats.ascent import Ascent
from nhmodel.stats.delta import Z_95
from nhmodel.stats.mle import Optimum, Progress
from nhmodel.stats.profile import profile_interval
from nhmodel.stats.replicates import MAX_REPLICATES, ReplicateFailed, run_replicates

FEWEST_REPLICATES = 20

_TOLERANCE = 1e-4  # log-likelihood left to gain: within 0.02 standard errors
_MOST_STEPS = 20
_FARTHEST = 5  # standard errors
_LEAST_INFORMATION = 0.1  # in units of the scale: ten times that of a flat direction


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """Natural-scale estimates from each resample, and why each of the other resamples gave none."""

    estimate: pd.Series
    draws: pd.DataFrame
    failures: dict[int, str]
    seed: int

    def summary(self) -> pd.DataFrame:
        """Each parameter with the SD and the 2.5th and 97.5th percentiles of its draws."""
        lower, upper = self.draws.quantile(0.025), self.draws.quantile(0.975)
        columns = {"estimate": self.estimate, "std_error": self.draws.std(), "lower": lower, "upper": upper}
        return pd.DataFrame(columns).rename_axis("parameter")


def profile_intervals(
    result: Fit, parameters: Sequence[str] | None = None, progress: Progress | None = None
) -> pd.DataFrame:
    """95% profile-likelihood limits on the natural scale, for all free parameters unless some are named.

    Where the data set no limit within the allowed range, it is the end of the scale: 0 or infinity. The
    error that borrowed values carry is added to each side in quadrature, on the fitting scale.
    """
    result.require_likelihood()
    names = [parameters] if isinstance(parameters, str) else list(parameters or result.free)
    if unknown := [name for name in names if name not in result.free]:
        raise InputError(f"{unknown[0]} was not estimated. Choose from {', '.join(result.free)}.")
    table = result.summary().loc[names, ["estimate", "lower", "upper"]]
    borrowed = dict(zip(result.free, Z_95**2 * result.borrowed_covariance.diagonal(), strict=True))
    result = result.at_fineness(result.fineness_to_compare)
    objective = PlanObjective(result.plan, result.search.fineness)
    for done, name in enumerate(names):
        if progress:
            progress(done / len(names), f"Profiling {name}")
        position, parameter = result.search.source[name], result.plan.start.declared[name]
        centre = result.optimum.estimate[position]
        sides = np.array(profile_interval(objective, result.optimum, result.optimum.names[position])) - centre
        limits = parameter.to_natural_scale(centre + np.sign(sides) * np.sqrt(sides**2 + borrowed[name]))
        limits = limits[::-1] if parameter.scale == "minus_log" else limits
        table.loc[name, ["lower", "upper"]] = limits.clip(0) if parameter.bounds[0] >= 0 else limits
    return table


def bootstrap(
    result: Fit,
    replicates: int = 200,
    seed: int | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    progress: Progress | None = None,
) -> Bootstrap:
    """Refit to patients drawn with replacement. The last four arguments are those of `run_replicates`.

    A replicate that ends on a boundary is kept. One that is flat or fails is counted in `failures`. Each
    also gets a draw of the error that borrowed values carry.
    """
    replicates = checked_count(replicates, "The number of replicates", FEWEST_REPLICATES, MAX_REPLICATES)
    plan = result.restart
    # Workers get no identifier, and no column that the fit does not use.
    used = [*(item.column for item in plan.start.inputs), *COLUMNS_THAT_MODELS_READ]
    needed = plan.cohort.columns.filter(list(dict.fromkeys(used)))
    plan = replace(plan, cohort=replace(plan.cohort, columns=needed, exclusions=()))
    run = run_replicates(
        partial(_replicate, plan, result.optimum, result.search.fineness, result.borrowed_covariance),
        replicates,
        seed,
        workers=workers,
        scheduler=scheduler,
        checkpoint=checkpoint,
        progress=progress,
    )
    if len(run.failures) > replicates / 2:
        raise InputError(
            f"{len(run.failures):,} of {replicates:,} replicates gave no estimates, so the rest would "
            f"mislead. The first: {next(iter(run.failures.values()))} Hold more parameters."
        )
    draws = pd.DataFrame.from_dict(run.results, orient="index", columns=result.free)
    return Bootstrap(result.summary().estimate, draws, run.failures, run.seed)


def _replicate(
    plan: FitPlan, optimum: Optimum, fineness: float, borrowed: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    drawn = rng.integers(len(plan.cohort), size=len(plan.cohort))
    estimate = _nearby_maximum(plan, drawn, optimum, fineness) if optimum.converged else None
    if estimate is None:
        plan = replace(plan, cohort=plan.cohort.subset(drawn))
        if not (result := Fit(plan, search(plan), "")).has_estimates:
            raise ReplicateFailed(result.optimum.message)
        estimate = result.search.estimate.copy()
    free = np.isin(list(plan.start.declared), plan.free)
    estimate[free] += rng.multivariate_normal(np.zeros(free.sum()), borrowed)
    values = natural_values(plan.start, estimate)
    return np.array([values[name] for name in plan.free])


def _nearby_maximum(plan: FitPlan, drawn: np.ndarray, optimum: Optimum, fineness: float) -> np.ndarray | None:
    """A resample's estimate, by a few steps from the fit's own. None if it needs a full search and verdict.

    Each patient is computed once, and weighted by how often she was drawn. No information is measured.
    """
    rows, counts = np.unique(drawn, return_counts=True)
    cohort = plan.cohort.subset(rows)
    cohort = replace(cohort, columns=cohort.columns.assign(case_weight=counts * cohort.case_weight))
    objective = PlanObjective(replace(plan, cohort=cohort), fineness)
    ascent = Ascent(objective, optimum.estimate, optimum.bounds, optimum.scale, optimum.noise)
    if not (np.isfinite(ascent.here.value) and ascent.climb(_TOLERANCE, _MOST_STEPS)):
        return None
    point, curvature = ascent.position * optimum.scale, ascent.here.curvature
    near = (abs(point - optimum.estimate) < _FARTHEST * optimum.std_errors).all() and ascent.movable.all()
    determined = curvature is not None and np.linalg.eigvalsh(curvature)[0] > _LEAST_INFORMATION
    return objective.estimate(point) if near and determined else None
