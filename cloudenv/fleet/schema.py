"""The `fleet` section of a task file."""

from collections import Counter
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from cloudenv.aws.hardware import hardware
from cloudenv.aws.prices import Price, Prices, check_price, parse_prices, price_table
from cloudenv.errors import suggestion
from cloudenv.fleet.kinds.asset import Asset
from cloudenv.fleet.kinds.capacity import Stream, Table
from cloudenv.fleet.kinds.compute import Cache, Database, Instance, Machine
from cloudenv.fleet.kinds.network import Address, NatGateway
from cloudenv.fleet.kinds.storage import Snapshot, Volume
from cloudenv.fleet.rules import Rules
from cloudenv.fleet.solver import best_plan
from cloudenv.fleet.survey import Survey
from cloudenv.fleet.workloads.load import read_beside_task

MAX_RESOURCES = 500
MAX_VOLUMES_PER_INSTANCE = 10


class FleetSpec(Rules):
    """Resources, what they truly need, and the rules. Once loaded, it names no other file."""

    prices: tuple[Price, ...] | str = Field(
        default=(), description="The path of a CSV, or its rows, which replace or add to the list prices"
    )
    instances: tuple[Instance, ...] = ()
    volumes: tuple[Volume, ...] = ()
    databases: tuple[Database, ...] = ()
    caches: tuple[Cache, ...] = ()
    streams: tuple[Stream, ...] = ()
    tables: tuple[Table, ...] = ()
    nat_gateways: tuple[NatGateway, ...] = ()
    addresses: tuple[Address, ...] = ()
    snapshots: tuple[Snapshot, ...] = ()

    def assets(self) -> list[Asset]:
        machines = [*self.instances, *self.databases, *self.caches]
        return [
            *machines,
            *self.volumes,
            *self.streams,
            *self.tables,
            *self.nat_gateways,
            *self.addresses,
            *self.snapshots,
        ]

    def price_table(self) -> Prices:
        assert not isinstance(self.prices, str)
        return price_table(self.prices)

    def survey(self) -> Survey:
        in_use = sorted({hardware(each.type).family for each in self.assets() if isinstance(each, Machine)})
        stated = {field: getattr(self, field) for field in Rules.model_fields}
        rules = Rules(**{**stated, "families": self.families or in_use})
        return Survey(rules, self.assets(), self.price_table())

    @field_validator("prices", mode="before")
    @classmethod
    def _read_prices(cls, given: Any, info: ValidationInfo) -> Any:
        return parse_prices(read_beside_task(given, info), given) if isinstance(given, str) else given

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        assets = self.assets()
        if len(assets) > MAX_RESOURCES:
            raise ValueError(f"a fleet has {MAX_RESOURCES} resources at most")
        for price in self.prices:
            assert isinstance(price, Price)
            check_price(price)
        priced = {
            hardware(row.item).family for row in self.price_table().rows.values() if row.service == "ec2"
        }
        for family in self.families:
            if family not in priced:
                raise ValueError(f"no type of family {family!r} has a price.{suggestion(family, priced)}")
        _check_links(assets)
        survey = self.survey()
        _check_attachments(survey)
        if not best_plan(survey):
            raise ValueError("the levers allow no safe saving on this fleet")
        return self


def _check_links(assets: list[Asset]) -> None:
    for name, count in Counter(asset.name.lower() for asset in assets).items():
        if count > 1:
            raise ValueError(f"{count} resources are named {name!r}")
    by_name = {asset.name: asset for asset in assets}
    for asset in assets:
        links: list[tuple[str, str, tuple[type[Asset], ...]]] = []
        if isinstance(asset, Instance):
            links += [("depends_on", name, (Instance, Database, Cache)) for name in asset.depends_on]
        if asset.holder is not None:
            holders = (Instance,) if isinstance(asset, Volume) else (Instance, NatGateway)
            links.append(("attached_to", asset.holder, holders))
        if len(set(links)) < len(links):
            raise ValueError(f"{asset.name}: depends_on repeats a name")
        for field, name, kinds in links:
            if name == asset.name or not isinstance(by_name.get(name), kinds):
                wanted = " or ".join(kind.KIND for kind in kinds)
                known = (each.name for each in assets if isinstance(each, kinds) and each is not asset)
                hint = suggestion(name, known)
                raise ValueError(f"{asset.name}: {field} names {name!r}, which is no other {wanted}.{hint}")


def _check_attachments(survey: Survey) -> None:
    for name, attached in survey.attached.items():
        holder = survey.assets[name]
        kinds = Counter(each.KIND for each in attached)
        if any(each.region != holder.region for each in attached):
            raise ValueError(f"what is attached to {name} must be in its region, {holder.region}")
        if kinds["address"] > 1 or (isinstance(holder, NatGateway) and not kinds["address"]):
            raise ValueError(f"{name}: a NAT gateway has one address attached, and an instance one at most")
        if kinds["volume"] > MAX_VOLUMES_PER_INSTANCE:
            raise ValueError(f"{name}: an instance has {MAX_VOLUMES_PER_INSTANCE} volumes attached at most")
