"""Fitting dormancy and elimination: recovery, what is held or borrowed, and the tests against the papers."""

from dataclasses import replace

import numpy as np
import pytest

import nhmodel as nh
from nhmodel.breast.fit.likelihood.terms import Point
from nhmodel.breast.model.treatment import INHIBITOR, TAMOXIFEN, Periods
from nhmodel.breast.predict.caveats import model_caveats

SYNTHESIS = nh.load_model("synthesis")
OURS = ["dormant_ratio", "waking_rate", "tamoxifen_share", "vulnerable_years"]
LONG = nh.Design(
    history="unknown", followup_years=(20, 20), share_on_inhibitor=0.4, share_with_chemotherapy=0.3
)


@pytest.fixture(scope="module")
def registry():
    return nh.simulate(SYNTHESIS, 5000, seed=1, design=LONG)


@pytest.fixture(scope="module")
def fitted(registry):
    return nh.fit(SYNTHESIS.edit(dormant_ratio=0.6, waking_rate=0.2, tamoxifen_share=0.3), registry)


@pytest.fixture(scope="module")
def undated():
    cohort = nh.simulate(SYNTHESIS, 1200, seed=2, design=replace(LONG, share_on_inhibitor=0))
    return replace(cohort, therapy=None, columns=cohort.columns.assign(hormone_therapy=1))


def assert_recovered(result, truth, names):
    assert result.converged, result.message
    for name in names:
        row = result.summary().loc[name]
        assert abs(row.estimate - truth[name]) < 3 * row.std_error, name


def test_both_mechanisms_are_recovered_without_screening_histories(fitted):
    assert_recovered(fitted, SYNTHESIS, [*OURS, "inhibitor_share"])
    held = {
        "elimination_rate",
        "chemotherapy_share",
        "therapy_slowing",
        "symptom_hazard",
        "seeding:since_2000",
    }
    assert held <= set(fitted.held)
    assert any("chemotherapy comes from synthesis" in note for note in fitted.notes)


def test_both_mechanisms_are_recovered_with_screening_histories(cahres):
    truth = cahres.edit(
        dormant_ratio=2, waking_rate=0.15, tamoxifen_share=0.5, vulnerable_years=3, gamma_rate=6
    )
    cohort = nh.simulate(truth, 4000, seed=1, design=nh.Design(followup_years=(15, 20)))
    result = nh.fit(cahres, cohort, dormancy=True, elimination=True)
    assert_recovered(result, truth, [*OURS, "gamma_rate", "sensitivity_slope"])
    assert result.model.carryover and not result.model.slows


def test_the_mechanisms_are_tested_against_the_papers_model(registry):
    table = nh.mechanism_test(nh.fit(SYNTHESIS, registry.subset(slice(800)), ["seeding_scale", "gamma_rate"]))
    assert list(table.index) == ["the papers' model", "with dormancy", "with elimination", "with both"]
    assert table.p_value["with both"] < 0.001
    assert table.statistic["with both"] == pytest.approx(
        2 * np.diff(table.log_likelihood.iloc[[0, 3]])[0], abs=1
    )


def test_dormancy_is_not_found_where_there_is_none(cahres):
    cohort = nh.simulate(cahres, 800, seed=1, design=nh.Design(therapy=False))
    table = nh.mechanism_test(nh.fit(cahres, cohort))
    assert list(table.index) == ["the papers' model", "with dormancy"]
    assert table.p_value["with dormancy"] > 0.05


def test_a_cohort_without_dates_borrows_the_trials_effect_with_its_error(cahres, undated):
    result = nh.fit(cahres, undated, dormancy=True, elimination=True)
    model = nh.Model.from_json(result.model.to_json())
    assert model["tamoxifen_share"] == SYNTHESIS["tamoxifen_share"]
    assert model.borrowed["tamoxifen_share"] == "the trials"
    assert "The therapy effect comes from the trials" in model.description
    assert "Assumed for those with hormone_therapy 1: therapy in years 0–5." in result.notes
    assert any(text.startswith("Borrowed from the trials") for text in model_caveats(model))
    names = ["tamoxifen_share", "vulnerable_years"]
    assert model.covariance.among(names) == pytest.approx(SYNTHESIS.covariance.among(names))


