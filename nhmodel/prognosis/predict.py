"""PREDICT Breast v3 for ER-positive cancer: death from breast cancer and from other causes.

Grootes, Wishart & Pharoah 2024, with the coefficients of the Winton Centre's `predict-v30-r` (MIT licence,
© University of Cambridge). This is an independent implementation for comparison, not the registered device.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nhmodel.errors import InputError, checked_number
from nhmodel.stats.checks import checked_numbers

SOURCE = "Grootes, Wishart & Pharoah 2024"
STATUS = "an independent implementation for comparison, not the registered device"
VERSIONS = {"3.1": (0.1326175, -0.0274945), "3.2": (0.7, -0.062)}  # constants: breast cancer, other causes
LAST_YEAR = 15
ENDOCRINE_YEARS = (0, 5, 10)

_YEAR_TERM = 17
_UNKNOWN_GRADE, _UNKNOWN_DETECTION = 2.13, 0.204
_ENDOCRINE, _EXTENSION = -0.3857, -0.301  # log hazard ratios: in every year; in years 11–15
_CHEMOTHERAPY = {0: 0.0, 2: -0.248, 3: -0.446}  # by generation
_CHEMOTHERAPY_HARM, _NON_SMOKER = 1.2, 1 / 1.025  # hazard ratios for other deaths


class Predict(NamedTuple):
    """Chances that sum to 1. Each has the shape of the patients, then that of `years`."""

    breast_death: np.ndarray
    other_death: np.ndarray
    overall_survival: np.ndarray


def predict_v3(
    *,
    age: Any,
    diameter_mm: Any,
    nodes: Any,
    grade: Any = None,
    screen_detected: Any = None,
    endocrine_years: Any = 0,
    chemotherapy_generation: Any = 0,
    years: Any = 10,
    given_years: float = 0,
    version: str = "3.1",
) -> Predict:
    """Outcomes by `years` after diagnosis, if alive at `given_years`, for one woman or arrays of them.

    `grade` and `screen_detected` (0 or 1) may be unknown, as None or NaN. `endocrine_years` is 0, 5 or 10,
    and `chemotherapy_generation` 0 for none, 2 or 3. She is a non-smoker with no radiotherapy, and HER2, Ki67
    and PR are unknown. Version 3.2's breast cancer hazard is 1.76 times 3.1's, so always name the version.
    PREDICT works in whole years; part of a year is treated as a shorter step of the same baseline hazards.

    >>> result = predict_v3(age=[45, 75], diameter_mm=20, nodes=0, grade=1, screen_detected=0, years=[5, 10])
    >>> result.overall_survival.shape, round(float(result.overall_survival[1, 0]), 4)
    ((2, 2), 0.9156)
    """
    if version not in VERSIONS:
        raise InputError(f"The version of PREDICT is {version!r}, but must be '3.1' or '3.2'.")
    given = checked_number(given_years, "The time already survived", 0, LAST_YEAR, "years")
    ends = checked_numbers(years, "A time for PREDICT", given, LAST_YEAR, "years after diagnosis")
    endocrine = _among(endocrine_years, "The length of endocrine therapy in PREDICT", ENDOCRINE_YEARS)
    generation = _among(chemotherapy_generation, "The generation of chemotherapy", tuple(_CHEMOTHERAPY))
    a = (checked_numbers(age, "The age for PREDICT", 25, 100, "years") - 24) / 100
    breast_constant, other_constant = VERSIONS[version]
    breast_index = (
        0.1958986 / np.sqrt(a)
        + 2.9291251 * a**2
        - 2.2741742 * np.expm1(-checked_numbers(diameter_mm, "The tumour diameter", 0, unit="mm") / 20)
        + 0.6724828 * np.log1p(checked_numbers(nodes, "The number of positive nodes", 0))
        + 0.7050340 * _or_unknown(grade, _UNKNOWN_GRADE, "The grade", 1, 3)
        - 0.3203936 * _or_unknown(screen_detected, _UNKNOWN_DETECTION, "Detection by screening", 0, 1)
        - 0.0482514 * _YEAR_TERM
        + breast_constant
        + _ENDOCRINE * (endocrine > 0)
        + np.interp(generation, list(_CHEMOTHERAPY), list(_CHEMOTHERAPY.values()))
    )
    other_index = a**3 * (4.2114435 - 31.4120282 * np.log(a)) - 0.0211865 * _YEAR_TERM + other_constant
    other_ratio = np.exp(other_index) * _NON_SMOKER * np.where(generation > 0, _CHEMOTHERAPY_HARM, 1)

    edges = np.clip(np.arange(LAST_YEAR + 1.0), given, ends[..., None])
    over_years = (..., *(None,) * edges.ndim)
    extended = (endocrine == 10)[over_years] & (np.arange(1, LAST_YEAR + 1) > 10)
    breast = np.exp(breast_index[over_years] + _EXTENSION * extended) * np.diff(_breast_baseline(edges))
    return _competing(breast, other_ratio[over_years] * np.diff(_other_baseline(edges)))


def _competing(breast: np.ndarray, other: np.ndarray) -> Predict:
    """From each year's hazards. A year's deaths are split as are that year's drops in the net survivals."""
    breast_drop, other_drop, deaths = (
        np.exp(step - step.cumsum(axis=-1)) * -np.expm1(-step) for step in (breast, other, breast + other)
    )
    drops = breast_drop + other_drop
    share = np.divide(breast_drop, drops, out=np.zeros_like(drops), where=drops > 0)
    breast_death, dead = (share * deaths).sum(axis=-1), deaths.sum(axis=-1)
    return Predict(breast_death, dead - breast_death, 1 - dead)


def _breast_baseline(years: np.ndarray) -> np.ndarray:
    """Published from year 1, and linear before it: the formula itself turns upwards again near 0."""
    u = np.maximum(years, 1) / 10
    return np.minimum(years, 1) * np.exp(-2.3193510 - (3.6225383 + 0.5422409 * np.log(u)) / np.sqrt(u))


def _other_baseline(years: np.ndarray) -> np.ndarray:
    u = years / 10
    return u**1.3413483 * np.exp(-4.8456548 + 0.4953939 * u)


def _or_unknown(values: Any, unknown: float, what: str, low: float, high: float) -> np.ndarray:
    given = np.asarray(values, dtype=object)
    return checked_numbers(np.where(pd.isna(given), unknown, given), what, low, high)


def _among(values: Any, what: str, allowed: tuple[int, ...]) -> np.ndarray:
    numbers = checked_numbers(values, what)
    if (others := numbers[(numbers[..., None] != allowed).all(axis=-1)]).size:
        raise InputError(f"{what} is {others[0]:g}, but must be one of {', '.join(map(str, allowed))}.")
    return numbers
