"""What a metric alarm watches, and which settings make one."""

import json
import operator
from collections.abc import Callable
from functools import lru_cache
from math import isfinite
from typing import NamedTuple

from cloudenv.aws.errors import validation_error
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.cloudwatch.expressions import Queries
from cloudenv.aws.services.cloudwatch.reading import check_queries, metric_of
from cloudenv.aws.services.cloudwatch.series import HOUR, MINUTE, MetricName
from cloudenv.aws.services.cloudwatch.statistics import statistic_named
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

COMPARISONS: dict[str, tuple[Callable[[float, float], bool], str]] = {
    "GreaterThanOrEqualToThreshold": (operator.ge, "greater than or equal to"),
    "GreaterThanThreshold": (operator.gt, "greater than"),
    "LessThanThreshold": (operator.lt, "less than"),
    "LessThanOrEqualToThreshold": (operator.le, "less than or equal to"),
}
_WITH_A_BAND = (
    "LessThanLowerOrGreaterThanUpperThreshold",
    "LessThanLowerThreshold",
    "GreaterThanUpperThreshold",
)
_CHOICES = {
    "TreatMissingData": ("breaching", "notBreaching", "ignore", "missing"),
    "EvaluateLowSampleCountPercentile": ("evaluate", "ignore"),
}
_OF_ONE_METRIC = {"MetricName", "Namespace", "Dimensions", "Period", "Unit", "Statistic", "ExtendedStatistic"}
_NOT_EMULATED = {"ThresholdMetricId", "EvaluationCriteria", "EvaluationWindow", "WarmUpConfiguration"}
_MAX_QUERIES = 20


class MetricWatch(NamedTuple):
    settings: Json
    queries: Queries
    id: str  # of the query that is compared
    metrics: list[MetricName]
    period: int
    periods: int  # the N of "M out of N"
    needed: int
    treats_missing_as: str

    @property
    def interval(self) -> int:
        """Between its turns to be evaluated."""
        return 10 if self.period < MINUTE else HOUR if self.period * self.periods > DAY else MINUTE

    @property
    def span(self) -> int:
        """How far back it looks, which is further than its periods in case some have no data.

        The guide's example has two more periods of five minutes. Alarms on AWS have been seen to use five of one.
        """
        return (self.periods + (5 if self.period <= MINUTE else 2)) * self.period

    @property
    def asked(self) -> Json | None:
        """The MetricStat, unless there is math."""
        return self.queries.metrics.get(self.id)

    def breaches(self, value: float) -> bool:
        return COMPARISONS[self.settings["ComparisonOperator"]][0](value, self.settings["Threshold"])


def watch_of(settings: Json) -> MetricWatch:
    """Raises AwsError for an alarm that AWS takes, and that cannot be evaluated here."""
    return _watch_of(json.dumps(settings))


@lru_cache(maxsize=256)
def _watch_of(text: str) -> MetricWatch:
    settings = json.loads(text)
    if lacking := sorted(_NOT_EMULATED & settings.keys()):
        raise validation_error(f"{lacking[0]} is not emulated.")
    given = queries_of(settings)
    queries = Queries(given)
    for asked in queries.metrics.values():
        statistic_named(asked["Stat"])
    if len(lengths := _periods_in(given)) != 1 or not queries.metrics:
        raise validation_error("It needs metrics that all have one period.")
    if queries.selections or queries.arrays or queries.tells_the_time:
        raise validation_error(
            "Metrics Insights, arrays and functions of the time are not emulated in an alarm."
        )
    if any(each.get("AccountId", ACCOUNT_ID) != ACCOUNT_ID for each in given):
        raise validation_error("Other accounts' metrics are not emulated.")
    metrics, periods = list(map(metric_of, queries.metrics.values())), settings["EvaluationPeriods"]
    usual = "ignore" if metrics[0].namespace == "AWS/DynamoDB" else "missing"
    return MetricWatch(
        settings,
        queries,
        _returned(given)[0],
        metrics,
        min(lengths),
        periods,
        settings.get("DatapointsToAlarm", periods),
        settings.get("TreatMissingData", usual),
    )


def queries_of(settings: Json) -> list[Json]:
    if "MetricName" not in settings:
        return list(settings.get("Metrics", ()))
    asked = {
        "Metric": {name: settings[name] for name in ("Namespace", "MetricName", "Dimensions")},
        "Period": settings["Period"],
        "Stat": settings.get("Statistic") or settings["ExtendedStatistic"],
        **({"Unit": settings["Unit"]} if "Unit" in settings else {}),
    }
    return [{"Id": "m1", "MetricStat": asked, "ReturnData": True}]


def check_settings(settings: Json) -> None:
    """Refuses what AWS does."""
    for name, choices in _CHOICES.items():
        if settings.get(name, choices[0]) not in choices:
            raise validation_error(f"{name} must be one of {', '.join(choices)}.")
    if sum(name in settings for name in ("MetricName", "Metrics", "EvaluationCriteria")) != 1:
        raise validation_error("Give one of MetricName, Metrics and EvaluationCriteria.")
    if "EvaluationCriteria" in settings:
        return
    limit = "ThresholdMetricId" if settings.get("ComparisonOperator") in _WITH_A_BAND else "Threshold"
    _require(settings, "EvaluationPeriods", "ComparisonOperator", limit)
    if "MetricName" in settings:
        _require(settings, "Namespace", "Period")
        if ("Statistic" in settings) == ("ExtendedStatistic" in settings):
            raise validation_error("Give either Statistic or ExtendedStatistic.")
    elif others := [name for name in sorted(_OF_ONE_METRIC) if settings.get(name)]:
        raise validation_error(f"{others[0]} cannot be given with Metrics.")
    queries, periods = queries_of(settings), settings["EvaluationPeriods"]
    check_queries(queries, _MAX_QUERIES)
    if limit == "Threshold" and len(_returned(queries)) != 1:
        raise validation_error("Exactly one element of the metrics list should return data.")
    if not isfinite(settings.get("Threshold", 0)):
        raise validation_error("Threshold must be a finite number.")
    if settings.get("DatapointsToAlarm", 0) > periods:
        raise validation_error("DatapointsToAlarm must be less than or equal to EvaluationPeriods.")
    for period in _periods_in(queries):
        if period not in (10, 20, 30) and period % MINUTE:
            raise validation_error("Period must be 10, 20, 30 or a multiple of 60.")
        if period * periods > (most := DAY if period < HOUR else 7 * DAY):
            raise validation_error(f"With this Period, EvaluationPeriods * Period must be at most {most}.")


def _periods_in(queries: list[Json]) -> set[int]:
    return {each.get("MetricStat", each).get("Period", 0) for each in queries} - {0}


def _returned(queries: list[Json]) -> list[str]:
    return [each["Id"] for each in queries if each.get("ReturnData", True)]


def _require(settings: Json, *names: str) -> None:
    if missing := [name for name in names if name not in settings]:
        raise validation_error(f"{missing[0]} is required.")
