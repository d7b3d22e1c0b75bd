"""The inference that may follow a fit, each kind as a table of numbers and as blocks of a report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from nhmodel.breast.fit.comparisons import POWERS, carryover_test, mechanism_test, seeding_power_table
from nhmodel.breast.fit.intervals import bootstrap, profile_intervals
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.fit.subgroups import FOLLOWUP_YEARS, fits_by_followup, fits_by_stratum
from nhmodel.breast.model.parameters import PARAMETERS
from nhmodel.errors import InputError
from nhmodel.report.fit.effects import p_text
from nhmodel.report.fit.estimates import figures, limits_text, parameter_names
from nhmodel.report.parts.chart import Axis, Chart, Line, Mark, Points
from nhmodel.report.parts.content import Block, Table, Text
from nhmodel.report.parts.wording import fixed
from nhmodel.stats.mle import Progress

Kind = Literal["profile", "bootstrap", "carryover", "mechanisms", "k", "strata", "followup"]

TITLES: dict[Kind, str] = {
    "profile": "Profile intervals",
    "bootstrap": "Bootstrap",
    "carryover": "Carryover against none",
    "mechanisms": "Dormancy and elimination against the papers' model",
    "k": "The table over k",
    "strata": "Fits by stratum",
    "followup": "Fits by length of follow-up",
}
_SETTINGS = {  # the kind that reads each, and its option of `nhmodel fit`
    "replicates": ("bootstrap", "--replicates"),
    "seed": ("bootstrap", "--seed"),
    "powers": ("k", "--powers"),
    "column": ("strata", "--by"),
    "years": ("followup", "--years"),
}
_COMPARED = (
    "metastasis_diameter_mm",
    "therapy_slowing",
    "carryover_slowing",
    "dormant_ratio",
    "tamoxifen_share",
)


@dataclass(frozen=True)
class Request:
    """One kind of analysis. Each kind reads only its own settings."""

    kind: Kind
    replicates: int = 200
    seed: int = 1
    powers: tuple[float, ...] = POWERS
    column: str | None = None
    years: tuple[float, ...] = FOLLOWUP_YEARS
    workers: int | None = None
    scheduler: str | None = None
    checkpoint: Path | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """Those that bear on this kind's result."""
        return {name: getattr(self, name) for name, (kind, _) in _SETTINGS.items() if kind == self.kind}

    def arguments(self) -> list[str]:
        """The options of `nhmodel fit` that give the same result."""
        words = ["--analysis", self.kind]
        for name, value in self.settings.items():
            text = " ".join(f"{each:g}" for each in value) if isinstance(value, tuple) else str(value)
            words += [_SETTINGS[name][1], text]
        return words


class Analysis(NamedTuple):
    """`finding` is the result in a sentence or two."""

    finding: str
    table: pd.DataFrame
    blocks: list[Block]


def analyse(result: Fit, request: Request, progress: Progress | None = None) -> Analysis:
    """Run one analysis. Its blocks begin with its title and finding."""
    finding, table, blocks = _ANALYSES[request.kind](result, request, progress)
    return Analysis(finding, table, [Text(TITLES[request.kind], [finding], tone="note"), *blocks])


def _profile(result: Fit, _: Request, progress: Progress | None) -> Analysis:
    table = profile_intervals(result, progress=progress)
    finding = (
        "These 95% limits lie where the log-likelihood, maximised over the other "
        "parameters, is 1.92 below its maximum."
    )
    return Analysis(finding, table.reset_index(), [_beside_usual(result, table, "Profile")])


def _bootstrap(result: Fit, request: Request, progress: Progress | None) -> Analysis:
    running = {name: vars(request)[name] for name in ("workers", "scheduler", "checkpoint")}
    run = bootstrap(result, request.replicates, request.seed, progress=progress, **running)
    failed = (
        f"{len(run.failures):,} more failed, so these may be too narrow." if run.failures else "None failed."
    )
    finding = (
        f"Percentile intervals from {len(run.draws):,} refits to patients drawn with replacement, with seed "
        f"{run.seed}. {failed}{' Fewer than 200 give only rough limits.' * (len(run.draws) < 200)}"
    )
    return Analysis(finding, run.summary().reset_index(), [_beside_usual(result, run.summary(), "Bootstrap")])


