"""Fits against simulated truth and METABRIC's known optima, and on cohorts that cannot be fitted."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nhmodel as nh
from nhmodel.breast.cohort.cohort import UNKNOWN
from nhmodel.breast.fit import search
from nhmodel.breast.fit.likelihood.terms import ANALYTIC
from nhmodel.breast.fit.search import PlanObjective
from nhmodel.breast.model.treatment import Periods
from scripts import derive_models, fit_metabric
from tests.reference import paper

SIZE_ALONE = nh.Design(history="unknown", therapy=False, followup_years=(5, 20))


def errors_from(truth, result):
    """How many standard errors each estimate is from the truth, on its fitting scale."""
    true = [truth.declared[name].to_fitting_scale(truth[name]) for name in result.optimum.names]
    return (result.optimum.estimate - true) / result.optimum.std_errors


@pytest.fixture(scope="module")
def cohort(stockholm):
    return nh.simulate(stockholm, 3000, seed=1)


def test_rounding_leaves_a_large_cohorts_standard_errors_as_they_are_in_double_precision(stockholm):
    result = nh.fit(stockholm, nh.simulate(stockholm, 20_000, seed=5), ANALYTIC)
    fine, best = PlanObjective(result.plan, 1.01), result.optimum.estimate
    here = fine(best).gradient
    information = [(here - fine(best + step).gradient) / 1e-6 for step in 1e-6 * np.eye(len(best))]
    assert result.optimum.std_errors == pytest.approx(np.linalg.inv(information).diagonal() ** 0.5, rel=0.01)


@pytest.fixture(scope="module")
def result(cahres, cohort):
    return nh.fit(cahres, cohort)


@pytest.fixture(scope="module")
def metabric(shared_data):
    return fit_metabric.read_metabric(shared_data / "metabric-distant-relapse.tsv")


@pytest.mark.parametrize("carryover", [False, True])
def test_the_truth_is_recovered_from_the_other_model(stockholm, cahres, carryover):
    truth = replace(stockholm, carryover=carryover)
    found = nh.fit(cahres, nh.simulate(truth, 50_000, seed=1), carryover=carryover)
    assert found.converged
    assert len(found.free) == 8 + carryover
    assert np.abs(errors_from(truth, found)).max() < 3
    assert found.model.carryover is carryover
    if not carryover:
        scaled = found.optimum.std_errors * np.sqrt(50_000 / 9716)
        assert scaled == pytest.approx(stockholm.covariance.std_errors, rel=0.1)
        assert found.optimum.correlations == pytest.approx(
            np.array(stockholm.covariance.correlations), abs=0.06
        )


def test_cahres_and_its_k_are_recovered_from_stockholm(stockholm, cahres):
    free = [*stockholm.covariance.parameters, "seeding_power"]
    found = nh.fit(stockholm.edit(seeding_power=3), nh.simulate(cahres, 4000, seed=2), free)
    assert found.converged
    assert np.abs(errors_from(cahres, found)).max() < 3

    objective, best = PlanObjective(found.plan, fineness=1.7), found.optimum
    steps = 1e-5 * np.eye(len(free))
    hessian = [objective(best.estimate + s).gradient - objective(best.estimate - s).gradient for s in steps]
    assert best.std_errors == pytest.approx(
        np.sqrt(np.linalg.inv(np.array(hessian) / -2e-5).diagonal()), rel=0.05
    )


def test_a_mixed_cohort_with_several_episodes_is_fitted(stockholm, cahres):
    parts = [
        nh.simulate(stockholm, 2000, seed, nh.Design(history=history))
        for seed, history in enumerate(("screened", "unscreened", "unknown"))
    ]
    mixed = nh.read_cohort(pd.concat(map(nh.cohort_table, parts)).drop(columns="id"))
    start, stop = mixed.therapy.start, mixed.therapy.stop
    middle = start + 0.1
    split = replace(mixed, therapy=Periods(np.hstack([start, middle]), np.hstack([middle, stop])))
    found = nh.fit(cahres, split)
    assert found.converged
    assert np.abs(errors_from(stockholm, found)).max() < 3
    assert "2,000 patients of unknown history" in " ".join(found.notes)


def test_leaving_out_metastasis_at_diagnosis_is_allowed_for(cahres):
    truth = cahres.edit(seeding_scale=4e-7)
    everyone = nh.simulate(truth, 8000, seed=1, design=nh.Design(history="unscreened", therapy=False))
    entered = replace(everyone.subset(~everyone.found_at_diagnosis), excludes_metastasis_at_diagnosis=None)
    free = ["seeding_scale", "symptom_hazard"]
    assert np.abs(errors_from(truth, nh.fit(cahres, entered, free))).max() < 3
    unconditioned = nh.fit(cahres, replace(entered, excludes_metastasis_at_diagnosis=False), free)
    assert np.abs(errors_from(truth, unconditioned)).max() > 5
    stated = nh.fit(cahres, replace(everyone, excludes_metastasis_at_diagnosis=True), free)
    assert len(stated.cohort) == len(entered)
    assert f"Left out: {everyone.found_at_diagnosis.sum():,} with metastasis at diagnosis" in stated.notes[0]


def test_the_result_has_the_promised_form(result, cohort, tmp_path):
    table = result.summary()
    assert list(table)[:4] == ["estimate", "std_error", "lower", "upper"]
    assert ((table.lower < table.estimate) & (table.estimate < table.upper)).all()
    slope, hazard = table.loc["sensitivity_slope"], table.loc["symptom_hazard"]
    assert slope.upper - slope.estimate == pytest.approx(1.96 * slope.std_error, rel=1e-3)
    assert np.log(hazard.upper / hazard.estimate) == pytest.approx(
        1.96 * hazard.std_error / hazard.estimate, rel=1e-3
    )
    assert result.aic == pytest.approx(16 - 2 * result.log_likelihood)
    assert result.correlations().loc["gamma_shape", "gamma_rate"] == pytest.approx(0.89, abs=0.04)
    assert list(result.held) == ["seeding_power", "carryover_slowing"]

    result.model.save(tmp_path / "ours.json")
    model = nh.load_model(tmp_path / "ours.json")
    assert model == result.model == pickle.loads(pickle.dumps(result)).model
    assert (model.status, model.cohort_digest) == ("fitted to synthetic data", cohort.digest)
    assert {name: model[name] for name in table.index} == pytest.approx(table.estimate.to_dict())
    assert [model.parameters[name].status for name in ("seeding_scale", "seeding_power")] == [
        "estimated",
        "assumed",
    ]
    free = nh.predict(model, nh.Patient(20, (1, 3, 5), [(0, 5)]), [10]).iloc[0]
    assert free.lower < paper.FIVE_YEARS < free.upper


def test_values_held_from_a_synthetic_fit_keep_the_model_marked(result, cohort):
    real = replace(cohort.subset(slice(500)), name="registry", synthetic=False)
    assert nh.fit(result.model, real, "seeding_scale").model.status == "fitted to synthetic data"
    assert nh.fit(nh.load_model("stockholm"), real, "seeding_scale").model.status == "fitted"


def test_the_order_of_patients_and_the_start_change_nothing(stockholm, result, cohort):
    again = nh.fit(stockholm, cohort.subset(np.random.default_rng(1).permutation(len(cohort))))
    assert np.abs((again.optimum.estimate - result.optimum.estimate) / result.optimum.std_errors).max() < 0.01


def test_an_unscreened_cohort_ties_shape_to_rate(cahres):
    truth = cahres.edit(gamma_rate=cahres["gamma_shape"])
    unscreened = nh.simulate(truth, 3000, seed=1, design=nh.Design(history="unscreened", therapy=False))
    found = nh.fit(cahres, unscreened)
    assert found.model["gamma_shape"] == found.model["gamma_rate"]
    assert found.held["sensitivity_slope"] == "No patient had a recorded screen."
    assert np.abs(errors_from(truth, found)).max() < 3
    assert nh.doubling_times(found.model).lower.isna().tolist() == [True, False, False, False]
    assert not nh.fit(cahres, unscreened, found.free).plan.equal_shape_and_rate


def test_an_unknown_history_gives_a_model_that_takes_none(cahres):
    found = nh.fit(cahres, nh.simulate(cahres, 2000, seed=1, design=SIZE_ALONE))
    assert set(found.free) == {"gamma_shape", "gamma_rate", "symptom_hazard", "seeding_scale"}
    assert found.held["therapy_slowing"] == "The cohort has no therapy dates."
    with pytest.raises(nh.InputError, match="takes none"):
        nh.predict(found.model, nh.Patient(20, (1, 3)))
    with pytest.raises(nh.InputError, match="says nothing of how"):
        nh.doubling_times(found.model)


def test_unknown_therapy_is_not_untreated(stockholm, cahres):
    undated = nh.simulate(cahres, 500, seed=1, design=SIZE_ALONE)
    with pytest.raises(nh.InputError, match="which schedule to assume"):
        nh.fit(stockholm, undated)
    notes = " ".join(nh.fit(stockholm, undated, ["seeding_scale"], assume_therapy=[(0, 5)]).notes)
    assert "therapy in years 0–5" in notes
    assert "comes from stockholm, not from this cohort" in notes
    with pytest.raises(nh.InputError, match="no therapy dates"):
        nh.fit(stockholm, undated, ["therapy_slowing"], assume_therapy=[(0, 5)])


def test_no_treated_patients(stockholm, cohort):
    untreated = replace(cohort, therapy=Periods.of([()] * len(cohort)))
    assert nh.fit(stockholm, untreated).held["therapy_slowing"] == "No patient had therapy during follow-up."
    with pytest.raises(nh.InputError, match=r"therapy_slowing cannot be estimated\. No patient had therapy"):
        nh.fit(stockholm, untreated, ["therapy_slowing"])


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (
            lambda c: replace(c, metastasis=np.zeros(len(c), bool)),
            {},
            "None of the 3,000 patients has a metastasis",
        ),
        (lambda c: c.subset(slice(5)), {}, "has 5 usable patients"),
        (lambda c: replace(c, diameter_mm=np.full(len(c), 20.0)), {}, "Every tumour is 20 mm"),
        (lambda c: c, {"free": ["sigma"]}, "no parameter sigma"),
        (lambda c: c, {"free": []}, "No parameter is free"),
        (lambda c: c, {"free": ["carryover_slowing"], "carryover": False}, "Carryover is off"),
        (lambda c: c, {"free": ["gamma_shape"], "equal_shape_and_rate": True}, "both gamma_shape and"),
        (lambda c: c, {"carryover": 1.3}, "must be True, False or None"),
        (lambda c: c.columns, {}, "fit needs a cohort"),
    ],
)
def test_an_unusable_request_is_explained_before_any_search(
    stockholm, cohort, monkeypatch, spoil, options, words
):
    monkeypatch.delattr(search, "maximise")
    with pytest.raises(nh.InputError, match=words):
        nh.fit(stockholm, spoil(cohort), **options)


def test_a_tiny_tumour_with_metastasis_at_diagnosis(stockholm, cohort):
    sizes = cohort.diameter_mm.copy()
    sizes[cohort.found_at_diagnosis.argmax()] = 0.7
    odd = replace(cohort, diameter_mm=sizes)
    assert (
        nh.fit(stockholm, odd, ["seeding_scale", "metastasis_diameter_mm"]).model["metastasis_diameter_mm"]
        < 0.7
    )
    with pytest.raises(nh.InputError, match=r"tumour of 0\.7 mm has metastasis at diagnosis"):
        nh.fit(stockholm, odd, ["seeding_scale"])


def test_a_flat_direction_gives_no_estimates(cahres):
    sizes_only = nh.simulate(cahres, 1000, seed=1, design=nh.Design(history="unscreened", therapy=False))
    sizes_only = replace(sizes_only, followup_years=np.zeros(1000), metastasis=np.zeros(1000, bool))
    found = nh.fit(cahres, sizes_only, ["gamma_shape", "gamma_rate", "symptom_hazard"])
    assert (found.verdict, found.optimum.flat) == ("flat", ("gamma_rate", "symptom_hazard"))
    assert not found.converged
    for ask in (found.summary, found.correlations, lambda: found.model, lambda: nh.bootstrap(found)):
        with pytest.raises(nh.InputError, match="There are no estimates"):
            ask()


def test_a_default_fit_holds_what_turns_out_flat(stockholm):
    """If everyone is treated throughout, and sizes alone are known, slowing is the same as slower growth."""
    truth = stockholm.edit(seeding_scale=1e-7)
    drawn = nh.simulate(truth, 1500, seed=1, design=replace(SIZE_ALONE, therapy=False))
    found = nh.fit(
        stockholm, replace(drawn, therapy=Periods.of([((0, np.inf),)] * 1500), assumed_therapy=None)
    )
    assert found.converged
    assert list(found.held.values()).count("The likelihood was flat in it: other values fitted as well.") == 1
    assert "therapy_slowing" in found.held


def test_a_boundary_is_named_wherever_the_model_goes(stockholm, cohort):
    on_therapy = cohort.therapy.contains(cohort.followup_years[:, None])[:, 0]
    found = nh.fit(
        stockholm, replace(cohort, metastasis=cohort.metastasis & ~on_therapy), ["therapy_slowing"]
    )
    assert (found.verdict, found.converged) == ("boundary", False)
    assert found.summary().std_error.isna().all()
    assert "at a boundary" in found.model.label


def test_a_search_that_runs_out_of_steps_gives_no_estimates(cahres, cohort, monkeypatch):
    maximise = search.maximise
    monkeypatch.setattr(search, "maximise", lambda *a, **k: maximise(*a, **k | {"most_steps": 1}))
    found = nh.fit(cahres, cohort.subset(slice(600)))
    assert found.verdict == "failed"
    with pytest.raises(nh.InputError, match="still climbing"):
        found.summary()


def test_a_failed_search_gets_one_more_try(cahres, cohort, result, monkeypatch):
    maximise, steps = search.maximise, iter([1, 100])
    monkeypatch.setattr(search, "maximise", lambda *a, **k: maximise(*a, **k | {"most_steps": next(steps)}))
    found = nh.fit(cahres, cohort)
    assert found.converged
    assert np.abs((found.optimum.estimate - result.optimum.estimate) / result.optimum.std_errors).max() < 0.05


def test_a_steep_sensitivity_gets_finer_integrals(cahres):
    truth = cahres.edit(sensitivity_intercept=-13, sensitivity_slope=1.3)
    found = nh.fit(cahres, nh.simulate(truth, 1000, seed=1, design=nh.Design(most_screens=2, therapy=False)))
    assert found.converged
    assert found.search.fineness > 1
    assert np.abs(errors_from(truth, found)).max() < 3


def test_metabric_reaches_its_known_optima(cahres, metabric):
    assert (metabric.detection == UNKNOWN).all()
    found = nh.fit(cahres, metabric)
    assert found.converged
    assert found.log_likelihood == pytest.approx(-2507.36, abs=0.02)
    assert found.optimum.estimate == pytest.approx([-0.090, 0.830, 12.44, -16.433], abs=0.005)
    assert nh.fit(cahres, metabric, "seeding_scale").log_likelihood == pytest.approx(-2749.82, abs=0.02)

    covariates = fit_metabric.fit_with_covariates(metabric)
    assert (len(covariates.cohort), covariates.cohort.metastasis.sum()) == (1863, 572)
    assert covariates.log_likelihood == pytest.approx(-2326.94, abs=0.02)
    with pytest.raises(nh.InputError, match="different patients"):
        nh.compare_fits(found, covariates)


def test_the_shipped_metabric_model_is_what_its_script_makes(shared_data):
    made, shipped = (
        fit_metabric.metabric_model(shared_data / "metabric-distant-relapse.tsv"),
        nh.load_model("metabric"),
    )
    assert made.estimate == pytest.approx(shipped.estimate, abs=0.002)
    assert made.covariance.std_errors == pytest.approx(shipped.covariance.std_errors, rel=0.01)
    assert replace(made, parameters=shipped.parameters, covariance=shipped.covariance) == shipped
    assert "MB-" not in shipped.to_json()


@pytest.mark.parametrize("name", ["stockholm", "cahres"])
def test_the_shipped_models_follow_from_the_published_statements(name):
    made, shipped = getattr(derive_models, name)(simulated=60_000), nh.load_model(name)
    assert made.estimate == pytest.approx(shipped.estimate, abs=0.002)
    assert made.covariance.std_errors == pytest.approx(shipped.covariance.std_errors, rel=0.06)
    assert np.array(made.covariance.correlations) == pytest.approx(
        np.array(shipped.covariance.correlations), abs=0.06
    )
