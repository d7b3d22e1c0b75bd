"""Where a woman lies outside what the model knows, and which of her details it does not use."""

from collections.abc import Sequence

import numpy as np

from nhmodel.breast.model import death
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.treatment import DRUGS
from nhmodel.breast.predict.caveats import (
    ER_ASSUMED,
    NO_SCREENS,
    model_caveats,
    outside_ranges,
    patient_caveats,
)
from nhmodel.plurals import counted
from nhmodel.prognosis.other_causes import PUBLISHED_AGES, PUBLISHED_YEARS
from nhmodel.visit.choices import Plan, tells_drugs_apart
from nhmodel.visit.evidence import cts5_finding
from nhmodel.visit.notation import years_in
from nhmodel.visit.visit import Visit

TRIALS_END_YEARS = 10  # of therapy in all
OVARIAN_SUPPRESSION = (
    "An aromatase inhibitor before the menopause needs ovarian suppression. The figures take it to work as "
    "it does after the menopause, and count no further benefit or harm from the suppression."
)

# Assumed for regular attenders, if the model's file gives no range: Sweden invites women of 40 to 74.
_SCREENING_AGES = (40, 74)
_RARE_IF_SCREENED_MM = 50
_OPINIONS = "for the second opinions"
_LARGE_MM = 25  # above this, stockholm's risk from year 5 stops rising with size
_OLD_AGE = 75  # assumed: from here on, her own health weighs heavily on the gain
_YOUNG_AGE = 45  # assumed
_LONG_GAP_YEARS = 1  # assumed
_PAST_MENOPAUSE_AGE = 60  # assumed, if her status is unknown


def visit_caveats(
    model: Model, visit: Visit, plans: Sequence[Plan], horizons: np.ndarray, other_deaths: bool
) -> list[str]:
    """What must be said beside her result."""
    caveats = model_caveats(model)
    if not model.takes_therapy:
        caveats.append(
            f"The model {model.name} has no therapy effect, so it cannot compare stopping with continuing. "
            "Its figures reflect the treatment that its own cohort had. To compare plans, use synthesis."
        )
    caveats += _understated(model, visit)
    if reasons := outside_population(model, visit):
        caveats.append(f"She is outside the model's population: {'; '.join(reasons)}.")
    caveats += [OVARIAN_SUPPRESSION] * needs_suppression(visit, plans)
    caveats += _of_her_plans(model, visit, plans)
    if beyond_the_trials(model, visit, plans):
        caveats.append(
            f"No trial behind the model gave more than {TRIALS_END_YEARS} years of therapy in all."
        )
    if restarts(model, visit, plans):
        caveats.append(
            f"She has had no treatment for {counted(_years_off(visit), 'year', '.2g')}. The model takes "
            "tablets to work as well after such a gap, but the trials behind it had none."
        )
    if death.applies_to(model) and visit.age_today < _YOUNG_AGE:
        caveats.append(
            "Survival after a metastasis was estimated in mostly older women. At her age it is probably too "
            "long, so breast cancer deaths may be too few."
        )
    low, high = PUBLISHED_AGES
    if not other_deaths:
        caveats.append("Deaths from other causes are left out, so her risk and gain are smaller than shown.")
    elif visit.age_today >= _OLD_AGE:
        caveats.append(
            "These figures are for average health at her age. If she is frail, other deaths come sooner, and "
            "therapy gains less."
        )
    if other_deaths and not low <= visit.age_at_diagnosis <= high:
        caveats.append(f"Death from other causes is extrapolated: its formula covers ages {low} to {high}.")
    source, end = known_until(model, other_deaths)
    if len(beyond := horizons[visit.years_since_diagnosis + horizons > end]):
        which = f"The figures at {' and '.join(f'{years:g}' for years in beyond)} years from today"
        which = "All her figures" if len(beyond) == len(horizons) else which
        caveats.append(f"{which} are extrapolation: {source} ends {end:.0f} years after diagnosis.")
    return caveats


def known_until(model: Model, other_deaths: bool) -> tuple[str, float]:
    """Which source's evidence ends first, and how many years after diagnosis."""
    if other_deaths and model.followup_years > PUBLISHED_YEARS:
        return "the formula for other deaths", PUBLISHED_YEARS
    return "the model's follow-up", model.followup_years


def beyond_the_trials(model: Model, visit: Visit, plans: Sequence[Plan]) -> bool:
    longest = max(years_in(plan.episodes) for plan in plans)
    return model.eliminates and longest > 0 and visit.years_of_therapy + longest > TRIALS_END_YEARS + 0.5


def restarts(model: Model, visit: Visit, plans: Sequence[Plan]) -> bool:
    """Whether a plan starts after a year or more without therapy."""
    return model.eliminates and _years_off(visit) >= _LONG_GAP_YEARS and any(plan.episodes for plan in plans)


def _years_off(visit: Visit) -> float:
    ended = [stop for _, stop, *_ in (*visit.therapy, *visit.patient.chemotherapy)]
    return visit.years_since_diagnosis - max(ended, default=0)


def needs_suppression(visit: Visit, plans: Sequence[Plan]) -> bool:
    """Whether a plan has an aromatase inhibitor, and she may not be past the menopause."""
    past = visit.age_today >= _PAST_MENOPAUSE_AGE if visit.postmenopausal is None else visit.postmenopausal
    return not past and any(DRUGS[1] in plan.drugs for plan in plans)


