"""A fitted model's predictions against the truth, when its assumptions fail."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nhmodel.breast.studies.results import Quantity, Study
from nhmodel.report.parts.chart import PALETTE, Axis, Chart, Line
from nhmodel.report.parts.content import Block, Table
from nhmodel.report.parts.timeline import years_axis
from nhmodel.report.parts.wording import fixed, percent

_BRACKETS = "Monte Carlo standard errors are in brackets."

Measures = dict[str, np.ndarray]


def misspecification_evidence(study: Study) -> tuple[str, list[Block]]:
    """The finding in words, and its charts and tables. The first scenario is the one with no departure."""
    quantities = study.scenarios[0].quantities
    measures = {scenario.name: scenario.performance() for scenario in study.scenarios}
    on_curve = [row for row, item in enumerate(quantities) if item.years is not None]
    worst = {name: max(on_curve, key=lambda row: abs(own["bias"][row])) for name, own in measures.items()}
    errors = {name: 100 * measures[name]["bias"][row] for name, row in worst.items()}
    right, most = next(iter(errors)), max(errors, key=lambda name: abs(errors[name]))
    noise = 100 * measures[most]["bias_mc_error"][worst[most]]
    finding = (
        f"When the model is right, its mean metastasis-free curves are within {fixed(abs(errors[right]))} "
        f"points of the truth. The largest error is {fixed(errors[most])} points (Monte Carlo error "
        f"{fixed(noise)}), in the scenario “{most}”: {quantities[worst[most]].label.lower()}."
    )
    overview: dict[str, list[Any]] = {
        "Scenario": list(measures),
        "Failed fits": [len(scenario.failures) for scenario in study.scenarios],
        "Largest error of a curve (points)": [
            f"{fixed(errors[name], 2)} ({fixed(100 * measures[name]['bias_mc_error'][row], 2)})"
            for name, row in worst.items()
        ],
        "Where": [quantities[row].label.removeprefix("Metastasis-free at ") for row in worst.values()],
        "Lowest coverage on a curve": [percent(own["coverage"][on_curve].min()) for own in measures.values()],
    }
    lowest = np.min([[own["truth"][on_curve], own["mean"][on_curve]] for own in measures.values()])
    y = Axis("Free of metastasis (%)", (10 * np.floor(10 * lowest), 100))
    x = years_axis(max(item.years or 0 for item in quantities))
    every = {name: _truth_and_mean(quantities, own) for name, own in measures.items()}
    return finding, [
        Table(
            "Predicted minus true",
            overview,
            f"Curves are of women with no metastasis at diagnosis. {_BRACKETS}",
        ),
        *(
            Chart(name, x, y, _lines(quantities, own), half=True, height=240)
            for name, own in measures.items()
        ),
        Table(
            "Every prediction: truth → mean of the fits",
            {"Prediction": [item.label for item in quantities], **every},
            f"Chances are in percent. {_BRACKETS}",
            folded=True,
        ),
    ]


def _lines(quantities: Sequence[Quantity], own: Measures) -> list[Line]:
    by_size: dict[str, list[int]] = {}
    for row, item in enumerate(quantities):
        if item.years is not None:
            by_size.setdefault(f"{item.diameter_mm:g} mm", []).append(row)
    lines = []
    for (size, rows), colour in zip(by_size.items(), PALETTE, strict=False):
        years = [0, *(quantities[row].years for row in rows)]
        truth, mean = (100 * np.append(1, own[measure][rows]) for measure in ("truth", "mean"))
        lines += [
            Line(f"{size}, truth", years, truth, colour=colour, dash="dotted", key="Truth"),
            Line(f"{size}, fitted", years, mean, colour=colour, width=1.8, tag=size, key="Mean of the fits"),
        ]
    return lines


def _truth_and_mean(quantities: Sequence[Quantity], own: Measures) -> list[str]:
    cells = []
    for row, item in enumerate(quantities):
        scale, decimals = (1, 0) if item.diameter_mm is None else (100, 1)  # days, or a chance
        truth, mean, error = (scale * own[name][row] for name in ("truth", "mean", "bias_mc_error"))
        cells.append(f"{fixed(truth, decimals)} → {fixed(mean, decimals)} ({fixed(error, decimals + 1)})")
    return cells
