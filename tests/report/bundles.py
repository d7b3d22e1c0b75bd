"""Running a bundle's script, without the drawing that takes most of its time."""

import runpy
import sys


def without_figures(monkeypatch):
    monkeypatch.setattr("nhmodel.report.parts.figure.chart_vectors", lambda *_: {})
    monkeypatch.setattr("nhmodel.report.parts.page.chart_svg", lambda *_: "")


def run_script(bundle, data, monkeypatch):
    """The script's names. It raises if its numbers are not the bundle's."""
    without_figures(monkeypatch)
    monkeypatch.setattr(sys, "argv", ["reproduce.py", str(data)])
    return runpy.run_path(str(bundle / "reproduce.py"))
