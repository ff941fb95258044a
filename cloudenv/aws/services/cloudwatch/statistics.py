"""Statistics over the samples of each period."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from cloudenv.aws.errors import invalid_value
from cloudenv.aws.services.cloudwatch.series import Datapoint

# None for a percentile of samples that were published already summed up.
Statistic = Callable[[list[Datapoint]], float | None]

PLAIN: dict[str, Statistic] = {
    "SampleCount": lambda samples: sum([each[1] for each in samples]),
    "Average": lambda samples: sum([each[2] for each in samples]) / sum([each[1] for each in samples]),
    "Sum": lambda samples: sum([each[2] for each in samples]),
    "Minimum": lambda samples: min([each[3] for each in samples]),
    "Maximum": lambda samples: max([each[4] for each in samples]),
}


def statistic_named(name: str) -> Statistic:
    return PLAIN.get(name) or percentile(name)


def percentile(name: str) -> Statistic:
    """By nearest rank."""
    if not re.fullmatch(r"[pP](100(\.0+)?|\d{1,2}(\.\d{1,10})?)", name):
        known = f"Statistics are {', '.join(PLAIN)}; extended ones are p0 to p100."
        raise invalid_value(f"The statistic {name[:100]!r} is not supported. {known}")

    def work_out(samples: list[Datapoint]) -> float | None:
        if any(each[3] != each[4] for each in samples):
            return None
        left = float(name[1:]) * sum([each[1] for each in samples]) / 100
        ordered = sorted([(each[3], each[1]) for each in samples])
        for value, times in ordered:
            left -= times
            if left <= 0:
                return value
        return ordered[-1][0]

    return work_out


def check_period(period: int) -> None:
    if period not in (1, 5, 10, 20, 30) and period % 60:
        raise invalid_value("The parameter Period must be a multiple of 60.")


def by_period(samples: Iterable[Datapoint], start: float, period: int) -> dict[float, list[Datapoint]]:
    """Oldest first, by the time at which each period starts. One without samples is left out."""
    periods = defaultdict(list)
    for sample in samples:
        periods[(sample[0] - start) // period].append(sample)
    return {start + index * period: periods[index] for index in sorted(periods)}
