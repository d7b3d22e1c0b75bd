"""Every private part of Panel and Bokeh that is replaced: in our components, and in their server."""

import asyncio
import gzip
import mimetypes
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from bokeh.server.views.multi_root_static_handler import MultiRootStaticHandler
from bokeh.server.views.static_handler import StaticHandler
from bokeh.settings import settings as bokeh_settings
from bokeh.util.token import generate_jwt_token, get_session_id, get_token_payload
from panel.custom import JSComponent
from panel.io import server
from panel.io.state import set_curdoc
from tornado.web import StaticFileHandler

_TEXT = {"text/css", "text/javascript", "application/javascript", "image/svg+xml"}
_DAY_SECONDS = 86_400
_LULL_SECONDS = 0.005
_MOST_LULLS_AWAITED = 10
_KEPT_IN_TOKEN = {"cookies": {"user"}, "headers": {"Host"}}  # "user" is the cookie of Panel's own login

_compressor = ThreadPoolExecutor(1)
_panels_page = server.server_html_page_for_session
_panels_answer = server.DocHandler.get
_turn = asyncio.Lock()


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


def install() -> None:
    """Plain `panel serve` has no options for these."""
    server.server_html_page_for_session = _small_page
    server.DocHandler.get = _answer_in_turn
    for handler in (StaticHandler, MultiRootStaticHandler, server.ComponentResourceHandler):
        handler.get = _send_static_file
    for handler in (StaticHandler, MultiRootStaticHandler):
        handler.get_cache_time = _seconds_to_keep


async def _answer_in_turn(self: server.DocHandler, *arguments: Any, **options: Any) -> None:
    """Build one page at a time, and before the next serve those who have theirs.

    Tornado would build the pages of a whole class before it sent the first visitor her scripts.
    """
    async with _turn:
        await _panels_answer(self, *arguments, **options)
        if not self._finished:
            self.finish()
        for _ in range(_MOST_LULLS_AWAITED):
            before = time.thread_time()
            await asyncio.sleep(_LULL_SECONDS)
            if time.thread_time() - before < _LULL_SECONDS / 10:
                break


def _small_page(
    session: Any, resources: Any, *arguments: Any, token: str | None = None, **options: Any
) -> str:
    """The page without WebGL, and with a session token that leaves out the request's cookies and headers.

    The browser sends the token back in a header, beside those cookies, and Tornado drops a request
    whose headers pass 64 kB.
    """
    token = token or session.token
    payload = get_token_payload(token)
    for kind, kept in _KEPT_IN_TOKEN.items():
        payload[kind] = {name: value for name, value in payload.get(kind, {}).items() if name in kept}
    small = generate_jwt_token(
        get_session_id(token),
        secret_key=bokeh_settings.secret_key_bytes(),
        signed="." in token,
        expiration=payload.pop("session_expiry") - int(time.time()),
        extra_payload=payload,
    )
    resources = resources.clone(components=[name for name in resources.components if name != "bokeh-gl"])
    return _panels_page(session, resources, *arguments, token=small, **options)


async def _send_static_file(self: StaticFileHandler, path: str, include_body: bool = True) -> None:
    """Tornado's `get`, but text goes out compressed."""
    self.set_header("Vary", "Accept-Encoding")
    asked = self.request.headers
    compress = "gzip" in asked.get("Accept-Encoding", "") and "Range" not in asked
    if not (compress and include_body and mimetypes.guess_type(path)[0] in _TEXT):
        return await StaticFileHandler.get(self, path, include_body)
    self.path = self.parse_url_path(path)
    self.absolute_path = self.validate_absolute_path(self.root, self.get_absolute_path(self.root, self.path))
    if self.absolute_path is None:  # redirected, or outside every folder that is served
        return None
    self.modified = self.get_modified_time()
    self.set_headers()
    self.set_header("Etag", f"W/{self.compute_etag()}")  # the same content, though not the same bytes
    if self.should_return_304():
        return self.set_status(304)
    self.set_header("Content-Encoding", "gzip")
    return self.write(await asyncio.wrap_future(_compressed(self.absolute_path, self.modified)))


@cache
def _compressed(path: str, modified: object) -> Future[bytes]:
    """Made once for each file, off the event loop, however many visitors are waiting for it."""
    return _compressor.submit(lambda: gzip.compress(Path(path).read_bytes(), compresslevel=6))


def _seconds_to_keep(self: StaticFileHandler, *_: Any) -> int:
    """A library's file is kept for good if its address has a query, which names the version."""
    return self.CACHE_MAX_AGE if self.request.query else _DAY_SECONDS
