"""Fits to the SEER table and to simulated ones, and the checks on the paper."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import f as f_distribution

from nhmodel.colon import FAMILIES, compare_models, fit_incidence, read_incidence, seer, seer_comparison
from nhmodel.colon.exact import solve
from nhmodel.colon.families import SINGLE_PATHWAY, WIDENED
from nhmodel.colon.msi_share import SHARES, msi_share
from nhmodel.colon.paper import table_3_against_table_2
from nhmodel.colon.single_pathway import clonal_expansion
from nhmodel.colon.two_pathway import MAX_BIRTH, STAGES, Pathway, prior_bounds
from nhmodel.errors import InputError
from tests.reference import colon_odes


def deviance(cumulative):
    return np.square(colon_odes.deviance_residuals(seer(), cumulative)).sum()


@pytest.fixture(scope="module")
def singles():
    return compare_models(seer(), SINGLE_PATHWAY, starts=4).fits


def test_the_papers_column_is_far_from_its_aic():
    paper = seer_comparison().columns["paper"]
    assert paper.deviance == pytest.approx(506.81, abs=0.01)
    assert paper.aic == pytest.approx(538.81, abs=0.01)


def test_table_3_does_not_give_table_2():
    assert table_3_against_table_2()["deviance"].tolist() == pytest.approx([2.4e7, 21_900, 1.4e6], rel=0.03)


def test_single_pathway_fits(singles):
    assert [fit.deviance for fit in singles.values()] == pytest.approx(
        [43.38, 60.95, 523.0, 3956.7], abs=0.05
    )
    assert all(fit.converged for fit in singles.values())
    estimates = singles["4-stage"].summary()["estimate"]
    assert estimates.tolist() == pytest.approx([1.592e-4, 2.17, 0.1370, 2.48e-5], rel=0.003)
    assert singles["4-stage"].risk == pytest.approx(seer().risk, abs=1e-3)


def test_the_closed_form_agrees_with_the_branching_process(singles):
    amplitude, initiation, growth, conversion = np.exp(singles["4-stage"].point)
    birth, stem_cells = 9, 1e8
    rare, last = np.sqrt(amplitude / stem_cells), growth * conversion / birth
    net = growth - conversion + last
    pathway = Pathway(stem_cells * rare, (rare,), initiation * birth, last, 0, 0, 0, net, birth - net)
    assert deviance(solve(pathway, seer().ages).cumulative) == pytest.approx(
        singles["4-stage"].deviance, abs=0.05
    )


def test_each_further_stage_is_a_further_integral():
    values = np.array([1e-4, 2, 0.14, 2e-5])
    for stages in (4, 5):
        slope = np.diff(clonal_expansion(stages, values, np.array([69.999, 70.001]))[0])[0] / 0.002
        assert slope == pytest.approx(clonal_expansion(stages - 1, values, np.array([70.0]))[0][0], rel=1e-6)


@pytest.mark.parametrize(
    ("name", "starts", "most"),
    [("two-pathway", 10, 90), ("two-pathway-widened", 3, 40), ("two-pathway-approximate", 2, 5600)],
)
def test_two_pathway_refits_from_random_starts(name, starts, most):
    fit = fit_incidence(seer(), name, starts=starts)
    assert fit.deviance <= most
    assert fit.converged
    assert fit.summary()[["lower", "upper"]].isna().all(axis=None)


@pytest.mark.parametrize(("name", "widened"), [("two-pathway", False), ("two-pathway-widened", True)])
def test_shipped_refits_hold_under_an_ode_solver_and_keep_their_bounds(name, widened):
    fit = seer_comparison().fits[name]
    parts = [colon_odes.exact_cumulative(colon_odes.yearly(fit.model, one), seer().ages) for one in STAGES]
    assert fit.deviance == pytest.approx(deviance(sum(parts)), abs=0.01)
    assert fit.informed == 6
    rates = fit.model.rates
    for rate, (low, high) in prior_bounds(1e8, widened).items():
        assert low * (1 - 1e-9) <= rates[rate] <= high * (1 + 1e-9)
    assert rates["cin_polyp_growth"] + rates["cin_polyp_death"] <= MAX_BIRTH + 1e-12


def test_shipped_single_pathway_fits_are_current(singles):
    for name, fit in singles.items():
        shipped = seer_comparison().fits[name]
        assert shipped.deviance == pytest.approx(fit.deviance, abs=0.01)
        columns = ["lower", "upper"]
        pd.testing.assert_frame_equal(shipped.summary()[columns], fit.summary()[columns], rtol=0.01)
    assert list(seer_comparison().fits) == list(FAMILIES)


def test_the_msi_profile_holds_its_shares():
    profile = seer_comparison().msi_profile
    free = seer_comparison().fits[WIDENED.name]
    assert profile["deviance"].min() == pytest.approx(free.deviance)
    for share in SHARES:
        point = seer_comparison().msi_points[share]
        model = WIDENED.model(point, "held")
        cin, msi = (
            seer().person_years[2:] @ np.diff(solve(model.pathway(name), seer().ages).cumulative)
            for name in STAGES
        )
        assert msi / (cin + msi) == pytest.approx(share, rel=0.005)
        assert msi_share(seer(), WIDENED, point) == pytest.approx(share, rel=0.005)


def test_an_interval_ends_where_the_scaled_deviance_says(singles):
    fit = singles["4-stage"]
    for growth in fit.summary().loc["growth", ["lower", "upper"]]:
        held = minimize(
            lambda logs, growth=growth: deviance(
                clonal_expansion(4, np.insert(np.exp(logs), 2, growth), seer().ages)[0]
            ),
            np.delete(fit.point, 2),
            method="Nelder-Mead",
        )
        assert held.fun - fit.deviance == pytest.approx(
            fit.deviance / 12 * f_distribution.ppf(0.95, 1, 12), rel=0.01
        )


def test_only_identified_parameters_have_intervals(singles):
    identified = {name: fit.summary().query("identified").index.tolist() for name, fit in singles.items()}
    assert identified["4-stage"] == ["amplitude", "initiation", "growth", "conversion"]
    assert identified["3-stage"] == ["growth", "conversion"]
    assert "conversion" not in identified["5-stage"]  # only the bound on initiation would close its interval


@pytest.mark.parametrize("seed", range(3))
def test_an_interval_does_not_depend_on_where_a_flat_ridge_was_left(seed):
    limits = fit_incidence(seer(), "5-stage", starts=1, seed=seed).profiles["amplitude"][2:]
    assert limits == pytest.approx((-12.2615, -12.0274), abs=2e-3)


def test_a_small_registry_identifies_less_and_recovers_its_truth():
    truth = seer_comparison().fits["4-stage"]
    cases = np.append([0, 0], np.random.default_rng(1).poisson(truth.expected / 100))
    small = replace(seer(), person_years=seer().person_years / 100, cases=cases, published=None)
    summary = fit_incidence(small, starts=4).summary()
    assert summary.loc["growth", "lower"] < 0.137 < summary.loc["growth", "upper"]
    assert not summary.loc["initiation", "identified"]


def test_armitage_doll_recovers_an_exact_power_law_from_uneven_groups():
    edges = np.array([20, 35, 50, 55, 60, 61, 70, 90])
    groups = [f"{start}-{end - 1}" for start, end in pairwise(edges)]
    cases = 1e9 * np.diff(2e-3 * 60 / 5 * (edges / 60) ** 5) / np.diff(edges)
    table = read_incidence(pd.DataFrame({"age": groups, "person_years": 1e9, "cases": cases.round()}))
    assert fit_incidence(table, "armitage-doll").summary()["estimate"].tolist() == pytest.approx(
        [2e-3, 5], rel=1e-4
    )


def test_the_papers_observation_model_gives_hazards_five_times_too_low(singles):
    fit = fit_incidence(seer().prepared(observation="probability"), starts=4)
    assert singles["4-stage"].risk / fit.risk == pytest.approx(5, rel=0.05)


def test_a_whole_comparison_of_a_table_with_an_open_group():
    frame = pd.DataFrame(
        {"age": seer().groups[8:-1], "person_years": 2e5, "cases": [12, 30, 55, 99, 180, 270, 420, 560, 700]}
    )
    table = read_incidence(
        pd.concat([frame, pd.DataFrame([{"age": "80+", "person_years": 1e5, "cases": 450}])])
    )
    seen = []
    comparison = compare_models(
        table, ["4-stage", WIDENED.name], 1, progress=lambda done, _: seen.append(done)
    )
    assert seen == sorted(seen) and seen[0] >= 0 and seen[-1] < 1
    assert "paper" not in comparison.columns
    assert comparison.by_age()["expected_4-stage"].isna().tolist() == [False] * 9 + [True]
    assert comparison.msi_profile["deviance"].min() == pytest.approx(comparison.fits[WIDENED.name].deviance)


def test_too_little_to_fit():
    with pytest.raises(InputError, match=r"has 3 closed age groups.*at least 5"):
        fit_incidence(seer().prepared(from_age=70))
    with pytest.raises(InputError, match="no colon model '6-stage'"):
        compare_models(seer(), ["6-stage"])
