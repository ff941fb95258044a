"""An event as a query sees it, with the fields that AWS discovers in it."""

import base64
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.fields import without_none
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.logs.insights.values import Time, from_json
from cloudenv.aws.services.logs.lines import Line, Position, position_in, position_text
from cloudenv.aws.services.logs.text import json_in

Row = dict[str, Any]

_MOST_DISCOVERED = 200
_OF_THE_PLATFORM = re.compile(r"(START|END|REPORT) RequestId: ([\w-]+)")
# As the runtimes' own loggers write it: a time and then the id, in Python after the level.
_REQUEST = re.compile(r"(?:\[\w{1,20}\]\t)?\d{4}-[\d:.TZ-]{1,30}\s([\da-f-]{36})\s")
_MEASURE = re.compile(r"\t([A-Za-z ]{1,20}): ([\d.]{1,20}) (?:ms|MB)")
_DURATIONS = {"Duration": "@duration", "Billed Duration": "@billedDuration", "Init Duration": "@initDuration"}
_SIZES = {"Memory Size": "@memorySize", "Max Memory Used": "@maxMemoryUsed"}
_OF_LAMBDA = {"@type", "@requestId", *_DURATIONS.values(), *_SIZES.values()}
_OF_EVERY_EVENT: dict[str, Callable[[Any, Line], Any]] = {
    "@timestamp": lambda _, line: Time(line[0]),
    "@message": lambda _, line: line[4],
    "@logStream": lambda group, line: group.lines.stream_names[line[2]],
    "@log": lambda group, _: f"{ACCOUNT_ID}:{group.name}",
    "@ingestionTime": lambda _, line: Time(line[0] + line[3]),
}


class Fields(Row):
    """A field that it lacks is None."""

    __slots__ = ()

    def __missing__(self, name: str) -> Any:
        return None

    def copy(self) -> "Fields":
        return Fields(self)


class LogRecord(Row):
    """Holds the fields that the query defines. The event's own are worked out when they are asked for."""

    __slots__ = ("_group", "_json", "_lambda", "_line")

    def __init__(self, group: Any, line: Line) -> None:
        self._group, self._line = group, line
        self._json: Row | None = None
        self._lambda: Row | None = None

    def __missing__(self, name: str) -> Any:
        if read := _OF_EVERY_EVENT.get(name):
            return read(self._group, self._line)
        if name == "@ptr":
            return base64.b64encode(f"{position_text(self._line)}{self._group.name}".encode()).decode()
        return (self._of_lambda() if name in _OF_LAMBDA else self._of_json()).get(name)

    def copy(self) -> "LogRecord":
        twin = LogRecord(self._group, self._line)
        twin.update(self)
        return twin

    def discovered(self) -> Row:
        found = {name: self[name] for name in _OF_EVERY_EVENT} | self._of_lambda() | self._of_json()
        return without_none(found)

    @property
    def _is_a_functions(self) -> bool:
        return bool(self._group.name.startswith("/aws/lambda/"))

    def _of_lambda(self) -> Row:
        if self._lambda is None:
            self._lambda = _lambda_fields(self._line[4]) if self._is_a_functions else {}
        return self._lambda

    def _of_json(self) -> Row:
        if self._json is None:
            charge(1 + len(self._line[4]) // 1000)
            document = json_in(self._line[4], embedded=self._is_a_functions)
            self._json = dict(islice(_leaves(document), _MOST_DISCOVERED)) if document else {}
        return self._json


def pointed_at(pointer: str) -> tuple[str, Position | None]:
    """The group and the place that a `@ptr` names."""
    try:
        text = base64.b64decode(pointer, validate=True).decode()
    except ValueError:
        return "", None
    return text[56:], position_in(text[:56])


def _lambda_fields(message: str) -> Row:
    charge(2)
    if not (found := _OF_THE_PLATFORM.match(message)):
        return {"@requestId": found[1]} if (found := _REQUEST.match(message)) else {}
    fields: Row = {"@type": found[1], "@requestId": found[2]}
    for label, number in _MEASURE.findall(message, 0, 500) if found[1] == "REPORT" else ():
        charge(1)
        if label in _DURATIONS:
            fields[_DURATIONS[label]] = number.rstrip("0").rstrip(".") if "." in number else number
        elif label in _SIZES and number.isdigit():
            fields[_SIZES[label]] = int(number) * 1_000_000
    return fields


def _leaves(document: Row) -> Iterator[tuple[str, Any]]:
    """By their dotted names. An item of an array is named by its index, and a name's own @ is doubled."""
    pending = [("@" * key.startswith("@") + key, value) for key, value in reversed(document.items())]
    charge(len(pending))
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict | list):
            charge(1 + len(value) * (1 + len(name) // 50))
            inside = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([(f"{name}.{key}", each) for key, each in inside])
        else:
            yield name, from_json(value)
