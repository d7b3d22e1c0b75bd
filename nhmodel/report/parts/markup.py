"""A report's parts as HTML. Every text is escaped.

The cells of tables and icon arrays are joined here, since a template is too slow for them behind a slider.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

import nhmodel
from nhmodel.report.parts import geometry
from nhmodel.report.parts.icons import IconArray
from nhmodel.report.parts.wording import DISCLAIMER, cell

TEMPLATE_FOLDER = Path(__file__).with_name("templates")

_SHORT = 24  # letters in a cell that stays on one line
_PROSE = 80  # letters in a cell that needs a wide column
_ICON_WIDTH, _ICON_HEIGHT = 10, 12


def _table_rows(columns: Mapping[str, Sequence[Any]]) -> Markup:
    rows = []
    for row in zip(*columns.values(), strict=True):
        name, *rest = map(cell, row)
        heading = f'<th scope="row"{_width(name)}>{escape(name)}</th>'
        rows.append(f"<tr>{heading}{''.join(map(_data_cell, rest))}</tr>")
    return Markup("\n".join(rows))


def _data_cell(text: str) -> str:
    """On a narrow screen a figure's range or error may drop to a line of its own, but never breaks within."""
    figure, mark, spread = escape(text, quote=False).partition(" (" if " (" in text else " ±")
    if mark and len(text) <= _SHORT:
        return f"<td class=ranged>{figure} <span>{mark[1]}{spread}</span></td>"
    return f"<td{_width(text)}>{figure}{mark}{spread}</td>"


def _width(text: str) -> str:
    """The class that keeps a column of text from being squeezed to a word a line."""
    if len(text) > _SHORT:
        return ' class="long prose"' if len(text) > _PROSE else " class=long"
    return " class=words" if text.count(" ") > 1 else ""


def _icon_rows(array: IconArray) -> Markup:
    runs = []
    for group, row, first, length in array.runs():
        icons = _icon_run(group.style, first, length)
        runs.append(
            f'<g color="{escape(group.colour)}" transform="translate(0 {_ICON_HEIGHT * row})">{icons}</g>'
        )
    return Markup("".join(runs))


@cache
def _icon_run(style: str, first: int, length: int) -> str:
    columns = range(first, first + length)
    return "".join(f'<use href="#{escape(style)}" x="{_ICON_WIDTH * column}"/>' for column in columns)


def _footer() -> str:
    return f"nhmodel {nhmodel.__version__}, {date.today()}. {DISCLAIMER}"


TEMPLATES = Environment(
    loader=FileSystemLoader(TEMPLATE_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.globals |= {
    "keys": geometry.keys,
    "table_rows": _table_rows,
    "icon_rows": _icon_rows,
    "footer": _footer,
}

parts: Any = TEMPLATES.get_template("parts.html").module  # each macro is a function that returns HTML
