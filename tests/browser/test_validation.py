"""Real cohorts, unedited, from a file to a validation and a bundle."""

import zipfile

import pandas as pd
from playwright.sync_api import expect

from tests.report.bundles import run_script

LINK = "view=validation&cohort=file&years=10&own=&without=oxford,stockholm,cahres,metabric"
PATIENCE = 120_000  # milliseconds, for a job


def uploaded(visit, path):
    app = visit(LINK)
    app.page.set_default_timeout(PATIENCE)
    app.page.get_by_label("Upload a cohort").set_input_files(path)
    expect(app.answer).to_contain_text(path.name, timeout=PATIENCE)
    return app


def test_rotterdam_is_validated_with_death_competing(visit, shared_data):
    app = uploaded(visit, shared_data / "rotterdam.csv")
    expect(app.answer).to_contain_text("separately, among 2,278 ER-positive women: synthesis has a C of 0.70")
    expect(app.answer).to_contain_text("on death: PREDICT v3.1")
    app.switch("Death competes")
    expect(app.answer).to_contain_text("54.3% (52.3–56.3) had no distant metastasis", timeout=PATIENCE)
    numbers = pd.read_csv(app.download("CSV"))
    ratio = numbers.query("table == 'scores' and model == 'synthesis' and score == 'event_ratio'").estimate
    assert 0.85 < ratio.iloc[0] < 1.2
    expect(app.answer).to_contain_text(f"observed ÷ predicted events of {ratio.iloc[0]:.2f}")


def test_the_tamoxifen_series_is_pooled_and_its_bundles_script_gives_its_numbers(
    visit, shared_data, tmp_path, monkeypatch, capsys
):
    app = uploaded(visit, shared_data / "tamoxifen-series.csv")
    app.choose("Diagnosed", "Before 2000")
    expect(app.page.get_by_text("everyone was diagnosed before 2000")).to_be_visible(timeout=PATIENCE)
    app.page.get_by_text("Pool several cohorts").click()
    app.choose("Split by", "series")
    expect(app.answer).to_contain_text("Pooled over 6 cohorts and 432 patients", timeout=PATIENCE)
    zipfile.ZipFile(app.download("Manuscript bundle")).extractall(tmp_path)
    run_script(tmp_path, shared_data, monkeypatch)
    assert "numbers agree" in capsys.readouterr().out
