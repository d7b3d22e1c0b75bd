"""The dashboard in Chromium: a cold start, a first visit, each view, and work on an upload."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

import nhmodel as nh
from benchmarks.sliders import SLIDERS
from benchmarks.timing import Row, show
from dashboard.catalogue import ENTRIES
from tests.browser.driver import App, launch_chromium, nhmodel_dashboard, panel_serve, served

# Resolves at the frame after the server's reply has changed the results.
_MOVE = """(slider, steps) => new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The move changed nothing.")), 10_000)
    const start = performance.now()
    const sheets = [...Bokeh.documents[0].all_models].filter((model) => model.data?.sections)
    const changed = sheets.find((sheet) => sheet.data.charts.length).data.properties.moving.change
    const done = () => {
        changed.disconnect(done)
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)))
    }
    changed.connect(done)
    slider.stepUp(steps)
    slider.dispatchEvent(new Event("input"))
})"""

# Notes the first frame in which there is a slider, and every chart in the window is painted.
_WATCH = """
const within = (root) => [...root.querySelectorAll("*")]
    .flatMap((each) => [each, ...each.shadowRoot ? within(each.shadowRoot) : []])
const inWindow = (element) => element.checkVisibility({visibilityProperty: true})
    && element.getBoundingClientRect().top < innerHeight
const shown = (selector) => within(document).some((each) => each.matches(selector) && inWindow(each))
const watching = setInterval(() => {
    const views = [...window.Bokeh?.index?.all_views() ?? []]
    const plots = views.filter(({model}) => model.below && model.toolbar)
    if (!plots.length || !plots.every((plot) => !inWindow(plot.el) || plot.has_finished())) return
    if (!shown("[type=range], [role=slider]") || shown("[role=img] > [aria-busy]")) return
    window.working = performance.now()
    clearInterval(watching)
}, 20)
"""
_SLOW_LINE = {"offline": False, "latency": 0, "downloadThroughput": 10e6 / 8, "uploadThroughput": 10e6 / 8}


def run(views: list[str] | None = None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser, began = launch_chromium(playwright), time.perf_counter()
        with served(nhmodel_dashboard(), Path(folder)) as server:
            app = App(browser.new_page(viewport={"width": 1360, "height": 900}), server.url).load()
            yield Row("Cold start: from the command to a usable page", time.perf_counter() - began)
            time.sleep(5)  # the workers' parent loads meanwhile
            with served(panel_serve(Path(__file__).with_name("smallest_app.py")), Path(folder)) as rival:
                yield _first_visits(browser, server.url, rival.url.replace("/app", "/smallest_app"))
            for view in views or ENTRIES:
                query = next((query for query in SLIDERS if query.partition("&")[0] == view), view)
                yield _view(app, query)
            for patients in () if views else (7000, 70_000):
                yield from _cohort(app, patients, Path(folder) / "cohort.csv")


def _first_visits(browser: Browser, *urls: str) -> Row:
    """The two take turns. The first round warms the servers."""
    rounds = [[_first_visit(browser, url) for url in urls] for _ in range(6)]
    (ours, our_bytes), (theirs, their_bytes) = np.median(rounds[1:], axis=0)
    job = "A first visit until the sliders work: empty cache, 10 Mbit/s"
    note = f"{our_bytes / 1e6:.2f} MB against {their_bytes / 1e6:.2f} MB"
    return Row(job, ours, "Panel with one slider and one hvplot", theirs, 0.5, note)


def _first_visit(browser: Browser, url: str) -> tuple[float, int]:
    """Its seconds and bytes. A new context has a cache of its own."""
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        page, sizes = context.new_page(), []
        network = context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", _SLOW_LINE)
        network.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
        page.on(
            "websocket", lambda socket: socket.on("framereceived", lambda frame: sizes.append(len(frame)))
        )
        page.add_init_script(_WATCH)
        page.set_default_timeout(300_000)
        page.goto(url)
        return page.wait_for_function("window.working", polling=100).json_value() / 1000, sum(sizes)


def _view(app: App, query: str) -> Row:
    began = time.perf_counter()
    app.load(f"view={query}").answer.wait_for()
    app.wait_for_charts()
    ready = time.perf_counter() - began
    paint = app.page.evaluate("performance.getEntriesByName('first-contentful-paint')[0].startTime")
    note = f"first paint {paint:.0f} ms"
    if query in SLIDERS:
        slider = app.page.get_by_role("slider", name=SLIDERS[query] or None).first
        lowest = slider.evaluate("slider => slider.value == slider.min")
        waits = [slider.evaluate(_MOVE, steps) for steps in ((1, -1) if lowest else (-1, 1)) * 4]
        note += f"; a slider move {statistics.median(waits):.0f} ms"
    return Row(f"Open {query.partition('&')[0]}, with its answer and charts", ready, note=note)


def _cohort(app: App, patients: int, path: Path) -> Iterator[Row]:
    nh.cohort_table(nh.simulate(nh.load_model("stockholm"), patients, seed=5)).to_csv(path, index=False)
    upload = app.load("view=fit").page.get_by_label("Upload a cohort", exact=True)
    fit = app.page.get_by_role("button", name="Fit", exact=True)
    for job, step, answer in (
        ("Upload", lambda: upload.set_input_files(path), f"from {patients:,} patients"),
        ("Fit, with its overlay", fit.click, "The fit converged"),
        ("Goodness of fit", lambda: app.go("goodness-of-fit"), "the model expects"),
    ):
        began = time.perf_counter()
        step()
        while not app.answer.filter(has_text=answer).count():  # Playwright's own wait polls too slowly
            assert time.perf_counter() - began < 60, job
            time.sleep(0.02)
        yield Row(f"{job}: {patients:,} patients", time.perf_counter() - began)


if __name__ == "__main__":
    show(run(sys.argv[1:]))
