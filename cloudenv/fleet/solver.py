"""The best safe saving.

A reservation can be bought for exactly one instance, so no choice for one resource limits the choice for
another, and the best for the fleet is the sum of the best for each.
"""

from collections.abc import Iterator
from typing import NamedTuple

from cloudenv.aws.prices import ON_DEMAND, RESERVED, SPOT
from cloudenv.fleet.kinds.asset import Asset
from cloudenv.fleet.kinds.compute import Instance
from cloudenv.fleet.survey import Survey

CENT = 0.01


class Option(NamedTuple):
    """What a resource ends as. A removed one has no size."""

    size: str | None
    terms: str
    saving: float


Plan = dict[str, Option]


def best_plan(survey: Survey) -> Plan:
    """The best option of each resource that has a saving to make."""
    best = {name: best_option(survey, asset) for name, asset in survey.assets.items()}
    return {name: option for name, option in best.items() if option.saving >= CENT}


def best_option(survey: Survey, asset: Asset) -> Option:
    """Of options that save the same, the one that changes least."""
    return max(_safe_options(survey, asset), key=lambda option: round(option.saving, 6))


def _safe_options(survey: Survey, asset: Asset) -> Iterator[Option]:
    prices = survey.prices
    cost = asset.cost(asset.size, prices)
    if survey.removal_counts(asset):
        yield Option(None, ON_DEMAND, cost + survey.overhead(asset))
        return
    discounts = _discounts(survey, asset) if isinstance(asset, Instance) else []
    for size in survey.fitting_sizes(asset):
        yield Option(size, ON_DEMAND, cost - asset.cost(size, prices))
        for terms in discounts:
            if prices.has(asset.region, size, terms):
                yield Option(size, terms, cost - prices.instance(asset.region, size, terms))


def _discounts(survey: Survey, instance: Instance) -> list[str]:
    discounts: list[str] = []
    if "spot" in survey.rules.levers and not survey.objections_to_spot(instance):
        discounts.append(SPOT)
    if "reserve" in survey.rules.levers and not survey.objection_to_reserving(instance):
        discounts.append(RESERVED)
    return discounts
