"""The four main views under `panel serve`, with their numbers checked against the library."""

import re
import time
import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import nhmodel as nh
from tests.reference import paper


def drawn(app, label):
    return next(np.array(xy) for text, *xy in app.lines() if text == label)


def test_therapy_opens_on_the_papers_patient_and_follows_the_controls(visit, stockholm):
    app = visit()
    expect(app.answer).to_contain_text(paper.OPENING_ANSWER)
    expect(app.labels).to_contain_text("stockholm (reconstructed)")
    assert app.table("At each horizon under stockholm")[1][3] == "3.3 (2.4–4.2)"
    assert len([label for label, *_ in app.lines() if " mm, " in label]) == 6 * 2 * 2

    app.page.get_by_role("slider", name="Tumour diameter").press("ArrowRight")
    app.choose("Detection", "Screen-detected")
    app.switch("Carryover after therapy")
    app.type("Carryover: times slower", 1.5)
    expect(app.labels).to_contain_text("edited")
    model = stockholm.edit(carryover_slowing=1.5)
    five, ten = (nh.Patient(21, (2, 4, 6), [(0, stop)]) for stop in (5, 10))
    gain = nh.predict_gain(model, five, ten, carryover=True)
    assert [row[3].split()[0] for row in app.table("At each horizon under stockholm")[1:]] == [
        f"{100 * g:.1f}" for g in gain.gain
    ]
    years, free = drawn(app, "10 years of therapy under stockholm")
    assert np.allclose(free, 100 * nh.predict(model, ten, years, carryover=True).metastasis_free, atol=1e-3)

    numbers = pd.read_csv(app.download("CSV"))
    assert np.allclose(numbers[numbers.model == model.label].set_index("years").gain[[10, 15, 20]], gain.gain)
    assert numbers.about.str.contains("reconstructed, edited").all()
    with zipfile.ZipFile(app.download("SVG")) as charts:
        assert [b"reconstructed" in charts.read(name) for name in charts.namelist()] == [True] * 6
    answer = app.answer.inner_text()
    assert answer in app.download("Printable report").read_text()

    app.load(app.page.url.partition("?")[2])
    expect(app.answer).to_have_text(answer)
    app.press("Reset")
    expect(app.answer).to_contain_text(paper.FREE)

    app.choose("Drug", "Aromatase inhibitor")
    app.type("Positive nodes", 6)
    her = nh.Patient(20, None, [(0, 5, "AI")], {"nodes": 6, "grade": 2})
    free = nh.predict(nh.load_model("synthesis"), her, [10]).metastasis_free.item()
    expect(app.answer).to_contain_text(f"with 6 nodes and grade 2, it is {free:.1%}")
    expect(app.answer).to_contain_text(paper.OPENING_ANSWER)
    assert {"Gain under stockholm", "Gain under synthesis"} <= {label for label, *_ in app.lines()}


def test_bad_input_gets_a_message_and_the_view_stays_usable(visit):
    app = visit("view=therapy&diameter=abc&longer=7&<b>x</b>=1?view=2")
    notice = app.page.get_by_text("Part of this link was not used")
    expect(notice).to_contain_text("'abc', but must be a number")
    expect(notice).to_contain_text("<b>x</b>")
    expect(app.answer).to_contain_text("7 years of therapy")
    assert app.query["diameter"] == "20"

    for size in (0, 999):
        app.type("Tumour diameter", size)
        expect(app.error).to_contain_text(f"is {size}, but must be between 0.5 and 300")
    expect(app.page.locator(".sheet table")).to_have_count(0)
    assert app.lines() == []
    app.type("Tumour diameter", 30)
    expect(app.answer).to_contain_text("With a 30 mm tumour")
    assert len(app.lines()) == 30

    app.go("parameters")  # adds a mechanism, and puts back a refused value
    app.type("Dormant for each growing", 2)
    expect(app.page.get_by_role("textbox", name="Waking rate")).to_have_value("0.1")
    app.type("Slowing in carryover", 5)
    expect(app.page.get_by_text("That value was not taken")).to_be_visible()
    expect(app.page.get_by_role("textbox", name="Slowing in carryover")).to_have_value("1.25")


