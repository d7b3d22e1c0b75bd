"""What one schedule of endocrine therapy gains over another, in a whole cohort."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nhmodel.breast.model.patient import Patient
from nhmodel.breast.population.standardisation import EVERYONE, Standardised
from nhmodel.breast.predict import caveats
from nhmodel.plurals import counted
from nhmodel.report.beside import SideBySide
from nhmodel.report.parts.chart import BLUE, GREEN, ORANGE, Axis, Chart, Line, Points
from nhmodel.report.parts.content import Block, Table, Text
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import describe_carryover, describe_schedule, years_axis
from nhmodel.report.parts.wording import (
    fixed,
    model_label,
    printed_sum,
    with_interval,
    with_intervals,
    year_label,
)
from nhmodel.report.therapy import different_pasts
from nhmodel.visit.caveats import understates_late_risk

QUESTION = "What if everyone in this cohort took longer therapy?"
_MOST_TO_TREAT = 10_000
_MEANING = (
    "Each curve is the mean of the women's own curves, had all of them taken that schedule in full. It is "
    "the model's answer for their tumours: what became of them plays no part."
)


def population_report(*results: Standardised, absent: Sequence[str] = ()) -> Report:
    """One cohort and pair of schedules, by one model or several. `absent` says why another has no answer."""
    first = results[0]
    inputs = {"Schedules": " against ".join(_names(first))}
    inputs |= {f"Carryover in {each.model.name}": describe_carryover(each.model) for each in results}
    if first.given_years:
        inputs["Already free of metastasis"] = f"{first.given_years:g} years"
    shown = SideBySide(tuple(each.model for each in results))
    warnings = [
        *absent,
        *(text for each in results for text in _warnings(each, shown)),
        *different_pasts(first.baseline, first.alternative, first.given_years),
    ]
    limits = [*shown.limits("therapy", warnings), *shown.limits("therapy's source", warnings)]
    return Report(
        question=QUESTION,
        answer="\n".join([*map(_answer, results), *shown.remarks([Patient(20, covariates={"er": 1})])]),
        labels=[*(model_label(each.model) for each in results), f"Cohort: {first.cohort_label}"],
        inputs=inputs,
        warnings=list(dict.fromkeys(warnings)),
        blocks=[
            block
            for each in results
            for block in _blocks(each, f", by {each.model.name}" * (len(results) > 1))
        ],
        limits=list(dict.fromkeys([_MEANING, *limits])),
        data=lambda: pd.concat([each.curves.assign(model=each.model.label) for each in results]),
    )


def _warnings(result: Standardised, shown: SideBySide) -> list[str]:
    model, under = result.model, f"Under {shown.name(result.model)}: " * shown.two
    late = caveats.limits_on(model, "late risk") if understates_late_risk(model, result.largest_mm) else []
    return [*result.warnings, *(under + text for text in late)]


def _names(result: Standardised) -> list[str]:
    return [describe_schedule(result.baseline), describe_schedule(result.alternative)]


def _answer(result: Standardised) -> str:
    row, (first, second) = result.summary().iloc[0], _names(result)
    among = f", among those free of it at year {result.given_years:g}," * bool(result.given_years)
    text = (
        f"By {result.model.name}, of {counted(int(row.patients), 'woman', plural='women')}, the share free "
        f"of {result.model.endpoint} at year {row.years:g}{among} would be {fixed(100 * row.baseline)}% with "
        f"{first} and {fixed(100 * row.alternative)}% with {second}."
    )
    if np.isnan(row.nnt):
        return f"{text} There is no difference by then."
    return (
        f"{text} That is a gain of {_gain(row, ' points')}, and the number needed to "
        f"{'treat' if row.nnt > 0 else 'harm'} is {_to_treat(row)}."
    )


def _gain(row: Any, unit: str = "") -> str:
    gain = printed_sum(100 * row.alternative, -100 * row.baseline)
    return with_interval(gain, min(100 * row.gain_lower, gain), max(100 * row.gain_upper, gain), unit)


def _to_treat(row: Any) -> str:
    """Rounded up, as is usual."""
    if np.isnan(row.nnt):
        return "–"
    least, most = sorted(abs(np.array([row.nnt_lower, row.nnt_upper])))
    if np.isnan(least) or least > _MOST_TO_TREAT:
        return _whole(abs(row.nnt))
    upwards = " or more" if most > _MOST_TO_TREAT else f"–{_whole(most)}"
    return f"{_whole(abs(row.nnt))} ({_whole(least)}{upwards})"


def _whole(women: float) -> str:
    return f"over {_MOST_TO_TREAT:,}" if women > _MOST_TO_TREAT else f"{np.ceil(women):,.0f}"


def _blocks(result: Standardised, by: str) -> list[Block]:
    everyone, table = result.curves[result.curves.group == EVERYONE], result.summary()
    years, grouped = everyone.years.to_numpy(), table.group.nunique() > 1
    x = years_axis(years[-1], years[0])
    shape: dict[str, Any] = {"extrapolated_from": result.model.followup_years, "half": True}

    def line(label: str, column: str, **style: Any) -> Line:
        return Line(
            label,
            years,
            *100 * everyone[[column, f"{column}_lower", f"{column}_upper"]].to_numpy().T,
            **style,
        )

    first, second = _names(result)
    both = [
        line(first, "baseline", colour=ORANGE, dash="dashed", key=first),
        line(second, "alternative", colour=BLUE, key=second),
    ]
    return [
        Chart(
            f"The whole cohort{by}",
            x,
            Axis(f"Free of {result.model.endpoint} (%)", (None, 100)),
            both,
            **shape,
        ),
        Chart(f"The gain{by}", x, Axis("Percentage points"), [line("Gain", "gain", colour=GREEN)], **shape),
        *([_forest(result, by)] if grouped else []),
        _table(result, by, grouped),
        *([Text(f"What was assumed{by}", items=result.notes)] if result.notes else []),
    ]


def _forest(result: Standardised, by: str) -> Chart:
    rows = result.curves[result.curves.years == result.years[0]]
    names, (gain, lower, upper) = (
        rows.group.tolist(),
        100 * rows[["gain", "gain_lower", "gain_upper"]].to_numpy().T,
    )
    ends = (-0.5, len(rows) - 0.5)
    return Chart(
        f"The gain at year {result.years[0]:g} in each group{by}",
        Axis("Percentage points, with 95% interval"),
        Axis("", ends[::-1], ticks=dict(enumerate(names))),
        [
            Line("No gain", [0, 0], ends, dash="dotted", width=1),
            Points(names, gain, np.arange(len(rows)), x_interval=(lower, upper), colour=GREEN),
        ],
        "Groups differ through their risk and the model's covariates. This is no test of an interaction.",
        height=110 + 30 * len(rows),
    )


def _table(result: Standardised, by: str, grouped: bool) -> Table:
    table, (first, second) = result.summary().sort_values("years", kind="stable"), _names(result)
    rows = list(table.itertuples())

    def shares(name: str) -> list[str]:
        return with_intervals(table[[name, f"{name}_lower", f"{name}_upper"]].to_numpy().T, scale=100)

    columns = {
        "When": [year_label(row.years, result.model) + f", {row.group}" * grouped for row in rows],
        "Women": [row.patients for row in rows],
        f"With {first} (%)": shares("baseline"),
        f"{'Also with' if second == first else 'With'} {second} (%)": shares("alternative"),
        "Gain (points)": list(map(_gain, rows)),
        "Number needed to treat": [_to_treat(row) + " to harm" * (row.nnt < 0) for row in rows],
    }
    caption = (
        "With 95% intervals. The number needed to treat is how many women must take the second schedule, and "
        "not the first, for one more to be free of metastasis then. It is 1 ÷ the unrounded gain, rounded up."
    )
    return Table(f"Free of {result.model.endpoint}{by}", columns, caption)
