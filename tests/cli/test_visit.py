"""`nhmodel patient` and `nhmodel trials`."""

import shlex

import pandas as pd
import pytest

import nhmodel as nh

SYNTHESIS = nh.load_model("synthesis")
WOMAN = ("patient", "--age", 60, "--diameter", 20)


def test_patient_prints_the_counts_of_synthesis_and_writes_both_pages(cli, tmp_path):
    sheet, notes = tmp_path / "sheet.html", tmp_path / "notes.html"
    run = cli(
        *WOMAN, "--nodes", 2, "--grade", 3, "--chemotherapy", "yes", "--therapy", "5 years",
        "--drug", "letrozole", "--detection", "screen", "--report", sheet, "--notes", notes,
    )  # fmt: skip
    patient = nh.Patient(20, None, [(0, 5, "AI")], chemotherapy=True)
    outlook = nh.compare_plans(SYNTHESIS, nh.Visit(patient, age_at_diagnosis=60, nodes=2, grade=3))
    pd.testing.assert_frame_equal(run.table, outlook.counts)
    report = nh.patient_report(outlook)
    assert report.answer in run.err and report.answer in notes.read_text(encoding="utf-8")
    assert report.handout.answer in sheet.read_text(encoding="utf-8")
    assert "synthesis (fitted)" in run.err and "detection mode" in run.err.partition("no account of")[2]
    assert "overwrite" in cli(*WOMAN, "--report", sheet, "--notes", sheet).err


def test_patient_at_diagnosis_with_every_assumption_changed(cli):
    run = cli(
        *WOMAN, "--years-since-diagnosis", 0, "--plan", "2 tamoxifen then 3 AI", "--takes-all",
        "--no-other-deaths", "--covariate", "since_2000=0", "--median-after-metastasis", 2, "--grade", 1,
        "--table", "exact",
    )  # fmt: skip
    visit = nh.Visit(
        nh.Patient(20, covariates={"since_2000": 0}), age_at_diagnosis=60, years_since_diagnosis=0, grade=1
    )
    plans, options = [[(0, 2, "tamoxifen"), (2, 5, "AI")]], {"takes_all": True, "other_deaths": False}
    expected = nh.compare_plans(SYNTHESIS, visit, plans, median_after_metastasis=2, **options)
    pd.testing.assert_frame_equal(run.table, expected.table)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--age 60 --diameter 20 --detection symptomatic --nodes 0 --grade 2", "detection mode"),
        (
            "--age 77 --diameter 40 --therapy '0-2 2.5-today' --plan 3 --plan 1-6 --table screening",
            "uses stockholm",
        ),
    ],
)
def test_the_released_manuals_examples_still_run(cli, words, said):
    run = cli("patient", *shlex.split(words))
    assert len(run.table) and said in run.err


def test_the_old_figures_are_those_of_stockholm(cli):
    counts = cli(*WOMAN, "--detection", "symptomatic", "--model", "stockholm").table.query("years_ahead == 5")
    assert counts[["metastasis", "gain"]].to_numpy().tolist() == [[6, 0], [5, 1], [3, 3]]


def test_patient_takes_breaks_plans_horizons_and_carryover(cli, stockholm):
    run = cli(
        *WOMAN, "--screens", "none", "--therapy", "0-2 3-", "--years-since-diagnosis", 6, "--plan", 7,
        "--plan", "1-3", "--years-ahead", "3 8", "--carryover", "--table", "exact", "--model", "stockholm",
    )  # fmt: skip
    visit = nh.Visit(nh.Patient(20, (), [(0, 2), (3, 6)]), age_at_diagnosis=60, years_since_diagnosis=6)
    expected = nh.compare_plans(stockholm, visit, [7, [(1, 3)]], [3, 8], carryover=True)
    pd.testing.assert_frame_equal(run.table, expected.table)
    assert "Effect after stopping: on" in run.err


def test_patient_gives_the_other_tables(cli):
    screening = cli(*WOMAN, "--therapy", "0-2 2.5-today", "--plan", "1-6", "--table", "screening")
    assert set(screening.table.screening) == {"never screened", "regularly screened"}
    assert "so this table uses stockholm" in screening.err
    known = (*WOMAN, "--nodes", 0, "--grade", 2, "--table")
    assert len(cli(*known, "curves").table) == 4 * 151
    assert cli(*known, "years").table.more_years.tolist() == list(range(1, 11))
    assert set(cli(*known, "opinions").table.source) == {"PREDICT v3.1", "PREDICT v3.2", "CTS5", "Pan et al."}
    evidence = cli(*WOMAN, "--nodes", 0, "--grade", 2, "--drug", "aromatase-inhibitor", "--table", "evidence")
    assert evidence.table.subject.tolist() == [*["aromatase inhibitor"] * 4, "up to 20 mm, no nodes", "CTS5"]


def test_a_detection_mode_with_an_unknown_history_places_the_regular_screens(cli):
    assert (
        "regular is taken as negative screens 2, 4, 6"
        in cli(*WOMAN, "--screens", "unknown", "--detection", "screen", "--model", "stockholm").err
    )


def test_trials_prints_the_librarys_table(cli, stockholm, tmp_path):
    run = cli("trials", "--carryover-slowing", 1.5, "--report", tmp_path / "trials.html")
    expected = nh.compare_trials(stockholm.edit(carryover_slowing=1.5), carryover=True)
    pd.testing.assert_frame_equal(run.table.astype({"agrees": "boolean"}), expected.table)
    deaths = cli("trials", "--carryover-slowing", 1.5, "--table", "mortality").table
    pd.testing.assert_frame_equal(deaths.astype({"agrees": "boolean"}), expected.mortality)
    assert "stockholm (reconstructed, edited)" in run.err and "edited" in (
        tmp_path / "trials.html"
    ).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*WOMAN, "--therapy", "0-10"), "today is year 5"),
        ((*WOMAN, "--therapy", ""), "is empty"),
        ((*WOMAN, "--plan", "1-6"), "no trial tested"),
        ((*WOMAN, "--covariate", "er=0"), "ER-positive cancer only"),
        ((*WOMAN, "--plan", "later"), "cannot be read"),
        ((*WOMAN, "--detection", "luck"), "'screen' or 'symptomatic'"),
        ((*WOMAN, "--model", "cahres", "--plan", 5), "no therapy effect"),
        ((*WOMAN, "--model", "metabric"), "needs the covariate"),
        (("trials", "--model", "cahres"), "no therapy effect"),
        (("trials", "--carryover-slowing", 0), "must be between"),
    ],
)
def test_bad_input_exits_2_with_a_message(cli, arguments, words):
    run = cli(*arguments)
    assert (run.code, run.out) == (2, "") and words in run.err
