"""Two schedules of therapy across tumour sizes: the paper's six sizes, and a map of the gain."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.patient import Patient, describe_screens
from nhmodel.breast.model.treatment import Episodes, Periods, Treatment
from nhmodel.breast.predict.curves import crossed
from nhmodel.report.parts.chart import PALETTE, Axis, Boxes, Chart, Line
from nhmodel.report.parts.content import Block, Table
from nhmodel.report.parts.geometry import shared_y
from nhmodel.report.parts.timeline import describe_schedule, years_axis, years_grid
from nhmodel.report.parts.wording import fixed, year_label

FREE = Axis("Free of metastasis (%)", (None, 100))

_PAPER_SIZES_MM = (5, 10, 15, 20, 30, 40)
_MAP_SIZES_MM = (5, 10, 15, 20, 25, 30, 40, 50)
_MAP_YEARS = (6, 8, 10, 12, 15, 20)

Screens = tuple[float, ...] | None


@dataclass(frozen=True)
class TwoSchedules:
    """All but the tumour, so that the charts over sizes are kept while one patient's size moves."""

    model: Model
    schedules: tuple[Episodes, Episodes]
    given_years: float
    horizons: tuple[float, ...]
    covariates: tuple[tuple[str, Any], ...]
    chemotherapy: Episodes = ()

    @property
    def names(self) -> list[str]:
        return [describe_schedule(schedule) for schedule in self.schedules]

    def survival(self, sizes: tuple[float, ...], screens: Screens, years: Any) -> np.ndarray:
        """Estimates in percent, shaped (sizes, schedules, years)."""
        women = [Patient(size, screens, (), dict(self.covariates)) for size in sizes]
        treatment = Treatment(Periods.of(self.schedules), Periods.of([self.chemotherapy] * 2))
        return (
            100 * crossed(self.model, women, treatment, intervals=False).survival(years, self.given_years)[0]
        )


@lru_cache(64)
def six_sizes(
    comparison: TwoSchedules, modes: tuple[tuple[str, Screens], ...], under: str = ""
) -> list[Block]:
    """A chart for each detection mode, and one table of them all."""
    model, horizons, (first, second) = comparison.model, comparison.horizons, comparison.names
    years = years_grid(comparison.given_years, horizons[-1], comparison.schedules, 41)
    lines, rows = {}, []
    for mode, screens in modes:
        free = comparison.survival(_PAPER_SIZES_MM, screens, np.append(years, horizons))
        drawn, tabulated = np.split(free, [len(years)], axis=-1)
        lines[mode] = _lines(years, drawn, first, second)
        rows += [
            [f"{size} mm, {mode.lower()}", *(f"{fixed(one)}% → {fixed(two)}%" for one, two in pairs.T)]
            for size, pairs in zip(_PAPER_SIZES_MM, tabulated, strict=True)
        ]
    x = years_axis(horizons[-1])
    y = shared_y(x, FREE, lines.values())
    style: dict[str, Any] = {"extrapolated_from": model.followup_years, "half": len(modes) > 1}
    charts = [
        Chart(
            mode + under,
            x,
            y,
            lines[mode],
            f"Assumed: {describe_screens(screens)}." * model.takes_screening,
            **style,
        )
        for mode, screens in modes
    ]
    headings = ["Tumour", *(year_label(year, model) for year in horizons)]
    columns = dict(zip(headings, zip(*rows, strict=True), strict=True))
    caption = f"Free of metastasis with {first} → with {second}."
    return [*charts, Table(f"The six sizes{under}, as a table", columns, caption, folded=True)]


@lru_cache(64)
def gain_map(comparison: TwoSchedules, screens: Screens, under: str = "") -> Chart:
    """`under` names the model where the maps of two stand side by side."""
    horizons = [year for year in _MAP_YEARS if year > comparison.given_years]
    free = comparison.survival(_MAP_SIZES_MM, screens, horizons)
    gain = (free[:, 1] - free[:, 0]).ravel()
    row, column = np.divmod(np.arange(gain.size), len(horizons))
    texts, strongest = [fixed(value) for value in gain.tolist()], max(5, np.abs(gain).max())
    labels = [
        f"{_MAP_SIZES_MM[i]} mm, year {horizons[j]}: {text} points"
        for i, j, text in zip(row, column, texts, strict=True)
    ]
    colours = [_shade(value / strongest) for value in gain.tolist()]
    years = [f"{year}*" if year > comparison.model.followup_years else str(year) for year in horizons]
    return Chart(
        f"The gain in points{under}, by size and horizon",
        _cells_axis("Years since diagnosis", years),
        _cells_axis("Diameter (mm)", [str(size) for size in _MAP_SIZES_MM]),
        [Boxes(labels, column + 0.01, column + 0.99, row + 0.03, row + 0.97, colours, text=texts)],
        caption=f"Assumed: {describe_screens(screens)}. " * comparison.model.takes_screening
        + "Darker is more, and orange is a loss."
        + " A star marks extrapolation." * (horizons[-1] > comparison.model.followup_years),
        half=bool(under),
        height=300,
    )


def _lines(years: np.ndarray, free: np.ndarray, first: str, second: str) -> list[Line]:
    lines = []
    for size, colour, (one, two) in zip(_PAPER_SIZES_MM, PALETTE, free, strict=False):
        lines += [
            Line(f"{size} mm, {first}", years, one, colour=colour, width=1.8, dash="dashed", key=first),
            Line(f"{size} mm, {second}", years, two, colour=colour, width=1.8, tag=f"{size} mm", key=second),
        ]
    return lines


def _cells_axis(label: str, names: list[str]) -> Axis:
    return Axis(label, (0, len(names)), ticks={place + 0.5: name for place, name in enumerate(names)})


def _shade(strength: float) -> str:
    """From pale at 0, to green at 1 and to orange at −1."""
    full = (0, 104, 76) if strength >= 0 else (170, 68, 0)
    return "#" + "".join(f"{round(238 + (part - 238) * abs(strength)):02x}" for part in full)
