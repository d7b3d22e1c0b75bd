"""Starting a server, and using the app as a visitor does."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import psutil
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]

_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync "
    # The first two would draw an unseen address bar for each window, at a third of the cost of a visit.
    # The option replaces Playwright's own, so the rest repeat that.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,"
    "HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,"
    "PreconnectToSearch,ThirdPartyStoragePartitioning"
)


def launch_chromium(playwright):
    """The machine's Chromium if it has one, or else Playwright's own."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    return playwright.chromium.launch(executable_path=found, args=_QUIET.split())


def panel_serve(app=ROOT / "dashboard" / "app.py"):
    return [sys.executable, "-m", "panel", "serve", app, "--address", "127.0.0.1", "--port", "{port}"]


def nhmodel_dashboard(*options):
    return [sys.executable, "-m", "dashboard.serve", *options]


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@dataclass
class Server:
    process: psutil.Process
    port: int
    log: Path

    @property
    def url(self):
        return f"http://localhost:{self.port}/app"


@contextmanager
def served(command, folder, port=None, cwd=None, **environment):
    """Run a server on a free loopback port, given as $PORT and as {port}, and stop all of it after."""
    port = port or free_port()
    log = folder / f"server-{port}.log"
    words = [str(word).replace("{port}", str(port)) for word in command]
    environment = os.environ | {"PORT": str(port), "OPENBLAS_NUM_THREADS": "1"} | environment
    with log.open("w") as output:
        process = psutil.Popen(
            words, cwd=cwd or folder, env=environment, stdout=output, stderr=subprocess.STDOUT
        )
    try:
        deadline = time.monotonic() + 120
        while not _listening(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield Server(process, port, log)
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in (process, *process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def _listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class App:
    """One visitor's page. `problems` gathers console errors, and requests that leave the origin."""

    def __init__(self, page, url):
        self.page, self.url, self.problems = page, url, []
        page.set_default_timeout(30_000)
        page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("request", self._check_origin)
        page.on("websocket", self._check_origin)

    def _check_origin(self, request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.netloc != urlsplit(self.url).netloc:
            self.problems.append(f"left the origin: {request.url}")

    def load(self, query=""):
        self.page.goto(f"{self.url}?{query}")
        self.page.wait_for_selector("html[data-ready]", state="attached")
        return self

    def follow(self, query):
        """Open a link as if it were on the page, which spares loading that again."""
        self.page.evaluate(
            """query => {
                const link = Object.assign(document.createElement("a"), {href: `?${query}`})
                document.body.append(link)
                link.click()
                link.remove()
            }""",
            query,
        )
        return self

    def go(self, view):
        """Open a view from the menu, which keeps the visitor's model, patient and cohort."""
        link = self.page.locator(f'nav a[href="?view={view}"]')
        if not link.is_visible():
            self.page.locator(f'nav details:has(a[href="?view={view}"]) summary').click()
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        return self

    @property
    def answer(self):
        return self.page.locator(".sheet .answer")

    @property
    def error(self):
        return self.page.locator(".sheet .error")

    @property
    def labels(self):
        return self.page.locator(".sheet .labels")

    @property
    def query(self):
        return dict(parse_qsl(self.page.evaluate("location.search")[1:], keep_blank_values=True))

    def reload(self):
        self.page.reload()
        self.page.wait_for_selector("html[data-ready]", state="attached")
        return self

    def copied_link(self):
        """What Copy link puts on the clipboard, from its ? on."""
        self.page.evaluate(
            "() => { copied = null; navigator.clipboard.writeText = async (text) => { copied = text } }"
        )
        self.press("Copy link")
        return self.page.wait_for_function("window.copied").json_value().partition("?")[2]

    def type(self, label, value):
        box = self.page.get_by_role("textbox", name=label)
        box.fill(str(value))
        box.press("Enter")

    def choose(self, label, option):
        menu = self.page.get_by_role("combobox", name=label)
        menu.select_option(menu.locator("option", has_text=option).first.get_attribute("value"))

    def switch(self, label):
        self.page.get_by_role("switch", name=label).click()

    def press(self, label):
        self.page.get_by_role("button", name=label).click()

    def section(self, title):
        return self.page.locator(".sheet section").filter(
            has=self.page.locator("h2, summary", has_text=title)
        )

    def table(self, title):
        """The rows of the table with this title, the headings first."""
        rows = self.section(title).locator("tr")
        rows.first.wait_for(state="attached")
        return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")

    def wait_for_charts(self):
        expect(self.page.locator(".sheet [role=img] > [aria-busy]")).to_have_count(0, timeout=30_000)

    def lines(self):
        """Every line that is drawn, as (label, xs, ys)."""
        self.wait_for_charts()
        return self.page.evaluate(
            """() => [...Bokeh.index.all_views()].flatMap(({model, parent}) => {
                if (model.name !== "lines" || !parent.el.checkVisibility()) return []
                const {label, x, y} = model.data_source.data
                return label.map((text, i) => [text, [...x[i]], [...y[i]]])
            })"""
        )

    def download(self, label):
        """The path of the file that this button gives."""
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label, exact=True).click()
        return started.value.path()

    def screenshot(self, path):
        self.wait_for_charts()
        self.page.screenshot(path=path, full_page=True)
