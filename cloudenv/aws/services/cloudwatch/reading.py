"""From queries to their time series, for GetMetricData and for alarms."""

import re
from collections import defaultdict
from itertools import chain
from math import ceil

from cloudenv.aws.errors import validation_error
from cloudenv.aws.services.cloudwatch.expressions import Math, Queries
from cloudenv.aws.services.cloudwatch.functions import Array, Labelled, Series
from cloudenv.aws.services.cloudwatch.selections import Selection
from cloudenv.aws.services.cloudwatch.series import Datapoint, MetricName
from cloudenv.aws.services.cloudwatch.sources import MetricSources
from cloudenv.aws.services.cloudwatch.statistics import PLAIN, by_period, statistic_named
from cloudenv.models import Json

_WORK_PER_READ, _WORK_PER_POINT = 20, 3  # in samples


def check_queries(queries: list[Json], most: int) -> None:
    if not 1 <= len(queries) <= most or len({each["Id"] for each in queries}) < len(queries):
        raise validation_error(f"Give from 1 to {most} queries, each with an Id of its own.")
    for query in queries:
        if not re.fullmatch(r"[a-z][a-zA-Z0-9_]{0,254}", query["Id"]):
            raise validation_error("An Id is a lower-case letter, then letters, digits and underscores.")
        if ("MetricStat" in query) == ("Expression" in query):
            raise validation_error(f"Query {query['Id']} needs either MetricStat or Expression.")


def metric_of(asked: Json) -> MetricName:
    """`asked` is a MetricStat."""
    return MetricName.of(asked["Metric"].get("Namespace", ""), asked["Metric"])


def periods_of(sources: MetricSources, asked: Json, start: float, end: float) -> dict[float, list[Datapoint]]:
    period = asked["Period"]
    by_unit = sources.samples(metric_of(asked), start, end, period if asked["Stat"] in PLAIN else 1)
    samples = chain(*(each for unit, each in by_unit.items() if asked.get("Unit", unit) == unit))
    periods = by_period(samples, start, period)
    sources.spend(_WORK_PER_READ + _WORK_PER_POINT * len(periods))
    return periods


def math_over(
    sources: MetricSources, queries: Queries, window: tuple[float, float], part: tuple[float, float]
) -> Math:
    """For the periods of the window that start within `part` of it."""
    start, end = window

    def bounds(period: int) -> tuple[float, float]:
        first, last = (start + ceil((each - start) / period) * period for each in part)
        return first, min(last, end)

    def read(asked: Json) -> Series:
        statistic = statistic_named(asked["Stat"])
        periods = periods_of(sources, asked, *bounds(asked["Period"]))
        values = ((time, statistic(within)) for time, within in periods.items())
        return {time: float(value) for time, value in values if value is not None}

    def select(selection: Selection) -> Array:
        first, last = bounds(period := selection.period)
        groups: dict[str, list[Datapoint]] = defaultdict(list)
        sources.spend(len(known := sources.identities()))
        for metric in filter(selection.takes, known):
            sources.spend(_WORK_PER_READ)
            groups[selection.label_of(metric)] += chain(
                *sources.samples(metric, first, last, period).values()
            )
        statistic, array = PLAIN[selection.statistic], []
        for label, samples in groups.items():
            sources.spend(_WORK_PER_POINT * len(periods := by_period(samples, first, period)))
            series = {time: float(statistic(within) or 0) for time, within in periods.items()}
            array += [Labelled(label, series)] if series else []
        return selection.arranged(array)

    shortest = min(queries.periods)
    first, last = bounds(shortest)
    return Math(queries, read, select, range(int(first), ceil(last), shortest), sources.spend)
