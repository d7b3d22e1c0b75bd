"""A view's inputs as one value: reading them off as a scenario, and setting them all from one."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, ClassVar

import param

from dashboard.forms.form import Group, parameter_names
from dashboard.forms.parameters import File, mark
from dashboard.forms.values import as_text, from_text
from dashboard.settings import PRIVATE
from dashboard.state.fits import OWN, absent
from dashboard.state.scenario import Fields, Scenario
from dashboard.state.workspace import COVARIATE
from nhmodel.errors import InputError
from nhmodel.tables.source import Upload


class Inputs(param.Parameterized):
    """A view owns every one of its inputs. `refused` says, by name, why a field was not taken."""

    personal: ClassVar[bool] = False  # the inputs are a real patient's, so all are private
    unlisted: ClassVar[Sequence[str]] = ()  # inputs that have no control
    derived: ClassVar[Sequence[str]] = ()  # controls that only show another input
    follows: ClassVar[Sequence[str]] = ("model", "cohort")  # inputs that go with her from view to view
    stays: ClassVar[Sequence[str]] = ("model", "cohort")  # inputs that Reset leaves alone

    def __init__(self) -> None:
        super().__init__()
        self.refused: dict[str, str] = {}
        self._seen: dict[str, Any] = {}
        self._stated = False

    def controls(self) -> Sequence[Group]:
        """The inputs, by the names of parameters. Called once."""
        return ()

    def hidden(self) -> set[str]:
        """The inputs that have no effect now."""
        return set()

    def from_files(self) -> set[str]:
        """The inputs that now hold text from an upload, such as a column's name."""
        return set()

    def settle(self) -> None:
        """Bring the inputs that depend on others into line, by `offer` and `is_new`. It never raises."""

    def upgraded(self, fields: Fields) -> Fields:
        """The fields of a link that an earlier release made, by today's names."""
        return fields

    def offer(self, name: str, options: Mapping[str, Any], why: str = "") -> None:
        """Give a menu its options, by label. A value that is not among them gives way, for reason `why`."""
        menu, value, values = self.param[name], getattr(self, name), list(options.values())
        many = isinstance(value, list)
        if unknown := [each for each in (value if many else [value]) if each not in values]:
            usual = menu.default if menu.default in values else next(iter(values), "")
            setattr(self, name, [each for each in value if each in values] if many else usual)
            if many or value != menu.default:
                self.refused[name] = (
                    why or absent(unknown[0]) or f"{menu.label} has no choice {unknown[0][:50]!r} here."
                )
        if menu.names != options or len(menu.objects) != len(values):
            menu.objects = dict(options)

    def is_new(self, name: str, value: Any) -> bool:
        """Whether this has changed, so that what belongs to it starts afresh. A scenario overrules that."""
        new, self._seen[name] = name not in self._seen or self._seen[name] != value, value
        return new and not self._stated

    def texts(self) -> Fields:
        """Every input, also the hidden ones. Defaults are written, so that links outlast a change."""
        texts = {name: as_text(getattr(owner, name)) for name, owner in self._inputs()}
        return texts | {name: mark(getattr(self, name)) for name in self.file_names}

    def scenario(self, view: str, texts: Fields) -> Scenario:
        """A private field leaves a stand-in, so that the address alone never passes for the whole."""
        hidden = self.hidden()
        fields = {name: text for name, text in texts.items() if name not in hidden}
        if self.personal:
            return Scenario(view, {}, fields)
        own = {name for name, text in fields.items() if OWN in text}
        names = own | self.from_files() | self.file_names
        names |= {name for name in fields if own and name.startswith(COVARIATE)}
        private = {name: text for name, text in fields.items() if name in names and text}
        public = {
            name: PRIVATE if name in private else text
            for name, text in fields.items()
            if name in self.param or name not in private
        }
        return Scenario(view, public, private)

    def restore(self, fields: Fields) -> None:
        """Set every input: from `fields`, or else to its default."""
        self.refused, self._seen = {}, {}
        for name, owner in self._inputs():
            if not (name in self.file_names and fields.get(name)):
                _put(owner, name, copy(owner.param[name].default))
        self.apply(fields := self.upgraded(fields))
        known = {name for name, _ in self._inputs()}
        for name in [name for name in fields if name not in known][:5]:
            self.refused[name] = f"This view has no input '{name[:50]}'."

    def apply(self, fields: Fields) -> None:
        """Change some inputs. Those that depend on them follow, unless they are among the fields too."""
        for self._stated in (False, True):
            for name, owner in self._inputs():
                if name in fields:
                    self._take(owner, name, fields[name])
            self.settle()
        self._stated = False

    def among(self, fields: Mapping[str, str], names: Sequence[str]) -> Fields:
        """The fields of those named inputs that this view has."""
        own = {*names} & {*self.input_names}
        return {
            name: text
            for name, text in fields.items()
            if ("covariates" if name.startswith(COVARIATE) else name) in own
        }

    @cached_property
    def groups(self) -> Sequence[Group]:
        return self.controls()

    @cached_property
    def input_names(self) -> list[str]:
        names = [*(name for group in self.groups for name in group.names), *self.unlisted]
        return [n for n in names if n not in self.derived and not isinstance(self.param[n], param.Event)]

    @cached_property
    def file_names(self) -> set[str]:
        return {name for name in self.input_names if isinstance(self.param[name], File)}

    @cached_property
    def _nested_names(self) -> set[str]:
        return {name for name in self.input_names if isinstance(self.param[name], param.ClassSelector)}

    def _inputs(self) -> Iterator[tuple[str, param.Parameterized]]:
        for name in self.input_names:
            if name in self._nested_names:
                inner = getattr(self, name)
                yield from ((each, inner) for each in parameter_names(inner))
            else:
                yield name, self

    def _take(self, owner: param.Parameterized, name: str, text: str) -> None:
        self.refused.pop(name, None)
        parameter = owner.param[name]
        if name in self.file_names:
            if not (text and isinstance(getattr(self, name), Upload)):
                _put(self, name, text or None)
        elif text == PRIVATE and not self.personal:
            self.refused[name] = (
                f"“{parameter.label}” came from a fit or a file, which a link cannot hold. "
                "Load that, and use Copy link rather than the address."
            )
        else:
            try:
                _put(owner, name, from_text(parameter, text))
            except InputError as error:
                self.refused[name] = str(error)


def _put(owner: param.Parameterized, name: str, value: Any) -> None:
    if getattr(owner, name) != value:
        setattr(owner, name, value)
