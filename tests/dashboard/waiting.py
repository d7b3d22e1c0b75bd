"""Using a session without a browser."""

import pickle
from concurrent.futures import Future, wait
from functools import lru_cache

from dashboard.page.session import Session
from dashboard.state.scenario import parsed
from nhmodel.errors import InputError


class InProcess:
    """A job that has ended by the time it is made. The same job is not run twice."""

    def __init__(self, function, arguments, *_, **__):
        self.future = _ended(function, pickle.dumps(arguments))


@lru_cache(32)
def _ended(function, pickled_arguments):
    future = Future()
    try:
        future.set_result(function(*pickle.loads(pickled_arguments)))
    except InputError as error:
        future.set_exception(error)
    return future


def opened(link):
    """A new visitor who follows this link."""
    session = Session()
    session._poll_later = lambda: None  # `shown` does the waiting
    session.open(parsed(link))
    session.ready()
    return session


def reloaded(session):
    """A new session, given only what the browser keeps: the address, its entry's state, and the storage."""
    tab, again = session.tab, opened(session.tab["query"])
    link = f"{tab['query']}#{tab['private']}"
    again._handle_msg({"open": link, "how": "reload", "stored": [tab["inputs"], session.saved]})
    session.close()
    return again


def go(session, slug):
    """Open a view from the menu."""
    session.open({"view": slug})
    return session.pane.view


def enter(session, name, text):
    """Type in the box of this input."""
    next(field for field in session.pane.form.fields() if field.name == name).enter(str(text))


def downloaded(session, label):
    return next(each for each in session.pane.downloads if label in (each.label, each.file_name)).make()


def shown(session):
    """The answer with its notice and warnings, or the error in its place."""
    while session.pane.waiting:
        wait([session.pane.waiting.job.future])
        session.act("redraw")
    warnings = [above for _, above, *_ in session.pane.results.shown if 'class="warnings"' in above]
    return " ".join([session.pane.summary.shown[0][1], *warnings])


def reported(session, **fields):
    """The report, after following a link with these fields, which must be accepted in full."""
    if fields:
        session.open({name: str(value) for name, value in fields.items()})
    shown(session)
    assert not session.pane.view.notice
    return session.pane.view.report()
