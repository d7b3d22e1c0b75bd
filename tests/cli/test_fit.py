import html
import re
import shlex
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nhmodel as nh
from nhmodel.breast.fit.options import FitOptions
from tests.report.bundles import without_figures

MARKUP = "<b>it's; $(x)"


@pytest.fixture(scope="module")
def cohort(stockholm):
    design = nh.Design(history="unknown", followup_years=(5, 20))
    drawn = nh.simulate(stockholm.edit(seeding_scale=1e-7), 800, seed=1, design=design)
    return replace(drawn, columns=drawn.columns.assign(**{MARKUP: np.resize(["a", "b"], 800)}))


@pytest.fixture
def file(cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nh.cohort_table(cohort).to_csv("our cohort.csv", index=False)
    return "our cohort.csv"


def test_a_fit_prints_its_estimates_and_writes_its_model(cli, file, cohort, stockholm):
    run, expected = cli("fit", file, "--out", "ours.json"), nh.fit(stockholm, cohort)
    pd.testing.assert_frame_equal(run.table.set_index("parameter"), expected.summary(), rtol=1e-3)
    assert "Model: ours (fitted to synthetic data)" in run.err
    assert "Held sensitivity_slope at 0.4267, from stockholm. The screening histories are unknown." in run.err
    assert "taken to include women with metastasis at diagnosis" in run.err
    assert nh.load_model("ours.json").estimate == pytest.approx(expected.model.estimate, abs=1e-3)


def test_the_report_holds_every_analysis_and_a_command_that_repeats_it(cli, file, tmp_path):
    options = ["--free", "seeding_scale,therapy_slowing", "--covariate", f"seeding:{MARKUP}", "--by", MARKUP]
    options += [
        "--powers",
        "3 4",
        "--years",
        8,
        "--replicates",
        20,
        "--analysis",
        "profile",
        "--analysis",
        "carryover",
    ]
    first = cli("fit", file, *options, "--workers", 1, "--report", "fit.html")
    page = (tmp_path / "fit.html").read_text()
    assert MARKUP[:3] not in page
    for title in (
        "Diagnostics",
        "counts and figures",
        "Bootstrap",
        "Profile",
        "Fits at each k",
        "Fits by stratum",
    ):
        assert title in page
    command = shlex.split(html.unescape(re.search(r"nhmodel (fit [^<]+)", page).group(1)))
    again = cli(*command, "--workers", 1)
    assert (again.out, again.err) == (first.out, first.err.replace("Wrote the report fit.html.\n", ""))


def test_another_table_can_be_printed(cli, file, cohort, stockholm):
    table = cli("fit", file, "--free", "seeding_scale", "--table", "profile").table.set_index("parameter")
    pd.testing.assert_frame_equal(
        table, nh.profile_intervals(nh.fit(stockholm, cohort, "seeding_scale")), rtol=1e-3
    )
    assert cli("fit", file, "--table", "correlations").table.shape == (5, 6)


def test_a_flat_fit_prints_no_estimates_and_keeps_an_earlier_model(cli, file, tmp_path):
    pd.read_csv(file).assign(a=np.arange(800) % 3, b=np.arange(800) % 3).to_csv(file, index=False)
    (tmp_path / "ours.json").write_text(earlier := nh.load_model("cahres").to_json(), encoding="utf-8")
    twins = ["--covariate", "seeding:a", "--covariate", "seeding:b"]
    run = cli("fit", file, "--free", "seeding_scale", *twins, "--out", "ours.json", "--report", "fit.html")
    assert (run.code, run.out, (tmp_path / "ours.json").read_text(encoding="utf-8")) == (1, "", earlier)
    assert "do not determine seeding:a, seeding:b" in run.err
    assert "There are no estimates" in (tmp_path / "fit.html").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--free", "sigma"], "no parameter sigma"),
        (["--analysis", "jackknife"], "no analysis 'jackknife'"),
        (["--table", "strata"], "Give one with --by"),
        (["--table", "doubling-times"], "says nothing of how tumours grow"),
        (["--out", "our cohort.csv"], "would overwrite"),
        (["--report", "nowhere/fit.html"], "does not exist"),
        (["--assume-therapy", "0-5"], "has its own therapy dates"),
        (["--bundle", "fit.zip", "--baseline-by", "ward"], "no column 'ward'"),
        (["--powers", "99"], "between 0 and 12"),
    ],
)
def test_bad_input_exits_2(cli, file, options, words):
    run = cli("fit", file, *options)
    assert (run.code, run.out) == (2, "")
    assert words in run.err


def test_formulas_mechanisms_a_landmark_and_imputations_reach_the_fit(cli, cahres, tmp_path, monkeypatch):
    without_figures(monkeypatch)
    options = {
        "covariates": ["seeding: log1p(nodes) + cr(age, df=2)"],
        "dormancy": False,
        "elimination": True,
    }
    options |= {"free": ["seeding_scale"], "landmark_years": 1}
    words = FitOptions(**options).command(["gbsg2"], "cahres", ["--report", str(tmp_path / "fit.html")])
    words += f" --bundle {shlex.quote(str(tmp_path / 'fit.zip'))} --baseline-by grade"
    run, expected = cli(*shlex.split(words)[1:]), nh.fit(cahres, nh.load_gbsg2(), **options)
    pd.testing.assert_frame_equal(run.table.set_index("parameter"), expected.summary())
    assert expected.model.eliminates and ", from the trials, with its error." in run.err
    with zipfile.ZipFile(tmp_path / "fit.zip") as bundle:
        assert pd.read_csv(bundle.open("numbers.csv")).estimate.tolist() == pytest.approx(run.table.estimate)
    page = (tmp_path / "fit.html").read_text(encoding="utf-8")
    for words in (
        "The therapy effect is borrowed from the trials",
        "Age at diagnosis, on seeding",
        "Wald χ²",
    ):
        assert words in page

    table = nh.cohort_table(nh.load_gbsg2())
    table.assign(nodes=table.nodes.mask(table.index % 7 == 0)).to_csv(
        path := tmp_path / "gaps.csv", index=False
    )
    common = ["fit", path, "--model", "cahres", "--free", "seeding_scale", "--covariate", "seeding:nodes"]
    assert len(cli(*common, "--table", "residuals").table) == 588
    run = cli(*common, "--imputations", 3, "--table", "terms")
    assert "98 patients were imputed 3 times" in run.err and run.table.term.tolist() == ["seeding:nodes"]


def test_dormancy_is_tested_against_the_papers_model(cli, cahres, tmp_path):
    truth = cahres.edit(seeding_scale=4e-8, dormant_ratio=2, waking_rate=0.1)
    design = nh.Design(history="unknown", therapy=False, followup_years=(15, 25))
    nh.cohort_table(nh.simulate(truth, 600, seed=1, design=design)).to_csv(
        path := tmp_path / "late.csv", index=False
    )
    options = [
        "--model",
        "cahres",
        "--free",
        "seeding_scale",
        "--dormancy",
        "--report",
        tmp_path / "fit.html",
    ]
    run = cli("fit", path, *options, "--table", "mechanisms")
    assert run.table.model.tolist() == ["the papers' model", "with dormancy"] and run.table.p_value[1] < 1e-3
    assert "The model with dormancy has the lowest AIC" in run.err
    assert "lie dormant" in (tmp_path / "fit.html").read_text(encoding="utf-8")
