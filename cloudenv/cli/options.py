"""Arguments and options that several commands share."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cloudenv import plugins
from cloudenv.errors import CloudEnvError
from cloudenv.models import RewardMode, Split, View


def _load(given: list[str] | None) -> None:
    plugins.load(given or ())


def clock_to_follow(start_time: str) -> Callable[[], float] | None:
    """An account that starts at the present keeps up with it."""
    return time.time if start_time == "now" else None


def require_program(name: str) -> None:
    if shutil.which(name) is None:
        raise CloudEnvError(f"Cannot run {name}: there is no such command, or it is not executable.")


Command = Annotated[list[str], Argument(metavar="-- COMMAND...", help="A program and its arguments.")]
Tasks = Annotated[
    list[str],
    Argument(metavar="TASK...", help="Ids, task files, all, generated, or a difficulty.", show_default=False),
]
Seed = Annotated[int, Option("--seed", min=0, help="The first seed.")]
Seeds = Annotated[int, Option("--seeds", min=1, help="How many seeds of each task.")]
SplitOption = Annotated[Split, Option("--split", help="Which generated tasks.")]
ViewOption = Annotated[
    View | None,
    Option(
        "--view",
        help="Blind hides the graph, the fleet and the violations.",
        show_default="full; blind for an incident or a bill",
    ),
]
RewardOption = Annotated[
    RewardMode | None,
    Option(
        "--reward-mode",
        help="How steps are rewarded.",
        show_default="shaped; final for an incident or a bill",
    ),
]
MaxSteps = Annotated[int | None, Option("--max-steps", min=1, help="In place of each task's own limit.")]
Isolate = Annotated[
    bool, Option("--isolate", help="Give it a network with only the episode in it. Needs Linux.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
OneTask = Annotated[str, Argument(metavar="TASK", help="An id or a task file.", show_default=False)]
OneSeed = Annotated[int, Option("--seed", min=0, help="The task's seed.")]
StartTime = Annotated[
    str,
    Option(
        "--start-time",
        help="When the account's clock starts, in ISO 8601. With now, it keeps up with the host's.",
    ),
]
Plugins = Annotated[
    list[str] | None,
    Option(
        "--plugin",
        metavar="MODULE_OR_FILE",
        callback=_load,
        help="Loads your own checks. Repeat it for more.",
    ),
]
TraceFile = Annotated[Path | None, Option("--out", metavar="FILE", help="Save the episode as a trace.")]
