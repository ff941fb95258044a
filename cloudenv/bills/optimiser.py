"""The cheapest sizes and reservations, chosen together since hosts share reservations and the budget."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cloudenv.aws.hardware import hardware
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.prices import HOURS_PER_MONTH, RESERVED, Prices
from cloudenv.bills.standards import FAMILIES

MONTHS_PER_YEAR = 365 * 24 / HOURS_PER_MONTH
_BOTHER = 0.01  # dollars a month, so that a resize which saves nothing is not made


class SizingNeed(NamedTuple):
    present: str
    allowed: Sequence[str]
    instances: int = 1
    zone: str = ""  # none for a group, which spans them


class Sizing(NamedTuple):
    sizes: list[str]  # for each need
    purchases: dict[str, int]  # reservations, by type


def approved_sizes(prices: Prices) -> list[str]:
    return [each for each in prices.sizes(DEFAULT_REGION) if hardware(each).family in FAMILIES]


def upfront(prices: Prices, size: str) -> float:
    return prices.instance(DEFAULT_REGION, size, RESERVED) * MONTHS_PER_YEAR


def cheapest(
    needs: Sequence[SizingNeed],
    owned: Mapping[str, float],
    budget: float,
    prices: Prices,
    zonal: Sequence[tuple[str, str]] = (),
) -> Sizing:
    """`owned` has each family's regional units, and `zonal` the type and the zone of each other reservation.

    A family's price is the same for each unit, whatever the size.
    """
    import highspy  # few tasks need it

    model: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    model.silent()
    model.setOptionValue("mip_rel_gap", 0)
    chosen = [{size: model.addBinary() for size in each.allowed} for each in needs]
    options = [(need, *option) for need, own in zip(needs, chosen, strict=True) for option in own.items()]
    for own in chosen:
        model.addConstr(model.qsum(own.values()) == 1)
    costs = [_BOTHER * is_chosen for need, size, is_chosen in options if size != need.present]
    # A zonal reservation is filled only by a host of its own type in its own zone.
    filled = [(size, model.addBinary()) for size, _ in zonal]
    for place in dict.fromkeys(zonal):
        there = [is_chosen for need, size, is_chosen in options if (size, need.zone) == place]
        taken = [is_filled for each, (_, is_filled) in zip(zonal, filled, strict=True) if each == place]
        model.addConstr(model.qsum([*taken, *(-1 * each for each in there)]) <= 0)
    used = [(size, need.instances * is_chosen) for need, size, is_chosen in options]
    used += [(size, -1 * is_filled) for size, is_filled in filled]
    # Regional cover is shared by a family, so only its smallest size is ever bought.
    bought = {f"{family}.large": model.addIntegral(lb=0) for family in FAMILIES}
    for smallest, count in bought.items():
        family, units = hardware(smallest).family, hardware(smallest).units
        uncovered = model.addVariable(lb=0)  # the units that run on demand
        running = [hardware(size).units * number for size, number in used if hardware(size).family == family]
        model.addConstr(model.qsum([*running, -units * count, -1 * uncovered]) <= owned.get(family, 0))
        costs.append(uncovered * (prices.instance(DEFAULT_REGION, smallest) / units))
        costs.append(count * prices.instance(DEFAULT_REGION, smallest, RESERVED))
    model.addConstr(model.qsum(count * upfront(prices, size) for size, count in bought.items()) <= budget)
    model.minimize(model.qsum(costs))
    model.resetGlobalScheduler(True)  # A forked child would wait for ever on the solver's idle threads.
    assert model.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return Sizing(
        [size for _, size, is_chosen in options if round(model.val(is_chosen))],
        {size: number for size, count in bought.items() if (number := round(model.val(count)))},
    )
