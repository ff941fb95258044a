"""The moves that take a fleet to a plan, and how many changes they are."""

from typing import Literal, NamedTuple

from cloudenv.aws.prices import ON_DEMAND, RESERVED, SPOT
from cloudenv.fleet.kinds.asset import Asset
from cloudenv.fleet.kinds.capacity import Stream
from cloudenv.fleet.kinds.compute import Instance
from cloudenv.fleet.rules import COOLDOWN_STEPS
from cloudenv.fleet.solver import Option, Plan
from cloudenv.fleet.survey import Survey
from cloudenv.models import Json

_STEPS_TO_LOOK_AROUND = 20


class Move(NamedTuple):
    action_type: Literal["terminate", "resize", "convert_to_spot", "reserve"]
    target: str
    new_type: str | None = None

    def action(self) -> Json:
        sized = {"new_type": self.new_type} if self.new_type else {}
        return {"action_type": self.action_type, "target_id": self.target, **sized}


def moves_to(option: Option, name: str, size: str, terms: str = ON_DEMAND) -> list[Move]:
    """From the size and terms that the resource has."""
    if option.size is None:
        return [Move("terminate", name)]
    new_size = option.size if option.size != size else None
    if option.terms == SPOT:
        return [Move("convert_to_spot", name, new_size)] if new_size or terms != SPOT else []
    resize = [Move("resize", name, new_size)] if new_size else []
    return [*resize, Move("reserve", name)] if option.terms == RESERVED != terms else resize


def in_order(survey: Survey, plan: Plan) -> list[Asset]:
    """What is attached to something can be removed only after it."""
    return sorted((survey.assets[name] for name in plan), key=lambda asset: asset.holder is not None)


def planned_moves(survey: Survey, plan: Plan) -> list[Move]:
    return [
        move
        for asset in in_order(survey, plan)
        for move in moves_to(plan[asset.name], asset.name, asset.size)
    ]


def shard_steps(shards: int, target: int) -> list[int]:
    """Kinesis at most halves or doubles a stream in one call."""
    steps = [min(2 * shards, max(target, (shards + 1) // 2))]
    return steps if steps[0] == target else steps + shard_steps(steps[0], target)


def reference_changes(survey: Survey, plan: Plan) -> int:
    return sum(_changes(survey, move) for move in planned_moves(survey, plan))


def step_limit(survey: Survey, plan: Plan) -> int:
    """Enough to make every change twice over, wait out cooldowns, and look at each resource."""
    waits = sum(
        COOLDOWN_STEPS * (_changes(survey, move) - 1)
        for move in planned_moves(survey, plan)
        if survey.rules.cooldowns and isinstance(survey.assets[move.target], Stream)
    )
    return _STEPS_TO_LOOK_AROUND + 2 * reference_changes(survey, plan) + waits + 2 * len(survey.assets)


def _changes(survey: Survey, move: Move) -> int:
    asset = survey.assets[move.target]
    if move.action_type == "convert_to_spot":
        return 2 + len(survey.attached[asset.name])
    if move.new_type and isinstance(asset, Stream):
        return len(shard_steps(asset.shards, int(move.new_type)))
    return 3 if move.new_type and isinstance(asset, Instance) else 1
