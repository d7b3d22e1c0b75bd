"""Profile and bootstrap intervals, likelihood-ratio tests, and fits to parts of a cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import nhmodel as nh
from nhmodel.breast.fit.intervals import _nearby_maximum, _replicate
from tests.breast.fit.test_fitting import SIZE_ALONE

FREE = ["seeding_scale", "gamma_rate", "therapy_slowing"]


@pytest.fixture(scope="module")
def truth(stockholm):
    return replace(stockholm.edit(seeding_scale=1e-7, carryover_slowing=2), carryover=True)


@pytest.fixture(scope="module")
def cohort(truth):
    drawn = nh.simulate(truth, 2000, seed=1, design=replace(SIZE_ALONE, therapy=True))
    sites = np.where(np.arange(2000) < 10, "tiny", np.resize(["north", "south"], 2000))
    return replace(drawn, columns=drawn.columns.assign(site=sites))


@pytest.fixture(scope="module")
def result(truth, cohort):
    return nh.fit(truth, cohort, FREE)


def test_a_profile_limit_is_where_a_refit_loses_1_92(truth, cohort):
    result = nh.fit(replace(truth, covariance=None), cohort, FREE)
    for name, limits in nh.profile_intervals(result)[["lower", "upper"]].iterrows():
        for limit in limits:
            held = nh.fit(
                result.model.edit(**{name: limit}), cohort, [other for other in FREE if other != name]
            )
            assert result.log_likelihood - held.log_likelihood == pytest.approx(1.921, abs=0.01)


def test_profile_limits_are_near_the_usual_ones_in_a_large_screened_cohort(stockholm):
    result = nh.fit(stockholm, nh.simulate(stockholm, 9716, seed=1))
    names = ["gamma_rate", "symptom_hazard"]
    usual, profile = result.summary().loc[names], nh.profile_intervals(result, names)
    for side in ("lower", "upper"):
        assert ((profile[side] - usual[side]).abs() < 0.15 * usual.std_error).all()
    with pytest.raises(nh.InputError, match="seeding_power was not estimated"):
        nh.profile_intervals(result, "seeding_power")


def test_a_value_on_its_bound_has_a_profile_limit_on_one_side(cahres):
    cahres = replace(cahres, covariance=None)
    frail = nh.fit(
        cahres, nh.simulate(cahres, 1500, seed=2, design=SIZE_ALONE), "seeding_scale", frailty=True
    )
    limits = nh.profile_intervals(frail, "seeding_frailty_variance").iloc[0]
    assert limits.lower == 0
    held = nh.fit(cahres.edit(seeding_frailty_variance=limits.upper), frail.cohort, "seeding_scale")
    assert frail.log_likelihood - held.log_likelihood == pytest.approx(1.921, abs=0.01)


def test_the_bootstrap_agrees_with_the_information_and_resumes(result, tmp_path):
    first = nh.bootstrap(result, 20, seed=1, workers=1, checkpoint=tmp_path / "kept")
    run = nh.bootstrap(result, 60, seed=1, workers=1, checkpoint=tmp_path / "kept")
    pd.testing.assert_frame_equal(run.draws.head(20), first.draws)
    assert not run.failures
    assert run.summary().std_error.to_numpy() == pytest.approx(result.summary().std_error, rel=0.3)
    with pytest.raises(nh.InputError, match="between 20 and"):
        nh.bootstrap(result, 3)


def test_a_replicate_is_the_fit_to_its_resample(truth, cohort, result, monkeypatch):
    monkeypatch.setattr("nhmodel.breast.fit.intervals.search", None)  # which an easy replicate does without
    drawn = np.random.default_rng(1).integers(len(cohort), size=len(cohort))
    known = np.zeros((len(FREE),) * 2)
    draw = _replicate(result.restart, result.optimum, 1, known, np.random.default_rng(1))
    refit = nh.fit(truth, cohort.subset(drawn), FREE).summary()
    assert (abs(draw - refit.estimate) < 0.03 * refit.std_error).all()


def test_a_resample_without_a_rare_category_gets_the_full_search(truth, cohort):
    rare = np.arange(400) < 25
    few = cohort.subset(slice(400))
    few = replace(few, columns=few.columns.assign(rare=rare * 1.0))
    fit = nh.fit(truth, few, "seeding_scale", covariates=["seeding:rare"])
    assert _nearby_maximum(fit.restart, np.arange(400), fit.optimum, 1) == pytest.approx(fit.search.estimate)
    assert _nearby_maximum(fit.restart, np.flatnonzero(~rare), fit.optimum, 1) is None


def test_the_carryover_test_matches_two_separate_fits(truth, result, cohort):
    plain, carried = (
        nh.fit(truth, cohort, FREE, carryover=False),
        nh.fit(truth, cohort, [*FREE, "carryover_slowing"]),
    )
    statistic, table = 2 * (carried.log_likelihood - plain.log_likelihood), nh.carryover_test(result)
    assert statistic > 10
    assert table.statistic["no carryover"] == pytest.approx(statistic, abs=0.01)
    assert table.p_value["no carryover"] == pytest.approx(chi2.sf(statistic, 1), rel=0.01)
    assert table.carryover_slowing_lower["carryover"] < 2 < table.carryover_slowing_upper["carryover"]


def test_carryover_cannot_be_tested_without_dates(cahres):
    with pytest.raises(nh.InputError, match="no therapy dates"):
        nh.carryover_test(nh.fit(cahres, nh.simulate(cahres, 200, 1, SIZE_ALONE), "seeding_scale"))


@pytest.fixture(scope="module")
def borrowing():
    model = nh.load_model("synthesis")
    return nh.fit(model, nh.simulate(model, 500, 1, nh.Design(history="unknown")), "seeding_scale")


def test_every_interval_carries_the_error_of_borrowed_values(borrowing):
    def width(table):
        return np.log(table.upper / table.lower).item()

    usual = width(borrowing.summary())
    assert usual > 1.8 * 3.92 * borrowing.optimum.std_errors[0]
    assert width(nh.profile_intervals(borrowing)) == pytest.approx(usual, rel=0.05)
    draws = nh.bootstrap(borrowing, 20, seed=1, workers=1).draws.seeding_scale
    assert 3.92 * np.log(draws).std() == pytest.approx(usual, rel=0.35)


def test_the_carryover_of_elimination_is_no_parameter_to_test(borrowing):
    with pytest.raises(nh.InputError, match="vulnerable_years"):
        nh.carryover_test(borrowing)
    start, cohort = borrowing.plan.start, borrowing.cohort
    without = nh.fit(start, cohort, "seeding_scale", carryover=False)
    with pytest.raises(nh.InputError, match="not nested"):
        nh.compare_fits(without, nh.fit(start, cohort, ["seeding_scale", "gamma_rate"]))


def test_a_held_covariate_on_dormancy_leaves_the_papers_model_nested(borrowing):
    plain = nh.fit(borrowing.plan.start, borrowing.cohort, "seeding_scale", dormancy=False)
    fuller = nh.fit(borrowing.plan.start, borrowing.cohort, ["seeding_scale", "dormant_ratio"])
    gain = fuller.log_likelihood - plain.log_likelihood
    assert nh.compare_fits(plain, fuller).statistic == pytest.approx(2 * gain, abs=0.01)


def test_the_table_over_k_prefers_the_truth(result):
    table = nh.seeding_power_table(result, [1, 4, 8])
    assert table.index.tolist() == ["1", "4", "8", "free"]
    assert table.log_likelihood["4"] == pytest.approx(result.log_likelihood, abs=1e-3)
    assert table.log_likelihood.idxmax() == "free"
    assert (table.p_value.iloc[:3] < 0.01).tolist() == [True, False, True]


def test_fits_that_are_not_nested_are_not_tested(truth, result, cohort):
    for other in (
        result,
        nh.fit(truth.edit(gamma_shape=1), cohort, FREE[:1]),
        nh.fit(truth, cohort, "gamma_shape"),
    ):
        with pytest.raises(nh.InputError, match="not nested"):
            nh.compare_fits(other, result)
    with pytest.raises(nh.InputError, match="Give the simpler one first"):
        nh.compare_fits(result, nh.fit(truth, cohort, FREE[:1]))


def test_each_stratum_is_its_own_fit(truth, result, cohort):
    table = nh.fits_by_stratum(result, "site").set_index("stratum")
    alone = nh.fit(truth, cohort.subset(cohort.columns.site.to_numpy() == "north"), FREE).summary()
    assert table.estimate["site north"].to_numpy() == pytest.approx(alone.estimate, rel=1e-3)
    assert table.verdict["site tiny"] == "not fitted"
    assert "10 usable patients" in table.message["site tiny"]


def test_strata_of_size_are_refused_where_size_is_an_outcome(stockholm, result):
    assert nh.fits_by_stratum(result, [20]).stratum.nunique() == 2
    with pytest.raises(nh.InputError, match="strata of size would bias"):
        nh.fits_by_stratum(nh.fit(stockholm, nh.simulate(stockholm, 500, seed=1), "seeding_scale"), None)


def test_shorter_followup_censors_later_events(truth, result, cohort):
    table = nh.fits_by_followup(result, [6, 50]).query("parameter == 'seeding_scale'").set_index("followup")
    early = cohort.metastasis & (cohort.followup_years <= 6)
    assert table.events.to_dict() == {"6 years": early.sum(), "all": cohort.metastasis.sum()}
    assert (table.lower < truth["seeding_scale"]).all()
    assert (truth["seeding_scale"] < table.upper).all()


def test_doubling_times_and_sensitivities_match_a_parametric_bootstrap(stockholm):
    rng = np.random.default_rng(1)
    draws = rng.multivariate_normal(stockholm.estimate[:4], stockholm.covariance.matrix[:4, :4], 50_000).T
    days = np.exp(draws[0] - draws[1]) * np.log(2) * 365.25
    found = 1 / (1 + np.exp(-draws[2] - 10 * draws[3]))
    shares = [0.5, 0.025, 0.975]
    assert nh.doubling_times(stockholm).loc["mean"].tolist() == pytest.approx(
        np.quantile(days, shares), abs=0.5
    )
    assert nh.sensitivities(stockholm).loc[10].tolist() == pytest.approx(
        np.quantile(found, shares), abs=0.001
    )
