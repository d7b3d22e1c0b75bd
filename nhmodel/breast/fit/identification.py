"""Which parameters a cohort can identify, and why a default fit holds each of the others."""

import numpy as np

from nhmodel.breast.cohort.cohort import SCREEN, UNKNOWN, Cohort
from nhmodel.breast.model.covariates import SHIFTED
from nhmodel.breast.model.dormancy import DORMANCY
from nhmodel.breast.model.elimination import ELIMINATION, SHARES
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.screening import SENSITIVITY
from nhmodel.breast.model.slowing import SLOWING
from nhmodel.breast.model.treatment import INHIBITOR

ENOUGH = 30  # patients or events of a kind, for the parameters that rest on them to be estimated by default
GROWTH = ("gamma_shape", "gamma_rate", "symptom_hazard")

NEGLIGIBLE_SYMPTOM_HAZARD = 1e-7
SIZE_SAYS_NOTHING = "Tumour size says nothing here of how soon metastases appear."
_ENTERED_LATE = "The patients entered after diagnosis, so their sizes are not those of all tumours."


def held_by_default(model: Model, cohort: Cohort) -> dict[str, str]:
    """The parameters that a default fit to this cohort leaves as they are, each with the reason."""
    events = int((cohort.metastasis & ~cohort.found_at_diagnosis).sum())
    few = f"Only {events} metastases followed diagnosis, and it needs {ENOUGH}."
    held = {
        "seeding_power": "It is hard to tell apart from the seeding scale. The table over k compares values."
    }
    if events < ENOUGH:
        timing = ("metastasis_diameter_mm", *SLOWING.names, *DORMANCY.names, *ELIMINATION.names)
        held |= dict.fromkeys(timing, few)
    if model.eliminates:
        still = [name for name in SLOWING.names if model[name] == 1]
        held |= dict.fromkeys(still, "In this model therapy eliminates, and does not slow.")
        held["elimination_rate"] = "A cohort cannot tell it apart from the shares."
        held["chemotherapy_share"] = (
            "Women are chosen for chemotherapy by their risk, which would distort it."
        )
    if (
        not model.takes_screening
        and model["symptom_hazard"] <= NEGLIGIBLE_SYMPTOM_HAZARD
        and not knows_histories(cohort)
    ):
        held["symptom_hazard"] = SIZE_SAYS_NOTHING
    if (
        not knows_histories(cohort)
        and model.takes_screening
        and (cohort.detection != UNKNOWN).sum() >= ENOUGH
    ):
        held |= dict.fromkeys(GROWTH, _ENTERED_LATE)
    elif not knows_histories(cohort):
        held |= dict.fromkeys(GROWTH, few) if events < ENOUGH else {}
        held["metastasis_diameter_mm"] = "Without screening histories it is hard to tell apart from growth."
    held |= {
        c.name: held[SHIFTED[c.target]]
        for c in model.covariates
        if c.target == "dormancy" and events < ENOUGH
    }
    return {
        name: why
        for name, why in (held | unidentified(model, cohort, ENOUGH)).items()
        if name in model.declared
    }


def unidentified(model: Model, cohort: Cohort, enough: int = 1) -> dict[str, str]:
    """The parameters on which fewer than `enough` patients bear."""

    def too_few(count: int, what: str) -> str:
        if count >= enough:
            return ""
        return f"Only {count} of the patients {what}." if count else f"No patient {what}."

    reasons = dict.fromkeys(SENSITIVITY, too_few(screened(cohort), "had a recorded screen"))
    if not knows_histories(cohort):
        late = (cohort.detection != UNKNOWN).sum() >= ENOUGH
        reasons = dict.fromkeys(
            SENSITIVITY, _ENTERED_LATE if late else "The screening histories are unknown."
        )
    end = cohort.followup_years[:, None]
    if (therapy := cohort.therapy) is None:
        by_dates = (*SLOWING.names, *SHARES[:2], "vulnerable_years")
        reasons |= dict.fromkeys(by_dates, "The cohort has no therapy dates.")
        exposures = {}
    else:
        other = therapy.where(therapy.drug != INHIBITOR) if "inhibitor_share" in model.declared else therapy
        exposures = {
            "therapy_slowing": (therapy, "had therapy during follow-up"),
            "carryover_slowing": (therapy.carryover(), "had follow-up after therapy"),
            "vulnerable_years": (therapy, "had therapy during follow-up"),
            "tamoxifen_share": (other, "had tamoxifen during follow-up"),
            "inhibitor_share": (therapy.on(INHIBITOR), "had an aromatase inhibitor during follow-up"),
        }
    exposures["chemotherapy_share"] = (cohort.treatment_for(model).chemotherapy, "had chemotherapy")
    for name, (periods, what) in exposures.items():
        if name in model.declared:
            reasons[name] = too_few(int((periods.years_within(end) > 0).sum()), what)
    if not model.carryover:
        reasons["carryover_slowing"] = "Carryover is off."
    for term, z in zip(model.covariates, model.terms(cohort.inputs_for(model)), strict=True):
        reasons[term.name] = reasons.get(SHIFTED[term.target]) or "It does not vary here." * bool(
            np.ptp(z) == 0
        )
    return {name: reason for name, reason in reasons.items() if reason and name in model.declared}


def knows_histories(cohort: Cohort) -> bool:
    return bool(cohort.sizes_explained.sum() >= ENOUGH)


def screened(cohort: Cohort) -> int:
    return int(((cohort.detection == SCREEN) | np.isfinite(cohort.screens_years_before).any(axis=1)).sum())
