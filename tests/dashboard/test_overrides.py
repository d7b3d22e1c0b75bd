"""Our components' use of Panel's private parts. Those of the server are in browser/test_serving.py."""

import panel as pn
from bokeh.document import Document
from panel.models.esm import DataEvent

from dashboard.forms.form import Controls


def test_values_go_only_to_the_browser_and_messages_come_back_in_their_document():
    controls, document, heard = Controls(), Document(), []
    document.add_root(model := controls.get_root(document))
    assert model.data.tags == [f"__ref:{model.ref['id']}"]  # by which Panel cleans it up

    controls.update(states="new", visible=False, components=[pn.pane.Str("a")])
    assert (model.data.states, model.visible, model.data.components[0].text.count("a&")) == ("new", False, 1)
    model.data.states = "from the browser"
    assert controls.states == "new"

    controls.on_msg(lambda event: heard.append((event.data, pn.state.curdoc)))
    document.callbacks.trigger_event(DataEvent(model, data="entry"))
    assert heard == [("entry", document)]
