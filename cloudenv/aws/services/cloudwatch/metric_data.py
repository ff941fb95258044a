"""GetMetricData. A page ends when it has its points, or has done its share of work."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache, partial
from math import ceil

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.cloudwatch.expressions import Queries
from cloudenv.aws.services.cloudwatch.queries import window_of
from cloudenv.aws.services.cloudwatch.reading import check_queries, math_over
from cloudenv.aws.services.cloudwatch.sources import MetricSources
from cloudenv.aws.services.cloudwatch.statistics import PLAIN, check_period, percentile
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_MAX_QUERIES, _POINTS_PER_PAGE = 500, 100_800
_SECONDS_IN_A_PART = 14 * DAY  # of one metric
_KEPT, _AHEAD = 455 * DAY, 2 * 3600  # no sample is older, or newer


@hooks.instead("cloudwatch", "GetMetricData")
def _get_data(call: Call) -> Json:
    params, given = call.params, call.params["MetricDataQueries"]
    check_queries(given, _MAX_QUERIES)
    for asked in (each["MetricStat"] for each in given if "MetricStat" in each):
        check_period(asked["Period"])
        if asked["Stat"] not in PLAIN:
            percentile(asked["Stat"])
    if (room := min(params.get("MaxDatapoints", _POINTS_PER_PAGE), _POINTS_PER_PAGE)) < 1:
        raise AwsError("InvalidParameterValue", "A page must hold at least one result.")
    returned = [query for query in given if query.get("ReturnData", True)]
    stats = [each["MetricStat"] for each in returned if "MetricStat" in each]
    differing = [name for name in ("Stat", "Period") if len({each[name] for each in stats}) > 1]
    results = [_empty_result(query, differing) for query in returned]
    answer: Json = {"MetricDataResults": results, "Messages": []}
    for number, time, value in _points(call, [each["Id"] for each in results]):
        if value is None or not room:
            for unfinished in results[number:]:
                unfinished["StatusCode"] = "PartialData"
            return answer | {"NextToken": f"{number}/{int(time)}"}
        results[number]["Timestamps"].append(datetime.fromtimestamp(time, UTC))
        results[number]["Values"].append(value)
        room -= 1
    return answer


def _points(call: Call, ids: list[str]) -> Iterator[tuple[int, float, float | None]]:
    """Each result's in turn, from where the token points. One with no value says where the work ran out."""
    queries, window = Queries(call.params["MetricDataQueries"]), window_of(call)
    sources = MetricSources(call.account, call.region)
    math_for = cache(partial(math_over, sources, queries, window))
    step = 1 if call.params.get("ScanBy") == "TimestampAscending" else -1
    parts = _parts(queries, window, call.account.now)[::step]
    token = re.fullmatch(r"(\d{1,3})/(-?\d{1,12})", call.params.get("NextToken") or f"0/{-step * 10**11}")
    if token is None:
        raise AwsError("InvalidNextToken", "The NextToken is not valid.")
    reached = int(token[1]), step * int(token[2])
    for number in range(reached[0], len(ids)):
        for part in parts:
            first, last = (part[0], part[1] - 1)[::step]
            if (number, step * last) < reached:
                continue
            if sources.is_half_spent:
                yield number, first, None
            for time, value in list(math_for(part).series(ids[number]).items())[::step]:
                if (number, step * time) >= reached:
                    yield number, time, value


def _parts(queries: Queries, window: tuple[float, float], now: float) -> list[tuple[float, float]]:
    """Stretches of the window, in whole seconds, each of which is little work."""
    longest = max((each["Period"] for each in queries.metrics.values()), default=0)
    start, end = ceil(max(window[0], now - _KEPT - longest)), ceil(min(window[1], now + _AHEAD + 1))
    if not queries.is_pointwise:
        return [(start, end)] if start < end else []
    at_once = len(queries.metrics) + len(queries.trees) if queries.trees else 1
    length = _SECONDS_IN_A_PART // at_once
    return [(each, min(each + length, end)) for each in range(start, end, length)]


def _empty_result(query: Json, differing: list[str]) -> Json:
    """A label that is not given has what tells the metrics apart."""
    asked = query.get("MetricStat", {})
    name = asked.get("Metric", {}).get("MetricName", query["Id"])
    label = query.get("Label", " ".join([name, *(str(asked[each]) for each in differing if asked)]))
    return {"Id": query["Id"], "Label": label, "Timestamps": [], "Values": [], "StatusCode": "Complete"}
