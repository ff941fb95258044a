"""Writing metrics: PutMetricData, and what AWS's services record."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from moto.cloudwatch.models import CloudWatchBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.emulator.world import Key
from cloudenv.aws.errors import invalid_combination, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.cloudwatch.rota import wake_watchers
from cloudenv.aws.services.cloudwatch.series import Datapoint, MetricName, samples_of
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_MAX_DATA, _MAX_VALUES = 1000, 150
_MAX_MAGNITUDE = 2.0**360
_MAX_AGE, _MAX_AHEAD = 14 * 86_400, 2 * 3600


def record(
    account: Account,
    region: str,
    namespace: str,
    dimensions: dict[str, str],
    name: str,
    value: float = 1,
    unit: str = "Count",
    times: float = 1,
) -> None:
    """Adds a sample to a metric that an AWS service publishes, such as a function's Errors.

    For use inside a transaction. A task that is being put together leaves no metrics.
    """
    if account.delivers:
        count(region, namespace, dimensions, name, value, unit, times)


def count(
    region: str,
    namespace: str,
    dimensions: dict[str, str],
    name: str,
    value: float = 1,
    unit: str = "Count",
    times: float = 1,
) -> None:
    """`record`, for where only moto's objects are at hand."""
    world, named = ambient.world(), tuple(sorted(dimensions.items()))
    if times:
        samples = samples_of(world.backends[_backend_in(region)], (namespace, name, named), unit)
        samples.count(world.clock.now, value, times)
        wake_watchers(world, region, namespace, named)


@cache
def _backend_in(region: str) -> Key:
    return Key(CloudWatchBackend, ACCOUNT_ID, region)


class EarlierMetrics(NamedTuple):
    """A fact: by metric and unit, the default region's samples from before the task's past was played."""

    series: Mapping[MetricName, Mapping[str, Callable[[float, float], Iterable[Datapoint]]]] = {}


@patches.override(CloudWatchBackend, "put_metric_data")
def _store(_: Any, self: Any, namespace: str, metric_data: list[Json]) -> None:
    """We own metrics. moto keeps one flat list, with a value repeated as many times as its count."""
    for datum in metric_data:
        time = datum["Timestamp"].timestamp() if "Timestamp" in datum else ambient.world().now
        _, name, dimensions = MetricName.of(namespace, datum)
        tape = samples_of(self, (namespace, name, dimensions), str(datum.get("Unit", "None"))).tape
        for sample in _samples(time, datum):
            tape.append(sample)
        wake_watchers(ambient.world(), self.region_name, namespace, dimensions)


def _samples(time: float, datum: Json) -> list[Datapoint]:
    if whole := datum.get("StatisticValues"):
        return [(time, whole["SampleCount"], whole["Sum"], whole["Minimum"], whole["Maximum"])]
    values = datum.get("Values") or [datum["Value"]]
    pairs = zip(values, datum.get("Counts") or [1] * len(values), strict=True)
    return [(time, times, value * times, value, value) for value, times in pairs if times]


@hooks.instead("cloudwatch", "PutMetricData")
def _put(call: Call) -> None:
    namespace = call.params["Namespace"]
    of_entities = (each.get("MetricData", ()) for each in call.params.get("EntityMetricData", ()))
    data = [*call.params.get("MetricData", ()), *(datum for each in of_entities for datum in each)]
    if namespace.startswith("AWS/"):
        raise invalid_value(
            "The value AWS/ for parameter Namespace is invalid: it is reserved for AWS's services."
        )
    if not 1 <= len(data) <= _MAX_DATA:
        raise invalid_value(f"MetricData must have from 1 to {_MAX_DATA} members.")
    for datum in data:
        _check(datum, call.account.now)
    call.backend(CloudWatchBackend).put_metric_data(namespace, data)


def _check(datum: Json, now: float) -> None:
    values, counts, whole = datum.get("Values", ()), datum.get("Counts", ()), datum.get("StatisticValues", {})
    if ("Value" in datum) == bool(values or whole):
        raise invalid_combination("Give one of Value, Values and StatisticValues.")
    if len(values) > _MAX_VALUES or len(counts) not in (0, len(values)):
        raise invalid_value(f"Values takes {_MAX_VALUES} members at most, and Counts as many as Values.")
    numbers = datum.get("Value", 0), *values, *counts, *whole.values()
    if not all(abs(each) <= _MAX_MAGNITUDE for each in numbers):
        raise invalid_value("A value must be a number from -2^360 to 2^360.")
    if min(counts, default=0) < 0 or (
        whole and (whole["SampleCount"] <= 0 or whole["Minimum"] > whole["Maximum"])
    ):
        raise invalid_value("A count cannot be negative, nor a Minimum above its Maximum.")
    if "Timestamp" in datum and not now - _MAX_AGE <= datum["Timestamp"].timestamp() <= now + _MAX_AHEAD:
        moment = as_date(now).isoformat(timespec="seconds")
        raise invalid_value(f"Timestamp must be from two weeks before now, {moment}, to two hours after.")
