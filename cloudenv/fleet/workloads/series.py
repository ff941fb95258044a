"""A user's own metrics: a file of timestamps and values."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from dateutil import parser

from cloudenv.csv_input import Row
from cloudenv.errors import CloudEnvError
from cloudenv.fleet.workloads.exports import STATISTICS, measurement_rows

HISTORY_DAYS = 35
SHORTEST_PERIOD = 60

_DAY = 86_400
_NO_MEASUREMENT = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2\d{2,4}\b")
_SPREADSHEET_DAYS_BEFORE_1970 = 25_569
_FOR_MISSING_PARTS = datetime(1, 1, 1)


class Measured(NamedTuple):
    """`peaks` has the highest value within each period, where the file has that beside the average."""

    period: int
    values: list[float | None]
    peaks: list[float | None] | None = None


def parse_series(text: str, source: str) -> tuple[int, list[float | None]]:
    """The period and the values of `read_series`."""
    return read_series(text, source)[:2]


def read_series(text: str, source: str) -> Measured:
    """The usual gap between measurements, and the last 35 days of them at that spacing.

    Where several fall in one period the highest is kept, since it is the peak that decides a size.
    """
    rows = measurement_rows(text, source)
    day_first = _day_comes_first(rows)
    points = sorted(
        (_seconds(row, day_first), column, row.number(column))
        for row in rows
        for column in STATISTICS
        if row.cells.get(column, "").lower() not in _NO_MEASUREMENT
    )
    times = sorted({time for time, _, _ in points})
    if len(times) < 2:
        raise CloudEnvError(f"{source} needs measurements at two or more different times.")
    gap = median_low(later - earlier for earlier, later in pairwise(times))
    period = min(_DAY, max(1, round(gap / SHORTEST_PERIOD)) * SHORTEST_PERIOD)
    usual: dict[int, float] = {}
    highest: dict[int, float] = {}
    for time, column, value in points:
        age = round((times[-1] - time) / period)
        if age < HISTORY_DAYS * _DAY // period:
            for by_age in (highest, usual) if column == "value" else (highest,):
                by_age[age] = max(round(value, 4), by_age.get(age, 0))
    ages = range(max(highest), -1, -1)
    values, peaks = [usual.get(age, highest.get(age)) for age in ages], [highest.get(age) for age in ages]
    return Measured(period, values, None if peaks == values else peaks)


def _day_comes_first(rows: list[Row]) -> bool:
    """Whether 01/02/2026 is in February, as the file's other dates show."""
    dated = [(row, date) for row in rows if (date := _DAY_AND_MONTH.match(row.cells.get("timestamp", "")))]
    day_first = any(int(date[1]) > 12 for _, date in dated)
    month_first = any(int(date[3]) > 12 for _, date in dated)
    if day_first == month_first and len({date[0] for _, date in dated}) > 1:
        row, date = dated[0]
        raise row.error(f"cannot tell the day from the month in {date[0]!r}. Write dates as 2026-02-01.")
    return day_first


def _seconds(row: Row, day_first: bool) -> float:
    written = row.cells.get("timestamp", "").lstrip("'")
    if re.fullmatch(r"\d{5}([.,]\d+)?|\d{9,13}([.,]\d+)?", written):
        number = row.number("timestamp")
        if number < 1e5:
            return round((number - _SPREADSHEET_DAYS_BEFORE_1970) * _DAY)
        return number / 1000 if number > 1e11 else number
    moment = _FOR_MISSING_PARTS
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        with suppress(ValueError, OverflowError):
            moment = parser.parse(written[:60], default=moment, dayfirst=day_first, tzinfos=_fixed_offset)
    if moment.year == _FOR_MISSING_PARTS.year:
        raise row.error(f"{written[:40]!r} is not a time. Write it as 2026-02-01 14:30:00.")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _fixed_offset(_name: str | None, offset: int | None) -> int:
    """Only the spacing of a series matters, so a zone's name need not be looked up on the host."""
    return offset or 0
