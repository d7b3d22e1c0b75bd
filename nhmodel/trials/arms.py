"""The trials and Pan's groups as a model would run them. Results are stacks for `stats.delta.interval`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient, treatment_of
from nhmodel.breast.model.treatment import USUAL_CHEMOTHERAPY
from nhmodel.breast.predict.curves import check_applies, crossed
from nhmodel.trials.results import (
    LATE_GROUPS,
    RESULTS,
    STRATA,
    STRATUM_GRADES,
    Arm,
    PeriodResult,
    Trial,
    tamoxifen,
)


def rate_ratios(model: Model, results: Sequence[PeriodResult] = RESULTS) -> np.ndarray:
    """(parameter sets, results); NaN for a treatment that the model lacks, or if nobody relapses.

    In each stratum, both arms are given that she is free at randomisation. Their increases in −ln S are
    summed over the strata, with weights in proportion to the control's survivors at the start of the period.
    """
    arms = [arm for result in results for arm in (result.trial.treated, result.trial.control)]
    arms = [arm for arm in dict.fromkeys(arms) if model.takes_chemotherapy or not arm.chemotherapy]
    years = sorted(
        {year for each in results for year in (each.trial.randomised_years, each.start, each.stop)}
    )
    free = in_strata(model, arms, years)
    ratios = np.full((len(free), len(results)), np.nan)
    for column, result in enumerate(results):
        if (trial := result.trial).treated not in arms:
            continue
        at = [years.index(year) for year in (trial.randomised_years, result.start, result.stop)]
        planned, control = (free[:, :, arms.index(arm), at] for arm in (trial.treated, trial.control))
        ratios[:, column] = rate_ratio(trial, *(arm[..., 1:] / arm[..., :1] for arm in (planned, control)))
    return ratios


def rate_ratio(trial: Trial, planned: np.ndarray, control: np.ndarray) -> np.ndarray:
    """From each arm's survival at the start and the end of a period: (parameter sets, strata, 2)."""
    treated = trial.takes * planned + (1 - trial.takes) * control
    shares = np.array(STRATA)[:, 2]
    rises = [(control[..., 0] * np.log(arm[..., 0] / arm[..., 1])) @ shares for arm in (treated, control)]
    return rises[0] / np.where(rises[1] > 1e-12, rises[1], np.nan)


def late_risks(model: Model) -> np.ndarray:
    """The share with a metastasis in years 5–20 in each of Pan's groups: (parameter sets, groups)."""
    arms = [tamoxifen(5), tamoxifen(5)._replace(chemotherapy=USUAL_CHEMOTHERAPY * model.takes_chemotherapy)]
    risks = []
    for group in LATE_GROUPS:
        grades = {grade: share for grade, share in enumerate(group.grades, 1) if share}
        free = free_of_metastasis(model, [(group.diameter_mm, group.nodes, g) for g in grades], arms, [5, 20])
        mixture = [1 - group.share_with_chemotherapy, group.share_with_chemotherapy]
        risks.append((1 - free[..., 1] / free[..., 0]) @ mixture @ list(grades.values()))
    return np.transpose(risks)


def in_strata(model: Model, arms: Sequence[Arm], years: Any) -> np.ndarray:
    """Survival in each stratum, averaged over its grades: (parameter sets, strata, arms, years)."""
    tumours = [(size, nodes, grade) for nodes, size, _ in STRATA for grade in STRATUM_GRADES]
    free = free_of_metastasis(model, tumours, arms, years)
    return free.reshape(len(free), len(STRATA), -1, *free.shape[2:]).mean(axis=2)


def free_of_metastasis(
    model: Model, tumours: Sequence[tuple[float, float, float]], arms: Sequence[Arm], years: Any
) -> np.ndarray:
    """ER-positive women from before 2000, typical but for each diameter, nodes and grade.

    The result is shaped (parameter sets, tumours, arms, years).
    """

    def woman(diameter_mm: float, nodes: float, grade: float, arm: Arm = arms[0]) -> Patient:
        known = {"nodes": nodes, "grade": grade, "er": 1, "since_2000": 0}
        inputs = {
            item.column: item.typical if item.levels else known.get(item.column, item.typical)
            for item in model.inputs
        }
        return Patient(diameter_mm, None, arm.therapy, inputs, arm.chemotherapy)

    treated = [woman(*tumours[0], arm) for arm in arms]
    check_applies(model, treated)
    return (
        crossed(model, [woman(*each) for each in tumours], treatment_of(treated)).survival(years).clip(1e-300)
    )
