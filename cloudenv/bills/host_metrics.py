"""How hosts show in CloudWatch. A percentage is of the size that the bill says an instance then had."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from math import inf
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.costs.meters import GB
from cloudenv.aws.costs.signals import Signal, quantities_over_time
from cloudenv.bills.capacities import AVAILABLE, CPU, HEAP, MEMORY, TMPFS, TMPFS_DIMENSIONS, WORKERS
from cloudenv.bills.case import BillCase
from cloudenv.bills.demand import Demand
from cloudenv.bills.hosts import AppHost
from cloudenv.bills.runs import Runs
from cloudenv.bills.runtimes import Gunicorn, Java

_Level = Callable[[float], float]
_DOWN = 0.02  # of its usual load, while its application cannot start


class _Gauge(NamedTuple):
    """A metric of a host of one size. It shows `base`, plus `scale` times a level that stops at `limit`."""

    metric: str
    unit: str
    level: _Level
    scale: float
    limit: float = inf
    base: float = 0
    counts: bool = False
    dimensions: Mapping[str, str] = {}


def host_signals(account: Account, runs: Runs, cases: Iterable[BillCase]) -> Iterator[Signal]:
    for case in cases:
        for host in case.hosts:
            yield from _signals_of(host, runs, *_levels(account, runs, case, host))


def _signals_of(host: AppHost, runs: Runs, load: _Level, fullness: _Level) -> Iterator[Signal]:
    """A scaling group has each metric for itself, and for each instance that it has run."""
    sizes = dict.fromkeys((host.size, *(each.size for each in runs[host.id])))
    gauges = {size: list(_gauges(host, size, load, fullness)) for size in sizes}
    named = {each.instance: "InstanceId" for each in runs[host.id]} | {host.id: host.DIMENSION}
    for value, dimension in named.items():
        for number, gauge in enumerate(gauges[host.size]):
            spans = [(each.start, each.end, gauges[each.size][number]) for each in runs[value]]
            namespace, name = gauge.metric.split()
            dimensions = {dimension: value, **gauge.dimensions}
            yield Signal(namespace, name, dimensions, gauge.unit, partial(_at, spans), gauge.counts)


def _at(spans: Sequence[tuple[float, float, _Gauge]], time: float) -> float | None:
    for start, end, gauge in spans:
        if start <= time < end:
            return gauge.base + gauge.scale * min(gauge.level(time), gauge.limit)
    return None


def _levels(account: Account, runs: Runs, case: BillCase, host: AppHost) -> tuple[_Level, _Level]:
    """The vCPUs that it has work for, and how full its memory is. Both are cached, since all its metrics ask."""
    steady, serves = Demand.level(host.cpu.start, 1), host.serves
    served = quantities_over_time(account)[serves[:2]] if serves else None

    def load(time: float) -> float:
        return case.load_at(runs, host, time) * (served(time) / serves.quantity if served and serves else 1)

    def fullness(time: float) -> float:
        return (0.9 + 0.1 * steady.at(time)) * (1 - 0.95 * host.coldness(runs, time))

    return cache(load), cache(fullness)


def _gauges(host: AppHost, size: str, load: _Level, fullness: _Level) -> Iterator[_Gauge]:
    runtime, share = host.runtime, 1 if host.starts_on(size) else _DOWN
    # With every worker busy, the rest of the load goes undone.
    most = WORKERS.of(size) / runtime.workers if isinstance(runtime, Gunicorn) else inf

    def percent(metric: str, level: _Level, used: float, of: float) -> _Gauge:
        return _Gauge(metric, "Percent", level, 100 * used / of, of / used)

    taken = host.on(size, {CPU: 0, MEMORY: host.memory})
    memory = percent(MEMORY.metrics[0], fullness, share * taken[MEMORY], MEMORY.of(size))
    yield memory._replace(scale=memory.scale * (1 - host.shared))
    # What is in /dev/shm stays there while the application is down.
    held = max(share * taken[MEMORY], min(host.in_tmpfs, TMPFS.of(size)))
    memory = percent(AVAILABLE, fullness, held, MEMORY.of(size))
    yield memory._replace(base=100, scale=-memory.scale)
    yield percent(CPU.metrics[0], lambda time: min(load(time), most) + taken[CPU], share, CPU.of(size))
    for each, rate in ((each, share * rate) for each, rate in host.traffic.items() if each.bytes_per_second):
        scale, limit = rate * each.bytes_per_second / len(each.metrics), min(most, each.of(size) / rate)
        yield from (_Gauge(metric, "Bytes", load, scale, limit, counts=True) for metric in each.metrics)
    used, total = TMPFS.metrics
    yield percent(used, fullness, host.in_tmpfs, TMPFS.of(size))._replace(dimensions=TMPFS_DIMENSIONS)
    yield _Gauge(total, "Bytes", fullness, 0, base=GB * TMPFS.of(size), dimensions=TMPFS_DIMENSIONS)
    if isinstance(runtime, Gunicorn):
        requests, latency = WORKERS.metrics
        yield _Gauge(requests, "Count", load, runtime.workers / runtime.latency, most, counts=True)
        yield _Gauge(
            latency,
            "Milliseconds",
            lambda time: fullness(time) * max(1, load(time) / most),
            1000 * runtime.latency,
        )
    elif isinstance(runtime, Java):
        (used, total), limit = HEAP.metrics, runtime.heap_limit(size)
        yield _Gauge(used, "Bytes", fullness, GB * runtime.heap, limit / runtime.heap)
        yield _Gauge(total, "Bytes", fullness, 0, base=GB * limit)
