"""What an instance type limits, and the metrics in which a host's use of each shows."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from cloudenv.aws.hardware import bandwidth, hardware, is_known_type
from cloudenv.bills.standards import FAMILIES, MOST_CPU, MOST_MEMORY


class Capacity(NamedTuple):
    unit: str
    of: Callable[[str], float]  # how much of it an instance type has
    most: float  # the share of it that may be used
    metrics: tuple[str, ...]  # each a namespace and a name
    bytes_per_second: float = 0  # what one unit comes to, if it is a bandwidth


def _vcpus(size: str) -> float:
    return hardware(size).vcpus


def _gibibytes(size: str) -> float:
    return hardware(size).memory_gib


def _gbps(size: str) -> float:
    return bandwidth(size).network_gbps


def _megabytes(size: str) -> float:
    return bandwidth(size).ebs_mb_per_second


def _workers(size: str) -> float:
    return 2 * _vcpus(size) + 1


def _default_heap(size: str) -> float:
    return _gibibytes(size) / 4


def _tmpfs(size: str) -> float:
    return _gibibytes(size) / 2


CPU = Capacity("vCPUs", _vcpus, MOST_CPU, ("AWS/EC2 CPUUtilization",))
MEMORY = Capacity("GiB", _gibibytes, MOST_MEMORY, ("CWAgent mem_used_percent",))
RECEIVED = Capacity("Gbps in", _gbps, 1, ("AWS/EC2 NetworkIn",), 1e9 / 8)
SENT = Capacity("Gbps out", _gbps, 1, ("AWS/EC2 NetworkOut",), 1e9 / 8)
DISK = Capacity("MB/s of EBS", _megabytes, 1, ("AWS/EC2 EBSReadBytes", "AWS/EC2 EBSWriteBytes"), 1e6)
# These limits are software's, and follow from the size.
WORKERS = Capacity("workers", _workers, 1, ("Apps Requests", "Apps Latency"))
HEAP = Capacity(
    "GiB of heap", _default_heap, 1, ("CWAgent jvm.memory.heap.used", "CWAgent jvm.memory.heap.max")
)
TMPFS = Capacity("GiB of /dev/shm", _tmpfs, 1, ("CWAgent disk_used_percent", "CWAgent disk_total"))
TMPFS_DIMENSIONS = {"path": "/dev/shm", "fstype": "tmpfs"}
# mem_used_percent counts shared memory as cache, though it cannot be given up. This does not.
AVAILABLE = "CWAgent mem_available_percent"

Needs = Mapping[Capacity, float]


def shortages(size: str, needs: Needs) -> list[Capacity]:
    """A type that the standards do not allow is short of everything."""
    is_allowed = is_known_type(size) and hardware(size).family in FAMILIES
    return [each for each, need in needs.items() if not is_allowed or need > each.most * each.of(size)]
