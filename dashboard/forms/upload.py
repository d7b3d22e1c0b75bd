"""The one upload control. A file's bytes stay in this object, in the memory of the visitor's session."""

import base64
from collections.abc import Collection
from typing import Any, ClassVar

import param
from panel.viewable import Viewer

from dashboard.forms.fields import WIDE
from dashboard.overrides import Component
from dashboard.settings import settings
from dashboard.templates import asset
from nhmodel.errors import InputError
from nhmodel.tables.saved import kind_of
from nhmodel.tables.source import MAX_FILE_BYTES, Upload, check_bytes

MAX_FILES = 5

_TAKEN_BY = {
    "study": "Researchers › Simulation studies",
    "trial mapping": "Related models › Forecast: fit a trial, as its saved mapping",
}
_OFF = "The administrator has turned uploads off on this server."


class FileUpload(Viewer):
    """A new file replaces the last; with `multiple`, only one of the same name.

    Setting `files` shows those files, and () empties the control. Of the files that nhmodel saves, it takes
    the kinds in `saved`, and says where the others go.
    """

    files = param.Parameter(default=(), doc="A tuple of `Upload`s.")

    def __init__(
        self, label: str, multiple: bool = False, max_bytes: int = MAX_FILE_BYTES, saved: Collection[str] = ()
    ) -> None:
        super().__init__()
        self._multiple, self._max_bytes, self._saved = multiple, max_bytes, saved
        self._arrived: list[Upload] = []
        self._partial = bytearray()
        self._zone = DropZone(
            title=label, multiple=multiple, closed_because="" if settings().uploads else _OFF
        )
        self._zone.on_msg(lambda event: self.receive(event.data))

    def __panel__(self) -> Component:
        return self._zone

    def receive(self, message: dict[str, Any]) -> None:
        """Act on a message from the browser, which waits for the reply before it sends more."""
        try:
            self._zone.error = ""
            self._act(message)
        except (InputError, KeyError, TypeError, ValueError) as error:  # Bokeh would log the message
            self._arrived, self._partial = [], bytearray()
            self._zone.error = (
                str(error) if isinstance(error, InputError) else "The upload failed. Try again."
            )
        self._zone._send_msg({"go_on": not self._zone.error})

    def _act(self, message: dict[str, Any]) -> None:
        if not settings().uploads:
            raise InputError(_OFF)
        if "remove" in message:
            self.files = tuple(file for file in self.files if file.name != message["remove"])
        elif "announce" in message:
            self._arrived, self._partial = [], bytearray()
            for name, size in message["announce"]:
                self._check(name, size)
            self._others([name for name, _ in message["announce"]])
        elif "chunk" in message:
            name = "".join(filter(str.isprintable, message["name"]))[-200:]
            self._partial += base64.b64decode(message["chunk"])
            self._check(name, len(self._partial))
            if message["ends_file"]:
                self._arrived.append(Upload(name, bytes(self._partial)))
                self._partial = bytearray()
                self._check_kind(self._arrived[-1])
                self._others([file.name for file in self._arrived])
        elif self._arrived:
            arrived, self._arrived = self._arrived, []
            self.files = (*self._others([file.name for file in arrived]), *arrived)

    def _check(self, name: str, size: int) -> None:
        check_bytes(name, size, limit=self._max_bytes)

    def _check_kind(self, file: Upload) -> None:
        if b"{" in file.data[:64] and (kind := kind_of(file.data)) and kind not in self._saved:
            where = _TAKEN_BY.get(kind, "Researchers › Workspace")
            raise InputError(f"{file.name} is a saved {kind}. Load it under {where}.")

    def _others(self, names: list[str]) -> list[Upload]:
        """The files that stay beside these new ones."""
        others = [file for file in self.files if self._multiple and file.name not in names]
        if len(others) + len(names) > (most := MAX_FILES if self._multiple else 1):
            raise InputError(f"This takes at most {most} file{'s' * (most > 1)}.")
        return others

    @param.depends("files", watch=True)
    def _list_files(self) -> None:
        self._zone.listed = [[file.name, len(file.data)] for file in self.files]


class DropZone(Component):
    """Panel's own controls check a size only in the browser, or drop the connection over a large file."""

    title = param.String()
    multiple = param.Boolean()
    closed_because = param.String()
    listed = param.List(doc="Each file's name and size.")
    error = param.String()

    _esm = asset("upload.js")
    _stylesheets: ClassVar = [asset("upload.css")]

    def __init__(self, **values: Any) -> None:
        super().__init__(**WIDE, **values)
