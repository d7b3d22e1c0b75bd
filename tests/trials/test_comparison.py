"""Models against the trials and Pan: reference values, simulated arms, and synthesis's promises."""

import numpy as np
import pytest

import nhmodel as nh
from nhmodel.breast.model import growth
from nhmodel.breast.model.patient import treatment_of
from nhmodel.breast.simulate.metastases import Metastases
from nhmodel.trials.comparison import synthesis_checks
from nhmodel.trials.results import FIRST, RESULTS, STRATA
from scripts import make_synthesis
from tests.reference.prototype import PROTOTYPE, VALUES

SYNTHESIS = nh.load_model("synthesis")
RATIOS = "57 66 94 79 76 69 71 76 86 91 82 75 95 75 77 74 73 71 88 84"
LATE = [13.1, 19.8, 30.5, 19.6, 29.8, 43.6, 9.8, 12.6, 16.1]


def inside(ratios):
    return [result.lower <= ratio <= result.upper for result, ratio in zip(RESULTS, ratios, strict=True)]


def test_the_prototypes_figures_are_reproduced():
    comparison = nh.compare_trials(PROTOTYPE)
    assert 100 * comparison.table.model.to_numpy() == pytest.approx(np.array(RATIOS.split(), float), abs=1.3)
    assert comparison.late_risks.model.tolist() == pytest.approx(LATE, abs=0.2)


def test_a_simulated_trial_gives_the_same_ratio(stockholm):
    """Five years of tamoxifen against none, in years 5–10."""
    rng, values, women, rises = np.random.default_rng(1), stockholm.values(), 400_000, np.zeros(2)
    for _, size, share in STRATA:
        rates = rng.gamma(
            values.gamma_shape.item() + 1, 1 / growth.rate_given_size(values, size).item(), women
        )
        sizes = np.full(women, float(size))
        seeded = Metastases.draw(values, sizes, rng)
        treated, control = (
            seeded.first_found(
                seeded.fates(rates, sizes, treatment_of([nh.Patient(size, None, plan)]), False)
            )
            for plan in ([(0, 5)], [])
        )
        treated = np.where(rng.random(women) < 0.9, treated, control)
        weight = share * (control > 5).sum() / (control > 0).sum()
        rises += [weight * np.log((arm > 5).sum() / (arm > 10).sum()) for arm in (treated, control)]
    table = nh.compare_trials(stockholm).table
    assert table.model[1] == pytest.approx(rises[0] / rises[1], rel=0.03)
    assert table.model[2] > 1 and not table.agrees[1] and not table.fitted.any()
    cannot_run = table.comparison.str.startswith("Chemo").tolist()
    assert table.model.isna().tolist() == table.agrees.isna().tolist() == cannot_run
    assert table.attrs["model"] == "stockholm (reconstructed)"


def test_synthesis_agrees_with_the_trials_and_with_pan():
    comparison = nh.compare_trials(SYNTHESIS)
    assert comparison.table.agrees.sum() >= 18 and comparison.fitted
    assert (comparison.late_risks.model - comparison.late_risks.pan).abs().max() <= 4.5


def test_the_first_six_results_predict_the_others():
    ratios = nh.compare_trials(make_synthesis.fit_trials(SYNTHESIS, FIRST)[0]).table.model
    assert sum(inside(ratios)[FIRST:]) >= 11
    assert ratios.tolist() == pytest.approx(synthesis_checks()["from_first"], abs=2e-3)


def test_synthesis_is_within_a_standard_error_of_the_prototype():
    for name, error in zip(SYNTHESIS.covariance.parameters, SYNTHESIS.covariance.std_errors, strict=True):
        scale = SYNTHESIS.declared[name].to_fitting_scale
        assert abs(scale(SYNTHESIS[name]) - scale(VALUES[name])) < error, name


def test_synthesis_is_where_both_steps_of_its_script_stay(shared_data):
    cohort = make_synthesis.read_er_positive_metabric(shared_data)
    assert (len(cohort), cohort.metastasis.sum(), cohort.digest) == (1434, 405, SYNTHESIS.cohort_digest)
    again, names = make_synthesis.fit_trials(SYNTHESIS)[0], list(make_synthesis.HISTORY)
    assert again.estimate == pytest.approx(SYNTHESIS.estimate, abs=0.01)
    shipped = SYNTHESIS.estimate[[list(SYNTHESIS.declared).index(name) for name in names]]
    _, gradient, information = make_synthesis.history_objective(again, cohort, names)(shipped)
    newton_step = np.linalg.solve(information, gradient)
    assert newton_step == pytest.approx(0, abs=0.01)


def test_the_shipped_checks_are_those_of_the_outside_cohorts(shared_data):
    checks = [
        make_synthesis.check(SYNTHESIS, cohort) for cohort in make_synthesis.outside_cohorts(shared_data)
    ]
    for ours, shipped in zip(checks, synthesis_checks()["cohorts"], strict=True):
        assert ours["observed"] == shipped["observed"]
        assert [*ours["expected"], ours["c"]] == pytest.approx([*shipped["expected"], shipped["c"]], rel=1e-3)
    rotterdam = checks[0]
    assert 0.85 <= sum(rotterdam["observed"][:2]) / sum(rotterdam["expected"][:2]) <= 1.2
    assert rotterdam["women"] == 2278 and rotterdam["c"] >= 0.70


def test_the_ratios_follow_the_current_model(stockholm):
    weak = nh.compare_trials(stockholm.edit(therapy_slowing=1.0001)).table.model.dropna()
    assert weak.tolist() == pytest.approx([1] * 18, abs=1e-3)
    faster = nh.compare_trials(stockholm.edit(gamma_rate=4)).table
    assert faster.model[1] > nh.compare_trials(stockholm).table.model[1] + 0.1


def test_the_first_interval_is_mostly_that_of_the_therapy_effect(stockholm):
    error = stockholm.covariance.std_errors[stockholm.covariance.parameters.index("therapy_slowing")]
    ends = [stockholm.edit(therapy_slowing=2.414 * np.exp(z * error)) for z in (1.96, -1.96)]
    row = nh.compare_trials(stockholm).table.iloc[0]
    expected = [nh.compare_trials(model).table.model[0] for model in ends]
    assert [row.model_lower, row.model_upper] == pytest.approx(expected, abs=0.02)


def test_a_model_with_no_therapy_effect_is_refused(cahres):
    with pytest.raises(nh.InputError, match="no therapy effect"):
        nh.compare_trials(cahres)


def test_the_report_says_whose_carryover_and_what_came_from_the_trials(stockholm):
    inputs = nh.trials_report(nh.compare_trials(stockholm)).inputs
    assert inputs["Carryover in stockholm"] == "off" and inputs["Carryover in synthesis"].startswith("on")
    own = nh.load_model("synthesis").edit(tamoxifen_share=0.3, inhibitor_share=0.4)
    assert (
        "Only its effect of chemotherapy comes from them" in nh.trials_report(nh.compare_trials(own)).answer
    )
