"""The paper's simulation study in its three parts: size metrics, hazards and forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from nhmodel.errors import InputError, checked_count
from nhmodel.forecast import published
from nhmodel.forecast.estimation import (
    METHODS,
    EstimationSettings,
    Method,
    fit_link,
    fit_to_known,
    fit_weibull,
)
from nhmodel.forecast.individual import fit_individuals
from nhmodel.forecast.landmarks import WEEKS, checked_weeks, scored
from nhmodel.forecast.likelihood import SurvivalLikelihood
from nhmodel.forecast.metrics import FIXED_METRICS, METRICS
from nhmodel.forecast.parameter_set import ParameterSet, load_parameter_set
from nhmodel.forecast.posterior import resampled
from nhmodel.forecast.published import Cell
from nhmodel.forecast.scans import MAX_PATIENTS
from nhmodel.forecast.simulation import SCAN_WEEKS, SyntheticPatients, draw_patients
from nhmodel.forecast.survival import conditional_survival
from nhmodel.shown import Shown
from nhmodel.stats.mle import Progress
from nhmodel.stats.replicates import run_replicates

Part = Literal["metrics", "hazards", "forecasts"]
Figures = Iterator[tuple[Cell, float]]

PLAIN_GROWTH_RATE = "plain-growth-rate"  # kG itself, where the paper scores ln kG
DEFAULT_WEEKS: dict[Part, Sequence[float]] = {
    "metrics": SCAN_WEEKS[1:],
    "hazards": (6, 12, 48, 96),
    "forecasts": WEEKS,
}
ACCURATE = {"accuracy": (0.8, 1.25), "within_10": (0.9, 1.1), "within_30": (0.7, 1.3)}
SHIPPED_FOLDER = Path(__file__).with_name("shipped")
USUAL_COHORTS, USUAL_PATIENTS, USUAL_SEED = 10, 1000, 1


@dataclass(frozen=True, eq=False, kw_only=True)
class ForecastStudy(Shown):
    """`table` has a row for each `Cell`: its `mean` and `sd` over the `cohorts` in which it could be
    estimated, the mean's Monte Carlo `error`, and the `published` figure. `by_cohort` has each
    cohort's own figures, in a column. Shares run from 0 to 1."""

    shown_by = "nhmodel.report.forecast.study:study_report"

    part: Part
    parameters: ParameterSet
    patients: int
    cohorts: int
    seed: int
    by_cohort: pd.DataFrame
    failures: dict[int, str]

    @cached_property
    def table(self) -> pd.DataFrame:
        own, known = self.by_cohort, published.PUBLISHED if self.is_the_papers else {}
        summary = {"mean": own.mean(axis=1), "sd": own.std(axis=1), "error": own.sem(axis=1)}
        figures = [known.get(cell, np.nan) for cell in own.index]
        return pd.DataFrame(summary).assign(cohorts=own.count(axis=1), published=figures).reset_index()

    @property
    def is_the_papers(self) -> bool:
        return self.parameters == load_parameter_set()


def run_forecast_study(
    part: Part = "metrics",
    parameters: ParameterSet | None = None,
    cohorts: int = USUAL_COHORTS,
    patients: int = USUAL_PATIENTS,
    seed: int = USUAL_SEED,
    methods: Sequence[Method] = ("ipp", "pppd"),
    weeks: Sequence[float] | None = None,
    *,
    progress: Progress | None = None,
    **runner: Any,
) -> ForecastStudy:
    """Simulate cohorts from a parameter set, by default the paper's, and see what their scans recover.

    - "metrics": accuracy and shrinkage of each patient's metrics, with scans up to each of `weeks`.
    - "hazards": the bias of β, and the accuracy of each patient's hazard ratio, by each of `methods`.
    - "forecasts": scaled Brier score and AUC at each of `weeks` as a landmark.

    `runner` goes to `run_replicates`: workers, scheduler and checkpoint.
    """
    parameters = parameters or load_parameter_set()
    if part not in DEFAULT_WEEKS:
        raise InputError(f"The study has no part '{part}'. Choose from {', '.join(DEFAULT_WEEKS)}.")
    if not methods or set(methods) - set(METHODS):
        raise InputError(f"The methods are {', '.join(methods) or 'none'}. Choose from {', '.join(METHODS)}.")
    for metric in FIXED_METRICS if part == "hazards" else ():
        parameters.link(metric)
    patients = checked_count(patients, "The number of patients", 100, MAX_PATIENTS)
    weeks = checked_weeks(DEFAULT_WEEKS[part] if weeks is None else weeks, "last scan", 0)
    task = partial(_one_cohort, part, parameters, patients, weeks, tuple(dict.fromkeys(methods)))
    run = run_replicates(
        task, checked_count(cohorts, "The number of cohorts", 1, 1000), seed, progress=progress, **runner
    )
    if not run.results:
        raise InputError(f"Every cohort failed. The first: {run.failures[0]}")
    figures = pd.DataFrame(
        [(*row, number) for number, rows in run.results.items() for row in rows],
        columns=[*Cell._fields, "value", "cohort"],
    ).set_index(list(Cell._fields))
    return ForecastStudy(
        part=part,
        parameters=parameters,
        patients=patients,
        cohorts=len(run.results),
        seed=run.seed,
        by_cohort=figures.pivot_table("value", figures.index.names, "cohort").reindex(figures.index.unique()),
        failures=run.failures,
    )


