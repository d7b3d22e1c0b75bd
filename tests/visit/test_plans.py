"""One woman's outlook, against a direct simulation and against its own promises."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import nhmodel as nh
from nhmodel.breast.model.covariates import Covariate, Input
from nhmodel.stats.parameters import Value
from nhmodel.visit.caveats import unused_inputs
from nhmodel.visit.whole_women import OUTCOMES
from tests.reference.slow import slowing

SO_FAR = [(0, None)]


def visit(diameter=20, screens=(1, 3, 5), therapy=SO_FAR, age=60, covariates=None, **details):
    return nh.Visit(nh.Patient(diameter, screens, therapy, covariates), age_at_diagnosis=age, **details)


@pytest.fixture(scope="module")
def with_nodes(stockholm):
    return replace(
        stockholm,
        inputs=(Input("nodes", "Positive nodes", observed_range=(0, 20)),),
        covariates=(Covariate("nodes", "seeding", log1p=True),),
        parameters=stockholm.parameters | {"seeding:log1p(nodes)": Value(0.6, "assumed", "A test")},
    )


def simulated(model, diameter, screens, age, today, therapy, carryover, years, women=600_000):
    """Shares with each outcome first by `years`, from lives drawn with none of the library's code."""
    p, rng = {name: model[name] for name in model.parameters}, np.random.default_rng(5)
    rate = p["gamma_rate"] + p["symptom_hazard"] * math.pi / 6 * (diameter**3 - 0.125)
    r = rng.gamma(p["gamma_shape"] + 1, 1 / rate, women)
    for lag in screens:
        then = diameter * np.exp(-lag / (3 * r))
        found = 1 / (1 + np.exp(-p["sensitivity_intercept"] - p["sensitivity_slope"] * then))
        r = r[(then < 0.5) | (rng.random(len(r)) > found)]
    r = rng.choice(r, women)
    x, m = 3 * math.log(diameter / 0.01), 3 * math.log(p["metastasis_diameter_mm"] / 0.01)
    first = (rng.exponential(size=women) / p["seeding_scale"]) ** (1 / (p["seeding_power"] + 1))
    t = np.linspace(1e-9, 45, 901)
    clock = [slowing(p, therapy, carryover, year)[0] for year in t]
    spread = np.where(first < x, np.interp(r * (m - x + first), clock, t), np.inf)
    hazard = np.exp(
        0.0698252 * ((age / 10) ** 2 - 34.23391957) - 6.052919 + 1.079863 * np.log(t) + 0.3255321 * t**0.5
    )
    death = np.interp(rng.exponential(size=women), hazard, t)
    well_today = np.minimum(spread, death) > today + t[0]
    spread, death = spread[well_today], death[well_today]
    by_then = np.minimum(spread, death) <= years[:, None]
    return np.array([by_then & (spread < death), by_then & (spread >= death), ~by_then]).mean(axis=-1).T, len(
        spread
    )


@pytest.mark.parametrize(
    ("diameter", "screens", "age", "today", "so_far", "plan", "carryover"),
    [
        (20, (1, 3, 5), 47, 5, [(0, 5)], [(0, 5)], False),
        (20, (2, 4, 6), 77, 5, [(0, 5)], [(0, 2)], False),
        (40, (), 70, 3.5, [(0.25, 1), (2, 3.5)], [(0, 1), (2, 6)], True),
        (12, (2,), 85, 0, [], [(0, 10)], True),
    ],
)
def test_competing_risks_agree_with_a_direct_simulation(
    stockholm, diameter, screens, age, today, so_far, plan, carryover
):
    woman = visit(diameter, screens, so_far, age, years_since_diagnosis=today)
    table = nh.compare_plans(stockholm, woman, [plan], carryover=carryover).table
    for (_, rows), future in zip(table.groupby("plan", sort=False), ([], plan), strict=True):
        therapy = [*so_far, *((today + start, today + stop) for start, stop in future)]
        years = today + rows.years_ahead.to_numpy()
        shares, women = simulated(stockholm, diameter, screens, age, today, therapy, carryover, years)
        error = np.abs(rows[list(OUTCOMES)].to_numpy() / 100 - shares)
        assert (error < 4 * np.sqrt(shares * (1 - shares) / women) + 2e-4).all()


