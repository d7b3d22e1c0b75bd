"""A column of fields, in groups. It is one component of plain HTML controls: a widget each is far slower."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import Children

from dashboard.forms.fields import WIDE, FormField
from dashboard.forms.html_form import Status
from dashboard.forms.parameters import Action, File
from dashboard.forms.upload import FileUpload
from dashboard.overrides import Component
from dashboard.templates import asset
from nhmodel.tables.source import Upload


@dataclass(frozen=True)
class Group:
    """Parameter names, or ready-made components, under a heading. A `folded` group opens on a click."""

    title: str
    items: Sequence[Any]
    folded: bool = False

    @property
    def names(self) -> list[str]:
        return [item for item in self.items if isinstance(item, str)]


class Controls(Component):
    """A form in the browser. Its parameters are JSON, which Bokeh passes on without walking it."""

    groups = param.String(doc="Each group, with the look of its fields and the index of its components.")
    states = param.String(doc="What each field shows, and how many of her entries that takes into account.")
    components = Children()

    _esm = asset("form.js")
    _stylesheets: ClassVar = [asset("form.css")]


class Form:
    """The fields of named parameters. One that holds a `Parameterized` shows all of that object's."""

    def __init__(self, groups: Sequence[Group], owner: Any, changed: Callable[[], None]) -> None:
        self._groups, self._owner, self._changed = groups, owner, changed
        self._fields: dict[str, tuple[Any, dict[str, FormField]]] = {}  # with the object that they are of
        self._files: dict[str, _FileField] = {}
        self._uploads = [item for group in groups for item in group.items if isinstance(item, FileUpload)]
        self._entries = 0
        self.statuses: dict[str, Status] = {}  # under each `Action`
        self.meanings: list[tuple[str, str]] = []  # the label and help of the fields on show
        components: list[Any] = []
        self._places: dict[str | int, int] = {}
        for item in (item for group in groups for item in group.items):
            if (component := self._component(item) if isinstance(item, str) else item) is not None:
                self._places[_key(item)] = len(components)
                components.append(pn.panel(component))
        self.layout = Controls(components=components, **WIDE)
        self.layout.on_msg(lambda event: self.enter(**event.data))

    def enter(self, key: str, entry: Any) -> None:
        """Take an entry from the browser. One for a field that has since gone is dropped."""
        self._entries += 1
        if field := self._fields.get(key.partition(".")[0], (None, {}))[1].get(key):
            field.enter(entry)
        else:
            self._changed()

    def clear_refusals(self) -> None:
        """Drop what was typed or uploaded and not taken."""
        for field in self.fields():
            field.clear_refusal()
        for upload in self._uploads:
            upload.__panel__().error = ""

    def sync(self, hidden: Collection[str] = ()) -> None:
        """Show the parameters' present values, options and labels, and hide those named."""
        for file in self._files.values():
            file.sync()
        groups, states, self.meanings = [], {}, []
        for group in self._groups:
            rows: list[dict[str, Any] | int] = []
            for item in (item for item in group.items if _key(item) not in hidden):
                for key, field in self._fields_of(item).items() if isinstance(item, str) else ():
                    rows.append(look := {"key": key} | field.look())
                    self.meanings += [(look["label"], look["help"])] if look["help"] else []
                    states[key] = field.state()
                rows += [self._places[_key(item)]] if _key(item) in self._places else []
            groups.append({"title": group.title, "folded": group.folded, "rows": rows})
        self.layout.update(groups=json.dumps(groups), states=json.dumps([self._entries, states]))

    def fields(self, hidden: Collection[str] = ()) -> Iterator[FormField]:
        for name in (name for group in self._groups for name in group.names if name not in hidden):
            yield from self._fields_of(name).values()

    def _fields_of(self, name: str) -> dict[str, FormField]:
        if name in self._files:
            return {}
        nested = isinstance(self._owner.param[name], param.ClassSelector)
        owner = getattr(self._owner, name) if nested else self._owner
        if name not in self._fields or self._fields[name][0] is not owner:
            keys = {f"{name}.{each}": each for each in parameter_names(owner)} if nested else {name: name}
            fields = {key: FormField(owner, each, self._changed) for key, each in keys.items()}
            self._fields[name] = owner, fields
        return self._fields[name][1]

    def _component(self, name: str) -> Any:
        parameter = self._owner.param[name]
        if isinstance(parameter, File):
            self._files[name] = file = _FileField(self._owner, name)
            self._uploads.append(file.upload)
            return file.upload
        return self.statuses.setdefault(name, Status()) if isinstance(parameter, Action) else None


class _FileField:
    def __init__(self, owner: param.Parameterized, name: str) -> None:
        self._owner, self._name, parameter = owner, name, owner.param[name]
        self.upload = FileUpload(parameter.label, max_bytes=parameter.max_bytes, saved=parameter.saved)
        self.upload.param.watch(self._given, "files")

    def sync(self) -> None:
        if self.upload.files != self._files():
            self.upload.files = self._files()

    def _files(self) -> tuple[Upload, ...]:
        return (file,) if isinstance(file := getattr(self._owner, self._name), Upload) else ()

    def _given(self, event: param.parameterized.Event) -> None:
        if event.new != self._files():
            setattr(self._owner, self._name, next(iter(event.new), None))


def parameter_names(owner: param.Parameterized | None) -> list[str]:
    return [] if owner is None else [name for name in owner.param if name != "name"]


def _key(item: Any) -> str | int:
    return item if isinstance(item, str) else id(item)
