"""How much the account holds. Each call adds a generous estimate, which costs nothing; the true amount is
counted only when the estimate reaches a limit or doubles, and that is also how deletions are noticed."""

import re
from collections.abc import Hashable
from typing import NamedTuple, Self

from cloudenv.aws.clock import Clock
from cloudenv.aws.emulator import state_size
from cloudenv.aws.emulator.backends import Backends
from cloudenv.aws.emulator.world import Key, Meter
from cloudenv.aws.errors import AwsError
from cloudenv.models import Limits

_CREATES = re.compile(r"\S+ (Admin|Batch)?(Create|Register|Import|Request|Allocate|Copy|Restore)")
# The way out of a full account, so never refused. A message must be received before it can be deleted.
_FREES = re.compile(
    r"\S+ (Admin|Batch)?(Delete|Deregister|Terminate|Release|Purge|Abort|Remove|Detach|Disassociate|Revoke|Untag"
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


class Gate:
    """Admits an account's transactions. What it remembers saves counting, and changes no verdict."""

    def __init__(self, backends: Backends, clock: Clock, limits: Limits) -> None:
        self._backends = backends
        self._clock = clock
        self._limits = limits
        self._refused: Hashable = None

    def admit(self, usage: Usage, write: str, meter: Meter, writes: int, growth: int) -> Usage:
        """The usage after `write` (such as "sqs CreateQueue") added `growth` resources. Raises past a limit."""
        limits = self._limits
        created = meter.resources or int(bool(_CREATES.match(write)))
        usage = Usage(usage.resources + created, usage.stored + meter.stored, usage.stored_when_counted)
        count_at = min(limits.stored_bytes, 2 * usage.stored_when_counted + _FIRST_COUNT_AT)
        in_doubt = (meter.stored and usage.stored > count_at) or (
            created and usage.resources > limits.resources
        )
        if not in_doubt or _FREES.match(write):
            return usage

        # A call that adds just what the last one did, with no write in between, does not fit either.
        attempt = writes, write, meter.resources, growth
        if growth <= 0 or attempt != self._refused:
            counts = list(map(self._count, self._backends.existing()))
            resources, stored = sum(each[0] for each in counts), sum(each[1] for each in counts)
            stored += state_size.bytes_in([each.arguments for each in self._clock.events])
            if not created or resources <= limits.resources:
                if stored > limits.stored_bytes - limits.stored_bytes // _MARGIN:
                    raise _full(f"{limits.stored_bytes:,} bytes stored")
                return Usage(resources, stored, stored)
        self._refused = attempt
        raise _full(f"{limits.resources:,} resources")

    def _count(self, key: Key) -> tuple[int, int]:
        """One that is pickled is counted once, for all the episodes and copies that share the pickle."""
        backends = self._backends
        if key in backends.awake:
            return state_size.count(backends[key])
        pickled = backends.stored[key]
        if pickled.count_when_awake is None:
            pickled.count_when_awake = state_size.count(backends.as_stored(key))
        return pickled.count_when_awake


def _full(limit: str) -> AwsError:
    return AwsError("LimitExceeded", f"This would take the account past its limit of {limit}. Delete some.")
