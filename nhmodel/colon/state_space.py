"""The paper's "multi-level Gibbs" estimation, as a demonstration. Its formulas are reconstructed.

1. Simulate many paths, weight each by the likelihood of the table, and draw one (the weighted bootstrap).
2. Set the rates to their conditional modes, given that path.
3. Repeat. Repeat the whole run too, and report the mean and standard deviation.

This is stochastic EM, in which one simulated person stands for the whole population. It is run here from
three starts with the same expected numbers of dividing cells. The table cannot tell them apart, so standard
errors that reflected the data would have to span all three.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from nhmodel.colon.cells import pathway_curves
from nhmodel.colon.fitting import fit_incidence
from nhmodel.colon.incidence import Incidence
from nhmodel.colon.paths import Bounds, conditional_modes, last_mutations, last_stage_time, simulate_paths
from nhmodel.colon.poisson import deviance_residuals
from nhmodel.colon.reading import seer
from nhmodel.colon.two_pathway import GROWTH_OF, MAX_BIRTH, RATES, TABLE_3, TwoPathway, prior_bounds
from nhmodel.errors import InputError, checked_count, checked_number
from nhmodel.shown import Shown
from nhmodel.stats.mle import Progress
from nhmodel.stats.replicates import MAX_SEED

START = TABLE_3.edited(unit_months=6)  # the unit at which Table 3 comes closest to the paper's predictions
SPREADS = (1.5, 7.0)
COUNTS = {"paths": (2, 2_000), "iterations": (1, 100), "repeats": (2, 20), "seed": (0, MAX_SEED)}
MAX_LIVES = 2_000_000
SHIPPED_RUN = Path(__file__).with_name("state-space-run.json")


@dataclass(frozen=True)
class Procedure:
    """The runs begin at `start`, and at it with the first CIN mutation rate multiplied or divided by `spread`
    and the second moved the other way. The paper's own bounds exclude its Table 3, hence the `widened` ones.
    """

    start: TwoPathway = START
    spread: float = 5
    paths: int = 500
    iterations: int = 10
    repeats: int = 3
    widened: bool = True
    seed: int = 1

    def __post_init__(self) -> None:
        checked_number(self.spread, "The spread of the starts", *SPREADS)
        for name, limits in COUNTS.items():
            label = "The seed" if name == "seed" else f"The number of {name}"
            object.__setattr__(self, name, checked_count(getattr(self, name), label, *limits))
        if self.lives > MAX_LIVES:
            raise InputError(
                f"That is {self.lives:,} simulated lives, but the limit is {MAX_LIVES:,}. "
                "Ask for fewer paths, iterations or repeats."
            )
        for death, growth in GROWTH_OF.items():
            if self.start.rates[death] + self.start.rates[growth] > MAX_BIRTH + 1e-9:
                raise InputError(
                    f"{growth} + {death} is a birth rate above {MAX_BIRTH:g}, which the paper's steps "
                    "cannot take. Start from lower rates."
                )

    @property
    def factors(self) -> tuple[float, ...]:
        return 1 / self.spread, 1.0, float(self.spread)

    @property
    def lives(self) -> int:
        return len(self.factors) * self.repeats * self.iterations * self.paths


@dataclass(frozen=True, eq=False)
class StateSpaceRun(Shown):
    """`trace` has a row for each start, repeat and iteration (0 is the start), with every rate.

    `effective_paths` is 1 / Σ weight². `path_deviance` is that of the path drawn, and `deviance` that of the
    rates for a whole population, by the paper's approximation.
    """

    shown_by = "nhmodel.report.colon.state_space:state_space_report"

    table: Incidence
    procedure: Procedure
    trace: pd.DataFrame
    four_stage_deviance: float

    def summary(self) -> pd.DataFrame:
        """By rate and start: where it began, and the mean and standard deviation of the repeats' ends."""
        by_iteration = self.trace.groupby("iteration")
        first, last = (by_iteration.get_group(number) for number in (0, self.procedure.iterations))
        began, ended = (rows.groupby("start_factor")[list(RATES)] for rows in (first, last))
        columns = {"start": began.first(), "mean": ended.mean(), "sd": ended.std()}
        table = pd.DataFrame({name: values.unstack() for name, values in columns.items()})
        return table.rename_axis(["rate", "start_factor"]).reset_index()


def run_state_space(
    procedure: Procedure | None = None, table: Incidence | None = None, *, progress: Progress | None = None
) -> StateSpaceRun:
    """Run the procedure. The default table is the paper's, with the paper's observation model.

    >>> run = run_state_space(Procedure(paths=50, iterations=1, repeats=2))
    >>> round(float(run.trace["effective_paths"].median()), 1)
    1.0
    """
    procedure, table = procedure or Procedure(), table or _papers_table()
    rival, start = fit_incidence(table, "4-stage", starts=4).deviance, procedure.start
    bounds = prior_bounds(start.stem_cells, procedure.widened)
    runs = [(factor, repeat + 1) for factor in procedure.factors for repeat in range(procedure.repeats)]
    rows: list[dict[str, float]] = []
    for (factor, repeat), rng in zip(
        runs, np.random.default_rng(procedure.seed).spawn(len(runs)), strict=True
    ):
        first, second = start.rates["cin_mutation_0"] * factor, start.rates["cin_mutation_1"] / factor
        moved = start.edited(cin_mutation_0=first, cin_mutation_1=second)
        chain = _chain(table, moved, procedure.paths, bounds, rng)
        for iteration in range(procedure.iterations + 1):
            if progress:
                done = len(rows) / (procedure.iterations + 1)
                progress(done / len(runs), f"Run {int(done) + 1} of {len(runs)}")
            rows.append({"start_factor": factor, "repeat": repeat, "iteration": iteration, **next(chain)})
    return StateSpaceRun(table, procedure, pd.DataFrame(rows), rival)


@cache
def shipped_state_space() -> StateSpaceRun:
    """What `run_state_space()` gives, as `scripts/make_studies.py` saved it."""
    saved = json.loads(SHIPPED_RUN.read_text(encoding="utf-8"))
    return StateSpaceRun(
        _papers_table(), Procedure(), pd.DataFrame(saved["trace"]), saved["four_stage_deviance"]
    )


def _papers_table() -> Incidence:
    return seer().prepared(observation="probability")


def _chain(
    table: Incidence, model: TwoPathway, paths: int, bounds: Bounds, rng: np.random.Generator
) -> Iterator[dict[str, float]]:
    units = table.ages * model.units_per_year

    def deviance(cumulative: np.ndarray) -> np.ndarray:
        return np.square(deviance_residuals(table.cases[table.fitted], table.cases_from(cumulative))).sum(
            axis=-1
        )

    drawn = {"effective_paths": math.nan, "path_deviance": math.nan}
    while True:
        population = float(deviance(pathway_curves(model, table.ages)["cumulative_approximate"]))
        yield {**drawn, "deviance": population, **model.rates}
        simulated = simulate_paths(model, math.ceil(units[-1]), paths, rng)
        deviances = deviance(last_stage_time(simulated, units) @ list(last_mutations(model).values()))
        weights = softmax(-deviances / 2)
        chosen = rng.choice(paths, p=weights)
        drawn = {"effective_paths": 1 / (weights @ weights), "path_deviance": deviances[chosen]}
        model = replace(model, rates=conditional_modes(model, simulated, chosen, table, bounds))
