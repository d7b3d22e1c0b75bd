"""The paper's state-space estimation: its effective sample size, and its dependence on where it starts."""

import math

import numpy as np

from nhmodel.colon.incidence import OBSERVATIONS
from nhmodel.colon.state_space import StateSpaceRun
from nhmodel.colon.two_pathway import PAPER, RATES
from nhmodel.report.colon.wording import RECONSTRUCTED, drawable, figures, score
from nhmodel.report.parts.chart import BLUE, GREEN, GREY, ORANGE, Axis, Chart, Line
from nhmodel.report.parts.content import Table, Text
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.wording import counted, fixed

QUESTION = "Does the paper's estimation method learn the rates from the data?"

_FIRST, _SECOND = "cin_mutation_0", "cin_mutation_1"


def state_space_report(run: StateSpaceRun) -> Report:
    procedure = run.procedure
    span = [0, procedure.iterations]
    every = Line(
        "Every path counts", span, [procedure.paths] * 2, colour=GREY, dash="dashed", tag="all paths"
    )
    rival = Line(
        "4-stage model", span, [run.four_stage_deviance] * 2, colour=GREY, dash="dashed", tag="4-stage"
    )
    return Report(
        question=QUESTION,
        answer=answer(run),
        labels=labels(run),
        inputs={
            "Runs": f"{procedure.repeats} from each of 3 starts, with "
            f"{counted(procedure.iterations, 'iteration')} of {counted(procedure.paths, 'path')}; seed "
            f"{procedure.seed}",
            "Bounds": "widened to admit Table 3" if procedure.widened else "the paper's",
            "Expected cases": OBSERVATIONS[run.table.observation],
        },
        warnings=[] if run.table.published is not None else run.table.notes,
        blocks=[
            *(
                _traces(run, name, f"{RATES[name].label}, by start", "Rate per time unit", caption)
                for name, caption in (
                    (_FIRST, "Each line is one run. Its colour shows where it started."),
                    (
                        _SECOND,
                        "Its start moves the opposite way, so that all starts expect the same tumours.",
                    ),
                )
            ),
            _traces(
                run,
                "effective_paths",
                "Effective sample size",
                "Paths that carry the weight",
                "1 / Σ weight². At 1, the weighted bootstrap only picks the least bad path.",
                every,
            ),
            _traces(
                run,
                "deviance",
                "Fit of the rates to the table",
                "Deviance",
                f"For a whole population, by the paper's approximation. The 4-stage model reaches "
                f"{score(run.four_stage_deviance)}.",
                rival,
            ),
            _estimates(run),
            Text(
                "The method",
                items=[
                    "Simulate many lives at the present rates, weight each by the likelihood of the table, "
                    "and draw one (the weighted bootstrap).",
                    "Set each rate to its most likely value given that one life (its conditional mode). Only "
                    "the last mutation rate of each pathway is fitted to the table itself.",
                    "Repeat, then repeat the whole run and report the mean and standard deviation.",
                ],
                links=[("Compare the fitted models", "?view=colon")],
            ),
        ],
        limits=[
            "This is a demonstration of the method as the paper words it, not the authors' program. They do "
            "not state their start, their number of paths or the denominators that they used.",
            "One simulated person stands for the whole population, so the standard deviation over runs "
            "measures that person's randomness, not what the table leaves unknown.",
            RECONSTRUCTED,
        ],
        data=lambda: run.trace,
    )


def answer(run: StateSpaceRun) -> str:
    procedure, first = run.procedure, run.summary().set_index("rate").loc[_FIRST]
    began, ended = procedure.spread**2, first["mean"].max() / first["mean"].min()
    verdict = "Mostly not: it stays near its start. " * bool(math.log(ended) > math.log(began) / 2)
    return (
        f"{verdict}Starts that were {figures(began)} times apart in the first mutation rate, and that the "
        f"table cannot tell apart, ended {figures(ended)} times apart. Runs from one start differed by "
        f"{(first['sd'] / first['mean']).mean():.0%} (SD). The median effective sample size was "
        f"{fixed(run.trace['effective_paths'].median(), 2)} of {counted(procedure.paths, 'path')}."
    )


def labels(run: StateSpaceRun) -> list[str]:
    return [
        f"Method: reconstructed from {PAPER}; a demonstration, not an estimate",
        f"Start: {run.procedure.start.label}",
        f"Table: {run.table.name}",
    ]


def _start_name(factor: float) -> str:
    return (
        "Start as given"
        if factor == 1
        else f"Start × {factor:g}"
        if factor > 1
        else f"Start ÷ {1 / factor:g}"
    )


def _traces(run: StateSpaceRun, column: str, title: str, label: str, caption: str, *extra: Line) -> Chart:
    procedure = run.procedure
    iterations = np.arange(procedure.iterations + 1)
    by_start = run.trace[column].to_numpy().reshape(len(procedure.factors), procedure.repeats, -1)
    lines = [
        Line(f"{name}, run {repeat}", iterations, drawable(values), colour=colour, width=1.8, key=name)
        for name, colour, repeats in zip(
            map(_start_name, procedure.factors), (ORANGE, BLUE, GREEN), by_start, strict=True
        )
        for repeat, values in enumerate(repeats, 1)
    ]
    x = Axis("Iteration", (0, procedure.iterations))
    ticks = {float(start): figures(start) for start in by_start[:, 0, 0]} if column in RATES else None
    return Chart(
        title, x, Axis(label, log=True, ticks=ticks), [*lines, *extra], caption, half=True, height=270
    )


def _estimates(run: StateSpaceRun) -> Table:
    columns = {
        "Per time unit": [f"{rate.label}, {rate.symbol}" for rate in RATES.values()],
        "Given": [figures(rate) for rate in run.procedure.start.rates.values()],
    }
    for factor, rows in run.summary().groupby("start_factor"):
        columns[_start_name(factor)] = [
            f"{figures(row.mean)} ± {figures(row.sd)}" for row in rows.itertuples()
        ]
    return Table(
        "What the method reports, from each start",
        columns,
        caption="The mean ± standard deviation of the last iteration, over the runs from one start.",
    )
