"""What a model takes from a cohort: treatment and covariates, what is assumed, and whom it cannot describe.

The public functions are methods of `Cohort`.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import describe_therapy
from nhmodel.breast.model.treatment import (
    UNNAMED,
    UNNAMED_DRUG,
    USUAL_CHEMOTHERAPY,
    USUAL_THERAPY,
    Episodes,
    Periods,
    Treatment,
)
from nhmodel.errors import InputError
from nhmodel.plurals import counted

if TYPE_CHECKING:
    from nhmodel.breast.cohort.cohort import Cohort

# Percent of METABRIC's ER-positive women with positive nodes who had 1 to 10 or more.
POSITIVE_NODES = (tuple(range(1, 11)), (39, 18, 11, 6, 5, 6, 2, 2, 2, 10))


def treatment_for(cohort: "Cohort", model: Model) -> Treatment:
    """Each patient's recorded treatment, or the schedule that stands for it.

    Without dates, the columns hormone_therapy and chemotherapy say who was treated, unless they are
    covariates of the model. A model with a therapy effect needs dates, that column or a schedule.
    """
    given, therapy = _given(cohort, model), cohort.therapy
    if therapy is None:
        if cohort.assumed_therapy is None and model.takes_therapy and "hormone_therapy" not in given:
            raise InputError(_no_schedule(model))
        treated = given.get("hormone_therapy", np.full(len(cohort), cohort.assumed_therapy is not None))
        therapy = Periods.of([(), _schedule(cohort)])[(treated == 1).astype(int)]
    if "chemotherapy" not in given:
        return Treatment.endocrine(therapy)
    return Treatment(therapy, Periods.of([(), USUAL_CHEMOTHERAPY])[(given["chemotherapy"] == 1).astype(int)])


def assumptions_for(cohort: "Cohort", model: Model) -> list[str]:
    """What applying the model to these patients takes for granted, to show with the result."""
    given, notes = _given(cohort, model), []
    if cohort.therapy is None and model.takes_therapy:
        whom = "those with hormone_therapy 1" if "hormone_therapy" in given else "everyone"
        notes.append(f"Assumed for {whom}: {describe_therapy(_schedule(cohort))}.")
    therapy = treatment_for(cohort, model).therapy
    if model.eliminates and therapy.on(UNNAMED).given:
        notes.append(UNNAMED_DRUG)
    if "chemotherapy" in given:
        notes.append(f"Assumed for those with chemotherapy 1: chemo{describe_therapy(USUAL_CHEMOTHERAPY)}.")
    elif model.takes_chemotherapy:
        notes.append("Assumed: nobody had chemotherapy, as no chemotherapy column says otherwise.")
    elif (cohort.flags("chemotherapy") == 1).any() and all(i.column != "chemotherapy" for i in model.inputs):
        notes.append("The chemotherapy column is not used: this model has no chemotherapy effect.")
    if classed := int(np.less(*cohort.diameter_limits_mm).sum()):
        notes.append(
            f"The size of {counted(classed, 'patient')} is a class, and is integrated over. Where the "
            "model does not explain sizes, they are assumed to be log-normal, as fitted to this cohort."
        )
    if uncounted := int(uncounted_for(cohort, model).sum()):
        whose = "METABRIC" if cohort.spreads.positive_nodes == POSITIVE_NODES else "this cohort's other women"
        notes.append(
            f"The nodes of {counted(uncounted, 'patient')} are known only as positive. Their count is "
            f"integrated over, and assumed to be spread as in {whose}."
        )
    for item in model.inputs:
        if item.column not in cohort.columns and item.default is not None:
            notes.append(f"Assumed for everyone: {item.column} ({item.label}) is {item.default:g}.")
    if model.er_positive_only and (unknown := int(np.isnan(cohort.flags("er")).sum())):
        notes.append(f"Assumed ER-positive: {unknown:,} patients whose ER status is unknown.")
    return notes


def inputs_for(cohort: "Cohort", model: Model) -> dict[str, np.ndarray]:
    """The model's inputs, with a value for each patient. Uncounted nodes get a typical count."""
    columns = _completed(cohort, model)
    return {item.column: np.broadcast_to(item.checked(columns), len(cohort)) for item in model.inputs}


