"""Data volumes and snapshots."""

from collections.abc import Iterable
from math import ceil
from typing import Literal, Self

from pydantic import Field, model_validator

from cloudenv.aws.prices import GP3_FREE_IOPS, GP3_FREE_THROUGHPUT, Prices
from cloudenv.fleet.kinds.asset import MEGABYTE, Asset, Gauge
from cloudenv.fleet.rules import Rules
from cloudenv.fleet.workloads.load import Load
from cloudenv.models import Json

_GP3_MAX_IOPS, _GP3_MAX_THROUGHPUT = 16_000, 1_000
_GP3_IOPS_PER_GB, _GP3_IOPS_PER_MBPS = 500, 4
_MAGNETIC = {"st1": (500, 500), "sc1": (250, 250), "standard": (200, 90)}


def volume_size(volume_type: str, size_gb: int, iops: int | None, throughput: int | None) -> str:
    """The type, with the IOPS and MB/s that EBS gives it."""
    if volume_type == "gp3":
        iops, throughput = iops or GP3_FREE_IOPS, throughput or GP3_FREE_THROUGHPUT
    elif volume_type == "gp2":
        iops, throughput = min(16_000, max(100, 3 * size_gb)), 128 if size_gb <= 170 else 250
    elif volume_type in _MAGNETIC:
        iops, throughput = _MAGNETIC[volume_type]
    else:
        iops, throughput = iops or 0, min(1_000, (iops or 0) // 4)
    return f"{volume_type}/{iops}/{throughput}"


def volume_parts(size: str) -> tuple[str, int, int]:
    volume_type, iops, throughput = size.split("/")
    return volume_type, int(iops), int(throughput)


class Volume(Asset):
    KIND = "volume"
    RESIZE_LEVER = "retype"
    LOSS = ("data_loss",)

    size_gb: int = Field(ge=1, le=16_384)
    type: Literal["gp2", "gp3", "io1", "io2", "st1", "sc1", "standard"] = "gp3"
    iops: int | None = Field(default=None, ge=100, le=64_000, description="Provisioned, for gp3, io1 and io2")
    throughput: int | None = Field(default=None, ge=125, le=1_000, description="Provisioned MB/s, for gp3")
    attached_to: str | None = Field(default=None, description="The name of the instance whose data it holds")
    used_iops: Load = Load()
    used_mbps: Load = Load()

    @model_validator(mode="after")
    def _provisioned_as_its_type_allows(self) -> Self:
        if self.type != "gp3" and (self.throughput or bool(self.iops) != self.type.startswith("io")):
            raise ValueError("iops is required for io1 and io2 and allowed for gp3; throughput is for gp3")
        return self

    @property
    def size(self) -> str:
        return volume_size(self.type, self.size_gb, self.iops, self.throughput)

    @property
    def holder(self) -> str | None:
        return self.attached_to

    def cost(self, size: str, prices: Prices) -> float:
        volume_type, iops, throughput = volume_parts(size)
        return prices.volume(self.region, volume_type, self.size_gb, iops, throughput)

    def other_sizes(self, rules: Rules, prices: Prices) -> Iterable[str]:
        needed_iops, needed_throughput = self._needs()
        throughput = max(GP3_FREE_THROUGHPUT, needed_throughput)
        iops = max(GP3_FREE_IOPS, needed_iops, throughput * _GP3_IOPS_PER_MBPS)
        most_iops = min(_GP3_MAX_IOPS, max(GP3_FREE_IOPS, self.size_gb * _GP3_IOPS_PER_GB))
        return [f"gp3/{iops}/{throughput}"] if iops <= most_iops and throughput <= _GP3_MAX_THROUGHPUT else []

    def approves(self, size: str, rules: Rules) -> bool:
        return size.startswith("gp3/")

    def shortfall(self, size: str) -> str | None:
        volume_type, *given = volume_parts(size)
        for has, needs, unit in zip(given, self._needs(), ("IOPS", "MB/s"), strict=True):
            if int(has) < needs:
                return f"it needs {needs} {unit} at its peak, and has {has} on {volume_type}"
        return None

    def _needs(self) -> tuple[int, int]:
        _, iops, throughput = volume_parts(self.size)
        return min(iops, ceil(self.used_iops.peak)), min(throughput, ceil(self.used_mbps.peak))

    def gauges(self, size: str) -> list[Gauge]:
        loads = (("Ops", "Count", self.used_iops, 1), ("Bytes", "Bytes", self.used_mbps, MEGABYTE))
        return [
            Gauge("AWS/EBS", f"Volume{way}{what}", "VolumeId", unit, load, scale / 2, per_second=True)
            for what, unit, load, scale in loads
            for way in ("Read", "Write")
        ]

    def figures(self, size: str) -> Json:
        columns = dict(zip(("volume_type", "iops", "throughput_mbps"), volume_parts(size), strict=True))
        return {**columns, "peak_iops": self.used_iops.peak, "peak_mbps": self.used_mbps.peak}


class Snapshot(Asset):
    """Of a volume that no longer exists."""

    KIND = "snapshot"
    LOSS = ("data_loss",)

    size_gb: int = Field(ge=1, le=16_384)

    def cost(self, size: str, prices: Prices) -> float:
        return prices.snapshot(self.region, self.size_gb)

    def activity(self, rules: Rules) -> str | None:
        return f"it is only {self.age_days} days old" if self.age_days <= rules.snapshot_keep_days else None
