"""A report as the numbered parts of a manuscript, ready for any format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nhmodel.report.bundle.references import REFERENCES, Reference
from nhmodel.report.parts.chart import Chart
from nhmodel.report.parts.content import Content, Table, Text
from nhmodel.report.parts.wording import DISCLAIMER, cell

_SIGNS = str.maketrans({"≤": " up to ", ">": " over ", "<": " under "})  # in a file's name


class Sentence(NamedTuple):
    """One of the methods, without its full stop. `cites` are keys of `REFERENCES`."""

    text: str
    cites: Sequence[str] = ()


class Numbered(NamedTuple):
    """A table, with its headings as the first of `rows`; or a figure. `stem` names its files."""

    name: str
    stem: str
    caption: str
    rows: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Manuscript:
    """All text is plain, and on one line. `sections` are the paragraphs under each heading."""

    title: str
    methods: Sequence[Sentence]
    sections: Sequence[tuple[str, Sequence[str]]]
    tables: Sequence[Numbered]
    figures: Sequence[Numbered]

    @classmethod
    def of(cls, report: Content, methods: Sequence[Sentence]) -> "Manuscript":
        about = "; ".join([*report.labels, *(f"{name}: {text}" for name, text in report.inputs.items())])
        sections = [
            ("Results", [report.answer, *report.warnings, f"{about}."]),
            *((b.title, [*b.paragraphs, *b.items]) for b in report.blocks if isinstance(b, Text)),
            ("Limits", [*report.limits, DISCLAIMER]),
        ]
        tables = [block for block in report.blocks if isinstance(block, Table)]
        source = "; ".join(report.labels)
        return cls(
            title=plain(report.question),
            methods=[sentence._replace(text=plain(sentence.text)) for sentence in methods],
            sections=[(plain(title), [*map(plain, texts)]) for title, texts in sections if texts],
            tables=[_numbered("Table", n, table, source) for n, table in enumerate(tables, 1)],
            figures=[_numbered("Figure", n, chart, source) for n, chart in enumerate(report.charts, 1)],
        )

    @property
    def references(self) -> dict[str, Reference]:
        """In the order of their first citation."""
        return {key: REFERENCES[key] for sentence in self.methods for key in sentence.cites}

    @property
    def numbered_methods(self) -> str:
        """The paragraph, citing by number."""
        numbers = {key: str(number) for number, key in enumerate(self.references, 1)}
        return " ".join(
            f"{text} [{', '.join(numbers[key] for key in cites)}]." if cites else f"{text}."
            for text, cites in self.methods
        )

    @property
    def numbered_references(self) -> list[str]:
        return [f"[{number}] {each.text}" for number, each in enumerate(self.references.values(), 1)]


def plain(text: str) -> str:
    """Without the control characters and line breaks that a file's text may hold."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _numbered(kind: str, number: int, block: Table | Chart, source: str) -> Numbered:
    slug = "-".join(re.findall("[a-z0-9]+", block.title.lower().translate(_SIGNS)))[:60].strip("-")
    names = f"{kind} {number}", f"{kind.lower()}-{number:02}-{slug}".strip("-")
    caption = plain(f"{block.title}. {block.caption} {source}.")
    if isinstance(block, Chart):
        return Numbered(*names, caption)
    columns = ([heading, *column] for heading, column in block.columns.items())
    return Numbered(*names, caption, [[plain(cell(x)) for x in row] for row in zip(*columns, strict=True)])
