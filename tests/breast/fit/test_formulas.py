"""Formulas, against formulaic's own model matrices."""

import json
import subprocess
import sys

import formulaic
import numpy as np
import pandas as pd
import pytest

import nhmodel as nh
from nhmodel.breast.fit.derived import covariate_effect, wald_tests
from nhmodel.breast.fit.terms import with_covariates

SIZE_ALONE = nh.Design(history="unknown", therapy=False)


@pytest.fixture(scope="module")
def women():
    rng, size = np.random.default_rng(1), 4000
    columns = {
        "age": rng.uniform(30, 80, size).round(1),
        "nodes": rng.poisson(1.5, size),
        "er": rng.integers(2, size=size),
        "grade": rng.choice([1, 2, 3], size, p=[0.2, 0.5, 0.3]),
        "drug": rng.choice(["tamoxifen", "AI", "a:b"], size),
        "Ki-67 (%)": rng.uniform(1, 60, size),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def cohort(cahres, women):
    return nh.simulate(cahres, 600, seed=1, design=SIZE_ALONE, covariates=women)


def matrix(model, columns):
    return np.column_stack(model.terms(columns)) + [each.centre for each in model.covariates]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("log(age) + nodes*er", None),
        ("C(grade)*er + np.sqrt(nodes)", None),
        ("C(grade):age + C(drug):C(er)", None),
        ("(age + nodes + er)**2 - age:er", None),
        ("er/C(grade)", None),
        ("I(age**2) + log(nodes + 1) + I(nodes/age) + log2(`Ki-67 (%)`)", None),
        (
            "1 + I(age^2) + I(age > 50) + min(nodes, 3)",
            "I(age**2) + I(1.0 * (age > 50)) + np.minimum(nodes, 3)",
        ),
        ("bs(age, df=5) + scale(nodes) + center(er)", None),
        ("bs(age, knots=[45, 60.5], degree=1):er", None),
        ("cr(log(age), df=4)", "cr(log(age), df=4, constraints='center')"),
        ("ns(age, knots=(45, 60))", "cr(age, knots=(45, 60), constraints='center')"),
        ("poly(age, 3)", "I(poly(age, 3) * 600**0.5)"),
        ("C(grade, ref=3) + C(drug, Treatment('a:b'))", "C(grade, Treatment(3)) + C(drug, Treatment('a:b'))"),
    ],
)
def test_a_saved_formula_gives_formulaics_columns_for_new_patients(ours, theirs, cahres, cohort):
    made = with_covariates(cahres, cohort, [f"seeding: {ours}"])
    model, new = (
        nh.Model.from_json(made.to_json()),
        cohort.columns.iloc[:40].assign(age=np.linspace(35, 75, 40)),
    )
    expected = formulaic.model_matrix(theirs or ours, cohort.columns, context={}).model_spec.get_model_matrix(
        new
    )
    assert model == made
    assert matrix(model, new) == pytest.approx(expected.to_numpy(float)[:, 1:], abs=1e-9)


def test_terms_are_named_and_those_of_one_target_add_up(cahres, cohort):
    terms = ["seeding ~ C(grade)", "growth:Ki-67 (%)", "seeding:er + C(grade):er", "growth: cr(age,2)"]
    assert [each.name for each in with_covariates(cahres, cohort, terms).covariates] == [
        *("seeding:grade=2", "seeding:grade=3", "seeding:er", "seeding:grade=2:er", "seeding:grade=3:er"),
        *("growth:Ki-67 (%)", "growth:cr(age, 2)[1]", "growth:cr(age, 2)[2]"),
    ]


def test_beyond_the_cohort_a_natural_spline_is_straight_and_a_b_spline_level(cahres, cohort):
    natural, level = (
        matrix(with_covariates(cahres, cohort, [f"seeding:{name}(age, 4)"]), {"age": [85, 90, 95]})
        for name in ("cr", "bs")
    )
    assert np.diff(natural, 2, axis=0) == pytest.approx(0, abs=1e-9) and np.ptp(natural, axis=0).min() > 0
    assert np.diff(level, axis=0) == pytest.approx(0, abs=1e-9)


