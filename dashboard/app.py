"""What `panel serve` runs for each visitor."""

import sys
from pathlib import Path

import panel as pn

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # a checkout need not be installed

from dashboard import overrides, stopping
from dashboard.settings import offered_models
from nhmodel.errors import InputError

pn.extension(browser_info=False)  # in each session, or its page loads Tabulator, which no view uses
overrides.install()
stopping.follow_supervisor()
try:
    offered_models()
except InputError as error:  # Panel would answer with a blank page
    pn.pane.Str(f"This server is not set up correctly. {error}").server_doc(pn.state.curdoc, "nhmodel")
else:
    from dashboard.page.frame import serve_page

    serve_page(pn.state.curdoc)
