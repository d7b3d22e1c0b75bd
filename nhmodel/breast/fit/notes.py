"""What a fit assumes or leaves out, in words to show with it."""

from collections.abc import Iterator

import numpy as np

from nhmodel.breast.cohort.cohort import UNKNOWN
from nhmodel.breast.fit.identification import NEGLIGIBLE_SYMPTOM_HAZARD
from nhmodel.breast.fit.plan import FitPlan
from nhmodel.breast.model.elimination import SHARES
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.screening import SENSITIVITY
from nhmodel.breast.model.slowing import SLOWING
from nhmodel.breast.model.treatment import INHIBITOR
from nhmodel.plurals import counted


def plan_notes(plan: FitPlan) -> list[str]:
    return [
        *_on_patients(plan),
        *_on_growth(plan),
        *plan.cohort.assumptions_for(plan.start),
        *_on_borrowed(plan),
    ]


def _on_patients(plan: FitPlan) -> Iterator[str]:
    cohort, (low, high) = plan.cohort, plan.cohort.size_limits_mm
    yield from (f"Left out: {count:,} {reason}." for reason, count in plan.left_out.items())
    if cohort.free_at_entry:
        yield "The cohort is taken to leave out women with metastasis at diagnosis. The fit allows for that."
    else:
        yield "The cohort is taken to include women with metastasis at diagnosis."
    if cohort.endpoint != Model.endpoint:
        yield f"The cohort's event, {cohort.endpoint}, stands in for metastasis throughout."
    if late := int((cohort.entry_years > 0).sum()):
        yield (
            f"{counted(late, 'patient')} entered after diagnosis. Each contributes only her outcome, "
            "given her tumour and no metastasis by her entry."
        )
    if limits := [f"over {low:g} mm"] * (low > 0) + [f"under {high:g} mm"] * (high < np.inf):
        yield (
            f"The sizes stop abruptly, so only tumours {' and '.join(limits)} are taken to have been "
            "included. The fit allows for that."
        )
    if cohort.weighted:
        yield "Patients count by case_weight, and the standard errors are robust (sandwich) ones."
    if plan.imputed:
        patients, copies = plan.imputed
        yield (
            f"The missing covariates of {counted(patients, 'patient')} were imputed {copies} times, as if "
            "missing at random, and the fits pooled. Curves of the cohort use one such copy."
        )


def _on_growth(plan: FitPlan) -> Iterator[str]:
    if not plan.start.takes_screening:
        yield (
            "Without screening histories, the growth parameters say only when metastases appear, "
            "so this model takes no screening history."
        )
    elif unknown := (plan.cohort.detection == UNKNOWN).sum():
        yield f"{unknown:,} patients of unknown history contribute their outcome given size alone."
    if plan.start["symptom_hazard"] <= NEGLIGIBLE_SYMPTOM_HAZARD and "symptom_hazard" in plan.held:
        yield (
            "The symptom hazard is held near 0. In this simpler model a larger tumour seeds more metastases, "
            "but they grow no faster. It does not mean that tumours give no symptoms."
        )
    if plan.equal_shape_and_rate:
        yield (
            "τ1 = τ2 is assumed, a mean doubling time of 253 days: without screens, "
            "sizes give τ2 and η only as a ratio."
        )


def _on_borrowed(plan: FitPlan) -> Iterator[str]:
    start = plan.start
    if (
        start.eliminates
        and "inhibitor_share" not in start.declared
        and plan.cohort.treatment_for(start).therapy.on(INHIBITOR).given
    ):
        yield "An aromatase inhibitor is given tamoxifen's share, since the data give it no more."
    for what, names in (
        ("The therapy effect", (SLOWING.names[0], *SHARES[:2])),
        ("The effect of chemotherapy", SHARES[2:]),
        ("Screening sensitivity", SENSITIVITY),
    ):
        used = [name for name in names if name in start.declared and name not in start.unused]
        if used and not set(names) & set(plan.free):
            error = "its error is carried along" if used[0] in plan.uncertain else "is taken as known"
            yield f"{what} comes from {plan.origin(used[0])}, not from this cohort, and {error}."
