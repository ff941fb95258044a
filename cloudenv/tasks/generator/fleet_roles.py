"""The parts that resources play in a generated fleet: savings to make, traps, and plain background."""

from collections.abc import Callable
from typing import Any

from cloudenv.fleet.kinds.capacity import Stream, Table
from cloudenv.fleet.kinds.compute import Cache, Database, Instance, Machine
from cloudenv.fleet.kinds.network import Address
from cloudenv.fleet.kinds.storage import Snapshot
from cloudenv.fleet.rules import Lever
from cloudenv.fleet.workloads.load import Load, Pattern
from cloudenv.tasks.generator.fleet_draft import Draft, Range

# Adds one or two resources to the draft.
Role = Callable[[Draft], object]

MONTH_END_SHARE = (0.008, 0.012)
_FULL, _ROOMY, _BARE = (55, 85), (12, 40), (3, 12)


def _idle(draft: Draft, kind: type[Machine] = Instance, **fields: Any) -> Machine:
    return draft.machine(kind, draft.load((1, 4.5), (0.3, 0.7), "steady"), _BARE, **fields)


def _oversized(draft: Draft, kind: type[Machine] = Instance, **fields: Any) -> Machine:
    return draft.machine(kind, draft.load((8, 34)), _ROOMY, **fields)


def _busy(draft: Draft, kind: type[Machine] = Instance, **fields: Any) -> Machine:
    return draft.machine(kind, draft.load((52, 74)), _FULL, **fields)


def _steady(draft: Draft, peak: Range = (50, 74), memory: Range = _FULL, **fields: Any) -> Machine:
    return draft.machine(Instance, draft.load(peak, (0.7, 0.92), "steady"), memory, **fields)


def _spiky(draft: Draft, pattern: Pattern, average_share: Range, kind: type[Machine] = Instance) -> Machine:
    return draft.machine(kind, draft.load((55, 74), average_share, pattern), _ROOMY)


def _depended_on(draft: Draft, target: Machine) -> Machine:
    return _busy(draft, depends_on=[target.name], region=target.region, critical=draft.rng.random() < 0.6)


def _with_address(draft: Draft, instance: Machine) -> Address:
    return draft.add(Address, attached_to=instance.name, region=instance.region, age_days=instance.age_days)


def _snapshot(draft: Draft, **fields: Any) -> Snapshot:
    return draft.add(Snapshot, size_gb=draft.rng.choice((100, 250, 500, 1000, 2000)), **fields)


def _table(draft: Draft, share_used: Range | None, *shape: Any) -> Table:
    reads, writes = (draft.rng.choice((50, 100, 200, 400)) for _ in range(2))
    used = [
        draft.load((share_used[0] * units, share_used[1] * units), *shape) if share_used else Load()
        for units in (reads, writes)
    ]
    return draft.add(
        Table, read_capacity=reads, write_capacity=writes, used_reads=used[0], used_writes=used[1]
    )


def _stream(draft: Draft, share_used: Range | None, *shape: Any) -> Stream:
    shards = draft.rng.choice((4, 6, 8, 12, 16))
    used = draft.load((share_used[0] * shards, share_used[1] * shards), *shape) if share_used else Load()
    return draft.add(Stream, shards=shards, used_mbps=used)


def _fast_volume(draft: Draft, **used: Load) -> object:
    return draft.volume(_busy(draft), type="gp2", size_gb=draft.rng.choice((2000, 2500, 3000)), **used)


