import io

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nhmodel as nh


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_simulate_prints_the_cohort_that_the_library_draws(cli, cahres):
    options = "--model cahres --patients 50 --seed 4 --history unscreened --no-therapy --followup-years 2 3"
    run = cli("simulate", *options.split())
    drawn = nh.simulate(cahres, 50, 4, nh.Design(history="unscreened", therapy=False, followup_years=(2, 3)))
    assert_allclose(run.table.followup_years, drawn.followup_years)
    assert (
        "Synthetic" in run.err
        and nh.read_cohort(run.table).synthetic
        and "therapy_start_years" not in run.table
    )


@pytest.mark.parametrize(
    "options", ["--patients 0", "--patients 2000001", "--share-extending 2", "--out cohort.pdf"]
)
def test_simulate_refuses_bad_options(cli, options):
    run = cli("simulate", *options.split())
    assert (run.code, run.out) == (2, "") and run.err.startswith("Error:")


def test_from_registry_tables_to_every_export(cli, tmp_path):
    assert cli("simulate", "--patients", 300, "--seed", 1, "--registry", "extract").code == 0
    files = sorted((tmp_path / "extract").iterdir())
    outputs = "--out cohort.csv --spells spells.dta --problems problems.csv --baseline baseline.csv"
    run = cli(
        "import",
        *files,
        *outputs.split(),
        "--save-mapping",
        "m.json",
        "--set",
        "rules.supply_months=1",
        "--report",
        "r.html",
    )
    for _, flow in run.table.groupby("table"):
        assert flow.remaining.iloc[0] - flow.excluded.sum() == flow.remaining.iloc[-1]
    assert (pd.read_csv("problems.csv").action == "excluded").sum() == run.table.excluded.sum() > 0
    exported, mapped, usual = (
        nh.read_cohort("cohort.csv"),
        nh.read_cohort(files, "m.json"),
        nh.read_cohort(files),
    )
    assert exported.synthetic and "synthetic" in (tmp_path / "baseline.csv").read_text()
    assert_allclose(exported.therapy.stop, mapped.therapy.stop)
    stopped = usual.therapy.stop < 100
    assert_allclose(usual.therapy.stop[stopped] - mapped.therapy.stop[stopped], 2 / 12)
    assert len(pd.read_stata("spells.dta")) == len(nh.spell_table(mapped))
    assert "Exclusion flow" in (tmp_path / "r.html").read_text()
    assert cli("assess", *files, "--mapping", "m.json").table.equals(cli("assess", "cohort.csv").table)


def test_questions_exit_2_until_they_are_answered(cli, tmp_path):
    (tmp_path / "c.csv").write_text("Size;Follow-up (months);Event\n2,1;24;2\n1,5;60;1\n")
    run = cli("import", "c.csv", "--out", "cohort.csv")
    assert run.code == 2 and "looks like cm" in run.err and "patients.metastasis.codes.2" in run.err
    assert not (tmp_path / "cohort.csv").exists()
    answers = ("diameter_mm.unit=cm", "metastasis.codes.1=no", "metastasis.codes.2=yes")
    assert (
        cli("import", "c.csv", "--out", "cohort.csv", *(f"--set=patients.{each}" for each in answers)).code
        == 0
    )
    assert pd.read_csv("cohort.csv").iloc[:, :3].to_numpy().tolist() == [[21, 2, 1], [15, 5, 0]]


def test_a_terminal_is_asked(cli, tmp_path, monkeypatch):
    text = "diameter_mm,diagnosis_date,metastasis_date,Größe\n2.1,2010-01-01,,170\n"
    (tmp_path / "c.csv").write_text(text, encoding="cp1252")
    monkeypatch.setattr("sys.stdin", io.StringIO("7\n2\nsoon\n2014-01-01\n"))
    monkeypatch.setattr("nhmodel.cli.import_cohort._at_terminal", lambda: True)
    assert "Answer with --encoding" in cli("import", "c.csv").err
    run = cli("import", "c.csv", "--out", "cohort.csv", "--set", "encoding=cp1252")
    assert all(said in run.err for said in ("2. cm", "not a full date", "Not mapped: 'Größe'"))
    assert pd.read_csv("cohort.csv").iloc[0, :2].tolist() == [21, 4]


def test_an_input_is_never_overwritten(cli, tmp_path):
    (tmp_path / "c.csv").write_text(text := "diameter_mm,followup_years,metastasis\n21,2,1\n")
    assert cli("import", "c.csv", "--problems", "./c.csv").code == 2
    assert cli("assess", "c.csv", "--model", "cahres", "--report", "c.csv").code == 2
    assert (tmp_path / "c.csv").read_text() == text


def test_markup_and_formulas_stay_text(cli, tmp_path):
    (tmp_path / "=<b>x.csv").write_text(
        "id,diameter_mm,followup_years,metastasis,=H()\n@a,21,2,1,=1+1\n<i>,=2+2,2,1,x\n"
    )
    run = cli(
        "import", "=<b>x.csv", "--out", "cohort.csv", "--problems", "problems.csv", "--report", "r.html"
    )
    cells = [
        cell
        for text in (run.out, *((tmp_path / f).read_text() for f in ("cohort.csv", "problems.csv")))
        for cell in text.replace("\n", ",").split(",")
    ]
    assert {"'=H()", "'=1+1", "'=2+2", "'@a", "'=<b>x.csv"} <= set(cells)
    assert not any(cell.startswith(("=", "@")) for cell in cells)
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;x.csv" in page and "<b>x" not in page and "@a" not in page


@pytest.mark.parametrize(
    ("name", "time", "event", "size", "years", "endpoint"),
    [
        ("metabric-distant-relapse.tsv", "TDR_20", "DR_20", "SIZE", 1, "distant metastasis"),
        (
            "metabric-clinical.tsv",
            "Relapse Free Status (Months)",
            "Relapse Free Status",
            "Tumor Size",
            30 / 365.25,
            "any recurrence",
        ),
    ],
)
def test_metabric_loads_unedited_through_a_mapping(
    cli, shared_data, name, time, event, size, years, endpoint
):
    path = shared_data / name
    assert cli("assess", path, "--model", "cahres").code == 2
    assert cli("import", path, "--save-mapping", "m.json").code == 0
    cohort, complete = (
        nh.read_cohort(path, "m.json"),
        pd.read_csv(path, sep="\t").dropna(subset=[time, event, size]),
    )
    assert_allclose(cohort.diameter_mm, complete[size])
    assert_allclose(cohort.followup_years, complete[time] * years)
    assert cohort.metastasis.tolist() == complete[event].astype(str).str.startswith("1").tolist()
    assert cohort.endpoint == endpoint and {"age", "nodes", "grade", "er"} <= set(cohort.columns)
    run = cli("assess", path, "--mapping", "m.json", "--model", "cahres")
    assert len(run.table) and "size missing" in run.err
