"""From files to a cohort, as an epidemiologist goes."""

import pandas as pd
from numpy.testing import assert_allclose
from playwright.sync_api import expect

import nhmodel as nh
from dashboard.settings import PRIVATE
from nhmodel.tables.writing import write_table

MARKUP = "<img src=x onerror=console.error(1)>"


def control(app, label):
    return app.page.get_by_label(label, exact=True)


def test_the_real_cohorts_load_unedited(visit, shared_data, cahres):
    app = visit("view=goodness-of-fit&model=cahres")
    for name, count in (("rotterdam.csv", "2,982"), ("tamoxifen-series.csv", "504")):
        control(app, "Upload a cohort").set_input_files(shared_data / name)
        expect(app.answer).to_contain_text(f"Among {count} patients")

    control(app, "Upload a cohort").set_input_files(path := shared_data / "metabric-distant-relapse.tsv")
    expect(control(app, "Time to metastasis or censoring")).to_have_value("TDR_20")
    app.press("Use this cohort")
    expect(app.answer).to_contain_text("Among 1,933 patients, 589 had distant metastasis")
    mapping = {"diameter_mm": "SIZE", "followup_years": "TDR_20", "metastasis": "DR_20"}
    events = nh.assess(cahres, nh.read_cohort(path, mapping)).events
    assert [row[3] for row in app.table("observed and expected")[1:]] == [f"{n:.1f}" for n in events.expected]
    assert len(app.lines()) == 6

    control(app, "Upload a cohort").set_input_files(path := shared_data / "metabric-clinical.tsv")
    expect(control(app, "Unit of time to metastasis or censoring")).to_have_value("30-day months")
    app.go("data").press("Use this cohort")
    expect(app.answer).to_contain_text(
        "2,347 of 2,509 patients enter the cohort, 953 of them with any recurrence"
    )
    assert len(nh.read_cohort(path, app.download("Mapping"))) == 2347


def test_linked_tables_with_a_question_a_rule_and_markup(visit, server, stockholm, tmp_path):
    tables = nh.registry_tables(nh.simulate(stockholm, 300, seed=5), seed=5)
    patients = tables["patients"].assign(**{MARKUP: MARKUP}).rename(columns={"diameter_mm": "Tumour size"})
    patients["detection"] = patients.detection.map({"screen": 1, "symptomatic": 2})
    patients["Tumour size"] = [999, f"={MARKUP}", *patients["Tumour size"][2:]]
    paths = [tmp_path / name for name in (f"{MARKUP}.csv", "visits.parquet", "drugs.dta")]
    patients.to_csv(paths[0], index=False)
    write_table(tables["visits"], paths[1])
    write_table(tables["dispensings"], paths[2])
    app = visit("view=data")

    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(200_000_001)
    control(app, "Tables").set_input_files(huge)
    expect(app.page.get_by_text("more than the limit of 200 MB")).to_be_visible()

    control(app, "Tables").set_input_files(paths)
    expect(app.answer).to_contain_text("2 questions open")
    app.page.get_by_label("What does '1' mean?").select_option("Screen")
    expect(app.answer).to_contain_text("1 question open")
    app.page.get_by_label("What does '2' mean?").select_option("Symptomatic")
    expect(app.answer).to_contain_text("298 of 300")
    expect(app.labels).to_have_text(f"Cohort: {MARKUP}.csv (synthetic)")
    assert app.table(f"Exclusion flow: {MARKUP}")[1:] == [
        ["Rows read", "–", "300"],
        ["Size missing", "1", "299"],
        ["Size unreadable", "1", "298"],
    ]
    app.page.locator("summary", has_text="Rules").click()
    app.type("Months that end an episode", 6)
    expect(app.section("Rules applied")).to_contain_text("Months that end an episode6")
    assert app.page.locator("img[src=x]").count() == 0 and app.query == {"view": "data", "look": ""}

    cohort = nh.read_cohort(paths, app.download("Mapping"))
    assert_allclose(pd.read_csv(app.download("Cohort")).followup_years, cohort.followup_years)
    assert f"'={MARKUP}" in pd.read_csv(app.download("Problem rows")).value.tolist()
    app.press("Use this cohort")
    app.go("goodness-of-fit")
    expect(app.labels).to_contain_text(cohort.label)
    assert MARKUP not in server.log.read_text()


def test_a_look_at_the_cohort_keeps_its_column_out_of_the_address(visit, stockholm, tmp_path):
    tables = nh.registry_tables(nh.simulate(stockholm, 300, seed=5), seed=5)
    tables["patients"][MARKUP] = ["north", "south", "south"] * 100
    for role, table in tables.items():
        table.to_csv(tmp_path / f"{role}.csv", index=False)
    app = visit("view=data")
    control(app, "Tables").set_input_files(sorted(tmp_path.iterdir()))
    app.choose("Distributions", f"By {MARKUP}")
    expect(app.section("Gaps between collections").locator(".keys li")).to_have_text(
        [f"{MARKUP} north", f"{MARKUP} south"]
    )
    expect(app.section("Events after therapy stops").locator("canvas").first).to_be_visible()
    patients = app.page.evaluate(
        """() => [...Bokeh.index.all_views()]
            .filter(({model, parent}) => model.glyph?.type == "Line"
                && parent.model.below[0].axis_label == "Diameter (mm)")
            .map(({model}) => model.data_source.data.y.reduce((a, b) => a + b) / 2)"""
    )
    assert patients == [100, 200]
    assert app.query == {"view": "data", "look": PRIVATE} and "onerror" not in app.page.url.partition("#")[0]