def test_the_gain_is_predict_gain_among_those_who_live(stockholm):
    five, ten = (nh.Patient(20, (1, 3, 5), [(0, stop)]) for stop in (5, 10))
    net = nh.predict_gain(stockholm, five, ten, [10, 15, 20], given_years=5)
    alive = 100 * (1 - nh.other_cause_death(60, net.years, 5))
    ours = nh.compare_plans(stockholm, visit(), 5).table.query("plan == '5 more years'")
    for name, theirs in (("gain", net.gain), ("gain_lower", net.lower), ("gain_upper", net.upper)):
        assert ours[name].to_numpy() == pytest.approx(alive * theirs.to_numpy())


def test_an_82_year_old_gains_less_than_a_52_year_old_at_every_horizon(stockholm):
    younger, older = (nh.compare_plans(stockholm, visit(age=age), 5).table[1::2] for age in (47, 77))
    assert (older.gain < 0.8 * younger.gain).all()
    assert older.fewer.iloc[-1] > younger.fewer.iloc[-1]  # which is why the gain is the headline


def test_an_unknown_history_ranges_from_never_to_regularly_screened(stockholm):
    unknown, never, regular = (
        nh.compare_plans(stockholm, visit(40, s, age=40), 5) for s in (None, (), (1, 3, 5))
    )
    assert unknown.by_screening.query(
        "plan != 'Stop now' and years_ahead == 5"
    ).gain.tolist() == pytest.approx([4.9, 0.7], abs=0.1)
    assert unknown.table.gain.tolist() == never.table.gain.tolist()
    assert (
        unknown.table.gain_lower.tolist()
        == np.minimum(never.table.gain_lower, regular.table.gain_lower).tolist()
    )
    assert (
        unknown.table.gain_upper.tolist()
        == np.maximum(never.table.gain_upper, regular.table.gain_upper).tolist()
    )
    assert "size alone" in " ".join(unknown.warnings)
    assert visit(screens=None, detection="screen").histories(stockholm)["regularly screened"] == (2, 4, 6)


@settings(max_examples=60)
@example(diameter=6, screens=None, age=76.1875, today=0, plans=[13], horizons=[14.390625])
@given(
    diameter=st.floats(0.5, 300),
    screens=st.sampled_from([None, (), (1, 3, 5), (2, 4, 6)]),
    age=st.floats(18, 100),
    today=st.floats(0, 30),
    plans=st.lists(st.floats(0.1, 30), min_size=1, max_size=4),
    horizons=st.lists(st.floats(0.1, 30), min_size=1, max_size=4),
)
def test_whole_women_sum_to_100_and_stay_near(stockholm, diameter, screens, age, today, plans, horizons):
    outlook = nh.compare_plans(
        stockholm, visit(diameter, screens, age=age, years_since_diagnosis=today), plans, horizons
    )
    counts, exact = outlook.counts, outlook.table
    assert exact[list(OUTCOMES)].sum(axis=1).to_numpy() == pytest.approx(100)
    assert (counts[list(OUTCOMES)].sum(axis=1) == 100).all()
    assert (exact.gain > -1e-9).all() and (counts.gain >= 0).all()
    for name in (*OUTCOMES, "gain"):
        off = (counts[name] - exact[name]).abs()
        assert (off[counts.plan == counts.plan[0]] < 1).all() and (off < 1.5).all()
        assert counts[name].between(counts[f"{name}_lower"], counts[f"{name}_upper"]).all()
    assert (counts.gain == counts.neither - counts.groupby("years_ahead").neither.transform("first")).all()
    assert (np.diff(outlook.whole["metastasis"].estimate) >= 0).all()


def test_a_break_and_a_finished_course_are_part_of_her_past(stockholm):
    outlook = nh.compare_plans(stockholm, visit(therapy=[(0, 1), (2, 4)], age=18), ["1-3"], 10)
    assert [plan.name for plan in outlook.plans] == ["Stay off therapy", "Years 1–3 from today"]
    net = nh.predict(stockholm, nh.Patient(20, (1, 3, 5), [(0, 1), (2, 4), (6, 8)]), 15, given_years=5)
    alive = 1 - nh.other_cause_death(18, 15, 5)
    assert outlook.table.neither[1] == pytest.approx(100 * alive * net.metastasis_free[0])


