"""This checkout beside the last release, each in a process of its own, turn about."""

import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.results import Row, at_most

RELEASE = "9f6a2c7"
ROOT = Path(__file__).parents[1]
_SLOWEST = 1.15
_TURNS, _BUILDS = 60, 11
# Each checkout runs its own copy of these workloads, from the rows that compare it with moto.
_WORKER = """
import itertools, sys
from benchmarks.timing import milliseconds
from benchmarks.versus_moto import _fleet_reset
from benchmarks.workload import TASK, Episode, on_cloudenv, reset_and_read, ten_steps

episode, turns = Episode(TASK, max_steps=10**6), itertools.count()
works = reset_and_read, _fleet_reset, lambda: on_cloudenv(episode, ten_steps(next(turns)))
for line in map(str.strip, sys.stdin):
    work = works[int(line)] if line.isdigit() else lambda: Episode(line, seed=next(turns))
    print(*milliseconds(work, times=5 if line.isdigit() else 1), flush=True)
"""
_ROWS = (("Warm reset and first step", 1), ("The same, fleet-review", 1), ("A whole step", 10))


def rows() -> Iterator[Row]:
    with ExitStack() as stack:
        released = stack.enter_context(released_checkout())
        workers = [stack.enter_context(worker_in(folder, _WORKER)) for folder in (released, ROOT)]
        for number, (work, steps) in enumerate(_ROWS):
            turns = [[_time(worker, number) / steps for worker in workers] for _ in range(_TURNS)]
            yield at_most(f"{work}, beside {RELEASE}", _SLOWEST, *map(median, zip(*turns, strict=True)))
        builds = [
            list(map(_time, workers, ("gen-mixed-expert", "gen-incident-expert"))) for _ in range(_BUILDS)
        ]
        work = f"A new expert incident, beside a new gen-mixed-expert in {RELEASE}"
        yield at_most(work, 2, *map(median, zip(*builds, strict=True)))


@contextmanager
def released_checkout() -> Iterator[str]:
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    with TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        yield folder


def worker_in(checkout: str | Path, program: str) -> subprocess.Popen[str]:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    return subprocess.Popen([sys.executable, "-c", program], cwd=checkout, env=environment, **pipes)


def _time(worker: subprocess.Popen[str], work: int | str) -> float:
    print(work, file=worker.stdin)
    return float(worker.stdout.readline())