def test_a_borrowed_value_moves_the_estimates_as_a_refit_does(stockholm):
    cohort = nh.simulate(stockholm, 500, seed=1)
    result = nh.fit(stockholm, cohort)
    assert result.model.borrowed["therapy_slowing"] == "stockholm"
    (variance, covariance), _ = result.model.covariance.among(["therapy_slowing", "seeding_scale"])
    assert variance == pytest.approx(stockholm.covariance.among(["therapy_slowing"]).item())
    refit = nh.fit(
        stockholm.edit(therapy_slowing=stockholm["therapy_slowing"] * np.exp(0.05)), cohort, result.free
    )
    other = nh.fit(
        stockholm.edit(metastasis_diameter_mm=stockholm["metastasis_diameter_mm"] * np.exp(0.05)),
        cohort,
        result.free,
    )
    slopes = [
        np.log(each.values["seeding_scale"] / result.values["seeding_scale"]) / 0.05
        for each in (refit, other)
    ]
    expected = stockholm.covariance.among(["therapy_slowing", "metastasis_diameter_mm"])[0] @ slopes
    assert covariance == pytest.approx(expected, abs=0.001)


def test_shares_that_come_out_of_order_are_tied(registry):
    therapy = registry.therapy
    swapped = Periods(therapy.start, therapy.stop, np.where(therapy.drug == INHIBITOR, TAMOXIFEN, INHIBITOR))
    result = nh.fit(
        SYNTHESIS,
        replace(registry, therapy=swapped).subset(slice(2000)),
        ["tamoxifen_share", "inhibitor_share"],
    )
    assert result.free == ["tamoxifen_share"]
    assert "given tamoxifen's share" in result.model.description


def test_er_negative_women_are_left_out_or_refused(undated):
    mixed = replace(undated, columns=undated.columns.assign(er=np.arange(len(undated)) % 2))
    assert 600 in nh.fit(SYNTHESIS, mixed, ["seeding_scale"]).plan.left_out.values()
    assert any("ER-negative" in reason for reason in nh.assess(SYNTHESIS, mixed).left_out)
    assert any("ER status is unknown" in note for note in nh.assess(SYNTHESIS, undated).notes)
    with pytest.raises(nh.InputError, match="ER-positive cancer only"):
        nh.predict(SYNTHESIS, nh.Patient(20, covariates={"nodes": 0, "grade": 2, "er": 0}))


def test_goodness_of_fit_expects_what_is_observed(registry):
    events = nh.assess(SYNTHESIS, registry).events
    assert (np.abs(events.observed - events.expected) < 3.5 * np.sqrt(events.expected)).all()


def test_slowing_is_not_estimated_beside_chemotherapy(registry):
    with pytest.raises(nh.InputError, match="beside chemotherapy's elimination"):
        nh.fit(SYNTHESIS, registry, ["therapy_slowing"])


def test_a_formula_cannot_use_a_parameter_whose_derivative_it_would_not_give(stockholm):
    point = Point.at(dict(zip(stockholm.declared, stockholm.estimate, strict=True)), stockholm.declared)
    with pytest.raises(AttributeError, match="seeding_scale"):
        _ = point.seeding_scale
    with pytest.raises(AttributeError, match="gamma_rate"):
        point.traced(lambda values: values.gamma_rate)
    for lossy in (np.sqrt, float, np.asarray, lambda value: np.where(True, value, 0)):
        with pytest.raises(TypeError, match="derivative"):
            point.traced(lambda values, lossy=lossy: lossy(values.seeding_scale))
