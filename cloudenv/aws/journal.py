"""Transactions. Undoing one goes back to the last checkpoint and runs those since again, so that a
transaction which succeeds pays nothing for the chance that it might not have.

A part of a transaction, such as a schedule's call, cannot be undone where it stands, since whoever made it still holds
moto's objects. So all of the transaction is undone, and is run again with that part refused before it begins.
"""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

from cloudenv.aws.emulator.backends import Backends
from cloudenv.aws.emulator.world import World, current
from cloudenv.aws.errors import AwsError
from cloudenv.aws.facts import Facts
from cloudenv.aws.limits import Usage
from cloudenv.aws.rereading import InventoryKeeper
from cloudenv.aws.state import AccountState
from cloudenv.resources.inventory import Inventory

_T = TypeVar("_T")
_MIN_ENTRIES = 128
_MOST_BYTES = 32 * 2**20  # of the payloads that the entries hold, by an estimate that errs high
# A checkpoint is made once replaying would take about this long, unless pickling would take longer still.
# This reads the host's clock, which is safe because no result depends on when checkpoints are made.
_MAX_SECONDS = 0.25

Refusals = Mapping[int, AwsError]  # of a transaction's parts, by their place in the order in which they begin


class PartRefused(BaseException):
    """Ends a transaction, to be run again with `refusals`. Not an Exception, so no handler stops it."""

    def __init__(self, refusals: Refusals, work: int) -> None:
        self.refusals = refusals
        self.work = work  # that the transaction had done


class TransactionSettings(Protocol):
    """What an account's owner may change between transactions."""

    facts: Facts
    delivers: bool


class _Entry(NamedTuple):
    """A transaction, with the time, counts and settings that it ran with."""

    work: Callable[[], Any]
    refusals: Refusals
    now: float
    horizon: float
    retries: int
    looks_ahead: bool
    writes: int
    usage: Usage
    facts: Facts
    delivers: bool


def if_undone(forget: Callable[[], object]) -> None:
    """For what is noted outside the account: `forget` is called if the present transaction is undone."""
    if world := current.get():
        world.on_undo.append(forget)


class Journal:
    def __init__(
        self,
        world: World,
        backends: Backends,
        keeper: InventoryKeeper,
        settings: TransactionSettings,
        start: AccountState,
    ) -> None:
        self._world, self._backends, self._keeper = world, backends, keeper
        self._settings = settings
        self.writes, self.usage = start.writes, start.usage
        self._inventory, self._clock = start.inventory, start.clock  # at the checkpoint
        self._entries: list[_Entry] = []
        self._order = start.clock.order  # after the latest transaction
        # Of the present transaction:
        self._refusals: Refusals = {}
        self._parts = 0
        self._is_live = False  # false while it is being replayed
        self.expects_a_checkpoint = False  # as while time passes, when a transaction seldom fails
        self._seconds = self._pickling_seconds = 0.0
        self.bytes_held = 0

    def atomically(self, work: Callable[[], _T], refusals: Refusals, *, reading: bool = False) -> _T:
        if current.get() is self._world:
            return work()
        before, clock = self._keeper.inventory, self._world.clock
        if clock.order != self._order:  # an event was scheduled outside any transaction, and must not be lost
            self._entries.append(self._entry(partial(clock.restore, clock.state()), {}))
        entry = self._entry(work, refusals)
        self._refusals, self._parts, self._is_live = refusals, 0, True
        started = time.perf_counter()
        token = current.set(self._world)
        try:
            result = work()
        except BaseException as error:
            if reading and isinstance(error, AwsError):
                self._record(entry, started)  # even a read may tidy moto's state, and this is cheaper
            else:
                self._undo(entry, before)
            raise
        else:
            self._record(entry, started)
            return result
        finally:
            self._refusals, self._is_live, self._order = {}, False, clock.order
            self._world.on_undo.clear()
            current.reset(token)

    def part(self, work: Callable[[], _T]) -> _T:
        """Runs `work` within the present transaction, which may go on after its AwsError as if it had never begun."""
        place = self._parts = self._parts + 1
        if refusal := self._refusals.get(place):
            raise refusal.with_traceback(None)
        try:
            return work()
        except AwsError as error:
            if not self._is_live:
                raise
            self._world.meter.spend(0)  # past its limit, the transaction fails as a whole
            # Those that began later were within this one, and will not begin again.
            earlier = {each: refusal for each, refusal in self._refusals.items() if each < place}
            raise PartRefused(earlier | {place: error}, self._world.meter.work) from None

    def checkpoint(self) -> None:
        self.expects_a_checkpoint = False
        if self._entries:
            token = current.set(self._world)
            try:
                self._store()
            finally:
                current.reset(token)

    def _entry(self, work: Callable[[], Any], refusals: Refusals) -> _Entry:
        clock, settings = self._world.clock, self._settings
        return _Entry(
            work,
            refusals,
            clock.now,
            clock.horizon,
            clock.retries,
            clock.looks_ahead,
            self.writes,
            self.usage,
            settings.facts,
            settings.delivers,
        )

    def _record(self, entry: _Entry, started: float) -> None:
        self._entries.append(entry)
        self._seconds += time.perf_counter() - started
        # Growing with the account's age keeps the cost of pickling in proportion to the calls made.
        is_long = len(self._entries) > max(_MIN_ENTRIES, self.writes // 8) or self.bytes_held > _MOST_BYTES
        if self.expects_a_checkpoint:
            if self._seconds > max(8 * _MAX_SECONDS, 20 * self._pickling_seconds):
                self._store()
        elif is_long or self._seconds > max(_MAX_SECONDS, 2 * self._pickling_seconds):
            self._store()

    def _undo(self, failed: _Entry, inventory: Inventory) -> None:
        self._is_live = False
        self._backends.awake.clear()
        self._keeper.reset(self._inventory)
        self._world.clock.restore(self._clock)
        for entry in self._entries:
            self._go_to(entry)
            with suppress(AwsError):  # a read that failed
                entry.work()
        for forget in self._world.on_undo:  # of the failed transaction, and of those that were just replayed
            forget()
        self._go_to(failed)
        self._keeper.reset(inventory)
        self._store()

    def _go_to(self, entry: _Entry) -> None:
        clock, settings = self._world.clock, self._settings
        clock.now, clock.horizon = entry.now, entry.horizon
        clock.retries, clock.looks_ahead = entry.retries, entry.looks_ahead
        self._refusals, self._parts, self.writes, self.usage = entry.refusals, 0, entry.writes, entry.usage
        settings.facts, settings.delivers = entry.facts, entry.delivers

    def _store(self) -> None:
        self._inventory, self._clock = self._keeper.inventory, self._world.clock.state()
        started = time.perf_counter()
        self._backends.store()
        self._pickling_seconds = time.perf_counter() - started
        self._entries.clear()
        self._seconds, self.bytes_held = 0.0, 0
