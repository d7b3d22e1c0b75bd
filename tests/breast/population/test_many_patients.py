"""Predictions and standardised curves for many patients, against `predict` for each of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nhmodel as nh
from nhmodel.breast.model.covariates import Covariate, Input
from nhmodel.breast.model.model import Covariance
from nhmodel.breast.population.patients import read_patients
from nhmodel.report.population import population_report
from nhmodel.stats.parameters import Value
from tests.reference import paper

FIGURES = ["metastasis_free", "lower", "upper"]
WOMEN = pd.DataFrame(
    {
        "id": ["x", "=b", "x", "d"],
        "diameter_mm": [20, 8.5, 55, 20],
        "screens_years_before": ["1 3 5", "2", "", "1 3 5"],
        "therapy_start_years": ["0", "0.2 3", "", "0"],
        "therapy_stop_years": ["5", "2 8", "", "5"],
        "therapy_drug": ["AI", "tamoxifen; AI", "", "AI"],
        "chemotherapy": [0, 0, 1, 0],
        "nodes": [0, 2, 6, 0],
        "grade": [1, 2, 3, 1],
        "er": 1,
    }
)
SCREENS = [(1, 3, 5), (2,), (), (1, 3, 5)]
THERAPY = [[(0, 5, "AI")], [(0.2, 2, "tamoxifen"), (3, 8, "AI")], [], [(0, 5, "AI")]]


def patients(model, therapy=THERAPY):
    return [
        nh.Patient(
            row.diameter_mm,
            screens if model.takes_screening else None,
            episodes if model.takes_therapy else (),
            {"nodes": row.nodes, "grade": row.grade, "er": 1},
            row.chemotherapy * model.takes_chemotherapy,
        )
        for row, screens, episodes in zip(WOMEN.itertuples(), SCREENS, therapy, strict=True)
    ]


@pytest.mark.parametrize("name", ["stockholm", "cahres", "metabric", "synthesis"])
@pytest.mark.parametrize(("given", "carryover"), [(0, None), (4, True)])
def test_each_row_is_what_predict_gives_her(name, given, carryover):
    model, years = nh.load_model(name), [10, 0, 2.5, 20]
    table = nh.predict(model, WOMEN, years, given, carryover)
    alone = pd.concat([nh.predict(model, each, years, given, carryover) for each in patients(model)])
    assert list(table) == ["id", "years", *FIGURES] and table.attrs["model"] == model.label
    assert table.id.tolist() == WOMEN.id.repeat(4).tolist() and table.years.tolist() == years * 4
    errors, width = abs(table[FIGURES].to_numpy() - alone[FIGURES].to_numpy()), alone.upper - alone.lower
    assert errors[:, 0].max() < (5e-4 if model.eliminates else 1e-4)
    assert (1e-4 + 0.03 * width.to_numpy() > errors[:, 1:].T).all()


@pytest.mark.parametrize(("given", "year"), [(0, 0.3), (12, 20)])
def test_a_vanishing_risk_has_narrow_limits(stockholm, given, year):
    table = nh.predict(stockholm, nh.simulate(stockholm, 2000, seed=1), [year], given)
    risk = 1 - table.metastasis_free
    assert risk.min() < 1e-6 and (1 - table.lower < 10 * risk + 1e-4).all()


def test_a_cohort_and_its_table_agree_whatever_the_outcome(stockholm):
    cohort = nh.simulate(stockholm, 300, seed=1)
    table = nh.cohort_table(cohort).assign(followup_years=np.nan, metastasis="?", death=1, death_years=0.1)
    pd.testing.assert_frame_equal(nh.predict(stockholm, table), nh.predict(stockholm, cohort), atol=1e-6)


def test_a_row_with_no_answer_keeps_its_place_and_says_why():
    women = pd.DataFrame(
        {
            "diameter_mm": [20, 999, None, 20, 20, 30],
            "nodes": [0, 0, None, None, 0, 1],
            "er": [1, 1, None, 1, 0, 1],
        },
        index=list("abcdef"),
    )
    women["grade"] = women.nodes * 0 + 2
    model = nh.load_model("synthesis")
    table = nh.predict(model, women, [10], assume_therapy=[(0, 5)]).set_index("id")
    assert table.metastasis_free.notna().to_dict() == dict(zip("abcdef", [1, 0, 0, 0, 0, 1], strict=True))
    assert table.problem.tolist()[1:4] == ["size missing", "the row is empty", "with a missing covariate"]
    assert "ER-negative" in table.problem["e"]
    alone = nh.predict(model, nh.Patient(30, None, [(0, 5)], {"nodes": 1, "grade": 2}), [10])
    assert table.metastasis_free["f"] == pytest.approx(alone.metastasis_free[0], abs=5e-4)
    with pytest.raises(nh.InputError, match=r"No patient is left.*ER-negative"):
        nh.predict(model, women.assign(er=0), assume_therapy=())


def test_a_yes_or_no_column_is_the_usual_schedule_and_no_column_is_not_untreated(stockholm):
    women = pd.DataFrame({"diameter_mm": [20, 20], "hormone_therapy": [1, 0]})
    table = nh.predict(stockholm, women, [10])
    alone = [nh.predict(stockholm, nh.Patient(20, None, each), [10]).iloc[0, 1] for each in ([(0, 5)], [])]
    assert table.metastasis_free.tolist() == pytest.approx(alone, abs=1e-4)
    assert "Assumed for those with hormone_therapy 1: therapy in years 0–5." in table.attrs["notes"]
    with pytest.raises(nh.InputError, match="no therapy dates"):
        nh.predict(stockholm, women[["diameter_mm"]])


def test_lists_in_cells_and_a_model_with_no_covariance(stockholm):
    women = pd.DataFrame(
        {"diameter_mm": 20, "screens_years_before": [(1, 3, 5), [1, 3, 5], ()], "hormone_therapy": 1}
    )
    table = nh.predict(replace(stockholm, covariance=None), women, [10])
    never = nh.predict(stockholm, nh.Patient(20, (), [(0, 5)]), [10]).metastasis_free[0]
    assert table.metastasis_free.tolist() == pytest.approx(
        [paper.FIVE_YEARS, paper.FIVE_YEARS, never], abs=5e-4
    )
    assert table.lower.isna().all()


def test_a_size_class_lies_between_its_ends(cahres):
    women = pd.DataFrame({"diameter_min_mm": [20, 20, 50], "diameter_max_mm": [20, 50, 50]})
    small, classed, large = nh.predict(cahres, women, [10]).metastasis_free
    assert small > classed > large


@pytest.mark.parametrize("name", ["stockholm", "synthesis"])
def test_one_woman_standardises_to_her_own_gain(name):
    model = nh.load_model(name)
    five, ten = (patients(model, [[(0, stop)]] * 4)[1] for stop in (5, 10))
    row, alone = (
        nh.standardise(model, WOMEN[1:2], given_years=5).summary(),
        nh.predict_gain(model, five, ten, given_years=5),
    )
    ours, theirs = (
        row[["baseline", "gain", "gain_lower", "gain_upper"]],
        alone[["baseline", "gain", "lower", "upper"]],
    )
    assert ours.to_numpy() == pytest.approx(theirs.to_numpy(), abs=3e-4)
    assert row[["nnt", "nnt_lower", "nnt_upper"]].to_numpy() == pytest.approx(
        1 / row[["gain", "gain_upper", "gain_lower"]].to_numpy()
    )


def test_each_group_is_the_mean_of_its_women_and_a_weight_is_a_repeat():
    model = nh.load_model("synthesis")
    table = nh.standardise(model, WOMEN, [], [(0, 5, "AI")], [15], by="grade").summary()
    free = [nh.predict(model, each, [15]).iloc[0, 1] for each in patients(model, [[(0, 5, "AI")]] * 4)]
    assert dict(zip(table.group, table.patients, strict=True)) == {
        "all": 4,
        "grade 1": 2,
        "grade 2": 1,
        "grade 3": 1,
    }
    assert table.alternative.tolist() == pytest.approx([np.mean(free), *free[:3]], abs=3e-4)
    weighted = nh.standardise(
        model, WOMEN[:3].assign(case_weight=[2, 1, 1]), [], [(0, 5, "AI")], [15]
    ).summary()
    assert weighted.iloc[0, 2:].tolist() == pytest.approx(table.iloc[0, 2:].tolist(), rel=1e-3)


@pytest.mark.parametrize("name", ["stockholm", "synthesis"])
def test_a_large_cohorts_sample_gives_the_mean_and_limits_of_all(name, monkeypatch):
    model = nh.load_model(name)
    cohort = nh.simulate(model, 900, seed=1)
    sampled = nh.standardise(model, cohort, years=[5, 10]).summary()
    monkeypatch.setattr("nhmodel.breast.population.means._SAMPLE", 900)
    whole = nh.standardise(model, cohort, years=[5, 10]).summary()
    assert sampled.gain[0] == 0 and sampled.gain[1] != whole.gain[1]
    for column in ("baseline", "gain"):
        assert sampled[column].tolist() == pytest.approx(whole[column], abs=1e-5)
        ours, theirs = (each[f"{column}_upper"] - each[f"{column}_lower"] for each in (sampled, whole))
        assert ours.tolist() == pytest.approx(theirs, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_category_has_its_share_of_the_sample(stockholm, seed, monkeypatch):
    """Its women are at the same risk as the others, and all of the uncertainty is in its coefficient."""
    model = replace(
        stockholm,
        parameters=stockholm.parameters | {"seeding:rare": Value(0, "assumed", "")},
        inputs=(Input("rare", "rare"),),
        covariates=(Covariate("rare", "seeding"),),
        covariance=Covariance(("seeding:rare",), (1.0,), ((1.0,),), ""),
    )
    sizes, widths = np.random.default_rng(seed).uniform(5, 60, 3000), []
    women = pd.DataFrame({"diameter_mm": sizes, "rare": 1 * (np.arange(3000) < 400)})
    for size in (400, 3000):
        monkeypatch.setattr("nhmodel.breast.population.means._SAMPLE", size)
        row = nh.standardise(model, women, years=[10]).summary().iloc[0]
        widths.append(row.baseline_upper - row.baseline_lower)
    assert widths[0] == pytest.approx(widths[1], rel=0.03)


def test_the_limits_match_draws_from_the_covariance(stockholm):
    row = nh.standardise(stockholm, WOMEN, years=[10]).summary().iloc[0]
    errors, rng = stockholm.covariance, np.random.default_rng(1)
    centre = [stockholm.declared[name].to_fitting_scale(stockholm[name]) for name in errors.parameters]
    pairs, gains = list(zip(*(patients(stockholm, [[(0, stop)]] * 4) for stop in (5, 10)), strict=True)), []
    for draw in rng.multivariate_normal(centre, errors.matrix, 150):
        values = {
            name: stockholm.declared[name].to_natural_scale(x)
            for name, x in zip(errors.parameters, draw, strict=True)
        }
        model = replace(stockholm.edit(**values), covariance=None)
        gains.append(np.mean([nh.predict_gain(model, *pair, [10]).gain[0] for pair in pairs]))
    assert (row.gain_upper - row.gain_lower) / 3.92 == pytest.approx(np.std(gains), rel=0.15)


def test_those_free_at_a_later_year_count_as_they_survive(stockholm):
    whole = nh.standardise(stockholm, WOMEN, years=[5, 12]).summary()
    later = nh.standardise(stockholm, WOMEN, years=[12], given_years=5).summary()
    assert later.alternative[0] == pytest.approx(whole.alternative[1] / whole.alternative[0])
    assert whole.gain[0] == 0 and whole.loc[0, "nnt":].isna().all()


def test_the_report_words_a_gain_a_harm_and_none(stockholm):
    women = WOMEN.assign(
        er=[1, 0, 1, 1],
        detection="symptomatic",
        id=list("abcd"),
        followup_years=[3, 3, 0, 3],
        metastasis=[0, 0, 1, 0],
    )
    result = nh.standardise(stockholm, women, by="grade")
    assert result.left_out == {"with ER-negative cancer": 1, "with metastasis at diagnosis": 1}
    assert "of 2 women" in result.report().answer and f"{paper.FREE} with 5 years" in result.report().answer
    assert "gain of 3.3 points" in result.report().answer and "to treat is 31 (" in result.report().answer
    assert "to harm is 31 (" in nh.standardise(stockholm, women, [(0, 10)], [(0, 5)]).report().answer
    assert "no difference" in nh.standardise(stockholm, women, years=[4]).report().answer
    both = population_report(result, nh.standardise(nh.load_model("synthesis"), women))
    assert "Only synthesis agrees with the trials" in both.answer and "by synthesis" in both.to_html()
    assert len(result.plot().axes) == 3 and "iframe" in result._repr_html_()


def test_a_question_that_has_no_answer_is_refused(stockholm, cahres):
    with pytest.raises(nh.InputError, match="no therapy effect"):
        nh.standardise(cahres, WOMEN)
    with pytest.raises(nh.InputError, match="must be after year 5"):
        nh.standardise(stockholm, WOMEN, years=[5], given_years=5)
    with pytest.raises(nh.InputError, match="The patient is a dict"):
        nh.predict(stockholm, {"diameter_mm": 20})


def test_a_missing_column_is_named_among_her_own():
    for table, mapping in (
        (WOMEN.rename(columns={"diameter_mm": "T"}), None),
        (WOMEN, {"diameter_mm": "mm"}),
    ):
        with pytest.raises(nh.InputError, match=r"has no column '(diameter_)?mm'.*'grade', 'er'\.$"):
            read_patients(table, mapping)


def test_the_commands_take_a_file(cli, tmp_path):
    WOMEN.to_csv(path := tmp_path / "women.csv", index=False, sep=";")
    model = nh.load_model("synthesis")
    run = cli("predict", path, "--model", "synthesis", "--years", "10")
    assert run.table.id.tolist() == ["x", "'=b", "x", "d"] and "Model: synthesis" in run.err
    assert run.table[FIGURES].to_numpy() == pytest.approx(nh.predict(model, WOMEN, [10])[FIGURES].to_numpy())
    assert run.table.warning.notna().tolist() == [False, True, False, False]
    assert "is for one patient" in cli("predict", path, "--diameter", 20).err
    assert cli("predict").code == 2

    report = tmp_path / "all.html"
    run = cli("population", path, "--model", "synthesis", "--drug", "AI", "--cuts", 20, "--report", report)
    expected = nh.standardise(model, WOMEN, [(0, 5, "AI")], [(0, 10, "AI")], by=[20]).summary()
    pd.testing.assert_frame_equal(run.table, expected)
    assert "number needed to treat" in report.read_text(encoding="utf-8")


def test_the_command_takes_a_drug_chemotherapy_and_a_second_model(cli):
    her = ["--diameter", 25, "--screens", "1 3", "--therapy", "0-5", "--drug", "AI", "--chemotherapy", "yes"]
    run = cli(
        "predict",
        *her,
        "--beside",
        "synthesis",
        "--covariate",
        "nodes=2",
        "--covariate",
        "grade=2",
        "--years",
        10,
    )
    alone = {
        "stockholm": nh.Patient(25, (1, 3), [(0, 5)]),
        "synthesis": nh.Patient(25, None, [(0, 5, "AI")], {"nodes": 2, "grade": 2}, True),
    }
    expected = [nh.predict(nh.load_model(name), each, [10]).iloc[0, 1] for name, each in alone.items()]
    assert run.table.metastasis_free.tolist() == pytest.approx(expected)
