"""Which instances the reservations pay for."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from cloudenv.aws.hardware import hardware


class Reserved(NamedTuple):
    """A purchase of regional, one-year, all-upfront reserved instances."""

    id: str
    type: str
    quantity: int
    start: float


def covered_shares(backend: Any, order: Callable[[str, str], int] | None) -> dict[str, float]:
    """As on AWS, a family's normalised units go to its running on-demand instances, smallest first.

    A cost task puts its own `order` ahead of that, which ranks an instance by its first image and its type.
    """
    units: dict[str, float] = defaultdict(float)
    for reserved in backend.reserved_instances.values():
        size = hardware(reserved.type)
        units[size.family] += size.units * reserved.quantity
    if not units:
        return {}
    running = [
        (order(each.lineage[-1], each.instance_type) if order else 0, size, each.id)
        for each in backend.instances.values()
        if (size := hardware(each.instance_type)).family in units and not each.lifecycle and each.is_running()
    ]
    shares = {}
    for _, size, id in sorted(running, key=lambda each: (each[0], each[1].units)):
        if taken := min(size.units, units[size.family]):
            units[size.family] -= taken
            shares[id] = taken / size.units
    return shares
