"""One visitor's page: which view is open, its address, and what her clicks do."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

import panel as pn
import param

from dashboard.catalogue import ENTRIES, OPENING
from dashboard.forms.parameters import Action
from dashboard.jobs.workers import unexpected
from dashboard.overrides import Component
from dashboard.page.downloads import Download
from dashboard.page.view import View
from dashboard.page.view_pane import ViewPane
from dashboard.state.fits import KINDS
from dashboard.state.scenario import Fields, Scenario, parsed, with_edits, written
from dashboard.state.workspace import Workspace
from dashboard.templates import asset
from nhmodel.errors import InputError
from nhmodel.tables.source import Upload

Arrival = Literal["link", "back", "reload"]

_FRAME_FIELDS = ("view", "embed", "theme")
_CHOICES = ("model", "cohort")  # which Back leaves as they are
_POLL_MILLISECONDS = 60


class Session(Component):
    """Its script ties it to the page's menu, address, storage and buttons. Views are built when first opened.

    `scenario` is the one on show. `tab` is what the address, its entry in the history and the tab's storage
    are to hold.
    """

    tab_json = param.String(doc="`tab` as text, which Bokeh passes on without walking it.")
    saved = param.String(doc="The rest of the tab's storage, which seldom changes.")

    _esm = asset("frame.js")

    def __init__(self) -> None:
        super().__init__(margin=0, height=0)
        self.workspace = Workspace(self._changed)
        self.stage = pn.Column(sizing_mode="stretch_width")
        self.panes: dict[str, ViewPane] = {}
        self.pane: ViewPane
        self.scenario: Scenario
        self.tab: dict[str, Any]
        self._passed_on: Fields = {}
        self._counts = {"opened": 0, "entries": 0}
        self._early: list[Any] | None = []
        self._busy = self._polling = False

    def open(self, fields: Mapping[str, str], how: Arrival = "link", problems: tuple[str, ...] = ()) -> None:
        """Open the view that a link names. A link with inputs sets them all; one without keeps hers."""
        fields = with_edits(fields)
        slug = fields.get("view", OPENING)
        if slug not in ENTRIES or not ENTRIES[slug].offered:
            reason = "is turned off on this server" if slug in ENTRIES else "does not exist"
            slug, fields, problems = OPENING, {}, (*problems, f"The view {slug[:50]!r} {reason}.")
        with self._then_draw():
            if slug not in self.panes:
                view = ENTRIES[slug].view_class()(self.workspace)
                view.param.watch(self._changed, list(view.param), precedence=1)
                self.panes[slug] = ViewPane(view, slug, self._changed)
            self.pane = self.panes[slug]
            self.pane.form.clear_refusals()
            inputs = {name: text for name, text in fields.items() if name not in _FRAME_FIELDS}
            view = self.pane.view
            refusals = (
                self._take(view, inputs, how) if inputs and how != "back" else self._return(view, inputs)
            )
            view.pressed, view.notice = "", " ".join([*problems, *refusals])
            self._counts["opened"] += 1
        if self.stage.objects != [layout := self.pane.__panel__()]:
            self.stage.objects = [layout]

    def act(self, action: str) -> None:
        """Do what a button of the open view asks."""
        pane, jobs = self.pane, self.workspace.jobs
        with self._then_draw():
            if action == "cancel" and pane.waiting:
                jobs.cancel(pane.waiting.job)
            elif action == "retry":
                jobs.forget_failures()
                pane.view.pressed = next((name for name, error in pane.view.outcomes.items() if error), "")
            elif action == "reset":
                jobs.forget_failures()
                pane.form.clear_refusals()
                pane.view.pressed = pane.view.notice = ""
                failed, before = pane.error, self.scenario.fields
                pane.view.reset()
                if failed:  # the cause may be the model or the cohort
                    pane.draw()
                    unchanged = pane.view.scenario("", pane.view.texts()).fields == before
                    if pane.error or (pane.waiting and unchanged):
                        pane.view.reset(wholly=True)

    def ready(self) -> None:
        """Her browser has drawn the page. Panel would drop a redraw made before that."""
        early, self._early = self._early or [], None
        for message in early:
            self._handle_msg(message)
        self._poll_later()

    def close(self) -> None:
        """She has left: end her jobs."""
        self._busy, self.pane.waiting = True, None
        self.workspace.jobs.close()

    def _take(self, view: View, inputs: Fields, how: Arrival) -> list[str]:
        """Set a link's scenario. A link that names no model or cohort leaves hers."""
        following = self.workspace.following
        view.restore(view.among(view.takes(following), _CHOICES) | inputs)
        usual = {name: view.param[name].default for name in _CHOICES if name in view.param}
        self._passed_on = view.passes_on(view.texts()) if how == "reload" else usual | following
        return ["Part of this link was not used.", *view.refused.values()] if view.refused else []

    def _return(self, view: View, inputs: Fields) -> list[str]:
        """Show the view as she left it, or as Back finds it, with what she has chosen since."""
        last, since = self.workspace.inputs.get(self.pane.slug, {}), view.takes(self.workspace.following)
        if inputs:
            last = inputs | {name: last.get(name, "") for name in view.file_names}
            since = {name: text for name, text in since.items() if name in (*_CHOICES, *view.unlisted)}
        if view.personal:
            handed = self.workspace.handed
            since |= {name: handed.pop(name) for name in view.among(handed, view.input_names)}
        view.restore(last)
        if since:
            view.apply(since)
        passed_on = view.passes_on(view.texts())
        self._passed_on = view.among(passed_on, _CHOICES) if inputs else passed_on
        return [view.refused[kind.input] for kind in KINDS.values() if kind.input in view.refused]

    def _changed(self, *events: param.parameterized.Event) -> None:
        if self._busy:
            return
        with self._then_draw():
            view = self.pane.view
            for event in (event for event in events if event.obj is view):
                parameter = view.param[event.name]
                view.pressed, view.notice = event.name if isinstance(parameter, Action) else "", ""
                if isinstance(parameter, param.Event):
                    self.workspace.jobs.forget_failures()
                if isinstance(parameter, param.Event) and not isinstance(parameter, Action):
                    self.pane.form.clear_refusals()

    @contextmanager
    def _then_draw(self) -> Iterator[None]:
        self._busy = True
        try:
            with pn.io.hold():
                yield
                self.pane.draw()
                self.workspace.jobs.stop_unwanted()
                self._record()
        finally:
            self._busy = False
        self._poll_later()

    def _record(self) -> None:
        """Read the scenario off the view, once, for the address, the tab and the views to come."""
        view, workspace = self.pane.view, self.workspace
        workspace.inputs[self.pane.slug] = texts = view.texts()
        before, self._passed_on = self._passed_on, view.passes_on(texts)
        changes = {name: text for name, text in self._passed_on.items() if before.get(name) != text}
        workspace.follow(self._passed_on | changes if "model" in changes else changes)
        self.scenario = view.scenario(self.pane.slug, texts)
        files = (getattr(pane.view, name) for pane in self.panes.values() for name in pane.view.file_names)
        self.tab = self._counts | {
            "query": self.scenario.query,
            "private": "" if view.personal else written(self.scenario.private),  # Back finds no last patient
            "inputs": json.dumps(workspace.inputs),
            "uploads": workspace.imports.has_own_files or any(isinstance(file, Upload) for file in files),
        }
        self.update(tab_json=json.dumps(self.tab), saved=workspace.saved())

    def _poll_later(self) -> None:
        if self.pane.waiting and self._early is None and not self._polling:
            self._polling = True
            pn.state.curdoc.add_timeout_callback(self._poll, _POLL_MILLISECONDS)

    def _poll(self) -> None:
        """Redraw while the open view waits for a job, each time that the job has news."""
        self._polling = False
        if self.pane.waiting and self.pane.waiting.has_news:
            self._changed()
        self._poll_later()

    def _handle_msg(self, message: Mapping[str, Any]) -> None:
        if self._early is not None:
            self._early.append(message)
        elif "open" in message:
            problems = self.workspace.resume(*message["stored"]) if "stored" in message else []
            self._counts["entries"] += bool(message.get("push"))
            self.open(parsed(message["open"]), message.get("how", "link"), tuple(problems))
        elif "leave" in message:
            self.close()
        elif message["action"] == "link":
            self._send_msg(self._link())
        elif message["action"].startswith("download:"):
            for download in self.pane.downloads:
                if message["action"] == f"download:{download.file_name}":
                    pn.state.execute(partial(self._deliver, download))
        else:
            self.act(message["action"])

    def _link(self) -> dict[str, str]:
        if self.pane.error:
            return {"message": "No link was copied, since the page shows no result."}
        words = "The link is copied."
        if self.pane.view.personal:
            words += " It holds this patient's details, so send it only to those who may see them."
        if beyond := self.pane.view.beyond_link():
            words += f" It cannot hold {' or '.join(beyond)}."
        return {"link": self.scenario.link, "message": words}

    async def _deliver(self, download: Download) -> None:
        try:
            self._send_msg({"name": download.file_name, "content": await asyncio.to_thread(download.make)})
        except Exception as error:
            self._send_msg({"message": str(error if isinstance(error, InputError) else unexpected(error))})
