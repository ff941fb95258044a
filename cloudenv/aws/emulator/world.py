"""The episode that moto is working for right now, in this thread or task."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from random import Random
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cloudenv.aws.emulator.backends import Backends


class World:
    """All that moto may depend on: stored state, the time, a source of ids, and events on their way."""

    def __init__(self, backends: Backends, now: float) -> None:
        self.backends = backends
        self.now = now
        self.outbox: deque[Any] = deque()
        self.hops = self.deliveries = 0
        self._seed = ""
        self._random: Random | None = None

    def reseed(self, seed: str) -> None:
        self._seed, self._random = seed, None

    @property
    def random(self) -> Random:
        if self._random is None:
            self._random = Random(self._seed)
        return self._random


current: ContextVar[World | None] = ContextVar("cloudenv_world", default=None)


def override(owner: Any, *names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Replaces moto's function, method or property during episodes. The new one is given the old first."""

    def install(replacement: Callable[..., Any]) -> Callable[..., Any]:
        for name in names:
            original = getattr(owner, name)
            if isinstance(original, property) and original.fget:
                setattr(owner, name, original.getter(_switch(original.fget, replacement)))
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
