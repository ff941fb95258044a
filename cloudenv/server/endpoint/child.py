"""Runs a program against an episode."""

import json
import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cloudenv import actions
from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json
from cloudenv.server.endpoint.addresses import Addresses
from cloudenv.server.endpoint.isolation import isolated_network
from cloudenv.server.endpoint.private import private_endpoint
from cloudenv.server.endpoint.proxy import way_to_s3_control
from cloudenv.server.endpoint.surroundings import child_environment

MAX_REPORT_BYTES = 256 * 2**10

_AT_A_COMMAND_LINE = """

At this command line there is no `internal` service. To Wait, run `cloudenv wait SECONDS`; `cloudenv now` gives the \
account's time. To Submit, write the answer's list as JSON to the file that $CLOUDENV_ANSWER names, and exit with a \
step left:
echo '[{"resource": "NAME", "outcome": "fixed"}]' > "$CLOUDENV_ANSWER"
Each AWS call is a step."""

_PASSED_ON = [signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class WayIn(NamedTuple):
    """What a program is started with, to reach an episode."""

    environment: Mapping[str, str]
    enter: Callable[[], None] | None


def briefing(episode: Episode) -> str:
    """The objective, and for an incident how a command does what it asks for with Wait and Submit."""
    return episode.observation.objective + (_AT_A_COMMAND_LINE if episode.task.incident else "")


def run_against(
    episode: Episode, command: Sequence[str], warn: Callable[[str], None], *, isolate: bool = False
) -> int:
    """Runs the command, submits its report, and returns its exit status as a shell would give it."""
    with open_to_a_program(episode, command[0], warn, isolate=isolate) as way_in:
        return shell_status(_run(command, way_in))


def shell_status(returncode: int) -> int:
    """128 + N for a program that signal N ended."""
    return returncode if returncode >= 0 else 128 - returncode


@contextmanager
def open_to_a_program(
    episode: Episode, program: str, warn: Callable[[str], None], *, isolate: bool
) -> Iterator[WayIn]:
    """Serves the episode, and afterwards submits it with the program's report and answer."""
    with (
        isolated_network() if isolate else nullcontext((None, None)) as (listener, enter),
        TemporaryDirectory(prefix="cloudenv-", ignore_cleanup_errors=True) as name,
    ):
        folder = Path(name)
        report, answer = folder / "report.txt", folder / "answer.json"
        report.touch()
        answer.touch()
        with private_endpoint(episode, lambda: _text_of(report, warn), warn, listener) as variables:
            addresses = Addresses(variables["AWS_ENDPOINT_URL"])
            own = {"CLOUDENV_OBJECTIVE": addresses.outward(briefing(episode))}
            own |= {"CLOUDENV_REPORT": str(report), "CLOUDENV_ANSWER": str(answer)}
            environment = child_environment(variables, folder) | own
            environment |= way_to_s3_control(environment, folder, program, isolated=isolate)
            yield WayIn(environment, enter)
        if episode.done:
            warn(
                f"The episode reached its limit of {episode.observation.max_steps} steps; later calls were refused."
            )
        else:
            submit: Json = {"service": "internal", "operation": actions.SUBMIT}
            if reasoning := _text_of(report, warn):
                submit["reasoning"] = addresses.inward(reasoning)
            given = addresses.inward(_text_of(answer, warn))
            episode.step(submit | {"payload": {"answer": _json_or_text(given)}} if given else submit)


def start_program(command: Sequence[str], way_in: WayIn, **options: Any) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(command, env=way_in.environment, preexec_fn=way_in.enter, **options)
    except subprocess.SubprocessError:
        raise CloudEnvError(f"Cannot run {command[0]}: it could not enter its own network.") from None
    except OSError as error:
        raise CloudEnvError(f"Cannot run {command[0]}: {error.strerror}.") from None


def _run(command: Sequence[str], way_in: WayIn) -> int:
    children: list[subprocess.Popen[bytes]] = []
    early: list[int] = []

    def pass_on(number: int, _: object) -> None:
        if not children:
            early.append(number)
        elif number != signal.SIGINT or not _has_the_terminal():  # which sends Ctrl-C to the child as well
            children[0].send_signal(number)

    with _handling(pass_on):
        children.append(start_program(command, way_in))
        for number in early:
            children[0].send_signal(number)
        return children[0].wait()


@contextmanager
def _handling(handler: Callable[[int, object], None]) -> Iterator[None]:
    """The child decides what a signal means, and the episode is graded either way. `nohup` stays in force."""
    heeded = (number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN)
    previous = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, restored in previous.items():
            signal.signal(number, restored)


def _has_the_terminal() -> bool:
    if os.name == "nt":
        return True
    for descriptor in range(3):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


def _text_of(path: Path, warn: Callable[[str], None]) -> str:
    """A bad file must not cost the agent its grade."""
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return ""
        with path.open("rb") as file:
            data = file.read(MAX_REPORT_BYTES + 1)
    except OSError as error:
        warn(f"The {path.stem} is left out: {error.strerror}.")
        return ""
    if len(data) > MAX_REPORT_BYTES:
        warn(f"Only the first {MAX_REPORT_BYTES // 2**10} KiB of the {path.stem} count.")
    # Appending from a shell, or the cut above, can leave a few bad bytes in good text.
    text = data[:MAX_REPORT_BYTES].decode(json.detect_encoding(data), "replace")
    return "\n".join(text.splitlines()).strip()


def _json_or_text(text: str) -> object:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
