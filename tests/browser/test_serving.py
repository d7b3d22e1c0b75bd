"""The server by itself, with no proxy: how it starts, what it sends, and how it stops."""

import asyncio
import gzip
import re
import secrets
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from select import select
from urllib.request import urlopen

import bokeh
import psutil
import pytest
from playwright.sync_api import expect

import nhmodel as nh
from benchmarks.socket_visitor import SocketVisitor
from tests.browser.driver import ROOT, App, nhmodel_dashboard, panel_serve, served
from tests.reference import paper

SCRIPT = "/static/js/bokeh.min.js"


def get(server, path, **headers):
    connection = HTTPConnection("localhost", server.port, timeout=60)
    connection.request("GET", path, headers={name.replace("_", "-"): text for name, text in headers.items()})
    return connection.getresponse()


async def start_a_study(server):
    visitor = await SocketVisitor().open(server.url, "view=studies&source=run&replicates=50&patients=10000")
    await visitor.enter(visitor.field("button", "Run the study"), True, "Cancel")
    return visitor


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


def stop_during_a_study(server):
    """The processes that outlive SIGTERM, which is sent once a worker is at work."""

    async def stop():
        with closing(await start_a_study(server)):
            while not any(_is_working(each) for each in server.process.children(recursive=True)):
                await asyncio.sleep(0.1)
            processes = [server.process, *server.process.children(recursive=True)]
            server.process.terminate()
            return await asyncio.to_thread(still_running, processes)

    with ThreadPoolExecutor() as thread:  # Playwright may have this thread's event loop
        return thread.submit(asyncio.run, stop()).result()


def _is_working(process):
    try:
        return process.parent().nice() > psutil.Process().nice() and process.cpu_times().user > 0.2
    except psutil.NoSuchProcess:
        return False


def test_sigterm_ends_plain_panel_serve_during_a_study(tmp_path):
    with served(panel_serve(), tmp_path) as server:
        assert stop_during_a_study(server) == []


def test_sigterm_ends_several_processes_and_the_procfiles_server_takes_her_fits_and_inputs_up(
    browser, stockholm, tmp_path
):
    ours = replace(stockholm.edit(therapy_slowing=3), name="own model", status="fitted")
    ours.save(path := tmp_path / "north.json")
    command = nhmodel_dashboard("--num-procs", 2, "--session-ids", "signed")
    honcho = [sys.executable, "-m", "honcho", "start", "--no-colour"]
    with browser.new_page() as page:
        with served(command, tmp_path, BOKEH_SECRET_KEY=secrets.token_hex(32)) as server:
            app = App(page, server.url).load("view=therapy&diameter=30")
            app.type("Tumour diameter", 33)
            expect(app.answer).to_contain_text("33 mm")
            app.go("workspace").page.get_by_label("Load saved fits").set_input_files(path)
            app.type("Name of north", "Ward 7")
            app.press("Use Ward 7")
            expect(page.get_by_role("link", name="In use")).to_be_visible()
            assert nh.load_model(app.download("Download Ward 7")) == replace(ours, name="Ward 7")
            page.go_back()
            expect(app.labels).to_contain_text("Ward 7")
            answer = app.answer.inner_text()
            assert "33 mm" in answer and "Ward" not in page.url
            expect(app.reload().answer).to_have_text(answer)
            assert stop_during_a_study(server) == []
            assert server.process.wait(1) == 0
        expect(page.get_by_text("The connection to the server is lost")).to_be_visible()

        with served(honcho, tmp_path, server.port, ROOT, PATH=str(Path(sys.executable).parent)) as again:
            sockets = [
                each for child in again.process.children(recursive=True) for each in child.net_connections()
            ]
            listening = {tuple(each.laddr) for each in sockets if each.status == "LISTEN"}
            assert listening == {("127.0.0.1", server.port)}
            with page.expect_navigation(url=re.compile("diameter=33")):
                app.press("Reload")
            expect(app.labels).to_contain_text("Ward 7")
            expect(app.answer).to_have_text(answer)
            expect(page.get_by_text("was not used")).to_have_count(0)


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


def test_a_first_visit_with_large_cookies_gets_every_script_compressed_and_every_file_to_keep(
    server, browser
):
    with browser.new_context() as context:
        context.add_cookies(
            [{"name": f"sso{i}", "value": secrets.token_urlsafe(3000), "url": server.url} for i in range(12)]
        )
        app, answers = App(context.new_page(), server.url), []
        app.page.on("response", lambda answer: "/static/" in answer.url and answers.append(answer))
        app.load().type("Tumour diameter", 33)
        expect(app.answer).to_contain_text("33 mm")
    assert app.problems == []
    texts = [each for each in answers if each.request.resource_type in ("script", "stylesheet")]
    assert texts and {each.headers["content-encoding"] for each in texts} == {"gzip"}
    assert all("max-age" in each.headers["cache-control"] for each in answers)


def test_no_visitor_is_sent_scripts_that_no_view_uses(server):
    for _ in range(2):
        assert not re.search(b"tabulator|material-ui|bokeh-gl|bokeh-tables", urlopen(server.url).read())


def test_the_first_of_a_class_is_served_before_the_last_gets_her_page(server):
    urlopen(server.url).close()
    pages = [HTTPConnection("localhost", server.port) for _ in range(30)]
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