def test_survival_pins_a_scenario_and_the_patient_follows_to_latent(visit, stockholm, cahres):
    app = visit("view=survival")
    app.press("Pin this scenario")
    expect(app.labels).to_contain_text("Pinned model")
    app.type("Tumour diameter", 25)
    app.choose("Show", "Hazard")
    expect(app.answer).to_contain_text(re.compile("25 mm .* rate of first distant metastasis"))
    rows = {row[0]: row[1:] for row in app.table("Metastases per 100")}
    for name, size in (("25 mm", 25), ("Pinned: 20 mm", 20), ("40 mm", 40)):
        hazard = nh.predict_hazard(stockholm, nh.Patient(size, (2, 4, 6), [(0, 5)]), [5, 10, 15]).hazard
        assert [
            cell.split()[0]
            for cell in rows[f"{name}, screen-detected" + ", under stockholm" * ("Pinned" not in name)]
        ] == [f"{100 * h:.2f}" for h in hazard]

    app.go("latent")
    expect(app.answer).to_contain_text("may have seeded")
    app.choose("Beside it", "cahres")
    for model in (stockholm, cahres):
        expect(app.answer).to_contain_text(f"{100 * nh.predict_seeding(model, 25).seeded.item():.1f}%")
    years, latent = drawn(app, "Latent under cahres")
    assert np.allclose(
        latent, 100 * nh.predict_latent(cahres, nh.Patient(25, (1, 3, 5)), years).latent, atol=1e-3
    )

    app.page.go_back()
    expect(app.labels).to_contain_text("Pinned model")
    assert {row[0]: row[1:] for row in app.table("Metastases per 100")} == rows


def test_goodness_of_fit_opens_on_a_labelled_synthetic_cohort_though_its_job_ends_before_she_is_ready(
    visit, stockholm
):
    def hold_back_ready(socket):
        server = socket.connect_to_server()
        socket.on_message(
            lambda message: (time.sleep(2 * ("document_ready" in message)), server.send(message))
        )

    app = visit(None)
    app.page.route_web_socket(re.compile("/ws"), hold_back_ready)
    app.load("view=goodness-of-fit&strata=size-cuts&cuts=17")
    expect(app.answer).to_contain_text("the model expects")
    expect(app.labels).to_contain_text("Synthetic cohort")
    app.choose("Split by", "detection")
    expect(app.section("screen-detected").first).to_be_visible()
    curves = nh.assess(stockholm, nh.simulate(stockholm, seed=1), "detection").curves
    own = curves[(curves.stratum == "screen-detected") & (curves.group == "on therapy")]
    assert np.allclose(drawn(app, "Expected, on therapy")[1], 100 * own.expected, atol=1e-3)
    row = next(row for row in app.table("screen-detected: counts") if row[0] == "5, on")
    assert row[1] == f"{own.at_risk[own.years == 5].item():,}"
    expect(app.page.get_by_text("no causal reading")).to_be_visible()


def test_a_phone_in_dark_mode_needs_no_sideways_scrolling(visit):
    app = visit(width=390, dark=True)
    label = app.page.locator("label", has_text="Screening history")
    for view, words in (
        ("therapy", "gains"),
        ("latent", "seeded"),
        ("about", "first cell"),
        ("survival", "if screen"),
    ):
        expect(app.go(view).answer).to_contain_text(words)
        expect(app.answer).to_be_in_viewport()
        assert app.page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(label).to_have_css("color", "rgb(233, 236, 239)")
    expect(app.answer).to_have_css("color", "rgb(233, 236, 239)")
    app.press("Light / dark")
    expect(label).to_have_css("color", "rgb(22, 25, 29)")
    expect(app.page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
