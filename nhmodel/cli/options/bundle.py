"""The manuscript bundle of the commands that give one."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nhmodel.cli.output import say
from nhmodel.errors import InputError

BundlePath = Annotated[
    Path | None,
    typer.Option(
        "--bundle",
        help="Also write a .zip for a manuscript: figures, tables, methods and a script to repeat it all.",
        dir_okay=False,
    ),
]
BaselineBy = Annotated[
    str | None,
    typer.Option(
        "--baseline-by",
        help="The column that groups the bundle's baseline table.",
        show_default="detection, or hormone_therapy",
    ),
]


def check_baseline(by: str | None, path: Path | None) -> None:
    if by and not path:
        raise InputError("--baseline-by groups the bundle's baseline table. Give --bundle too.")


def save_bundle(path: Path | None, result: Any, **options: Any) -> None:
    """Write the bundle, if one was asked for. `options` are those of `bundle_bytes`."""
    if path is not None:
        from nhmodel.report.bundle.bundle import bundle

        bundle(result, path, **options)
        say(f"Wrote the bundle {path}.")
