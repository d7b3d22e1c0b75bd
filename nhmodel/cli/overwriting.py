"""Which files a command may replace. All of it is settled before any work is done."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from nhmodel.errors import InputError
from nhmodel.tables.replacing import check_writable, is_stream

Force = Annotated[
    bool,
    typer.Option("--force", help="Replace a file that may hold real data, or that nhmodel did not write."),
]

# The first columns of the tables that can always be derived again.
_DERIVED_TABLES = {
    "spell table": ["id", "start", "stop", "event"],
    "problem table": ["table", "row", "id", "column", "value", "reason", "action"],
    "baseline table": ["Characteristic"],
}


def check_outputs(
    outputs: Mapping[str, Path | None], inputs: Sequence[str | Path | None], force: bool
) -> None:
    """Refuse an output that cannot be written, or that would lose a file.

    `outputs` are by kind: "report", "bundle", "checkpoint", a name that ends in "table", or a
    `FileKind.name`.
    A result replaces an earlier one of its kind, and a table replaces a synthetic one. Nothing replaces an
    input or a file of another kind, and anything else takes `force`.
    """
    taken = [Path(name) for name in inputs if name]
    for kind, path in outputs.items():
        if path is None:
            continue
        if not path.parent.is_dir():
            raise InputError(f"The folder of {path} does not exist. Make it, or name another file.")
        if not is_stream(path) and any(_same_file(path, other) for other in taken):
            raise InputError(
                f"Writing {path} would overwrite another file of this command. Use another name."
            )
        taken.append(path)
        if kind != "checkpoint":  # which is only added to, and refuses any other file itself
            _check_name(path, kind)
            if path.is_file() and path.stat().st_size:
                _check_replaceable(path, kind, force)
        check_writable(path)


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _check_name(path: Path, kind: str) -> None:
    from nhmodel.tables.formats import check_html_name, check_json_name, checked_suffix

    if kind.endswith("table"):
        checked_suffix(path)
    elif kind == "report":
        check_html_name(path)
    elif kind == "bundle":
        from nhmodel.report.bundle.bundle import check_zip_name

        check_zip_name(path)
    else:
        check_json_name(path)


def _check_replaceable(path: Path, kind: str, force: bool) -> None:
    found = _kind_found(path)
    if found not in (None, kind):
        raise InputError(f"{path} is a {found} file, which a {kind} does not replace. Use another name.")
    if found or force or _is_derived(path, kind) or (kind.endswith("table") and _is_synthetic(path)):
        return
    reason = "is not marked as synthetic" if kind.endswith("table") else f"is not a {kind} from nhmodel"
    raise InputError(f"{path} exists, and {reason}. Use another name, or --force to replace it.")


def _kind_found(path: Path) -> str | None:
    from nhmodel.tables.saved import kind_of, read_saved

    if zipfile.is_zipfile(path):
        from nhmodel.report.bundle.bundle import MARK

        return "bundle" if path.read_bytes().endswith(MARK) else None  # a zip file ends in its comment
    content = read_saved(path)
    is_report = content.lstrip().startswith(b"<!DOCTYPE html>") and b"recommends no treatment" in content
    return "report" if is_report else kind_of(content)


def _is_derived(path: Path, kind: str) -> bool:
    from nhmodel.tables.writing import written_headers

    if not (first := _DERIVED_TABLES.get(kind)):
        return False
    return [name.removesuffix(" (synthetic cohort)") for name in written_headers(path)[: len(first)]] == first


def _is_synthetic(path: Path) -> bool:
    """Whether every row of every sheet says so."""
    from nhmodel.tables.reading import read_tables

    try:
        return all(
            (column := table.find("synthetic")) and (table.codes(column).values == 1).all()
            for table in read_tables(path)
        )
    except InputError:
        return False
