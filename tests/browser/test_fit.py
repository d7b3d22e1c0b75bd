"""From a file to a fitted model in the therapy view, beside a second visitor."""

import re
import zipfile

import pandas as pd
from playwright.sync_api import expect

import nhmodel as nh
from nhmodel.report.parts.wording import cell, percent
from tests.reference import paper
from tests.report.bundles import run_script


def test_upload_fit_cancel_refit_use_save_and_reload(visit, stockholm, tmp_path):
    table = nh.cohort_table(nh.simulate(stockholm.edit(therapy_slowing=3.5), 15_000, seed=4))
    table.to_csv(slow := tmp_path / "large.csv", index=False)  # its fit lasts long enough to be cancelled
    table[:2500].to_csv(path := tmp_path / "ours.csv", index=False)
    other, app = (
        visit(),
        visit(
            "view=fit&model=cahres&estimate=chosen&frailty=1&free="
            + ",".join([*stockholm.covariance.parameters, "seeding_power"])
        ),
    )
    app.page.get_by_label("Upload a cohort", exact=True).set_input_files(slow)
    expect(app.answer).to_contain_text("10 parameters from 15,000 patients")
    start = app.page.get_by_role("button", name="Fit", exact=True)

    start.click()
    expect(app.page.get_by_role("button", name="Cancel")).to_be_in_viewport()
    app.press("Cancel")
    expect(app.page.locator(".problem", has_text="Cancelled")).to_be_in_viewport()
    expect(app.error).to_contain_text("Cancelled")

    app.switch("Frailty on seeding")
    app.choose("Estimate", "What the data can identify")
    app.page.get_by_label("Upload a cohort", exact=True).set_input_files(path)
    expect(app.answer).to_contain_text("8 parameters from 2,500 patients")
    start.click()
    other.type("Tumour diameter", 30)
    expect(other.answer).to_contain_text("30 mm")
    expect(app.answer).to_contain_text("The fit converged", timeout=150_000)  # workers run last
    expected = nh.fit(nh.load_model("cahres"), nh.read_cohort(path))
    [slowing] = [row for row in app.table("Estimates") if row[0].startswith("Slowing on therapy")]
    assert slowing[1] == f"{expected.model['therapy_slowing']:.4g}"
    assert ["Verdict", "converged"] in app.table("Diagnostics")
    assert len([label for label, *_ in app.lines() if label.startswith("Expected")]) == 6
    saved = tmp_path / "saved.json"
    saved.write_bytes(app.download("Model file").read_bytes())

    app.press("Use in every view")
    expect(app.labels).to_contain_text("In use in every view")
    app.go("therapy")
    free = nh.predict(expected.model, nh.Patient(20, (1, 3, 5), [(0, 5)]), [10]).metastasis_free[0]
    answer = re.compile(f"{percent(free)} with 5 years of therapy")
    expect(app.answer).to_contain_text(answer)
    expect(app.labels).to_contain_text("my-fit (fitted to synthetic data)")
    expect(app.reload().answer).to_contain_text(answer)

    other.type("Tumour diameter", 20)
    expect(other.answer).to_contain_text(paper.OPENING_ANSWER)
    other.go("parameters").page.get_by_label("Load a model file", exact=True).set_input_files(saved)
    expect(other.labels).to_contain_text("my-fit (fitted to synthetic data)")
    expect(other.go("therapy").answer).to_contain_text(answer)
    other.go("parameters").type("Slowing on therapy", 2)
    expect(other.labels).to_contain_text("edited")
    expect(app.labels).not_to_contain_text("edited")


def test_a_public_cohort_goes_unedited_to_a_fit_and_a_bundle(visit, shared_data, tmp_path, monkeypatch):
    file, term = "tamoxifen-series.csv", "node_positive"
    app = visit("view=fit&model=cahres")
    app.page.get_by_label("Upload a cohort", exact=True).set_input_files(shared_data / file)
    expect(app.labels).to_contain_text(file)
    app.type("Formulas", f"seeding: {term} + cr(age, df=2)")
    expect(app.section("To be estimated")).to_contain_text(f"Seeding: {term}")
    app.page.get_by_role("button", name="Fit", exact=True).click()
    expect(app.answer).to_contain_text("The fit converged", timeout=150_000)
    assert "node" not in app.page.evaluate("location.search")
    with zipfile.ZipFile(app.download("Manuscript bundle")) as bundle:
        bundle.extractall(tmp_path)
    numbers = pd.read_csv(tmp_path / "numbers.csv")
    assert [row[1] for row in app.table("Estimates")[1 : len(numbers) + 1]] == list(
        map(cell, numbers.estimate)
    )
    run_script(tmp_path, shared_data, monkeypatch)
