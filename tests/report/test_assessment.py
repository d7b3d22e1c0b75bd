from dataclasses import replace

from scipy.stats import chi2

import nhmodel as nh


def test_observed_against_expected_has_exact_poisson_limits_and_assumptions_are_no_warnings(cahres):
    assessment = nh.assess(cahres, nh.load_gbsg2(), strata=[20])
    report, small = assessment.report(), assessment.events.iloc[0]
    *_, events, assumed = report.blocks
    counts = small.observed, *chi2.ppf([0.025, 0.975], [2 * small.observed, 2 * small.observed + 2]) / 2
    ratio, lower, upper = (count / small.expected for count in counts)
    assert events.columns["Observed ÷ expected"][0] == f"{ratio:.2f} ({lower:.2f}–{upper:.2f})"
    assert report.warnings == [
        "The cohort's event is recurrence or death, but the model predicts distant metastasis."
    ]
    assert {*report.warnings, *assumed.items} == {*assessment.notes}


def test_weighted_events_are_called_so_and_have_no_poisson_limits(cahres):
    cohort = nh.load_gbsg2()
    doubled = replace(cohort, columns=cohort.columns.assign(case_weight=2.0))
    report = nh.assess(cahres, doubled).report()
    assert report.answer.startswith("Events are weighted by case_weight. Among 686 patients, 598 had")
    assert not any("(" in cell for cell in report.blocks[-2].columns["Observed ÷ expected"])
    assert nh.validate(doubled, "npi").report().inputs["Weighted by"] == "case_weight"


def test_a_note_on_an_unread_case_weight_does_not_make_events_weighted(cahres):
    table = nh.cohort_table(nh.simulate(cahres, 200, seed=1)).assign(case_weight=2)
    result = nh.assess(cahres, nh.read_cohort(table, {"patients": {"case_weight": None}}))
    assert any("case_weight" in note for note in result.notes)
    assert result.report().answer.startswith("Among ")
