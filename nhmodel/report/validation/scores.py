"""How well each model predicts a cohort."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from nhmodel.breast.cohort.deaths import records_deaths
from nhmodel.report.parts.content import Block, Table, Text
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.wording import counted, fixed, percent, with_interval, with_intervals
from nhmodel.report.validation import charts
from nhmodel.validation.caveats import DEATH_CENSORS, DEATH_COMPETES, LIMITS
from nhmodel.validation.predictor import DEATH
from nhmodel.validation.result import EVERYONE, TABLES, Validation
from nhmodel.validation.validation import SCORED_APART

QUESTION = "How well does each model predict this cohort?"

_OWN = ", on its own patients"
_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5)


def validation_report(result: Validation, grouped: Sequence[str] = ()) -> Report:
    """Every model's scores and calibration, with bars and risk groups for those in `grouped`, or for all."""
    names, (main, *parts) = result.models.model.tolist(), result.sections
    grouped = [name for name in dict.fromkeys(grouped) if name in names] or names
    blocks = _evidence(main, [name for name in result.scored_in(main) if name in grouped])
    for part in parts:
        own = _evidence(
            part, [name for name in result.scored_in(part) if name in grouped], result.scored_in(part)
        )
        blocks += [_introduction(part, result), *(replace(b, title=f"{b.title} ({part.among})") for b in own)]
    on_death = ", except where a title says death" * any(part.endpoint == DEATH for part in parts)
    return Report(
        question=QUESTION,
        answer="\n".join([_answer(main), *(_on_part(part, result.scored_in(part)) for part in parts)]),
        labels=[f"Cohort: {result.cohort_label}", f"Its event: {result.endpoint}{on_death}"],
        inputs=describe_inputs(result),
        warnings=[
            text for text in result.warnings if not text.startswith(SCORED_APART)
        ],  # as the answer says
        blocks=[*blocks, _models(result), *_skipped(result), *_details(main)],
        limits=limits(result),
        data=lambda: _numbers(result),
    )


def describe_inputs(result: Validation) -> dict[str, str]:
    whom = f" {result.among.removesuffix(', on death')}" * (not result.among.startswith(EVERYONE))
    inputs = {
        "Scored at": scored_at(result),
        "Patients": f"{result.patients:,}{whom}, with {counted(result.events, 'event')} in all",
    }
    inputs |= {"Weighted by": "case_weight"} if result.request.cohort.weighted else {}
    return inputs | ({"Left out": _left_out(result)} if result.left_out else {})


def scored_at(result: Validation) -> str:
    given = f", among those free of the event at year {result.given_years:g}" if result.given_years else ""
    return f"year {result.years:g}{given}{', with death competing' * result.request.competing_death}"


def limits(result: Validation) -> list[str]:
    if result.request.competing_death:
        return [*LIMITS, DEATH_COMPETES]
    offer = " This cohort records deaths, so death can compete instead." * records_deaths(
        result.request.cohort
    )
    return [*LIMITS, DEATH_CENSORS + offer]


def _evidence(section: Validation, grouped: Sequence[str], apart: Sequence[str] = ()) -> list[Block]:
    """The tables and charts of one set of women. A part, of the models `apart`, has only the main ones."""
    blocks: list[Block] = [_scores(section)]
    if len(section.calibration):
        blocks += [charts.calibration(section, apart or grouped), charts.decision_curves(section)]
        blocks += [_calibration_scores(section)]
    blocks += [] if apart else [charts.auc_over_time(section)]
    blocks += [charts.risk_groups(section, name, half=len(grouped) > 1) for name in grouped]
    filled = section.groups[section.groups.model.isin(grouped) & (section.groups.patients > 0)]
    return [*blocks, *([_groups(section, filled, "By risk group", folded=False)] if grouped else [])]


def _introduction(part: Validation, result: Validation) -> Text:
    names = ", ".join(result.scored_in(part))
    why = (
        f"{names}: scored on {DEATH}. The other models predict something else, so they are only ranked."
        if part.endpoint == DEATH
        else f"{names}: scored on these women alone. The other models are scored again, on the same women."
    )
    counts = f"There are {part.patients:,}, with {counted(part.events, 'event')} in all."
    left_out = f" Left out: {_left_out(part)}." * bool(part.left_out)
    return Text(f"Among {part.among}", [why, counts + left_out], tone="note")


def _state(result: Validation) -> str:
    return "alive" if result.endpoint == DEATH else "free of the event"


def _left_out(result: Validation) -> str:
    return "; ".join(f"{count:,} {reason}" for reason, count in result.left_out.items())


