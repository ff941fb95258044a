"""The history of a load, worked out when it is asked for. Its mean and maximum are the load's own."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from math import ceil, cos, pi
from random import Random
from typing import NamedTuple
from zlib import crc32

from cloudenv.aws.names import START_TIME
from cloudenv.fleet.workloads.load import Load, Pattern
from cloudenv.fleet.workloads.series import HISTORY_DAYS

_HOUR, _DAY = 3600, 86_400
_SAMPLE_PERIOD = 300
_VARIANTS = 4


class History(NamedTuple):
    """`values`, `step` seconds apart, end at the episode's start; each stands for `low + span x value`."""

    values: Sequence[float | None]
    step: int
    period: int
    low: float = 0.0
    span: float = 1.0

    def samples(self, start: float, end: float) -> Iterator[tuple[float, float]]:
        """The time and value of each sample from `start` up to `end`. Past its end, a history repeats."""
        first = START_TIME - len(self.values) * self.step
        for count in range(max(0, ceil((start - first) / self.period)), ceil((end - first) / self.period)):
            value = self.values[count * self.period // self.step % len(self.values)]
            if value is not None:
                yield first + count * self.period, self.low + self.span * value

    def daily_averages(self, days: int) -> list[float]:
        """Oldest first. A day without measurements is left out."""
        per_day = _DAY // self.step
        averages = []
        for end in range(len(self.values) - (days - 1) * per_day, len(self.values) + 1, per_day):
            day = [value for value in self.values[max(0, end - per_day) : max(0, end)] if value is not None]
            if day:
                averages.append(self.low + self.span * sum(day) / len(day))
        return averages


def history(load: Load, name: str, age_days: int) -> History:
    """`name` picks the noise, so that two loads of one pattern do not move in step."""
    if load.series:
        return History(load.series.values, load.series.period, load.series.period)
    hours = 24 * min(age_days, HISTORY_DAYS)
    # Squaring a shape narrows its peaks, until its mean is low enough for this average.
    for squarings in range(12):
        shape, mean = _shape(load.pattern, crc32(name.encode()) % _VARIANTS, hours, squarings)
        if load.peak * mean <= load.avg:
            break
    low = max(0.0, (load.avg - load.peak * mean) / (1 - mean))
    return History(shape, _HOUR, _SAMPLE_PERIOD, low, load.peak - low)


@lru_cache(maxsize=256)
def _shape(pattern: Pattern, variant: int, hours: int, squarings: int) -> tuple[tuple[float, ...], float]:
    """Hourly values from 0 to 1 that reach 1, and their mean."""
    if squarings:
        shape = tuple(value * value for value in _shape(pattern, variant, hours, squarings - 1)[0])
    else:
        noise = Random(f"{pattern} {variant}")
        start = datetime.fromtimestamp(START_TIME, UTC)
        times = (start - timedelta(hours=ago) for ago in range(hours, 0, -1))
        raw = [0.85 * _busyness(pattern, time) + 0.15 * noise.random() for time in times]
        lowest, highest = min(raw), max(raw)
        shape = tuple((value - lowest) / (highest - lowest) for value in raw)
    return shape, sum(shape) / hours


def _busyness(pattern: Pattern, time: datetime) -> float:
    match pattern:
        case "steady":
            return 0
        case "daily":
            return (1 - cos((time.hour - 3) * pi / 12)) / 2
        case "weekend":
            return time.weekday() >= 5 and 12 <= time.hour < 20
        case "nightly":
            return 1 <= time.hour < 3
        case "month_end":
            return (time + timedelta(days=1)).day == 1 and time.hour >= 18
