"""The page that a new visitor gets: the menu around her session."""

import gc
import logging
import warnings
from itertools import groupby
from typing import ClassVar

import panel as pn
from bokeh.core.property.validation import validate
from bokeh.document import Document
from bokeh.settings import settings as bokeh_settings
from panel.io.resources import LOCAL_DIST
from panel.theme import Design, Theme

from dashboard.catalogue import ENTRIES
from dashboard.jobs.workers import warm_up
from dashboard.page.session import Session
from dashboard.settings import offered_models, settings
from dashboard.templates import FRAME
from nhmodel.report.parts.wording import DISCLAIMER

# An old link's address may hold a patient's inputs, and this log would keep it.
logging.getLogger("tornado.access").disabled = True
# BokehJS takes a model that came in a patch for one of its own, and its next message defines it anew. That is
# her first entry in a view opened from the menu. The server rightly keeps the model that it has.
warnings.filterwarnings("ignore", "reference already known")
bokeh_settings.perform_document_validation = False  # it would walk every model of every new page
bokeh_settings.perform_error_diagnostics = False  # it would seek a spelling for each name that Panel probes
pn.extension(browser_info=False)

# All is loaded once, here: a page learns of a view's own components only as it loads, and no visitor should
# wait for an import.
offered_models()
for _entry in ENTRIES.values():
    _entry.view_class()

# A full garbage collection stalls every visitor, for half a second in a class. So it skips the libraries, and
# is left to Panel, which runs one when no visitor has gone for this many seconds.
gc.freeze()
gc.set_threshold(20_000, 10, 200)
pn.io.document.GC_DEBOUNCE = 15


class _Unstyled(Design):
    """Panel's usual design would send two stylesheets, whose colours overrule ours in the dark theme."""

    _themes: ClassVar = {"default": Theme, "dark": Theme}


def serve_page(document: Document) -> Session:
    """Fill this document with the view that its address names."""
    # With several processes, Panel would otherwise fetch some stylesheets from the internet.
    document.template_variables["dist_url"] = LOCAL_DIST
    pn.config.design = _Unstyled
    fields = {name: texts[-1].decode(errors="replace") for name, texts in pn.state.session_args.items()}
    with validate(False), document.models.freeze():
        session = Session()
        session.open(fields)
        for root in (session.stage, session):
            root.server_doc(document, title=settings().title, location=False)
    offered = [entry for entry in ENTRIES.values() if entry.offered]
    document.template = FRAME
    document.template_variables.update(
        menu=[(group, list(entries)) for group, entries in groupby(offered, lambda entry: entry.group)],
        embedded=fields.get("embed") in ("1", "true"),
        first_paint=session.pane.heading,
        disclaimer=DISCLAIMER,
    )
    warm_up()
    pn.state.onload(session.ready)
    document.on_session_destroyed(lambda context: session.close())
    return session
