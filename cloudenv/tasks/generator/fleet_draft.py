"""A fleet under construction. Names, tags, regions and ages are drawn alike for every role."""

from collections.abc import Collection
from random import Random
from typing import Any, TypeVar

from cloudenv.aws.prices import price_table
from cloudenv.fleet.kinds.asset import Asset
from cloudenv.fleet.kinds.capacity import Stream, Table
from cloudenv.fleet.kinds.compute import Cache, Database, Instance, Machine
from cloudenv.fleet.kinds.network import Address, NatGateway
from cloudenv.fleet.kinds.storage import Snapshot, Volume
from cloudenv.fleet.workloads.load import Load, Pattern

_Asset = TypeVar("_Asset", bound=Asset)
Range = tuple[float, float]

REGIONS = ("us-east-1", "us-west-2", "eu-west-1")
_FAMILIES = ("m5", "c5", "r5", "m6i", "c6i", "r6i", "m6g", "c6g", "r6g")
_PRODUCTS = (
    *("accounts", "ads", "audit", "billing", "booking", "cart", "catalog", "chat", "checkout", "claims"),
    *("crm", "dispatch", "docs", "feed", "fraud", "geo", "identity", "invoice", "ledger", "loyalty"),
    *("maps", "media", "notify", "orders", "payments", "pricing", "quotes", "reviews", "search", "stock"),
)
_TEAMS = ("platform", "growth", "data", "commerce", "mobile", "finance")
_SUFFIXES: dict[type[Asset], tuple[str, ...]] = {
    Instance: ("api", "app", "web", "worker", "svc", "node", "engine", "proxy"),
    Database: ("db", "sql", "store"),
    Cache: ("cache", "redis", "sessions"),
    Volume: ("data", "disk", "vol", "files"),
    Snapshot: ("snap", "backup", "copy"),
    Stream: ("events", "stream", "clicks"),
    Table: ("items", "records", "index"),
    Address: ("ip", "eip"),
    NatGateway: ("nat", "egress"),
}


class Draft:
    def __init__(self, rng: Random, regions: int, taken: Collection[str]) -> None:
        self.rng = rng
        self.assets: list[Asset] = []
        self._regions = REGIONS[:regions]
        self._taken = {name.lower() for name in taken}
        # Databases and caches are priced for m5, so it is always there.
        self.families = ("m5", *rng.sample(_FAMILIES[1:], rng.randint(1, 3)))

    def add(self, kind: type[_Asset], **fields: Any) -> _Asset:
        rng = self.rng
        name = f"{rng.choice(_PRODUCTS)}-{rng.choice(_SUFFIXES[kind])}-{rng.randint(1, 12)}"
        if name in self._taken:
            return self.add(kind, **fields)
        self._taken.add(name)
        tags = {"Team": rng.choice(_TEAMS), "Environment": rng.choice(("prod", "prod", "staging", "dev"))}
        usual = {"region": rng.choice(self._regions), "age_days": rng.randint(100, 900), "tags": tags}
        asset = kind(**{"name": name, **usual, **fields})
        self.assets.append(asset)
        return asset

    def machine(self, kind: type[Machine], cpu: Load, memory: Range, **fields: Any) -> Machine:
        """An xlarge or bigger, so that there is always a smaller size to be tempted by."""
        rng = self.rng
        region = fields.setdefault("region", rng.choice(self._regions))
        engine = {Database: rng.choice(("postgres", "mysql")), Cache: "redis"}.get(kind, "")
        service = {Database: "rds", Cache: "elasticache"}.get(kind, "ec2")
        priced = price_table().sizes(region, service, engine)
        sizes = rng.choice((("xlarge",), ("xlarge", "2xlarge"), ("2xlarge", "4xlarge")))
        wanted = [f"{kind.TYPE_PREFIX}{family}.{size}" for family in self.families for size in sizes]
        if kind is Database:
            fields |= {"engine": engine, "storage_gb": rng.choice((50, 100, 200, 500))}
        return self.add(
            kind,
            type=rng.choice([each for each in wanted if each in priced]),
            cpu=cpu,
            memory=self.load(memory, (0.8, 0.95), "steady"),
            network_gbps=round(cpu.avg * rng.uniform(0.002, 0.02), 3),
            **{"sla_max_cpu": rng.choice((80, 80, 80, 75, 85)), **fields},
        )

    def volume(self, holder: Asset | None = None, **fields: Any) -> Volume:
        rng = self.rng
        usual: dict[str, Any] = {"size_gb": rng.choice((100, 200, 250, 400, 500, 750, 1000))}
        usual["type"] = rng.choice(("gp2", "gp3"))
        if holder:
            usual |= {"attached_to": holder.name, "region": holder.region, "age_days": holder.age_days}
            usual |= {"used_iops": self.load((60, 280)), "used_mbps": self.load((5, 90))}
        return self.add(Volume, **usual | fields)

    def nat_gateway(self, traffic: Load) -> None:
        gateway = self.add(NatGateway, used_mbps=traffic)
        self.add(Address, attached_to=gateway.name, region=gateway.region, age_days=gateway.age_days)

    def load(self, peak: Range, average_share: Range = (0.3, 0.45), pattern: Pattern = "daily") -> Load:
        return draw_load(self.rng, peak, average_share, pattern)


def draw_load(rng: Random, peak: Range, average_share: Range, pattern: Pattern) -> Load:
    top = round(rng.uniform(*peak), 1)
    return Load(avg=max(0.01, round(top * rng.uniform(*average_share), 2)), peak=top, pattern=pattern)
