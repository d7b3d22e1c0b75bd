"""The trials' six ratios of breast cancer mortality, and what a model implies for them.

They test the model of death after metastasis, none of whose values was calibrated to them.
"""

import math

import numpy as np

from nhmodel.breast.model import death
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.treatment import Periods
from nhmodel.prognosis.trial_figures import ATLAS, EBCTCG_2011, EBCTCG_2025
from nhmodel.stats.delta import Z_95
from nhmodel.trials.arms import in_strata, rate_ratio
from nhmodel.trials.results import RESULTS, PeriodResult

AGE_AT_DIAGNOSIS = 55  # assumed, for the trials' women
AFTER_METASTASIS = death.DeathAfterMetastasis.of(since_2000=False)

_YEARS = np.linspace(0, 15, 61)
_TRIALS = {result.trial.source: result.trial for result in RESULTS}
_MARGIN = math.exp(Z_95 * 0.08 / 0.68)  # that result is published with its standard error alone

MORTALITY = (
    PeriodResult(_TRIALS[EBCTCG_2011], 0, 5, 0.71, 0.62, 0.80),
    PeriodResult(_TRIALS[EBCTCG_2011], 5, 10, 0.66, 0.58, 0.75),
    PeriodResult(_TRIALS[EBCTCG_2011], 10, 15, 0.68, round(0.68 / _MARGIN, 2), round(0.68 * _MARGIN, 2)),
    PeriodResult(_TRIALS[ATLAS], 5, 10, 0.97, 0.79, 1.18),
    PeriodResult(_TRIALS[ATLAS], 10, 15, 0.71, 0.58, 0.88),  # published for year 10 onwards
    PeriodResult(_TRIALS[EBCTCG_2025], 5, 15, 0.90, 0.70, 1.15),
)


def mortality_ratios(model: Model) -> np.ndarray:
    """(parameter sets, results), as `arms.rate_ratios` gives those of recurrence, with no other deaths."""
    ratios = np.full((len(model.stack), len(MORTALITY)), np.nan)
    if not death.applies_to(model):
        return ratios
    arms = list(dict.fromkeys(arm for each in MORTALITY for arm in (each.trial.treated, each.trial.control)))
    free, therapy, alive = in_strata(model, arms, _YEARS), Periods.of([arm.therapy for arm in arms]), {}
    for start in {each.trial.randomised_years for each in MORTALITY}:
        later = start <= _YEARS
        given = free[..., later] / free[..., later][..., :1]
        dead_by = AFTER_METASTASIS.on_grid(model, therapy, AGE_AT_DIAGNOSIS, _YEARS[later])
        alive[start] = 1 - dead_by.deaths(given, -np.diff(given))
    for column, result in enumerate(MORTALITY):
        trial = result.trial
        period = np.searchsorted(_YEARS, np.array([result.start, result.stop]) - trial.randomised_years)
        planned, control = (
            alive[trial.randomised_years][:, :, arms.index(arm), period]
            for arm in (trial.treated, trial.control)
        )
        ratios[:, column] = rate_ratio(trial, planned, control)
    return ratios
