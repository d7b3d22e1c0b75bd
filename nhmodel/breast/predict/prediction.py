"""Predictions for one patient, as tables with 95% intervals."""

from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.predict.curves import Curves, checked_years, curves
from nhmodel.stats.delta import interval

_AREA_STEP_YEARS = 0.1


def predict(
    model: Model,
    patient: Patient,
    years: Any = (5, 10),
    given_years: float = 0,
    carryover: bool | None = None,
) -> pd.DataFrame:
    """The chance of being free of metastasis `years` after diagnosis, if free of it at `given_years`.

    It is S(w) / S(w0). Carryover is as the model says, unless given. The interval covers parameter error
    only, and is NaN for a model with no covariance.

    >>> import nhmodel as nh
    >>> patient = nh.Patient(diameter_mm=20, screens_years_before=(1, 3, 5), therapy=[(0, 5)])
    >>> predict(nh.load_model("stockholm"), patient, years=[10]).round(3)
       years  metastasis_free  lower  upper
    0   10.0            0.928  0.918  0.937
    """
    free = interval(curves(model, [patient], carryover).survival(years, given_years)[:, 0], "logit")
    return labelled(model, years=checked_years(years), metastasis_free=free[0], lower=free[1], upper=free[2])


def predict_hazard(
    model: Model, patient: Patient, years: Any = (5, 10), carryover: bool | None = None
) -> pd.DataFrame:
    """The yearly rate of a first metastasis among those still free of one: f(w) / S(w)."""
    rate = interval(curves(model, [patient], carryover).hazard(years)[:, 0], "log")
    return labelled(model, years=checked_years(years), hazard=rate[0], lower=rate[1], upper=rate[2])


def predict_gain(
    model: Model,
    baseline: Patient,
    alternative: Patient,
    years: Any = (10, 15, 20),
    given_years: float = 0,
    carryover: bool | None = None,
) -> pd.DataFrame:
    """How much likelier `alternative` is than `baseline` to be free of metastasis, and for how much longer.

    `gain` is the difference of the two chances, and `years_gained` the area between their curves.

    >>> import nhmodel as nh
    >>> five, ten = (nh.Patient(20, (1, 3, 5), [(0, stop)]) for stop in (5, 10))
    >>> predict_gain(nh.load_model("stockholm"), five, ten).gain.round(3).tolist()
    [0.033, 0.012, 0.004]
    """
    both, times = curves(model, [baseline, alternative], carryover), checked_years(years)
    free, area = with_years_free(both, times, times, given_years)
    gain, gained = interval(free[:, 1] - free[:, 0]), interval(area[:, 1] - area[:, 0])
    return labelled(
        model,
        years=times,
        baseline=free[0, 0],
        alternative=free[0, 1],
        gain=gain.estimate,
        lower=gain.lower,
        upper=gain.upper,
        years_gained=gained.estimate,
        years_gained_lower=gained.lower,
        years_gained_upper=gained.upper,
    )


def with_years_free(
    patients: Curves, years: np.ndarray, horizons: np.ndarray, given_years: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Survival at `years`, and the area under it from diagnosis to each of `horizons`, by Simpson's rule."""
    edges = np.union1d(np.arange(0, horizons.max(), _AREA_STEP_YEARS), horizons)
    every = patients.survival(np.concatenate([years, edges, (edges[1:] + edges[:-1]) / 2]), given_years)
    free, ends, middles = np.split(every, np.cumsum([len(years), len(edges)]), axis=-1)
    area = np.zeros_like(ends)
    area[..., 1:] = np.cumsum((ends[..., 1:] + 4 * middles + ends[..., :-1]) * np.diff(edges) / 6, axis=-1)
    return free, area[..., np.searchsorted(edges, horizons)]


def labelled(model: Model, /, **columns: Any) -> pd.DataFrame:
    """A table that names its model, with its status, in `attrs["model"]`."""
    table = pd.DataFrame(columns, copy=False)
    table.attrs["model"] = model.label
    return table
