import zipfile

import pytest

from tests.reference.oxford import simulated
from tests.report.bundles import without_figures


def test_it_opens_on_gbsg2_and_flags_the_endpoints(cli, tmp_path, monkeypatch):
    without_figures(monkeypatch)
    run = cli("validate", "--report", tmp_path / "r.html")
    scores = run.table.set_index(["model", "score"])
    assert scores.estimate["oxford as treated", "brier"] == pytest.approx(0.2332, abs=0.001)
    assert {"NPI", "stockholm", "cahres", "metabric"} < set(run.table.model)
    assert "Endpoints differ" in run.err and "Not scored: CTS5" in run.err
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count("Kaplan–Meier by") >= 6


@pytest.mark.parametrize(
    "table", ["differences", "over-time", "calibration", "calibration-curve", "decision", "at-risk", "models"]
)
def test_every_table_prints_even_when_empty(cli, table):
    assert cli("validate", "gbsg2", "--model", "npi", "--table", table).table.columns[0] == "model"


def test_the_parts_give_the_other_models_scores_in_the_same_women(cli):
    table = cli("validate", "--model", "npi", "--model", "synthesis", "--table", "parts").table
    scored = table.query("score == 'harrell_c'")
    assert list(zip(scored.model, scored.scored, strict=True)) == [
        ("NPI", 686),
        ("NPI", 497),
        ("synthesis", 497),
    ]


def test_a_file_as_a_european_spreadsheet_saves_it_gives_the_same_scores(cli, tmp_path):
    table = simulated(400, seed=1, missing=True).round(4)
    table.to_csv(tmp_path / "plain.csv", index=False)
    words = table.assign(
        er=table.er.map({1: "Positive", 0: "negative"}),
        grade=table.grade.map({1: "I", 2: "II", 3: "III"}),
        chemotherapy=table.chemotherapy.map({1: "yes", 0: "no"}),
    ).rename(columns=str.upper)
    words.to_csv(tmp_path / "other.csv", index=False, sep=";", decimal=",", na_rep="NA", encoding="utf-8-sig")
    plain, other = (cli("validate", tmp_path / name).table for name in ("plain.csv", "other.csv"))
    assert "oxford as treated" in set(plain.model) and plain.equals(other)


def test_a_year_past_follow_up_exits_2(cli):
    run = cli("validate", "--years", 10)
    assert run.code == 2 and "Choose an earlier year" in run.err


def test_cohorts_are_pooled_with_a_column_of_own_predictions(cli, tmp_path):
    for seed in (1, 2):
        simulated(300, seed=seed).eval("ours = 100 * nodes / (nodes + 3)").to_csv(
            tmp_path / f"{seed}.csv", index=False
        )
    words = ["validate", tmp_path / "1.csv", "--also", tmp_path / "2.csv", "--model", "npi", "--predictions"]
    assert set(cli(*words, "percent:ours").table.query("cohorts == 2").model) == {"NPI", "ours"}
    assert set(cli(*words, "percent:ours", "--table", "decision").table.cohort) == {"1.csv", "2.csv"}
    assert "percent:ours" in cli(*words, "ours").err


def test_a_recalibrated_model_and_a_bundle_are_written_and_replace_no_other_file(cli, tmp_path, monkeypatch):
    without_figures(monkeypatch)
    out, bundle = tmp_path / "own.json", tmp_path / "paper.zip"
    words = ["validate", "--model", "cahres", "--out", out, "--bundle", bundle]
    bundle.write_text("a thesis")
    assert "is not a bundle" in cli(*words).err and not out.exists()
    assert [cli(*words, "--force").code, cli(*words).code] == [0, 0]
    assert "reproduce.py" in zipfile.ZipFile(bundle).namelist()
    scores = cli("validate", "--model", out).table.set_index("score")
    assert scores.estimate["event_ratio"] == pytest.approx(1, abs=1e-4)
    assert "would overwrite" in cli("validate", bundle, "--bundle", bundle, "--force").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--recalibrate cahres", "Name it with --out"),
        ("--out own.json", "recalibrate is not named"),
        ("--table pooled", "Give --also or --by"),
        ("--competing-death", "cannot compete"),
        ("--bundle paper.docx", "must end in .zip"),
    ],
)
def test_options_that_do_not_go_together_exit_2(cli, words, message):
    run = cli("validate", *words.split())
    assert run.code == 2 and message in run.err
