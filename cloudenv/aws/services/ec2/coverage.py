"""Which instances the reservations pay for."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from cloudenv.aws.hardware import hardware


class Reserved(NamedTuple):
    """A purchase of one-year, all-upfront reserved instances."""

    id: str
    type: str
    quantity: int
    start: float
    zone: str = ""  # none if it is regional


def covered_shares(backend: Any, order: Callable[[str, str], int] | None) -> dict[str, float]:
    """As on AWS, a zonal reservation goes first, to its own type in its own zone. Then a family's normalised
    units go to its other running on-demand instances, smallest first.

    A fleet task gives an `order`, which ranks an instance by its original image and its type. Size breaks ties.
    """
    units: dict[str, float] = defaultdict(float)
    places = Counter[tuple[str, str]]()
    for reserved in backend.reserved_instances.values():
        size = hardware(reserved.type)
        units[size.family] += 0 if reserved.zone else size.units * reserved.quantity
        places[reserved.type, reserved.zone] += reserved.quantity
    shares, running = {}, []
    for each in backend.instances.values() if units else ():
        if (
            (size := hardware(each.instance_type)).family in units
            and not each.lifecycle
            and each.is_running()
        ):
            if places[place := (each.instance_type, each.availability_zone)]:
                places[place] -= 1
                shares[each.id] = 1.0
            else:
                running.append((order(each.lineage[-1], each.instance_type) if order else 0, size, each.id))
    for _, size, id in sorted(running, key=lambda each: (each[0], each[1].units)):
        if taken := min(size.units, units[size.family]):
            units[size.family] -= taken
            shares[id] = taken / size.units
    return shares
