"""Where one resource of the fleet stands at this moment."""

from collections.abc import Sequence
from typing import NamedTuple

from cloudenv.aws.hardware import hardware
from cloudenv.aws.prices import ON_DEMAND, RESERVED, SPOT
from cloudenv.fleet.kinds.asset import Asset
from cloudenv.fleet.kinds.compute import Instance
from cloudenv.fleet.kinds.network import Address
from cloudenv.fleet.survey import Objection, Survey
from cloudenv.fleet.verdict.reading import Reading


class AssetStatus(NamedTuple):
    exists: bool
    carrier: Reading | None
    """What does its work; None while it is down."""
    saving: float = 0.0
    spending: float = 0.0
    harm: tuple[Objection, ...] = ()


def workload_status(
    survey: Survey, asset: Instance, parts: Sequence[Reading], data: Sequence[Reading | None], reserved: float
) -> AssetStatus:
    """`parts` are its instances and their root volumes, and `reserved` is the share of it that is covered."""
    instances = [part for part in parts if part.kind == "instance"]
    running, serving = running_and_serving(survey, asset, instances, data)
    carrier = serving[0] if serving else None
    # A stateful workload that is relaunched without its volume has gone to spot all the same.
    host = carrier or (running[0] if running else None)

    harm: list[Objection] = []
    if not instances:
        harm += harm_of_losing(survey, asset, "was terminated")
    if host and host.spot:
        harm += [(kind, f"runs on spot, but {cause}") for kind, cause in survey.objections_to_spot(asset)]
    if carrier and (shortfall := asset.shortfall(carrier.size)):
        harm.append(("sla_breach", f"is too small: {shortfall}"))

    start = asset.cost(asset.size, survey.prices)
    disks = sum(part.cost for part in parts if part.kind != "instance") - survey.overhead(asset)
    spares = sum(_price(survey, each, each.size) for each in running if each is not host)
    spending = spares + max(0.0, disks)
    if host is None:
        saving = start - min(0.0, disks) if survey.removal_counts(asset) else 0.0
    else:
        spending += max(0.0, _price(survey, host, host.size, reserved) - start)
        saving = start - _counted_price(survey, asset, host, reserved) if carrier else 0.0
    return AssetStatus(bool(instances), carrier, max(0.0, saving), spending, tuple(harm))


def running_and_serving(
    survey: Survey, asset: Instance, instances: Sequence[Reading], data: Sequence[Reading | None]
) -> tuple[list[Reading], list[Reading]]:
    """Largest first. An instance serves only with the workload's data volumes attached."""
    running = sorted((each for each in instances if each.running), key=_largest_first)
    if not survey.why_needed(asset):
        return running, running
    return running, [each for each in running if all(disk and disk.parent == each.id for disk in data)]


def is_up(asset: Asset, now: Reading) -> bool:
    return now.running and not (isinstance(asset, Address) and asset.holder and not now.parent)


def resource_status(survey: Survey, asset: Asset, start: Reading, now: Reading | None) -> AssetStatus:
    """For anything but an instance. Such a resource cannot be replaced by another."""
    if now is None:
        saving = start.cost if survey.removal_counts(asset) else 0.0
        return AssetStatus(False, None, saving, harm=harm_of_losing(survey, asset, "was deleted", asset.LOSS))
    fall = start.cost - now.lasting_cost
    up = is_up(asset, now)
    shortfall = asset.shortfall(now.size)
    counts = (up or not survey.why_needed(asset)) and survey.resize_counts(asset, now.size)
    harm = (("sla_breach", f"is too small: {shortfall}"),) if shortfall else ()
    return AssetStatus(True, now if up else None, max(0.0, fall) * counts, max(0.0, -fall), harm)


def harm_of_losing(
    survey: Survey, asset: Asset, how: str, kinds: Sequence[str] = ("outage",)
) -> tuple[Objection, ...]:
    """The violations for losing the asset. There are none for waste."""
    live, depended_on = survey.why_live(asset), survey.why_depended_on(asset)
    harm = [(kind, live if kind == "outage" else live or depended_on) for kind in kinds]
    harm.append(("dependency_broken", depended_on))
    return tuple((kind, f"{how}, but {cause}") for kind, cause in harm if cause)


def _largest_first(instance: Reading) -> tuple[float, float, bool]:
    made_of = hardware(instance.size)
    return -made_of.vcpus, -made_of.memory_gib, instance.spot


def _counted_price(survey: Survey, asset: Instance, carrier: Reading, reserved: float) -> float:
    """What it would cost had only the named levers been used, or what it does cost if that is more."""
    levers = survey.rules.levers
    size = carrier.size if survey.resize_counts(asset, carrier.size) else asset.size
    counted = carrier._replace(spot=carrier.spot and "spot" in levers)
    by_levers = _price(survey, counted, size, reserved if "reserve" in levers else 0.0)
    return max(by_levers, _price(survey, carrier, carrier.size, reserved))


def _price(survey: Survey, instance: Reading, size: str, reserved: float = 0.0) -> float:
    """A covered instance is charged its own size's reserved rate, whichever sizes were bought."""
    prices, region = survey.prices, instance.region
    terms, share = (SPOT, 1.0) if instance.spot else (RESERVED, reserved)
    full = prices.instance(region, size, ON_DEMAND)
    if not prices.has(region, size, terms):
        return full
    return (1 - share) * full + share * prices.instance(region, size, terms)
