"""A report as one self-contained page that prints on A4."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from markupsafe import Markup

from nhmodel.report.parts.chart import Chart
from nhmodel.report.parts.content import Block, Content, Text
from nhmodel.report.parts.figure import chart_svg
from nhmodel.report.parts.markup import TEMPLATES
from nhmodel.report.parts.wording import cell

_PAGE_INCHES = 7.3
_PIXELS_PER_INCH = 135
_POINTS = 8.5  # the size of the text
_LEAST_PERCENT = 84  # to save a second sheet

_LINES_PER_PAGE = 75  # of full-size text
_LETTERS_PER_LINE = 135
_PIXELS_PER_LINE = 21
_LINES_OF_ICONS = 10


def printable_page(report: Content) -> str:
    """It has no script and loads nothing. Folded tables are left out, and folded texts are opened."""
    if report.handout:
        return TEMPLATES.get_template("handout.html").render(report=report.handout)
    blocks = list(_printed(report.blocks))
    scale = _scale_to_fit(report, blocks) if report.shrinks else 1

    def svg(chart: Chart) -> Markup:
        inches = _PAGE_INCHES / (1 + chart.half) / scale, chart.height / _PIXELS_PER_INCH
        return Markup(chart_svg(chart, inches))

    return TEMPLATES.get_template("page.html").render(
        report=report,
        rows=_rows(blocks),
        points=round(_POINTS * scale, 2),
        svg=svg,
    )


def _printed(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Text):
            yield replace(block, folded=False)
        elif isinstance(block, Chart) or not block.folded:
            yield block


def _rows(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Two half blocks share a row, which then stays together at the end of a sheet."""
    row: list[Block] = []
    for block in blocks:
        if row and not (len(row) == 1 and row[0].half and block.half):
            yield row
            row = []
        row.append(block)
    if row:
        yield row


def _scale_to_fit(report: Content, blocks: Sequence[Block]) -> float:
    """The largest scale at which the report's lines, roughly counted, fit on a sheet; or else 1."""
    rows = list(_rows(blocks))
    inputs = "   ".join([*report.labels, *(f"{name}: {text}" for name, text in report.inputs.items())])
    for percent in range(100, _LEAST_PERCENT - 1, -2):
        scale = percent / 100
        letters = _LETTERS_PER_LINE / scale
        lines = 8 + 1.25 * _lines(report.answer.splitlines(), letters / 1.15)
        lines += _lines([inputs, *report.limits], letters)
        lines += _lines(report.warnings, letters) + 0.6 * len(report.warnings)
        lines += sum(max(_lines_of(block, letters / (1 + block.half)) for block in row) for row in rows)
        if lines * scale <= _LINES_PER_PAGE:
            return scale
    return 1


def _lines_of(block: Block, letters: float) -> float:
    if isinstance(block, Chart):
        return 3 + block.height / _PIXELS_PER_LINE + _lines([block.caption], letters)
    if isinstance(block, Text):
        icons = _LINES_OF_ICONS * bool(block.icons)
        return 2 + icons + _lines([*block.paragraphs, *block.items, *block.code.splitlines()], letters)
    cells = zip(*([heading, *column] for heading, column in block.columns.items()), strict=True)
    rows = ["   ".join(map(cell, row)) for row in cells]
    return 2 + _lines([*rows, block.caption], letters) + 0.2 * len(rows)


def _lines(texts: Sequence[str], letters: float) -> float:
    return sum(-(-len(text) // letters) for text in texts)
