"""The `cloudenv` command. Each command is one file here and one name in COMMANDS.

A command's file defines a function of the same name, and imports anything heavy inside that
function, so that `--help` starts at once.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from cloudenv.cli.options import Plugins
from cloudenv.cli.terminal import reporting_bad_input

COMMANDS = [
    "tasks",
    "run",
    "compare",
    "serve",
    "exec",
    "capture",
    "wait",
    "now",
    "mcp",
    "replay",
    "report",
    "audit",
    "export",
    "schema",
    "transcripts",
]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cloudenv {version('cloudenv')}")
        raise typer.Exit


@app.callback()
def _describe(
    plugin: Plugins = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Cheap, repeatable AWS episodes for training and testing cloud agents."""


for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"{__name__}.{_name}"), _name))


def main(arguments: Sequence[str] | None = None) -> None:
    with reporting_bad_input():
        app(arguments, prog_name="cloudenv")