def _answer(result: Validation) -> str:
    observed = _cell(result.scores, result.estimator, "event_free", unit="%", scale=100, decimals=1)
    whom = "those" if result.among.startswith(EVERYONE) else "the ER-positive women"
    among = f" of {whom}" * (whom != "those" or bool(result.given_years))
    among += f" free at year {result.given_years:g}" * bool(result.given_years)
    state = f"were free of {result.endpoint} at"
    if result.endpoint == DEATH:
        state = "were alive at"
    elif result.request.competing_death:
        state = f"had no {result.endpoint}, alive or dead, by"
    opening = f"In {result.cohort_label}, {observed}{among} {state} year {result.years:g}."
    return " ".join(filter(None, (opening, _on_ranking(result), _on_calibration(result.scores))))


def _on_part(part: Validation, names: Sequence[str]) -> str:
    own = set(part.models.model[part.models.in_sample])
    figures = " ".join(
        f"{name}{(_OWN + ',') * (name in own)} has a C of {_cell(part.scores, name, 'harrell_c')}, and "
        f"observed ÷ predicted events of {_cell(part.scores, name, 'event_ratio', decimals=2)}."
        for name in names
    )
    return f"Scored separately, among {part.patients:,} {part.among}: {figures}"


def _on_ranking(result: Validation) -> str:
    ranked = result.scores[result.scores.score == "harrell_c"].dropna(subset="estimate")
    if ranked.empty:
        return ""
    best, gaps = ranked.loc[ranked.estimate.idxmax()], result.differences
    which = "The highest Harrell's C" if len(ranked) > 1 else "Harrell's C"
    own = _OWN * bool(best.in_sample)
    tied = ((gaps.model == best.model) & (gaps.score == "harrell_c") & (gaps.lower <= 0)).any()
    lead = f"; its lead over {result.reference} could be chance" * bool(tied)
    return f"{which} is {_cell(ranked, best.model, 'harrell_c')}, for {best.model}{own}{lead}."


def _on_calibration(scores: pd.DataFrame) -> str:
    """A model agrees only if both its ratios do: near certainty, either alone can hide a large miss."""
    ratios = scores[scores.score.isin(("calibration_ratio", "event_ratio"))].dropna(subset="lower")
    if ratios.empty:
        return ""
    missing = set(ratios.model[(ratios.lower > 1) | (ratios.upper < 1)])
    models = ratios[~ratios.model.isin(missing)].drop_duplicates("model")
    if agreeing := [row.model + _OWN * row.in_sample for row in models.itertuples()]:
        return f"The predicted number of events is within chance of the observed for {'; '.join(agreeing)}."
    return "Every model's mean prediction misses the observed share by more than chance."


def _scores(result: Validation) -> Table:
    models = result.models
    columns = {
        "Model": [f"{row.model} ({row.status}){' †' * row.in_sample}" for row in models.itertuples()],
        "Predicts": [f"{row.endpoint}{'' if row.endpoint_matches else ' ≠'}" for row in models.itertuples()],
        "Harrell's C": _column(result.scores, models.model, "harrell_c"),
        f"AUC at year {result.years:g}": _column(result.scores, models.model, "auc"),
    }
    if len(models) > 1:
        columns[f"C minus that of {result.reference}"] = _column(
            result.differences, models.model, "harrell_c"
        )
    flags = "" if models.endpoint_matches.all() else " ≠ Not the event that the cohort counts."
    flags += " † Scored on the patients that it was fitted to." if models.in_sample.any() else ""
    caption = (
        "With 95% intervals. 0.5 is chance, and 1 is perfect. C uses all follow-up, with patients ranked by "
        f"their risk at year {result.years:g}.{flags}"
    )
    return Table("Ranking", columns, caption=caption)


def _calibration_scores(result: Validation) -> Table:
    names, scores = [*dict.fromkeys(result.calibration.model), result.estimator], result.scores
    own = set(result.models.model[result.models.in_sample])
    return Table(
        f"Calibration and accuracy at year {result.years:g}",
        {
            "Model": [f"{name}{' †' * (name in own)}" for name in names[:-1]]
            + [f"Observed ({charts.estimator(result)})"],
            _state(result).capitalize(): _column(
                scores, names, "event_free", unit="%", scale=100, decimals=1
            ),
            "Calibration ratio": _column(scores, names, "calibration_ratio"),
            "Events, observed ÷ predicted": _column(scores, names, "event_ratio", decimals=2),
            "Calibration slope": _column(scores, names, "calibration_slope", decimals=2),
            "ICI (points)": _column(scores, names, "ici", scale=100, decimals=1),
            "Brier score": _column(scores, names, "brier"),
        },
        caption="The calibration ratio is predicted ÷ observed freedom from the event: above 1 is too "
        "optimistic. A slope below 1 means that predictions are too extreme. The integrated calibration "
        "index (ICI) is the mean gap between predicted risk and the smooth calibration curve; it needs "
        "enough events and distinct predictions. The Brier score is weighted for censoring, and lower is "
        "better. A useful model beats the last row's, which is that of giving everyone the observed share.",
    )


