"""The reference solution: the best plan, as plain calls."""

from functools import partial
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.catalog import Effect, effect_of
from cloudenv.aws.payloads import plain
from cloudenv.fleet.account.shorthand import shorthand_of
from cloudenv.fleet.moves import Move, planned_moves
from cloudenv.fleet.rules import COOLDOWN_STEPS
from cloudenv.fleet.verdict.ledger import Ledger
from cloudenv.goals.cost.explanation.reasons import reason_for
from cloudenv.models import CloudAction, Json

_SKIP = {"service": "internal", "operation": "Skip"}


class PlayedMove(NamedTuple):
    move: Move
    actions: list[Json]  # the last of which gives the reason


def reference_solution(account: Account, start: Ledger) -> list[Json]:
    return [action for each in played_moves(account, start) for action in each.actions]


def played_moves(account: Account, start: Ledger) -> list[PlayedMove]:
    """Plays the plan on `account`, since later calls need the ids that earlier ones return."""
    survey = start.survey
    actions: list[Json] = []

    def call(region: str, service: str, operation: str, payload: Json) -> Json:
        if effect_of(service, operation) is Effect.CHANGE:
            # A stream may take several halvings, and settles after each.
            if survey.rules.cooldowns and operation == "UpdateShardCount" and _same_stream(actions, payload):
                actions.extend([_SKIP] * COOLDOWN_STEPS)
            actions.append({"service": service, "operation": operation, "payload": payload, "region": region})
        result: Json = plain(account.call(service, operation, payload, region=region))
        return result

    played = []
    for move in planned_moves(survey, start.plan):
        actions = []
        action = CloudAction(**move._replace(target=start.ids[move.target]).action())
        shorthand = shorthand_of(action, account.inventory)
        shorthand.play(partial(call, shorthand.region))
        actions[-1]["reasoning"] = reason_for(survey.assets[move.target], start.plan[move.target])
        played.append(PlayedMove(move, actions))
    return played


def _same_stream(actions: list[Json], payload: Json) -> bool:
    return bool(actions) and actions[-1]["payload"].get("StreamName") == payload["StreamName"]
