"""What runs an application. Some take a limit of their own from the size of the host."""

from collections.abc import Mapping
from math import ceil
from random import Random
from typing import NamedTuple

from cloudenv.bills.capacities import HEAP, WORKERS, Capacity, Needs

_SERVING = ("api", "core", "gateway")  # the roles whose load is requests


class Command(NamedTuple):
    """A program that reports nothing of its own."""

    line: str = "/opt/{name}/bin/serve"


class Gunicorn(NamedTuple):
    """Each worker takes one request at a time, however little of it is spent computing."""

    latency: float  # seconds
    workers: float  # that are busy, for each vCPU in use
    each_takes: Mapping[Capacity, float] = {}  # what a worker takes even when idle, if that is much

    @property
    def line(self) -> str:
        return "/bin/sh -c 'exec /opt/{name}/bin/gunicorn --workers $$((2 * $$(nproc) + 1)) app:wsgi'"


class Java(NamedTuple):
    heap: float  # GiB, which it fills as it starts
    has_limit: bool = True

    @property
    def line(self) -> str:
        limit = f" -Xmx{self.heap_limit('')}g" if self.has_limit else ""
        return f"/usr/bin/java{limit} -jar /opt/{{name}}/app.jar"

    def heap_limit(self, size: str) -> float:
        return ceil(1.15 * self.heap) if self.has_limit else HEAP.of(size)


Runtime = Command | Gunicorn | Java


def ordinary_runtime(rng: Random, role: str, memory: float) -> Runtime:
    """One whose own limits never matter: any type with enough vCPUs and memory will do."""
    web = Gunicorn(rng.uniform(0.03, 0.5), rng.uniform(1.2, 2.2))
    choices: list[Runtime] = [Command(), Java(0.6 * memory), *[web] * 3 * (role in _SERVING)]
    return rng.choice(choices)


def overhead(runtime: Runtime, size: str) -> Needs:
    """What it takes only because the host is that large."""
    each_takes = runtime.each_takes if isinstance(runtime, Gunicorn) else {}
    return {capacity: each * WORKERS.of(size) for capacity, each in each_takes.items()}


def traffic_of(runtime: Runtime) -> dict[Capacity, float]:
    return {WORKERS: runtime.workers} if isinstance(runtime, Gunicorn) else {}


def needed_to_start(runtime: Runtime) -> dict[Capacity, float]:
    return {HEAP: runtime.heap} if isinstance(runtime, Java) and not runtime.has_limit else {}
