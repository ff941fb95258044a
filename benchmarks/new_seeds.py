"""What training does: a seed that has never been built, and then a group of rollouts on it."""

import json
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from websockets.sync.client import ClientConnection, connect

from benchmarks import load
from benchmarks.results import Row, at_most, faster
from benchmarks.versus_release import RELEASE, ROOT, released_checkout, worker_in
from benchmarks.workload import TASK
from cloudenv import Episode, reference_actions

FAMILIES = [
    f"gen-{family}-{level}"
    for family in ("repair", "fleet", "mixed")
    for level in ("easy", "medium", "hard", "expert")
]
_SEEDS, _ROLLOUTS, _COLD = 3, 8, 6
# It runs in both checkouts, with the collector as Python sets it.
_WORKER = """
import json, sys
from time import process_time as clock
import cloudenv

for line in sys.stdin:
    task, seed, rollouts, ahead = json.loads(line)
    start, resets = clock(), []
    if ahead:
        cloudenv.prefetch(task, [seed], wait=True)
    for rollout in range(rollouts):
        before = clock()
        episode = cloudenv.Episode(task, seed=seed)
        resets.append(clock() - before)
        if not rollout:
            before = clock()
            actions = cloudenv.reference_actions(task, seed)[:10]
            start += clock() - before
        for action in actions:
            episode.step(action)
        episode.grade()
    print(json.dumps([each * 1000 for each in (clock() - start, *resets)]), flush=True)
"""


class Group(NamedTuple):
    """In milliseconds."""

    whole: float
    first_reset: float
    later_resets: list[float]


def rows() -> Iterator[Row]:
    released, plain, prefetched = _groups()
    before = mean(each.whole for each in released)
    work = f"A new seed with eight rollouts, beside {RELEASE}"
    yield faster(work, 1, before, mean(each.whole for each in plain))
    yield faster("The same, prefetched", 1, before, mean(each.whole for each in prefetched))
    resets = (mean(each.first_reset for each in groups) for groups in (released, plain))
    yield faster(f"A new seed's reset, beside {RELEASE}", 3, *resets)
    warm = median(reset for each in plain for reset in each.later_resets)
    first = median(each.first_reset for each in prefetched)
    yield at_most("A prefetched seed's reset, beside a warm one", 3, warm, first)
    yield _warm_among_cold()
    yield _trace_size()


def _groups() -> list[list[Group]]:
    with ExitStack() as stack:
        sides = [
            (stack.enter_context(worker_in(checkout, _WORKER)), ahead)
            for checkout, ahead in (
                (stack.enter_context(released_checkout()), False),
                (ROOT, False),
                (ROOT, True),
            )
        ]
        for task in FAMILIES:  # to load the services
            for worker, ahead in sides:
                _play(worker, task, 0, 1, ahead)
        turns = [
            [_play(worker, task, seed, _ROLLOUTS, ahead) for worker, ahead in sides]
            for seed in range(1, _SEEDS + 1)
            for task in FAMILIES
        ]
    return list(map(list, zip(*turns, strict=True)))


def _play(worker: subprocess.Popen[str], task: str, seed: int, rollouts: int, ahead: bool) -> Group:
    print(json.dumps([task, seed, rollouts, ahead]), file=worker.stdin)
    whole, first, *later = json.loads(worker.stdout.readline())
    return Group(whole, first, later)


def _warm_among_cold() -> Row:
    with load.server(1) as url, ExitStack() as stack, ThreadPoolExecutor(_COLD) as clients:
        address = url.replace("http", "ws") + "/ws"
        warm, *cold = (
            stack.enter_context(connect(address, proxy=None, max_size=None)) for _ in range(_COLD + 1)
        )
        _reset(warm, "gen-mixed-expert", _COLD)  # to load the services
        alone = median(_reset(warm, TASK, 0) for _ in range(100))
        builds = [clients.submit(_reset, each, "gen-mixed-expert", seed) for seed, each in enumerate(cold)]
        among = []
        while not all(each.done() for each in builds):
            among.append(_reset(warm, TASK, 0))
        slowest = max(each.result() for each in builds)
    row = at_most("A warm reset on the server among six cold ones, beside one alone", 3, alone, median(among))
    return row._replace(
        detail=f"{row.detail}; at worst {max(among):.0f} ms, while the six took {slowest:,.0f} ms"
    )


def _reset(socket: ClientConnection, task: str, seed: int) -> float:
    time.sleep(0.005)  # A client that never paused would take a core for itself.
    start = time.perf_counter()
    socket.send(json.dumps({"type": "reset", "data": {"task_id": task, "seed": seed}}))
    assert json.loads(socket.recv())["type"] == "observation"
    return (time.perf_counter() - start) * 1000


def _trace_size() -> Row:
    task = "gen-fleet-expert"
    with Episode(task) as episode, TemporaryDirectory() as folder:
        for action in reference_actions(task):
            episode.step(action)
        episode.save(path := Path(folder, "reference.jsonl"))
        size = path.stat().st_size / 1e6
    return Row(f"A trace of {task}'s reference run", size, 2, " MB", f"{len(episode.history)} steps")
