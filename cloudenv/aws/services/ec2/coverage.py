"""Which instances the reservations pay for."""

from collections import defaultdict
from typing import Any, NamedTuple

from cloudenv.aws.hardware import hardware


class Reserved(NamedTuple):
    """A purchase of regional, one-year, all-upfront reserved instances."""

    id: str
    type: str
    quantity: int
    start: float


def covered_shares(backend: Any) -> dict[str, float]:
    """As on AWS, a family's normalised units go to its running on-demand instances, smallest first."""
    units: dict[str, float] = defaultdict(float)
    for reserved in backend.reserved_instances.values():
        size = hardware(reserved.type)
        units[size.family] += size.units * reserved.quantity
    if not units:
        return {}
    running = [
        (size, each.id)
        for each in backend.instances.values()
        if (size := hardware(each.instance_type)).family in units and not each.lifecycle and each.is_running()
    ]
    shares = {}
    for size, id in sorted(running, key=lambda pair: pair[0].units):
        if taken := min(size.units, units[size.family]):
            units[size.family] -= taken
            shares[id] = taken / size.units
    return shares
