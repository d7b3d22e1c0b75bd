"""The paper's figures that reproduce, and those that do not.

Most are read from the shipped study, which the last test holds to the code.
"""

import pytest
from pytest import approx

import nhmodel as nh
from nhmodel.forecast.published import PUBLISHED, Cell
from nhmodel.forecast.study import DEFAULT_WEEKS, USUAL_COHORTS, shipped_forecast_study
from nhmodel.report.forecast.study import study_report


def means(study):
    return study.table.set_index(list(Cell._fields))["mean"].to_dict()


@pytest.fixture(scope="module")
def metrics():
    return means(shipped_forecast_study("metrics"))


@pytest.fixture(scope="module")
def hazards():
    return means(shipped_forecast_study("hazards"))


@pytest.mark.parametrize(
    ("metric", "scenario", "measure", "week", "published", "points"),
    [
        ("ratio", "dropout", "accuracy", 6, 91, 5),
        ("ratio", "dropout", "accuracy", 12, 94, 5),
        ("time-to-growth", "dropout", "accuracy", 12, 24, 5),
        ("time-to-growth", "dropout", "accuracy", 48, 43, 5),
        ("growth-rate", "dropout", "accuracy", 6, 71, 5),
        ("growth-rate", "dropout", "accuracy", 96, 77, 5),
        ("growth-rate", "no dropout", "accuracy", 96, 94, 5),
        ("growth-rate", "dropout, pretreatment scan", "accuracy", 6, 73, 5),
        ("growth-rate", "dropout", "shrinkage", 6, 85, 6),
        ("growth-rate", "dropout", "shrinkage", 96, 60, 6),
        ("growth-rate", "no dropout", "shrinkage", 96, 43, 6),
        ("growth-rate", "dropout, pretreatment scan", "shrinkage", 6, 67, 6),
    ],
)
def test_accuracy_and_shrinkage_reproduce(metrics, metric, scenario, measure, week, published, points):
    cell = Cell(metric, scenario, measure, week)
    assert PUBLISHED[cell] == published / 100
    assert 100 * metrics[cell] == approx(published, abs=points)


def test_the_growth_rate_itself_is_barely_better_than_with_no_scans(metrics):
    assert 0.15 <= metrics["plain-growth-rate", "dropout", "accuracy", 6, 0] <= 0.21
    names = ("ratio", "time-to-growth", "growth-rate", "plain-growth-rate")
    assert [metrics[name, "no scans", "accuracy", 0, 0] for name in names] == approx(
        [0.825, 0.195, 0.718, 0.166], abs=0.015
    )


@pytest.mark.parametrize("metric", ["ratio", "time-to-growth"])
def test_pppd_removes_the_bias_of_ipp(hazards, metric):
    ipp, pppd = (hazards[metric, method, "beta_ratio", 6, 0] for method in ("IPP", "PPP&D"))
    assert pppd == approx(1, abs=0.1)
    assert 0 < ipp < pppd


def test_what_does_not_reproduce(metrics, hazards):
    assert metrics["time-to-growth", "no dropout", "accuracy", 96, 0] == approx(0.574, abs=0.02)  # not 0.65
    assert hazards["growth-rate", "true curve", "beta_under_ttg_deaths", 0, 0] == approx(
        0.45, abs=0.03
    )  # not 0.322
    assert hazards["ratio", "IPP", "hazard_accuracy", 6, 0] == approx(0.63, abs=0.02)  # not 0.77
    study = nh.run_forecast_study("forecasts", cohorts=5, weeks=[6, 12], workers=1)
    scores = means(study)
    assert scores["ratio", "best fit", "scaled_brier", 6, 6] < 0.02  # not 0.21
    assert scores["ratio", "best fit", "scaled_brier", 6, 36] < 0.03  # not 0.29
    areas = study.table.query("measure == 'auc' and scenario == 'true curve'").groupby("metric")["mean"].max()
    assert areas.pop("size") > 0.9 and areas.max() < 0.8  # not above 0.95
    assert "What does not reproduce" in [block.title for block in study_report(study).blocks]


def test_another_parameter_set_gets_no_published_figures(ffcd):
    study = nh.run_forecast_study("hazards", ffcd, 1, 100, methods=["sim"], weeks=[96], workers=1)
    assert study.table.published.isna().all() and study.table["mean"].notna().all()
    assert "Beside the published figures" not in [block.title for block in study_report(study).blocks]


@pytest.mark.parametrize("part", DEFAULT_WEEKS)
def test_each_shipped_part_is_what_the_code_gives_now(part):
    """If this fails, run scripts/make_studies.py forecast."""
    shipped, fresh = shipped_forecast_study(part), nh.run_forecast_study(part, cohorts=1, workers=1)
    assert (shipped.cohorts, shipped.patients, shipped.seed) == (USUAL_COHORTS, fresh.patients, fresh.seed)
    assert list(shipped.by_cohort.index) == list(fresh.by_cohort.index)
    two_patients = 2 / fresh.patients
    assert shipped.by_cohort[0].to_numpy() == approx(
        fresh.by_cohort[0].to_numpy(), abs=two_patients, nan_ok=True
    )
    assert study_report(shipped).charts
