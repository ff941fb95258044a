from itertools import product
from random import Random

import pytest

from cloudenv.aws.hardware import hardware
from cloudenv.aws.prices import RESERVED, price_table
from cloudenv.bills.optimiser import Sizing, SizingNeed, approved_sizes, cheapest, upfront
from cloudenv.bills.standards import FAMILIES

PRICES, REGION = price_table(), "us-east-1"
LARGE = [f"{family}.large" for family in FAMILIES]


def cost(needs, owned, plan, zonal):
    """Instance by instance, as AWS bills it."""
    cover = {
        family: owned.get(family, 0) + 4 * plan.purchases.get(f"{family}.large", 0) for family in FAMILIES
    }
    total = sum(count * PRICES.instance(REGION, size, RESERVED) for size, count in plan.purchases.items())
    places = list(zonal)
    for need, size in zip(needs, plan.sizes, strict=True):
        if (size, need.zone) in places:
            places.remove((size, need.zone))
            continue
        for own in [hardware(size)] * need.instances:
            cover[own.family] -= (taken := min(own.units, cover[own.family]))
            total += PRICES.instance(REGION, size) * (1 - taken / own.units)
    return total


def paid(purchases):
    return sum(count * upfront(PRICES, size) for size, count in purchases.items())


@pytest.mark.parametrize("seed", range(25))
def test_it_equals_brute_force(seed):
    rng, sizes = Random(seed), approved_sizes(PRICES)
    needs = [SizingNeed(rng.choice(sizes), rng.sample(sizes, 3), rng.randint(1, 2)) for _ in range(3)]
    needs = [each._replace(zone=rng.choice("ab")) if each.instances == 1 else each for each in needs]
    zonal = [(rng.choice(rng.choice(needs).allowed), rng.choice("ab")) for _ in range(rng.randint(0, 3))]
    owned, budget = {rng.choice(FAMILIES): 8 * rng.randint(0, 8)}, rng.uniform(0, 2100)
    baskets = [dict(zip(LARGE, each, strict=True)) for each in product(range(5), repeat=3)]
    every = product(
        product(*(each.allowed for each in needs)), [each for each in baskets if paid(each) <= budget]
    )
    best = cheapest(needs, owned, budget, PRICES, zonal)
    assert paid(best.purchases) <= budget
    assert cost(needs, owned, best, zonal) == pytest.approx(
        min(cost(needs, owned, Sizing(*each), zonal) for each in every), abs=0.05
    )


def test_a_host_moves_to_a_dearer_type_to_take_the_cover():
    needs = [
        SizingNeed("m5.2xlarge", ["m5.2xlarge", "m5.xlarge"]),
        SizingNeed("c5.xlarge", ["c5.xlarge", "m5.xlarge"]),
    ]
    assert cheapest(needs, {"m5": 16}, 0, PRICES).sizes == ["m5.xlarge", "m5.xlarge"]
    assert cheapest(needs[:1], {"m5": 16}, 0, PRICES).sizes == ["m5.2xlarge"]  # shrinking would save nothing
