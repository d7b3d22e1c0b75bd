"""A fit's table of estimates."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.slowing import SLOWING

ESTIMATES = ["estimate", "std_error", "lower", "upper"]
RATIOS = ["ratio", "ratio_lower", "ratio_upper", "p_value"]


def summary_table(
    model: Model, fitted: Mapping[str, float], errors: Mapping[str, float], freedom: Mapping[str, float]
) -> pd.DataFrame:
    """A row for each of `fitted`, from values and standard errors on the fitting scales.

    Limits and tests are normal, or Student's for a parameter that has degrees of `freedom`.

    A covariate's ratio is exp(γ), and a slowing is itself one. No other parameter has a value inside its
    range that means no effect, so none has a Wald test. Nor has one part of a spline: see `wald_tests`.
    """
    effects, rows = {*SLOWING.names, *(each.name for each in model.covariates if not each.in_basis)}, {}
    for name, centre in fitted.items():
        natural, error = model.declared[name].to_natural_scale, errors[name]
        slope = abs(natural(centre + 1e-6) - natural(centre - 1e-6)) / 2e-6
        degrees = freedom.get(name, np.inf)
        limits = centre + stdtrit(degrees, 0.975) * np.array([-error, error])
        with np.errstate(over="ignore"):
            ratios = [np.exp(centre), *np.exp(limits), 2 * stdtr(degrees, -abs(centre / error))]
            rows[name] = [natural(centre), slope * error, *np.sort(natural(limits))]
        rows[name] += ratios if name in effects else [np.nan] * len(RATIOS)
    return pd.DataFrame.from_dict(rows, orient="index", columns=ESTIMATES + RATIOS).rename_axis("parameter")
