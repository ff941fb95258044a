"""Filter policies, which are written in EventBridge's pattern language."""

import json
from contextlib import suppress
from math import prod
from typing import Any

from moto.sns.models import SNSBackend

from cloudenv.aws import event_patterns
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.services.sns.checks import invalid
from cloudenv.models import Json
from cloudenv.resources.messaging import SubscriptionConfig

patches = Patches()

_MOST_KEYS, _MOST_COMBINATIONS = 5, 150

patches.silence(
    SNSBackend,
    "_validate_filter_policy",
    reason="We own filter policies: moto lacks operators, takes malformed ones, and overcounts $or.",
)


def check(text: str, scope: str) -> None:
    if not (policy := json.loads(text or "{}")):
        return
    try:
        event_patterns.check_pattern(text, "InvalidParameter")
    except AwsError as error:
        raise invalid(f"FilterPolicy: {error.message.partition('Reason: ')[2] or error.message}") from None
    if len(policy) > _MOST_KEYS:
        raise invalid(f"FilterPolicy: it can have at most {_MOST_KEYS} keys")
    if _combinations(policy, 1, scope) > _MOST_COMBINATIONS:
        raise invalid(f"FilterPolicy: it is too complex, with over {_MOST_COMBINATIONS} combinations")


def _combinations(policy: Json, depth: int, scope: str) -> int:
    """Each list counts its length times its depth, and the alternatives of an $or add up."""
    if depth > 1 and scope != "MessageBody":
        raise invalid("FilterPolicy: it can be nested only if its scope is MessageBody")

    def of(key: str, value: Any) -> int:
        if isinstance(value, dict):
            return _combinations(value, depth + 1, scope)
        return (
            sum(_combinations(each, depth, scope) for each in value) if key == "$or" else len(value) * depth
        )

    return prod(of(*each) for each in policy.items())


def accepts(subscription: SubscriptionConfig, message: Json) -> bool:
    """Whether the subscription's filter policy lets the message through."""
    if not (policy := subscription["filter"]):
        return True
    if subscription["filter_scope"] == "MessageBody":
        fields = _parsed(message["body"])
    else:
        attributes = message["attributes"].items()
        fields = {name: _value(each) for name, each in attributes if not each["Type"].startswith("Binary")}
    # With no fields at all, not even "exists": false matches.
    return isinstance(fields, dict) and bool(fields) and event_patterns.matches(policy, fields)


def _value(attribute: Json) -> Any:
    kind, text = attribute["Type"], attribute["Value"]
    if kind.startswith("Number"):
        with suppress(ValueError):
            return float(text)
    return items if kind == "String.Array" and isinstance(items := _parsed(text), list) else text


def _parsed(text: str) -> Any:
    charge(len(text) // 200)
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None
