"""What one schedule of endocrine therapy gains over another."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient, describe_screens
from nhmodel.breast.model.screening import MODES, regular_screens
from nhmodel.breast.model.treatment import Episodes
from nhmodel.breast.predict import caveats
from nhmodel.breast.predict.as_taken import on_drug
from nhmodel.breast.predict.curves import curves
from nhmodel.breast.predict.prediction import predict_gain, with_years_free
from nhmodel.errors import checked_number
from nhmodel.report.beside import COLOURS, SideBySide
from nhmodel.report.parts.chart import BLUE, GREEN, ORANGE, Axis, Chart, Line, Mark, Points
from nhmodel.report.parts.content import Table
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import (
    describe_schedule,
    years_axis,
    years_grid,
)
from nhmodel.report.parts.wording import fixed, shortened, with_interval, with_intervals, year_label
from nhmodel.report.therapy_sizes import FREE, Screens, TwoSchedules, gain_map, six_sizes
from nhmodel.stats.delta import interval

QUESTION = "What does longer endocrine therapy change?"
HORIZONS = (10, 15, 20)
MAX_GIVEN_YEARS = 14


@dataclass(frozen=True, eq=False)
class _Figures:
    """One model's figures. Each holds estimates, lower limits and upper limits, along its first axis."""

    comparison: TwoSchedules
    patients: tuple[Patient, Patient]
    years: np.ndarray
    at: np.ndarray  # where the horizons are among the years
    free: np.ndarray  # in percent, by schedule and year
    gain: np.ndarray  # in points, by year
    months: np.ndarray  # gained, by horizon

    @property
    def model(self) -> Model:
        return self.comparison.model


def therapy_report(
    model: Model,
    patient: Patient,
    alternative: Episodes,
    given_years: float = 0,
    modes: Mapping[str, Screens] | None = None,
    beside: Model | None = None,
) -> Report:
    """The patient's own schedule against `alternative`. `modes` are the six-size charts' histories.

    With a second model `beside` it, each takes what it can of the patient.
    """
    given = checked_number(given_years, "The time already free of metastasis", 0, MAX_GIVEN_YEARS, "years")
    shown, plans = SideBySide.of(model, beside), (patient, replace(patient, therapy=alternative))
    names = _names(shown, plans)
    cases = [_figures(each, *(shown.taken(each, plan) for plan in plans), given) for each in shown.models]
    if modes is None or not model.takes_screening:
        modes = {name: regular_screens(mode) for mode, name in MODES.items()} if model.takes_screening else {}
    warnings = shown.warnings(plans, given_years=given)
    warnings += dict.fromkeys(
        text for case in cases for text in different_pasts(*case.comparison.schedules, given)
    )
    return Report(
        question=QUESTION,
        answer="\n".join(
            [
                *_answer(shown, cases, names),
                *caveats.trials_found_less(*(plan.therapy for plan in plans)),
                *shown.remarks(plans, given),
            ]
        ),
        labels=shown.labels,
        inputs={
            "Tumour": f"{patient.diameter_mm:g} mm; {describe_screens(patient.screens_years_before)}",
            "Schedules": " against ".join(names),
            **shown.inputs(replace(patient, therapy=patient.therapy or plans[1].therapy), given),
        },
        warnings=warnings,
        blocks=[
            *_charts(shown, cases, names),
            *(_table(case, names, shown.under(case.model)) for case in cases),
            *six_sizes(
                cases[0].comparison, tuple(modes.items()) or (("Six sizes", None),), shown.under(model)
            ),
            *(
                gain_map(case.comparison, case.patients[0].screens_years_before, shown.under(case.model))
                for case in cases
            ),
        ],
        limits=shown.limits("therapy's source", warnings),
        data=lambda: _data(shown, cases),
    )


def different_pasts(first: Episodes, second: Episodes, given_years: float) -> list[str]:
    """A warning if the schedules part before today: the longer one can then seem to harm."""
    changes = sorted({0, *(time for episode in (*first, *second) for time in episode[:2])})

    def treated(schedule: Episodes) -> list[list[str]]:
        named = on_drug(schedule, "tamoxifen")
        return [
            [drug for start, stop, drug in named if start <= t < stop] for t in changes if t < given_years
        ]

    if treated(first) == treated(second):
        return []
    return [
        f"The schedules differ before year {given_years:g}, so this compares women with different pasts, and "
        "is not the effect of a choice. For one woman, make them the same until then."
    ]


def _names(shown: SideBySide, plans: tuple[Patient, ...]) -> list[str]:
    """A drug is named if the first model knows of it, or if it tells the schedules apart."""
    one_drug = len({episode[2:] for plan in plans for episode in plan.therapy}) == 1
    return [describe_schedule((shown.taken(shown.models[0], p) if one_drug else p).therapy) for p in plans]


