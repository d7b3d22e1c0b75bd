import ast
import io
import shutil
import subprocess
import zipfile
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest

import nhmodel as nh
from nhmodel.report.bundle.bundle import bundle_bytes
from nhmodel.report.bundle.latex import escaped
from nhmodel.report.fit.analyses import Request, analyse
from tests.reference.oxford import simulated
from tests.report.bundles import run_script, without_figures

AWKWARD = "50% R&D \\input{x} $_#^~ [τ] '''\"\"\"\n\x0bprint(1) é"
COLUMN = "=risk_5% & {co}"
MAPPING = {"diameter_mm": {"column": "size", "unit": "cm"}}


def unpacked(content, folder):
    zipfile.ZipFile(io.BytesIO(content)).extractall(folder / "bundle")
    return folder / "bundle"


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing is slow, and one test covers it."""
    without_figures(monkeypatch)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A validation of a user's own model and column, under awkward names, and its bundle."""
    folder, table = tmp_path_factory.mktemp("data"), simulated(300, seed=1)
    table = table.assign(id=[f"patient-{n}" for n in range(300)], size=table.pop("diameter_mm") / 10)
    table[COLUMN], table["centre"] = table.nodes / (3 + table.nodes), ["a_b"] * 299 + ["alone"]
    table.to_csv(folder / "ours.csv", index=False)
    cohort = replace(nh.read_cohort(folder / "ours.csv", MAPPING), name=AWKWARD)
    model = replace(nh.load_model("cahres"), name=AWKWARD)
    result = nh.validate(cohort, [model, "npi"], 4, predictions=COLUMN, assume_therapy=[(0, None)])
    options = {"by": "centre", "in_detail": "NPI", "files": folder / "ours.csv", "mapping": MAPPING}
    return result, folder, unpacked(bundle_bytes(result, **options), folder)


def test_it_has_vector_figures_and_the_reports_tables_for_word(made):
    result, _, bundle = made
    figures = sorted((bundle / "figures").iterdir())
    assert [path.read_bytes()[:4] for path in figures] == [b"%PDF", b"<?xm"] * 4
    assert "Numbers at risk" in figures[-1].read_text() and "<image" not in figures[-1].read_text()
    document = docx.Document(bundle / "manuscript.docx")
    baseline, ranking = ([[cell.text for cell in row.cells] for row in t.rows] for t in document.tables[:2])
    assert baseline[:2] == [
        ["Characteristic", "All", "centre a_b", "centre alone"],
        ["Patients", "300", "299", "1"],
    ]
    c = result.scores.query("model == 'NPI' and score == 'harrell_c'").iloc[0]
    assert ranking[2][2] == f"{c.estimate:.3f} ({c.lower:.3f}–{c.upper:.3f})"
    assert len(document.tables) == len([*bundle.glob("tables/*.tex")]) == len([*bundle.glob("tables/*.csv")])


def test_it_holds_no_patient_and_no_path(made):
    _, folder, bundle = made
    texts = [path.read_text() for path in bundle.rglob("*.*") if path.suffix not in (".pdf", ".docx", ".zip")]
    assert not any("patient-" in text or str(folder) in text for text in texts)
    alone = pd.read_csv(next(bundle.glob("tables/table-01*.csv")))["centre alone"]
    assert set(alone[1:]) == {"–"}


def test_the_methods_cite_what_was_used_and_nothing_else(made):
    methods = (made[2] / "methods.txt").read_text()
    assert "we analysed 300 patients" in methods and "at year 4" in methods and "[1, 2]." in methods
    assert "[1] Gasparini, Humphreys." in methods and "[2] Haybittle et al." in methods
    assert not any(word in methods for word in ("Aalen", "Campbell", "Debray", "Orsini"))


def test_users_text_stays_text_in_latex_the_script_and_a_spreadsheet(made):
    bundle = made[2]
    assert (
        escaped("a_b & \\x ^^5c [1]")
        == r"a\_b \& \textbackslash{}x \textasciicircum{}\textasciicircum{}5c {[}1{]}"
    )
    assert not any("\\input{x}" in path.read_text() for path in bundle.rglob("*.tex"))
    script = ast.parse((bundle / "reproduce.py").read_text())
    assert AWKWARD in {node.value for node in ast.walk(script) if isinstance(node, ast.Constant)}
    assert f"\n'{COLUMN}" in next(bundle.glob("tables/table-02*.csv")).read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_sets_it(made, tmp_path):
    folder = shutil.copytree(made[2], tmp_path / "copy")
    for command in (["pdflatex", "-halt-on-error"], ["bibtex"]):
        run = subprocess.run([*command, "manuscript"], cwd=folder, capture_output=True, input=b"")
        assert run.returncode == 0, run.stdout[-1500:]


