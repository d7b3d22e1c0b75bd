"""A real server, and real browsers that visit it."""

import sys
import sysconfig
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import App, launch_chromium, panel_serve, served

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Plain `panel serve dashboard/app.py`, for all tests, from a checkout that is not installed."""
    command = [sys.executable, "-S", *panel_serve()[1:]]  # -S: without the link to the checkout
    with served(
        command, tmp_path_factory.mktemp("server"), PYTHONPATH=sysconfig.get_path("purelib")
    ) as running:
        urlopen(running.url).close()  # it loads the app at its first visit
        yield running


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def visit(browser, request):
    """visit("view=therapy") opens the app as a new visitor. It must stay on its origin, without errors.

    With None, nothing is loaded yet.
    """
    apps = []

    def open_app(query="", width=1360, dark=False, at=None, **options):
        url = at or request.getfixturevalue("server").url
        size, scheme = {"width": width, "height": 900}, "dark" if dark else "light"
        page = browser.new_context(viewport=size, color_scheme=scheme, **options).new_page()
        apps.append(App(page, url))
        return apps[-1] if query is None else apps[-1].load(query)

    yield open_app
    for app in apps:
        app.page.context.close()
    assert [problem for app in apps for problem in app.problems] == []
