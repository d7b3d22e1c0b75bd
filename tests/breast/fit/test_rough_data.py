"""Data as they come: each term against a slow integral, and the truth recovered in simulation."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.stats import t

import nhmodel as nh
from nhmodel.breast.assess.cohort_curves import cohort_survival
from nhmodel.breast.cohort.size_classes import fitted_spread, typical_mm
from nhmodel.breast.cohort.strata import stratify
from nhmodel.breast.fit.eligibility import size_limits
from nhmodel.breast.fit.identification import SIZE_SAYS_NOTHING
from nhmodel.breast.fit.imputing import filled_copies
from nhmodel.breast.fit.likelihood.joint import Likelihood
from nhmodel.breast.model.covariates import Input
from nhmodel.breast.predict.caveats import model_caveats
from nhmodel.report.fit.estimates import fit_report
from tests.breast.fit.test_likelihood import cohort_of, slowly, values_of
from tests.reference.slow import survival_and_density

METABRIC = nh.load_model("metabric")
UNKNOWN = nh.Design(history="unknown", therapy=False, followup_years=(5, 20))
EDGES = np.array([0.5, 20, 50, 300])
POSITIONS, WEIGHTS = np.polynomial.legendre.leggauss(16)


def with_columns(cohort, **columns):
    return replace(cohort, columns=cohort.columns.assign(**columns))


def in_classes(cohort):
    place = np.searchsorted(EDGES[1:-1], cohort.diameter_mm)
    low, high = EDGES[place], EDGES[place + 1]
    return with_columns(
        replace(cohort, diameter_mm=typical_mm(low, high)), diameter_min_mm=low, diameter_max_mm=high
    )


def in_months(cohort):
    return replace(
        cohort, followup_years=np.floor(cohort.followup_years * 12) / 12, followup_rounding=(0, 1 / 12)
    )


def across(low, high):
    return low + (high - low) * (POSITIONS + 1) / 2, WEIGHTS * (high - low) / 2


def assert_matches(model, cohort, expected):
    """The log-likelihoods are these, and the scores are their slopes."""
    logs, scores = Likelihood(model, cohort)(model.estimate)
    assert logs == pytest.approx(expected, abs=0.005)
    fine, steps = Likelihood(model, cohort, 2, wanted=()), 1e-4 * np.eye(len(model.estimate))
    differences = [(fine(model.estimate + step)[0] - fine(model.estimate - step)[0]) / 2e-4 for step in steps]
    assert scores == pytest.approx(np.array(differences), abs=0.02, rel=0.01)


def assert_recovered(result, truth):
    assert result.converged, result.message
    for name, row in result.summary().iterrows():
        scale = truth.declared[name].to_fitting_scale
        error = abs(scale(row.upper) - scale(row.lower)) / 3.92
        assert abs(scale(row.estimate) - scale(truth[name])) < 3.3 * error, name


@pytest.fixture(scope="module")
def truth(cahres):
    return cahres.edit(therapy_slowing=2, metastasis_diameter_mm=1)


@pytest.fixture(scope="module")
def screened(truth):
    return nh.simulate(truth, 6000, seed=1)


@pytest.fixture(scope="module")
def hospital():
    return nh.simulate(METABRIC, 3000, seed=1, design=UNKNOWN)


def test_late_entry_divides_by_the_chance_of_reaching_it(stockholm):
    patients = [(25, "screen", (2, 4), ((0, 5),), 8, True), (40, None, (), ((1, 3),), 9, False)]
    expected = []
    for (size, _, screens, therapy, years, event), entry in zip(patients, (5, 2), strict=True):
        free, end = (
            survival_and_density(values_of(stockholm), size, screens, therapy, False, t)
            for t in (entry, years)
        )
        expected.append(np.log(end[event] / free[0]))
    for free_at_entry in (False, True):
        assert_matches(stockholm, cohort_of(patients, free_at_entry, entry_years=[5.0, 2]), expected)


@pytest.mark.parametrize("history", [(None, ()), ("screen", (2, 4)), ("symptomatic", (1,))], ids=str)
def test_a_size_class_is_integrated_over(cahres, history):
    patients = [
        (size, *history, (), years, event)
        for size, years, event in ((9, 4, True), (30, 9, False), (70, 2, True))
    ]
    cohort, expected = in_classes(cohort_of(patients, True)), []
    for patient, low, high in zip(patients, EDGES, EDGES[1:], strict=False):
        logs, weights = across(np.log(low), np.log(high))
        exact = np.exp([slowly(values_of(cahres), (d, *patient[1:]), False, True) for d in np.exp(logs)])
        density = (
            np.pi / 2 * np.exp(3 * logs) if history[0] else stats.norm.pdf(logs, *cohort.spreads.log_diameter)
        )
        expected.append(np.log(weights @ (density * exact) / (1 if history[0] else weights @ density)))
    assert_matches(cahres, cohort, expected)


def test_positive_nodes_are_summed_over_their_counts():
    patients = [(20, None, (), (), 3, True), (35, None, (), (), 15, False), (20, None, (), (), 6, True)]
    cohort = cohort_of(patients, True, node_positive=[1, 1, 0], grade=2, er=1)
    counts, frequencies = cohort.spreads.positive_nodes

    def given(patient, nodes):
        values = vars(METABRIC.values({"nodes": nodes, "grade": 2, "er": 1}).each(np.ndarray.item))
        return np.exp(slowly(values, patient, False, True))

    summed = [
        np.average([given(each, count) for count in counts], weights=frequencies) for each in patients[:2]
    ]
    assert_matches(METABRIC, cohort, np.log([*summed, given(patients[2], 0)]))
    free = [
        nh.predict(
            METABRIC, nh.Patient(20, covariates={"nodes": n, "grade": 2, "er": 1}), [10]
        ).metastasis_free[0]
        for n in counts
    ]
    assert cohort_survival(METABRIC, cohort, [10])[0, 0] == pytest.approx(
        np.average(free, weights=frequencies), abs=1e-3
    )


@pytest.mark.parametrize(("width", "free_at_entry"), [(1 / 12, True), (1, True), (1, False)])
def test_a_rounded_time_is_an_interval(cahres, width, free_at_entry):
    def free(years):
        return survival_and_density(values_of(cahres), 30, (), (), False, years)[0]

    patients = [(30, None, (), (), years, True) for years in (0, 3)]
    cohort = replace(cohort_of(patients, free_at_entry), followup_rounding=(0, width))
    first = (free(0) - free(width)) / width if free_at_entry else 1 - free(width)
    chances = np.array([first, (free(3) - free(3 + width)) / width]) / (free(0) if free_at_entry else 1)
    assert_matches(cahres, cohort, np.log(chances))


def test_a_landmark_fit_and_late_entry_recover_the_truth(truth, screened):
    result = nh.fit(truth.edit(therapy_slowing=1.3, seeding_scale=3e-8), screened, landmark_years=2)
    assert_recovered(result, truth)
    assert {"seeding_scale", "therapy_slowing"} <= set(result.free) and "gamma_rate" in result.held
    assert sum(result.plan.left_out.values()) == (screened.followup_years <= 2).sum()
    entry = np.random.default_rng(1).uniform(-3, 4, len(screened)).clip(0)
    late = with_columns(screened, entry_years=entry).subset((screened.followup_years > entry) | (entry == 0))
    assert_recovered(nh.fit(truth, late), truth)
    events = nh.assess(truth, late).events
    assert abs(events.observed.sum() - events.expected.sum()) < 3 * np.sqrt(events.expected.sum())


def test_size_classes_and_node_status_recover_the_truth(truth, screened, hospital):
    assert_recovered(
        nh.fit(truth, in_classes(screened), ["seeding_scale", "therapy_slowing", "symptom_hazard"]), truth
    )
    free = ["seeding_scale", "gamma_rate", "seeding:log1p(nodes)", "seeding:grade"]
    assert_recovered(nh.fit(METABRIC, in_classes(hospital), free), METABRIC)
    nodes = hospital.columns.nodes
    uncounted = with_columns(hospital, node_positive=1.0 * (nodes > 0), nodes=nodes.where(nodes.index < 500))
    result = nh.fit(METABRIC, uncounted, free)
    assert_recovered(result, METABRIC)
    assert len(result.cohort) == len(hospital) and "known only as positive" in result.model.description


def test_the_spread_of_sizes_is_found_from_their_classes():
    sizes = np.random.default_rng(1).lognormal(3.3, 0.4, 20_000)
    place = np.searchsorted(EDGES[1:-1], sizes)
    assert fitted_spread(EDGES[place], EDGES[place + 1], np.ones(len(sizes))) == pytest.approx(
        (3.3, 0.4), abs=0.01
    )


def test_whole_months_give_the_estimates_of_exact_times(truth, screened):
    free = replace(screened.subset(~screened.found_at_diagnosis), excludes_metastasis_at_diagnosis=True)
    exact, rounded = (nh.fit(truth, cohort).summary() for cohort in (free, in_months(free)))
    assert ((rounded.estimate - exact.estimate).abs() < 0.5 * exact.std_error).all()


def test_a_weight_of_two_gives_the_estimates_of_a_repeated_row(truth, screened):
    cohort = screened.subset(slice(1500))
    weights = 1 + (np.arange(len(cohort)) % 3 == 0)
    weighted = nh.fit(truth, with_columns(cohort, case_weight=weights))
    repeated = nh.fit(truth, cohort.subset(np.repeat(np.arange(len(cohort)), weights)))
    assert weighted.search.estimate == pytest.approx(repeated.search.estimate, abs=2e-3)
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood, abs=0.05)
    assert np.isnan(weighted.aic) and "with a weighted log-likelihood" in fit_report(weighted).answer
    with pytest.raises(nh.InputError, match="weighted or imputed"):
        nh.profile_intervals(weighted)


def test_robust_errors_are_those_of_a_case_cohort_design(cahres):
    """Every event and a quarter of the rest, who count fourfold."""
    cohort, rng, estimates, errors = (
        nh.simulate(cahres, 40_000, seed=2, design=UNKNOWN),
        np.random.default_rng(1),
        [],
        [],
    )
    for part in np.split(np.arange(len(cohort)), 50):
        own = cohort.subset(part[cohort.metastasis[part] | (rng.random(len(part)) < 0.25)])
        result = nh.fit(
            cahres, with_columns(own, case_weight=np.where(own.metastasis, 1, 4)), ["seeding_scale"]
        )
        estimates.append(result.optimum.estimate[0])
        errors.append(result.optimum.std_errors[0])
    assert np.mean(errors) == pytest.approx(np.std(estimates, ddof=1), rel=0.25)
    assert abs(np.mean(estimates) - np.log(cahres["seeding_scale"])) < 3 * np.mean(errors) / np.sqrt(50)


def test_imputation_mends_covariates_that_are_lost_by_outcome(hospital):
    lost = np.random.default_rng(1).random(len(hospital)) < np.where(hospital.metastasis, 0.5, 0.1)
    gaps, free = (
        with_columns(hospital, grade=hospital.columns.grade.mask(lost)),
        ["seeding_scale", "seeding:grade"],
    )
    whole, complete, imputed = (
        nh.fit(METABRIC, hospital, free),
        nh.fit(METABRIC, gaps, free),
        nh.fit(METABRIC, gaps, free, imputations=5),
    )
    scale = [fit.optimum.estimate[0] for fit in (whole, complete, imputed)]
    assert abs(scale[2] - scale[0]) < whole.optimum.std_errors[0] < abs(scale[1] - scale[0]) / 4
    assert imputed.optimum.std_errors[1] > whole.optimum.std_errors[1]
    assert f"of {lost.sum()} patients were imputed 5 times" in imputed.model.description

    copies = [nh.fit(METABRIC, copy, free).optimum for copy in filled_copies(METABRIC, gaps, 5)]
    within = np.mean([each.std_errors[1] ** 2 for each in copies])
    between = (1 + 1 / 5) * np.var([each.estimate[1] for each in copies], ddof=1)
    row, freedom = imputed.summary().loc["seeding:grade"], 4 * (1 + within / between) ** 2  # Rubin 1987
    assert (row.upper - row.estimate) / row.std_error == pytest.approx(t.ppf(0.975, freedom), rel=0.01)
    assert t.ppf(0.975, freedom) > 2 and np.isnan(imputed.aic)


@pytest.mark.parametrize(("low", "high", "named"), [(10, np.inf, "over 10.5 mm"), (0, 20, "under 20.5 mm")])
def test_a_limit_on_size_is_named_and_allowed_for(stockholm, low, high, named):
    cohort = nh.simulate(stockholm, 15_000, seed=1)
    cohort = replace(cohort, diameter_mm=cohort.diameter_mm.round().clip(1))
    result = nh.fit(stockholm, cohort.subset((cohort.diameter_mm > low) & (cohort.diameter_mm <= high)))
    assert any(named in note for note in result.notes)
    assert_recovered(result, stockholm)


def test_natural_sizes_show_no_limit(stockholm):
    for seed in range(60):
        design = nh.Design(history="unscreened" if seed % 2 else "screened")
        cohort = nh.simulate(stockholm, (100, 400, 2000)[seed % 3], seed=seed, design=design)
        assert size_limits(replace(cohort, diameter_mm=cohort.diameter_mm.round().clip(1))) == (0, np.inf)


def test_a_symptom_hazard_at_its_limit_is_the_simpler_model(cahres):
    results = [
        nh.fit(cahres, nh.simulate(cahres.edit(symptom_hazard=1e-9), 1500, seed=seed, design=UNKNOWN))
        for seed in range(4)
    ]
    simpler = [result for result in results if "symptom_hazard" in result.held]
    assert simpler and all(result.converged for result in results)
    assert simpler[0].held["symptom_hazard"] == SIZE_SAYS_NOTHING
    assert "symptom_hazard" not in simpler[0].model.borrowed and "held near 0" in simpler[0].model.description


@pytest.fixture(scope="module")
def few(hospital):
    return hospital.subset(slice(400))


def test_a_landmark_model_says_that_it_knows_nothing_earlier(few, tmp_path):
    result = nh.fit(METABRIC, few, "seeding_scale", landmark_years=5)
    result.model.save(tmp_path / "late.json")
    assert "free of metastasis 5 years after" in " ".join(
        model_caveats(nh.load_model(tmp_path / "late.json"))
    )
    assert "has 0 usable patients" in nh.fits_by_followup(result, [5]).message[0]
    with pytest.raises(nh.InputError, match="follow-up reaches only"):
        nh.fit(METABRIC, few, landmark_years=30)


def test_node_status_is_imputed_and_stands_for_all_counts(few):
    status = (few.columns.nodes > 0).astype(float).mask(few.columns.index < 30)
    cohort = replace(few, columns=few.columns.drop(columns="nodes").assign(node_positive=status))
    result = nh.fit(METABRIC, cohort, "seeding_scale", imputations=2)
    assert (len(result.cohort), result.plan.imputed) == (400, (30, 2))
    assert result.model.inputs[0].observed_range == (0, 10)


def test_a_weighted_fit_has_no_table_of_mechanisms(few):
    weighted = with_columns(few, case_weight=np.where(few.metastasis, 1, 4))
    with pytest.raises(nh.InputError, match="no likelihood-ratio tests"):
        nh.mechanism_test(nh.fit(METABRIC, weighted, "seeding_scale"))


def test_strata_by_size_split_no_class(few):
    classed = in_classes(few)
    groups = stratify(classed)
    assert list(groups.categories) == ["≤ 20 mm", "20–50 mm", "> 50 mm"]
    assert (groups.codes == np.searchsorted([20, 50], few.diameter_mm)).all()
    with pytest.raises(nh.InputError, match="30 mm lies inside"):
        stratify(classed, [20, 30])


def test_chemotherapy_that_a_model_cannot_use_is_named(few):
    notes = with_columns(few, chemotherapy=1).assumptions_for(METABRIC)
    assert "chemotherapy column is not used" in " ".join(notes)


def test_one_long_category_does_not_widen_every_row():
    sites = np.array(["x" * 20_000, *["north"] * 1999], object)
    tracemalloc.start()
    Input("site", "Site", ("north", sites[0])).checked({"site": sites})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000  # at a fixed width, 160 MB


@pytest.mark.parametrize(
    ("name", "codes"), [("since_2000", [1, 0, 2015]), ("er", [1, 2, 2]), ("grade", [1, 2, 9])]
)
def test_a_column_of_unknown_codes_is_not_replaced_by_an_assumption(name, codes):
    table = pd.DataFrame({"diameter_mm": 20, "nodes": 1, "grade": 2, "hormone_therapy": 1} | {name: codes})
    with pytest.raises(nh.InputError, match=f"uses {name}, but that column holds codes"):
        nh.predict(nh.load_model("synthesis"), table)
