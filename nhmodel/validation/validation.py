"""How well each model predicts a cohort: who is scored, and beside which other models."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.errors import InputError
from nhmodel.stats.mle import Progress
from nhmodel.validation.predictor import ER_NEGATIVE, Predictions, Predictor, Reasons
from nhmodel.validation.predictors import ModelChoice
from nhmodel.validation.request import Request
from nhmodel.validation.result import EVERYONE, Validation
from nhmodel.validation.scoring import Scored, check_followed, score

SCORED_APART = "Scored separately"
_NO_VALUE = "with no value for "


class _Entry(NamedTuple):
    predictor: Predictor
    reasons: Reasons
    usable: np.ndarray  # which patients it predicted
    predicted: Predictions


def validate(
    cohort: Cohort,
    models: ModelChoice | Iterable[ModelChoice] | None = None,
    years: float = 5,
    given_years: float = 0,
    assume_therapy: Any = None,
    progress: Progress | None = None,
    *,
    predictions: str | Sequence[str] = (),
    competing_death: bool = False,
    since_2000: bool | None = None,
) -> Validation:
    """Score models on the same patients. By default, every built-in one that fits the cohort's columns.

    A model is oxford, npi, cts5, predict, stockholm, cahres, metabric or synthesis, a model file's path, or a
    model. One that does not fit is listed in `skipped`, with the reason. One for ER-positive cancer alone, or
    for death, costs the others no patients: it is scored beside them in one of the result's `parts`.

    `assume_therapy`, such as [(0, 5)], is the schedule planned for the treated. `predictions` names columns
    of your own: a risk by `years` as "COLUMN", or "percent:COLUMN", "survival:COLUMN" or "score:COLUMN".
    `competing_death` scores the risk of the event before death, from death_years and death. `since_2000` says
    when all were diagnosed, for a cohort with no such column.

    >>> import nhmodel as nh
    >>> scores = validate(nh.load_gbsg2(), ["oxford", "npi"]).scores
    >>> scores[scores.score == "harrell_c"].set_index("model").estimate.round(3).to_dict()
    {'oxford as treated': 0.664, 'oxford untreated': 0.671, 'NPI': 0.659}
    """
    options = (assume_therapy, predictions, competing_death, since_2000)
    return validate_as(Request.of(cohort, models, years, given_years, *options), progress)


def validate_as(request: Request, progress: Progress | None = None) -> Validation:
    """`validate`, with its arguments as one object."""
    report = progress or (lambda fraction, message: None)
    positions, unfollowed = _followed(request)
    cohort = request.patients.subset(positions)
    entries, skipped = _predict_all(request, cohort, report)
    sections: list[Validation] = []
    guests: list[_Entry] = []
    for hosts in _sections(entries):
        report(0.7 + 0.1 * len(sections), "Comparing with the outcomes")
        present, on_deaths = [*guests, *hosts], hosts[0].predictor.on_deaths
        rows = _common(present)
        left_out = unfollowed | _left_out(present)
        try:
            scored = [Scored(e.predictor, e.predicted.among(rows[e.usable]), True) for e in guests]
            scored += [Scored(e.predictor, _afresh(e, cohort, rows, request)) for e in hosts if rows.any()]
            among = _among(left_out, on_deaths, bool(sections))
            sections.append(score(request, scored, positions[rows], among, left_out, on_deaths))
        except InputError as error:
            if not sections:
                raise
            skipped |= {entry.predictor.name: str(error) for entry in hosts}
        else:
            guests = present
    result = sections[0].with_parts(sections[1:])
    return replace(result, skipped=skipped, warnings=(*result.warnings, *_on_parts(result)))


def _followed(request: Request) -> tuple[np.ndarray, dict[str, int]]:
    """The positions of those who were under observation, free of the event, when the prediction is made."""
    cohort, given = request.patients, request.given_years
    ended, entry = cohort.followup_years <= given, cohort.entry_years
    late = (entry > given) & ~ended
    if late.any() and (ended | late).all():
        raise InputError(
            f"Nobody was under observation at year {given:g}: entry_years is {entry[late].min():g} or later. "
            f"Score those already free of the event at a later year, such as {np.median(entry[late]):.3g}."
        )
    kept = np.flatnonzero(~ended & ~late)
    check_followed(cohort.followup_years[kept], cohort.metastasis[kept], request.years)
    early = f"not followed, free of the event, past year {given:g}"
    counts = {
        early if given else "with no follow-up after diagnosis": int(ended.sum()),
        f"who entered after year {given:g}": int(late.sum()),
    }
    return kept, {reason: count for reason, count in counts.items() if count}


def _predict_all(request: Request, cohort: Cohort, report: Progress) -> tuple[list[_Entry], dict[str, str]]:
    entries, skipped, chosen = [], {}, request.predictors()
    for done, predictor in enumerate(chosen):
        report(0.7 * done / len(chosen), f"Predicting with {predictor.name}")
        try:
            reasons = predictor.unusable(cohort, request.task)
            usable = ~np.any([np.zeros(len(cohort), bool), *reasons.values()], axis=0)
            if not usable.any():
                why = " or ".join(reason for reason, rows in reasons.items() if rows.any())
                raise InputError(f"It can predict for none of the patients: all are among those {why}.")
            predicted = predictor.predict(cohort if usable.all() else cohort.subset(usable), request.task)
            entries.append(_Entry(predictor, reasons, usable, predicted))
        except InputError as error:
            skipped[predictor.name] = str(error)
    if not entries:
        why = " ".join(f"{name}: {reason}" for name, reason in skipped.items())
        raise InputError(f"No model fits this cohort. {why}")
    return entries, skipped


def _sections(entries: Sequence[_Entry]) -> list[list[_Entry]]:
    """Models for all women; those for ER-positive ones that would cost them patients; and those for death."""
    on_event = [entry for entry in entries if not entry.predictor.on_deaths]
    shared = _common([entry for entry in on_event if not entry.predictor.er_positive_only])
    sections: list[list[_Entry]] = [[], [], []]
    for entry in entries:
        sections[2 if entry.predictor.on_deaths else int((shared & ~entry.usable).any())].append(entry)
    return [section for section in sections if section]


def _common(entries: Sequence[_Entry]) -> np.ndarray:
    return np.logical_and.reduce([entry.usable for entry in entries])


def _afresh(entry: _Entry, cohort: Cohort, rows: np.ndarray, request: Request) -> Predictions:
    """Predicted again if others cost it patients, so that its notes count only those who are scored."""
    if np.array_equal(entry.usable, rows):
        return entry.predicted
    return entry.predictor.predict(cohort.subset(rows), request.task)


def _left_out(entries: Sequence[_Entry]) -> dict[str, int]:
    """Each patient once: first for her ER status, then for missing values, then for anything else."""
    reasons: Reasons = {}
    for reason, rows in (pair for entry in entries for pair in entry.reasons.items() if pair[1].any()):
        reasons[reason] = rows | reasons.get(reason, False)
    gaps = {r.removeprefix(_NO_VALUE): reasons.pop(r) for r in list(reasons) if r.startswith(_NO_VALUE)}
    first = {ER_NEGATIVE: reasons.pop(ER_NEGATIVE)} if ER_NEGATIVE in reasons else {}
    if gaps:
        first[_NO_VALUE + " or ".join(gaps)] = np.any(list(gaps.values()), axis=0)
    counts, gone = {}, np.zeros(len(entries[0].usable), bool)
    for reason, rows in (first | reasons).items():
        counts[reason], gone = int((rows & ~gone).sum()), gone | rows
    return {reason: count for reason, count in counts.items() if count}


def _among(left_out: dict[str, int], on_deaths: bool, apart: bool) -> str:
    fewer = "women with further inputs" if apart and not on_deaths else EVERYONE
    return ("ER-positive women" if ER_NEGATIVE in left_out else fewer) + ", on death" * on_deaths


def _on_parts(result: Validation) -> list[str]:
    """That a part's scores are of other women, and its own warnings."""
    warnings = []
    for part in result.parts:
        own = [text for text in part.warnings if text not in result.warnings]
        warnings += [
            f"{SCORED_APART}, among {part.among} ({part.patients:,}): {', '.join(result.scored_in(part))}. "
            "To compare, use the other models' scores among the same women.",
            *(f"Among {part.among}: {text}" for text in own),
        ]
    return warnings
