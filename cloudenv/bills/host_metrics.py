"""How hosts show in CloudWatch. A percentage is of the size that the bill says an instance then had."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from cloudenv.aws.account import Account
from cloudenv.aws.costs.history import BilledSpan, spans
from cloudenv.aws.costs.lines import COMPUTE
from cloudenv.aws.costs.signals import Signal, quantities_over_time
from cloudenv.bills.capacities import AVAILABLE, CPU, MEMORY, Capacity
from cloudenv.bills.demand import Demand
from cloudenv.bills.hosts import AppHost
from cloudenv.resources.pools import GROUP_TAG

_Level = Callable[[float], float]
_DOWN = 0.02  # of its usual load, while its application cannot start


def host_signals(account: Account, hosts: Iterable[AppHost]) -> Iterator[Signal]:
    runs = defaultdict[str, list[BilledSpan]](list)  # by instance, and by group
    for span in spans(account):
        if span.line.service == COMPUTE:
            for name in filter(None, (span.line.resource, span.line.tags.get(GROUP_TAG))):
                runs[name].append(span)
    for host in hosts:
        named = {each.line.resource: "InstanceId" for each in runs[host.id]} | {host.id: host.DIMENSION}
        levels = _levels(account, host)
        for value, dimension in named.items():
            for capacity, level in levels.items():
                yield from _signals(capacity, level, {dimension: value}, runs[value], host)


def _levels(account: Account, host: AppHost) -> dict[Capacity, _Level]:
    steady, serves = Demand.level(host.cpu.start, 1), host.serves
    served = quantities_over_time(account)[serves[:2]] if serves else None

    def load(rate: float, time: float) -> float:
        return rate * host.cpu.at(time) * (served(time) / serves.quantity if served and serves else 1)

    levels: dict[Capacity, _Level] = {MEMORY: lambda time: host.memory * (0.9 + 0.1 * steady.at(time))}
    return levels | {each: partial(load, rate) for each, rate in {CPU: 1.0, **host.traffic}.items()}


def _signals(
    capacity: Capacity, level: _Level, dimensions: dict[str, str], runs: Sequence[BilledSpan], host: AppHost
) -> Iterator[Signal]:
    sizes = ((each.start, each.end, each.line.instance_type) for each in runs)
    limits = [
        (start, end, capacity.of(size), 1 if host.starts_on(size) else _DOWN) for start, end, size in sizes
    ]
    per_unit = capacity.bytes_per_second / len(capacity.metrics)

    def at(base: float, scale: float, time: float) -> float | None:
        for start, end, limit, share in limits:
            if start <= time < end:
                return base + scale * min(share * level(time), limit) * (per_unit or 100 / limit)
        return None

    shown = dict.fromkeys(capacity.metrics, partial(at, 0, 1))
    if capacity is MEMORY:
        shown = {MEMORY.metrics[0]: partial(at, 0, 1 - host.shared), AVAILABLE: partial(at, 100, -1)}
    for metric, value in shown.items():
        namespace, name = metric.split()
        yield Signal(namespace, name, dimensions, "Bytes" if per_unit else "Percent", value, bool(per_unit))
