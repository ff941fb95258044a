"""Checks and copies a payload in one walk, if it needs no decoding and breaks no rule.

Any other is decoded, validated by botocore and held to `constraints`, which takes three walks.
"""

from collections.abc import Callable
from functools import cache
from math import inf
from typing import Any

from cloudenv.aws.constraints import limits_of
from cloudenv.aws.emulator.fast import UnusualError

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "long": int,
    "boolean": bool,
    "list": list,
    "map": dict,
}


@cache
def copier(shape: Any) -> Callable[[Any], Any]:
    """It copies a value of that shape, or raises UnusualError."""
    if shape.type_name == "structure":
        return _structure_copier(shape)
    kind, (most, choices, pattern) = _TYPES.get(shape.type_name), limits_of(shape)
    least = shape.metadata.get("min", 1 if shape.serialization.get("hostLabel") else -inf)
    most = inf if most is None else most

    def copy(value: Any) -> Any:
        if type(value) is not kind or not least <= (value if kind in (int, bool) else len(value)) <= most:
            raise UnusualError
        if (choices and value not in choices) or (pattern and not pattern.fullmatch(value)):
            raise UnusualError
        if kind is list:
            return list(map(copier(shape.member), value))
        if kind is dict:
            keys, values = map(copier(shape.key), value), map(copier(shape.value), value.values())
            return dict(zip(keys, values, strict=True))
        return value

    return copy


def _structure_copier(shape: Any) -> Callable[[Any], Any]:
    members, required = shape.members, set(shape.required_members)
    is_plain = not (shape.is_document_type or shape.is_tagged_union)

    def copy(value: Any) -> Any:
        if not (is_plain and type(value) is dict and required <= value.keys() <= members.keys()):
            raise UnusualError
        return {name: copier(members[name])(item) for name, item in value.items()}

    return copy
