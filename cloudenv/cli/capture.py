"""`cloudenv capture`: runs a program on an empty account, and writes a task from what it built."""

import os
import re
import time
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

from cloudenv.cli.options import Command, Isolate, require_program
from cloudenv.cli.terminal import note, print_line, progress_bar
from cloudenv.errors import CloudEnvError


def capture(
    command: Command,
    out: Annotated[
        Path, Option("--out", "-o", metavar="FILE", help="The task file to write.", show_default=False)
    ],
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    partial: Annotated[
        bool, Option("--partial", help="If the command fails, capture what it did build.")
    ] = False,
    isolate: Isolate = False,
) -> None:
    """Run a program, such as terraform apply, on an empty account and write a task from what it built."""
    require_program(command[0])
    _require_a_place(out, force)

    from cloudenv.cli.terraform_state import protect_real_state

    protect_real_state(command)

    from cloudenv.capture import capture as captured
    from cloudenv.capture.writing import as_a_file, report
    from cloudenv.episode import Episode
    from cloudenv.server.endpoint.child import run_against

    with Episode("sandbox", view="blind", start_time="now", host_clock=time.time) as episode:
        status = run_against(episode, command, note, isolate=isolate)
    print_line("")  # The command's last line may be unfinished.
    if status and not partial:
        raise CloudEnvError(
            f"{command[0]} failed with status {status}, so nothing was written. "
            "With --partial, what it did build is captured."
        )
    id = re.sub(r"[^\w.-]+", "-", out.stem, flags=re.ASCII).lstrip("_.-")[:100] or "stack"
    with progress_bar("Trying faults", None) as advance:
        result = captured(id, episode.history, advance)
    for line in report(result):
        print_line(line)
    if result.task.draw:
        written = _write(out, as_a_file(result), force)
        print_line(f"Wrote {written}. Check it with: cloudenv audit {written} --seeds 5")
        return
    draft = _write(out.with_suffix(f".draft{out.suffix}"), as_a_file(result), False)
    why = (
        "No fault makes a sound task of it" if result.task.connections else "No working connection was found"
    )
    raise CloudEnvError(
        f"{why}, so {out} was not written. What was built is in {draft}, as a task with no goal."
    )


def _require_a_place(out: Path, force: bool) -> None:
    """Before the command runs, which may take minutes."""
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise CloudEnvError(f"{out}: the name of a task file ends in .yaml.")
    if out.is_dir() or (os.path.lexists(out) and not force):
        otherwise = "" if out.is_dir() else ", or --force to replace it"
        raise CloudEnvError(f"{out} exists. Give another name{otherwise}.")
    if not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise CloudEnvError(f"Cannot write {out}: {out.parent} is not a folder that you may write to.")


def _write(path: Path, text: str, force: bool) -> Path:
    """Whole or not at all. A file that is there already stays, unless forced, and this one gets a number."""
    names = (path.with_suffix(f".{number}{path.suffix}") if number > 1 else path for number in count(1))
    free = next(each for each in names if force or not os.path.lexists(each))
    unfinished = free.with_name(f".{free.name}.{os.getpid()}")
    try:
        unfinished.write_text(text, encoding="utf-8", newline="\n")
        unfinished.replace(free)
    finally:
        unfinished.unlink(missing_ok=True)
    return free
