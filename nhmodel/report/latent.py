"""Metastases that are seeded but not yet found, under one model or two side by side."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.predict import caveats
from nhmodel.breast.predict.latent import latent_by_year, predict_latent, predict_seeding, seeding_by_size
from nhmodel.report.beside import COLOURS, SideBySide
from nhmodel.report.parts.chart import (
    BLUE,
    GREEN,
    ORANGE,
    Axis,
    Chart,
    Dash,
    Line,
    Mark,
    Points,
)
from nhmodel.report.parts.content import Block, Table
from nhmodel.report.parts.geometry import shared_y
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import years_axis
from nhmodel.report.parts.wording import printed_sum, with_intervals, year_label

QUESTION = "Has it already spread at diagnosis?"
TABLE_SIZES_MM = (5, 10, 15, 20, 30, 40, 50)
TABLE_YEARS = (0, 1, 2, 5, 10, 15)

_UNINFORMED = (
    "The model {} was fitted only to when metastases appeared. Its split into latent and detectable at "
    "diagnosis rests on the model's form, and may not match its cohort."
)
_YEARS = (0.5, 1.5, *range(16))  # drawn; under elimination each costs a whole future
_SAID_YEAR = 10  # the year in the answer
_COLOURS = {"seeded": BLUE, "latent": ORANGE, "detectable": GREEN}
_DASHES: dict[str, Dash] = {"latent": "solid", "growing": "dashed", "dormant": "dotted"}
_CHANCE = Axis("Chance (%)", (0, None))


@dataclass(frozen=True, eq=False)
class _Case:
    """One model's chances, in percent. Each array holds estimates, lower limits and upper limits."""

    model: Model
    patient: Patient
    by_size: dict[str, np.ndarray]  # seeded, latent and detectable, over the chart's sizes
    size_cells: dict[str, list[str]]  # the same, worded at the table's sizes
    years: np.ndarray
    by_year: dict[str, np.ndarray]  # if none has been found: latent, and any growing and dormant
    year_cells: dict[str, list[str]]


def latent_report(model: Model, patient: Patient, beside: Model | None = None) -> Report:
    """With a second model `beside` the first, each takes what it can of the patient."""
    shown, size = SideBySide.of(model, beside), patient.diameter_mm
    sizes, rows = _sizes(size)
    cases = [_case(each, shown.taken(each, patient)) for each in shown.models]
    warnings = shown.warnings([patient], _SAID_YEAR)
    warnings += [_UNINFORMED.format(each.name) for each in shown.models if not each.takes_screening]
    sentences = [_sentence(case, int(np.searchsorted(rows, size))) for case in cases]
    untreated = "; no therapy" * (not patient.therapy and any(each.takes_therapy for each in shown.models))
    return Report(
        question=QUESTION,
        answer="\n".join(
            [
                f"A {size:g} mm tumour may have seeded a metastasis by diagnosis.",
                *sentences,
                *shown.remarks([patient]),
            ]
        ),
        labels=shown.labels,
        inputs={
            "Patient": replace(patient, covariates={}, chemotherapy=()).describe() + untreated,
            **shown.inputs(patient),
        },
        warnings=list(dict.fromkeys(warnings)),
        blocks=[*_at_diagnosis(cases, sizes, rows), *_year_by_year(shown, cases)],
        limits=shown.limits("meaning", warnings),
        data=lambda: pd.concat(_data(case.model, case.patient, sizes) for case in cases),
    )


def _sizes(size: float) -> tuple[np.ndarray, np.ndarray]:
    """Those of the chart and those of the table, each with hers among them."""
    return np.union1d(np.linspace(1, max(60, size), 60), size), np.union1d(TABLE_SIZES_MM, size)


@lru_cache(64)
def _case(model: Model, patient: Patient) -> _Case:
    sizes, rows = _sizes(patient.diameter_mm)
    stops = [stop for _, stop, *_ in patient.therapy if stop < TABLE_YEARS[-1]]
    years = np.union1d([*_YEARS, *stops], TABLE_YEARS)
    case = _Case(model, patient, {}, {}, years, {}, {})
    chances = seeding_by_size(model, np.append(sizes, rows), patient.covariates)
    worded = {}
    for name, chance in chances.items():
        case.by_size[name], worded[name] = np.split(100 * np.array(chance), [len(sizes)], axis=1)
    wholes, parts = worded["seeded"][0], worded["detectable"][0]
    worded["latent"][0] = [printed_sum(whole, -part) for whole, part in zip(wholes, parts, strict=True)]
    case.size_cells.update({name: with_intervals(each, "%") for name, each in worded.items()})
    for name, chance in latent_by_year(model, patient, years).items():
        case.by_year[name] = 100 * np.array(chance)
        case.year_cells[name] = with_intervals(
            case.by_year[name][:, np.searchsorted(years, TABLE_YEARS)], "%"
        )
    return case


