"""Which of a cohort's patients a fit can use, how they were selected, and whether they suffice."""

import numpy as np

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.identification import ENOUGH, GROWTH
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.screening import SENSITIVITY
from nhmodel.errors import InputError

FEWEST_PATIENTS = 30
_NEAR_LIMIT = 1.25  # a ratio of diameters


def usable(model: Model, cohort: Cohort) -> tuple[Cohort, dict[str, int]]:
    """The patients who can be fitted, and how many others there were, by reason."""
    unusable, complete = cohort.unusable_for(model), cohort.complete_for(model)
    barred = cohort.found_at_diagnosis & cohort.free_at_entry
    unusable["with metastasis at diagnosis, which this cohort is set to leave out"] = complete & barred
    unusable["with a case_weight of 0"] = complete & ~barred & (cohort.case_weight == 0)
    left_out = {reason: int(rows.sum()) for reason, rows in unusable.items()}
    left_out = {reason: count for reason, count in left_out.items() if count}
    return cohort.subset(~np.any(list(unusable.values()), axis=0)) if left_out else cohort, left_out


def size_limits(cohort: Cohort) -> tuple[float, float]:
    """Where sizes were cut off: natural ones thin out toward both ends, and selected ones crowd at a limit.

    A limit lies half a step beyond the last size, as sizes are rounded. That of a class is its own end.
    """
    low, high = (limits[cohort.sizes_explained] for limits in cohort.diameter_limits_mm)
    sizes, least, most = np.unique(np.append(low, high)), float(low.min()), float(high.max())
    half_step = 0 if (low < high).any() or len(sizes) < 3 else min(float(np.median(np.diff(sizes))), 1) / 2
    cut_below = least >= 3 and (low < least * _NEAR_LIMIT).sum() >= max(15, 0.02 * len(low))
    cut_above = most < 150 and (high > most / _NEAR_LIMIT).sum() >= max(ENOUGH, 0.02 * len(low))
    lower = round(least - half_step, 2) if cut_below else 0
    return lower, round(most + half_step, 2) if cut_above else np.inf


def check_size(cohort: Cohort) -> None:
    if len(cohort) < FEWEST_PATIENTS:
        raise InputError(
            f"The cohort has {len(cohort)} usable patients, but a fit needs at least {FEWEST_PATIENTS}, and "
            "usually hundreds. Use a larger cohort, or compare this one with a model by goodness of fit."
        )


def check_informative(cohort: Cohort, free: list[str], by_default: bool) -> None:
    if not free:
        raise InputError("No parameter is free. Name at least one, such as seeding_scale.")
    sizes_suffice = cohort.sizes_explained.any() and set(free) <= {*GROWTH, *SENSITIVITY}
    if not cohort.metastasis.any() and not sizes_suffice:
        raise InputError(
            f"None of the {len(cohort):,} patients has a metastasis, so seeding cannot be estimated. "
            "Check which column and code mark an event, or use longer follow-up."
        )
    if np.ptp(cohort.diameter_mm) == 0 and (by_default or set(free) & {"symptom_hazard", *SENSITIVITY}):
        raise InputError(
            f"Every tumour is {cohort.diameter_mm[0]:g} mm, but the model learns growth and detection "
            "from how sizes differ. Check the size column, or make seeding_scale the only free parameter."
        )
