"""What is assumed of many patients, and where they go beyond what a model knows."""

from collections.abc import Iterator

import numpy as np

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.model.model import Model
from nhmodel.breast.predict import caveats
from nhmodel.plurals import counted


def notes_on(model: Model, cohort: Cohort, last_year: float) -> list[str]:
    notes = [*cohort.notes, *cohort.assumptions_for(model), *caveats.model_caveats(model)]
    if not model.takes_screening:
        notes.append(f"The model {model.name} takes no screening history.")
    notes += beyond_the_model(model, cohort)
    if last_year > model.followup_years:
        notes.append(f"Figures past {model.followup_years:.3g} years are extrapolation for {model.name}.")
    return notes


def beyond_the_model(model: Model, cohort: Cohort) -> Iterator[str]:
    """How many lack the screening history that it takes, or lie outside the ranges that it was fitted to."""
    yield from cohort.unknown_histories(model)
    given = cohort.inputs_for(model)
    ranges = [("diameter_mm", cohort.diameter_mm, model.diameter_range_mm or (0, np.inf))]
    ranges += [(i.column, given[i.column], i.observed_range) for i in model.inputs if not i.levels]
    for column, values, (low, high) in ranges:
        if outside := int(((values < low) | (values > high)).sum()):
            yield (
                f"The model {model.name} was fitted to {column} of {low:.3g} to {high:.3g} only. Outside "
                f"that range here: {counted(outside, 'patient')}."
            )
