"""axe-core finds no serious violation in any view, or on a printable page."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import nhmodel as nh
from dashboard.catalogue import ENTRIES

_RUN = """async () => {
    const grave = ({impact}) => ["serious", "critical"].includes(impact)
    const runOnly = axe._audit.rules
        .filter(rule => grave(rule) && rule.enabled)
        .filter(({tags}) => !tags.some(tag => axe._audit.tagExclude.includes(tag)))
        .map(({id}) => id)
    const options = {resultTypes: ["violations"], runOnly, selectors: false}
    return (await axe.run(document, options)).violations.flatMap(({id, nodes}) => nodes
        .filter(grave)
        .map(node => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary.slice(0, 300)}`))
}"""


def violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    return page.evaluate(_RUN)


def drawn(app, slug):
    """The menu marks a view before the last one has left the page."""
    title = app.page.locator(".sheet h1").filter(visible=True)
    last = title.inner_text()
    app.go(slug)
    expect(title).not_to_have_text(last)
    expect(title).to_be_visible()
    expect(app.page.locator(".sheet .waiting")).to_have_count(0, timeout=120_000)


def test_every_view_and_the_patients_in_each_state(visit):
    app, found = visit("view=patient&history=unknown&age=80&nodes=2&grade=3&plan=8"), {}
    for slug in ENTRIES:
        drawn(app, slug)
        found[slug] = violations(app.page)

    drawn(app, "patient")
    app.page.set_viewport_size({"width": 390, "height": 900})
    app.press("Light / dark")
    label = app.page.locator("label", has_text="Years ahead")
    expect(label).to_have_css("color", "rgb(233, 236, 239)")
    app.page.get_by_text("The same to one decimal").click()
    app.page.get_by_text("What the inputs mean").last.click()
    found["patient, dark, on a phone, unfolded"] = violations(app.page)
    app.type("Age at diagnosis", 7)
    expect(app.error).to_be_visible()
    found["patient, with an error"] = violations(app.page)
    assert {state: problems for state, problems in found.items() if problems} == {}

    # The check does reach into the views, which lie several shadow roots deep.
    app.error.evaluate("message => message.append(document.createElement('button'))")
    assert len(violations(app.page)) == 1


def test_the_printable_page(browser, stockholm):
    woman = nh.Visit(nh.Patient(20, therapy=[(0, 5)]), age_at_diagnosis=60)
    with browser.new_page() as page:
        page.set_content(nh.patient_report(nh.compare_plans(stockholm, woman)).to_html())
        assert violations(page) == []
