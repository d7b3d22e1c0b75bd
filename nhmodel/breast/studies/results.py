"""A finished study: every replicate's estimates, their summary, and the JSON file that holds them."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from nhmodel.breast.model.model import Model
from nhmodel.breast.simulate.cohorts import Design
from nhmodel.breast.studies.kinds import KINDS, Kind
from nhmodel.errors import InputError, checked_count
from nhmodel.shown import Shown
from nhmodel.stats.performance import performance
from nhmodel.tables.saved import MAX_BYTES, Fields, FileKind, Savable

MAX_SCENARIOS, MAX_QUANTITIES = 13, 200
SHIPPED_FOLDER = Path(__file__).with_name("shipped")


@dataclass(frozen=True)
class Quantity:
    """What is estimated: a parameter on its fitting scale, or a prediction for a size and year."""

    name: str
    label: str
    truth: float
    diameter_mm: float | None = None
    years: float | None = None


@dataclass(frozen=True)
class StudyScenario:
    """One way to make cohorts. Each replicate, by its number from 1, has either a fit or a failure."""

    name: str
    quantities: tuple[Quantity, ...]
    fits: dict[int, tuple[tuple[float, ...], tuple[float, ...]]]  # estimates, and their standard errors
    failures: dict[int, str]

    def __post_init__(self) -> None:
        if {len(part) for fit in self.fits.values() for part in fit} - {len(self.quantities)}:
            raise InputError("Each fit needs an estimate and a standard error for each quantity.")
        if (
            not np.isfinite(self._numbers()).all()
            or not np.isfinite([q.truth for q in self.quantities]).all()
        ):
            raise InputError("True values, estimates and standard errors must be finite numbers.")

    def performance(self) -> dict[str, np.ndarray]:
        numbers = self._numbers()
        return performance(numbers[:, 0], numbers[:, 1], np.array([item.truth for item in self.quantities]))

    def _numbers(self) -> np.ndarray:
        return np.array(list(self.fits.values())).reshape(len(self.fits), 2, len(self.quantities))


def _with_numbered_model(fields: Fields) -> Fields:
    """A study of format 1 holds a model of format 1, and does not say so."""
    return fields | {"truth": {"format": 1, **fields["truth"]}}


@dataclass(frozen=True, kw_only=True, repr=False)
class Study(Savable, Shown):
    """`run_study` gives one, and so does `load_study`. All of it is simulated."""

    shown_by = "nhmodel.report.studies.study:study_report"
    file_kind: ClassVar[FileKind] = FileKind("study", "scenarios", MAX_BYTES, (_with_numbered_model,))
    json_layout: ClassVar[dict[str, Any]] = {"separators": (",", ":")}

    kind: Kind
    replicates: int
    patients: int
    seed: int
    version: str  # of the nhmodel that ran it
    truth: Model
    design: Design
    scenarios: tuple[StudyScenario, ...]

    def __post_init__(self) -> None:
        checked_count(len(self.scenarios), "The number of scenarios", 1, MAX_SCENARIOS)
        for scenario in self.scenarios:
            checked_count(len(scenario.quantities), "The number of quantities", 1, MAX_QUANTITIES)
            numbers = sorted([*scenario.fits, *scenario.failures])
            if len(numbers) != self.replicates or numbers != list(range(1, len(numbers) + 1)):
                raise InputError(f"Each of the {self.replicates} replicates needs one fit or one failure.")
        if len({tuple(item.label for item in scenario.quantities) for scenario in self.scenarios}) != 1:
            raise InputError("Every scenario needs the same quantities.")
        curves = [item.diameter_mm for item in self.scenarios[0].quantities if item.years is not None]
        if None in curves or bool(curves) != (self.kind == "misspecification"):
            raise InputError(f"Its quantities are not those of a {self.kind} study.")

    def __repr__(self) -> str:
        return f"<{self.label}; {self.failed:,} failed fits>"

    @property
    def label(self) -> str:
        return (
            f"Simulated study: {self.replicates:,} replicates of {self.patients:,} patients, seed {self.seed}"
        )

    @property
    def failed(self) -> int:
        return sum(len(scenario.failures) for scenario in self.scenarios)

    def failure_counts(self) -> Counter[str]:
        return Counter(reason for scenario in self.scenarios for reason in scenario.failures.values())

    def summary(self) -> pd.DataFrame:
        """A row per scenario and quantity: `stats.performance.MEASURES` and their Monte Carlo errors.

        Failed fits are counted in `failed`, and left out of the measures.
        """
        about = ("name", "diameter_mm", "years") if self.kind == "misspecification" else ("name",)
        tables = (
            {
                "scenario": scenario.name,
                "quantity": [item.label for item in scenario.quantities],
                **{field: [getattr(item, field) for item in scenario.quantities] for field in about},
                "fits": len(scenario.fits),
                "failed": len(scenario.failures),
                **scenario.performance(),
            }
            for scenario in self.scenarios
        )
        return pd.concat(map(pd.DataFrame, tables), ignore_index=True)

    def estimates(self) -> pd.DataFrame:
        """A row per scenario, replicate and quantity, with its truth, estimate and std_error."""
        rows = [
            (scenario.name, number, item.label, item.truth, estimate, error)
            for scenario in self.scenarios
            for number, fit in scenario.fits.items()
            for item, estimate, error in zip(scenario.quantities, *fit, strict=True)
        ]
        return pd.DataFrame(
            rows, columns=["scenario", "replicate", "quantity", "truth", "estimate", "std_error"]
        )


def load_study(source: str | Path = "recovery") -> Study:
    """Open a study's file by its path, or a shipped study by its kind.

    >>> load_study("recovery").label
    'Simulated study: 300 replicates of 1,500 patients, seed 1'
    """
    return Study.named(source, KINDS, SHIPPED_FOLDER)
