"""AWS list prices, and what a resource costs by them. Every cost is in dollars for a month of 720 hours."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Literal, NamedTuple, get_args

from cloudenv.aws.data_files import rows_in
from cloudenv.aws.hardware import is_known_type
from cloudenv.csv_input import Row, read_rows
from cloudenv.errors import CloudEnvError, suggestion

HOURS_PER_MONTH = 720
GP3_FREE_IOPS = 3000
GP3_FREE_THROUGHPUT = 125

Terms = Literal["on-demand", "spot", "reserved-1y-all-upfront"]
ON_DEMAND: Terms = "on-demand"
SPOT: Terms = "spot"
RESERVED: Terms = "reserved-1y-all-upfront"

_OTHER_HEADINGS = {"item": ("type", "instance type"), "usd": ("price", "price usd"), "as_of": ("date",)}


class Price(NamedTuple):
    region: str
    service: str
    item: str
    terms: str
    unit: str
    usd: float
    as_of: str = ""


class Unpriced(CloudEnvError):
    """The table has no price for something, so it cannot be billed."""


class Prices:
    """A price table. Its methods give monthly costs, and raise `Unpriced` rather than call anything free."""

    def __init__(self, rows: Iterable[Price]) -> None:
        self.rows = {(row.region, row.service, row.item, row.terms): row for row in rows}
        # Minor items are listed for one region only, which stands in for the others.
        self._any_region: dict[tuple[str, str], Price] = {}
        self._sizes: dict[tuple[str, str, str], list[str]] = {}
        for row in self.rows.values():
            size, _, variant = row.item.partition(" ")
            if not _is_size(row.service, row.item):
                self._any_region.setdefault((row.service, row.item), row)
            elif row.terms == ON_DEMAND:
                self._sizes.setdefault((row.region, row.service, variant.partition(" ")[0]), []).append(size)

    def sizes(self, region: str, service: str = "ec2", engine: str = "") -> list[str]:
        """The types of `ec2`, or the classes of an engine of `rds` or `elasticache`, that have a price."""
        return list(self._sizes.get((region, service, engine), ()))

    def has(self, region: str, instance_type: str, terms: str = ON_DEMAND) -> bool:
        return (region, "ec2", instance_type, terms) in self.rows

    def instance(self, region: str, instance_type: str, terms: str = ON_DEMAND) -> float:
        return self._monthly(region, "ec2", instance_type, terms)

    def volume(
        self, region: str, volume_type: str, size_gb: float, iops: int | None = 0, throughput: int | None = 0
    ) -> float:
        cost = size_gb * self._monthly(region, "ebs", volume_type)
        if volume_type == "gp3":
            extra_iops = max(0, (iops or 0) - GP3_FREE_IOPS)
            extra_throughput = max(0, (throughput or 0) - GP3_FREE_THROUGHPUT)
            cost += extra_iops * self._monthly(region, "ebs", "gp3 iops above baseline")
            cost += extra_throughput * self._monthly(region, "ebs", "gp3 throughput above baseline")
        elif volume_type in ("io1", "io2"):
            cost += (iops or 0) * self._monthly(region, "ebs", "io1/io2 iops (first tier)")
        return cost

    def snapshot(self, region: str, size_gb: float) -> float:
        """A snapshot of a volume or of a database, billed at its full size."""
        return size_gb * self._monthly(region, "ebs", "snapshot")

    def database(self, region: str, instance_class: str, engine: str, multi_az: bool = False) -> float:
        """The instance alone. A standby in a second zone doubles it."""
        return self._monthly(region, "rds", f"{instance_class} {engine} single-az") * (2 if multi_az else 1)

    def database_storage(
        self, region: str, storage_type: str, size_gb: float, multi_az: bool = False
    ) -> float:
        rate = self._monthly(region, "rds", f"{storage_type} storage single-az")
        return size_gb * rate * (2 if multi_az else 1)

    def cache(self, region: str, node_type: str, engine: str = "redis", nodes: int = 1) -> float:
        return nodes * self._monthly(region, "elasticache", f"{node_type} {engine}")

    def nat_gateway(self, region: str) -> float:
        return self._monthly(region, "vpc", "nat gateway")

    def load_balancer(self, region: str) -> float:
        """Its hours, without its capacity units."""
        return self._monthly(region, "elb", "load balancer")

    def fargate_task(self, region: str, vcpus: float, gigabytes: float) -> float:
        processors = vcpus * self._monthly(region, "fargate", "vcpu")
        return processors + gigabytes * self._monthly(region, "fargate", "memory")

    def address(self, region: str) -> float:
        """A public IPv4 address, in use or not."""
        return self._monthly(region, "vpc", "public ipv4 (idle)")

    def stream(self, region: str, shards: int, on_demand: bool = False) -> float:
        if on_demand:
            return self._monthly(region, "kinesis", "on-demand stream")
        return shards * self._monthly(region, "kinesis", "shard")

    def table(self, region: str, read_capacity: int, write_capacity: int) -> float:
        """Provisioned capacity. The table lists no price for on-demand requests."""
        reads = read_capacity * self._monthly(region, "dynamodb", "rcu")
        return reads + write_capacity * self._monthly(region, "dynamodb", "wcu")

    def minor_items(self, region: str) -> dict[str, float]:
        """What a unit of everything but a machine costs, by service and item."""
        return {" ".join(key): round(self._monthly(region, *key), 6) for key in self._any_region}

    def _monthly(self, region: str, service: str, item: str, terms: str = ON_DEMAND) -> float:
        row = self.rows.get((region, service, item, terms)) or self._any_region.get((service, item))
        if row is None:
            raise Unpriced(f"The price table has no {terms} price for {service} {item} in {region}.")
        return row.usd * HOURS_PER_MONTH if row.unit.endswith("hour") else row.usd


class _ShippedPrices(Prices):
    def __init__(self, own_rows: tuple[Price, ...]) -> None:
        super().__init__((*_list_prices(), *own_rows))
        self._own_rows = own_rows

    def __reduce__(self) -> tuple[object, ...]:
        """Each process has the shipped rows, so the tasks that are sent to it share one table."""
        return price_table, (self._own_rows,)


@lru_cache(maxsize=8)
def price_table(own_rows: tuple[Price, ...] = ()) -> Prices:
    """The shipped table, in which a user's own rows replace or add to the list prices."""
    return _ShippedPrices(own_rows)


