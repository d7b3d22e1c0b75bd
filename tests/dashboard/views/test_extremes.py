"""Every input of every view, at each end of its range, gives a report or a message: never a fault."""

import re
from functools import partial

import param
import pytest

from dashboard.catalogue import ENTRIES
from dashboard.charts.layers import layer_columns
from dashboard.forms.values import as_text
from dashboard.jobs import jobs
from dashboard.state.scenario import parsed
from dashboard.state.workspace import Workspace
from nhmodel.colon import compare_models
from nhmodel.errors import InputError
from nhmodel.report.parts.geometry import limits
from tests.dashboard.waiting import InProcess

# Where each view starts: small jobs, and with the inputs showing that it hides at first.
STARTS = {
    "goodness-of-fit": "cohort=gbsg2&model=cahres&strata=size-cuts",
    "fit": "cohort=gbsg2&model=cahres",
    "validation": "without=oxford,stockholm,metabric",
    "therapy": "carryover=1",
    "trials": "carryover=1",
    "forecast-trial": "links=ratio&method=ipp&population=paper",
    "forecast-study": "cohorts=1&patients=200",
    "colon": "two_pathways=0",
    "colon-state-space": "paths=10&iterations=1&repeats=2",
}
# These only make a job larger, so their least value is enough.
EFFORTS = {"cohorts", "patients", "paths", "iterations", "repeats", "women"}


def extremes(parameter):
    if isinstance(parameter, param.Event | param.ListSelector):
        return []
    if isinstance(parameter, param.Selector):
        return list(parameter.objects)
    if isinstance(parameter, param.Boolean):
        return [True, False]
    if isinstance(parameter, param.Number):
        return sorted({*(parameter.bounds or ()), *parameter.get_soft_bounds()} - {None})
    return ["", "0", "1e9", "nan", "<b>"] if isinstance(parameter, param.String) else []


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("slug", ENTRIES)
def test_a_view_at_its_extremes(slug, monkeypatch):
    monkeypatch.setattr(jobs, "Job", InProcess)
    monkeypatch.setattr(
        "dashboard.views.related.colon.comparison.compare_models", partial(compare_models, starts=2)
    )
    view, start = ENTRIES[slug].view_class()(Workspace()), parsed(STARTS.get(slug, ""))
    view.restore(start)
    changes = [{}]
    for name in view.input_names:
        values = extremes(view.param[name])
        changes += [{name: as_text(value)} for value in (values[:1] if name in EFFORTS else values)]
    answered = set()
    for change in changes:
        view.restore(start | change)
        view.pressed = "fit" if slug == "forecast-trial" else ""
        try:
            report = view.report()
        except InputError:
            continue
        answered |= set(change) or {"the start"}
        assert not re.search(r"\b(nan|inf|None)\b", report.answer), change
        for chart in report.charts:
            layer_columns(chart, *limits(chart))
    menus = {
        name
        for name in view.input_names
        if extremes(view.param[name]) and isinstance(view.param[name], param.Selector)
    }
    assert answered >= {"the start", *menus}
