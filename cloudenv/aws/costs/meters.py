"""What is billed by use, and at what list price in us-east-1."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.data_files import rows_in
from cloudenv.aws.prices import HOURS_PER_MONTH

GB, SECONDS_PER_MONTH = 2**30, HOURS_PER_MONTH * 3600


class Tariff(NamedTuple):
    service: str  # the Pricing API's code
    usage_type: str
    unit: str
    usd: float
    as_of: str


class MeteredUse(NamedTuple):
    meter: str
    resource: str
    quantity: float  # in a month

    @property
    def cost(self) -> float:
        return self.quantity * tariffs()[self.meter].usd


class Metering(NamedTuple):
    """A fact: when the account was opened, and what its applications use as it is now configured."""

    opened: float = 0
    uses: Callable[[Account], Sequence[MeteredUse]] | None = None


@cache
def tariffs() -> dict[str, Tariff]:
    return {
        name: Tariff(service, usage_type, unit, float(usd), as_of)
        for name, service, usage_type, unit, usd, as_of, _source in rows_in("meters.csv")
    }
