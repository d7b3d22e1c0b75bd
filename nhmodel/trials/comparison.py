"""What a model implies for the trials and for late risk, beside what they found."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.model.file import load_model
from nhmodel.breast.model.model import Model
from nhmodel.breast.predict.curves import check_applies, checked_carryover
from nhmodel.breast.predict.prediction import labelled
from nhmodel.shown import Shown
from nhmodel.stats.delta import Interval, interval
from nhmodel.trials import arms
from nhmodel.trials.mortality import MORTALITY, mortality_ratios
from nhmodel.trials.results import LATE_GROUPS, RESULTS, PeriodResult

CHECKS_FILE = Path(__file__).with_name("synthesis-checks.json")


def compare_trials(model: Model, carryover: bool | None = None) -> "TrialComparison":
    """Run the trials in the model, on women like theirs and with their adherence.

    Carryover is as the model says, unless given.

    >>> import nhmodel as nh
    >>> table = compare_trials(nh.load_model("synthesis")).table
    >>> table[["years", "trial", "model", "agrees"]].head(3).round(1)
       years  trial  model  agrees
    0    0–5    0.5    0.6    True
    1   5–10    0.7    0.7    True
    2  10–15    1.0    0.9    True
    """
    check_applies(model, [])
    return _compared(replace(model, carryover=checked_carryover(model, carryover)))


@dataclass(frozen=True, eq=False, repr=False)
class TrialComparison(Shown):
    """The figures follow `RESULTS`, `LATE_GROUPS` and `MORTALITY`, in that order."""

    shown_by = "nhmodel.report.trials.comparison:trials_report"

    model: Model
    ratios: Interval
    late_per_100: Interval
    mortality_ratios: Interval

    def __repr__(self) -> str:
        return f"Rate ratios, by {self.model.label}\n{self.table.round(2).to_string(index=False)}"

    @property
    def agrees(self) -> np.ndarray:
        """Whether each of the model's ratios lies within the trial's 95% interval."""
        return _within(RESULTS, self.ratios)

    @property
    def fitted(self) -> bool:
        """Whether the model's treatment effect was estimated from these very results."""
        trials = load_model("synthesis")
        return any(self.model[name] == trials[name] for name in ("tamoxifen_share", "inhibitor_share"))

    @property
    def table(self) -> pd.DataFrame:
        """A row for each trial and period. `model` and `agrees` are missing for a treatment that it lacks."""
        columns = _beside(RESULTS, self.ratios) | {
            "fitted": self.fitted,
            "assumed_adherence": [result.trial.takes for result in RESULTS],
            "unconfirmed": [result.unconfirmed or "no" for result in RESULTS],
            "endpoint": [result.trial.endpoint for result in RESULTS],
            "source": [result.trial.source for result in RESULTS],
        }
        return labelled(self.model, **columns)

    @property
    def mortality(self) -> pd.DataFrame:
        """The trials' ratios of breast cancer mortality. No value of any model was calibrated to them."""
        sources = [result.trial.source for result in MORTALITY]
        return labelled(self.model, **_beside(MORTALITY, self.mortality_ratios), source=sources)

    @property
    def late_risks(self) -> pd.DataFrame:
        """Distant recurrence per 100 in years 5–20, after five years of tamoxifen, beside Pan et al.'s."""
        groups, found = [group.name for group in LATE_GROUPS], [group.per_100 for group in LATE_GROUPS]
        return labelled(self.model, group=groups, pan=found, **_own(self.late_per_100))


def _within(results: Sequence[PeriodResult], ratios: Interval) -> np.ndarray:
    return np.array([r.lower <= ratio <= r.upper for r, ratio in zip(results, ratios.estimate, strict=True)])


def _beside(results: Sequence[PeriodResult], ratios: Interval) -> dict[str, Any]:
    return {
        "comparison": [result.trial.comparison for result in results],
        "years": [result.period for result in results],
        "trial": [result.estimate for result in results],
        "trial_lower": [result.lower for result in results],
        "trial_upper": [result.upper for result in results],
        **_own(ratios),
        "agrees": pd.arrays.BooleanArray(_within(results, ratios), mask=np.isnan(ratios.estimate)),
    }


def _own(figures: Interval) -> dict[str, np.ndarray]:
    """Copies, since the comparison is cached and its tables are the user's to change."""
    return dict(zip(("model", "model_lower", "model_upper"), np.array(figures), strict=True))


@cache
def synthesis_checks() -> dict:
    """What `scripts/make_synthesis.py` measured on data that were not fitted.

    `from_first` holds every result's ratio when only the first few are fitted; `cohorts` holds observed and
    expected events by period, and Harrell's C.
    """
    return json.loads(CHECKS_FILE.read_text(encoding="utf-8"))


@lru_cache(32)
def _compared(model: Model) -> TrialComparison:
    late = Interval(*(100 * part for part in interval(arms.late_risks(model), "logit")))
    ratios, deaths = (interval(each(model), "log") for each in (arms.rate_ratios, mortality_ratios))
    return TrialComparison(model, ratios, late, deaths)
