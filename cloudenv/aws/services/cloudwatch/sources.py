"""Every metric of a region: those that were published, gauges, and a task's history."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from math import inf
from typing import Any

from moto.cloudwatch.models import CloudWatchBackend

from cloudenv.aws.account import Account
from cloudenv.aws.costs.signals import Signal, Signals
from cloudenv.aws.dates import as_seconds
from cloudenv.aws.errors import AwsError
from cloudenv.aws.metrics import Metric, MetricHistory
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.services.cloudwatch.gauges import Gauges, points
from cloudenv.aws.services.cloudwatch.publishing import EarlierMetrics
from cloudenv.aws.services.cloudwatch.series import Datapoint, MetricName, published
from cloudenv.resources.resource import Resource

MAX_SAMPLES = 750_000  # that one call may go through
# By namespace: moto's package, where its backend keeps what has gauges, and the dimension that names one.
# Where no one dimension does, each has its `dimensions`.
_GAUGED = {
    "AWS/SQS": ("sqs", "queues", "QueueName"),
    "AWS/DynamoDB": ("dynamodb", "tables", "TableName"),
    "AWS/ApplicationELB": ("elbv2", "target_groups", None),
}


class MetricSources:
    """For one call, or one evaluation of an alarm."""

    def __init__(self, account: Account, region: str) -> None:
        self._account, self._region = account, region
        self._backend = account.backend(CloudWatchBackend, region)
        self._history = account.facts[MetricHistory].of
        self._earlier = account.facts[EarlierMetrics].series if region == DEFAULT_REGION else {}
        self.now = account.now  # what is computed goes up to here
        self.spent = 0

    def identities(self) -> list[MetricName]:
        given = (identity for each in self._resources.values() for identity, _ in self._histories(each))
        return list(
            dict.fromkeys((*given, *self._signals, *self._earlier, *self._recorded(), *self._bucket_sizes))
        )

    def _recorded(self) -> Iterator[MetricName]:
        yield from (MetricName(*each) for each in published(self._backend))
        for namespace in _GAUGED:
            for dimensions, gauges in self._gauged(namespace):
                yield from (MetricName(namespace, metric, dimensions) for metric in gauges.units)

    def samples(
        self, identity: MetricName, start: float, end: float, period: int = 1
    ) -> dict[str, list[Datapoint]]:
        """By unit, from `start` up to but not including `end`. Those of one `period` may come summed up."""
        found: dict[str, list[Datapoint]] = defaultdict(list)
        for unit, samples in published(self._backend).get(identity, {}).items():
            found[unit] += samples.between(start, end)
        if identity not in self._signals and (gauges := self.gauges(identity)) is not None:
            until = min(end, self.now // 1 + 1)
            levels = gauges.levels(identity.name, start, until)
            found[gauges.units[identity.name]] += points(levels, gauges.interval, start, until, period)
        for unit, earlier in self._earlier.get(identity, {}).items():
            found[unit] += earlier(start, end)
        if signal := self._signals.get(identity):
            found[signal.unit] += signal.samples(start, end, period, self.now)
        elif identity.namespace == "AWS/S3" and identity in self._bucket_sizes:
            unit, size = self._bucket_sizes[identity]
            found[unit] += [size] if start <= size[0] < end else []
        for metric in self.histories(identity):
            found[metric.unit] += metric.datapoints(start, min(end, self.now))
        self.spend(sum(map(len, found.values())))
        return found

    def times(self, identity: MetricName, start: float) -> set[float]:
        """Of the samples from `start` on that are neither a gauge's nor a resource's history."""
        stored = [each.between(start, inf) for each in published(self._backend).get(identity, {}).values()]
        earlier = [each(start, self.now) for each in self._earlier.get(identity, {}).values()]
        return {sample[0] for samples in (*stored, *earlier) for sample in samples}

    def gauges(self, identity: MetricName) -> Gauges | None:
        every = self._gauged(identity.namespace) if identity.namespace in _GAUGED else ()
        return next(
            (each for named, each in every if named == identity.dimensions and identity.name in each.units),
            None,
        )

    def histories(self, identity: MetricName) -> list[Metric]:
        named = self._resources.get(identity.dimensions[0][1], ()) if identity.dimensions else ()
        return [metric for each, metric in self._histories(named) if each == identity]

    def spend(self, samples: int) -> None:
        self.spent += samples
        if self.spent > MAX_SAMPLES:
            cause = f"The request covers more than {MAX_SAMPLES:,} samples. Ask for fewer metrics or days."
            raise AwsError("LimitExceeded", cause)

    @property
    def is_half_spent(self) -> bool:
        return self.spent > MAX_SAMPLES // 2

    def _gauged(self, namespace: str) -> Iterator[tuple[tuple[tuple[str, str], ...], Gauges]]:
        package, attribute, dimension = _GAUGED[namespace]
        here = (each for each in self._account.backends_of(package) if each.region_name == self._region)
        holders: dict[str, Any] = next((getattr(each, attribute) for each in here), {})
        for name, holder in holders.items():
            if hasattr(holder, "gauges"):
                yield from (
                    (each, holder.gauges)
                    for each in ([((dimension, name),)] if dimension else holder.dimensions)
                )

    def _histories(self, resources: Iterable[Resource]) -> Iterator[tuple[MetricName, Metric]]:
        for resource in resources:
            for metric in self._history(resource) if self._history else ():
                yield MetricName(metric.namespace, metric.name, ((metric.dimension, resource.name),)), metric

    @cached_property
    def _signals(self) -> dict[MetricName, Signal]:
        read = self._account.facts[Signals].of
        every = read(self._account) if read and self._region == DEFAULT_REGION else ()
        return {
            MetricName(each.namespace, each.name, tuple(sorted(each.dimensions.items()))): each
            for each in every
        }

    @cached_property
    def _resources(self) -> dict[str, list[Resource]]:
        by_name = defaultdict(list)
        for resource in self._account.inventory if self._history else ():
            if resource.region == self._region:
                by_name[resource.name].append(resource)
        return by_name

    @cached_property
    def _bucket_sizes(self) -> dict[MetricName, tuple[str, Datapoint]]:
        """moto works these out when asked."""
        sizes = {}
        for each in self._backend.aws_metric_data:
            dimensions = tuple(sorted((dimension.name, dimension.value) for dimension in each.dimensions))
            sample = as_seconds(each.timestamp), 1.0, each.value, each.value, each.value
            sizes[MetricName(each.namespace, each.name, dimensions)] = each.unit, sample
        return sizes


def samples_since(account: Account, time: float) -> list[tuple[MetricName, str, Datapoint]]:
    """What the default region has counted from that minute on, each with its metric and unit."""

    def read() -> Iterator[tuple[MetricName, str, Datapoint]]:
        for name, by_unit in published(account.backend(CloudWatchBackend)).items():
            for unit, samples in by_unit.items():
                yield from (
                    (MetricName(*name), unit, each) for each in samples.between(time - time % 60, inf)
                )

    return account.inspect(lambda: list(read()))
