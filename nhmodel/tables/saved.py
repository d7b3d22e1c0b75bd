"""The JSON files that nhmodel saves: their kinds, their format numbers, and the one path that opens them."""

import json
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, is_dataclass
from dataclasses import fields as dataclass_fields
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import TypeAdapter, ValidationError

from nhmodel.errors import InputError
from nhmodel.tables.formats import check_json_name
from nhmodel.tables.replacing import write_file

Fields = dict[str, Any]

# A file is of the first kind of which it has a field. A mapping, which people also write, needs none.
_TELLING_FIELDS = {
    "study": ("scenarios",),
    "model": ("parameters",),
    "refitted Oxford model": ("kappa",),
    "parameter set": ("links",),
    "trial mapping": ("scans", "survival"),
    "mapping": ("rules", "tables", "patients", "visits", "dispensings", "deaths", "diameter_mm"),
}
MAX_BYTES = 50_000_000  # of any kind

_UNKNOWN_FIELD = ("extra_forbidden", "unexpected_keyword_argument")


def kind_of(content: bytes | str) -> str | None:
    """The `FileKind.name` of a saved file, in any format and sound or not. None for any other content.

    >>> kind_of(b'{"format": 1, "links": []}'), kind_of(b"id,diameter_mm")
    ('parameter set', None)
    """
    try:
        fields = json.loads(content) if len(content) <= MAX_BYTES else None
    except (ValueError, RecursionError):
        return None
    return _kind_of(fields) if isinstance(fields, dict) and "format" in fields else None


def read_saved(path: Path) -> bytes:
    """A file's content, cut off just past the most that any kind holds."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size or MAX_BYTES, MAX_BYTES) + 1)


@dataclass(frozen=True)
class FileKind:
    """One kind of saved file. Every such file has the field `needs`, unless that is empty.

    The first of `migrations` turns the fields of format 1 into those of format 2, and so on.
    """

    name: str
    needs: str
    max_bytes: int
    migrations: tuple[Callable[[Fields], Fields], ...] = ()

    @property
    def format(self) -> int:
        return 1 + len(self.migrations)

    def opened(self, content: bytes | str, file_name: str) -> Fields:
        """The fields of a file of this kind, in today's format and without the format number."""
        refusal = f"{file_name} is not a {self.name} file"
        if len(content) > self.max_bytes:
            self._refuse_other(kind_of(content), file_name)
            raise InputError(f"{refusal}: it is over {self.max_bytes / 1e6:g} MB.")
        try:
            fields = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{refusal}, or is damaged: it is not JSON ({error}).") from None
        if not isinstance(fields, dict) or "format" not in fields:
            raise InputError(f"{refusal}: it lacks a format number.")
        self._refuse_other(_kind_of(fields), file_name)
        if self.needs and self.needs not in fields:
            raise InputError(f"{refusal}: it has no {self.needs}.")
        return self.migrated(fields, file_name)

    def migrated(self, fields: Fields, file_name: str) -> Fields:
        """These fields, taken from the format that they state to today's, without the format number."""
        fields = dict(fields)
        found = fields.pop("format", None)
        known = [number for number in range(1, self.format + 1) if found in (number, str(number))]
        if not known:
            raise InputError(
                f"{file_name} has format {found!r}; this nhmodel reads {self.name} files up to format "
                f"{self.format}. Upgrade it."
            )
        try:
            for migration in self.migrations[known[0] - 1 :]:
                fields = migration(fields)
        except (LookupError, TypeError, AttributeError, ValueError) as error:  # the fields are unchecked
            fault = f"It has no {error}." if isinstance(error, KeyError) else f"It is not in format {found}."
            raise InputError(f"{file_name} is a damaged {self.name} file. {fault}") from error
        return fields

    def _refuse_other(self, kind: str | None, file_name: str) -> None:
        if kind not in (None, self.name):
            raise InputError(f"{file_name} is a {kind} file, not a {self.name} file. Choose another file.")


class Savable:
    """A dataclass or a pydantic model that is saved as a file of one kind. It holds no patient rows.

    A dataclass's field that is itself `Savable` has its own format number, and its own migrations.
    """

    file_kind: ClassVar[FileKind]
    json_layout: ClassVar[dict[str, Any]] = {"indent": 2}

    @classmethod
    def from_json(cls, content: bytes | str, file_name: str = "The file") -> Self:
        """Open a file's content, in today's format or an earlier one."""
        fields = cls.file_kind.opened(content, file_name)
        for name, kind in _nested(cls).items():
            if isinstance(fields.get(name), dict):
                fields[name] = kind.migrated(fields[name], f"The {kind.name} in {file_name}")
        try:
            return _schema(cls).validate_python(fields, extra="forbid")
        except ValidationError as error:
            raise InputError(
                f"{file_name} is a damaged {cls.file_kind.name} file. {described(error)}"
            ) from None

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.from_json(read_saved(path), path.name)

    @classmethod
    def named(cls, source: str | Path, shipped: Collection[str], folder: Path) -> Self:
        """Open one of the `shipped` files in `folder` by its name, or any other file by its path."""
        if source in shipped:
            return _shipped(cls, folder / f"{source}.json")
        if not Path(source).is_file():
            kind, names = cls.file_kind.name, ", ".join(shipped)
            raise InputError(f"There is no {kind} '{source}'. Give {names} or a {kind} file's path.")
        return cls.load(Path(source))

    def file_fields(self: Any) -> Fields:
        """What the file holds, beside its format number."""
        if not is_dataclass(type(self)):
            return self.model_dump(mode="json")
        return asdict(self) | {name: getattr(self, name)._numbered() for name in _nested(type(self))}

    def to_json(self) -> str:
        return json.dumps(self._numbered(), ensure_ascii=False, **self.json_layout) + "\n"

    def save(self, path: str | Path) -> None:
        """Write the file. One that is there is replaced only once the new one is whole."""
        check_json_name(path)
        write_file(path, self.to_json())

    def _numbered(self) -> Fields:
        return {"format": self.file_kind.format, **self.file_fields()}


def described(error: ValidationError) -> str:
    """The first few problems, each after the name of its field."""
    return "; ".join(
        f"{'.'.join(map(str, item['loc']))}: ".lstrip(": ")
        + ("no such setting" if item["type"] in _UNKNOWN_FIELD else item["msg"].removeprefix("Value error, "))
        for item in error.errors()[:5]
    )


def _kind_of(fields: Fields) -> str | None:
    return next((kind for kind, names in _TELLING_FIELDS.items() if fields.keys() & names), None)


def _nested(cls: type) -> dict[str, FileKind]:
    types = {field.name: field.type for field in dataclass_fields(cls)} if is_dataclass(cls) else {}
    return {name: t.file_kind for name, t in types.items() if isinstance(t, type) and issubclass(t, Savable)}


_schema: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
_shipped: Callable[[type, Path], Any] = cache(lambda kind, path: kind.load(path))
