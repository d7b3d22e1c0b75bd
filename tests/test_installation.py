"""Both commands, from a wheel and from a git URL, away from the checkout."""

import os
import subprocess
import sys
import zipfile
from urllib.request import urlopen

import pytest

import run
from tests.browser.driver import ROOT, served
from tests.reference import paper

PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def test_more_is_installed_into_an_environment_that_is_in_use(tmp_path, monkeypatch):
    """As when the tests are run while the dashboard is up, or after activating it."""
    (tmp_path / "bin").mkdir()
    for name in ("python", "pip"):
        (tmp_path / "bin" / name).write_text("in use")
    commands = []
    monkeypatch.setattr(run, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(run, "PYTHON", tmp_path / "bin" / "python")
    monkeypatch.setattr(run, "run", lambda *command: commands.append(command))
    run.install("requirements-dev.txt")
    assert run.PYTHON.read_text() == "in use" and "requirements-dev.txt" in commands[0]


def test_the_wheel_holds_every_file_of_both_packages(tmp_path):
    subprocess.run([*PIP, "wheel", *OFFLINE, "-w", tmp_path, ROOT], check=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    files = (path for package in ("nhmodel", "dashboard") for path in (ROOT / package).rglob("*.*"))
    assert {path.relative_to(ROOT).as_posix() for path in files if path.suffix != ".pyc"} <= packed


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_both_commands_work_from_a_git_url(tmp_path):
    site = tmp_path / "site"
    subprocess.run(
        [*PIP, "install", *OFFLINE, "--no-compile", "--target", site, f"git+{ROOT.as_uri()}"], check=True
    )

    def output(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert output(sys.executable, "-c", "import dashboard; print(dashboard.__file__)").startswith(str(site))
    patient = ["--diameter", "20", "--screens", "1 3 5", "--therapy", "0-5"]
    assert "10.0,0.9279" in output(site / "bin" / "nhmodel", "predict", *patient)
    with served([site / "bin" / "nhmodel-dashboard"], tmp_path, PYTHONPATH=str(site)) as server:
        assert paper.OPENING_ANSWER in urlopen(server.url.removesuffix("app")).read().decode()
