"""A visitor makes random edits, view changes, Backs, Resets and reloads. No two scenarios ever mix."""

import random

import param
import pytest
from pandas.util import hash_pandas_object

from dashboard.catalogue import ENTRIES
from dashboard.jobs import jobs
from dashboard.state.scenario import parsed
from dashboard.state.workspace import Workspace
from nhmodel.errors import InputError
from tests.dashboard.waiting import InProcess, go, opened, reloaded

VIEWS = [
    *("survival", "therapy", "latent", "patient", "trials", "parameters", "life", "oxford", "forecast"),
    *("goodness-of-fit", "fit", "validation", "studies", "lessons", "screening", "colon-pathways", "about"),
]
TEXTS = {
    "screens": ["1 2", "0.5 4"],
    "other_sizes": ["", "8"],
    "therapy": ["none", "0-2 3-6", "bad"],
    "first": ["0-3"],
    "second": ["1-8"],
    "so_far": ["0-2", "none"],
    "plan": ["", "7"],
    "assumed_therapy": ["none", "0-5"],
    "horizons": ["3 9"],
    "scans": ["0:10 6:8 12:9", "0:7 8:7.5"],
}
BUTTONS = ("pin", "unpin", "undo", "another")


def edit(session, rng):
    """Use one of the controls on show."""
    view = session.pane.view
    field = rng.choice(list(session.pane.form.fields(view.hidden())))
    look, state = field.look(), field.state()
    if field.kind == "button":
        if field.name in BUTTONS:
            field.enter()
    elif field.kind == "choices":
        field.enter(rng.sample(look["options"], min(2, len(look["options"]))))
    elif field.kind == "menu":
        field.enter(rng.choice(look["options"]))
    elif field.kind == "switch":
        field.enter(not state["on"])
    elif field.kind == "slider":
        value = rng.uniform(look["min"], look["max"])
        whole = isinstance(field.parameter, param.Integer)
        field.enter(round(value) if whole else min(round(value, 2), look["max"]))
    elif field.name.startswith("value_"):
        field.enter(f"{float(state['text']) * 1.02:.5g}")
    else:
        field.enter(rng.choice(TEXTS.get(field.name, ["3"])))


def content(view):
    """All that the view says, and the numbers of its download."""
    try:
        report = view.report()
    except InputError as error:
        return str(error)
    return (
        report.answer,
        report.labels,
        report.inputs,
        report.warnings,
        report.data and (list(data := report.data()), hash_pandas_object(data).tolist()),
    )


def afresh(link):
    fields = parsed(link)
    view = ENTRIES[fields.pop("view")].view_class()(Workspace())
    view.restore(fields)
    assert view.refused == {}
    return view


@pytest.mark.parametrize("seed", range(2))
def test_the_link_gives_what_is_on_screen_and_a_patient_changes_only_in_her_view(seed, monkeypatch):
    monkeypatch.setattr(jobs, "Job", InProcess)
    rng, session, history, patients = random.Random(seed), opened("view=therapy"), [], {}
    for _ in range(120):
        before, step = (
            session.scenario,
            rng.choices(["edit", "go", "back", "reset", "reload"], [10, 5, 2, 1, 1])[0],
        )
        if step == "edit":
            edit(session, rng)
        elif step == "go":
            history.append(f"{session.tab['query']}#{session.tab['private']}")
            go(session, rng.choice(VIEWS))
        elif step == "back" and history:
            session.open(parsed(history.pop()), "back")
        elif step == "reset":
            session.act("reset")
        elif step == "reload":
            session = reloaded(session)
            assert session.scenario == before

        view, scenario = session.pane.view, session.scenario
        assert "could not be computed" not in session.pane.heading
        assert content(afresh(scenario.link)) == (shown := content(view)), (step, scenario.link)
        if session.pane.report:
            assert session.pane.report.answer == shown[0]
        if view.personal:
            details = {
                name: text
                for name, text in view.texts().items()
                if not name.startswith(("model", "carry", "x_"))
            }
            assert step in ("edit", "reset") or details == patients.get(scenario.view, details), step
            assert session.tab["query"] == f"view={scenario.view}"
            patients[scenario.view] = details
