"""Student's t interval for a mean, where values come in groups whose members are not independent."""

from collections.abc import Sequence
from functools import cache
from math import cos, fsum, pi, sin, sqrt, tan

_CONFIDENCE = 0.95
_MOST_DEGREES = 10_000  # Past this, t changes by less than 0.0003.


def mean_interval(groups: Sequence[Sequence[float]]) -> tuple[float, float] | None:
    """95%, from the cluster-robust standard error. With one value to a group, it is the usual t interval."""
    if len(groups) < 2:
        return None
    count = sum(map(len, groups))
    mean = fsum(map(fsum, groups)) / count
    squares = fsum((fsum(group) - len(group) * mean) ** 2 for group in groups)
    error = sqrt(squares * len(groups) / (len(groups) - 1)) / count
    margin = critical_t(min(len(groups) - 1, _MOST_DEGREES)) * error
    return mean - margin, mean + margin


@cache
def critical_t(degrees: int) -> float:
    low, high = 0.0, pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, degrees) < _CONFIDENCE else (low, angle)
    return sqrt(degrees) * tan(low)


def _within(angle: float, degrees: int) -> float:
    """The chance that |t| is under sqrt(degrees) * tan(angle), by the finite series for whole degrees."""
    odd = degrees % 2
    term, total = cos(angle) ** odd, 0.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + sin(angle) * total) * 2 / pi if odd else sin(angle) * total
