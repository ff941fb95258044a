"""A command-line agent, run with nobody watching: its output goes to a file, and it leaves nothing running."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, NamedTuple

from pydantic import ValidationError

from cloudenv.errors import CloudEnvError
from cloudenv.models import Json, Options

if TYPE_CHECKING:
    from cloudenv.episode import Episode

PROVIDER_FAILED = 75  # EX_TEMPFAIL in sysexits.h
CANNOT_START = (126, 127)  # the shell's, for a program that is not executable or not found
_SHELL = "/bin/sh"
_POLL_SECONDS = 0.1
_TAIL_BYTES = 8000
# Anything else, such as an assignment or a function, is the shell's to make sense of.
_PROGRAM = re.compile(r"\s*([\w./][\w./+-]*)(?!\S)(?!\s*\()")
# Reads a process group's id, and ends the group when its stdin closes, which it also does if cloudenv is killed.
_GUARD = """
read -r group || exit
read -r _
kill -s TERM -- "-$group" || exit
tenths=0
while [ $((tenths += 1)) -le 30 ]; do kill -s 0 -- "-$group" || exit; sleep 0.1; done
kill -s KILL -- "-$group"
"""
# The command itself tells the guard, so there is no moment at which it runs unguarded.
_REPORT_AND_RUN = 'echo $$ >&0 && exec "$0" -c "$1" </dev/null'


class CommandExit(NamedTuple):
    status: int  # as a shell gives it
    timed_out: bool
    seconds: float
    last_output: str


@dataclass(frozen=True)
class ShellCommand:
    line: str
    timeout: float = 3600
    isolate: bool = False
    start_time: str = "now"

    @property
    def settings(self) -> Json:
        """What a run's folder must agree with."""
        own = {"command": self.line, "timeout": self.timeout, "isolate": self.isolate}
        return own | {"start_time": self.start_time, "end_on_solve": False}

    @property
    def program(self) -> str | None:
        found = _PROGRAM.match(self.line)
        return found[1] if found else None

    def require_usable(self) -> None:
        """Refuses a slip in the command, which would otherwise be scored as the agent's failure in every episode."""
        if not os.path.exists(_SHELL):
            raise CloudEnvError(f"--command needs {_SHELL}.")
        if not self.line.strip():
            raise CloudEnvError("--command is empty.")
        if not 0 < self.timeout < float("inf"):
            raise CloudEnvError(f"--timeout must be a number of seconds above 0, not {self.timeout}.")
        try:
            Options(start_time=self.start_time)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise CloudEnvError(f"--start-time: {problem}, not {self.start_time!r}.") from None
        if (parsed := _ask_the_shell("-n", "-c", self.line)).returncode:
            raise CloudEnvError(f"--command is not valid shell: {parsed.stderr.strip()}")
        if (program := self.program) and not _can_run(program):
            raise CloudEnvError(f"Cannot run {program}: there is no such command, or it is not executable.")
        if self.isolate:
            from cloudenv.server.endpoint.isolation import isolated_network

            with isolated_network():
                pass

    def play(self, episode: "Episode", output: Path | None, check: Callable[[], None]) -> CommandExit:
        """Runs it and submits the episode. `check` is called often, and raises to abandon both."""
        from cloudenv.server.endpoint.child import open_to_a_program, shell_status, start_program  # slow

        with _created(output) as log:

            def warn(notice: str) -> None:
                log.write(f"cloudenv: {notice}\n".encode(errors="backslashreplace"))

            with (
                open_to_a_program(episode, self.program or _SHELL, warn, isolate=self.isolate) as way_in,
                _guard() as to_guard,
            ):
                command, started = [_SHELL, "-c", _REPORT_AND_RUN, _SHELL, self.line], time.monotonic()
                child = start_program(
                    command, way_in, stdin=to_guard, stdout=log, stderr=log, start_new_session=True
                )
                try:
                    timed_out = not _ends_in_time(child, self.timeout, check)
                    seconds = time.monotonic() - started
                finally:
                    to_guard.close()
                    child.wait()
            log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
            last_output = log.read(_TAIL_BYTES).decode(errors="replace")
        return CommandExit(shell_status(child.returncode), timed_out, seconds, last_output)


def _ask_the_shell(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [_SHELL, *arguments], stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )


def _can_run(program: str) -> bool:
    if shutil.which(program) or program == "cloudenv":  # which is put on its PATH
        return True
    return "/" not in program and not _ask_the_shell("-c", 'command -v "$0"', program).returncode


def _created(output: Path | None) -> IO[bytes]:
    if output is None:
        return TemporaryFile("a+b", buffering=0)
    output.unlink(missing_ok=True)  # The command of a run that was killed may still be writing to it.
    return output.open("a+b", buffering=0)


@contextmanager
def _guard() -> Iterator[IO[bytes]]:
    """Once this pipe is closed, what is left of the group gets SIGTERM, and three seconds later SIGKILL."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [_SHELL, "-c", _GUARD], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as guard:
        assert guard.stdin
        yield guard.stdin


def _ends_in_time(child: subprocess.Popen[bytes], seconds: float, check: Callable[[], None]) -> bool:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        check()
        with suppress(subprocess.TimeoutExpired):
            child.wait(min(left, _POLL_SECONDS))
            return True
    return False