@pytest.mark.usefixtures("no_figures")
def test_the_script_makes_a_validation_again_and_knows_other_patients(made, monkeypatch, tmp_path):
    result, folder, bundle = made
    again = run_script(bundle, folder, monkeypatch)["result"]
    assert again.scores.equals(result.scores)
    with zipfile.ZipFile(bundle / "remade.zip") as remade:
        for name in (n for n in remade.namelist() if not n.endswith((".docx", ".html"))):
            assert remade.read(name) == (bundle / name).read_bytes(), name
    pd.read_csv(folder / "ours.csv")[1:].to_csv(tmp_path / "ours.csv", index=False)
    with pytest.raises(SystemExit, match="not those who were analysed"):
        run_script(bundle, tmp_path, monkeypatch)


def with_gaps(cohort):
    grade = cohort.columns.grade.mask(np.arange(len(cohort)) % 9 == 0)
    return replace(cohort, name="gaps", columns=cohort.columns.assign(grade=grade))


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    ("start", "change", "options"),
    [
        ("cahres", None, {"covariates": ["seeding:log1p(nodes)"]}),
        ("stockholm", None, {"assume_therapy": [(0, 2)], "landmark_years": 1, "free": ["seeding_scale"]}),
        ("cahres", with_gaps, {"covariates": ["seeding:grade"], "imputations": 2, "free": ["seeding_scale"]}),
    ],
)
def test_the_script_makes_a_fit_again(start, change, options, monkeypatch, tmp_path):
    cohort = (change or (lambda same: same))(nh.load_gbsg2())
    nh.cohort_table(cohort).to_csv(tmp_path / "cohort.csv", index=False)
    result = nh.fit(nh.load_model(start), cohort, **options)
    nh.bundle(result, tmp_path / "fit.zip")
    bundle = unpacked((tmp_path / "fit.zip").read_bytes(), tmp_path)
    again = run_script(bundle, tmp_path, monkeypatch)["result"]
    pd.testing.assert_frame_equal(again.summary(), result.summary(), rtol=1e-4, atol=0)
    assert nh.load_model(bundle / "fitted-model.json") == result.model
    assert (again.held, again.notes, again.plan.options) == (result.held, result.notes, result.plan.options)
    assert f"Seeding: power, k at 4, from {start};" in (bundle / "methods.txt").read_text(encoding="utf-8")


@pytest.mark.usefixtures("no_figures")
def test_rotterdam_is_fitted_and_validated_with_death_competing(cahres, shared_data, monkeypatch, tmp_path):
    cohort = nh.read_cohort(shared_data / "rotterdam.csv")
    result = nh.fit(cahres, cohort, covariates="seeding: log1p(nodes) + cr(age, df=2)")
    assert result.converged and len(result.cohort) == 2982
    assert run_script(unpacked(bundle_bytes(result), tmp_path), shared_data, monkeypatch)["result"].converged
    bundle = unpacked(bundle_bytes(nh.validate(cohort, "npi", competing_death=True)), tmp_path)
    assert "Aalen–Johansen" in (bundle / "methods.txt").read_text(encoding="utf-8")


@pytest.mark.usefixtures("no_figures")
def test_the_script_simulates_again_and_repeats_further_analyses(cahres, monkeypatch, tmp_path):
    result, request = nh.fit(cahres, nh.simulate(cahres, 400, seed=3), ["seeding_scale"]), Request("profile")
    content = bundle_bytes(result, analyses=[(request, analyse(result, request))], simulated=(cahres, 400, 3))
    bundle = unpacked(content, tmp_path)
    run_script(bundle, tmp_path, monkeypatch)
    with zipfile.ZipFile(bundle / "remade.zip") as remade:
        [table] = bundle.glob("tables/*profile*.csv")
        assert remade.read(f"tables/{table.name}") == table.read_bytes()


@pytest.mark.usefixtures("no_figures")
def test_the_script_pools_again_and_fails_on_a_changed_number(monkeypatch, tmp_path):
    result = nh.validate_cohorts(nh.load_gbsg2(), "oxford", by="menopause")
    bundle = unpacked(bundle_bytes(result), tmp_path)
    assert run_script(bundle, tmp_path, monkeypatch)["result"].pooled.equals(result.pooled)
    assert "(reconstructed) ≠" in next(bundle.glob("tables/*pooled-scores.csv")).read_text(encoding="utf-8")
    assert "Debray" in (bundle / "methods.txt").read_text()
    pd.read_csv(bundle / "numbers.csv").eval("lower = 1.01 * lower").to_csv(
        bundle / "numbers.csv", index=False
    )
    with pytest.raises(AssertionError, match="lower"):
        run_script(bundle, tmp_path, monkeypatch)


def test_what_cannot_be_bundled_is_refused(made, cahres, tmp_path):
    for result, name, options, message in (
        (cahres, "a.zip", {}, "not from this Model"),
        (made[0], "a.docx", {}, "must end in .zip"),
        (made[0], "a.zip", {"by": "ward"}, "no column 'ward'"),
    ):
        with pytest.raises(nh.InputError, match=message):
            nh.bundle(result, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
