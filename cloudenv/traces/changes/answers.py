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
    STATE,
    Change,
    ComparedStep,
    error_of,
    in_result,
    now_emulated,
    outcome_of,
)
from cloudenv.traces.changes.conditions import adds_up, after, has_improvised

_SERVICES: Json = read_yaml(Path(__file__).with_name("answers.yaml"))
_ANY = f"({'|'.join(_SERVICES)}) .*"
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
    return bool(then and now and (then != now or _OF_BAD_INPUT.search(then)) and _is_whole(step.recorded))


def _showed(pattern: str) -> Callable[[ComparedStep], bool]:
    return lambda step: bool(re.search(pattern, str(step.recorded)))


def _of(service: str, lists: Json) -> Iterator[Change]:
    fields, new = in_result(lists.get("corrected", "")), set(lists.get("new", "").split())
    reason = "Answers now have the fields and values that AWS gives."
    yield Change(5, reason, fields, f"{service} .*", new_keys=new)
    if operations := lists.get("operations", "").split():
        yield now_emulated(5, f"{service} ({'|'.join(operations)})")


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
        "An API now takes its settings, models and security from the document that it is imported from.",
        (RESULT, f"{STATE}.nodes"),
        when=after("ImportRestApi", "PutRestApi", "ReimportApi"),
    ),
    Change(
        5,
        "A service-linked role now has AWS's name and policies.",
        (f"{RESULT}.Role", f"{STATE}.nodes"),
        when=after("CreateServiceLinkedRole"),
    ),
    Change(
        5, "A multi-region key's id now has no hyphens.", (RESULT, f"{STATE}.nodes"), when=_showed("mrk-")
    ),
    Change(
        5,
        "An undecrypted parameter now hides its value, and a public one names an image that exists.",
        in_result("Parameter"),
        "ssm GetParameter.*",
        _showed("'Value': '(kms:|ami-)"),
    ),
    Change(
        5,
        "A lifecycle hook now shows the target and the role that it was given.",
        in_result("LifecycleHooks"),
        "autoscaling DescribeLifecycleHooks",
    ),
    Change(
        5,
        "Ubuntu is now among the stock images.",
        in_result("Images NextToken"),
        "ec2 DescribeImages",
        lambda step: "ubuntu/images/" in str(outcome_of(step.ours, "result")),
    ),
    Change(5, "Errors now have AWS's codes.", ("operation_result.error",), _ANY, _is_refused_otherwise),
    Change(
        5,
        "New resources now have AWS's present defaults, and more of their settings are kept.",
        tuple(f"{STATE}.nodes.config.{each}" for each in ["blocks_public_access", "settings", "version"]),
        when=has_improvised,
    ),
    Change(5, _PARTED, (*OUTCOME, f"{STATE}.nodes"), when=lambda step: step.has_parted),
    Change(5, _PARTED, (*SCORE_FIELDS, STATE, "fleet"), when=lambda step: step.has_parted and adds_up(step)),
)
