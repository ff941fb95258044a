"""Instances, databases and caches: load on vCPUs and memory."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from cloudenv.aws.hardware import hardware, is_known_type
from cloudenv.aws.prices import Prices
from cloudenv.fleet.kinds.asset import EPSILON, Asset, Gauge
from cloudenv.fleet.rules import DEFAULT_SLA_MAX_CPU, Rules
from cloudenv.fleet.workloads.load import Amount, Load
from cloudenv.models import Json

_BYTES_PER_GIGABIT = 125_000_000
_IDENTIFIER = r"^[a-z](-?[a-z0-9]){2,39}$"


def _at_most_100(load: Load) -> Load:
    if load.peak > 100:
        raise ValueError(f"a percentage cannot reach {load.peak:g}")
    return load


Percent = Annotated[Load, AfterValidator(_at_most_100)]


class Machine(Asset):
    REMOVAL_LEVER = "terminate"
    TYPE_PREFIX: ClassVar[str] = ""
    TYPE_COLUMN: ClassVar[str]

    type: str
    cpu: Percent
    memory: Percent = Load(avg=10, peak=12, pattern="steady")
    network_gbps: Amount = Field(default=0, description="The average, in and out together")
    sla_max_cpu: float = Field(default=DEFAULT_SLA_MAX_CPU, gt=0, le=100)

    @model_validator(mode="after")
    def _known_type(self) -> Self:
        if not is_known_type(self.type) or not self.type.startswith(self.TYPE_PREFIX):
            raise ValueError(f"{self.type[:50]!r} is not a type of {self.KIND}")
        return self

    @property
    def size(self) -> str:
        return self.type

    def cpu_scale(self, size: str) -> float:
        return hardware(self.type).vcpus / hardware(size).vcpus

    def memory_scale(self, size: str) -> float:
        return hardware(self.type).memory_gib / hardware(size).memory_gib

    @abstractmethod
    def priced_sizes(self, prices: Prices) -> list[str]: ...

    def other_sizes(self, rules: Rules, prices: Prices) -> Iterable[str]:
        return _of_families(tuple(self.priced_sizes(prices)), rules.families)

    def approves(self, size: str, rules: Rules) -> bool:
        return bool(_of_families((size,), rules.families))

    def shortfall(self, size: str) -> str | None:
        cpu = self.cpu.peak * self.cpu_scale(size)
        if cpu > max(self.sla_max_cpu, self.cpu.peak) + EPSILON:
            return f"peak CPU on {size} is {cpu:.4g}%, above its limit of {self.sla_max_cpu:g}%"
        memory = self.memory.peak * self.memory_scale(size)
        if memory > 100 + EPSILON:
            return f"peak memory is {memory:.4g}% of what {size} has"
        return None

    def activity(self, rules: Rules) -> str | None:
        return f"its CPU peaks at {self.cpu.peak:g}%" if self.cpu.peak >= rules.idle_cpu_percent else None

    def figures(self, size: str) -> Json:
        cpu, memory = self.cpu_scale(size), self.memory_scale(size)
        week = self.history(self.cpu).daily_averages(7)
        return {
            self.TYPE_COLUMN: size,
            "starting_type": self.type,
            "cpu_avg_percent": _percent(self.cpu.avg * cpu),
            "cpu_peak_percent": _percent(self.cpu.peak * cpu),
            "cpu_history_7d": [_percent(day * cpu) for day in week],
            "memory_avg_percent": _percent(self.memory.avg * memory),
            "memory_peak_percent": _percent(self.memory.peak * memory),
            "network_io_gbps": self.network_gbps,
            "sla_max_cpu": self.sla_max_cpu,
        }

    def _traffic(self) -> Load:
        """Bytes a second in each direction."""
        average = self.network_gbps * _BYTES_PER_GIGABIT / 2
        return Load.model_construct(avg=average, peak=1.6 * average, pattern=self.cpu.pattern)


class Instance(Machine):
    """A workload on EC2. It is stateful when a volume is attached to it."""

    KIND = "instance"
    TYPE_COLUMN = "instance_type"

    deprecated: bool = False
    depends_on: tuple[str, ...] = Field(default=(), description="Names of instances, databases and caches")

    @property
    def dependencies(self) -> tuple[str, ...]:
        return self.depends_on

    def cost(self, size: str, prices: Prices) -> float:
        return prices.instance(self.region, size)

    def priced_sizes(self, prices: Prices) -> list[str]:
        return prices.sizes(self.region)

    def shortfall(self, size: str) -> str | None:
        if hardware(size).architecture != hardware(self.type).architecture:
            return f"{size} cannot run its {hardware(self.type).architecture} image"
        return super().shortfall(size)

    def gauges(self, size: str) -> list[Gauge]:
        return [
            Gauge("AWS/EC2", "CPUUtilization", "InstanceId", "Percent", self.cpu, self.cpu_scale(size)),
            Gauge(
                "CWAgent", "mem_used_percent", "InstanceId", "Percent", self.memory, self.memory_scale(size)
            ),
            Gauge("AWS/EC2", "NetworkIn", "InstanceId", "Bytes", self._traffic(), per_second=True),
            Gauge("AWS/EC2", "NetworkOut", "InstanceId", "Bytes", self._traffic(), per_second=True),
        ]


class Database(Machine):
    KIND = "database"
    LOSS = ("data_loss", "outage")
    TYPE_PREFIX = "db."
    TYPE_COLUMN = "instance_class"

    name: str = Field(pattern=_IDENTIFIER)
    engine: Literal["postgres", "mysql"] = "postgres"
    storage_gb: int = Field(default=100, ge=20, le=65_536)

    def cost(self, size: str, prices: Prices) -> float:
        storage = prices.database_storage(self.region, "gp2", self.storage_gb)
        return prices.database(self.region, size, self.engine) + storage

    def priced_sizes(self, prices: Prices) -> list[str]:
        return prices.sizes(self.region, "rds", self.engine)

    def figures(self, size: str) -> Json:
        return {**super().figures(size), "engine": self.engine, "storage_gb": self.storage_gb}

    def gauges(self, size: str) -> list[Gauge]:
        rds, key = "AWS/RDS", "DBInstanceIdentifier"
        bytes_per_percent = hardware(self.type).memory_gib * 2**30 / 100
        installed = hardware(size).memory_gib * 2**30
        return [
            Gauge(rds, "CPUUtilization", key, "Percent", self.cpu, self.cpu_scale(size)),
            Gauge(rds, "FreeableMemory", key, "Bytes", self.memory, -bytes_per_percent, installed),
            Gauge(rds, "NetworkReceiveThroughput", key, "Bytes/Second", self._traffic()),
            Gauge(rds, "NetworkTransmitThroughput", key, "Bytes/Second", self._traffic()),
        ]


class Cache(Machine):
    """A Redis cluster of one node."""

    KIND = "cache"
    TYPE_PREFIX = "cache."
    TYPE_COLUMN = "node_type"

    name: str = Field(pattern=_IDENTIFIER)

    def cost(self, size: str, prices: Prices) -> float:
        return prices.cache(self.region, size)

    def priced_sizes(self, prices: Prices) -> list[str]:
        return prices.sizes(self.region, "elasticache", "redis")

    def gauges(self, size: str) -> list[Gauge]:
        cache, key = "AWS/ElastiCache", "CacheClusterId"
        return [
            Gauge(cache, "CPUUtilization", key, "Percent", self.cpu, self.cpu_scale(size)),
            Gauge(
                cache, "DatabaseMemoryUsagePercentage", key, "Percent", self.memory, self.memory_scale(size)
            ),
            Gauge(cache, "NetworkBytesIn", key, "Bytes", self._traffic(), per_second=True),
            Gauge(cache, "NetworkBytesOut", key, "Bytes", self._traffic(), per_second=True),
        ]


@lru_cache(maxsize=1024)
def _of_families(sizes: tuple[str, ...], families: tuple[str, ...]) -> list[str]:
    return [size for size in sizes if hardware(size).family in families]


def _percent(value: float) -> float:
    return round(min(100.0, value), 2)