@cache
def shipped_forecast_study(part: Part) -> ForecastStudy:
    """What `run_forecast_study(part)` gives, as `scripts/make_studies.py` saved it."""
    by_cohort = pd.read_csv(SHIPPED_FOLDER / f"{part}.csv", index_col=list(Cell._fields))
    return ForecastStudy(
        part=part,
        parameters=load_parameter_set(),
        patients=USUAL_PATIENTS,
        cohorts=by_cohort.shape[1],
        seed=USUAL_SEED,
        by_cohort=by_cohort.rename(columns=int),
        failures={},
    )


def _one_cohort(
    part: Part,
    parameters: ParameterSet,
    patients: int,
    weeks: Sequence[float],
    methods: Sequence[Method],
    rng: np.random.Generator,
) -> list[tuple[Any, ...]]:
    cohort = draw_patients(parameters.population, patients, rng)
    if part == "metrics":
        figures = _metrics(parameters, cohort, weeks)
    elif part == "hazards":
        figures = _hazards(parameters, cohort, weeks, methods, rng)
    else:
        figures = _forecasts(parameters, cohort, weeks, rng)
    return [(*cell, float(value)) for cell, value in figures]


def _metrics(parameters: ParameterSet, cohort: SyntheticPatients, weeks: Sequence[float]) -> Figures:
    def measured(logs: np.ndarray) -> dict[str, np.ndarray]:
        return {name: METRICS[name].at(logs, 0) for name in FIXED_METRICS} | {
            PLAIN_GROWTH_RATE: np.exp(logs[0])
        }

    def compared(logs: np.ndarray, scenario: str, week: float) -> Figures:
        for name, estimate in measured(logs).items():
            for measure, limits in ACCURATE.items():
                yield Cell(name, scenario, measure, week), _share_within(estimate / truth[name], limits)
            yield Cell(name, scenario, "shrinkage", week), 1 - estimate.var() / truth[name].var()

    population, truth = parameters.population, measured(cohort.logs)
    yield from compared(population.typical[:, None], published.NO_SCANS, 0)
    for pretreatment, dropout in product((False, True), (True, False)):
        scans = cohort.scans(dropout, pretreatment)
        scenario = (
            published.DROPOUT if dropout else published.NO_DROPOUT
        ) + published.PRETREATMENT * pretreatment
        for week in weeks:
            yield from compared(fit_individuals(population, scans.until(week)).logs, scenario, week)


def _hazards(
    parameters: ParameterSet,
    cohort: SyntheticPatients,
    weeks: Sequence[float],
    methods: Sequence[Method],
    rng: np.random.Generator,
) -> Figures:
    """A patient's hazard ratio is exp(β · (her metric − the median true metric))."""
    population, settings = parameters.population, EstimationSettings(seed=int(rng.integers(2**32)), draws=400)
    trials = {name: cohort.trial(parameters.link(name), rng) for name in FIXED_METRICS}
    for name, trial in trials.items():
        link = parameters.link(name)
        own, by_ttg = (
            fit_to_known(t, METRICS[name], link.reference, cohort.logs)
            for t in (trial, trials["time-to-growth"])
        )
        yield (
            Cell(name, published.TRUE_CURVE, "beta_ratio", 0),
            own.estimate[2] / link.beta if own.converged else np.nan,
        )
        yield (
            Cell(name, published.TRUE_CURVE, "beta_under_ttg_deaths", 0),
            by_ttg.estimate[2] if by_ttg.converged else np.nan,
        )
    for week in weeks:
        posterior = settings.draw(population, trials["ratio"].until(week))
        for (name, whole), method in product(trials.items(), methods):
            trial, metric, beta = whole.until(week), METRICS[name], parameters.link(name).beta
            fit = fit_link(trial, population, posterior, metric, method, settings)
            drawn = settings.draw(fit.population, trial) if method == "sim" else posterior
            estimate = fit.link.beta if fit.optimum.converged else np.nan
            yield Cell(name, METHODS[method], "beta_ratio", week), estimate / beta
            truth, estimates = metric.at(cohort.logs, 0), {"hazard_accuracy": metric.at(drawn.fits.logs, 0)}
            if method != "ipp":
                lives = SurvivalLikelihood(trial, metric, fit.link.reference, drawn.logs, drawn.weights)
                kept = resampled(lives.weigh(fit.link.estimate)[0], 199)
                estimates["hazard_accuracy_knowing_death"] = np.median(
                    np.take_along_axis(metric.at(drawn.logs, 0), kept, 1), axis=1
                )
            for measure, values in estimates.items():
                error = estimate * (values - np.median(truth)) - beta * (truth - np.median(truth))
                yield (
                    Cell(name, METHODS[method], measure, week),
                    _share_within(error, np.log(ACCURATE["accuracy"])),
                )


def _forecasts(
    parameters: ParameterSet, cohort: SyntheticPatients, landmarks: Sequence[float], rng: np.random.Generator
) -> Figures:
    """Each link forecasts deaths that it drove itself, with its true parameters."""
    scans, alone = cohort.scans(), np.ones((cohort.logs.shape[1], 1))
    best = {week: fit_individuals(parameters.population, scans.until(week)).logs for week in landmarks}
    for link in parameters.links:
        trial = cohort.trial(link, rng)
        weibull = fit_weibull(trial).estimate
        for week in landmarks:
            for scenario, logs in ((published.BEST_FIT, best[week]), (published.TRUE_CURVE, cohort.logs)):
                chances, _ = conditional_survival(link, logs[..., None], alone, week, week + np.array(WEEKS))
                for row, measure in product(
                    scored(trial, weibull, week, WEEKS, chances[..., 0]), ("scaled_brier", "auc")
                ):
                    yield Cell(link.metric, scenario, measure, week, row["window"]), row[measure]


def _share_within(values: np.ndarray, limits: Any) -> float:
    return np.nan if np.isnan(values).any() else float(((limits[0] <= values) & (values <= limits[1])).mean())
