"""How well each model predicts several cohorts, with its scores pooled."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from nhmodel.report.parts.chart import GREY, Axis, Chart, Line, Mark, Points
from nhmodel.report.parts.content import Block, Table, Text
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.wording import counted, percent, shortened, with_interval
from nhmodel.report.validation import charts
from nhmodel.report.validation.scores import describe_inputs, limits, scored_at
from nhmodel.validation.pooling import PooledValidation

QUESTION = "How well does each model predict these cohorts?"

_SCORES = {  # each one's heading, decimals, and value for chance or for perfect calibration
    "harrell_c": ("Harrell's C", 3, 0.5),
    "auc": ("AUC", 3, 0.5),
    "event_ratio": ("Events, observed ÷ predicted", 2, 1),
    "calibration_slope": ("Calibration slope", 2, 1),
}
_POOLING = (
    "Scores are pooled by random effects: C and the AUC on the logit scale, and ratios on the log scale. "
    "With few cohorts the intervals are wide, since the spread between cohorts is then hardly known. A "
    "cohort that a model is known to have been fitted to is shown, but not pooled."
)
_OTHER_EVENT = " ≠ It does not predict the event that the cohort counts."
_DIFFERENT = "Compare only rows that are among the same women."


def pooled_report(result: PooledValidation, in_detail: Sequence[str] = ()) -> Report:
    """Pooled scores and each cohort's, with forest plots for the models `in_detail`, or for all."""
    names = result.pooled.model.unique().tolist()
    in_detail = [name for name in dict.fromkeys(in_detail) if name in names] or names
    forests = [
        _forest(result, name, score)
        for name in in_detail
        for score in ("harrell_c", "event_ratio")
        if ((result.pooled.model == name) & (result.pooled.score == score)).any()
    ]
    blocks: list[Block] = [_pooled(result), *forests, _by_cohort(result), _spread(result), *_notes(result)]
    first = result.first
    return Report(
        question=QUESTION,
        answer=_answer(result),
        labels=[f"Cohort: {cohort.label}, with {cohort.endpoint}" for cohort in result.cohorts],
        inputs={"Scored at": scored_at(first)} | ({"Split by": result.by} if result.by else {}),
        warnings=result.warnings,
        blocks=blocks,
        limits=[_POOLING, *limits(first)],
        data=lambda: pd.concat([result.pooled.assign(cohort="pooled"), result.scores], ignore_index=True),
    )


def _answer(result: PooledValidation) -> str:
    ranked = result.pooled[result.pooled.score == "harrell_c"]
    if ranked.empty:
        return "No model could be scored on two cohorts that it was not fitted to, so nothing is pooled."
    most = ranked[ranked.patients == ranked.patients.max()]
    best = most.loc[most.estimate.idxmax()]
    others = " Other models were pooled over different women." * (len(most) < len(ranked))
    ratio = result.pooled[(result.pooled.model == best.model) & (result.pooled.score == "event_ratio")]
    events = "".join(f" Its observed ÷ predicted events are {_cell(row)}." for row in ratio.itertuples())
    return (
        f"Pooled over {counted(best.cohorts, 'cohort')} and {counted(best.patients, 'patient')}, "
        f"{'the highest ' * (len(most) > 1)}Harrell's C is {_cell(best)}, for {best.model}.{events}{others}"
    )


def _pooled(result: PooledValidation) -> Table:
    columns = _score_columns(result.pooled, ["model"])
    first = result.pooled.drop_duplicates("model")
    status = result.scores.drop_duplicates("model").set_index("model").status
    other = {*result.scores.model[result.scores.endpoint_matches.eq(False)]} & {*first.model}
    return Table(
        "Pooled scores",
        {
            "Model": [f"{name} ({status[name]}){' ≠' * (name in other)}" for name in first.model],
            "Among": first.among.tolist(),
            "Cohorts": first.cohorts.tolist(),
            "Patients": first.patients.tolist(),
        }
        | columns,
        caption=f"With 95% intervals. {_DIFFERENT}{_OTHER_EVENT * bool(other)}",
    )


