"""GetLogEvents and FilterLogEvents. A token is a direction and a position, so it outlasts new events."""

from collections.abc import Collection, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

from moto.logs.models import LogGroup, LogsBackend
from moto.logs.utils import EventMessageFilter

from cloudenv.aws.account import Call
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.logs import patterns
from cloudenv.aws.services.logs.groups import NOT_FOUND, group_of, lines_of, span_of
from cloudenv.aws.services.logs.lines import (
    END,
    START,
    Line,
    Lines,
    Position,
    after,
    position_in,
    position_text,
)
from cloudenv.aws.stores import as_bytes
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_MOST_EVENTS, _MOST_BYTES, _BYTES_BESIDE_A_MESSAGE = 10_000, 2**20, 26


class _Search(NamedTuple):
    start: Position
    end: Position
    backward: bool
    streams: Collection[int] | None
    pattern: patterns.Pattern = patterns.compiled("")

    def from_token(self, token: str | None) -> "_Search":
        if token is None:
            return self
        if token[:2] not in ("f/", "b/") or (position := position_in(token[2:])) is None:
            raise invalid_parameter("The specified nextToken is invalid.")
        if token[0] == "b":
            return self._replace(end=min(self.end, position), backward=True)
        return self._replace(start=max(self.start, position), backward=False)

    def page(self, lines: Lines, limit: int) -> tuple[list[Line], Position | None]:
        """With where to go on from, if there may be more. As on AWS, a long search gives a short page."""
        found: list[Line] = []
        size, meter = 0, ambient.world().meter
        for run in lines.runs(self.start, self.end, backward=self.backward):
            ours = run if self.streams is None else [each for each in run if each[2] in self.streams]
            for line in self.pattern.among(ours):
                size += len(as_bytes(line[4])) + _BYTES_BESIDE_A_MESSAGE
                if len(found) == limit or (found and size > _MOST_BYTES):
                    return found, after(line) if self.backward else line[:2]
                charge(4)
                found.append(line)
            if meter.work > meter.allowance * 2 / 3:
                return found, run[-1][:2] if self.backward else after(run[-1])
        return found, None


def _event(line: Line) -> Json:
    return {"timestamp": line[0], "message": line[4], "ingestionTime": line[0] + line[3]}


def _at(timestamp: int) -> Position:
    return min((timestamp, 0), END)


@hooks.instead("logs", "GetLogEvents")
def _get(call: Call) -> Json:
    params, group = call.params, group_of(call)
    if (stream := group.streams.get(params["logStreamName"])) is None:
        raise AwsError(NOT_FOUND, "The specified log stream does not exist.")
    first, last = span_of(stream)
    start, end = max(first, _at(params.get("startTime", 0))), min(last, _at(params.get("endTime") or END[0]))
    token = params.get("nextToken")
    search = _Search(start, end, not params.get("startFromHead"), (stream.number,)).from_token(token)
    found, rest = search.page(lines_of(group), params.get("limit", _MOST_EVENTS))
    found.sort()
    # At the end of the stream, the token that was given comes back.
    here = position_in(token[2:]) if token else None
    earlier, later = (found[0][:2], after(found[-1])) if found else (here or start,) * 2
    if rest:
        earlier, later = (rest, later) if search.backward else (earlier, rest)
    return {
        "events": list(map(_event, found)),
        "nextForwardToken": f"f/{position_text(later)}",
        "nextBackwardToken": f"b/{position_text(earlier)}",
    }


@hooks.instead("logs", "FilterLogEvents")
def _filter(call: Call) -> Json:
    params, group = call.params, group_of(call)
    search = _Search(
        _at(params.get("startTime", 0)),
        _at((params.get("endTime") or END[0]) + 1),
        not params.get("startFromHead", True),
        _chosen_streams(group, params),
        patterns.read(params.get("filterPattern", ""), "filter"),
    ).from_token(params.get("nextToken"))
    found, rest = search.page(lines_of(group), params.get("limit", _MOST_EVENTS))
    names = lines_of(group).stream_names
    events = [
        {"logStreamName": names[each[2]], **_event(each), "eventId": position_text(each)} for each in found
    ]
    more = {"nextToken": f"{'b' if search.backward else 'f'}/{position_text(rest)}"} if rest else {}
    return {"events": events, "searchedLogStreams": [], **more}


def _chosen_streams(group: Any, params: Json) -> set[int] | None:
    names, prefix = params.get("logStreamNames"), params.get("logStreamNamePrefix")
    if names and prefix:
        raise invalid_parameter("Give either logStreamNames or logStreamNamePrefix, but not both.")
    if prefix:
        charge(len(group.streams) // 4)
        return {stream.number for name, stream in group.streams.items() if name.startswith(prefix)}
    return {group.streams[name].number for name in names if name in group.streams} if names else None


def _lines_in(stream: Any, start: Position = START, end: Position = END) -> Iterator[Line]:
    first, last = span_of(stream)
    for line in lines_of(stream.log_group).between(max(first, start), min(last, end)):
        if line[2] == stream.number:
            charge(3)
            yield line


@patches.override(LogGroup, "filter_log_events")
def _for_export(_: Any, self: Any, name: str, streams: list[str], start: int, end: int, *rest: Any) -> Any:
    """We own events. CreateExportTask reads a stream's here, and would stop at 10,000."""
    return list(map(_event, _lines_in(self.streams[streams[0]], _at(start), _at(end + 1)))), None, []


@patches.override(LogsBackend, "_get_live_tail_streams")
def _for_live_tail(original: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
    """We own events. StartLiveTail reads them here."""
    for stream in original(*args, **kwargs):
        events = (
            SimpleNamespace(timestamp=time, ingestion_time=time + delay, message=message)
            for time, _, _, delay, message in _lines_in(stream)
        )
        yield SimpleNamespace(log_stream_name=stream.log_stream_name, events=events)


@patches.override(EventMessageFilter, "__init__")
def _use_our_patterns(_: Any, self: Any, pattern: str) -> None:
    """moto takes most patterns to match everything."""
    self.filter_type = patterns.read(pattern, "filter")
