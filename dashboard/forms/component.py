"""The base of our components, with every private part of Panel's that they replace."""

from typing import Any

from panel.custom import JSComponent
from panel.io.state import set_curdoc


class Component(JSComponent):
    """Its parameters go to the browser, and only messages come back.

    Panel's upkeep of two-way links, nested models and a busy indicator would be a quarter of a slider move.
    """

    def update(self, **values: Any) -> None:
        """Send those of these values that have changed."""
        for name, value in values.items():
            if getattr(self, name) != value:
                setattr(self, name, value)

    @property
    def _linked_properties(self) -> tuple[str, ...]:
        return ()

    def _update_model(self, events: Any, msg: dict[str, Any], root: Any, model: Any, *rest: Any) -> None:
        if any(name in JSComponent.param or name in model.children for name in events):
            super()._update_model(events, msg, root, model, *rest)
        else:
            model.data.update(**msg)

    def _process_bokeh_event(self, doc: Any, event: Any) -> None:
        with set_curdoc(doc):
            self._process_event(event)

    @classmethod
    def _patch_datamodel_ref(cls, props: Any, ref: str) -> None:
        props.tags = [f"__ref:{ref}"]
