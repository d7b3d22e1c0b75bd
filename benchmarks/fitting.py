"""Fits, standard errors included, beside lifelines; and the inference that follows a fit."""

import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from lifelines import GeneralizedGammaRegressionFitter

import nhmodel as nh
from benchmarks.rivals import WEIBULL, weibull_fit
from benchmarks.timing import Row, show, timed
from scripts.fit_metabric import fit_with_covariates, read_metabric

METABRIC = Path(__file__).parents[2] / "shared" / "data" / "metabric-distant-relapse.tsv"


def run() -> Iterator[Row]:
    stockholm, cahres = nh.load_model("stockholm"), nh.load_model("cahres")
    small, study, large = (nh.simulate(stockholm, patients, seed=1) for patients in (972, 9716, 97_160))

    def fitted(cohort: nh.Cohort) -> Callable[[], None]:
        def job() -> None:
            result = nh.fit(cahres, cohort)
            assert result.converged, result.message

        return job

    ours, weibull, ours_small = _cpu(fitted(study), weibull_fit(), fitted(small), repeats=7)
    yield Row("Fit 9,716 screened patients, 8 parameters", ours, WEIBULL, weibull, 1, "from cahres")
    yield Row("Fit 972 screened patients", ours_small)
    tenfold, once = _cpu(fitted(large), fitted(study), repeats=1)
    tracemalloc.start()
    fitted(large)()
    peak = f"allocates at most {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
    tracemalloc.stop()
    yield Row("Fit 97,160 screened patients", tenfold, "9,716 patients", once, 12, peak)

    if METABRIC.exists():
        cohort = fit_with_covariates(read_metabric(METABRIC)).cohort
        ours, gamma = _cpu(lambda: fit_with_covariates(cohort), lambda: generalised_gamma(cohort), repeats=3)
        yield Row("Fit METABRIC with covariates", ours, "lifelines' generalised gamma", gamma, 0.5)

    for cohort in (small, study):
        result, patients = nh.fit(cahres, cohort), f"{len(cohort):,} patients"
        for name, job in {
            "Profile intervals of all parameters": nh.profile_intervals,
            "Bootstrap, 20 replicates on one core": lambda fit: nh.bootstrap(fit, 20, seed=1, workers=1),
            "Carryover test": nh.carryover_test,
            "Table over k": nh.seeding_power_table,
            "Fits by detection mode": lambda fit: nh.fits_by_stratum(fit, "detection"),
            "Fits by follow-up": nh.fits_by_followup,
        }.items():
            start = time.process_time()
            job(result)
            yield Row(f"{name}, {patients}", time.process_time() - start)


def regression_rows(cohort: nh.Cohort) -> pd.DataFrame:
    """METABRIC as a regression takes it: log size, and the covariates of the model metabric."""
    columns = cohort.columns
    return pd.DataFrame(
        {
            "years": cohort.followup_years,
            "event": cohort.metastasis,
            "log_size": np.log(cohort.diameter_mm),
            "log_nodes": np.log1p(columns.nodes),
            "grade": columns.grade,
            "er": columns.er,
        }
    )


def generalised_gamma(cohort: nh.Cohort) -> None:
    regressors = {"mu_": "log_size + log_nodes + grade + er", "sigma_": "1", "lambda_": "1"}
    with warnings.catch_warnings(action="ignore"):
        GeneralizedGammaRegressionFitter().fit(
            regression_rows(cohort), "years", "event", regressors=regressors
        )


def _cpu(*jobs: Callable[[], object], repeats: int) -> list[float]:
    return timed(*jobs, repeats=repeats, clock=time.process_time)


if __name__ == "__main__":
    show(run())
