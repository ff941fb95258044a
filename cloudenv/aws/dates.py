"""The account's clock counts seconds. Answers and moto's objects hold dates."""

from datetime import UTC, datetime


def as_date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def as_seconds(date: datetime) -> float:
    """moto's own dates are in UTC, and do not say so."""
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


def as_iso(seconds: float) -> str:
    return f"{as_date(seconds):%Y-%m-%dT%H:%M:%SZ}"
