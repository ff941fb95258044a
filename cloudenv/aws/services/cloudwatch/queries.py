"""ListMetrics and GetMetricStatistics."""

from math import ceil, inf

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import invalid_combination, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.services.cloudwatch.series import MetricName
from cloudenv.aws.services.cloudwatch.sources import MetricSources
from cloudenv.aws.services.cloudwatch.statistics import PLAIN, by_period, check_period, percentile
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_METRICS_PER_PAGE = 500
_MAX_POINTS = 1440
_RECENT = 3 * 3600


@hooks.instead("cloudwatch", "ListMetrics")
def _list(call: Call) -> Json:
    params = call.params
    sources = MetricSources(call.account, call.region)

    def wanted(metric: MetricName) -> bool:
        values = dict(metric.dimensions)
        return (
            params.get("Namespace", metric.namespace) == metric.namespace
            and params.get("MetricName", metric.name) == metric.name
            and all(
                each["Name"] in values and each.get("Value") in (None, values[each["Name"]])
                for each in params.get("Dimensions", ())
            )
            and ("RecentlyActive" not in params or _is_active(sources, metric))
        )

    metrics = [
        {
            "Namespace": each.namespace,
            "MetricName": each.name,
            "Dimensions": [{"Name": name, "Value": value} for name, value in each.dimensions],
        }
        for each in filter(wanted, sources.identities())
    ]
    return page(params, "Metrics", metrics, _METRICS_PER_PAGE)


def _is_active(sources: MetricSources, metric: MetricName) -> bool:
    return any(sources.samples(metric, sources.now - _RECENT, inf, _RECENT).values())


@hooks.instead("cloudwatch", "GetMetricStatistics")
def _get_statistics(call: Call) -> Json:
    params, period = call.params, call.params["Period"]
    names, extended = params.get("Statistics", ()), params.get("ExtendedStatistics", ())
    if not names and not extended:
        raise invalid_combination("Give Statistics or ExtendedStatistics.")
    percentiles = {name: percentile(name) for name in extended}
    check_period(period)
    start, end = window_of(call)
    if (points := ceil((end - params["StartTime"].timestamp()) / period)) > _MAX_POINTS:
        raise invalid_combination(
            f"You have requested up to {points:,} datapoints, which exceeds the limit of {_MAX_POINTS:,}. "
            "You may reduce the datapoints requested by increasing Period, or decreasing the time range."
        )
    datapoints, metric = [], MetricName.of(params["Namespace"], params)
    sources = MetricSources(call.account, call.region)
    for unit, samples in sources.samples(metric, start, end, 1 if extended else period).items():
        for time, within in (
            by_period(samples, start, period).items() if params.get("Unit", unit) == unit else ()
        ):
            point: Json = {"Timestamp": as_date(time), "Unit": unit}
            point |= {name: float(PLAIN[name](within) or 0) for name in dict.fromkeys(names)}
            ranked = {name: work_out(within) for name, work_out in percentiles.items()}
            if ranked and None not in ranked.values():
                point["ExtendedStatistics"] = ranked
            datapoints.append(point)
    return {"Label": params["MetricName"], "Datapoints": datapoints}


def window_of(call: Call) -> tuple[float, float]:
    """CloudWatch rounds the start down, the more coarsely the older it is."""
    start, end = call.params["StartTime"].timestamp(), call.params["EndTime"].timestamp()
    if start >= end:
        raise invalid_value("The parameter StartTime must be less than parameter EndTime.")
    age = call.account.now - start
    return start - start % (60 if age < 15 * DAY else 300 if age < 63 * DAY else 3600), end
