"""`nhmodel-dashboard`: `panel serve` with safe defaults, and the administrator's options."""

import argparse
import os
import socket
import sys
from pathlib import Path

from nhmodel.errors import InputError

_APP = Path(__file__).with_name("app.py")
_LOOPBACK = "127.0.0.1"


def main() -> None:
    own, passed_on = _parser().parse_known_args()
    for name, value in vars(own).items():
        if value is not None and name != "port":
            os.environ[f"NHMODEL_{name.upper()}"] = str(value)
    for library in ("OMP", "OPENBLAS", "MKL"):  # the arrays are small, and visitors share the cores
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    try:
        import dashboard.page.frame  # noqa: F401  (before the first visitor comes, and before the server forks)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)

    from panel.command import main as panel

    from dashboard import overrides, stopping

    overrides.install()
    stopping.pass_sigterm_to_forks()
    sys.argv = ["panel", "serve", str(_APP), *_defaults(own.address, own.port), *passed_on]
    panel()


def _defaults(address: str, port: str) -> list[str]:
    options = ["--address", address, "--port", port, "--index", "app", "--liveness"]
    options += ["--check-unused-sessions", "5000"]
    if "BOKEH_ALLOW_WS_ORIGIN" not in os.environ:
        names = {"localhost", _LOOPBACK} | (
            set() if address == _LOOPBACK else {address, socket.gethostname().lower()}
        )
        options += [f"--allow-websocket-origin={name}:{port}" for name in sorted(names) if ":" not in name]
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nhmodel-dashboard",
        description="Serve the dashboard. Other options, such as --show or --num-procs, go to `panel serve`.",
        allow_abbrev=False,
    )
    switch = argparse.BooleanOptionalAction
    parser.add_argument("--port", default=os.environ.get("PORT", "5006"), help="default: $PORT, or 5006")
    parser.add_argument(
        "--address",
        default=os.environ.get("NHMODEL_ADDRESS", _LOOPBACK),
        help="default: $NHMODEL_ADDRESS, or this machine only",
    )
    parser.add_argument("--title", help="shown at the top of every page")
    parser.add_argument("--models", metavar="FOLDER", help="model files to offer to every visitor")
    parser.add_argument("--uploads", action=switch, help="whether visitors may upload files")
    parser.add_argument("--fitting", action=switch, help="whether visitors may run fits and studies")
    parser.add_argument("--workers", help="fits that run at once; default: one for each core, up to 4")
    parser.add_argument("--queue", help="jobs that may wait; default: 60")
    parser.add_argument("--job-megabytes", help="the memory that one job may hold; default: 2000")
    parser.add_argument(
        "--job-minutes", help="how long a fit or a study may run, other jobs a tenth of it; default: 60"
    )
    return parser


if __name__ == "__main__":
    main()
