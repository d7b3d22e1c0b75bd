"""What a reader must know about a prediction: the model's limits, and where a patient lies outside it."""

from collections.abc import Sequence

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.model.seeding import SEEDING
from nhmodel.breast.model.treatment import UNNAMED_DRUG, Episodes
from nhmodel.errors import InputError

INTERVALS = (
    "Intervals are 95%, and cover parameter error only: not the model's structure or its assumed values."
)
UNUSED_FACTORS = "The published parameter sets know nothing of nodes, grade, age or chemotherapy."
NO_OTHER_DEATHS = "Metastasis-free curves ignore death from other causes."
LATENT = SEEDING.limits["latent"]
EXTRAPOLATION = "Curves beyond a study's follow-up are extrapolation, and are shaded."
NOT_CAUSAL = (
    "These curves have no causal reading. Women move between the groups, and those on therapy differ from "
    "those off it, so the gap between the groups is not the effect of therapy."
)
UNTESTED = (
    "Untested schedule: no trial tested {}. The model {} rewards spreading tablets out, and nothing supports "
    "that, so do not trust its figure."
)
NO_SCREENS = "The model {} takes no screening history, so detection mode changes nothing."
ER_ASSUMED = "The model {} assumes that the cancer is ER-positive."
SEVEN_AGAINST_TEN = (
    "Trials of 7–8 years against 10 found less gain than this: in IDEAL, the longer therapy prevented no "
    "distant recurrences."
)
LONGEST_BREAK_YEARS = 0.25
SHORTEST_COURSE_YEARS = 1


def all_limits(model: Model) -> list[str]:
    """Everything that limits this model, its mechanisms' limits first."""
    unused = [] if model.inputs else [UNUSED_FACTORS]
    return [*model.mechanism_limits.values(), *model.limits, *unused, NO_OTHER_DEATHS]


def limits_on(model: Model, *topics: str) -> list[str]:
    """What the model's mechanisms say on these topics."""
    return [model.mechanism_limits[topic] for topic in topics]


def untested(model: Model, patient: Patient, given_years: float = 0) -> str:
    """Why no trial supports what elimination says of her schedule from `given_years` on; or nothing.

    Therapy may wait for chemotherapy to end, and breaks in her past do not count.
    """
    if not model.eliminates or not patient.therapy:
        return ""
    ready = max((stop for _, stop in patient.chemotherapy), default=0)
    ends = [ready, *(episode[1] for episode in patient.therapy)]
    for (start, *_), previous in zip(patient.therapy, ends, strict=False):
        if start - max(previous, given_years) > LONGEST_BREAK_YEARS + 1e-9:
            return UNTESTED.format("a break or a delay of over 3 months", model.name)
    if (
        ends[-1] > given_years
        and sum(stop - start for start, stop, *_ in patient.therapy) < SHORTEST_COURSE_YEARS
    ):
        return UNTESTED.format("a course of under a year", model.name)
    return ""


def untested_among(model: Model, patients: Sequence[Patient], given_years: float = 0) -> list[str]:
    """Each reason that `untested` gives for any of these patients, once."""
    return [text for text in dict.fromkeys(untested(model, each, given_years) for each in patients) if text]


def trials_found_less(first: Episodes, second: Episodes) -> list[str]:
    """What must stand beside a comparison of 7–8 years of therapy with 10."""
    shorter, longer = sorted(sum(stop - start for start, stop, *_ in each) for each in (first, second))
    return [SEVEN_AGAINST_TEN] * (7 <= round(shorter, 6) <= 8 and 9.5 <= longer <= 10.5)


def check_carryover_strength(model: Model) -> Model:
    """Refuse an edit that makes carryover stronger than therapy. A fit may estimate what it finds."""
    during, after = model["therapy_slowing"], model["carryover_slowing"]
    by_hand = "carryover_slowing" in model.edited or (model.carryover and "therapy_slowing" in model.edited)
    if by_hand and after > max(during, 1) + 1e-3:
        raise InputError(
            f"The slowing in carryover is {after:.4g}, but must be at most the slowing on therapy, "
            f"{max(during, 1):.4g}: otherwise stopping therapy would do more than taking it. Lower it."
        )
    return model


def model_caveats(model: Model) -> list[str]:
    """What sets this model apart from a sound published or fitted one, beyond its label."""
    caveats = []
    if model.edited:
        kept = " Intervals are borrowed from the unedited model." if model.covariance else ""
        caveats.append(f"Edited values in {model.name}: {', '.join(model.edited)}.{kept}")
    for where in dict.fromkeys(model.borrowed.values()):
        names = [model.declared[name].label for name, each in model.borrowed.items() if each == where]
        caveats.append(f"Borrowed from {where}, and not estimated for {model.name}: {'; '.join(names)}.")
    if model.entry_years:
        caveats.append(
            f"The model {model.name} was fitted only to women who were free of metastasis "
            f"{model.entry_years:g} years after diagnosis. A figure that starts earlier is extrapolation."
        )
    if model.covariance is None:
        caveats.append(f"The model {model.name} has no covariance, so there are no intervals.")
    return caveats


def patient_caveats(
    model: Model, patients: Sequence[Patient], last_year: float = 0, given_years: float = 0
) -> list[str]:
    """Where these patients, or a prediction up to `last_year`, go beyond what the model knows."""
    caveats = []
    if not model.takes_screening:
        caveats.append(NO_SCREENS.format(model.name))
    elif any(patient.screens_years_before is None for patient in patients):
        caveats.append("The screening history is unknown, so this is a prediction from size alone.")
    caveats += untested_among(model, patients, given_years)
    if model.eliminates and any(len(episode) == 2 for patient in patients for episode in patient.therapy):
        caveats.append(UNNAMED_DRUG)
    if model.er_positive_only and any(patient.covariates.get("er") is None for patient in patients):
        caveats.append(ER_ASSUMED.format(model.name))
    caveats += outside_ranges(model, patients)
    if last_year > model.followup_years:
        caveats.append(f"Figures past {model.followup_years:.3g} years are extrapolation for {model.name}.")
    return caveats


def outside_ranges(model: Model, patients: Sequence[Patient]) -> list[str]:
    """Each size or covariate that lies beyond those of the model's cohort."""
    caveats = []
    low, high = model.diameter_range_mm or (0, float("inf"))
    if any(not low <= patient.diameter_mm <= high for patient in patients):
        caveats.append(f"The model {model.name} was fitted to tumours of {low:.3g} to {high:.3g} mm only.")
    for item in model.inputs:
        low, high = item.observed_range
        given = [
            float(p.covariates[item.column])
            for p in patients
            if not item.levels and item.column in p.covariates
        ]
        if any(not low <= value <= high for value in given):
            caps = {each.cap for each in model.covariates if each.column == item.column}
            capped = f" More count as {high:g}." * (caps == {high})
            caveats.append(
                f"The model {model.name} was fitted to {item.column} of {low:g} to {high:g} only.{capped}"
            )
    return caveats


def prediction_limits(model: Model) -> list[str]:
    """The limits that bear on every curve of this model."""
    unused = [] if model.inputs else [UNUSED_FACTORS]
    return [*limits_on(model, "late risk"), *model.limits, *unused, NO_OTHER_DEATHS, EXTRAPOLATION, INTERVALS]
