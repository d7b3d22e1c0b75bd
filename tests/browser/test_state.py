"""What a tab keeps, what a link holds, and what never reaches a request."""

import re

from numpy.testing import assert_allclose
from playwright.sync_api import expect

import nhmodel as nh
from tests.browser.driver import App


def box(app, label):
    return app.page.get_by_role("textbox", name=label)


def test_a_patient_keeps_to_her_view_and_out_of_every_request(visit):
    app, requests = visit("view=survival&diameter=12&theme=light", dark=True), []
    app.page.context.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    app.go("patient").type("Age at diagnosis", 47.25)
    box(app, "Tumour diameter").fill("33.25")  # and no Enter
    link = app.copied_link()
    assert link.startswith("view=patient#") and "diameter=33.25" in link
    hers = app.answer.inner_text()

    app.page.go_back()
    expect(app.answer).to_contain_text("12 mm")
    app.page.go_forward()
    expect(app.answer).to_have_text(hers)
    expect(app.reload().answer).to_have_text(hers)
    assert app.page.url.endswith("?view=patient&theme=light")
    expect(app.page.locator("html")).to_have_attribute("data-theme", "light")
    expect(app.go("survival").answer).to_contain_text("12 mm")

    other = App(app.page.context.new_page(), app.url).load("view=patient")  # another tab starts afresh
    expect(box(other, "Age at diagnosis")).to_have_value("60")
    other.load(link)
    expect(other.answer).to_have_text(hers)
    assert "#" not in other.page.url
    assert requests and not [url for url in requests if "47.25" in url or "33.25" in url]


def test_linked_tables_with_unfamiliar_headers_are_asked_for_again_after_a_reload(visit, stockholm, tmp_path):
    cohort = nh.simulate(stockholm, 200, seed=5)
    tables = nh.registry_tables(cohort, seed=5)
    names = {"id": "Lopnr", "diameter_mm": "Q17", "visit_date": "Datum", "death_date": "Q30"}
    paths = [tmp_path / name for name in ("a.csv", "b.csv", "c.csv")]
    for path, role in zip(paths, ("patients", "visits", "dispensings"), strict=True):
        tables[role].rename(columns=names).to_csv(path, index=False)
    app = visit("view=data")
    app.page.get_by_label("Tables", exact=True).set_input_files(paths)
    expect(app.answer).to_contain_text("open")
    app.page.get_by_label("Which one gives the tumour size?").select_option("Q17")
    expect(app.answer).to_contain_text("1 question open")
    app.page.get_by_label("What does b.csv hold?").first.select_option("Screening visits")
    app.page.get_by_label("gives the date of death, if any?").select_option("Q30")
    expect(app.answer).to_contain_text("200 patients")
    app.press("Use this cohort")
    read = nh.read_cohort(paths, app.download("Mapping"))
    usual = nh.read_cohort(tables)
    assert_allclose(read.diameter_mm, usual.diameter_mm)
    assert_allclose(read.screens_years_before, usual.screens_years_before)
    expect(app.go("goodness-of-fit").answer).to_contain_text("Among 200 patients")
    expect(app.labels).to_contain_text("a.csv")
    answer = app.answer.inner_text()

    asked = []
    app.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    app.reload()
    assert asked == ["beforeunload"]
    expect(app.page.get_by_text("Give the file again")).to_be_visible()
    assert app.lines() == []
    assert str(tables["patients"].diagnosis_date[0])[:10] not in app.page.evaluate(
        "JSON.stringify({...sessionStorage, ...localStorage})"
    )
    app.go("data").page.get_by_label("Tables", exact=True).set_input_files(paths)
    app.press("Use this cohort")
    expect(app.go("goodness-of-fit").answer).to_have_text(answer)


def test_a_warning_moves_neither_the_slider_nor_the_chart_and_no_table_hides_a_column(visit):
    app = visit("view=therapy&diameter=40", width=1280)
    slider, chart = app.page.get_by_role("slider", name="Tumour diameter"), app.page.get_by_role("img").first
    for width, steady in ((1280, chart), (390, slider)):
        app.page.set_viewport_size({"width": width, "height": 720})
        app.type("Tumour diameter", 40)
        expect(app.answer).to_contain_text("40 mm")
        slider.focus()
        before = steady.bounding_box()["y"]
        slider.press("End")
        expect(app.page.get_by_role("button", name=re.compile("warning.* under the chart"))).to_be_visible()
        assert abs(steady.bounding_box()["y"] - before) <= 1

    hiding = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.ariaLabel)"
    for width, view in ((390, "trials"), (390, "about"), (390, "studies"), (1280, "patient")):
        app.page.set_viewport_size({"width": width, "height": 720})
        title = app.page.locator(".sheet h1")
        last = title.inner_text()
        app.go(view)
        expect(title).not_to_have_text(last)
        app.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert app.page.locator(".sheet .scroll").evaluate_all(hiding) == []
