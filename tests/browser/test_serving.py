"""The server by itself, with no proxy: how it starts, what it sends, and how it stops."""

import gzip
import re
import secrets
import sys
import sysconfig
import time
from http.client import HTTPConnection
from pathlib import Path
from select import select
from urllib.request import urlopen

import bokeh
import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driver import App, nhmodel_dashboard, panel_serve, served
from tests.reference import paper

SCRIPT = "/static/js/bokeh.min.js"


def get(server, path, **headers):
    connection = HTTPConnection("localhost", server.port, timeout=60)
    connection.request("GET", path, headers={name.replace("_", "-"): text for name, text in headers.items()})
    return connection.getresponse()


def start_a_study(app):
    app.load("view=studies&source=run&replicates=50&patients=10000")
    app.press("Run the study")
    expect(app.page.get_by_role("button", name="Cancel")).to_be_visible()


def still_running(processes, seconds=15):
    """Those that have not ended in this time. In a container, nobody may collect an orphan that has."""
    deadline = time.monotonic() + seconds
    while (left := list(filter(_is_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.1)
    for process in left:
        process.kill()
    return left


def _is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stop_during_a_study(server, app):
    """The processes that outlive SIGTERM, which is sent once a worker is at work."""
    start_a_study(app)
    while not any(_is_working(each) for each in server.process.children(recursive=True)):
        time.sleep(0.1)
    processes = [server.process, *server.process.children(recursive=True)]
    server.process.terminate()
    return still_running(processes)


def _is_working(process):
    try:
        return process.parent().nice() > psutil.Process().nice() and process.cpu_times().user > 0.2
    except psutil.NoSuchProcess:
        return False


def test_plain_panel_serve_needs_no_installation_takes_large_cookies_and_stops(browser, tmp_path):
    uninstalled = [sys.executable, "-S", *panel_serve()[1:]]  # -S: without the link to the checkout
    with (
        served(uninstalled, tmp_path, PYTHONPATH=sysconfig.get_path("purelib")) as server,
        browser.new_context() as context,
    ):
        context.add_cookies(
            [{"name": f"sso{i}", "value": secrets.token_urlsafe(3000), "url": server.url} for i in range(12)]
        )
        app = App(context.new_page(), server.url).load()
        app.type("Tumour diameter", 33)
        expect(app.answer).to_contain_text("33 mm")
        assert app.download("SVG").stat().st_size  # made by a worker
        assert app.problems == []
        assert stop_during_a_study(server, app) == []


def test_sigterm_ends_several_processes_during_a_study(browser, tmp_path):
    command = nhmodel_dashboard("--num-procs", 2, "--session-ids", "signed")
    with (
        served(command, tmp_path, BOKEH_SECRET_KEY=secrets.token_hex(32)) as server,
        browser.new_context() as context,
    ):
        assert stop_during_a_study(server, App(context.new_page(), server.url)) == []
        assert server.process.wait(1) == 0


def test_sigterm_ends_plain_panel_serves_processes_though_only_one_had_a_visitor(tmp_path):
    with served([*panel_serve(), "--num-procs", 2], tmp_path) as server:
        assert paper.FREE.encode() in urlopen(server.url).read()
        processes = [server.process, *server.process.children(recursive=True)]
        server.process.terminate()
        assert len(processes) >= 3 and still_running(processes) == []


def test_plain_panel_serve_says_what_is_wrong_with_a_setting(browser, tmp_path):
    with served(panel_serve(), tmp_path, NHMODEL_WORKERS="many") as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(server.url)
        expect(page.get_by_text("The setting workers is 'many'")).to_be_visible()


def test_a_first_visit_gets_every_script_compressed_and_every_file_to_keep(server, browser):
    with browser.new_context() as context:
        app, answers = App(context.new_page(), server.url), []
        app.page.on("response", lambda answer: "/static/" in answer.url and answers.append(answer))
        app.load()
    texts = [each for each in answers if each.request.resource_type in ("script", "stylesheet")]
    assert texts and {each.headers["content-encoding"] for each in texts} == {"gzip"}
    assert all("max-age" in each.headers["cache-control"] for each in answers)


def test_no_visitor_is_sent_scripts_that_no_view_uses(server):
    for _ in range(2):
        assert not re.search(b"tabulator|material-ui|bokeh-gl|bokeh-tables", urlopen(server.url).read())


def test_the_first_of_a_class_is_served_before_the_last_gets_her_page(server):
    urlopen(server.url).close()
    pages = [HTTPConnection("localhost", server.port) for _ in range(60)]
    for connection in pages:
        connection.request("GET", "/app")
    sockets = [connection.sock for connection in pages]  # which the server may take in any order
    assert select(sockets, [], [], 30)[0]
    assert get(server, SCRIPT, Range="bytes=0-9").status == 206
    assert len(select(sockets, [], [], 0)[0]) < len(pages) - 5
    assert all(paper.FREE.encode() in connection.getresponse().read() for connection in pages)


def test_a_script_is_the_same_file_compressed_or_not_and_is_not_sent_twice(server):
    urlopen(server.url).close()
    on_disk = (Path(bokeh.__file__).parent / "server" / SCRIPT[1:]).read_bytes()
    packed = get(server, SCRIPT, Accept_Encoding="gzip, br")
    assert gzip.decompress(packed.read()) == get(server, SCRIPT).read() == on_disk
    assert packed.headers["Vary"] == "Accept-Encoding"
    assert get(server, SCRIPT, Accept_Encoding="gzip", If_None_Match=packed.headers["Etag"]).status == 304
    assert get(server, SCRIPT, Accept_Encoding="gzip", Range="bytes=0-9").read() == on_disk[:10]
    assert get(server, "/static/js/none.js", Accept_Encoding="gzip").status == 404
    assert get(server, "/static/../../../panel/dist/panel.min.js", Accept_Encoding="gzip").status == 403


@pytest.mark.parametrize(("origin", "status"), [("unlisted.example", 101), ("other.example", 403)])
def test_only_a_page_of_another_origin_is_refused_the_websocket(server, origin, status):
    answer = get(
        server,
        "/app/ws",
        Host="unlisted.example",
        Origin=f"http://{origin}",
        Connection="Upgrade",
        Upgrade="websocket",
        Sec_WebSocket_Version="13",
        Sec_WebSocket_Key="A" * 22 + "==",
    )
    assert answer.status == status
