"""The episode that moto is working for right now, in this thread or task."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from random import Random
from typing import Any, NamedTuple, Protocol

from cloudenv.aws.clock import Clock
from cloudenv.aws.errors import AwsError


class Key(NamedTuple):
    """Names a backend: moto's class for it, or one of our own for state that moto has no place for."""

    kind: type
    account: str
    region: str

    @property
    def package(self) -> str:
        return self.kind.__module__.split(".")[1]


class BackendsByKey(Protocol):
    used: dict[Key, None]

    def existing(self) -> list[Key]: ...
    def __getitem__(self, key: Key) -> Any: ...


class Meter:
    """What one call has done: its work, and at most how many bytes and resources it has added."""

    def __init__(self, allowance: float = math.inf) -> None:
        self.allowance = allowance
        self.work = self.stored = self.resources = 0

    def spend(self, work: int) -> None:
        """Once this has raised it always does, so moto cannot catch the error and carry on."""
        self.work += work
        if self.work > self.allowance:
            message = (
                f"This call needs more than the limit of {self.allowance:,} units of work. Ask for less at "
                "a time: smaller counts and documents, filters, or a page size."
            )
            raise AwsError("LimitExceeded", message)


class World:
    """All that moto may depend on: stored state, the time, and a source of ids."""

    def __init__(self, backends: BackendsByKey, clock: Clock) -> None:
        self.backends = backends
        self.clock = clock
        self.meter = Meter()
        self.on_undo: list[Callable[[], object]] = []  # of the present transaction
        self._seed = ""
        self._random: Random | None = None

    @property
    def now(self) -> float:
        return self.clock.now

    def reseed(self, seed: str) -> None:
        self._seed, self._random = seed, None

    @contextmanager
    def seeded_by(self, seed: str) -> Iterator[None]:
        """For ids that must be the same whenever they are asked for."""
        before = self._seed, self._random
        self.reseed(seed)
        try:
            yield
        finally:
            self._seed, self._random = before

    @property
    def random(self) -> Random:
        if self._random is None:
            self._random = Random(self._seed)
        return self._random


current: ContextVar[World | None] = ContextVar("cloudenv_world", default=None)


@contextmanager
def outside_episodes() -> Iterator[None]:
    """For work done once in a process, which must not draw on whichever episode happens to need it first."""
    token = current.set(None)
    try:
        yield
    finally:
        current.reset(token)
