"""The shipped nginx configuration, with two processes behind it, over HTTPS and in other sites' frames."""

import base64
import gzip
import hashlib
import json
import secrets
import shutil
import ssl
import subprocess
from dataclasses import dataclass, replace
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from dashboard.catalogue import ENTRIES
from dashboard.forms.upload import DropZone
from dashboard.page.view_pane import ViewPane
from dashboard.settings import Settings
from dashboard.state.workspace import Workspace
from tests.browser.driver import ROOT, App, free_port, launch_chromium, nhmodel_dashboard, served
from tests.reference import paper

LOGIN = {"username": "clinic", "password": "secret"}
VISITOR = {"http_credentials": LOGIN, "ignore_https_errors": True}  # the certificate is self-signed
TITLE = "Ward <b>7</b> models"

_NGINX = """daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
http {{ {temporary} {site}
    server {{ listen 127.0.0.1:{portal} ssl; access_log off; root {folder}/portal;
        ssl_certificate {folder}/nhmodel.crt; ssl_certificate_key {folder}/nhmodel.key; }}
}}"""


@dataclass
class Intranet:
    url: str
    portal: str
    plain_port: int
    folder: Path  # of all logs, and the certificate


@pytest.fixture(scope="module")
def intranet(tmp_path_factory, stockholm):
    """The app at localhost, and a portal that frames it from another site, 127.0.0.1."""
    if not (nginx := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    folder = tmp_path_factory.mktemp("intranet")
    plain, front, back, portal = (free_port() for _ in range(4))
    url = f"https://localhost:{front}/nhmodel/app"
    for name in ("models", "portal"):
        (folder / name).mkdir()
    replace(stockholm, name="regional", status="fitted").save(folder / "models" / "regional.json")
    (folder / "portal" / "index.html").write_text(
        '<link rel="icon" href="data:,">'
        f'<iframe width=1200 height=850 src="{url}?view=survival&diameter=37.25&embed=1">'
    )
    digest = base64.b64encode(hashlib.sha1(LOGIN["password"].encode()).digest()).decode()
    (folder / "nhmodel.htpasswd").write_text(f"{LOGIN['username']}:{{SHA}}{digest}\n")
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout nhmodel.key -out nhmodel.crt "
        "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    site = (ROOT / "deploy" / "nginx.conf").read_text()
    for shipped, ours in {
        ":5006": f":{back}",
        "listen 80": f"listen 127.0.0.1:{plain}",
        "listen 443": f"listen 127.0.0.1:{front}",
        "https://portal.hospital.example": f"https://127.0.0.1:{portal}",
        "/var/log/nginx": str(folder),
        "/etc/nginx": str(folder),
    }.items():
        site = site.replace(shipped, ours)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        _NGINX.format(folder=folder, temporary=temporary, site=site, portal=portal)
    )

    options = (
        f"--prefix nhmodel --num-procs 2 --allow-websocket-origin localhost:{front} --no-uploads --no-fitting"
    )
    with (
        served(
            nhmodel_dashboard(*options.split(), "--title", TITLE, "--models", folder / "models"), folder, back
        ),
        served([nginx, "-e", "stderr", "-c", folder / "nginx.conf"], folder, front),
    ):
        yield Intranet(url, f"https://127.0.0.1:{portal}/", plain, folder)


@pytest.fixture
def open_portal(intranet, browser, tmp_path):
    """open_portal(blocked) is the portal's page, in a browser with this setting for third-party cookies."""
    contexts = []

    def opened(blocked):
        (tmp_path / "Default").mkdir()
        setting = {"profile": {"cookie_controls_mode": int(blocked), "block_third_party_cookies": blocked}}
        (tmp_path / "Default" / "Preferences").write_text(json.dumps(setting))
        launch = partial(browser.browser_type.launch_persistent_context, tmp_path, **VISITOR)
        with_profile = SimpleNamespace(chromium=SimpleNamespace(launch=launch))
        contexts.append(launch_chromium(with_profile))
        return contexts[-1].new_page()

    yield opened
    for context in contexts:
        context.close()