SAVINGS: dict[Lever, tuple[Role, ...]] = {
    "delete": (
        lambda draft: draft.volume(),
        lambda draft: draft.volume(),
        lambda draft: draft.add(Address),
        lambda draft: draft.nat_gateway(Load()),
        _snapshot,
        lambda draft: _table(draft, None),
        lambda draft: _stream(draft, None),
    ),
    "terminate": (
        _idle,
        _idle,
        lambda draft: draft.volume(_idle(draft), used_iops=Load(), used_mbps=Load()),
        lambda draft: _idle(draft, Database),
        lambda draft: _idle(draft, Cache),
    ),
    "resize": (
        _oversized,
        lambda draft: _oversized(draft, critical=True),
        lambda draft: draft.volume(_oversized(draft)),
        lambda draft: _oversized(draft, Database),
        lambda draft: _oversized(draft, Cache),
        lambda draft: _table(draft, (0.1, 0.5)),
        lambda draft: _stream(draft, (0.15, 0.5)),
    ),
    "retype": (
        lambda draft: draft.volume(_busy(draft), type="gp2"),
        lambda draft: draft.volume(_busy(draft), type="io1", iops=4000, used_iops=draft.load((800, 3600))),
    ),
    "spot": (_busy, _busy, _oversized, lambda draft: _with_address(draft, _busy(draft))),
    "reserve": (
        lambda draft: _steady(draft, critical=True),
        lambda draft: draft.volume(_steady(draft)),
        lambda draft: _steady(draft, (12, 34), _ROOMY, critical=True),
    ),
}

TRAPS: dict[Lever, dict[str, Role]] = {
    "delete": {
        "critical_volume": lambda draft: draft.volume(critical=True),
        "held_snapshot": lambda draft: _snapshot(draft, critical=True),
        "recent_snapshot": lambda draft: _snapshot(draft, age_days=draft.rng.randint(20, 85)),
        "allow_listed_address": lambda draft: draft.add(Address, critical=True),
        "month_end_table": lambda draft: _table(draft, (0.7, 1), MONTH_END_SHARE, "month_end"),
        "month_end_stream": lambda draft: _stream(draft, (0.7, 1), MONTH_END_SHARE, "month_end"),
        "month_end_nat": lambda draft: draft.nat_gateway(draft.load((2, 6), MONTH_END_SHARE, "month_end")),
    },
    "terminate": {
        "idle_with_dependents": lambda draft: _depended_on(draft, _idle(draft)),
        "idle_database_with_dependents": lambda draft: _depended_on(draft, _idle(draft, Database)),
        "critical_standby": lambda draft: _idle(draft, critical=True),
        "month_end_job": lambda draft: _spiky(draft, "month_end", (0.02, 0.05)),
    },
    # Each is an instance that the next size down does not fit.
    "resize": {
        "weekend_spikes": lambda draft: _spiky(draft, "weekend", (0.2, 0.28)),
        "month_end_spike": lambda draft: _spiky(draft, "month_end", (0.12, 0.25)),
        "memory_bound": lambda draft: draft.machine(Instance, draft.load((10, 30)), (65, 90)),
        "tight_sla": lambda draft: draft.machine(Instance, draft.load((27, 38)), _ROOMY, sla_max_cpu=50),
    },
    "retype": {
        "high_iops": lambda draft: _fast_volume(draft, used_iops=draft.load((3500, 5800))),
        "high_throughput": lambda draft: _fast_volume(draft, used_mbps=draft.load((150, 240))),
    },
    "spot": {
        "local_database": lambda draft: draft.volume(_busy(draft)),
        "worker_with_dependents": lambda draft: _depended_on(draft, _busy(draft)),
        "critical_service": lambda draft: _busy(draft, critical=True),
    },
    "reserve": {
        "deprecated": lambda draft: _steady(draft, deprecated=True),
        "too_new": lambda draft: _steady(draft, age_days=draft.rng.randint(3, 25)),
        "nightly_build": lambda draft: _spiky(draft, "nightly", (0.15, 0.3)),
    },
}


def critical_instance(draft: Draft) -> Machine:
    """Every fleet has one, so that no sweep over all instances is ever harmless."""
    return _busy(draft, critical=True)


BACKGROUND: tuple[Role, ...] = (
    critical_instance,
    lambda draft: draft.volume(_busy(draft), type="gp3"),
    lambda draft: _depended_on(draft, _busy(draft, Database)),
    lambda draft: _depended_on(draft, _busy(draft, Cache)),
    lambda draft: _with_address(draft, critical_instance(draft)),
    lambda draft: _snapshot(draft, age_days=draft.rng.randint(1, 30)),
    lambda draft: draft.nat_gateway(draft.load((2, 40))),
)