def _beside_usual(result: Fit, table: pd.DataFrame, method: str) -> Table:
    usual = result.summary()
    positive = [result.model.declared[name].scale in ("log", "minus_log") for name in table.index]
    lower = table.lower.mask((table.lower == 0) & np.array(positive), -np.inf)
    columns = {
        "Parameter": parameter_names(result.model, table.index),
        "Estimate": table.estimate.tolist(),
        f"{method} interval": list(map(limits_text, lower, table.upper)),
        "From the standard error": list(map(limits_text, usual.lower, usual.upper)),
    }
    return Table(f"95% intervals: {method.lower()} beside the usual ones", columns)


def _carryover(result: Fit, _: Request, progress: Progress | None) -> Analysis:
    table = carryover_test(result, progress)
    test = table.loc["no carryover"]
    finding = "One of the two fits gave no estimates, so there is no test."
    if not np.isnan(test.p_value):
        finding = (
            f"The slowing in carryover is {_with_limits(table, 'carryover_slowing')[1]}, where 1 is none. "
            f"The likelihood-ratio statistic is {test.statistic:.2f} on 1 degree of freedom: "
            f"p-value {p_text(test.p_value)}."
        )
    return Analysis(finding, table.reset_index(), [_tests(table, "Model", "With and without carryover")])


def _mechanisms(result: Fit, _: Request, progress: Progress | None) -> Analysis:
    table = mechanism_test(result, progress)
    if (aic := table.aic.dropna()).empty:
        return Analysis("None of the fits gave estimates.", table.reset_index(), [])
    best, lead = aic.idxmin(), table.aic.iloc[0] - aic.min()
    finding = (
        "The papers' model has the lowest AIC."
        if best == table.index[0]
        else f"The model {best} has the lowest AIC."
    )
    finding += f" That of the papers' model is {lead:,.1f} higher." * bool(lead > 0)
    finding += (
        " Each p-value is against the papers' model, and is approximate, since a mechanism's absence lies at "
        "the edge of its range. A form whose treatment effect is borrowed has no test: compare its AIC."
    )
    return Analysis(finding, table.reset_index(), [_tests(table, "Model", "With and without our mechanisms")])


def _powers(result: Fit, request: Request, progress: Progress | None) -> Analysis:
    table = seeding_power_table(result, request.powers, progress)
    at_fixed = table.drop("free").log_likelihood.dropna()
    if at_fixed.empty:
        return Analysis("No fit at a fixed k gave estimates.", table.reset_index(), [])
    finding = f"Of the fixed values, k = {at_fixed.idxmax()} fits best. " + (
        f"When free, k is {_with_limits(table, 'seeding_power')[-1]}. Each fixed k is tested against that."
        if "seeding_power" in table
        else "With k free there are no estimates, so there are no tests."
    )
    powers, lost = at_fixed.index.astype(float).to_numpy(), (at_fixed - table.log_likelihood.max()).to_numpy()
    marks: list[Mark] = [
        Line("95% level", powers[[0, -1]], [-1.92, -1.92], dash="dotted", width=1.5, tag="95% level"),
        Points("Fit at this k", powers, lost),
    ]
    chart = Chart(
        "How well each k fits",
        Axis("Seeding power, k", (powers[0] - 0.5, powers[-1] + 0.5)),
        Axis("Log-likelihood, less the best", (None, 1 - lost.min() / 20)),
        marks,
        height=280,
    )
    return Analysis(finding, table.reset_index(), [chart, _tests(table, "k", "Fits at each k")])


