"""The lessons in order, and the guidance that each one gives."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from nhmodel.report.parts.content import Block, Text

TITLES = {
    "size": "1. Size and survival",
    "interval-cancers": "2. Interval cancers",
    "five-or-ten": "3. Five against ten years",
    "carryover": "4. Carryover",
    "immortal-time": "5. Immortal-time bias",
    "hidden-truth": "6. Fit, then reveal the truth",
    "delay-or-remove": "7. Delay or removal",
}


def address(view: str, **inputs: Any) -> str:
    """A link within the dashboard.

    >>> address("therapy", diameter=20.0, carryover=1)
    '?view=therapy&diameter=20&carryover=1'
    """
    texts = {name: f"{value:.12g}" if isinstance(value, float) else value for name, value in inputs.items()}
    return "?" + urlencode({"view": view, **texts})


def scenario_link(view: str, **inputs: Any) -> tuple[str, str]:
    """The link that takes a lesson's inputs to the full view."""
    return "Open this scenario", address(view, **inputs)


def guided(
    lesson: str,
    evidence: Sequence[Block],
    why: str,
    tasks: Sequence[str],
    *links: tuple[str, str],
) -> list[Block]:
    """The evidence, with what to try, why the answer is so, and where to go next.

    The first row of evidence comes before those, so that a projector shows it move with the inputs.
    """
    later = list(TITLES)[list(TITLES).index(lesson) + 1 :]
    onward = [(f"Next: {TITLES[name]}", address("lessons", lesson=name)) for name in later[:1]]
    row = 2 if evidence[0].half else 1
    return [
        *evidence[:row],
        Text("Try this", items=tasks, links=links, half=True),
        Text("Why", [why], links=[("Equations and glossary", address("equations")), *onward], half=True),
        *evidence[row:],
    ]
