"""A call that is yet to be made."""

from typing import NamedTuple

from cloudenv.models import Json


class ApiCall(NamedTuple):
    """An AWS call, as `Account.call` takes it."""

    service: str
    operation: str
    payload: Json
