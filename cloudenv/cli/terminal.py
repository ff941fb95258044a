"""Output for every command: results on stdout, progress and errors on stderr, and text kept as text."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

from cloudenv.errors import CloudEnvError

# A pipe has no width, and wrapping would split the ids that a script looks for.
_PIPE_WIDTH = 1000


def printable(text: object) -> str:
    """Untrusted text as one line, with escape codes and other control characters spelt out."""
    line = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))
    encoding = sys.stdout.encoding or "utf-8"
    return line.encode(encoding, "backslashreplace").decode(encoding)


def shortened(text: str, most: int = 300) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def episode_name(task_id: str, seed: int, trial: int) -> str:
    return f"{task_id}, seed {seed}" + (f", trial {trial}" if trial else "")


def note(text: object) -> None:
    """Prints one line on stderr."""
    print(printable(text), file=sys.stderr, flush=True)


def print_line(text: object) -> None:
    """Prints one line on stdout."""
    print(printable(text), flush=True)


def print_json(value: object) -> None:
    """Prints one line of ASCII JSON on stdout."""
    print(json.dumps(value), flush=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a table on stdout. No cell is read as markup."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table)


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Shows a bar on stderr, if that is a terminal, and yields the function that advances it by one."""
    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        bar = progress.add_task(description, total=total)
        yield lambda: progress.advance(bar)


@contextmanager
def reporting_bad_input() -> Iterator[None]:
    """Turns a caller's mistake into one line on stderr and exit 2."""
    try:
        yield
    except (CloudEnvError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            note(f"error: {error.filename}: {error.strerror}")
        else:
            note(f"error: {error}")
        sys.exit(2)
