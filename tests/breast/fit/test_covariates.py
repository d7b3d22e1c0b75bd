"""Covariates and frailty, in simulation, fitting, prediction, assessment and model files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nhmodel as nh
from nhmodel.breast.fit.likelihood.joint import log_likelihoods
from nhmodel.breast.fit.terms import covariate_choices, with_covariates
from tests.breast.fit.test_fitting import SIZE_ALONE, errors_from
from tests.reference.slow import survival_and_density

TERMS = ("seeding:log1p(nodes)", "growth:er", "sensitivity:dense", "therapy:drug")
EFFECTS = {"seeding:log1p(nodes)": 0.9, "growth:er": -0.5, "sensitivity:dense": -0.8, "therapy:drug=AI": 0.9}


@pytest.fixture(scope="module")
def women():
    rng = np.random.default_rng(1)
    columns = {
        "nodes": rng.poisson(1.5, 5000),
        "er": rng.integers(2, size=5000),
        "dense": rng.integers(2, size=5000),
    }
    return pd.DataFrame(columns | {"drug": rng.choice(["tamoxifen", "AI"], 5000, p=[0.6, 0.4])})


@pytest.fixture(scope="module")
def plain(stockholm, women):
    return nh.simulate(stockholm, 1500, seed=1, covariates=women)


@pytest.fixture(scope="module")
def truth(stockholm, plain):
    return with_covariates(stockholm, plain, TERMS).edit(seeding_scale=6e-8, **EFFECTS)


@pytest.fixture(scope="module")
def cohort(truth, women):
    return nh.simulate(truth, 6000, seed=2, design=nh.Design(most_screens=3), covariates=women)


@pytest.fixture(scope="module")
def result(stockholm, cohort):
    return nh.fit(stockholm, cohort, covariates=TERMS)


def test_an_effect_on_each_target_is_recovered(truth, result):
    assert result.converged
    assert np.abs(errors_from(truth, result)).max() < 3
    effects = result.summary().loc[list(EFFECTS)]
    assert (effects.estimate.abs() > 3 * effects.std_error).all()


def test_a_frailty_is_recovered_and_detected(cahres):
    truth = cahres.edit(seeding_frailty_variance=2, seeding_scale=3e-7)
    cohort = nh.simulate(truth, 8000, seed=1, design=replace(SIZE_ALONE, history="unscreened"))
    free = ["seeding_scale", "gamma_rate", "symptom_hazard"]
    frail = nh.fit(cahres, cohort, free, frailty=True)
    assert np.abs(errors_from(truth, frail)).max() < 3
    assert nh.compare_fits(nh.fit(cahres, cohort, free), frail).p_value < 1e-6


def test_no_frailty_ends_on_the_boundary_with_the_other_estimates_unchanged(cahres):
    cohort = nh.simulate(cahres, 1500, seed=2, design=SIZE_ALONE)
    without, frail = (nh.fit(cahres, cohort, "seeding_scale", frailty=choice) for choice in (False, True))
    assert frail.optimum.at_bound == ("seeding_frailty_variance",)
    assert frail.model["seeding_scale"] == pytest.approx(without.model["seeding_scale"], rel=1e-3)
    assert nh.compare_fits(without, frail).p_value == 1


def test_covariates_of_no_effect_change_nothing(stockholm, plain):
    idle = with_covariates(stockholm, plain, TERMS)
    assert log_likelihoods(idle, plain) == pytest.approx(log_likelihoods(stockholm, plain), abs=5e-4)
    patient = nh.Patient(20, (1, 3, 5), [(0, 5)], {"nodes": 4, "er": 1, "dense": 1, "drug": "AI"})
    assert nh.predict(idle, patient).metastasis_free.tolist() == pytest.approx(
        nh.predict(stockholm, patient).metastasis_free
    )
    assert with_covariates(idle, plain, []) == stockholm


def test_a_prediction_matches_the_direct_integral(truth, stockholm):
    model, centre = truth.edit(seeding_frailty_variance=1.2), truth.covariates[0].centre
    values = {name: model[name] for name in model.declared}
    values["seeding_scale"] *= np.exp(0.9 * (np.log(4) - centre))
    values["gamma_rate"] *= np.exp(-0.5)
    values["sensitivity_intercept"] -= 0.8
    values["therapy_slowing"] *= np.exp(0.9)
    start, later = (survival_and_density(values, 25, (1, 3), [(0, 5)], False, years)[0] for years in (0, 8))
    patient = nh.Patient(25, (1, 3), [(0, 5)], {"nodes": 3, "er": 1, "dense": 1, "drug": "AI"})
    assert nh.predict(model, patient, [8]).metastasis_free[0] == pytest.approx(later / start, abs=1e-4)


def test_assessment_expects_what_happened_at_each_level(stockholm, result, cohort):
    def gaps(model):
        events = (
            nh.assess(model, cohort, strata="nodes").events.groupby("stratum")[["observed", "expected"]].sum()
        )
        return ((events.observed - events.expected) / np.sqrt(events.expected)).abs().max()

    assert gaps(result.model) < 3
    assert gaps(stockholm.edit(seeding_scale=result.model["seeding_scale"])) > 5


def test_a_model_file_keeps_the_covariates(result, cohort):
    model = nh.Model.from_json(result.model.to_json())
    assert model == result.model
    assert with_covariates(model, cohort, TERMS).covariates == model.covariates


def test_the_units_of_a_covariate_do_not_matter(cahres, women):
    cohort = nh.simulate(cahres, 1500, seed=1, design=SIZE_ALONE, covariates=women)
    cohort = replace(cohort, columns=cohort.columns.assign(wide=2e9 + 1e6 * cohort.columns.nodes))
    one, other = (
        nh.fit(cahres, cohort, "seeding_scale", covariates=f"seeding:{c}") for c in ("nodes", "wide")
    )
    assert other.converged
    assert other.log_likelihood == pytest.approx(one.log_likelihood, abs=1e-4)
    assert 1e6 * other.optimum.std_errors[1] == pytest.approx(one.optimum.std_errors[1], rel=0.01)


def test_numbers_can_be_categories_and_missing_values_are_counted(cahres, women):
    graded = women.assign(grade=np.resize([1, 2, 2, 3, np.nan], len(women)))
    cohort = nh.simulate(cahres, 1000, seed=1, design=SIZE_ALONE, covariates=graded)
    assert {"categories(grade)", "log1p(nodes)", "categories(drug)", "er"} <= set(covariate_choices(cohort))
    found = nh.fit(cahres, cohort, "seeding_scale", covariates="seeding:categories(grade)")
    assert found.free == ["seeding_scale", "seeding:grade=1", "seeding:grade=3"]
    assert f"Left out: {cohort.columns.grade.isna().sum()} with a missing covariate." in found.notes
    risks = {
        nh.predict(found.model, nh.Patient(20, covariates={"grade": g}), [5]).metastasis_free[0]
        for g in (3, 3.0, "3")
    }
    assert len(risks) == 1


def test_a_repeated_column_is_flat(cahres, women):
    cohort = nh.simulate(cahres, 1000, seed=1, design=SIZE_ALONE, covariates=women.assign(again=women.er))
    found = nh.fit(cahres, cohort, "seeding_scale", covariates=["seeding:er", "seeding:again"])
    assert (found.verdict, found.optimum.flat) == ("flat", ("seeding:er", "seeding:again"))


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("nodes", "must be a target and a column"),
        ("seeding:size", "no column 'size'"),
        ("seeding:log1p(drug)", "cannot be both a number and categories"),
        ("seeding:same", "same 'same'"),
        ("seeding:empty", "No patient has a value"),
        ("seeding:log1p(negative)", "must not be negative"),
        ("seeding:categories(id)", "1,500 categories"),
    ],
)
def test_an_unusable_covariate_is_explained(stockholm, plain, term, words):
    columns = plain.columns.assign(same=1.0, empty=np.nan, negative=plain.columns.nodes - 1)
    with pytest.raises(nh.InputError, match=words):
        nh.fit(stockholm, replace(plain, columns=columns), covariates=[term])


@pytest.mark.parametrize("target", ["sensitivity", "therapy"])
def test_a_covariate_that_the_cohort_cannot_inform_is_refused(cahres, women, target):
    cohort = nh.simulate(cahres, 300, seed=1, design=SIZE_ALONE, covariates=women)
    with pytest.raises(nh.InputError, match=f"{target}:er cannot be estimated"):
        nh.fit(cahres, cohort, covariates=[f"{target}:er"], assume_therapy=())


def test_metabric_takes_nodes_grade_and_er_only():
    model = nh.load_model("metabric")

    def free(**changed):
        patient = nh.Patient(20, covariates={"nodes": 0, "grade": 2, "er": 1} | changed)
        return nh.predict(model, patient, [5]).metastasis_free[0]

    assert free() > max(free(nodes=4), free(grade=3), free(er=0))
    assert free(nodes=30) == free(nodes=10)
    assert (model.takes_screening, model.takes_therapy) == (False, False)
    assert "Curtis Lab" in model.description
