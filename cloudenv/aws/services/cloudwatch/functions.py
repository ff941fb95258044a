"""Metric math's functions, by what they work on."""

from collections.abc import Callable
from datetime import datetime
from itertools import accumulate, pairwise
from math import ceil, floor, log, log10, sqrt
from statistics import fmean
from typing import NamedTuple

Series = dict[float, float]  # oldest first


class Labelled(NamedTuple):
    label: str
    series: Series


Array = list[Labelled]
LONGEST_ARRAY = 500


def deviation(values: list[float]) -> float:
    mean = fmean(values)
    return sqrt(fmean([(each - mean) ** 2 for each in values]))


def _steps(change: Callable[[float, float], float]) -> Callable[[Series], Series]:
    """`change` is given the rise since the point before, and the seconds. The first point has none."""
    return lambda series: {
        time: change(value - was, time - then) for (then, was), (time, value) in pairwise(series.items())
    }


OF_A_POINT: dict[str, Callable[[float], float]] = {
    "ABS": abs,
    "CEIL": ceil,
    "FLOOR": floor,
    "LOG": log,
    "LOG10": log10,
}
OF_A_SERIES: dict[str, Callable[[Series], Series]] = {
    "DIFF": _steps(lambda rise, _: rise),
    "DIFF_TIME": _steps(lambda _, seconds: seconds),
    "RATE": _steps(lambda rise, seconds: rise / seconds),
    "RUNNING_SUM": lambda series: dict(zip(series, accumulate(series.values()), strict=True)),
}
# A series gives one number, and an array one series.
SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "AVG": fmean,
    "DATAPOINT_COUNT": len,
    "MAX": max,
    "MIN": min,
    "STDDEV": deviation,
    "SUM": sum,
}
OF_AN_ARRAY: dict[str, Callable[[Array], float | Series | Array]] = {
    "FIRST": lambda array: array[0].series if array else {},
    "LAST": lambda array: array[-1].series if array else {},
    "METRIC_COUNT": lambda array: float(len(array)),
    "REMOVE_EMPTY": lambda array: [each for each in array if each.series],
}
OF_THE_TIME: dict[str, Callable[[datetime], float]] = {
    "MINUTE": lambda time: time.minute,
    "HOUR": lambda time: time.hour,
    "DAY": datetime.isoweekday,
    "DATE": lambda time: time.day,
    "MONTH": lambda time: time.month,
    "YEAR": lambda time: time.year,
    "EPOCH": datetime.timestamp,
}


def summary(name: str, series: Series) -> float:
    return float(SUMMARIES[name](list(series.values()))) if series else 0.0


def ranked(array: Array, by: str, *, descending: bool) -> Array:
    return sorted(array, key=lambda each: summary(by, each.series), reverse=descending)
