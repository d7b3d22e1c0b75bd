"""Some models, scored on one set of patients and one outcome."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.deaths import deaths
from nhmodel.errors import InputError
from nhmodel.plurals import counted
from nhmodel.validation import caveats, competing, tables
from nhmodel.validation.comparators import NPI
from nhmodel.validation.observed import Observed
from nhmodel.validation.predictor import DEATH, Predictions, Predictor
from nhmodel.validation.predictors import NO_MODEL, NO_MODEL_COMPETING
from nhmodel.validation.request import Request
from nhmodel.validation.result import Validation

_FLAGS = ["model", "status", "endpoint", "endpoint_matches", "in_sample"]


class Scored(NamedTuple):
    """A model's predictions for the patients who are scored. A `guest` was first scored on others."""

    predictor: Predictor
    predicted: Predictions
    guest: bool = False


def score(
    request: Request,
    entries: Sequence[Scored],
    rows: np.ndarray,
    among: str,
    left_out: dict[str, int],
    on_deaths: bool,
) -> Validation:
    """`rows` are the patients' positions in the cohort."""
    cohort, whole, horizon = request.patients.subset(rows), request.whole or request.cohort, request.years
    competes, endpoint = request.competing_death and not on_deaths, DEATH if on_deaths else cohort.endpoint
    when = request.given_years, request.times
    observed = Observed.of_deaths(cohort, *when) if on_deaths else Observed.of(cohort, *when, competes)
    check_followed(observed.years, observed.event, horizon, " with every input")
    alive = competing.chance_alive(cohort, observed, request.task.with_start) if competes else None
    entries = [
        entry._replace(predicted=_as_scored(entry, alive, on_deaths, request.steps)) for entry in entries
    ]

    names, last = [entry.predictor.name for entry in entries], observed.outcomes[-1]
    reference, estimator = (
        NPI.name if NPI.name in names else names[0],
        NO_MODEL_COMPETING if competes else NO_MODEL,
    )
    models = pd.DataFrame(
        [_described(entry, whole, endpoint, horizon) | {"among": among} for entry in entries]
    )
    by_model = _rows(entries, observed, reference, estimator)
    frames: Any = {table: _stacked(by_model, table, among) for table in tables.COLUMNS}
    flagged = frames["scores"].drop(columns="among").merge(models[_FLAGS], how="left")
    frames["scores"] = flagged.assign(scored=len(rows), among=among)
    hosts = [entry.predictor for entry in entries if not entry.guest]
    counts = int(last.failed.sum()), _followed(observed.years, observed.event, horizon)
    return Validation(
        request=request,
        rows=rows,
        cohort_label=cohort.label,
        among=among,
        endpoint=endpoint,
        estimator=estimator,
        years=horizon,
        given_years=request.given_years,
        patients=len(rows),
        events=int(observed.event.sum()),
        known=len(observed.known_status),
        left_out=left_out,
        skipped={},
        warnings=tuple(caveats.warnings(hosts, whole, endpoint, horizon, *counts)),
        notes=(*cohort.notes, *_notes(cohort, observed, competes)),
        reference=reference,
        models=models,
        **frames,
    )


def check_followed(years: np.ndarray, event: np.ndarray, horizon: float, whom: str = "") -> None:
    if not _followed(years, event, horizon):
        longest = f" The longest follow-up is {years.max():.1f} years." if len(years) else ""
        fewer = ", or fewer models" if whom else ""
        raise InputError(
            f"No patient{whom} was followed, free of the event, to year {horizon:g}.{longest} "
            f"Choose an earlier year{fewer}."
        )


def _followed(years: np.ndarray, event: np.ndarray, horizon: float) -> int:
    return int(np.where(event, years > horizon, years >= horizon).sum())


def _as_scored(entry: Scored, alive: np.ndarray | None, on_deaths: bool, steps: int) -> Predictions:
    """For this outcome, and at the times that are scored."""
    predicted = entry.predicted
    if on_deaths and not entry.predictor.on_deaths:
        predicted = predicted.for_ranking()
    if alive is not None and not entry.predictor.as_given:
        predicted = competing.with_deaths(predicted, alive)
    kept = slice(steps - 1, None, steps)
    return predicted._replace(risk=predicted.risk[:, kept], survival=predicted.survival[:, kept])


def _notes(cohort: Cohort, observed: Observed, competes: bool) -> list[str]:
    notes = []
    if observed.weighted:
        notes.append("Every estimate is weighted by case_weight, with robust errors. Counts are of rows.")
    if competes:
        notes.append(
            "Follow-up ended in death, free of the event, for "
            f"{counted(observed.competing.sum(), 'patient')}."
        )
        if later := int(((deaths(cohort)[1] == 1) & ~observed.event & ~observed.competing).sum()):
            notes.append(f"Another {later:,} died well after their follow-up ended, and stay censored.")
    return notes


def _described(entry: Scored, cohort: Cohort, endpoint: str, years: float) -> dict[str, Any]:
    predictor = entry.predictor
    return {
        "model": predictor.name,
        "status": predictor.status,
        "endpoint": predictor.endpoint,
        "endpoint_matches": caveats.same_endpoint(predictor.endpoint, endpoint),
        "in_sample": caveats.in_sample(predictor, cohort),
        "population": predictor.population,
        "grouped_by": predictor.grouped_by,
        "notes": " ".join([*entry.predicted.notes, *caveats.model_notes(predictor, cohort, years)]),
        "scored": len(entry.predicted.risk),
    }


def _rows(
    entries: Sequence[Scored], observed: Observed, reference: str, estimator: str
) -> dict[str, dict[str, tables.Rows]]:
    """By model, and then by table."""
    scores, rows = {}, {}
    for predictor, predicted, _ in entries:
        scores[predictor.name], rows[predictor.name] = tables.model_tables(
            observed, predicted, predictor.groups
        )
    for name, own in scores.items():
        if name != reference:
            gaps = {score: own[score] - scores[reference][score] for score in ("auc", "harrell_c")}
            rows[name]["differences"] = tables.score_rows(gaps)
    return rows | {estimator: tables.observed_tables(observed)}


def _stacked(by_model: dict[str, dict[str, tables.Rows]], table: str, among: str) -> pd.DataFrame:
    """One table of every model's rows. It has its columns even with no rows."""
    own, columns = (
        {name: rows[table] for name, rows in by_model.items() if table in rows},
        tables.COLUMNS[table],
    )
    if not own:
        return pd.DataFrame(columns=["model", *columns, "among"])
    lengths = [len(rows[columns[0]]) for rows in own.values()]
    joined = {name: np.concatenate([rows[name] for rows in own.values()]) for name in columns}
    return pd.DataFrame({"model": np.repeat(list(own), lengths), **joined, "among": among}, copy=False)
