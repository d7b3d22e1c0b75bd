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
