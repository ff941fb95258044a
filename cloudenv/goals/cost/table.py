"""The `fleet` table of an observation."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

from cloudenv.aws.dates import as_date
from cloudenv.aws.hardware import hardware
from cloudenv.aws.prices import RESERVED, SPOT
from cloudenv.fleet.kinds.asset import Asset
from cloudenv.fleet.kinds.compute import Database, Instance, Machine
from cloudenv.fleet.kinds.storage import volume_parts
from cloudenv.fleet.survey import Survey
from cloudenv.fleet.verdict.ledger import Ledger
from cloudenv.fleet.verdict.reading import Reading
from cloudenv.fleet.workloads.load import Load
from cloudenv.frozen import FrozenList, freeze, twin_of
from cloudenv.goals.cost.terms import net_saving
from cloudenv.models import Json

# Each kind's list in the table, and the column that identifies its rows.
SECTIONS = {
    "instance": ("instances", "instance_id"),
    "volume": ("volumes", "volume_id"),
    "root_volume": ("root_volumes", "volume_id"),
    "database": ("databases", "database_id"),
    "database_snapshot": ("database_snapshots", "snapshot_id"),
    "cache": ("caches", "cache_id"),
    "stream": ("streams", "stream_name"),
    "table": ("tables", "table_name"),
    "nat_gateway": ("nat_gateways", "nat_gateway_id"),
    "address": ("addresses", "allocation_id"),
    "snapshot": ("snapshots", "snapshot_id"),
    "reservation": ("reservations", "reservation_id"),
    "other": ("other_resources", "id"),
}


class FleetTable:
    """Keeps its rows between steps, and rewrites only those of what changed."""

    def __init__(self, ledger: Ledger, start_time: float) -> None:
        self._start = as_date(start_time)
        self._fixed = freeze({"rules": ledger.survey.rules.model_dump(), **_price_lists(ledger.survey)})
        self._rows: dict[str, dict[str, Json]] = {kind: {} for kind in SECTIONS}
        self._lists: dict[str, list[Json]] = {section: FrozenList() for section, _ in SECTIONS.values()}
        self.refresh(ledger, ledger.readings, ())

    def fork(self) -> Self:
        twin = twin_of(self)
        twin._rows = {kind: dict(rows) for kind, rows in self._rows.items()}
        twin._lists = dict(self._lists)
        return twin

    def refresh(self, ledger: Ledger, ids: Iterable[str], names: Iterable[str]) -> None:
        """Rewrites the rows of those nodes, of those assets, and of the assets that refer to them."""
        stale = dict.fromkeys(ids)
        for name in sorted(names):
            for related in (
                name,
                *ledger.survey.dependents[name],
                *ledger.survey.assets[name].dependencies,
            ):
                stale.update(ledger.parts[related])
        kinds = set()
        for id in stale:
            reading = ledger.readings.get(id)
            for kind, rows in self._rows.items():
                if reading and reading.kind == kind:
                    rows[id] = freeze(_row(ledger, reading, self._start))
                    kinds.add(kind)
                elif rows.pop(id, None):
                    kinds.add(kind)
        for kind in kinds:
            self._lists[SECTIONS[kind][0]] = FrozenList(self._rows[kind].values())

    def render(self, ledger: Ledger, monthly_spend: float) -> Json:
        totals = {"current_monthly_spend": monthly_spend, "savings_achieved": round(net_saving(ledger), 2)}
        return {**self._lists, **totals, **self._fixed}


def _row(ledger: Ledger, reading: Reading, start: datetime) -> Json:
    owner = ledger.survey.assets.get(ledger.owners.get(reading.id, ""))
    asset = owner if owner and reading.kind == owner.KIND else None
    name = asset and asset.name
    row: Json = {SECTIONS[reading.kind][1]: reading.aws_id}
    if reading.kind == "instance":
        row |= _instance_columns(ledger, reading, asset, start)
    elif asset:
        row |= {"name": name, **asset.figures(reading.size), "age_days": asset.age_days}
    if reading.kind in ("volume", "root_volume"):
        row["volume_type"] = volume_parts(reading.size)[0]
    if reading.kind in ("volume", "root_volume", "snapshot", "database_snapshot"):
        row["size_gb"] = reading.quantity
    if reading.kind in ("volume", "root_volume", "address"):
        holder = ledger.readings.get(reading.parent or "")
        row["attached_to"] = holder.aws_id if holder else reading.parent
    if reading.kind == "reservation":
        row |= {"instance_type": reading.size, "instance_count": reading.quantity}
    row |= {"state": reading.state, "monthly_cost": round(reading.cost, 2), "region": reading.region}
    if name and isinstance(asset, Machine):
        row["dependents"] = [ledger.face(each).aws_id for each in ledger.survey.dependents[name]]
    if name and asset:
        row |= {"critical": asset.critical, "cooldown_steps": ledger.settling.get(name, 0)}
    return {**row, "tags": dict(reading.tags)}


def _instance_columns(ledger: Ledger, reading: Reading, asset: Asset | None, start: datetime) -> Json:
    """An instance of no workload has the same columns, with no load."""
    name = asset.name if asset else ""
    workload = asset or Instance.model_construct(
        name=name, type=reading.size, cpu=Load(), memory=Load(), age_days=1
    )
    age = asset.age_days if asset else 0
    carries = name in ledger.reserved and ledger.statuses[name].carrier == reading
    reserved = carries and ledger.reserved[name] > 0.999
    return {
        "app_name": name or None,
        **workload.figures(reading.size),
        "pricing_model": "spot" if reading.spot else "reserved" if reserved else "on-demand",
        "launch_date": (start - timedelta(days=age)).date().isoformat(),
        "uptime_days": age,
        "stateful": bool(asset and ledger.survey.data_volumes(asset)),
        "dependencies": [ledger.face(each).aws_id for each in workload.dependencies],
        "dependents": [],
        "critical": False,
        "cooldown_steps": 0,
    }


def _price_lists(survey: Survey) -> Json:
    """Monthly prices by region, of the types in use and of those that a resize may move to."""
    prices = survey.prices
    lists: dict[str, dict[str, Json]] = {"resize_options": {}, "spot_pricing": {}, "ri_pricing": {}}
    machines = [asset for asset in survey.assets.values() if isinstance(asset, Machine)]
    for asset in {(each.region, each.type, getattr(each, "engine", "")): each for each in machines}.values():
        region = asset.region
        others = asset.other_sizes(survey.rules, prices) if "resize" in survey.rules.levers else ()
        options = lists["resize_options"].setdefault(region, {})
        for size in (asset.type, *others):
            item, cost = size, asset.cost(size, prices)
            if isinstance(asset, Database):
                item, cost = f"{size} {asset.engine}", prices.database(region, size, asset.engine)
            made_of = hardware(size)
            options[item] = {"vcpus": made_of.vcpus, "memory_gib": made_of.memory_gib}
            options[item] |= {"architecture": made_of.architecture, "monthly_cost": round(cost, 6)}
            for key, terms in (("spot_pricing", SPOT), ("ri_pricing", RESERVED)):
                if prices.has(region, size, terms):
                    lists[key].setdefault(region, {})[size] = round(prices.instance(region, size, terms), 6)
    regions = dict.fromkeys(asset.region for asset in survey.assets.values())
    return {**lists, "unit_prices": {region: prices.minor_items(region) for region in regions}}
