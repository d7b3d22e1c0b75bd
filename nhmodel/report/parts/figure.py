"""A chart as SVG, for print and download."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from nhmodel.report.parts import geometry
from nhmodel.report.parts.chart import GREY, Axis, Boxes, Chart, Line, Points

_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^", "x": "x"}
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
}


def chart_svg(chart: Chart, inches: tuple[float, float]) -> str:
    """The plot alone, as an element for a page that gives its title, key and labels."""
    with matplotlib.rc_context(_STYLE):
        svg = _svg(_draw(chart, inches))
    return svg[svg.index("<svg") :]


def chart_file(chart: Chart, labels: Sequence[str]) -> str:
    """A file that stands alone: the plot with its title, key, caption, and `labels` of model and inputs."""
    with matplotlib.rc_context(_STYLE):
        footer = [line for text in (chart.caption, *labels) for line in textwrap.wrap(text, 125)]
        figure = _draw(chart, (7.2, chart.height / 96 + 0.7 + 0.13 * len(footer)))
        figure.suptitle(textwrap.fill(chart.title, 80), x=0.01, ha="left", fontsize=10, fontweight="bold")
        figure.supxlabel("\n".join(footer), x=0.01, ha="left", fontsize=7)
        _key_above(figure, chart, 3)
        return _svg(figure)


def chart_vectors(chart: Chart, footer: str = "") -> dict[str, bytes]:
    """The plot and its key for a manuscript, which gives the title and caption, by suffix: svg and pdf."""
    with matplotlib.rc_context(_STYLE):
        figure = _draw(chart, (5.2 if chart.half else 7.2, chart.height / 96 + 0.4))
        if footer:
            figure.supxlabel(textwrap.fill(_printable(footer), 90), x=0.01, ha="left", fontsize=7)
        _key_above(figure, chart, 3 if chart.half else 4)
        svg = _svg(figure)
        figure.set_layout_engine(None)  # it is laid out already
        figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return {"svg": svg.encode(), "pdf": pdf.getvalue()}


def _key_above(figure: Figure, chart: Chart, columns: int) -> None:
    if keys := geometry.keys(chart):
        handles, texts = [_handle(key) for key in keys], [_printable(key.text) for key in keys]
        figure.axes[0].legend(
            handles, texts, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False
        )


def _draw(chart: Chart, inches: tuple[float, float]) -> Figure:
    figure = Figure(figsize=inches, layout="constrained")
    draw_on(figure.add_subplot(), chart)
    return figure


def draw_on(axes: Axes, chart: Chart) -> None:
    x_span, y_span = geometry.limits(chart)
    axes.set(xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    for side, axis in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        _label(side, axis)
    axes.spines["bottom"].set_visible(not chart.x.hidden)
    axes.spines["left"].set_visible(not chart.y.hidden)
    if (start := geometry.shaded_from(chart, x_span)) is not None:
        axes.axvspan(start, max(x_span), color=GREY, alpha=geometry.SHADE_OPACITY, linewidth=0)
    for mark in chart.marks:
        if isinstance(mark, Line):
            _line(axes, mark)
        elif isinstance(mark, Points):
            _points(axes, mark)
        elif isinstance(mark, Boxes):
            _boxes(axes, mark)
    for note in (*geometry.notes(chart), *geometry.tags(chart, x_span, y_span)):
        axes.text(
            note.x, note.y, _printable(note.text), ha=note.align, va="center", color=note.colour, fontsize=7.5
        )
    axes.set(xlim=x_span, ylim=y_span)


def _label(side: Any, axis: Axis) -> None:
    side.set_visible(not axis.hidden)
    side.set_label_text(_printable(axis.label))
    side.grid(not axis.ticks)
    if axis.log:
        side.set_major_formatter("{x:g}")
        side.set_ticks([], minor=True)
    else:
        side.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    if axis.ticks is not None:
        side.set_ticks(list(axis.ticks), list(map(_printable, axis.ticks.values())))


def _line(axes: Axes, line: Line) -> None:
    if outline := geometry.band(line):
        axes.fill(*outline, color=line.colour, alpha=geometry.BAND_OPACITY, linewidth=0)
    axes.plot(
        *geometry.path(line, line.y), color=line.colour, linestyle=line.dash, linewidth=0.65 * line.width
    )


def _points(axes: Axes, points: Points) -> None:
    x, y = np.broadcast_arrays(np.atleast_1d(points.x), points.y)
    if points.x_interval is not None:
        axes.hlines(y, *points.x_interval, color=points.colour, linewidth=1)
    if points.y_interval is not None:
        axes.vlines(x, *points.y_interval, color=points.colour, linewidth=1)
    face = "none" if points.hollow else points.colour
    axes.plot(x, y, _MARKERS[points.marker], color=points.colour, mfc=face, markersize=0.55 * points.size)


def _boxes(axes: Axes, boxes: Boxes) -> None:
    left, right, bottom, top = geometry.edges(boxes)
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]]).transpose(2, 0, 1)
    colours = geometry.each(boxes.colour, len(left))
    axes.add_collection(PolyCollection(list(corners), facecolors=colours, alpha=boxes.opacity, linewidths=0))


def _handle(key: geometry.Key) -> Any:
    if key.shape == "box":
        return Patch(color=key.colour, alpha=key.opacity, linewidth=0)
    if key.shape in _MARKERS:
        face = "none" if key.hollow else key.colour
        return Line2D([], [], color=key.colour, marker=_MARKERS[key.shape], mfc=face, linestyle="none")
    dash: Any = key.shape
    return Line2D([], [], color=key.colour, linestyle=dash)


def _printable(text: str) -> str:
    """A file's text may hold control characters, which have no glyph and make an SVG file unreadable."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()
