"""Logs Insights' calls. A query has run by the time that StartQuery answers."""

import marshal
import zlib
from collections import Counter
from typing import Any, NamedTuple

from moto.moto_api._internal import mock_random

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.services.logs.groups import INVALID, NOT_FOUND, backend_of, find_group, group_of, lines_of
from cloudenv.aws.services.logs.insights.commands import Query
from cloudenv.aws.services.logs.insights.records import LogRecord, pointed_at
from cloudenv.aws.services.logs.insights.values import Time, text_of
from cloudenv.aws.services.logs.lines import WITHOUT_REFERENCES, Line
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_MALFORMED = "MalformedQueryException"
_MOST_GROUPS, _PAGE = 50, 10_000
_KEPT_FOR, _MOST_KEPT, _MOST_BYTES_KEPT = 7 * DAY, 200, 4 * 2**20
_SURELY_MILLISECONDS = 10**11
_MINUTE = 60_000
_LANGUAGE = "CWLI"


class _KeptQuery(NamedTuple):
    groups: tuple[str, ...]
    started: float
    text: str
    caller: str
    statistics: Json
    rows: bytes  # packed


def _runs(call: Call) -> dict[str, _KeptQuery]:
    """Oldest first."""
    runs = backend_of(call).queries.items()
    return {id: each for id, each in runs if each.started > call.account.now - _KEPT_FOR}


def _run_named(call: Call) -> _KeptQuery:
    if (run := _runs(call).get(call.params["queryId"])) is None:
        message = f"There is no query {call.params['queryId']}, or its results are no longer kept."
        raise AwsError(NOT_FOUND, message)
    return run


@hooks.instead("logs", "StartQuery")
def _start(call: Call) -> Json:
    params = call.params
    if params.get("queryLanguage", _LANGUAGE) != _LANGUAGE:
        raise AwsError(_MALFORMED, f"cloudenv runs only Logs Insights QL: queryLanguage must be {_LANGUAGE}.")
    try:
        query, groups = Query(params["queryString"]), _groups(call)
        found = [(group, list(lines_of(group).between(*_window(params)))) for group in groups]
        rows, matched = query.run(_newest_first(found), params.get("limit"))
    except (ValueError, RecursionError) as error:
        raise AwsError(_MALFORMED, f"Malformed query: {error}{'.' * (str(error)[-1] != '?')}") from None
    statistics = {
        "recordsMatched": matched,
        "recordsScanned": sum(len(lines) for _, lines in found),
        "estimatedRecordsSkipped": 0,
        "bytesScanned": sum(len(each[4]) for _, lines in found for each in lines),
        "estimatedBytesSkipped": 0,
        "logGroupsScanned": len(groups),
        "resultCount": len(rows),
    }
    names, id = tuple(each.name for each in groups), str(mock_random.uuid1())
    run = _KeptQuery(
        names, call.account.now, params["queryString"], call.caller.arn, statistics, _packed(rows)
    )
    _keep(call, id, run)
    return {"queryId": id}


def _groups(call: Call) -> list[Any]:
    params = call.params
    ways = [
        params[each] for each in ("logGroupName", "logGroupNames", "logGroupIdentifiers") if params.get(each)
    ]
    if len(ways) != 1:
        raise invalid_parameter("Give exactly one of logGroupName, logGroupNames and logGroupIdentifiers.")
    names = ways if isinstance(ways[0], str) else ways[0]
    if len(names) > _MOST_GROUPS:
        raise invalid_parameter(f"A query takes {_MOST_GROUPS} log groups at most.")
    return list(dict.fromkeys(find_group(backend_of(call), each) for each in names))


def _window(params: Json) -> tuple[tuple[int, int], tuple[int, int]]:
    """Both ends are in it. They are meant to be seconds, but AWS takes milliseconds too."""
    start, end = params["startTime"], params["endTime"]
    start = start if start >= _SURELY_MILLISECONDS else start * 1000
    end = end + 1 if end >= _SURELY_MILLISECONDS else (end + 1) * 1000
    if end <= start:
        raise invalid_parameter("End time cannot be less than Start time.")
    return (start, 0), (end, 0)