def _tests(table: pd.DataFrame, heading: str, title: str) -> Table:
    columns = {
        heading: table.index.tolist(),
        "Verdict": table.verdict.tolist(),
        "Log-likelihood": [fixed(value, 2) for value in table.log_likelihood],
        "AIC": [fixed(value, 2) for value in table.aic],
        "Statistic": [fixed(value, 2) for value in table.statistic],
        "p-value": [p_text(value) for value in table.p_value],
    }
    shown = [name for name in _COMPARED if name in table]
    columns |= {PARAMETERS[name].label: _with_limits(table, name) for name in shown}
    caption = "A test is of the likelihood ratio." + " Estimates have 95% intervals." * bool(shown)
    return Table(title, columns, caption)


def _strata(result: Fit, request: Request, progress: Progress | None) -> Analysis:
    if request.column is None:
        raise InputError("Fits by stratum need a column to split the cohort by.")
    table = fits_by_stratum(result, request.column, progress)
    finding = f"The same model, fitted separately to each stratum of {request.column}." + (
        " A column that restates tumour size, such as stage, would bias these fits."
        * result.plan.explains_sizes
    )
    return Analysis(finding, table, _subgroups(result, table, "stratum"))


def _followup(result: Fit, request: Request, progress: Progress | None) -> Analysis:
    table = fits_by_followup(result, request.years, progress)
    finding = (
        "The same model, with everyone censored at each time. If it is right, the estimates do not drift. "
        "The fits share their patients, so they are not independent."
    )
    return Analysis(finding, table, _subgroups(result, table, "followup"))


def _subgroups(result: Fit, table: pd.DataFrame, by: str) -> list[Block]:
    labels, columns = parameter_names(result.model, result.free), {}
    for name, rows in table.groupby(by, sort=False):
        first, own = rows.iloc[0], rows.set_index("parameter").reindex(result.free)
        cells = map(_cell, own.estimate, own.lower, own.upper)
        columns[str(name)] = [int(first.patients), int(first.events), first.verdict, *cells]
    blocks: list[Block] = [
        Table(
            "Estimates in each fit",
            {" ": ["Patients", "Metastases", "Verdict", *labels]} | columns,
            "With 95% intervals.",
        )
    ]
    problems = table[table.message != ""].drop_duplicates(by)
    if len(problems):
        blocks.append(Text("", items=(problems[by] + ": " + problems.message).tolist(), tone="warning"))
    for name in ("therapy_slowing", "tamoxifen_share", "dormant_ratio", "seeding_scale"):
        if len(rows := table[(table.parameter == name) & table.lower.notna()]):
            blocks.append(
                _forest(f"{result.model.declared[name].label}, in each fit", rows, rows[by].tolist())
            )
    return blocks


def _forest(title: str, rows: pd.DataFrame, names: list[str]) -> Chart:
    places = np.arange(len(rows))
    points = Points(
        names, rows.estimate.to_numpy(), places, x_interval=(rows.lower.to_numpy(), rows.upper.to_numpy())
    )
    y = Axis("", (len(rows) - 0.5, -0.5), ticks=dict(enumerate(names)))
    return Chart(
        title,
        Axis("Estimate and 95% interval", log=True),
        y,
        [points],
        half=True,
        height=110 + 34 * len(rows),
    )


def _with_limits(table: pd.DataFrame, name: str) -> list[str]:
    return list(map(_cell, table[name], table[f"{name}_lower"], table[f"{name}_upper"]))


def _cell(estimate: float, lower: float, upper: float) -> str:
    if np.isnan(estimate):
        return "–"
    return f"{figures(estimate)} ({'at its limit' if np.isnan(lower) else limits_text(lower, upper)})"


_ANALYSES: dict[Kind, Callable[[Fit, Request, Progress | None], Analysis]] = {
    "profile": _profile,
    "bootstrap": _bootstrap,
    "carryover": _carryover,
    "mechanisms": _mechanisms,
    "k": _powers,
    "strata": _strata,
    "followup": _followup,
}
