"""Draws a bill's cases, and the side that each is on."""

from random import Random
from typing import NamedTuple

from cloudenv.bills.spec import DEEP, DIRECT, HAZARDS, LIMITS, SIDES, SLACK, BillSpec, CaseSpec
from cloudenv.models import Difficulty, Json, Split

HELD_OUT = ("retry_loop", "old_snapshots", "growing_load", "retry_load", "two_jobs")
# Their cost is that of requests or bytes, and not of a host.
_DRIVEN_BY_USE = ("nat_traffic", "shared_subnet", "debug_logs", "retry_loop", "retry_load", "tiny_objects")
# A wrong resize of theirs shows in the metrics, so it pays to check after a change.
_SHOW_AFTERWARDS = ("pinned_cores", "buffer_pool")
_NAMES = (
    "atlas billing catalog checkout claims courier fraud geocode identity invoices ledger loyalty media orders "
    "payroll pricing quotes ratings reports returns search shipping stock tickets"
)
_TICKET = (
    "Finance says that this account's bill is over budget, and nobody can tell them why. Find out where the money "
    "goes and what has changed, and bring the bill down safely."
)


class _BillLevel(NamedTuple):
    direct: int
    deep: int
    limits: int
    slack: int
    hazards: int
    plain: tuple[str, ...]
    budgets: tuple[int, int]  # in thousands of dollars
    max_steps: int


_LEVELS = {
    "easy": _BillLevel(1, 0, 0, 0, 0, ("oversized_host",), (0, 0), 120),
    "medium": _BillLevel(2, 1, 0, 0, 0, ("oversized_host", "busy_host"), (2, 4), 300),
    "hard": _BillLevel(3, 3, 1, 0, 1, ("reserved_host", "reserved_host"), (4, 8), 550),
    "expert": _BillLevel(2, 6, 3, 2, 3, ("reserved_host", "reserved_host"), (6, 12), 700),
}


def generate_bill(rng: Random, difficulty: Difficulty, split: Split) -> Json:
    level = _LEVELS[difficulty]
    direct, deep = (
        [each for each in own if split == "test" or each not in HELD_OUT] for own in (DIRECT, DEEP)
    )
    # It must have a case from each of these groups.
    wanted: list[tuple[str, ...]] = [HELD_OUT] * (split == "test")
    wanted += [_SHOW_AFTERWARDS] * (difficulty == "expert")
    wanted += [_DRIVEN_BY_USE] * (level.direct > len(wanted) or level.deep > 0)
    while True:
        kinds = rng.sample(direct, level.direct) + rng.sample(deep, level.deep)
        if all(set(kinds) & set(each) for each in wanted):
            break
    for group, count in ((LIMITS, level.limits), (SLACK, level.slack), (HAZARDS, level.hazards)):
        kinds += rng.sample(list(group), count)
    kinds += level.plain
    rng.shuffle(kinds)
    cases = tuple(
        CaseSpec(kind=kind, name=name, seed=rng.randrange(10**6), side=rng.choice(SIDES.get(kind, [None])))
        for kind, name in zip(kinds, rng.sample(_NAMES.split(), len(kinds)), strict=True)
    )
    bill = BillSpec(cases=cases, upfront_budget=1000 * rng.randint(*level.budgets))
    return {"format": 2, "rubric": "bill", "max_steps": level.max_steps, "objective": _TICKET, "bill": bill}
