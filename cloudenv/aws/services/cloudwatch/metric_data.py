"""GetMetricData. A page ends when it has its points, or has done its share of work."""

import re
from collections.abc import Iterator
from functools import cache, partial
from math import ceil
from typing import NamedTuple

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.cloudwatch.expressions import Queries
from cloudenv.aws.services.cloudwatch.functions import Series
from cloudenv.aws.services.cloudwatch.queries import window_of
from cloudenv.aws.services.cloudwatch.reading import check_queries, math_over
from cloudenv.aws.services.cloudwatch.sources import MetricSources
from cloudenv.aws.services.cloudwatch.statistics import check_period, statistic_named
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
        statistic_named(asked["Stat"])
    if (room := min(params.get("MaxDatapoints", _POINTS_PER_PAGE), _POINTS_PER_PAGE)) < 1:
        raise invalid_value("A page must hold at least one result.")
    reading = _Reading(call)
    results: list[Json] = [
        {"Id": id, "Label": label, "Timestamps": [], "Values": [], "StatusCode": "Complete"}
        for id, label, _ in reading.results
    ]
    answer: Json = {"MetricDataResults": results, "Messages": []}
    for number, time, value in reading.points():
        if value is None or not room:
            for unfinished in results[number:]:
                unfinished["StatusCode"] = "PartialData"
            return answer | {"NextToken": f"{number}/{int(time)}"}
        results[number]["Timestamps"].append(as_date(time))
        results[number]["Values"].append(value)
        room -= 1
    return answer


class _Result(NamedTuple):
    id: str
    label: str
    series: Series | None = None  # if it is one of an array, which is worked out at once


class _Reading:
    def __init__(self, call: Call) -> None:
        given, self._params = call.params["MetricDataQueries"], call.params
        self._queries, window = Queries(given), window_of(call)
        self._sources = MetricSources(call.account, call.region)
        self._math_for = cache(partial(math_over, self._sources, self._queries, window))
        self._parts = _parts(self._queries, window, call.account.now)
        returned = [query for query in given if query.get("ReturnData", True)]
        stats = [each["MetricStat"] for each in returned if "MetricStat" in each]
        differing = [name for name in ("Stat", "Period") if len({each[name] for each in stats}) > 1]
        self.results = [each for query in returned for each in self._results_of(query, differing)]

    def _results_of(self, query: Json, differing: list[str]) -> list[_Result]:
        """A label that is not given has what tells the metrics apart."""
        id, asked = query["Id"], query.get("MetricStat")
        if id in self._queries.arrays:
            array = self._math_for(self._parts[0]).array(id) if self._parts else []
            return [_Result(id, f"{query.get('Label', '')} {label}".strip(), each) for label, each in array]
        more = [str(asked[each]) for each in differing] if asked and "Label" not in query else []
        return [_Result(id, " ".join([self._queries.labels[id], *more]))]

    def points(self) -> Iterator[tuple[int, float, float | None]]:
        """Each result's in turn, from where the token points. One with no value says where the work ran out."""
        step = 1 if self._params.get("ScanBy") == "TimestampAscending" else -1
        token = re.fullmatch(
            r"(\d{1,6})/(-?\d{1,12})", self._params.get("NextToken") or f"0/{-step * 10**11}"
        )
        if token is None:
            raise AwsError("InvalidNextToken", "The NextToken is not valid.")
        reached = int(token[1]), step * int(token[2])
        for number, (id, _, known) in enumerate(self.results[reached[0] :], reached[0]):
            for part in self._parts[::step]:
                first, last = (part[0], part[1] - 1)[::step]
                if (number, step * last) < reached:
                    continue
                # An array cannot be split, since each page would work all of it out again.
                if self._sources.is_half_spent and not self._queries.arrays:
                    yield number, first, None
                series = self._math_for(part).series(id) if known is None else known
                for time, value in list(series.items())[::step]:
                    if (number, step * time) >= reached:
                        yield number, time, value


def _parts(queries: Queries, window: tuple[float, float], now: float) -> list[tuple[float, float]]:
    """Stretches of the window, in whole seconds, each of which is little work."""
    longest = max(queries.periods)
    start, end = ceil(max(window[0], now - _KEPT - longest)), ceil(min(window[1], now + _AHEAD + 1))
    if not queries.is_pointwise:
        return [(start, end)] if start < end else []
    at_once = len(queries.metrics) + len(queries.trees) if queries.trees else 1
    length = _SECONDS_IN_A_PART // at_once
    return [(each, min(each + length, end)) for each in range(start, end, length)]