def test_a_view_works_in_another_sites_frame_behind_the_login_with_large_cookies(intranet, open_portal):
    page, portal = open_portal(blocked=False), intranet.portal
    cookie = {"value": secrets.token_hex(1750), "url": intranet.url, "sameSite": "None", "secure": True}
    page.context.add_cookies([{"name": f"sso{i}", **cookie} for i in range(8)])
    app = App(page, intranet.url)
    page.goto(portal)
    app.page = page.frames[1]
    app.page.wait_for_selector("html[data-ready]", state="attached")
    expect(app.answer).to_contain_text("With a 37.25 mm tumour")
    expect(app.page.locator("nav")).to_be_hidden()
    app.type("Tumour diameter", 20)
    app.choose("Model", "regional (fitted)")
    expect(app.labels).to_contain_text("regional (fitted)")
    expect(app.answer).to_contain_text(f"{paper.FREE_WITH_LIMITS} if symptomatic")
    assert app.query["embed"] == "1"
    with page.expect_download() as started:
        app.press("Printable report")
    assert "regional (fitted)" in started.value.path().read_text(encoding="utf-8")
    assert app.problems == [f"left the origin: {portal}"]

    page.goto(portal.replace("127.0.0.1", "localhost"))  # a site that may not frame it
    assert not page.frames[1].url.startswith("http")
    logs = "".join(log.read_text() for log in intranet.folder.glob("*.log"))
    assert "GET /nhmodel/app" in logs and "37.25" not in logs


def test_with_third_party_cookies_blocked_the_frame_offers_a_new_tab(intranet, open_portal):
    page = open_portal(blocked=True)
    page.goto(intranet.portal)
    with page.context.expect_page() as opened:
        page.frame_locator("iframe").get_by_role("link", name="Open this view in a new tab").click()
    app = App(opened.value, intranet.url)
    app.page.wait_for_selector("html[data-ready]", state="attached")
    expect(app.answer).to_contain_text("With a 37.25 mm tumour")
    expect(app.page.locator("nav")).to_be_visible()
    app.type("Tumour diameter", 20)
    expect(app.answer).to_contain_text("With a 20 mm tumour")


def test_the_administrators_settings_hold_in_every_view(intranet, visit, monkeypatch):
    app = visit("view=fit", at=intranet.url, **VISITOR)
    expect(app.page.get_by_text("is turned off on this server")).to_be_visible()
    expect(app.page.locator("header .title")).to_have_text(TITLE)
    views = [link.get_attribute("href").removeprefix("?view=") for link in app.page.locator("nav a").all()]
    assert views[:4] == ["survival", "therapy", "latent", "goodness-of-fit"] and not {"fit", "data"} & {
        *views
    }

    # Every view's uploads are closed. The browser opens enough of them to meet every kind of component, and
    # `visit` checks that none of their requests leaves the origin.
    monkeypatch.setattr("dashboard.forms.upload.settings", lambda: Settings(uploads=False))
    met = set()
    for view in views:
        pane = ViewPane(ENTRIES[view].view_class()(Workspace()), view, lambda: None)
        components = pane.__panel__().select()
        assert all(each.closed_because for each in components if isinstance(each, DropZone))
        if kinds := set(map(type, components)) - met:
            met |= kinds
            last = app.page.locator(".sheet h1").inner_text()
            expect(app.go(view).page.locator(".sheet h1")).not_to_have_text(last)
            zones = sum(isinstance(each, DropZone) for each in components)
            expect(app.page.locator("p.closed")).to_have_count(zones)
            expect(app.page.locator("input[type=file]")).to_have_count(0)
    assert DropZone in met


def test_the_proxy_asks_for_a_login_compresses_and_answers_a_health_check(intranet):
    base = intranet.url.removesuffix("/app")
    trust = ssl.create_default_context(cafile=intranet.folder / "nhmodel.crt")
    assert urlopen(f"{base}/liveness", context=trust).status == 200
    for path in ("/app", "/app/ws", "/static/js/bokeh.min.js"):
        with pytest.raises(HTTPError, match="401") as refusal:
            urlopen(base + path, context=trust)
        assert refusal.value.headers["WWW-Authenticate"] == 'Basic realm="nhmodel"'
    login = base64.b64encode("{username}:{password}".format(**LOGIN).encode()).decode()
    headers = {"Authorization": f"Basic {login}", "Accept-Encoding": "gzip"}
    for path, content in (("/static/js/bokeh.min.js", b"Bokeh"), ("/", paper.FREE.encode())):
        answer = urlopen(Request(base + path, headers=headers), context=trust)
        assert content in gzip.decompress(answer.read())


def test_plain_http_is_sent_to_https_before_any_login(intranet):
    connection = HTTPConnection("localhost", intranet.plain_port)
    connection.request("GET", "/nhmodel/app?view=latent")
    answer = connection.getresponse()
    assert (answer.status, answer.headers["Location"]) == (301, "https://localhost/nhmodel/app?view=latent")
