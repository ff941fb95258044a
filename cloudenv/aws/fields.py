"""Choosing among the fields of a request or an answer."""

from collections.abc import Iterable, Mapping
from typing import Any

from cloudenv.models import Json


def picked(fields: Mapping[str, Any], names: Iterable[str]) -> Json:
    """Those of the names that are there, in the order of the names."""
    return {name: fields[name] for name in names if name in fields}


def without(fields: Mapping[str, Any], *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def without_none(fields: Mapping[str, Any]) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def without_empty(fields: Mapping[str, Any]) -> Json:
    """Leaves out False and 0 too."""
    return {name: value for name, value in fields.items() if value}


def one_or_many(result: Json, one: str, many: str) -> list[Json]:
    """For a hook on both the operations that describe one thing and those that list them."""
    return [result[one]] if one in result else result.get(many, [])


def retagged(tags: Mapping[str, str], params: Json) -> Json:
    """What TagResource's `Tags`, or UntagResource's `TagKeys`, make of a resource's tags."""
    return without({**tags, **params.get("Tags", {})}, *params.get("TagKeys", ()))