def _by_cohort(result: PooledValidation) -> Table:
    rows = result.scores[result.scores.score.isin(_SCORES)]
    first = rows.drop_duplicates(["cohort", "model"])
    columns = {
        "Model": [
            f"{row.model}{' ≠' * (not row.endpoint_matches)}{' †' * row.in_sample}"
            for row in first.itertuples()
        ],
        "Cohort": first.cohort.tolist(),
        "Among": first.among.tolist(),
        "Patients": first.scored.tolist(),
    }
    flags = _OTHER_EVENT * (not first.endpoint_matches.all())
    flags += " † Scored on the patients that it was fitted to." * bool(first.in_sample.any())
    return Table(
        "Scores in each cohort",
        columns | _score_columns(rows, ["cohort", "model"]),
        caption=_DIFFERENT + flags,
    )


def _spread(result: PooledValidation) -> Table:
    rows = list(result.pooled.itertuples())
    ranges = [
        "–" if pd.isna(row.prediction_lower) else f"{row.prediction_lower:.3g} to {row.prediction_upper:.3g}"
        for row in rows
    ]
    return Table(
        "Spread between cohorts",
        {
            "Model": [row.model for row in rows],
            "Score": [_SCORES[row.score][0] for row in rows],
            "Cohorts": [row.cohorts for row in rows],
            "I²": [percent(row.i_squared, 0) for row in rows],
            "95% range in a new cohort": ranges,
        },
        caption="I² is the share of the variation that is not chance. A range takes three cohorts.",
        folded=True,
    )


def _score_columns(rows: pd.DataFrame, keys: list[str]) -> dict[str, list[str]]:
    cells = {(*(getattr(row, key) for key in keys), row.score): _cell(row) for row in rows.itertuples()}
    return {
        heading: [cells.get((*key, score), "–") for key in rows[keys].drop_duplicates().to_numpy()]
        for score, (heading, *_) in _SCORES.items()
        if (rows.score == score).any()
    }


def _cell(row: Any) -> str:
    return with_interval(row.estimate, row.lower, row.upper, decimals=_SCORES[row.score][1])


def _forest(result: PooledValidation, model: str, score: str) -> Chart:
    own, pooled = (
        table[(table.model == model) & (table.score == score) & (table.lower < table.upper)]
        for table in (result.scores, result.pooled)
    )
    heading, _, mark = _SCORES[score]
    look, places = charts.style(result.pooled.model.unique().tolist().index(model)), range(len(own), 0, -1)
    shared = f"{result.cohorts[0].name}, " * (len(result.cohorts) == 1)
    names = [f"{row.cohort.removeprefix(shared)}{' †' * row.in_sample}" for row in own.itertuples()]
    marks: list[Mark] = [
        Line(f"{mark:g}", [mark, mark], [-0.6, len(own) + 0.6], colour=GREY, dash="dashed", width=1.5),
        Points(names, own.estimate, list(places), (own.lower, own.upper), colour=look["colour"]),
        Points(
            "Pooled", pooled.estimate, [0], (pooled.lower, pooled.upper), None, look["colour"], "diamond", 14
        ),
    ]
    ticks = {float(place): shortened(name, 28) for place, name in zip(places, names, strict=True)}
    return Chart(
        f"{model}: {heading}",
        Axis(heading, log=score == "event_ratio"),
        Axis("", (-0.6, len(own) + 0.6), ticks=ticks | {0.0: "Pooled"}),
        marks,
        caption="With 95% intervals." + " † Fitted to, and not pooled." * bool(own.in_sample.any()),
        half=True,
        height=110 + 30 * len(own),
    )


def _notes(result: PooledValidation) -> list[Text]:
    cohorts, assumed, skipped = [], [], dict[str, list[str]]()
    for label, each in result.validations.items():
        counts = [f"{name}: {text}." for name, text in describe_inputs(each).items() if name != "Scored at"]
        cohorts.append(" ".join([f"{label}.", *counts, *each.notes]))
        assumed += [f"{row.model} in {label}: {row.notes}" for row in each.models.itertuples() if row.notes]
        for name, reason in each.skipped.items():
            skipped.setdefault(f"{name}: {reason}", []).append(label)
    absent = [f"{label}: {reason}" for label, reason in result.skipped.items()] + [
        text if len(labels) == len(result.validations) else f"In {'; '.join(labels)}: {text}"
        for text, labels in skipped.items()
    ]
    texts = [
        Text("The cohorts", items=cohorts),
        Text("What was assumed", items=assumed, folded=True),
        Text("Not scored", items=absent, tone="note"),
    ]
    return [text for text in texts if text.items]
