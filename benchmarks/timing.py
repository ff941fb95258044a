"""Times two things in turn, so that a change in the machine's load falls on both."""

import time
from collections.abc import Callable
from statistics import median

Work = Callable[[], object]


def milliseconds(*works: Work, times: int, clock: Callable[[], float] = time.process_time) -> list[float]:
    """The median time of each, after one run to warm up."""
    taken: list[list[float]] = [[] for _ in works]
    for _ in range(times + 1):
        for work, samples in zip(works, taken, strict=True):
            start = clock()
            work()
            samples.append(clock() - start)
    return [median(samples[1:]) * 1000 for samples in taken]
