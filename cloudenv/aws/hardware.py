"""What each instance type is made of. The figures are DescribeInstanceTypes', as moto 5.2.7 bundles them."""

import re
from functools import cache
from typing import NamedTuple

from cloudenv.aws.data_files import rows_in

_SMALL_SIZES = {"nano": 0.25, "micro": 0.5, "small": 1.0, "medium": 2.0, "large": 4.0}
_UNITS_PER_XLARGE = 8.0
_VCPUS_PER_XLARGE = 4


class Hardware(NamedTuple):
    family: str
    vcpus: int
    memory_gib: float
    architecture: str
    units: float
    """The normalised size by which a reservation covers its family: 4 for a large, 8 for an xlarge."""


class Bandwidth(NamedTuple):
    """What a type sustains. It can burst above that only briefly."""

    network_gbps: float
    ebs_mb_per_second: float


@cache
def hardware(instance_type: str) -> Hardware:
    """An EC2 type, or a `db.` or `cache.` class, which is taken to be the EC2 type of the same name."""
    name = _ec2_name(instance_type)
    vcpus, memory_mib, architecture, *_ = _types()[name]
    family, size = name.split(".")
    if multiple := re.fullmatch(r"(?:metal-)?(\d*)xl(?:arge)?", size):
        units = int(multiple[1] or 1) * _UNITS_PER_XLARGE
    else:
        units = _SMALL_SIZES.get(size, int(vcpus) / _VCPUS_PER_XLARGE * _UNITS_PER_XLARGE)
    return Hardware(family, int(vcpus), int(memory_mib) / 1024, architecture, units)


def bandwidth(instance_type: str) -> Bandwidth:
    return Bandwidth(*map(float, _types()[_ec2_name(instance_type)][-2:]))


def is_known_type(instance_type: str) -> bool:
    return _ec2_name(instance_type) in _types()


def _ec2_name(instance_type: str) -> str:
    return instance_type.removeprefix("db.").removeprefix("cache.")


@cache
def _types() -> dict[str, list[str]]:
    return {name: figures for name, *figures in rows_in("instance_types.csv")}