def ignored(model: Model, visit: Visit) -> list[str]:
    """What is known to bear on her risk, and this model takes no account of."""
    taken = {item.column for item in model.inputs}
    drugs = {drug for _, _, *named in visit.therapy for drug in named} | {visit.drug}
    as_covariate = "chemotherapy" in taken and visit.patient.covariates.get("chemotherapy") in (1, "1")
    details = {
        "nodes": visit.nodes is not None and "nodes" not in taken,
        "grade": visit.grade is not None and "grade" not in taken,
        "ER status": visit.er_negative and "er" not in taken,
        "chemotherapy": visit.patient.chemotherapy and not (model.takes_chemotherapy or as_covariate),
        "endocrine therapy": visit.years_since_diagnosis
        and not (model.takes_therapy or "hormone_therapy" in taken),
        "drug": model.takes_therapy and not tells_drugs_apart(model) and drugs - {None},
    }
    return [name for name, is_ignored in details.items() if is_ignored]


def unused_inputs(model: Model, visit: Visit) -> dict[str, str]:
    """Each of her details that the model of metastasis does not use, with what does use it."""
    taken = {item.column for item in model.inputs}
    uses = {"age": "used for deaths and the second opinions", "nodes": _OPINIONS, "grade": _OPINIONS}
    unused = {column: use for column, use in uses.items() if column not in taken}
    if not model.takes_screening:
        unused |= {"detection mode": "for PREDICT", "screening history": ""}
    elif visit.detection and visit.patient.screens_years_before is not None:
        unused["detection mode"] = "except through the screening history"
    if not model.takes_therapy:
        unused["therapy"] = _OPINIONS
    if not model.takes_chemotherapy and "chemotherapy" not in taken:
        unused["chemotherapy"] = "for PREDICT"
    unused["menopause"] = "for CTS5"
    if not tells_drugs_apart(model):
        unused["which drug"] = "for the trials"
    taken |= {"er"} if model.er_positive_only else set()
    return unused | {c: "" for c in visit.patient.covariates if c not in taken and c not in unused}


def understates_late_risk(model: Model, diameter_mm: float) -> bool:
    """Whether the tumour is large enough to be taken for a fast one, with few late metastases.

    A model that takes no screening history has learnt when metastases appear from outcomes alone.
    """
    return model.takes_screening and not model["dormant_ratio"] and diameter_mm > _LARGE_MM


def unlike_its_women(model: Model, visit: Visit) -> bool:
    """Whether she is outside the model's population, or her cancer outside the range of its cohort."""
    return bool(outside_population(model, visit) or outside_ranges(model, [visit.following((), model, None)]))


def outside_population(model: Model, visit: Visit) -> list[str]:
    attenders, reasons = "regularly screened" in model.population, []
    if model.age_range and not model.age_range[0] <= visit.age_at_diagnosis <= model.age_range[1]:
        reasons.append("its women were {:.0f} to {:.0f} at diagnosis".format(*model.age_range))
    if attenders:
        low, high = _SCREENING_AGES
        if not model.age_range and not low <= visit.age_at_diagnosis < high + 1:
            reasons.append(f"its women were of screening age, taken to be {low} to {high}")
        screens = visit.patient.screens_years_before
        if screens is not None and (not screens or screens[0] > 3):
            reasons.append("its women were screened regularly, and she was not")
        if not model.diameter_range_mm and visit.patient.diameter_mm > _RARE_IF_SCREENED_MM:
            reasons.append(f"tumours over {_RARE_IF_SCREENED_MM} mm are rare in regularly screened women")
    if "postmenopausal" in model.population and visit.postmenopausal is False:
        reasons.append("its women were postmenopausal")
    if "ER-positive" in model.population and visit.er_negative:
        reasons.append("its women had ER-positive cancer")
    return reasons


def _of_her_plans(model: Model, visit: Visit, plans: Sequence[Plan]) -> list[str]:
    """A page lists an unused screening history and an assumed ER status with her inputs, not as warnings."""
    listed = [text.format(model.name) for text in (NO_SCREENS, ER_ASSUMED)]
    patients = [visit.following(plan.episodes, model, visit.patient.screens_years_before) for plan in plans]
    caveats = patient_caveats(model, patients, given_years=visit.years_since_diagnosis)
    return [text for text in caveats if text not in listed]


def _understated(model: Model, visit: Visit) -> list[str]:
    taken, reasons = {item.column for item in model.inputs}, []
    adverse = {
        "nodes": "positive nodes" if visit.nodes else "",
        "grade": "grade 3" if visit.grade == 3 else "",
    }
    if missed := [text for column, text in adverse.items() if text and column not in taken]:
        reasons.append(f"The model {model.name} takes no account of {' or '.join(missed)}.")
    if understates_late_risk(model, visit.patient.diameter_mm):
        reasons.append(
            "The model expects few late metastases from a large tumour, but in trials they rise with size."
        )
    if not reasons:
        return []
    if (risk := cts5_finding(visit).stopping) is not None:
        reasons.append(
            f"On stopping, CTS5 gives {risk:.0f} in 100 by 10 years after diagnosis "
            "(reconstructed, and ignoring other deaths)."
        )
    what = "risk and gain" if model.takes_therapy else "risk"
    return [" ".join([f"Her {what} may be higher than shown.", *reasons])]
