"""A report's parts in the page."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import param
from panel.custom import Children

from dashboard.charts.drawing import drawing
from dashboard.overrides import Component
from dashboard.templates import asset
from nhmodel.report.parts.chart import Chart
from nhmodel.report.parts.content import Block, Table
from nhmodel.report.parts.markup import TEMPLATE_FOLDER, parts

Section = list[Any]  # its class, the HTML above its plot, that plot's index or -1, and the HTML below

_RENDERED: WeakKeyDictionary[Chart | Table, tuple[str, str, str]] = WeakKeyDictionary()


class Sheet(Component):
    """Sections of HTML, some of them around a plot. The browser redraws only those that change."""

    sections = param.List()
    charts = param.List(doc="The `drawing` of each chart.")
    moving = param.String("[]", doc="JSON: the sections and the charts that now differ from those, by index.")
    plots = Children(doc="Ready-made plots, for a sheet with no charts.")
    stale = param.Boolean(doc="Dims the sections while their successors are computed.")

    _esm = asset("plot.js") + asset("sheet.js")
    _stylesheets: ClassVar = [(TEMPLATE_FOLDER / "parts.css").read_text(encoding="utf-8"), asset("sheet.css")]

    def __init__(self, area: str) -> None:
        super().__init__(sizing_mode="stretch_width", margin=(0, 0, 20, 0), styles={"grid-area": area})
        self.shown: list[Section] = []
        self._moving: dict[str, Any] = {}

    def show(self, items: Sequence[Block | str]) -> None:
        """Show blocks, and HTML that is already escaped.

        All travel again only when the number of charts changes, or one comes to rest while another moves.
        """
        sections: list[Section] = []
        charts: list[str] = []
        for item in items:
            above, chart, below = _rendered(item)
            width = "" if isinstance(item, str) or not item.half else "half"
            sections.append([width, above, len(charts) if chart else -1, below])
            charts += [chart] if chart else []
        self.shown, before, self._moving = sections, self._moving, _changes(self.charts, charts)
        resting = before.items() & self._moving.items()
        if not self.sections or len(charts) != len(self.charts) or 0 < len(resting) < len(self._moving):
            self._moving = {}
            self.update(sections=sections, charts=charts)
        moving = [_changes(self.sections, sections) | {"length": len(sections)}, self._moving]
        self.update(moving=json.dumps(moving), stale=False)


def _changes(old: Sequence[Any], new: Sequence[Any]) -> dict[str, Any]:
    return {str(index): item for index, item in enumerate(new) if index >= len(old) or item != old[index]}


def _rendered(item: Block | str) -> tuple[str, str, str]:
    """The HTML above, the drawing, and the HTML below. They are kept as long as their chart or table."""
    if not isinstance(item, Chart | Table):
        return str(item if isinstance(item, str) else parts.text(item)), "", ""
    if item not in _RENDERED:
        _RENDERED[item] = (
            (str(parts.chart_head(item)), drawing(item), str(parts.caption(item.caption)))
            if isinstance(item, Chart)
            else (str(parts.table(item)), "", "")
        )
    return _RENDERED[item]
