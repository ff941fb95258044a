"""The periods that a request asks for, and how much of a month's bill falls in each."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from cloudenv.aws.costs.history import BilledSpan
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import invalid
from cloudenv.models import Json

_MAX_DAYS = {"HOURLY": 14, "DAILY": 430, "MONTHLY": 1160}


class BillingPeriod(NamedTuple):
    shown: Json
    start: float
    end: float

    def months_of(self, span: BilledSpan, now: float) -> float:
        """Nothing is billed before it has happened."""
        start, end = max(self.start, span.start), min(self.end, span.end, now)
        return in_months(end) - in_months(start) if start < end else 0.0


@lru_cache(maxsize=4096)
def in_months(time: float) -> float:
    """A month's cost is spread evenly over its days, however many it has, so that any periods add up."""
    moment = as_date(time)
    first = moment.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    return (moment.year - 2026) * 12 + moment.month + (moment - first) / (_next_month(first) - first)


def periods(interval: Json, granularity: str) -> Iterator[BillingPeriod]:
    start, end = _moment(interval["Start"]), _moment(interval["End"])
    if not timedelta() < end - start <= timedelta(_MAX_DAYS[granularity]):
        raise invalid(f"End must be after Start, by {_MAX_DAYS[granularity]} days at most.")
    layout = "%Y-%m-%dT%H:%M:%SZ" if granularity == "HOURLY" else "%Y-%m-%d"
    step = timedelta(hours=1 if granularity == "HOURLY" else 24)
    while start < end:
        until = min(end, _next_month(start) if granularity == "MONTHLY" else start + step)
        shown = {"Start": start.strftime(layout), "End": until.strftime(layout)}
        yield BillingPeriod(shown, start.timestamp(), until.timestamp())
        start = until


def whole_period(interval: Json) -> BillingPeriod:
    months = list(periods(interval, "MONTHLY"))
    return BillingPeriod(interval, months[0].start, months[-1].end)


def _next_month(moment: datetime) -> datetime:
    return (moment.replace(day=1, hour=0, minute=0, second=0) + timedelta(32)).replace(day=1)


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text).replace(tzinfo=UTC, microsecond=0)
        if 2000 <= moment.year < 3000:
            return moment
    except ValueError:
        pass
    raise invalid(f"{text[:100]!r} is not a date such as 2026-06-01.")


def as_amount(number: float) -> str:
    return f"{number:.8f}".rstrip("0").rstrip(".")