def test_a_model_with_no_therapy_effect_gives_her_risk_and_refuses_plans(cahres):
    outlook = nh.compare_plans(cahres, visit())
    assert len(outlook.plans) == 1 and "cannot compare stopping with continuing" in outlook.warnings[0]
    with pytest.raises(nh.InputError, match="no therapy effect"):
        nh.compare_plans(cahres, visit(), [5])


def test_a_model_whose_endpoint_includes_death_is_refused(stockholm):
    with pytest.raises(nh.InputError, match="counted twice"):
        nh.compare_plans(replace(stockholm, endpoint="recurrence or death"), visit())


def test_nodes_reach_a_model_that_takes_them_and_are_named_unused_otherwise(stockholm, with_nodes):
    def risk(model, nodes):
        return nh.compare_plans(model, visit(nodes=nodes)).table.metastasis[0]

    assert risk(stockholm, 4) == risk(stockholm, 0) == pytest.approx(risk(with_nodes, 0))
    assert risk(with_nodes, 4) > 2 * risk(with_nodes, 0)
    assert {"age", "nodes", "grade"} <= set(unused_inputs(stockholm, visit()))
    assert "nodes" not in unused_inputs(with_nodes, visit(nodes=1))
    assert risk(with_nodes, 0) < risk(with_nodes, None) < risk(with_nodes, 4)


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({"age": 80}, "outside the model's population: its women were of screening age"),
        ({"age": 22}, "covers ages 25 to 85"),
        ({"screens": ()}, "screened regularly, and she was not"),
        ({"diameter": 70}, "over 50 mm"),
        ({"diameter": 35}, "expects few late metastases"),
        ({"nodes": 2, "grade": 3}, "no account of positive nodes or grade 3"),
        ({"covariates": {"er": 0}}, "ER-positive"),
        ({"years_since_diagnosis": 10}, "All her figures are extrapolation"),
    ],
)
def test_she_is_told_when_she_is_outside_the_model(stockholm, details, words):
    assert nh.compare_plans(stockholm, visit(), years_ahead=5).warnings == []
    assert words in " ".join(nh.compare_plans(stockholm, visit(**details), years_ahead=5).warnings)


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({}, "score 3.19, intermediate"),
        ({"nodes": None}, "needs nodes and grade"),
        ({"postmenopausal": False}, "postmenopausal"),
        ({"age": 45}, "known to be postmenopausal"),
        ({"age": 45, "postmenopausal": True}, "score 2.94, low"),
        ({"years_since_diagnosis": 8}, "five-year visit"),
        ({"therapy": [(0, 2)]}, "five-year visit"),
        ({"covariates": {"er": 0}}, "ER-positive"),
    ],
)
def test_cts5_shows_only_where_it_applies(details, words):
    row = nh.outside_evidence(visit(**{"nodes": 0, "grade": 2} | details)).iloc[-1]
    assert words in row.note and np.isnan(row.stopping) != words.startswith("score")


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({"age": 7}, "age at diagnosis is 7"),
        ({"years_since_diagnosis": -1}, "time since diagnosis"),
        ({"therapy": [(0, 10)]}, "today is year 5"),
        ({"therapy": [(0, 2), (6, None)]}, "today is year 5"),
        ({"nodes": 1.5}, "whole number"),
        ({"grade": 0}, "grade is 0"),
        ({"drug": "aspirin"}, "aromatase inhibitor"),
        ({"nodes": 1, "covariates": {"nodes": 2}}, "Give it once"),
    ],
)
def test_a_bad_visit_is_refused(details, words):
    with pytest.raises(nh.InputError, match=words):
        visit(**details)


@pytest.mark.parametrize(
    "options",
    [{"plans": p} for p in ("soon", -1, "nan", "0-3 2-4", "2,5", [1, 2, 3, 4, 5], [[(3, 1)]])]
    + [{"years_ahead": years} for years in ([], 0, 99, "ten", range(1, 9))],
)
def test_a_bad_plan_or_horizon_is_refused(stockholm, options):
    with pytest.raises(nh.InputError):
        nh.compare_plans(stockholm, visit(), **options)


def test_a_risk_that_is_only_rounding_error_has_no_range(stockholm):
    visit = nh.Visit(nh.Patient(110, (), [(0, 2)]), age_at_diagnosis=60, years_since_diagnosis=7.3)
    assert nh.compare_plans(stockholm.edit(therapy_slowing=4), visit).table.metastasis_upper.max() < 1e-6