def parse_prices(text: str, source: str) -> tuple[Price, ...]:
    """A user's CSV, with the columns of the shipped table. `terms`, `unit` and `as_of` may be left out."""
    columns = {name: _OTHER_HEADINGS.get(name, ()) for name in Price._fields}
    prices: dict[tuple[str, ...], Price] = {}
    for row in read_rows(text, source, columns, required=("region", "service", "item", "usd")):
        price = _price_in(row)
        if prices.setdefault(price[:4], price).usd != price.usd:
            raise row.error(f"{price.item} in {price.region} already has another {price.terms} price.")
    if not prices:
        raise CloudEnvError(f"{source} has no prices.")
    return tuple(prices.values())


def check_price(price: Price) -> None:
    """Refuses a row that nothing would ever be billed by, which is most often a misspelling."""
    if not re.fullmatch(r"[a-z]{2}(-[a-z]+)+-\d", price.region):
        raise CloudEnvError(f"{price.region!r} is not a region.")
    if price.terms not in (get_args(Terms) if price.service == "ec2" else (ON_DEMAND,)):
        raise CloudEnvError(f"unknown terms {price.terms!r}.{suggestion(price.terms, get_args(Terms))}")
    unit = _unit_of(price.service, price.item)
    if price.unit != unit:
        raise CloudEnvError(f"the unit of {price.item} must be {unit}, not {price.unit!r}.")
    if not 0 < price.usd < 1e6:
        raise CloudEnvError(f"the price of {price.item} must be above 0 and below a million.")


def _price_in(row: Row) -> Price:
    region, service, item, terms, unit = (
        " ".join(row.cells.get(column, "").lower().split()) for column in Price._fields[:5]
    )
    usd = row.number("usd")
    try:
        usual_unit = _unit_of(service, item)
        unit = usual_unit if unit in ("", usual_unit.lower()) else unit
        price = Price(region, service, item, terms or ON_DEMAND, unit, usd, row.cells.get("as_of", ""))
        check_price(price)
    except CloudEnvError as error:
        raise row.error(str(error)) from None
    return price


def _is_size(service: str, item: str) -> bool:
    return service in ("ec2", "elasticache") or (service == "rds" and item.startswith("db."))


def _unit_of(service: str, item: str) -> str:
    shape = {"ec2": r"(\S+)", "rds": r"(db\.\S+) \S+ single-az", "elasticache": r"(cache\.\S+) \S+"}
    if service in shape and (size := re.fullmatch(shape[service], item)) and is_known_type(size[1]):
        return "hour"
    listed = _listed_units()
    if (service, item) not in listed:
        hint = suggestion(f"{service} {item}", map(" ".join, listed))
        raise CloudEnvError(f"nothing is billed as {service} {item!r}.{hint}")
    return listed[service, item]


@cache
def _listed_units() -> dict[tuple[str, str], str]:
    return {(row.service, row.item): row.unit for row in _list_prices()}


@cache
def _list_prices() -> tuple[Price, ...]:
    return tuple(
        Price(region, service, item, terms, unit, float(usd), as_of)
        for region, service, item, terms, unit, usd, as_of, _source in rows_in("prices.csv")
    )