def _newest_first(found: list[tuple[Any, list[Line]]]) -> list[LogRecord]:
    charge(2 * sum(len(lines) for _, lines in found))
    events = sorted(((line, group) for group, lines in found for line in lines), key=lambda each: each[0][0])
    return [LogRecord(group, line) for line, group in reversed(events)]


def _packed(rows: list[list[tuple[str, str]]]) -> bytes:
    charge(sum(len(name) + len(text) for row in rows for name, text in row) // 40)
    return zlib.compress(marshal.dumps(rows, WITHOUT_REFERENCES), 1)


def _keep(call: Call, id: str, run: _KeptQuery) -> None:
    """The oldest results make room, so that looking around does not fill the account."""
    charge(50, stored=2000 + len(run.text) + len(run.rows))
    runs = _runs(call) | {id: run}
    while len(runs) > 1 and (
        len(runs) > _MOST_KEPT or sum(len(each.rows) for each in runs.values()) > _MOST_BYTES_KEPT
    ):
        del runs[next(iter(runs))]
    backend_of(call).queries = runs


@hooks.instead("logs", "GetQueryResults")
def _results(call: Call) -> Json:
    run, params = _run_named(call), call.params
    rows = marshal.loads(zlib.decompress(run.rows))
    found = page(params, "results", rows, params.get("maxItems") or _PAGE, "nextToken", code=INVALID)
    return {
        "queryLanguage": _LANGUAGE,
        **found,
        "results": [[{"field": name, "value": text} for name, text in row] for row in found["results"]],
        "statistics": {name: float(value) for name, value in run.statistics.items()},
        "status": "Complete",
    }


@hooks.instead("logs", "StopQuery")
def _stop(call: Call) -> Json:
    _run_named(call)
    raise invalid_parameter("Query is already ended with Complete")


@hooks.instead("logs", "DescribeQueries")
def _describe(call: Call) -> Json:
    params = call.params
    name = group_of(call).name if "logGroupName" in params else None
    any_such = params.get("status") in (None, "Complete") and params.get("queryLanguage") in (None, _LANGUAGE)
    described = [
        {
            "queryLanguage": _LANGUAGE,
            "queryId": id,
            "queryString": run.text,
            "status": "Complete",
            "createTime": int(run.started * 1000),
            "logGroupName": name or run.groups[0],
            "bytesScanned": float(run.statistics["bytesScanned"]),
            "userIdentity": run.caller,
        }
        for id, run in reversed(_runs(call).items())
        if any_such and name in (None, *run.groups)
    ]
    return page(params, "queries", described, params.get("maxResults", _MOST_KEPT), "nextToken", code=INVALID)


@hooks.instead("logs", "GetLogRecord")
def _record(call: Call) -> Json:
    """Only from a group that has been queried, so that a made-up pointer is no way around its permissions."""
    name, position = pointed_at(call.params["logRecordPointer"])
    if position is None or not any(name in each.groups for each in _runs(call).values()):
        raise invalid_parameter("The logRecordPointer is not a @ptr from a query's results.")
    group = find_group(backend_of(call), name)
    if (line := lines_of(group).at(position)) is None:
        raise AwsError(NOT_FOUND, "The log event no longer exists.")
    fields = LogRecord(group, line).discovered().items()
    return {
        "logRecord": {name: text_of(int(each) if isinstance(each, Time) else each) for name, each in fields}
    }


@hooks.instead("logs", "GetLogGroupFields")
def _fields(call: Call) -> Json:
    group, now, time = group_of(call), int(call.account.now * 1000), call.params.get("time")
    start, end = (
        (now - 15 * _MINUTE, now) if time is None else (time * 1000 - 8 * _MINUTE, time * 1000 + 8 * _MINUTE)
    )
    lines = list(lines_of(group).between((start, 0), (end + 1, 0)))
    charge(8 * len(lines))
    counts = Counter(name for line in lines for name in LogRecord(group, line).discovered() if name != "@log")
    fields = [
        {"name": name, "percent": round(100 * count / len(lines))} for name, count in counts.most_common()
    ]
    return {"logGroupFields": fields}
