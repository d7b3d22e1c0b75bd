"""Models that describe only some women or another outcome, and cohorts with deaths, weights or late entry."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter

import nhmodel as nh
from nhmodel.breast.model.treatment import Periods
from nhmodel.prognosis.predict import predict_v3
from nhmodel.validation.competing import chance_alive
from nhmodel.validation.observed import Observed
from nhmodel.validation.planned_therapy import with_planned_therapy
from tests.reference.oxford import as_cohort, simulated

GBSG2, TREATED = nh.load_gbsg2(), "oxford as treated"


def changed(cohort, **columns):
    return replace(cohort, columns=cohort.columns.assign(**columns))


def figures(result, model):
    return result.scores[result.scores.model == model].set_index("score")[["estimate", "lower", "upper"]]


def with_deaths(patients, seed):
    """Patients of the Oxford model, who may die first. That hazard doubles every 8 years of age."""
    table = simulated(patients, seed=seed)
    death = np.random.default_rng(seed + 100).exponential(size=patients) / (
        0.04 * 2 ** ((table.age - 60) / 8)
    )
    first = death < table.followup_years
    years = np.minimum(death, table.followup_years)
    return as_cohort(
        table.assign(
            followup_years=years, metastasis=table.metastasis * ~first, death_years=years, death=1 * first
        )
    )


def test_synthesis_is_scored_on_er_positive_women_and_costs_the_others_nobody():
    both, alone = (
        nh.validate(GBSG2, ["npi", "metabric", "synthesis"]),
        nh.validate(GBSG2, ["npi", "metabric"]),
    )
    positive = nh.validate(GBSG2.subset(GBSG2.columns.er == 1), ["npi", "metabric", "synthesis"])
    (main, part), among = both.sections, both.models.set_index("model").among
    assert main.scores.equals(alone.scores) and not positive.parts
    assert (both.patients, part.patients, part.left_out) == (686, 497, {"with ER-negative cancer": 189})
    assert among.tolist() == ["all women", "all women", "ER-positive women"]
    for table in ("scores", "differences"):
        assert getattr(part, table).estimate.equals(getattr(positive, table).estimate)
    assert both.differences.estimate.iloc[-1] == positive.differences.estimate.iloc[-1]
    assert "among ER-positive women (497): synthesis" in " ".join(both.warnings)

    report = both.report()
    rankings = {b.title: b.columns["Model"] for b in report.blocks if b.title.startswith("Ranking")}
    assert [len(names) for names in rankings.values()] == [2, 3] and "Ranking (ER-positive women)" in rankings
    assert " ER-positive women: synthesis has" in report.answer


def test_synthesis_alone_counts_the_er_negative_and_with_none_positive_is_skipped():
    alone = nh.validate(GBSG2, "synthesis")
    assert (alone.patients, alone.among, alone.parts) == (497, "ER-positive women", ())
    assert "of the ER-positive women" in alone.report().answer
    assert "ER-negative" in nh.validate(changed(GBSG2, er=0.0), ["npi", "synthesis"]).skipped["synthesis"]


def test_synthesis_says_what_it_assumes_and_predicts_as_for_one_patient():
    alike = changed(replace(GBSG2, diameter_mm=np.full(686, 20.0)), nodes=2.0, grade=2.0, hormone_therapy=1.0)
    alike = replace(alike, columns=alike.columns.drop(columns=["er", "since_2000", "planned_therapy_years"]))
    for since, options in ((1, {}), (0, {"since_2000": False})):
        result = nh.validate(alike, "synthesis", **options)
        covariates = {"nodes": 2, "grade": 2, "since_2000": since}
        patient = nh.Patient(20, therapy=[(0, 5)], chemotherapy=True, covariates=covariates)
        free = nh.predict(nh.load_model("synthesis"), patient, [5]).metastasis_free.item()
        assert figures(result, "synthesis").estimate["event_free"] == pytest.approx(free, abs=1e-3)
        said = " ".join([result.models.notes.item(), *result.notes])
        assert all(words in said for words in ("Assumed ER-positive: 686", "tamoxifen", "chemotherapy 1"))
        assert ("since_2000 (Diagnosed since 2000) is 1" if since else "diagnosed before 2000") in said


def test_a_plan_keeps_the_first_drug_and_knows_of_no_switch_or_stop():
    inhibitor, tamoxifen = "aromatase inhibitor", "tamoxifen"
    dated = [((0.2, 1, inhibitor),), ((0, 2, tamoxifen), (2, 4, inhibitor)), ((3, 5, inhibitor),), ()]
    cohort = replace(GBSG2.subset(slice(4)), therapy=Periods.of(dated), columns=pd.DataFrame(index=range(4)))
    for columns, schedule, stops, drugs in (
        ({}, None, [5, 5], [1, 0]),
        ({}, ((0, 7, tamoxifen),), [7, 7], [0, 0]),
        ({"planned_therapy_years": [10, 3, 0, 0]}, None, [10, 3], [1, 0]),
    ):
        plan = with_planned_therapy(nh.load_model("synthesis"), changed(cohort, **columns), schedule)[
            0
        ].therapy
        assert np.array_equal(plan.stop[:, 0], [*stops, np.nan, np.nan], equal_nan=True)
        assert plan.drug[:2, 0].tolist() == drugs


def test_predict_is_scored_on_death_with_the_others_only_ranked():
    cohort = with_deaths(600, 1)
    result = nh.validate(cohort, ["oxford", "predict"], 8)
    rows = nh.cohort_table(cohort).query("er == 1 and 25 <= age <= 100")
    alive = predict_v3(
        **rows[["age", "diameter_mm", "nodes", "grade"]],
        endocrine_years=5 * rows.hormone_therapy,
        chemotherapy_generation=2 * rows.chemotherapy,
        years=8,
        version="3.2",
    ).overall_survival
    observed = KaplanMeierFitter().fit(rows.death_years, rows.death).predict(8)
    assert figures(result, "PREDICT v3.2").estimate["calibration_ratio"] == pytest.approx(
        alive.mean() / observed
    )
    [part] = result.parts
    assert (result.patients, part.patients, part.endpoint) == (600, len(rows), "death from any cause")
    assert "brier" in figures(result, TREATED).index and "brier" not in figures(part, TREATED).index
    assert "were alive at year 8" in nh.validate(cohort, "predict", 8).report().answer


def test_with_death_competing_the_true_model_is_calibrated_and_its_net_risk_is_not():
    cohort = with_deaths(20_000, 2)
    net = 1 - nh.load_oxford().survival(dict(nh.cohort_table(cohort).items()), [10])[:, 0]
    result = nh.validate(changed(cohort, net=net), "oxford", 10, predictions="net", competing_death=True)
    found = figures(result, TREATED)
    assert found.estimate["event_ratio"] == pytest.approx(1, abs=0.025)
    assert found.lower["calibration_slope"] < 1 < found.upper["calibration_slope"]
    assert figures(result, "net").upper["event_ratio"] < 0.92 and result.estimator == "Aalen-Johansen"


def test_the_chance_of_being_alive_is_that_of_lifelines_cox_model():
    cohort, times = with_deaths(300, 3), np.array([0, 2.0, 7])
    observed = Observed.of(cohort, 0, times, competing_death=True)
    table = pd.DataFrame({"age": cohort.columns.age, "years": observed.years, "died": observed.competing})
    cox = CoxPHFitter().fit(table, "years", "died").predict_survival_function(table)
    steps = cox.reindex(times, method="ffill").fillna(1).to_numpy().T
    assert chance_alive(cohort, observed, times) == pytest.approx(steps, abs=1e-3)


def test_a_case_weight_counts_as_repeated_rows_in_every_table():
    cohort, weights = with_deaths(400, 4), np.random.default_rng(4).integers(1, 4, 400)
    weighted, repeated = (
        nh.validate(each, "oxford", competing_death=True)
        for each in (changed(cohort, case_weight=weights), cohort.subset(np.arange(400).repeat(weights)))
    )
    columns = {"scores": "estimate", "decision": "net_benefit", "groups": "predicted", "curves": "observed"}
    for table, column in columns.items():
        ours, theirs = (getattr(each, table)[column].to_numpy() for each in (weighted, repeated))
        assert ours == pytest.approx(theirs, abs=1e-5, nan_ok=True)
    assert figures(weighted, TREATED).lower["auc"] < figures(repeated, TREATED).lower["auc"]
    with pytest.raises(nh.InputError, match="case weights"):
        nh.refit_oxford(changed(cohort, case_weight=weights))


def test_only_those_under_observation_at_the_start_are_scored():
    late = GBSG2.from_landmark(2)
    with pytest.raises(nh.InputError, match="entry_years is 2 or later"):
        nh.validate(late, "npi")
    assert nh.validate(late, "npi", 5, 2).scores.equals(nh.validate(GBSG2, "npi", 5, 2).scores)
    entry = np.where(np.arange(686) < 100, GBSG2.followup_years / 2, 0)
    mixed = nh.validate(changed(GBSG2, entry_years=entry), "npi")
    assert mixed.left_out == {"who entered after year 0": 100}
    assert mixed.scores.equals(nh.validate(GBSG2.subset(slice(100, None)), "npi").scores)


def test_a_size_class_is_averaged_over_for_the_oxford_model_too():
    table = simulated(200, seed=5).assign(diameter_mm="20-50", age=60, nodes=1, grade=2, er=1)
    cohort = nh.read_cohort(table, {"patients": {"nodes": {"column": "nodes", "unit": "count"}}})
    (centre, spread), logs = cohort.spreads.log_diameter, np.linspace(np.log(20), np.log(50), 2001)
    columns = {"diameter_mm": np.exp(logs), "age": 60, "nodes": 1, "grade": 2, "er": 1}
    free = nh.load_oxford().survival_at(nh.load_oxford().index(columns), [5])[:, 0]
    truth = np.average(free, weights=np.exp(-(((logs - centre) / spread) ** 2) / 2))
    found = figures(nh.validate(cohort, "oxford"), "oxford untreated").estimate["event_free"]
    assert found == pytest.approx(truth, abs=1e-4)


def test_own_predictions_score_as_the_model_that_made_them_however_they_are_written():
    free = nh.load_oxford().survival(dict(nh.cohort_table(GBSG2).items()), [5])[:, 0].round(12)
    cohort = changed(GBSG2, risk=1 - free, percent=100 * (1 - free), free=free, index=-np.log(free))
    written = ["risk", "percent:percent", "survival:free", "score:index"]
    result = nh.validate(cohort, "oxford", predictions=written)
    truth = figures(result, TREATED)
    for name in ("risk", "percent", "free"):
        assert figures(result, name).to_numpy() == pytest.approx(truth.to_numpy(), abs=1e-4, nan_ok=True)
    assert figures(result, "index").estimate.to_dict() == pytest.approx(
        truth.estimate[["auc", "harrell_c", "auc_known_status"]].to_dict(), abs=1e-4
    )
    for predictions, message in (
        ("percent", "as one of percent:percent"),
        ("menopause", "risk, percent"),
        (free, "name"),
    ):
        with pytest.raises(nh.InputError, match=message):
            nh.validate(cohort, [], predictions=predictions)


def test_each_curve_carries_its_numbers_at_risk():
    chart = nh.validate(GBSG2, "npi").report().charts[-1]
    counts = pd.DataFrame([vars(m) for m in chart.marks if getattr(m, "text", "").isdigit()])
    totals = counts.text.astype(int).groupby(counts.x).sum()
    assert totals.to_dict() == {year: (GBSG2.followup_years >= year).sum() for year in (0, 2, 4, 6)}
    assert counts.groupby("y").text.first().rename(chart.y.ticks)["poor"] == "301"


def test_the_baseline_table_has_groups_classes_and_reverse_kaplan_meier():
    table = nh.baseline_table(GBSG2, by="hormone_therapy").set_index("Characteristic")
    reverse = KaplanMeierFitter().fit(GBSG2.followup_years, ~GBSG2.metastasis).median_survival_time_
    assert table.loc["Patients"].tolist() == ["686", "440", "246"]
    assert table.All.iloc[-1].startswith(f"{reverse:.1f} (")
    rows = {"diameter_mm": ["<=20", "20-50", ">50", ">50"], "followup_years": [1, 2, 3, 4], "metastasis": 0}
    deaths = {"death_years": [1, 2, 3, 4], "death": [1, 0, 0, 1]}
    small = nh.baseline_table(nh.read_cohort(pd.DataFrame(rows | deaths))).set_index("Characteristic").All
    assert (
        small["Tumour diameter: over 50 mm, n (%)"] == "2 (50.0)"
        and not small.index.str.contains("in mm").any()
    )
    assert small.iloc[-1] == "3.0 (2.0–not reached)"