def uncounted_for(cohort: "Cohort", model: Model) -> np.ndarray:
    """Whose nodes the model needs as a count, though they are known only to be positive."""
    if not _counts_nodes(model):
        return np.zeros(len(cohort), bool)
    return np.isnan(cohort.numbers("nodes", np.nan)) & (cohort.flags("node_positive") == 1)


def unusable_for(cohort: "Cohort", model: Model) -> dict[str, np.ndarray]:
    """The patients whom the model cannot describe, under the first reason that holds."""
    columns = _completed(cohort, model)
    read = [item.column for item in model.inputs] + ["er"] * model.er_positive_only
    names = {str(name).lower() for name in columns}
    for name in read + ["chemotherapy"] * model.takes_chemotherapy:
        if name not in columns and f"{name} (file)" in names:
            raise InputError(
                f"The model {model.name} uses {name}, but that column holds codes that were not "
                "understood. Say in a mapping what each means, or remove the column."
            )
    needed = [item.column for item in model.inputs if item.default is None or item.column in columns]
    if absent := [column for column in needed if column not in columns]:
        raise InputError(
            f"The model {model.name} needs the column {', '.join(absent)}, which this cohort lacks. "
            "Name it in a mapping, or use another model."
        )
    negative = cohort.flags("er") == 0 if model.er_positive_only else np.zeros(len(cohort), bool)
    missing = columns[needed].isna().any(axis=1).to_numpy() & ~negative
    unknown = np.isnan(sum(_given(cohort, model).values(), np.zeros(len(cohort)))) & ~negative & ~missing
    return {
        f"with ER-negative cancer, which {model.name} does not describe": negative,
        "with a missing covariate": missing,
        "whose treatment is unknown": unknown,
    }


def complete_for(cohort: "Cohort", model: Model) -> np.ndarray:
    """Which patients the model can describe."""
    return ~np.any(list(unusable_for(cohort, model).values()), axis=0)


def _schedule(cohort: "Cohort") -> Episodes:
    return USUAL_THERAPY if cohort.assumed_therapy is None else cohort.assumed_therapy


def _given(cohort: "Cohort", model: Model) -> dict[str, np.ndarray]:
    """The yes-or-no columns that stand for a schedule in this model."""
    wanted = {
        "hormone_therapy": model.takes_therapy and cohort.therapy is None and bool(_schedule(cohort)),
        "chemotherapy": model.takes_chemotherapy,
    }
    covariates = {item.column for item in model.inputs}
    flags = {name: cohort.flags(name) for name in wanted if wanted[name] and name not in covariates}
    return {name: flag for name, flag in flags.items() if not np.isnan(flag).all()}


def _completed(cohort: "Cohort", model: Model) -> pd.DataFrame:
    """The columns, with the nodes that node_positive stands for."""
    if "node_positive" not in cohort.columns or not _counts_nodes(model):
        return cohort.columns
    counts, frequencies = cohort.spreads.positive_nodes
    typical = np.expm1(np.average(np.log1p(counts), weights=frequencies)).round()
    return cohort.columns.assign(nodes=cohort.numbers("nodes", typical * cohort.flags("node_positive")))


def _counts_nodes(model: Model) -> bool:
    return any(item.column == "nodes" and not item.levels for item in model.inputs)


def _no_schedule(model: Model) -> str:
    if any(covariate.target == "therapy" for covariate in model.covariates):
        return (
            "A covariate on therapy changes the slowing during therapy, so it needs therapy dates, which "
            "this cohort lacks. Put it on seeding, or say which schedule to assume, such as 0-5."
        )
    return (
        f"This cohort has no therapy dates, and the model {model.name} has a therapy effect. Say which "
        "schedule to assume for everyone, such as 0-5 or none, or use a model without one, "
        "such as cahres."
    )