@lru_cache(64)
def _figures(model: Model, first: Patient, second: Patient, given: float) -> _Figures:
    ahead = tuple(year for year in HORIZONS if year > given)
    comparison = TwoSchedules(
        model,
        (first.therapy, second.therapy),
        given,
        ahead,
        tuple(first.covariates.items()),
        first.chemotherapy,
    )
    horizons = np.array(ahead, dtype=float)
    years = np.union1d(years_grid(given, horizons[-1], comparison.schedules), horizons)
    free, area = with_years_free(curves(model, [first, second]), years, horizons, given)
    return _Figures(
        comparison,
        (first, second),
        years,
        at=np.searchsorted(years, horizons),
        free=100 * np.array(interval(free, "logit")),
        gain=100 * np.array(interval(free[:, 1] - free[:, 0])),
        months=12 * np.array(interval(area[:, 1] - area[:, 0])),
    )


def _answer(shown: SideBySide, cases: list[_Figures], names: list[str]) -> list[str]:
    own, (now, *_) = cases[0], cases[0].at
    one, two = map(fixed, own.free[0, :, now])
    chances = (
        f"{shown.opening(own.patients[0], own.comparison.given_years)} the chance of being free of "
        f"{own.model.endpoint} at year {own.years[now]:g} is {one}% with {names[0]} and {two}% with "
        f"{names[1]}."
    )
    gains = f"The second schedule gains {_gains(own)}{shown.under(own.model)}"
    for other in cases[1:]:
        one, two = map(fixed, other.free[0, :, other.at[0]])
        chances += f" {shown.second_opening(other.patients[0])} it is {one}% and {two}%."
        gains += f"; and {_gains(other)}{shown.under(other.model)}"
    beyond = [
        f" Figures past {model.followup_years:.3g} years are extrapolation{shown.under(model)}."
        for model in shown.models
        if HORIZONS[-1] > model.followup_years
    ]
    return [chances, f"{gains}.{''.join(beyond)}"]


def _gains(figures: _Figures) -> str:
    now, *later = figures.at
    estimate, lower, upper = figures.gain[:, now]
    course = " and ".join(f"{fixed(figures.gain[0, at])} at year {figures.years[at]:g}" for at in later)
    return f"{with_interval(estimate, lower, upper, ' points')}, then {course}"


def _charts(shown: SideBySide, cases: list[_Figures], names: list[str]) -> list[Chart]:
    """Colour tells two models apart, and otherwise the two schedules."""
    schedules: list[Mark] = []
    gains: list[Mark] = []
    for case, colour in zip(cases, COLOURS, strict=False):
        years, free, gain, under = case.years, case.free, case.gain, shown.under(case.model)
        colours, tags = (ORANGE, BLUE, GREEN), (_tag(names[0], "first"), _tag(names[1], "second"))
        key = "Gain, with its 95% interval"
        if shown.two:
            key = shown.name(case.model)
            colours, tags = (colour, colour, colour), ("", shortened(key, 14))
        schedules += [
            Line(
                names[0] + under,
                years,
                *free[:, 0],
                colour=colours[0],
                dash="dashed",
                tag=tags[0],
                key=names[0],
            ),
            Line(names[1] + under, years, *free[:, 1], colour=colours[1], tag=tags[1], key=names[1]),
        ]
        gain = np.where((gain > -0.02) & (gain < 0), 0, gain)  # too little to see, or to lower the axis for
        gains += [
            Line(f"Gain{under}", years, *gain, colour=colours[2], key=key),
            Points(f"Gain{under}", years[case.at], gain[0, case.at], colour=colours[2]),
        ]
    x, followup = years_axis(HORIZONS[-1]), shown.shortest.followup_years
    return [
        Chart(title, x, y, marks, caption, extrapolated_from=followup, half=True)
        for title, y, marks, caption in (
            ("Both schedules", FREE, schedules, shown.shading),
            (
                "The gain, year by year",
                Axis("Gain (percentage points)"),
                gains,
                "Bands are 95% intervals." * shown.two,
            ),
        )
    ]


def _tag(name: str, otherwise: str) -> str:
    """A schedule's name at the end of its curve, if it is short."""
    return otherwise if name.startswith("therapy") else name.partition(" of ")[0]


def _table(figures: _Figures, names: list[str], under: str) -> Table:
    first, second = names
    columns = {
        "Horizon": [year_label(year, figures.model) for year in figures.comparison.horizons],
        f"Free with {first}": with_intervals(figures.free[:, 0, figures.at], "%"),
        f"Free with {'the same' if first == second else second}": with_intervals(
            figures.free[:, 1, figures.at], "%"
        ),
        "Gain, in points": with_intervals(figures.gain[:, figures.at]),
        "Months gained free of metastasis": with_intervals(figures.months),
    }
    caption = f"Gains are worked out before rounding. {figures.model.mechanism_limits['therapy']}"
    return Table(f"At each horizon{under}, with 95% intervals", columns, caption)


def _data(shown: SideBySide, cases: list[_Figures]) -> pd.DataFrame:
    tables = [
        predict_gain(case.model, *case.patients, np.unique(case.years.round(4)), case.comparison.given_years)
        for case in cases
    ]
    return shown.joined(tables)
