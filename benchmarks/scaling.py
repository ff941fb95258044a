"""What forks, large accounts and long runs cost, beside the small case."""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count, cycle
from multiprocessing import get_context
from statistics import median

import psutil

from benchmarks.results import Row, at_most
from benchmarks.timing import Work, milliseconds
from benchmarks.workload import TASK, action, on_cloudenv, reset_and_read, ten_steps
from cloudenv import Episode, reference_actions
from cloudenv.aws.names import queue_url
from cloudenv.fleet.schema import FleetSpec
from cloudenv.tasks.catalog import known_task


def rows() -> Iterator[Row]:
    yield at_most("fork() in mid-episode, beside a reset and step", 3, *_forking())
    yield at_most(
        "A write among 200 resources, beside 20", 2, *milliseconds(_writing(20), _writing(200), times=200)
    )
    yield at_most(
        "The 10,000th message, beside the first", 2, *milliseconds(_sending(0), _sending(10_000), times=200)
    )
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        yield Row(
            "1,000 live hard episodes",
            fresh.submit(_live_megabytes).result(),
            1000,
            " MB",
            "whole process; 1,000 seeds, each after its first mend",
        )
        yield Row(
            "Growth over 20,000 episodes",
            fresh.submit(_growth_megabytes).result(),
            20,
            " MB",
            "after the first 1,000",
        )
    for command in ("--help", "tasks"):
        _require_light(command)


def _forking() -> list[float]:
    """Each fork follows five steps, so that it has something to copy."""
    resets, forks = [], []
    for turn in range(100):
        start = time.process_time()
        episode = reset_and_read()
        resets.append(time.process_time() - start)
        on_cloudenv(episode, ten_steps(turn)[5:])
        start = time.process_time()
        episode.fork()
        forks.append(time.process_time() - start)
    return [median(resets) * 1000, median(forks) * 1000]


def _writing(resources: int) -> Work:
    """Stops or starts one instance, in a fleet of as many volumes as instances."""
    half = range(resources // 2)
    fleet = FleetSpec(
        levers=["delete", "terminate"],
        instances=[{"name": f"app-{n}", "type": "m5.large", "cpu": {"avg": 1, "peak": 2}} for n in half],
        volumes=[{"name": f"disk-{n}", "size_gb": 100} for n in half],
    )
    episode = Episode(known_task("fleet-review").model_copy(update={"fleet": fleet}), max_steps=1000)
    id = episode.observation.fleet["instances"][0]["instance_id"]
    actions = cycle(action("ec2", f"{verb}Instances", InstanceIds=[id]) for verb in ("Stop", "Start"))
    return lambda: on_cloudenv(episode, [next(actions)])


def _sending(already: int) -> Work:
    episode, numbers = Episode(TASK, max_steps=10**6), count()

    def send() -> None:
        on_cloudenv(
            episode,
            [action("sqs", "SendMessage", QueueUrl=queue_url("orders"), MessageBody=str(next(numbers)))],
        )

    for _ in range(already):
        send()
    return send


def _megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6


def _live_megabytes() -> float:
    task = "gen-repair-hard"
    episodes = [
        on_cloudenv(Episode(task, seed=seed), reference_actions(task, seed)[:1]) for seed in range(1000)
    ]
    assert not any(episode.done for episode in episodes)
    return _megabytes()


def _growth_megabytes() -> float:
    solution = reference_actions(TASK)
    for seed in range(20_000):
        if seed == 1000:
            settled = _megabytes()
        on_cloudenv(Episode(TASK, seed=seed), [*ten_steps(seed)[6:8], *solution])
    return _megabytes() - settled


def _require_light(command: str) -> None:
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "cloudenv", command],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()} & {"moto", "openenv"}
    assert not loaded, f"cloudenv {command} loads {loaded}"