def test_a_spline_and_an_interaction_recover_the_truth(cahres, cohort, women):
    effects = {"seeding:I(((age-55)/25)**2)": 1.5, "seeding:nodes": 0.1, "seeding:nodes:er": 0.3}
    truth = with_covariates(cahres, cohort, ["seeding: I(((age - 55) / 25)**2) + nodes + nodes:er"]).edit(
        **effects
    )
    simulated = nh.simulate(truth, 6000, seed=1, design=SIZE_ALONE, covariates=women)
    plain, result = (
        nh.fit(cahres, simulated, "seeding_scale", covariates=[f"seeding: {age} nodes*er"])
        for age in ("", "cr(age, df=3) +")
    )
    row, model = result.summary().loc["seeding:nodes:er"], result.model
    assert row.ratio_lower < np.exp(0.3) < row.ratio_upper
    curve, true = (covariate_effect(each, "age", [32, 45, 65, 78]) for each in (model, truth))
    assert np.log(true.ratio).tolist() == pytest.approx(1.5 * ((true.value - 55) / 25) ** 2, abs=0.01)
    assert (curve.lower < true.ratio).all() and (true.ratio < curve.upper).all()
    tests = wald_tests(model)
    assert tests.df.tolist() == [3, 1, 1, 1] and tests.p_value["seeding:nodes:er"] == pytest.approx(
        row.p_value
    )
    assert tests.statistic.iloc[0] == pytest.approx(nh.compare_fits(plain, result).statistic, rel=0.1)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("print(age)", "cannot use print"),
        ("age.mean()", "cannot use age.mean"),
        ("I(len(age))", "is not arithmetic"),
        ("I(age[0])", "is not arithmetic"),
        ("I('age')", "is not arithmetic"),
        ("log(age)(er)", "is not a formula"),
        ("log(age, er)", "is not arithmetic"),
        ("log()", "is not arithmetic"),
        ("{age + 1}", "cannot hold '{'"),
        ("age**2", r"inside I\(\)"),
        ("age - 1", r"inside I\(\)"),
        ("age > 50", r"inside I\(\)"),
        ("age nodes", "is not a formula"),
        ("age *", "is not a formula"),
        ("log(age", "brackets"),
        ("log(nodes)", "no value where 'nodes' is 0"),
        ("I(9**9**9 * age)", "has no value"),
        ("log(drug)", "both a number and categories"),
        ("C(grade, ref=7)", "must be one of 1, 2, 3"),
        ("C(age > 50)", "must name one column"),
        ("cr(age, df=1000)", "df of cr"),
        ("cr(age, df=nodes)", "settings are numbers"),
        ("bs(age, df=2)", "at least its degree"),
        ("cr(age, knots=[10])", "knots between"),
        ("cr(er, df=3)", "too few different values"),
        ("bs(nodes, df=9)", "too few different values"),
        ("poly(er, 3)", "too few different values"),
        ("*".join(["age", "er", "nodes"] * 8), "too many interactions"),
        ("cr(age, 10)*cr(`Ki-67 (%)`, 10)", "120 coefficients"),
        ("age + " * 100, "limit is 300"),
    ],
)
def test_anything_else_is_refused_with_its_reason(formula, words, cahres, cohort):
    with pytest.raises(nh.InputError, match=words):
        with_covariates(cahres, cohort, [f"seeding: {formula}"])


def test_random_formulas_work_or_are_explained(cahres, cohort):
    rng = np.random.default_rng(0)
    words = [
        "age",
        "er",
        "drug",
        "C(grade)",
        "log(",
        "cr(",
        "I(",
        "(",
        ")",
        ")",
        "+",
        "*",
        ":",
        "-",
        "/",
        "**2",
        ",",
        "1",
    ]
    worked = 0
    for _ in range(1500):
        formula = " ".join(rng.choice(words, rng.integers(1, 6)))
        try:
            model = with_covariates(cahres, cohort, [f"growth: {formula}"])
        except nh.InputError:
            continue
        worked += all(np.isfinite(z).all() for z in model.terms(cohort.columns))
    assert worked > 50


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"expression": "print(age)"}, "not arithmetic"),
        ({"expression": "size"}, "matches none of the model's inputs"),
        ({"knots": [3, 2, 1, 0]}, "rising knots"),
        ({"pieces": [[1]]}, "one more piece"),
    ],
)
def test_a_damaged_formula_in_a_file_is_refused(change, words, cahres, cohort):
    fields = json.loads(with_covariates(cahres, cohort, ["seeding: cr(age, df=3)"]).to_json())
    fields["covariates"][0]["factors"][0] |= change
    with pytest.raises(nh.InputError, match=words):
        nh.Model.from_json(json.dumps(fields))


def test_a_prediction_from_a_formula_never_loads_formulaic(cahres, cohort, tmp_path):
    with_covariates(cahres, cohort, ["seeding: cr(age, df=3)*er"]).save(tmp_path / "ours.json")
    code = (
        "import sys, nhmodel as nh; patient = nh.Patient(20, covariates={'age': 50, 'er': 1});"
        "nh.predict(nh.load_model('ours.json'), patient); sys.exit('formulaic' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