def _sentence(case: _Case, row: int) -> str:
    seeded, detectable, latent = (case.size_cells[name][row] for name in ("seeded", "detectable", "latent"))
    later = {name: cells[TABLE_YEARS.index(_SAID_YEAR)] for name, cells in case.year_cells.items()}
    apart = ": {growing} of a growing one and {dormant} of a dormant one, and she may have both"
    return (
        f"Under {case.model.label}, the chance is {seeded}: {detectable} already detectable, and {latent} "
        f"latent. After {_SAID_YEAR} years with none found, the chance of a latent one is "
        f"{later['latent']}{apart.format(**later) if 'dormant' in later else ''}."
    )


def _at_diagnosis(cases: list[_Case], sizes: np.ndarray, rows: np.ndarray) -> list[Block]:
    """Each model's chart over sizes, then each one's table."""
    marks, half = [_size_marks(case, sizes) for case in cases], len(cases) > 1
    x = Axis("Diameter at diagnosis (mm)", (0, sizes[-1]))
    y = shared_y(x, _CHANCE, marks)
    blocks: list[Block] = [
        Chart(f"At diagnosis, by size: {case.model.label}", x, y, own, caveats.LATENT, half=half)
        for case, own in zip(cases, marks, strict=True)
    ]
    for case in cases:
        columns = {"Diameter": [f"{row:g} mm" for row in rows]}
        columns |= {name.capitalize(): cells for name, cells in case.size_cells.items()}
        blocks.append(
            Table(f"At diagnosis: {case.model.label}", columns, "Brackets give 95% intervals.", half=half)
        )
    return blocks


def _size_marks(case: _Case, sizes: np.ndarray) -> list[Mark]:
    size = case.patient.diameter_mm
    marks: list[Mark] = []
    for name, curve in case.by_size.items():
        marks.append(Line(name.capitalize(), sizes, *curve, colour=_COLOURS[name], tag=name))
        marks.append(Points(name.capitalize(), [size], curve[0, sizes == size], colour=_COLOURS[name]))
    return marks


def _year_by_year(shown: SideBySide, cases: list[_Case]) -> list[Block]:
    lines, columns = [], {"None found by": [year_label(year, shown.shortest) for year in TABLE_YEARS]}
    caption = ["Women with a metastasis found at diagnosis are left out here, even at year 0."]
    for case, colour in zip(cases, COLOURS, strict=False):
        model, under = case.model, shown.under(case.model)
        for kind, figures in case.by_year.items():
            curve = figures if kind == "latent" else figures[:1]  # the table has every interval
            name, width = f"{kind.capitalize()}{under}", 2.5 if kind == "latent" else 1.8
            lines.append(
                Line(name, case.years, *curve, colour=colour, dash=_DASHES[kind], width=width, key=name)
            )
            columns[name] = case.year_cells[kind]
        caption += [f"Therapy keeps metastases hidden for longer{under}."] * model.slows
        caption += [f"Those that treatment has eliminated by then do not count{under}."] * model.eliminates
    if any("dormant" in case.by_year for case in cases):
        caption.append(
            "A woman may have both a growing and a dormant one, so those two add up to more than latent."
        )
    title = f"Latent metastasis from a {cases[0].patient.diameter_mm:g} mm tumour, if none has been found"
    x, half = years_axis(TABLE_YEARS[-1]), len(columns) < 4
    return [
        Chart(
            title,
            x,
            _CHANCE,
            lines,
            shown.shading,
            extrapolated_from=shown.shortest.followup_years,
            half=half,
        ),
        Table("The same, with 95% intervals", columns, " ".join(caption), half=half),
    ]


def _data(model: Model, patient: Patient, sizes: np.ndarray) -> pd.DataFrame:
    at_diagnosis = predict_seeding(model, sizes, patient.covariates).assign(time="at diagnosis")
    later = predict_latent(model, patient, range(TABLE_YEARS[-1] + 1))
    later = later.rename(columns={"lower": "latent_lower", "upper": "latent_upper"})
    later = later.assign(diameter_mm=patient.diameter_mm, time="if none is found by these years")
    return pd.concat([at_diagnosis, later]).assign(model=model.label)
