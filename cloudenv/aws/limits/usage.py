"""How much the account holds. Each call adds a generous estimate, which costs nothing; the true amount is
counted only when the estimate reaches a limit or doubles, and that is also how deletions are noticed."""

import re
from typing import NamedTuple, Self

from cloudenv.aws.catalog import Operation
from cloudenv.aws.emulator import census
from cloudenv.aws.emulator.backends import Backends
from cloudenv.aws.emulator.world import Meter
from cloudenv.aws.errors import AwsError
from cloudenv.models import Limits

_CREATES = re.compile(r"(Admin|Batch)?(Create|Register|Import|Request|Allocate|Copy|Restore)")
# The way out of a full account, so never refused. A message must be received before it can be deleted.
_FREES = re.compile(
    r"(Admin|Batch)?(Delete|Deregister|Terminate|Release|Purge|Abort|Remove|Detach|Disassociate|Revoke|Untag"
    r"|Unsubscribe|Cancel|Stop|ScheduleKeyDeletion|ReceiveMessage)"
)
_FIRST_COUNT_AT = 4 * 2**20
_MARGIN = 64  # the last 1/64 of the bytes stays free, or a nearly full account would be counted at each call


class Usage(NamedTuple):
    resources: int = 0
    stored: int = 0
    stored_when_counted: int = 0

    def plus(self, other: Self) -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


def admit(usage: Usage, operation: Operation, meter: Meter, backends: Backends, limits: Limits) -> Usage:
    """The usage after a call. Raises if the call took the account past a limit."""
    created = meter.resources or int(bool(_CREATES.match(operation.name)))
    usage = Usage(usage.resources + created, usage.stored + meter.stored, usage.stored_when_counted)
    count_at = min(limits.stored_bytes, 2 * usage.stored_when_counted + _FIRST_COUNT_AT)
    in_doubt = usage.stored > count_at or (created and usage.resources > limits.resources)
    if not in_doubt or _FREES.match(operation.name):
        return usage

    resources = stored = 0
    for key in backends.existing():
        found = census.count(backends[key])
        resources, stored = resources + found[0], stored + found[1]
    if created and resources > limits.resources:
        raise _full(f"{limits.resources:,} resources")
    if stored > limits.stored_bytes - limits.stored_bytes // _MARGIN:
        raise _full(f"{limits.stored_bytes:,} bytes stored")
    return Usage(resources, stored, stored)


def _full(limit: str) -> AwsError:
    return AwsError("LimitExceeded", f"This would take the account past its limit of {limit}. Delete some.")
