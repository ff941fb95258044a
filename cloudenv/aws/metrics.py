"""How a task gives its resources a history in CloudWatch, which is worked out only when it is asked for."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from cloudenv.resources.resource import Resource


class Metric(NamedTuple):
    """One metric of one resource, whose name is the value of `dimension` (such as InstanceId)."""

    namespace: str
    name: str
    dimension: str
    unit: str
    samples: Callable[[float, float], Iterable[tuple[float, float]]]
    """The time and value of each sample from a start up to an end, in epoch seconds, oldest first."""
    extremes: Callable[[float, float], Iterable[tuple[float, float]]] | None = None
    """Where a sample is an average: for each, the furthest that the metric went from it."""

    def datapoints(self, start: float, end: float) -> Iterable[tuple[float, float, float, float, float]]:
        """The time, count, sum, minimum and maximum of each sample."""
        if self.extremes is None:
            return ((at, 1.0, value, value, value) for at, value in self.samples(start, end))
        pairs = zip(self.samples(start, end), self.extremes(start, end), strict=True)
        return ((at, 1.0, value, min(value, far), max(value, far)) for (at, value), (_, far) in pairs)


class MetricHistory(NamedTuple):
    """A fact of the account."""

    of: Callable[[Resource], Iterable[Metric]] | None = None
