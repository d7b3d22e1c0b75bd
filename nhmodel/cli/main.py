"""The entry point. Each command is the `app` of a module that loads only when it is run."""

import io
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import nhmodel
from nhmodel.errors import InputError

_GROUPS = {
    "Ask the model": ("patient", "predict", "therapy", "latent", "trials", "screening"),
    "Work with a cohort": ("import", "assess", "fit", "validate", "population"),
    "Simulate": ("simulate", "study"),
    "Related models": ("oxford", "forecast", "colon"),
}
COMMANDS = {name: group for group, names in _GROUPS.items() for name in names}
_MODULES = {"patient": "visit", "import": "import_cohort"}  # where that is not the command's name


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = dict.fromkeys(COMMANDS)  # their names, to list and to suggest after a typo
        super().__init__(**settings)

    def get_command(self, ctx: Any, name: str) -> Any:
        if name not in COMMANDS:
            return None
        command: Any = typer.main.get_command(import_module(f"nhmodel.cli.{_MODULES.get(name, name)}").app)
        command.name, command.rich_help_panel = name, COMMANDS[name]
        return command


app = typer.Typer(cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits 2 with one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # piped CSV is UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(arguments, prog_name="nhmodel")
    except (InputError, OSError) as error:
        print(f"Error: {_message(error)}", file=sys.stderr)
        sys.exit(2)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be used: {error.strerror}. It is left as it was."
    return str(error)


@app.callback(invoke_without_command=True)
def _root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """A natural history model of breast cancer, for research and teaching. It recommends no treatment.

    Try: nhmodel predict --diameter 20. Each command has its own --help, and nhmodel-dashboard
    serves all this in a browser.

    Results are a table on a terminal and CSV when piped. Labels and messages go to standard error.
    """
    if version:
        print(nhmodel.__version__)
        raise typer.Exit
