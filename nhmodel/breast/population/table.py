"""Predictions for many patients, as one table."""

from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.treatment import MAX_YEARS
from nhmodel.breast.population.chances import Chances, with_limits
from nhmodel.breast.population.notes import notes_on
from nhmodel.breast.population.patients import Patients
from nhmodel.breast.predict import caveats
from nhmodel.breast.predict.curves import checked_years
from nhmodel.breast.predict.prediction import labelled
from nhmodel.errors import InputError, checked_number
from nhmodel.plurals import counted

_AT_ONCE = 200_000  # patients, whose stacks are held together


def predict_table(model: Model, patients: Patients, years: Any, given_years: float) -> pd.DataFrame:
    """`predict` for each patient. One whom it cannot answer keeps her rows, empty, with the `problem`."""
    times, given = checked_years(years), checked_given(given_years)
    patients = described(patients, patients.cohort.unusable_for(model))
    cohort, usable = patients.cohort, np.flatnonzero(patients.problems == "")
    free = np.full((3, len(patients.ids), len(times)), np.nan)
    for first in range(0, len(cohort), _AT_ONCE):
        rows = slice(first, first + _AT_ONCE)
        chances = Chances(model, cohort.subset(rows))
        then = chances.at(given)
        for place, year in enumerate(times):
            ratio = (chances.at(year) if year > given else then) / then
            free[:, usable[rows], place] = with_limits(ratio)
    table = labelled(
        model,
        id=patients.ids.repeat(len(times)),
        years=np.tile(times, len(patients.ids)),
        **dict(zip(("metastasis_free", "lower", "upper"), free.reshape(3, -1), strict=True)),
    )
    if patients.left_out:
        table["problem"] = patients.problems.repeat(len(times))
    table.attrs["notes"] = [
        *(f"No prediction for {counted(count, 'row')}: {why}." for why, count in patients.left_out.items()),
        *notes_on(model, cohort, times.max()),
        *_on_therapy(model, cohort),
    ]
    return table


def checked_given(years: Any) -> float:
    return checked_number(years, "The time already free of metastasis", 0, MAX_YEARS, "years")


def described(patients: Patients, reasons: dict[str, np.ndarray]) -> Patients:
    """The patients less those whom `reasons` mark, if any remain."""
    if np.any(list(reasons.values()), axis=0).all():
        why = "; ".join(f"{rows.sum():,} {reason}" for reason, rows in reasons.items() if rows.any())
        raise InputError(
            f"No patient is left for this model: {why}. Check those columns, or use another model."
        )
    return patients.without(reasons)


def _on_therapy(model: Model, cohort: Cohort) -> list[str]:
    if (therapy := cohort.therapy) is None or not therapy.given:
        return []
    if not model.takes_therapy:
        return [f"The model {model.name} has no therapy effect, so the therapy dates change nothing."]
    notes = ["Therapy is as the table gives it. Where its record ends with follow-up, none is assumed after."]
    if count := int(untested_schedules(model, cohort).sum()):
        what = f"a break or delay of over 3 months, or a course of under a year, as {count:,} here had"
        notes.append(caveats.UNTESTED.format(what, model.name))
    return notes


def untested_schedules(model: Model, cohort: Cohort) -> np.ndarray:
    """Whom `caveats.untested` would name, for everyone at once."""
    if not (model.eliminates and cohort.therapy and cohort.therapy.given):
        return np.zeros(len(cohort), bool)
    treatment = cohort.treatment_for(model)
    start, stop = treatment.therapy.start, treatment.therapy.stop
    ready = np.fmax.reduce(treatment.chemotherapy.stop, axis=1, initial=0)
    waits = start - np.column_stack([ready, stop[:, :-1]])
    length = np.nansum(stop - start, axis=1)
    short = (length > 0) & (length < caveats.SHORTEST_COURSE_YEARS)
    return (waits > caveats.LONGEST_BREAK_YEARS + 1e-9).any(axis=1) | short
