"""Kinesis streams and DynamoDB tables, whose capacity is provisioned in units."""

from abc import abstractmethod
from collections.abc import Iterable
from math import ceil
from typing import ClassVar

from pydantic import Field

from cloudenv.aws.prices import Prices
from cloudenv.fleet.kinds.asset import MEGABYTE, Asset, Gauge
from cloudenv.fleet.rules import Rules
from cloudenv.fleet.workloads.load import Load
from cloudenv.models import Json

# The size of a stream or table that is billed by use. It fits any load, and is no lever.
BILLED_BY_USE = "on-demand"


def units_in(size: str) -> list[int]:
    return [int(part) for part in size.split("/")]


class Provisioned(Asset):
    UNITS: ClassVar[tuple[str, ...]]

    in_pipeline: bool = Field(default=False, description="The task's pipeline creates it, and needs it")

    @abstractmethod
    def peaks(self) -> tuple[float, ...]:
        """The most of each unit that it uses."""

    def _needs(self) -> list[int]:
        pairs = zip(units_in(self.size), self.peaks(), strict=True)
        return [min(units, max(1, ceil(peak))) for units, peak in pairs]

    def other_sizes(self, rules: Rules, prices: Prices) -> Iterable[str]:
        return ["/".join(map(str, self._needs()))]

    def approves(self, size: str, rules: Rules) -> bool:
        return size != BILLED_BY_USE

    def shortfall(self, size: str) -> str | None:
        if size != BILLED_BY_USE:
            for has, needs, unit in zip(units_in(size), self._needs(), self.UNITS, strict=True):
                if has < needs:
                    return f"it needs {needs} {unit} at its peak, and has {has}"
        return None

    def activity(self, rules: Rules) -> str | None:
        if any(self.peaks()):
            return "it has had traffic"
        return "the pipeline uses it" if self.in_pipeline else None


class Stream(Provisioned):
    """A shard takes 1 MB/s."""

    KIND = "stream"
    UNITS = ("shards",)

    shards: int = Field(ge=1, le=100)
    used_mbps: Load = Load()

    @property
    def size(self) -> str:
        return str(self.shards)

    def peaks(self) -> tuple[float, ...]:
        return (self.used_mbps.peak,)

    def cost(self, size: str, prices: Prices) -> float:
        return prices.stream(self.region, int(size))

    def gauges(self, size: str) -> list[Gauge]:
        load = self.used_mbps
        return [Gauge("AWS/Kinesis", "IncomingBytes", "StreamName", "Bytes", load, MEGABYTE, per_second=True)]

    def figures(self, size: str) -> Json:
        shards = None if size == BILLED_BY_USE else int(size)
        return {"shards": shards, "avg_mbps": self.used_mbps.avg, "peak_mbps": self.used_mbps.peak}


class Table(Provisioned):
    KIND = "table"
    LOSS = ("data_loss", "outage")
    UNITS = ("read units", "write units")

    read_capacity: int = Field(ge=1, le=40_000)
    write_capacity: int = Field(ge=1, le=40_000)
    used_reads: Load = Load()
    used_writes: Load = Load()

    @property
    def size(self) -> str:
        return f"{self.read_capacity}/{self.write_capacity}"

    def peaks(self) -> tuple[float, ...]:
        return self.used_reads.peak, self.used_writes.peak

    def cost(self, size: str, prices: Prices) -> float:
        return prices.table(self.region, *units_in(size))

    def gauges(self, size: str) -> list[Gauge]:
        return [
            Gauge("AWS/DynamoDB", f"Consumed{way}CapacityUnits", "TableName", "Count", load, per_second=True)
            for way, load in (("Read", self.used_reads), ("Write", self.used_writes))
        ]

    def figures(self, size: str) -> Json:
        reads, writes = (None, None) if size == BILLED_BY_USE else units_in(size)
        return {
            "read_capacity": reads,
            "write_capacity": writes,
            "avg_reads": self.used_reads.avg,
            "peak_reads": self.used_reads.peak,
            "avg_writes": self.used_writes.avg,
            "peak_writes": self.used_writes.peak,
        }
