import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import typer

import nhmodel as nh
from nhmodel.breast.studies import protocols
from nhmodel.cli.main import COMMANDS, app
from nhmodel.cli.overwriting import check_outputs
from nhmodel.report.bundle.bundle import MARK
from nhmodel.tables.formats import SUFFIXES
from nhmodel.tables.writing import write_table

SIMULATE = ("simulate", "--patients", 60, "--seed", 1)
# Enough arguments for each command that writes a report.
REPORTING = [
    *(f"{name} --diameter 20" for name in ("predict", "therapy", "latent", "patient --age 60")),
    *(f"{name} real.csv" for name in ("import", "assess", "fit", "forecast trial", "forecast score")),
    *("trials", "validate", "screening", "study", "oxford points", "oxford refit"),
    "oxford --age 57 --nodes 1 --grade 2 --diameter 22 --er positive",
    *("forecast patient", "forecast study"),
    *(f"colon {name}" for name in ("fit", "pathways", "simulate", "state-space")),
]


@pytest.fixture
def real(tmp_path, monkeypatch, stockholm):
    """A folder with a model file, and a cohort that nothing marks as synthetic."""
    monkeypatch.chdir(tmp_path)
    table = nh.cohort_table(nh.simulate(stockholm, 80, seed=2)).drop(columns="synthetic")
    write_table(table, "real.csv")
    stockholm.save("m.json")
    return table


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(cli, message, *arguments):
    before, run = files(), cli(*arguments)
    assert run.code == 2 and message in run.err and run.err.count("\n") == 1, run.err
    assert files() == before


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_real_table_takes_force_and_a_synthetic_one_does_not(cli, real, suffix):
    write_table(real, path := f"cohort{suffix}")
    assert_refused(cli, "--force", *SIMULATE, "--out", path)
    assert cli(*SIMULATE, "--out", path, "--force").code == 0
    assert cli("simulate", "--patients", 70, "--out", path).code == 0
    assert len(nh.read_cohort(path)) == 70


def test_a_bundle_replaces_only_a_bundle(real):
    with zipfile.ZipFile(path := Path("paper.zip"), "w") as archive:
        archive.writestr("thesis.txt", "years of work")
    with pytest.raises(nh.InputError, match="is not a bundle from nhmodel"):
        check_outputs({"bundle": path}, [], force=False)
    with pytest.raises(nh.InputError, match=r"must end in \.zip"):
        check_outputs({"bundle": Path("paper.docx")}, [], force=True)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = MARK
    check_outputs({"bundle": path}, [], force=False)


def test_one_real_row_protects_a_table(cli, real):
    write_table(real.assign(synthetic=["yes"] * 79 + [""]), "mixed.csv")
    assert_refused(cli, "--force", *SIMULATE, "--out", "mixed.csv")


def test_one_real_table_protects_a_whole_extract(cli, real):
    assert [cli(*SIMULATE, "--registry", "extract").code for _ in range(2)] == [0, 0]
    write_table(real, "extract/dispensings.csv")
    assert_refused(cli, "--force", "simulate", "--patients", 70, "--registry", "extract")


@pytest.mark.parametrize("command", REPORTING)
def test_every_report_is_checked_before_the_work(cli, real, command):
    Path("notes.html").write_text("<p>Our notes</p>")
    assert_refused(cli, "--force", *command.split(), "--report", "notes.html")
    assert_refused(cli, "End it in .html", *command.split(), "--report", "page.pdf", "--force")


def test_every_command_with_a_report_has_force():
    root = typer.main.get_command(app)
    commands = [root.get_command(None, name) for name in COMMANDS]
    commands += [inner for command in commands for inner in getattr(command, "commands", {}).values()]
    options = [{parameter.name for parameter in command.params} for command in commands]
    assert {"force" in names for names in options if names & {"report", "out"}} == {True}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict --diameter 20 --model m.json --report m.json", "another file of this command"),
        ("fit real.csv --model m.json --out m.json", "another file of this command"),
        ("fit real.csv --out c.json --checkpoint c.json", "another file of this command"),
        ("import real.csv --out linked.csv", "another file of this command"),
        ("colon real.csv --report real.csv", "another file of this command"),
        ("forecast trial real.csv --keep m.json --out m.json", "another file of this command"),
        ("fit absent.csv --out real.csv", "this file is JSON"),
        ("study --out m.json", "is a model file"),
        ("oxford refit --out m.json", "is a model file"),
        ("import real.csv --save-mapping m.json", "is a model file"),
    ],
)
def test_not_even_force_replaces_an_input_or_another_kind(cli, real, command, message):
    Path("linked.csv").hardlink_to("real.csv")
    assert_refused(cli, message, *command.split(), "--force")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_results_replace_earlier_ones_of_their_kind(cli, real, suffix):
    command = f"import real.csv --spells s{suffix} --problems p{suffix} --baseline b{suffix} --report r.html"
    assert cli(*command.split(), "--save-mapping", "map.json", "--out", "derived.csv").code == 0
    again = cli(*command.split(), "--mapping", "map.json", "--save-mapping", "map.json")
    assert again.code == 0, again.err
    assert_refused(cli, "--force", "import", "real.csv", "--spells", "derived.csv")
    assert_refused(cli, "--force", "import", "real.csv", "--out", "derived.csv")


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
def test_a_failed_write_leaves_the_old_files_whole(cli, real):
    cli("simulate", "--patients", 20, "--registry", "extract")
    before = files()
    command = (
        "from nhmodel.cli.main import main; import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (20000,) * 2)"
    )
    run = subprocess.run(
        [sys.executable, "-Bc", f"{command}; main()", *map(str, SIMULATE), "--registry", "extract"],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": str(Path(nh.__file__).parents[1])},
    )
    assert run.returncode == 2 and "dispensings.csv cannot be used: File too large" in run.stderr, run.stderr
    assert files() == before


def test_a_protected_file_is_refused_before_the_fit(cli, real, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert_refused(cli, "m.json cannot be used: Permission denied", "fit", "real.csv", "--out", "m.json")


def test_studies_that_differ_in_replicates_keep_their_own_checkpoints(cli, real, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    study = ("study", "--patients", 300, "--workers", 1, "--replicates")
    with monkeypatch.context() as patch:
        patch.setattr(protocols, "fit", interrupt)
        assert cli(*study, 300).code == 130
    before = files()
    assert cli(*study, 2).code == 0
    assert files() == before and len(list(Path().glob("*.checkpoint"))) == 1
