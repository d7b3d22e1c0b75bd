"""A form whose controls change with the data. As plain HTML, it redraws far faster than widgets would."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import param

from dashboard.forms.fields import WIDE
from dashboard.forms.values import MAX_TEXT
from dashboard.overrides import Component
from dashboard.templates import asset
from nhmodel.report.parts.markup import TEMPLATE_FOLDER


@dataclass(frozen=True, eq=False)
class Control:
    """A menu of `choices` by label, or without them a box of text. `act` gets the choice, or the text.

    `key` stays the same while the control means the same, so that it keeps the focus.
    """

    key: str
    label: str
    act: Callable[[Any], None]
    value: Any = None
    choices: Mapping[str, Any] = field(default_factory=dict)
    help: str = ""


class HtmlForm(Component):
    """Shows HTML that is already escaped, and calls the control whose `data-key` element was used."""

    html = param.String()
    busy = param.Boolean(doc="The form keeps her last entry, dimmed, until its effect is known.")

    _esm = asset("html_form.js")
    _stylesheets: ClassVar = [
        (TEMPLATE_FOLDER / "parts.css").read_text(encoding="utf-8"),
        asset("html_form.css"),
    ]

    def __init__(self, **values: Any) -> None:
        super().__init__(**WIDE, **values)
        self._controls: dict[str, Control] = {}

    def show(self, render: Callable[[Callable[[Control], str]], str]) -> None:
        """`render` gets a function that takes each control into the form, and returns its key."""
        self._controls = {}
        self.html = str(render(self._register))

    def enter(self, key: str, text: str = "") -> None:
        """Do what a visitor's entry asks. One for a control or a choice that has since gone is dropped."""
        if (control := self._controls.get(key)) is None:
            return
        if not control.choices:
            control.act(text[:MAX_TEXT].strip())
        elif text in control.choices:
            control.act(control.choices[text])

    def _register(self, control: Control) -> str:
        self._controls[control.key] = control
        return control.key

    def _handle_msg(self, message: Any) -> None:
        self.enter(message["key"], message["text"])


class Status(HtmlForm):
    """What became of a button's job. It takes no room while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__(visible=False)

    def say(self, html: str) -> None:
        self.update(html=str(html), visible=bool(html))
