"""Therapy, Survival and Latent with a second model beside the first, and the commands that print them."""

from dataclasses import replace

import pytest

import nhmodel as nh
from nhmodel.report.assessment import assessment_report
from nhmodel.report.latent import latent_report
from nhmodel.report.lessons.delay import delay_or_remove_lesson
from nhmodel.report.model.about import about_report
from nhmodel.report.model.equations import equations_report
from nhmodel.report.survival import SurvivalCurve, survival_report
from nhmodel.report.therapy import different_pasts, therapy_report
from nhmodel.validation.gbsg2 import load_gbsg2

HERS = {"nodes": 4, "grade": 3}
WOMAN = nh.Patient(30, (1, 3), [(0, 5, "AI")], HERS, chemotherapy=True)
UNSCREENED = replace(WOMAN, screens_years_before=None)
REPORTS = {
    "therapy": lambda model, her, beside: therapy_report(model, her, [(0, 10, "AI")], beside=beside),
    "survival": lambda model, her, beside: survival_report(SurvivalCurve.of(model, her, 0, beside)),
    "latent": lambda model, her, beside: latent_report(model, her, beside),
}
OPTIONS = ("--diameter", 30, "--covariate", "nodes=4", "--covariate", "grade=3", "--drug", "letrozole")


@pytest.fixture(scope="module")
def synthesis():
    return nh.load_model("synthesis")


@pytest.mark.parametrize("name", REPORTS)
def test_each_model_answers_as_it_does_alone_in_either_order(stockholm, synthesis, name):
    ask = (
        (lambda *both: nh.predict_latent(*both, [10]).latent)
        if name == "latent"
        else (lambda *both: nh.predict(*both, [10]).metastasis_free)
    )
    alone = [ask(stockholm, nh.Patient(30, (1, 3), [(0, 5)])), ask(synthesis, UNSCREENED)]
    for first, second in ((stockholm, synthesis), (synthesis, stockholm)):
        report = REPORTS[name](first, WOMAN, second)
        assert all(f"{figure.item():.1%}" in report.answer for figure in alone)
        assert "Only synthesis agrees with the trials" in report.answer
        assert "synthesis assumes ER-positive cancer and leaves her screens out" in report.answer
        assert "stockholm leaves her nodes, grade, drug and chemotherapy out" in report.answer
        assert set(report.data().model) == {stockholm.label, synthesis.label}


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
def test_alone_a_model_refuses_what_it_cannot_take_and_synthesis_always_er_negative(
    stockholm, synthesis, report
):
    with pytest.raises(nh.InputError, match="takes none"):
        report(synthesis, WOMAN, None)
    with pytest.raises(nh.InputError, match="ER-positive cancer only"):
        report(stockholm, replace(WOMAN, covariates=HERS | {"er": 0}), synthesis)


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
@pytest.mark.parametrize("therapy", [[(0, 2), (3, 6)], [(2, 7)], [(0, 0.5)]])
def test_an_untested_schedule_is_labelled_in_the_answer(stockholm, synthesis, report, therapy):
    her = nh.Patient(30, None, therapy, HERS)
    assert "Untested schedule" in report(stockholm, her, synthesis).answer
    assert "Untested schedule" in report(synthesis, her, None).answer
    assert "Untested" not in report(stockholm, nh.Patient(30, None, therapy), None).answer


def test_the_alternative_is_labelled_too_but_not_a_break_in_her_past(synthesis):
    her, broken = nh.Patient(30, None, [(0, 5)], HERS), [(0, 2), (3, 10)]
    assert ["Untested" in therapy_report(synthesis, her, broken, given).answer for given in (0, 5)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("first", "second", "said"), [(7, 10, True), (10, 8, True), (5, 10, False), (5, 7, False)]
)
def test_seven_against_ten_says_that_trials_found_less(stockholm, first, second, said):
    answer = therapy_report(stockholm, nh.Patient(20, None, [(0, first)]), [(0, second)]).answer
    assert ("found less" in answer) == said


def test_schedules_that_differ_only_in_their_drug_are_told_apart(stockholm, synthesis):
    answer = therapy_report(stockholm, WOMAN, [(0, 5, "tamoxifen")], beside=synthesis).answer
    assert "5 years of aromatase inhibitor and" in answer and "5 years of tamoxifen" in answer
    assert different_pasts(WOMAN.therapy, ((0, 5),), 2) and not different_pasts(
        ((0, 5, "tamoxifen"),), ((0, 9),), 2
    )


