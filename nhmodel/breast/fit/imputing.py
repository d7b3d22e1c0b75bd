"""A fit with missing covariates: one to each of several filled copies, pooled by Rubin's rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.model.model import Model
from nhmodel.errors import InputError
from nhmodel.stats.imputation import imputations, nelson_aalen, pool

MAX_IMPUTATIONS = 200
_SEED = 1


def filled_copies(model: Model, cohort: Cohort, count: int) -> Iterator[Cohort]:
    """The model's inputs are filled from each other, from the size and from the outcome."""
    needed = [item.column for item in model.inputs]
    needed += ["node_positive"] * ("nodes" in needed and "nodes" not in cohort.columns)
    names = [name for name in dict.fromkeys(needed) if name in cohort.columns]
    coded = {name: _codes(cohort.columns[name]) for name in names}
    if empty := [name for name, (codes, _) in coded.items() if np.isnan(codes).all()]:
        raise InputError(f"No patient has a value for {empty[0]}, so it cannot be imputed. Leave it out.")
    outcome = [cohort.metastasis, nelson_aalen(cohort.followup_years, cohort.metastasis)]
    known = [np.log(cohort.diameter_mm), *outcome]
    for table in imputations(
        np.column_stack([*(codes for codes, _ in coded.values()), *known]), count, _SEED
    ):
        filled = {
            name: values if levels is None else levels[values.astype(int)]
            for (name, (_, levels)), values in zip(coded.items(), table.T, strict=False)
        }
        if "nodes" in filled and "node_positive" in cohort.columns:  # which says more than a guess would
            guessed = cohort.columns.nodes.isna() & cohort.columns.node_positive.notna()
            filled["nodes"] = np.where(guessed, np.nan, filled["nodes"])
        yield replace(cohort, columns=cohort.columns.assign(**filled))


def pooled(fits: Sequence[Fit], missing: int) -> Fit:
    """One fit with the pooled estimates and covariance. A copy with no estimates gives its own verdict."""
    if unsound := [fit for fit in fits if not fit.has_estimates]:
        return unsound[0]
    first = next((fit for fit in fits if not fit.converged), fits[0])
    optima = [fit.optimum for fit in fits]
    together = pool([each.estimate for each in optima], [each.covariance for each in optima])
    optimum = replace(
        first.optimum,
        estimate=together.estimate,
        covariance=together.covariance,
        log_likelihood=float(np.mean([each.log_likelihood for each in optima])),
    )
    estimate = np.mean([fit.search.estimate for fit in fits], axis=0)
    plan = replace(first.plan, imputed=(missing, len(fits)))
    degrees = (len(fits) - 1) / np.fmax(together.missing_information, 1e-6) ** 2
    freedom = {name: float(degrees[index]) for name, index in first.search.source.items()}
    return Fit(plan, replace(first.search, optimum=optimum, estimate=estimate), first.name, freedom)


def _codes(column: pd.Series) -> tuple[np.ndarray, np.ndarray | None]:
    if column.dtype.kind in "iufb":
        return column.to_numpy(float, na_value=np.nan), None
    codes, levels = pd.factorize(column, sort=True)
    return np.where(codes < 0, np.nan, codes), np.asarray(levels)
