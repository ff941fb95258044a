"""The `cloudenv` command. Each command is one file here and one name in COMMANDS.

A command's file defines a function of the same name, and imports anything heavy inside that
function, so that `--help` starts at once.
"""

import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from cloudenv.cli.terminal import note
from cloudenv.errors import CloudEnvError

COMMANDS: list[str] = ["serve", "replay"]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _describe() -> None:
    """Cheap, repeatable AWS episodes for training and testing cloud agents."""


for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"{__name__}.{_name}"), _name))


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs one command and exits: with 2 and one line on stderr when the input is bad."""
    try:
        app(arguments, prog_name="cloudenv")
    except (CloudEnvError, OSError) as error:
        note(f"error: {_cause(error)}")
        sys.exit(2)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
