"""Calls written in a task file, and the references by which one uses the result of an earlier one."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from pydantic import Field, JsonValue, field_validator

from cloudenv.errors import TaskError
from cloudenv.models import Json
from cloudenv.section import Seconds, Section

_NOT_SENT = {"name", "ago", "every", "for_each", "shows"}
EVENT_ID = re.compile(r"evt-[0-9a-f]{16}")  # a business event's
_SHORTEST_GAP = 300
_REFERENCE = re.compile(r"\$\{(\w+)\.([^{}]+)\}")


class _Functions(Functions):  # type: ignore[misc]
    @signature({"types": []})  # type: ignore[untyped-decorator]
    def _func_event_id(self, carrier: Any) -> str | None:
        """The id of the business event that a message or a row carries."""
        found = EVENT_ID.search(_as_text(carrier))
        return found[0] if found else None

    @signature({"types": ["string"]}, {"types": ["number"]})  # type: ignore[untyped-decorator]
    def _func_later(self, time: str, seconds: float) -> str | None:
        with suppress(ValueError, OverflowError):
            return f"{datetime.fromisoformat(time) + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"
        return None

    @signature({"types": ["string"]}, {"types": ["number"]})  # type: ignore[untyped-decorator]
    def _func_part(self, text: str, number: float) -> str | None:
        """One of the parts between the colons and slashes of an ARN or a path, counted from 0."""
        return next(iter(parts_of(text)[int(number) :]), None)


def parts_of(text: str) -> list[str]:
    return re.split("[:/]", text)


_OPTIONS = jmespath.Options(custom_functions=_Functions())


class CallSpec(Section):
    """An action, as an agent would send it."""

    service: str
    operation: str
    payload: dict[str, JsonValue] = Field(default={})
    region: str | None = None
    principal_arn: str | None = None
    name: str | None = Field(
        default=None,
        alias="as",
        pattern=r"^\w+$",
        description="Names the result, so that what follows can say ${name.Path}",
    )
    ago: Seconds | None = Field(
        default=None, description="In `setup`: how long before the episode it is made"
    )
    every: Seconds | None = Field(
        default=None, description="In `setup`: how often it is made again once the episode has started"
    )
    for_each: str | None = Field(
        default=None,
        description="A JMESPath into the named results. The call is made for each item, which is ${each.Path}",
    )
    reasoning: str | None = Field(default=None, description="In a solution: why")
    shows: str | None = Field(default=None, description="In an incident's evidence: text that its result has")

    @field_validator("every")
    @classmethod
    def _is_not_too_often(cls, every: int | None) -> int | None:
        if every is not None and every < _SHORTEST_GAP:
            raise ValueError(f"it must be at least {_SHORTEST_GAP // 60}m")
        return every

    def action(self, results: Mapping[str, Json]) -> Json:
        action: Json = filled(self.model_dump(exclude=_NOT_SENT, exclude_none=True), results)
        return action

    def actions(self, results: Mapping[str, Json], now: float) -> list[Json]:
        """`${now.Time}` is the account's time in ISO 8601, and `${now.Milliseconds}` since the epoch."""
        time = {"Time": datetime.fromtimestamp(now, UTC).isoformat(), "Milliseconds": int(now * 1000)}
        known = {"now": time, **results}
        if self.for_each is None:
            return [self.action(known)]
        try:
            items = jmespath.search(filled(self.for_each, known), known, _OPTIONS) or []
        except JMESPathError as error:
            raise TaskError(f"for_each: {' '.join(str(error).split())}") from None
        if not isinstance(items, list):
            raise TaskError(f"for_each: {self.for_each[:100]} is not a list")
        return [self.action({**known, "each": item}) for item in items]


def filled(value: Any, results: Mapping[str, Json]) -> Any:
    """With each `${name.JMESPath}` replaced. One that names no result, such as a policy's variable, stays."""
    if isinstance(value, dict):
        return {_as_text(filled(key, results)): filled(item, results) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, results) for item in value]
    if not isinstance(value, str):
        return value
    if whole := _REFERENCE.fullmatch(value):
        return _looked_up(whole, results)
    return _REFERENCE.sub(lambda found: _as_text(_looked_up(found, results)), value)


def _looked_up(reference: re.Match[str], results: Mapping[str, Json]) -> Any:
    if reference[1] not in results:
        return reference[0]
    result: Any = results[reference[1]]  # An item of `for_each` need not be an object.
    try:
        value = jmespath.search(reference[2], result, _OPTIONS)
    except JMESPathError as error:
        raise TaskError(f"{reference[0]}: {' '.join(str(error).split())}") from None
    if value is None:
        holds = f"has {', '.join(result) or 'nothing'}" if isinstance(result, dict) else f"is {result!r:.100}"
        raise TaskError(f"{reference[0]} finds nothing: the result of {reference[1]} {holds}")
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
