"""The controls of a form, as a visitor uses them."""

import re

from playwright.sync_api import expect

DRAG = """(slider) => {
    const socket = WebSocket.prototype, send = socket.send
    window.entries = 0
    socket.send = function (text) { window.entries += String(text).includes("entry"); send.call(this, text) }
    for (let size = 21; size <= 50; size++) {
        slider.value = size
        slider.dispatchEvent(new Event("input"))
    }
}"""


def test_a_fast_drag_ends_where_she_stopped_and_a_refused_entry_stays_until_reset(visit):
    app = visit("view=latent")
    slider, box = (app.page.get_by_role(role, name="Tumour diameter") for role in ("slider", "textbox"))
    slider.evaluate(DRAG)
    expect(app.answer).to_contain_text("50 mm")
    expect(slider).to_have_value("50")
    expect(box).to_have_value("50")
    assert app.page.evaluate("entries") == 2

    app.type("Tumour diameter", "2,5")
    expect(app.error).to_contain_text("decimal point")
    expect(box).to_have_attribute("aria-invalid", "true")
    expect(box).to_have_value("2,5")
    expect(box).to_be_focused()
    app.press("Reset")
    expect(box).to_have_value("20")
    expect(slider).to_have_value("20")
    app.type("Tumour diameter", " 20.0")
    expect(box).to_have_value("20")


def test_several_choices_are_removed_and_added(visit):
    app = visit("view=forecast-trial", width=390)
    chosen = app.page.locator(".chosen li")
    labels = [text.removesuffix("×") for text in chosen.all_text_contents()]
    links = app.query["links"].split(",")
    app.press(f"Remove {labels[0]}")
    expect(app.page).to_have_url(re.compile(f"links={links[1]}"))
    app.page.locator("select:focus").select_option(labels[0])
    expect(app.page).to_have_url(re.compile(f"(,|%2C){links[0]}&"))
    assert app.query["links"].split(",") == [*links[1:], links[0]]
    expect(chosen).to_have_count(len(labels))


def test_a_view_opened_from_the_menu_takes_her_first_entry_and_logs_no_warning(visit, server):
    app = visit("view=about").go("latent")
    expect(app.answer).to_contain_text("20 mm")
    switch = app.page.locator("label.switch:has(i)").first
    was = switch.get_by_role("switch").is_checked()
    switch.locator("i").click()  # which only shows its help
    app.type("Tumour diameter", 31)
    expect(app.answer).to_contain_text("31 mm")
    expect(switch.get_by_role("switch")).to_be_checked(checked=was)
    app.copied_link()
    expect(app.page.locator("#toast")).to_contain_text("localhost, works only on this computer")
    assert "BokehUserWarning" not in server.log.read_text()
