"""Death after a distant metastasis. This model is ours, and in neither paper.

The time from a metastasis found u years after diagnosis, at age a, to death of any cause has the hazard

    H(s) = ln 2 (s / median)^shape · late^log2((u + 0.25) / 4.25)
           · decade^((a − 65) / 10) · despite^(2 e − 0.5)

where e is the share of the metastases due at u that endocrine therapy eliminated. Those that it leaves are
the harder ones to treat. But removing one selects nothing in a woman who soon has another, so e counts only
with the chance exp(−5 h) of five clear years at her hazard h of metastasis then. Otherwise it is 0.
"""

import math
from typing import NamedTuple

import numpy as np

from nhmodel.breast.model.elimination import ELIMINATION, Exposure
from nhmodel.breast.model.mechanism import Values
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.remembered import remembered
from nhmodel.breast.model.treatment import Periods, Treatment
from nhmodel.errors import checked_number
from nhmodel.stats.parameters import Value

MEDIAN_RANGE = (0.25, 20)
LIMITS = (
    "Death after metastasis is our own model, and in neither paper. Every death after a metastasis counts as "
    "one from breast cancer, so none counts twice. The ranges leave out that model's own error."
)

_METABRIC = "METABRIC's 416 ER-positive relapses"
_SHAPE = 0.81
_EARLIER_MEDIAN = Value(1.5, "estimated", _METABRIC)
_TODAYS_MEDIAN = Value(3.1, "published", "Sweden, 2009–16 (PMC9381497)")
_MEANINGS = {
    "median_years": "Median years from metastasis to death",
    "shape": "Weibull shape",
    "late_ratio": "Hazard ratio for each doubling of the time to metastasis",
    "decade_ratio": "Hazard ratio for each decade of age",
    "despite_ratio": "Hazard ratio if therapy had eliminated half of the metastases due then",
    "usual_years": "The median holds for a metastasis after this many years",
    "usual_age": "The median holds at this age",
    "clear_years": "That ratio holds as far as she would have no other metastasis for this many years",
    "usual_eliminated": "The median holds if therapy had eliminated this share",
}


class DeathAfterMetastasis(NamedTuple):
    """Each value with its status and source. None was calibrated to a trial's mortality ratio."""

    median_years: Value = _TODAYS_MEDIAN
    shape: Value = Value(_SHAPE, "estimated", _METABRIC)
    late_ratio: Value = Value(0.89, "estimated", _METABRIC)
    decade_ratio: Value = Value(1.25, "estimated", _METABRIC)
    despite_ratio: Value = Value(
        (43 / 29) ** _SHAPE, "derived", "SBII:2pre: a median of 29 months after tamoxifen, and 43 without"
    )
    clear_years: Value = Value(5, "assumed", "So that therapy does not seem to harm at a very high risk")
    usual_years: Value = Value(4, "assumed", "A typical relapse")
    usual_age: Value = Value(65, "assumed", "A typical relapse")
    usual_eliminated: Value = Value(0.25, "assumed", "The cohorts mix treated and untreated women")

    @classmethod
    def of(cls, since_2000: bool = True, median_years: float | None = None) -> "DeathAfterMetastasis":
        """With the median of that era, or the user's own."""
        if median_years is None:
            return cls(_TODAYS_MEDIAN if since_2000 else _EARLIER_MEDIAN)
        median = checked_number(median_years, "The median survival after metastasis", *MEDIAN_RANGE, "years")
        return cls(Value(median, "edited", "Set by the user"))

    @property
    def described(self) -> dict[str, Value]:
        """Its values, by what they mean."""
        return {_MEANINGS[name]: value for name, value in self._asdict().items()}

    @remembered
    def on_grid(
        self,
        model: Model,
        therapy: Periods,
        age_at_diagnosis: float,
        years: np.ndarray,
        other_hazard: np.ndarray | float = 0,
    ) -> "DeadBy":
        """For a metastasis in the middle of each step between these years after diagnosis.

        `other_hazard` is each step's for other causes. It is not added, but is a floor, so that at a great
        age a metastasis does not lengthen life.
        """
        found = (years[1:] + years[:-1]) / 2
        shares = np.zeros((1, len(found)))
        if model.eliminates:
            shares = np.vstack([shares, eliminated(model, therapy, found)])
        ratio = (
            self.late_ratio.value ** np.log2((found + 0.25) / (self.usual_years.value + 0.25))
            * self.decade_ratio.value ** ((age_at_diagnosis + found - self.usual_age.value) / 10)
            * self.despite_ratio.value ** (2 * (shares - self.usual_eliminated.value))
        )
        since = np.maximum(years - found[:, None], 0)
        steps = np.diff(np.power(since, self.shape.value, out=np.zeros_like(since), where=since > 0))
        ratio *= math.log(2) / self.median_years.value**self.shape.value
        floor = other_hazard / np.diff(years) * np.diff(since)
        hazard = np.zeros((len(shares), *since.shape))
        np.cumsum(np.maximum(ratio[..., None] * steps, floor), axis=-1, out=hazard[..., 1:])
        living = np.exp(-hazard)
        return DeadBy(1 - living[0], living[0] - living[1:], self.clear_years.value / np.diff(years))


class DeadBy(NamedTuple):
    """The chance to be dead by each year of a grid, after a metastasis in each of its steps."""

    plain: np.ndarray  # (steps, years), with nothing eliminated
    despite: np.ndarray  # (schedules, steps, years): what selection adds; empty without elimination
    clear_steps: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.plain.nbytes + self.despite.nbytes

    def deaths(self, free: np.ndarray, found: np.ndarray) -> np.ndarray:
        """The share dead of breast cancer, shaped as the curves `free` are: (..., schedules, years).

        `found` is the share with a first metastasis in each step.
        """
        shape, (schedules, steps) = free.shape, found.shape[-2:]
        dead = (found.reshape(-1, steps) @ self.plain).reshape(shape)
        if not self.despite.size:
            return dead
        selected = found * (free[..., 1:] / free[..., :-1].clip(1e-300)) ** self.clear_steps
        by_schedule = selected.reshape(-1, schedules, steps).swapaxes(0, 1) @ self.despite
        return dead + by_schedule.swapaxes(0, 1).reshape(shape)


def applies_to(model: Model) -> bool:
    """Survival after a local recurrence is far longer, so the model's event must be a distant one."""
    return "distant" in model.endpoint or model.endpoint == "metastasis"


def eliminated(model: Model, therapy: Periods, years: np.ndarray) -> np.ndarray:
    """The share of the metastases due at these years that endocrine therapy removes: (schedules, years)."""
    times = np.repeat(years[:, None], len(therapy.start), axis=1)
    values = Values(**{name: model[name] for name in ELIMINATION.names if name in model.parameters})
    treatment = Treatment.endocrine(therapy)
    kept = Exposure(model.parameters, treatment, times, model.carryover, np.asarray).kept(values)
    return 1 - np.broadcast_to(kept, times.shape).T