def test_latent_shows_growing_and_dormant_apart(synthesis):
    row = nh.predict_latent(synthesis, UNSCREENED, [10]).iloc[0]
    report = latent_report(synthesis, UNSCREENED)
    for kind in ("growing", "dormant"):
        assert report.blocks[-1].columns[kind.capitalize()][4].startswith(f"{row[kind]:.1%}")
        assert f"{row[kind]:.1%}" in report.answer


def test_nothing_says_that_therapy_only_slows_under_synthesis(synthesis):
    reports = [make(synthesis, UNSCREENED, None) for make in REPORTS.values()]
    for report in (*reports, about_report(synthesis), equations_report(synthesis)):
        text = str((report.answer, report.limits, [vars(block) for block in report.blocks]))
        assert not any(claim in text for claim in ("only delays", "kills none", "keeps metastases hidden"))


def test_goodness_of_fit_names_the_cohorts_own_endpoint(cahres):
    cohort = load_gbsg2()
    report = assessment_report(nh.assess(cahres, cohort))
    shown = [
        report.answer,
        *(f"{b.title} {getattr(b, 'caption', '')}" for b in report.blocks),
        *(c.y.label for c in report.charts),
    ]
    assert "299 had recurrence or death" in report.answer and "metastas" not in " ".join(shown).lower()


def test_only_delay_rebounds_in_the_lesson():
    table = delay_or_remove_lesson(5).data().query("years > 5").groupby("story").rate_ratio.max()
    assert table["Removal"] <= 1 < 1.2 < table["Delay"]


def test_the_commands_take_a_drug_chemotherapy_and_a_second_model(cli, synthesis):
    run = cli("therapy", *OPTIONS, "--chemotherapy", "yes", "--screens", "1 3", "--beside", "synthesis")
    gain = nh.predict_gain(synthesis, UNSCREENED, replace(UNSCREENED, therapy=[(0, 10, "AI")])).gain
    assert run.table.query("model == @synthesis.label").gain.tolist() == pytest.approx(gain.tolist())
    assert "Only synthesis agrees" in run.err and "warning" not in run.table
    latent = cli(
        "latent",
        *OPTIONS,
        "--model",
        "synthesis",
        "--therapy",
        "0-5",
        "--chemotherapy",
        "0-0.5",
        "--years",
        10,
    )
    assert latent.table.dormant.item() == pytest.approx(
        nh.predict_latent(synthesis, UNSCREENED, [10]).dormant.item()
    )


def test_a_piped_table_keeps_the_label_of_an_untested_schedule(cli):
    run = cli("therapy", *OPTIONS, "--model", "synthesis", "--therapy", "0-7", "--against", "0-5 6-11")
    assert run.table.warning.str.startswith("Untested schedule").all()
    assert "Untested schedule" in run.err and "found less" in run.err


def test_simulate_draws_drugs_and_chemotherapy(cli):
    shares = ("--share-on-inhibitor", 0.5, "--share-with-chemotherapy", 0.3)
    table = cli("simulate", "--model", "synthesis", "--patients", 600, "--seed", 1, *shares).table
    assert table.chemotherapy.mean() == pytest.approx(0.3, abs=0.06)
    assert table.therapy_drug.dropna().str.contains("inhibitor").mean() == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("therapy", "--diameter", 20, "--drug", "aspirin"), "not known"),
        (("therapy", "--diameter", 20, "--chemotherapy", "maybe"), "must be yes, no"),
        (("therapy", "--diameter", 20, "--chemotherapy", "yes"), "no chemotherapy effect"),
        (("therapy", "--diameter", 20, "--beside", "synthesis"), "needs the covariate 'nodes'"),
        (("latent", *OPTIONS, "--model", "synthesis", "--screens", "1 3"), "takes none"),
        (("latent", *OPTIONS, "--model", "synthesis", "--covariate", "er=0"), "ER-positive cancer only"),
        (("trials", "--carryover-slowing", 5), "at most the slowing on therapy"),
    ],
)
def test_what_a_command_cannot_answer_is_refused(cli, arguments, message):
    run = cli(*arguments)
    assert run.code == 2 and message in run.err
