"""What changed when services began to answer as AWS was recorded answering. answers.yaml lists the fields."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from cloudenv.files import read_yaml
from cloudenv.models import Json
from cloudenv.traces.changes.change import (
    OUTCOME,
    RESULT,
    SCORE_FIELDS,
    Change,
    ComparedStep,
    error_of,
    outcome_of,
)
from cloudenv.traces.changes.conditions import adds_up, after

_SERVICES: Json = read_yaml(Path(__file__).with_name("answers.yaml"))
_ANY = f"({'|'.join(_SERVICES)}) .*"
_STATE, _ERROR = "current_pipeline_state", "operation_result.error"
_OF_BAD_INPUT = re.compile("Invalid|Validation|Malformed|MissingParameter|BadRequest|InternalFailure")


def parts_here(recorded: Json, ours: Json) -> bool:
    """One side refuses a call that the other makes, and the recorded outcome agrees with itself."""
    statuses = {outcome_of(each, "status") for each in (recorded, ours)}
    return (
        statuses == {"success", "error"} and _is_whole(recorded) and outcome_of(ours, "service") in _SERVICES
    )


def _is_whole(side: Json) -> bool:
    result, error = outcome_of(side, "result"), outcome_of(side, "error")
    if outcome_of(side, "status") == "success":
        return isinstance(result, dict) and error is None
    return result is None and isinstance(error, dict) and error.keys() == {"code", "message"}


def _is_refused_otherwise(step: ComparedStep) -> bool:
    then, now = error_of(step.recorded, "code"), error_of(step.ours, "code")
    reworded = _SERVICES[outcome_of(step.recorded, "service")].get("reworded", "").split()
    is_changed = then != now or then in reworded or _OF_BAD_INPUT.search(then)
    return bool(then and now and is_changed and _is_whole(step.recorded))


def _showed(pattern: str) -> Callable[[ComparedStep], bool]:
    return lambda step: bool(re.search(pattern, str(step.recorded)))


def _of(service: str, lists: Json) -> Iterator[Change]:
    calls = f"{service} .*"
    new, corrected, operations = (lists.get(each, "").split() for each in ("new", "corrected", "operations"))
    fields = tuple(f"{RESULT}.{each}" for each in corrected)
    yield Change(5, "Answers now have the fields and values that AWS gives.", fields, calls, new_keys={*new})
    if operations:
        yield Change(
            5,
            "The operation is now emulated. The recorded one was refused, so it is replayed as a Skip.",
            ("operation_result",),
            f"{service} ({'|'.join(operations)})",
            refused_with="NotImplemented",
        )


_PARTED = "A call is now accepted or refused as AWS does, and what follows it differs."
ANSWER_CHANGES = (
    *(change for service, lists in _SERVICES.items() for change in _of(service, lists)),
    Change(
        5,
        "Events now have the shape that AWS gives them, and more of them are delivered.",
        (RESULT,),
        "sqs ReceiveMessage",
        after("PutTargets", "Subscribe", "PutBucketNotificationConfiguration"),
    ),
    Change(
        5,
        "A service-linked role now has AWS's name and policies.",
        (f"{RESULT}.Role", f"{_STATE}.nodes"),
        when=after("CreateServiceLinkedRole"),
    ),
    Change(
        5, "A multi-region key's id now has no hyphens.", (RESULT, f"{_STATE}.nodes"), when=_showed("mrk-")
    ),
    Change(
        5,
        "An undecrypted parameter now hides its value, and a public one names an image that exists.",
        (f"{RESULT}.Parameter",),
        "ssm GetParameter.*",
        _showed("'Value': '(kms:|ami-)"),
    ),
    Change(5, "Errors now have AWS's codes.", (_ERROR,), _ANY, _is_refused_otherwise),
    Change(
        5,
        "New resources now have AWS's present defaults, and more of their settings are kept.",
        tuple(f"{_STATE}.nodes.config.{each}" for each in ["blocks_public_access", "settings", "version"]),
        when=lambda step: step.has_improvised(),
    ),
    Change(5, _PARTED, (*OUTCOME, f"{_STATE}.nodes"), when=lambda step: step.has_parted),
    Change(5, _PARTED, (*SCORE_FIELDS, _STATE, "fleet"), when=lambda step: step.has_parted and adds_up(step)),
)
