"""A natural history model as a predictor."""

from functools import partial

from nhmodel.breast.assess.cohort_curves import cohort_survival
from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.model.model import Model
from nhmodel.breast.population.notes import beyond_the_model
from nhmodel.validation.planned_therapy import with_planned_therapy
from nhmodel.validation.predictor import ER_NEGATIVE, Predictions, Predictor, Reasons, Task, conditional


def natural_history(model: Model) -> Predictor:
    return Predictor(
        name=f"edited {model.name}" if model.edited else model.name,
        status=model.status + (", edited" if model.edited else ""),
        endpoint=model.endpoint,
        population=model.population,
        unusable=partial(unusable, model),
        predict=partial(_predict, model),
        followup_years=model.followup_years,
        cohort_digest=model.cohort_digest,
        er_positive_only=model.er_positive_only,
        model=model,
    )


def unusable(model: Model, cohort: Cohort, task: Task) -> Reasons:
    """`Cohort.unusable_for`, in words that every predictor shares."""
    reasons: Reasons = {}
    for reason, rows in with_planned_therapy(model, cohort, task.therapy)[0].unusable_for(model).items():
        if "covariate" in reason:
            needed = [i.column for i in model.inputs if i.default is None or i.column in cohort.columns]
            gaps = cohort.columns.reindex(columns=needed).isna()
            reasons |= {f"with no value for {name}": rows & gap.to_numpy() for name, gap in gaps.items()}
        reasons[ER_NEGATIVE if reason.startswith(ER_NEGATIVE) else reason] = rows
    return reasons


def _predict(model: Model, cohort: Cohort, task: Task) -> Predictions:
    cohort, notes = with_planned_therapy(model, cohort, task.therapy)
    notes += cohort.assumptions_for(model)
    notes += beyond_the_model(model, cohort)
    return Predictions.of(conditional(cohort_survival(model, cohort, task.with_start)), notes)
