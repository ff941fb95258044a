"""Plays jobs on a Ray cluster, each node of which has cloudenv installed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cloudenv.errors import CloudEnvError
from cloudenv.evaluation.play import Job, play
from cloudenv.evaluation.pools import MAX_WORKER_DEATHS, Finished
from cloudenv.evaluation.results import Result
from cloudenv.integrations.extras import needs_extra
from cloudenv.locks import open_alone

with needs_extra("ray"):
    import ray
    from ray.exceptions import RayError, RayTaskError

_MAX_SUBMITTED = 2000


def on_ray(jobs: Sequence[Job], address: str | None = None) -> Finished:
    """Ray plays a job again when its worker dies, and gives one result for it either way.

    Uses the cluster that the caller is connected to, if there is one.
    """
    with _connected(address):
        remote_play = ray.remote(max_retries=MAX_WORKER_DEATHS)(_play_with_trace)
        waiting = enumerate(jobs)
        running: dict[Any, int] = {}
        while True:
            for position, job in islice(waiting, _MAX_SUBMITTED - len(running)):
                running[remote_play.remote(job)] = position
            if not running:
                return
            (finished,), _ = ray.wait(list(running))
            position = running.pop(finished)
            result, files = _outcome(finished)
            if path := jobs[position].trace:
                for suffix, content in files.items():
                    with open_alone(path.with_name(path.stem + suffix)) as file:
                        file.buffer.write(content)
            yield position, result


def _play_with_trace(job: Job) -> tuple[Result, dict[str, bytes]]:
    """The worker may be on another machine, so the trace and a command's output travel back."""
    if job.trace is None:
        return play(job), {}
    with TemporaryDirectory() as folder:
        result = play(replace(job, trace=Path(folder, job.trace.name)))
        return result, {file.suffix: file.read_bytes() for file in Path(folder).iterdir()}


def _outcome(finished: Any) -> tuple[Result, dict[str, bytes]]:
    try:
        outcome: tuple[Result, dict[str, bytes]] = ray.get(finished)
    except RayTaskError as error:
        raise error.cause from error
    except RayError as error:
        raise CloudEnvError(f"Ray could not finish an episode: {error}") from error
    return outcome


@contextmanager
def _connected(address: str | None) -> Iterator[None]:
    if ray.is_initialized():
        yield
        return
    if address == "local":  # a head that starts asks the cloud's metadata service where it is
        raise CloudEnvError(
            "cloudenv joins a Ray cluster but never starts one: run `ray start --head` first."
        )
    try:
        ray.init(address or "auto", logging_level="error", log_to_driver=False, include_dashboard=False)
    except (ConnectionError, ValueError) as error:
        raise CloudEnvError(f"Cannot reach Ray at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()
