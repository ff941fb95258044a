"""Transactions. Undoing one goes back to the last checkpoint and runs those since again, so that a
transaction which succeeds pays nothing for the chance that it might not have."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from cloudenv.aws.emulator.backends import Backends
from cloudenv.aws.emulator.world import World, current
from cloudenv.aws.errors import AwsError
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


class _Entry(NamedTuple):
    """A transaction, with the time and counts that it ran at."""

    work: Callable[[], Any]
    now: float
    horizon: float
    retries: int
    writes: int
    usage: Usage


class Journal:
    def __init__(
        self, world: World, backends: Backends, keeper: InventoryKeeper, start: AccountState
    ) -> None:
        self._world, self._backends, self._keeper = world, backends, keeper
        self.writes, self.usage = start.writes, start.usage
        self._inventory, self._clock = start.inventory, start.clock  # at the checkpoint
        self._entries: list[_Entry] = []
        self.expects_a_checkpoint = False  # as while time passes, when a transaction seldom fails
        self._seconds = self._pickling_seconds = 0.0
        self.bytes_held = 0

    def atomically(self, work: Callable[[], _T], *, reading: bool = False) -> _T:
        if current.get() is self._world:
            return work()
        before, clock = self._keeper.inventory, self._world.clock
        entry = _Entry(work, clock.now, clock.horizon, clock.retries, self.writes, self.usage)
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
            current.reset(token)

    def checkpoint(self) -> None:
        self.expects_a_checkpoint = False
        if self._entries:
            token = current.set(self._world)
            try:
                self._store()
            finally:
                current.reset(token)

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
        self._backends.awake.clear()
        self._keeper.reset(self._inventory)
        self._world.clock.restore(self._clock)
        for entry in self._entries:
            self._go_to(entry)
            with suppress(AwsError):  # a read that failed
                entry.work()
        self._go_to(failed)
        self._keeper.reset(inventory)
        self._store()

    def _go_to(self, entry: _Entry) -> None:
        clock = self._world.clock
        _, clock.now, clock.horizon, clock.retries, self.writes, self.usage = entry

    def _store(self) -> None:
        self._inventory, self._clock = self._keeper.inventory, self._world.clock.state()
        started = time.perf_counter()
        self._backends.store()
        self._pickling_seconds = time.perf_counter() - started
        self._entries.clear()
        self._seconds, self.bytes_held = 0.0, 0
