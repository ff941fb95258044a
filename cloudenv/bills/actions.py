"""Shorthand for the actions of a bill's reference solution."""

from collections.abc import Iterable
from datetime import UTC, datetime
from math import ceil
from typing import Any

from cloudenv.aws.timers import DAY
from cloudenv.models import Json


def action(why: str, call: str, /, **payload: Any) -> Json:
    service, operation = call.split()
    return {"service": service, "operation": operation, "payload": payload, "reasoning": why}


def wait(why: str, seconds: float) -> Json:
    return action(why, "internal Wait", seconds=ceil(seconds))


def seconds_in(actions: Iterable[Json]) -> int:
    """How long they take to play."""
    return sum(each["payload"].get("seconds", 1) for each in actions)


READ_RESERVATIONS = action("See what is paid for already, and until when.", "ec2 DescribeReservedInstances")


def read_log(why: str, group: str, about: str = "") -> Json:
    pattern = {"filterPattern": f'"{about}"'} if about else {}
    return action(why, "logs FilterLogEvents", logGroupName=group, **pattern)


def lines_in(result: Json) -> list[str]:
    return [each["message"] for each in result["events"]]


def read_costs(why: str, now: float, days: int, only: Json, *dimensions: str) -> Json:
    """Cost Explorer's figures by the month. `only` is its filter."""
    start, end = (f"{datetime.fromtimestamp(each, UTC):%Y-%m-%d}" for each in (now - days * DAY, now))
    return action(
        why,
        "ce GetCostAndUsage" + "WithResources" * ("RESOURCE_ID" in dimensions),
        TimePeriod={"Start": start, "End": end},
        Granularity="MONTHLY",
        Metrics=["UnblendedCost", "UsageQuantity"],
        GroupBy=[{"Type": "DIMENSION", "Key": each} for each in dimensions],
        Filter=only,
    )


def read_metrics(
    why: str, now: float, days: int, stat: str, dimensions: Json, *metrics: str, period: int = DAY
) -> Json:
    """Each metric is a namespace and a name, as in `AWS/EC2 CPUUtilization`."""
    named = [{"Name": name, "Value": value} for name, value in dimensions.items()]
    queries = [
        {
            "Id": name.lower().replace(".", "_"),
            "MetricStat": {
                "Metric": {"Namespace": namespace, "MetricName": name, "Dimensions": named},
                "Period": period,
                "Stat": stat,
            },
        }
        for namespace, name in map(str.split, metrics)
    ]
    start, end = (datetime.fromtimestamp(each, UTC).isoformat() for each in (now - days * DAY, now))
    asked = {"StartTime": start, "EndTime": end, "ScanBy": "TimestampAscending"}
    return action(why, "cloudwatch GetMetricData", MetricDataQueries=queries, **asked)


def values_in(result: Json) -> list[list[float]]:
    """The values of each metric, oldest first."""
    return [each["Values"] for each in result["MetricDataResults"]]
