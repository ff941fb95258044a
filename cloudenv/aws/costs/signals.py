"""How a task's applications show in CloudWatch: metrics that are worked out only when they are asked for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import ceil
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.costs.history import uses_over_time
from cloudenv.aws.costs.meters import GB, SECONDS_PER_MONTH
from cloudenv.aws.timers import DAY

_HOUR, _KEPT = 3600, 455 * DAY
# By meter: the namespace, name, dimension and unit of the metric that counts it, and how many to a billed unit.
_COUNTED = {
    "nat bytes": ("AWS/NATGateway", "BytesInFromDestination", "NatGatewayId", "Bytes", GB),
    "log ingestion": ("AWS/Logs", "IncomingBytes", "LogGroupName", "Bytes", GB),
    "invocations": ("AWS/Lambda", "Invocations", "FunctionName", "Count", 1),
    "queue requests": ("AWS/SQS", "NumberOfMessagesReceived", "QueueName", "Count", 1),
}
_STORAGE_TYPES = {"standard storage": "StandardStorage", "infrequent storage": "StandardIAStorage"}


class Signal(NamedTuple):
    namespace: str
    name: str
    dimensions: dict[str, str]
    unit: str
    at: Callable[[float], float | None]  # a level, or with `counts` a rate by the second; None for no sample
    counts: bool = False
    interval: int = 60  # seconds between samples

    def samples(
        self, start: float, end: float, period: int, now: float
    ) -> Iterator[tuple[float, float, float, float, float]]:
        """The time, count, sum, minimum and maximum of each whole step. Only long periods get long steps."""
        step = max(self.interval, next(each for each in (_HOUR, 300, 60) if period % each == 0 or each == 60))
        count, scale = step // self.interval, self.interval if self.counts else 1
        for time in range(ceil(max(start, now - _KEPT) / step) * step, ceil(min(end, now - step + 1)), step):
            if (value := self.at(time)) is not None:
                value *= scale
                yield time, count, value * count, value, value


class Signals(NamedTuple):
    """A fact of the account, for its default region."""

    of: Callable[[Account], Iterable[Signal]] | None = None


def metered_signals(account: Account) -> Iterator[Signal]:
    """They come from what was billed, so that CloudWatch and Cost Explorer agree."""
    for (meter, resource), quantity in quantities_over_time(account).items():
        if meter in _COUNTED:
            namespace, name, dimension, unit, scale = _COUNTED[meter]
            rate = partial(quantity, scale=scale / SECONDS_PER_MONTH)
            yield Signal(namespace, name, {dimension: resource}, unit, rate, counts=True)
        elif meter in _STORAGE_TYPES:
            dimensions = {"BucketName": resource, "StorageType": _STORAGE_TYPES[meter]}
            yield Signal(
                "AWS/S3", "BucketSizeBytes", dimensions, "Bytes", partial(quantity, scale=GB), interval=DAY
            )


def quantities_over_time(account: Account) -> dict[tuple[str, str], Callable[..., float]]:
    """By meter and resource: the monthly quantity that was being used at a time."""
    spans = defaultdict(list)
    for start, end, use in uses_over_time(account):
        spans[use.meter, use.resource].append((start, end, use.quantity))
    return {key: partial(_quantity, own) for key, own in spans.items()}


def _quantity(spans: Iterable[tuple[float, float, float]], time: float, scale: float = 1) -> float:
    return scale * sum(quantity for start, end, quantity in spans if start <= time < end)
