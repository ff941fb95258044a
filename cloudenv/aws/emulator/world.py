"""The episode that moto is working for right now, in this thread or task."""

from __future__ import annotations

import functools
import inspect
import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from random import Random
from typing import TYPE_CHECKING, Any

from cloudenv.aws.errors import AwsError

if TYPE_CHECKING:
    from cloudenv.aws.emulator.backends import Backends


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
    """All that moto may depend on: stored state, the time, a source of ids, and events on their way."""

    def __init__(self, backends: Backends, now: float) -> None:
        self.backends = backends
        self.now = now
        self.outbox: deque[Any] = deque()
        self.meter = Meter()
        self.hops = self.deliveries = 0
        self._seed = ""
        self._random: Random | None = None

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


def override(owner: Any, *names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Replaces moto's function, method or property during episodes. The new one is given the old first."""

    def install(replacement: Callable[..., Any]) -> Callable[..., Any]:
        for name in names:
            original = getattr(owner, name)
            if isinstance(original, property) and original.fget:
                setattr(owner, name, original.getter(_switch(original.fget, replacement)))
            elif isinstance(inspect.getattr_static(owner, name), staticmethod):
                setattr(owner, name, staticmethod(_switch(original, replacement)))
            else:
                setattr(owner, name, _switch(original, replacement))
        return replacement

    return install


def silence(owner: Any, *names: str) -> None:
    """Makes moto's functions or methods do nothing during episodes."""
    override(owner, *names)(lambda *_, **__: None)


def _switch(original: Callable[..., Any], replacement: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def switch(*args: Any, **kwargs: Any) -> Any:
        if current.get() is None:
            return original(*args, **kwargs)
        return replacement(original, *args, **kwargs)

    return switch
