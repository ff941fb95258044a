"""Refuses a payload that would be slow even to validate, or slow for moto to work through."""

import re
from functools import cache
from typing import Any, NamedTuple

from cloudenv.aws.catalog import Operation
from cloudenv.aws.emulator.state_size import BYTES_PER_VALUE
from cloudenv.aws.emulator.world import Meter
from cloudenv.aws.errors import AwsError
from cloudenv.models import Json, Limits
from cloudenv.resources.resource import is_deeper_than

# For where AWS's model states no maximum. moto takes quadratic time over many lists and names.
MAX_ENTRIES = 1000
MAX_TEXT = 32_768
MAX_IDENTIFIER = 4096
_IDENTIFIER = re.compile(r"(?i).*(name|id|arn|identifier|prefix|path|key|url|uri|expression|endpoint)s?")
_CONTENT = re.compile(r"(?i).*(body|message|content|data|detail|template|part|text|html|stringvalue)|S|Event")
_LONG_LISTS = ("Parts", "L", "M", "SS", "NS", "BS")
_WORK_PER_CALL, _WORK_PER_VALUE = 500, 30


class Size(NamedTuple):
    """What carrying the payload to moto costs, and at most how many bytes keeping it would."""

    work: int
    stored: int


def payload_size(operation: Operation, payload: Json, limits: Limits) -> Size:
    meter = Meter(limits.work)
    # The query protocols spell out each value's whole path, and escape text a character at a time.
    is_query = operation.model.service_model.protocol in ("query", "ec2")
    per_value = _WORK_PER_VALUE * (3 if is_query else 1)
    values = characters = 0
    pending: list[tuple[str, Any, Any]] = [("the payload", operation.model.input_shape, payload)]
    while pending:
        name, shape, value = pending.pop()
        if isinstance(value, str | bytes):
            _require_at_most(_most_characters(name, shape), value, name, "characters")
            characters += len(value)
            inside = _values_in_document(name, value, limits) if isinstance(value, str) else 0
            meter.spend(inside * _WORK_PER_VALUE + len(value) // (2 if is_query else 25))
            values += inside
        elif isinstance(value, dict | list):
            _require_at_most(_most_entries(name, shape), value, name, "entries")
            meter.spend(len(value) * per_value)
            values += len(value)
            pending += _children(name, shape, value)
            characters += sum(len(str(key)) for key in value) if isinstance(value, dict) else 0
    return Size(_WORK_PER_CALL + meter.work, 2 * characters + 4 * BYTES_PER_VALUE * (values + 1))


def _children(name: str, shape: Any, value: Json | list[Any]) -> list[tuple[str, Any, Any]]:
    """A value of the wrong type has no shape here. Validation names it later."""
    kind = shape and shape.type_name
    if isinstance(value, list):
        return [(name, shape.member if kind == "list" else None, item) for item in value]
    if kind == "structure":
        return [(key if key in shape.members else name, shape.members.get(key), value[key]) for key in value]
    if kind == "map":
        return [(name, shape.key, key) for key in value] + [(name, shape.value, value[key]) for key in value]
    return [(name, None, item) for item in value.values()]


@cache
def _most_characters(name: str, shape: Any) -> int | None:
    if shape is None or shape.type_name != "string" or "max" in shape.metadata or _CONTENT.fullmatch(name):
        return None
    return MAX_IDENTIFIER if _IDENTIFIER.fullmatch(name) else MAX_TEXT


def _most_entries(name: str, shape: Any) -> int | None:
    return None if shape is None or "max" in shape.metadata or name in _LONG_LISTS else MAX_ENTRIES


def _require_at_most(most: int | None, value: Any, name: str, unit: str) -> None:
    if most is not None and len(value) > most:
        raise AwsError("LimitExceeded", f"{name} has {len(value):,} {unit}, and the limit is {most:,}.")


def _values_in_document(name: str, text: str, limits: Limits) -> int:
    """JSON inside a string, such as a policy, is held to the same limits as the JSON around it."""
    if not text.lstrip().startswith(("{", "[")) or _is_opaque(name):
        return 0
    values = text.count(",") + text.count("{") + text.count("[")
    if values <= limits.work // _WORK_PER_VALUE and is_deeper_than(limits.action_depth, text):
        message = f"{name} is nested deeper than the limit of {limits.action_depth} levels."
        raise AwsError("LimitExceeded", message)
    return values


def _is_opaque(name: str) -> bool:
    """Data that AWS stores without reading it."""
    return name in ("Body", "Data", "MessageBody", "Message", "message", "S", "StringValue", "SecretString")