def _groups(result: Validation, rows: pd.DataFrame, title: str, folded: bool) -> Table:
    observed = [
        "not estimable"
        if pd.isna(row.observed)
        else with_interval(row.observed, row.lower, row.upper, "%", scale=100)
        for row in rows.itertuples()
    ]
    return Table(
        f"{title}: {_state(result)} at year {result.years:g}",
        {
            "Group": [f"{row.model}: {row.group}" for row in rows.itertuples()],
            "Observed": observed,
            "Predicted": [percent(share) for share in rows.predicted],
            "Patients": rows.patients.tolist(),
            "Events": rows.events.tolist(),
            "Still followed": rows.at_risk.tolist(),
        },
        caption="A share is not estimable where nobody in the group was followed that long.",
        folded=folded,
    )


def _models(result: Validation) -> Text:
    items = [f"{row.model}: from {row.population}. {row.notes}".strip() for row in result.models.itertuples()]
    return Text("Whom each model describes, and what was assumed", result.notes, items=items)


def _skipped(result: Validation) -> list[Text]:
    items = [f"{name}: {reason}" for name, reason in result.skipped.items()]
    return [Text("Not scored", items=items, tone="note")] if items else []


def _details(result: Validation) -> list[Table]:
    names, times = result.models.model, result.over_time.groupby("years")
    tables = [
        Table(
            f"{title} by year",
            {"Model": names.tolist()}
            | {f"Year {year:.3g}": _column(rows, names, score) for year, rows in times},
            folded=True,
        )
        for title, score in (("AUC", "auc"), ("Brier score", "brier"))
    ]
    known = Table(
        "Scores among those of known status",
        {
            "Model": names.tolist(),
            "AUC": _column(result.scores, names, "auc_known_status"),
            "Brier score": _column(result.scores, names, "brier_known_status"),
        },
        caption=f"As the Oxford paper scored, on the {counted(result.known, 'patient')} whose status at year "
        f"{result.years:g} is known. With short follow-up this gives events too much weight.",
        folded=True,
    )
    bins = (
        [_groups(result, result.calibration, "Calibration groups", folded=True)]
        if len(result.calibration)
        else []
    )
    return [*bins, *_net_benefit(result), _at_risk(result), *tables, known]


def _net_benefit(result: Validation) -> list[Table]:
    rows = result.decision[result.decision.threshold.isin(_THRESHOLDS)]
    columns = {"Flagged by": [*dict.fromkeys(result.calibration.model), "Everyone"]} | {
        f"{threshold:.0%}": [fixed(100 * benefit) for benefit in own.net_benefit]
        for threshold, own in rows.groupby("threshold")
    }
    table = Table("Net benefit per 100 patients, by threshold", columns, folded=True)
    return [table] if len(result.calibration) else []


def _at_risk(result: Validation) -> Table:
    columns: dict[str, list[Any]] = {}
    for year, rows in result.at_risk.groupby("years"):
        columns["Group"] = [f"{row.model}: {row.group}" for row in rows.itertuples()]
        columns[f"Year {year:g}"] = rows.at_risk.tolist()
    return Table("Numbers at risk", columns, folded=True)


def _cell(table: pd.DataFrame, model: str, score: str, **style: Any) -> str:
    return _column(table, [model], score, **style)[0]


def _column(table: pd.DataFrame, models: Any, score: str, decimals: int = 3, **style: Any) -> list[str]:
    rows = table.score.to_numpy() == score
    names, *limits = (table[name].to_numpy()[rows] for name in ("model", "estimate", "lower", "upper"))
    cells = dict(zip(names, with_intervals(limits, decimals=decimals, **style), strict=True))
    return [cells.get(name, "–") for name in models]


def _numbers(result: Validation) -> pd.DataFrame:
    """Every table of every section, one under another."""
    tables = [getattr(section, name).assign(table=name) for section in result.sections for name in TABLES]
    numbers = pd.concat([table for table in tables if len(table)], ignore_index=True)
    return numbers[list(dict.fromkeys(["table", "model", "among", *numbers]))]
