"""One woman under `synthesis`: against Pan et al., against simulated lives, and against its promises."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import nhmodel as nh
from nhmodel.breast.model.death import DeathAfterMetastasis, eliminated
from nhmodel.breast.model.patient import treatment_of
from nhmodel.breast.model.treatment import Periods
from nhmodel.breast.simulate.metastases import Metastases
from nhmodel.visit.whole_women import OUTCOMES, SURVIVAL
from tests.reference.prototype import PROTOTYPE

SYNTHESIS = nh.load_model("synthesis")
AI = "aromatase inhibitor"


def woman(size=25, nodes=2, grade=2, age=60, therapy=((0, None),), chemotherapy=False, era=1, **details):
    patient = nh.Patient(size, None, therapy, {"since_2000": era}, chemotherapy)
    return nh.Visit(patient, age_at_diagnosis=age, nodes=nodes, grade=grade, **details)


def outlook(plans=None, years=(5, 10, 15), **details):
    options = {
        name: details.pop(name) for name in ("takes_all", "median_after_metastasis") if name in details
    }
    return nh.compare_plans(SYNTHESIS, woman(**details), plans, years, **options)


@pytest.mark.parametrize(
    ("size", "nodes", "with_chemotherapy", "published"),
    [
        (14, 0, 0.25, 13),
        (15, 1.5, 0.55, 20),
        (16, 5.7, 0.7, 34),
        (28, 0, 0.4, 19),
        (30, 1.7, 0.6, 26),
        (32, 6, 0.7, 41),
    ],
)
def test_pans_typical_women_lie_within_5_points(size, nodes, with_chemotherapy, published):
    """A woman has whole nodes, so 1.7 is three parts of 1 to seven of 2."""
    risk = 0
    for count, by_nodes in ((int(nodes), 1 - nodes % 1), (int(nodes) + 1, nodes % 1)):
        for grade, by_grade in ((1, 0.2), (2, 0.5), (3, 0.3)):
            for treated, share in ((True, with_chemotherapy), (False, 1 - with_chemotherapy)):
                her = woman(size, count, grade, chemotherapy=treated, era=0, drug="tamoxifen")
                table = nh.compare_plans(SYNTHESIS, her, [], 15, other_deaths=False).table
                risk += by_nodes * by_grade * share * table.metastasis.item()
    assert risk == pytest.approx(published, abs=5)


@pytest.mark.parametrize("chemotherapy", [False, True])
def test_a_large_tumour_with_many_nodes_has_a_high_risk_and_gains_more(chemotherapy):
    high, low = (outlook(5, size=s, nodes=n, chemotherapy=chemotherapy).counts for s, n in ((50, 6), (12, 0)))
    assert 35 <= high.query("plan == 'Stop now'").metastasis.iloc[-1] <= 60
    assert (high.gain[1::2] > low.gain[1::2]).all()
    assert high.survival_gain.iloc[-1] > low.survival_gain.iloc[-1]


def lives(her, schedules, shares, years, women=150_000):
    """Shares in each state by these years, from single metastases and a drawn time of each death."""
    rng, today, age = np.random.default_rng(3), her.years_since_diagnosis, her.age_at_diagnosis
    values = SYNTHESIS.values({"nodes": [her.nodes], "grade": [her.grade], "since_2000": [1]})
    sizes = np.full(women, her.patient.diameter_mm)
    rate = values.gamma_rate.item() + values.symptom_hazard.item() * np.pi / 6 * sizes**3
    rates, seeded = rng.gamma(values.gamma_shape.item() + 1, 1 / rate), Metastases.draw(values, sizes, rng)
    follows, spread, removed = rng.choice(len(shares), women, p=shares), np.zeros(women), np.zeros(women)
    grid, chemotherapy = np.linspace(1e-9, 60, 1201), her.patient.chemotherapy
    for index, therapy in enumerate(schedules):
        treatment = treatment_of([nh.Patient(20, None, therapy, None, chemotherapy)])
        found = seeded.first_found(seeded.fates(rates, sizes, treatment, True))
        spread = np.where(follows == index, found, spread)
        share = np.interp(found, grid, eliminated(SYNTHESIS, Periods.of([therapy]), grid)[0])
        patient = nh.Patient(sizes[0], None, therapy, {"nodes": her.nodes, "grade": her.grade}, chemotherapy)
        hazard = np.interp(found, grid[:501], nh.predict_hazard(SYNTHESIS, patient, grid[:501]).hazard)
        removed = np.where(follows == index, share * (rng.random(women) < np.exp(-5 * hazard)), removed)
    other = np.exp(0.0698252 * ((age / 10) ** 2 - 34.23391957) - 6.052919 + 0.3255321 * grid**0.5)
    other_death = np.interp(rng.exponential(size=women), other * grid**1.079863, grid)
    when = spread.clip(0, 99)
    ratio = 0.89 ** np.log2((when + 0.25) / 4.25) * 1.25 ** ((age + when - 65) / 10)
    ratio *= (43 / 29) ** (0.81 * (2 * removed - 0.5))
    cancer_death = spread + 3.1 * (rng.exponential(size=women) / np.log(2) / ratio) ** (1 / 0.81)
    well, first, by = (
        np.minimum(spread, other_death) > today + 1e-9,
        spread < other_death,
        today + years[:, None],
    )
    states = {
        "metastasis": first & (spread <= by),
        "other_death": ~first & (other_death <= by),
        "neither": np.minimum(spread, other_death) > by,
        "breast_death": first & (cancer_death <= by),
        "alive": np.where(first, cancer_death, other_death) > by,
    }
    return {name: state[:, well].mean(axis=1) for name, state in states.items()}, well.sum()


@pytest.mark.parametrize(
    ("details", "plan", "schedules", "shares"),
    [
        ({"size": 50, "nodes": 6, "age": 37}, "5 AI", [((0, 5),), ((0, 5), (5, 10, AI))], [0.25, 0.75]),
        ({"age": 68, "therapy": [(0, 2, AI), (3, 5, AI)]}, 0, [((0, 2, AI), (3, 5, AI))], [1]),
        (
            {"grade": 3, "chemotherapy": True, "years_since_diagnosis": 0},
            10,
            [(), ((0, 5),), ((0, 10),)],
            [0.1, 0.9 * 0.25, 0.9 * 0.75],
        ),
    ],
)
def test_all_outcomes_agree_with_simulated_lives(details, plan, schedules, shares):
    result = outlook(plan, **details)
    rows = result.table.query("plan == @result.plans[-1].name")
    states, women = lives(result.visit, schedules, shares, result.horizons)
    for name, share in states.items():
        error = np.abs(rows[name].to_numpy() / 100 - share)
        assert (error < 4 * np.sqrt(share * (1 - share) / women) + 2e-4).all(), name


def test_the_share_eliminated_is_that_of_the_prototype():
    kept = 1 - eliminated(PROTOTYPE, Periods.of([((0, 5),), ()]), np.array([5.0, 7, 10, 15]))
    assert kept == pytest.approx(np.array([[0.502, 0.617, 0.871, 0.990], [1] * 4]), abs=2e-3)


@settings(max_examples=30, phases=[Phase.generate])
@given(
    size=st.floats(1, 150),
    nodes=st.integers(0, 15),
    grade=st.integers(1, 3),
    age=st.floats(18, 100),
    today=st.sampled_from([0, 2, 5, 8.5]),
    plans=st.lists(st.sampled_from([1, 2, 3.5, "5 AI", 10, "2 tamoxifen 3 AI"]), min_size=1, max_size=4),
    takes_all=st.booleans(),
)
def test_counts_sum_to_100_and_show_no_effect_that_the_model_lacks(today, **details):
    result = outlook(years_since_diagnosis=today, **details)
    counts, exact = result.counts, result.table
    for names in map(list, (OUTCOMES, SURVIVAL)):
        assert exact[names].sum(axis=1).to_numpy() == pytest.approx(100)
        assert (counts[names].sum(axis=1) == 100).all()
    assert (counts.breast_death <= counts.metastasis).all() and (counts.survival_gain >= 0).all()
    assert (exact.survival_gain > -0.05).all() and (exact.gain > -1e-3).all()
    for name in {*OUTCOMES, *SURVIVAL}:
        shown, real = (t[name] - t.groupby("years_ahead")[name].transform("first") for t in (counts, exact))
        assert ((shown == 0) | (np.sign(shown) * real >= 0.5)).all(), name
        assert ((counts[name] - exact[name]).abs() < 2).all() and (counts[name] >= 0).all(), name


def test_at_a_great_age_a_metastasis_does_not_lengthen_life():
    alive = outlook(0, years=[1, 2], size=80, nodes=10, age=100).table.alive
    assert (alive <= 100 * (1 - nh.other_cause_death(100, [6, 7], 5)) + 0.02).all()


def test_the_median_after_metastasis_follows_the_era_or_the_user():
    for death, median in (
        (outlook().assumed.death, 3.1),
        (outlook(era=0).assumed.death, 1.5),
        (outlook(median_after_metastasis=5).assumed.death, 5),
    ):
        plain = death._replace(usual_eliminated=replace(death.usual_eliminated, value=0))
        dead = plain.on_grid(SYNTHESIS, Periods.of([()]), 61, np.array([3.9, 4.1, 4 + median]))
        assert dead.plain[0, -1] == pytest.approx(0.5)
    assert all(value.status != "calibrated" and value.source for value in DeathAfterMetastasis())
    with pytest.raises(nh.InputError, match="median survival"):
        outlook(median_after_metastasis=0)


@pytest.mark.parametrize(("today", "share"), [(0, 0.9), (5, 0.75)])
def test_the_gain_is_as_in_the_trials_unless_she_takes_every_tablet(today, share):
    usual, full = (outlook(5, years_since_diagnosis=today, takes_all=each).table for each in (False, True))
    for name in ("gain", "survival_gain"):
        assert usual[name].to_numpy() == pytest.approx(share * full[name].to_numpy())


def test_an_unknown_gives_a_range_over_all_that_it_may_be():
    unknown = outlook(5, nodes=None, grade=None).table
    for nodes, grade in (0, 1), (1, 3), (3, 2), (7, 1), (8, 3), (25, 3):
        known = outlook(5, nodes=nodes, grade=grade).table
        for name in (*OUTCOMES, "gain", "alive"):
            assert known[name].between(unknown[f"{name}_lower"] - 0.1, unknown[f"{name}_upper"] + 0.1).all()
    by_grade = [outlook(5, grade=grade).table.metastasis for grade in (1, 2, 3)]
    average = np.average(by_grade, axis=0, weights=[0.2, 0.5, 0.3])
    assert outlook(5, grade=None).table.metastasis.to_numpy() == pytest.approx(average, abs=0.1)


@pytest.mark.parametrize("today", [0, 5])
def test_each_further_year_matches_its_plan(today):
    result = outlook([2, 7, "7 AI"], years=15, years_since_diagnosis=today)
    own, other = result.each_year(), result.each_year("letrozole")
    assert [own.gain[1], own.gain[6], other.gain[6]] == pytest.approx(
        result.table.gain[1:].tolist(), abs=0.05
    )
    assert own.adds.cumsum().tolist() == pytest.approx(own.gain.tolist())
    assert own.adds.iloc[-1] < own.adds[0] / 2


def test_plans_continue_her_last_drug_or_switch():
    result = outlook([3, "3 years of tamoxifen", "1 AI then 2 tamoxifen"], therapy=[(0, 2), (2, 5, AI)])
    assert [(plan.name, plan.drugs) for plan in result.plans[1:]] == [
        ("3 more years", [AI]),
        ("3 years of tamoxifen", ["tamoxifen"]),
        ("1 year of an aromatase inhibitor, then 2 of tamoxifen", [AI, "tamoxifen"]),
    ]
    assert [plan.name for plan in outlook(years_since_diagnosis=0, drug=AI).plans] == [
        "No therapy",
        "5 years of an aromatase inhibitor",
        "10 years of an aromatase inhibitor",
        "5 years of tamoxifen",
    ]


def test_a_future_break_is_refused_but_a_past_one_is_not():
    for plan in ("1-6", "0-2 3-5", "0-1 1.3-3"):
        with pytest.raises(nh.InputError, match="no trial tested"):
            outlook(plan)
    assert len(outlook("0-1 1.25-3", therapy=[(0, 1), (3, 4)]).plans) == 2
    assert len(outlook("0.5-5.5", years_since_diagnosis=0, chemotherapy=True).plans) == 2


@pytest.mark.parametrize(
    ("details", "plan", "warned"),
    [
        ({"age": 37}, "5 AI", True),
        ({"age": 37, "drug": AI}, 2, True),
        ({"age": 56, "postmenopausal": False}, "5 AI", True),
        ({"age": 37, "postmenopausal": True}, "5 AI", False),
        ({"age": 37}, 5, False),
        ({}, "5 AI", False),
    ],
)
def test_an_inhibitor_before_the_menopause_needs_ovarian_suppression(details, plan, warned):
    assert ("ovarian suppression" in " ".join(outlook(plan, **details).warnings)) == warned


def test_second_opinions_answer_the_same_question_as_ours():
    result = outlook(5, drug="tamoxifen")
    rows = nh.second_opinions(result).set_index(["source", "outcome"])
    stop, longer = (row for _, row in result.table.query("years_ahead == 10").iterrows())
    theirs = nh.predict_v3(
        age=60, diameter_mm=25, nodes=2, grade=2, endocrine_years=5, years=15, given_years=5, version="3.2"
    )
    predict = rows.loc["PREDICT v3.2"]
    assert predict.ours.tolist() == pytest.approx(
        [stop.breast_death, stop.alive, longer.survival_gain], abs=0.1
    )
    assert predict.theirs[:2].tolist() == pytest.approx(
        [100 * theirs.breast_death, 100 * theirs.overall_survival]
    )
    net = nh.compare_plans(SYNTHESIS, result.visit, [], [5, 15], other_deaths=False).table.metastasis
    late = rows.iloc[-2:]
    assert late.ours.tolist() == pytest.approx(net.tolist(), abs=0.1)
    assert late[["start", "stop"]].to_numpy().tolist() == [[0, 5], [0, 15]] and late.theirs.iloc[
        1
    ] == pytest.approx(26)


def test_second_opinions_keep_to_years_from_today_and_say_where_they_disagree(stockholm):
    def pan(model=SYNTHESIS, **details):
        return nh.second_opinions(nh.compare_plans(model, woman(**details), [])).query(
            "source == 'Pan et al.'"
        )

    assert pan(years_since_diagnosis=0)[["start", "stop", "theirs"]].iloc[0].tolist() == pytest.approx(
        [5, 20, 26]
    )
    later = pan(years_since_diagnosis=12.5).iloc[0]
    assert (later.start, later.stop, later.theirs) == pytest.approx((0, 7.5, 100 - 100 * 0.74**0.5))
    assert pan(nodes=None).theirs.tolist() == pytest.approx([19, 26, 41])
    assert pan(size=15, nodes=0, grade=3).theirs.item() == pytest.approx(17)
    assert pan(size=30, era=0, chemotherapy=True).verdict.item() == "close"
    assert pan(stockholm, size=45, nodes=6).verdict.item() == "higher"
    assert "50 mm" in pan(size=60).note.item()
