"""Builds tasks in other processes, ahead of their resets. Whatever goes wrong, a reset builds its own."""

import atexit
import logging
import os
import threading
from collections.abc import Hashable, Iterable
from concurrent.futures import Future
from contextlib import suppress

from cloudenv.errors import CloudEnvError
from cloudenv.forking import after_fork, no_fork
from cloudenv.tasks.builder import BuilderProcess
from cloudenv.tasks.orders import BuildOrder
from cloudenv.tasks.upcoming import Upcoming

_IDLE_SECONDS = 600
_EXIT_SECONDS = 5
_USUAL_BUILDERS = 4
_MOST_FAILURES = 3  # in a row
_log = logging.getLogger(__name__)


def most_builders() -> int:
    if given := os.environ.get("CLOUDENV_BUILDERS", "").strip():
        if not (given.isascii() and given.isdigit()):
            raise CloudEnvError(f"CLOUDENV_BUILDERS must be a number of processes, or 0, not {given[:40]!r}.")
        return int(given)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(_USUAL_BUILDERS, cores - 1))


class Builders:
    """Each process has a thread here that feeds it. They start when there is work, and end when long idle."""

    def __init__(self) -> None:
        self._processes: set[BuilderProcess] = set()
        self.start_afresh()

    def start_afresh(self) -> None:
        """In a forked child, the processes and what they are building stay the parent's."""
        while self._processes:
            self._processes.pop().disown()
        self._changed = threading.Condition()
        self._upcoming = Upcoming()
        self._urgent: dict[Hashable, BuildOrder] = {}
        self._promised: dict[Hashable, Future[None]] = {}  # the urgent, and those under way
        self._threads: set[threading.Thread] = set()
        self._failures = 0
        self._stopped = False

    def announce(self, order: BuildOrder, seeds: Iterable[int]) -> None:
        if self._can_build(order) and (order.is_seeded or not order.is_built):
            with self._changed:
                self._upcoming.add(order, seeds if order.is_seeded else [order.seed])
                self._call_for_work()

    def claim(self, order: BuildOrder) -> None:
        """Called by a reset. It waits if a builder has begun the order, and otherwise the reset builds it."""
        if self._upcoming or self._promised:
            with self._changed:
                self._note_reset(order)
                promise = self._promised.get(_key(order))
            if promise and not order.is_built:
                promise.result()

    def hurry(self, order: BuildOrder) -> Future[None] | None:
        """Puts the order first, for a reset that would rather wait than build. The future ends once it is tried."""
        with self._changed:
            self._note_reset(order)
            if order.is_built:
                return None
            if (key := _key(order)) not in self._promised and order.is_seeded and self._can_build(order):
                self._urgent[key] = order
                self._promise(key)
                self._call_for_work()
            return self._promised.get(key)

    def wait_until_idle(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not (self._threads and (self._promised or self._upcoming.due())))

    def stop(self) -> None:
        """The threads get time to end: Python aborts if it exits with a daemon in C++ code."""
        with no_fork, self._changed:
            self._give_up()
            threads = list(self._threads)
            for process in self._processes:
                process.kill()
        for thread in threads:
            thread.join(_EXIT_SECONDS)

    def _can_build(self, order: BuildOrder) -> bool:
        return not self._stopped and order.can_be_sent and most_builders() > 0

    def _note_reset(self, order: BuildOrder) -> None:
        if self._upcoming.reached(order):
            self._call_for_work()

    def _promise(self, key: Hashable) -> None:
        self._promised[key] = Future()
        self._promised[key].set_running_or_notify_cancel()  # so that no waiter can cancel it for the rest

    def _call_for_work(self) -> None:
        self._changed.notify_all()
        if not self._stopped and len(self._threads) < (most := most_builders()):
            for _ in range(min(most, len(self._promised) + self._upcoming.due()) - len(self._threads)):
                thread = threading.Thread(target=self._feed, name="cloudenv-builder", daemon=True)
                thread.start()
                self._threads.add(thread)

    def _give_up(self) -> None:
        self._stopped, self._upcoming = True, Upcoming()
        while self._urgent:
            self._promised.pop(self._urgent.popitem()[0]).set_result(None)
        self._changed.notify_all()

    def _feed(self) -> None:
        process, failure = None, None
        try:
            with no_fork:
                if self._stopped:
                    return
                self._processes.add(process := BuilderProcess())
            process.wait_until_ready()
            while order := self._next():
                try:
                    process.build(order)
                    self._failures = 0
                finally:
                    with self._changed:
                        self._promised.pop(_key(order)).set_result(None)
                        self._changed.notify_all()
        except Exception as error:
            failure = error
        finally:
            if process:
                with no_fork:
                    process.close()
                    self._processes.remove(process)
            self._leave(failure)

    def _next(self) -> BuildOrder | None:
        with self._changed:
            while not self._stopped:
                if self._urgent:
                    return self._urgent.pop(next(iter(self._urgent)))
                if order := self._upcoming.take():
                    if _key(order) not in self._promised and not order.is_built:
                        self._promise(_key(order))
                        return order
                    self._changed.notify_all()
                elif not self._changed.wait(_IDLE_SECONDS):
                    break
        return None

    def _leave(self, failure: Exception | None) -> None:
        with self._changed:
            self._threads.discard(threading.current_thread())
            self._failures += failure is not None
            if self._failures >= _MOST_FAILURES and not self._stopped:
                _log.warning(
                    "cloudenv's builder processes keep failing (%r), so resets build in place.", failure
                )
                self._give_up()
            with suppress(RuntimeError):  # no thread can start while Python exits
                self._call_for_work()


def _key(order: BuildOrder) -> Hashable:
    return order.series, order.seed


builders = Builders()
after_fork(builders.start_afresh)
atexit.register(builders.stop)
