"""Metric filters, which turn events into samples as they arrive."""

from typing import Any

from moto.cloudwatch.models import CloudWatchBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services import cloudwatch
from cloudenv.aws.services.logs import patterns
from cloudenv.aws.services.logs.groups import backend_of, group_of
from cloudenv.aws.services.logs.lines import Line
from cloudenv.aws.services.logs.text import number_in
from cloudenv.models import Json

hooks = Hooks()

_MOST_FILTERS, _MOST_DIMENSIONS = 100, 3
_LARGEST_VALUE = 2.0**360


def _filters_of(backend: Any, name: str) -> list[Json]:
    charge(len(backend.filters.metric_filters) // 10)
    return [each for each in backend.filters.metric_filters if each["logGroupName"] == name]


@hooks.before("logs", "PutMetricFilter")
def _check_and_make_room(call: Call) -> None:
    params, backend, group = call.params, backend_of(call), group_of(call)
    pattern = patterns.read(params["filterPattern"], "metric filter")
    for metric in params["metricTransformations"]:
        _check(pattern, metric)
    backend.delete_metric_filter(params["filterName"], group.name)  # moto would keep both
    if len(_filters_of(backend, group.name)) >= _MOST_FILTERS:
        raise AwsError("LimitExceededException", f"A log group has {_MOST_FILTERS} metric filters at most.")


@hooks.after("logs", "PutMetricFilter")
def _complete(call: Call, result: Json) -> None:
    made = backend_of(call).filters.metric_filters[-1]
    made["creationTime"] = int(call.account.now * 1000)
    made["applyOnTransformedLogs"] = call.params.get("applyOnTransformedLogs", False)
    for metric in (each for each in made["metricTransformations"] if "defaultValue" in each):
        metric["defaultValue"] = float(metric["defaultValue"])


def _check(pattern: patterns.Pattern, metric: Json) -> None:
    value, dimensions = metric["metricValue"], metric.get("dimensions", {})
    if metric["metricNamespace"].startswith("AWS/"):
        raise invalid_parameter("A metricNamespace cannot start with AWS/, which is for AWS's services.")
    if dimensions and not pattern.has_fields:
        raise invalid_parameter("The specified filter pattern does not support dimensions")
    try:
        if dimensions and "defaultValue" in metric:
            raise ValueError("dimensions and a default value cannot go together")
        if len(dimensions) > _MOST_DIMENSIONS:
            raise ValueError(f"it has more than {_MOST_DIMENSIONS} dimensions")
        for reference in (*dimensions.values(), *[value] * (number_in(value) is None)):
            pattern.field(reference)
            if "*" in reference:
                raise ValueError(f"{reference} may have several values")
    except ValueError as error:
        raise invalid_parameter(f"Invalid metric transformation: {error}.") from None


@hooks.after("logs", "DeleteLogGroup")
def _delete_its_filters(call: Call, result: Json) -> None:
    filters, name = backend_of(call).filters, call.params["logGroupName"]
    filters.metric_filters = [each for each in filters.metric_filters if each["logGroupName"] != name]


@hooks.after("logs", "DescribeLogGroups")
def _count_filters(call: Call, result: Json) -> None:
    for group in result.get("logGroups", ()):
        group["metricFilterCount"] = len(_filters_of(backend_of(call), group["logGroupName"]))


@hooks.instead("logs", "TestMetricFilter")
def _test(call: Call) -> Json:
    pattern, matches = patterns.read(call.params["filterPattern"], "metric filter"), []
    for number, message in enumerate(call.params["logEventMessages"], 1):
        pattern.pay(1, len(message))
        if (found := pattern.match(message)) is not None:
            values = found if isinstance(pattern, patterns.Columns) else {}
            matches.append({"eventNumber": number, "eventMessage": message, "extractedValues": values})
    return {"matches": matches}


def publish(account: Account, backend: Any, group: Any, lines: list[Line]) -> None:
    for each in _filters_of(backend, group.name):
        pattern, metric = patterns.compiled(each["filterPattern"]), each["metricTransformations"][0]
        pattern.pay(len(lines), sum([len(line[4]) for line in lines]))
        for line in lines:
            value, dimensions = _sample(pattern, metric, line[4])
            if value is not None and abs(value) <= _LARGEST_VALUE:
                charge(8, stored=1500 + sum(map(len, dimensions.values())) if dimensions else 50)
                _record(account, group.region, metric, dimensions, value, line)


def _record(
    account: Account, region: str, metric: Json, dimensions: dict[str, str], value: float, line: Line
) -> None:
    namespace, name, unit = metric["metricNamespace"], metric["metricName"], metric.get("unit", "None")
    if not line[3]:
        cloudwatch.record(account, region, namespace, dimensions, name, value, unit)
        return
    # It bears another time than the present, and so does its sample.
    datum = {
        "MetricName": name,
        "Dimensions": [{"Name": key, "Value": each} for key, each in dimensions.items()],
        "Timestamp": as_date(line[0] / 1000),
        "Value": value,
        "Unit": unit,
    }
    account.backend(CloudWatchBackend, region).put_metric_data(namespace, [datum])


def _sample(pattern: patterns.Pattern, metric: Json, message: str) -> tuple[float | None, dict[str, str]]:
    default, found = metric.get("defaultValue"), pattern.match(message)
    if found is None:
        return default, {}

    def read(reference: str) -> str | None:
        charge(5)
        return next(map(patterns.as_text, pattern.field(reference)(found)), None)

    text = read(metric["metricValue"]) if metric["metricValue"].startswith("$") else metric["metricValue"]
    wanted = metric.get("dimensions", {})
    dimensions = {name: value for name, reference in wanted.items() if (value := read(reference))}
    # An event that lacks one of the dimensions is counted under none.
    return default if text is None else number_in(text), dimensions if len(dimensions) == len(wanted) else {}
