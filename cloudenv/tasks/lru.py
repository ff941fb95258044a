"""A cache that can also be filled with what another process has made."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cloudenv.forking import after_fork

_T = TypeVar("_T")
CACHED_TASKS = 256


class LruCache(Generic[_T]):
    """Keeps the values that were used last. When several threads want one value, one makes it and the rest wait."""

    def __init__(self, size: int = CACHED_TASKS) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, _T] = OrderedDict()
        self._renew_locks()
        after_fork(self._renew_locks)

    def _renew_locks(self) -> None:
        self._lock = threading.Lock()
        self._making: dict[Hashable, threading.Lock] = {}

    def find(self, key: Hashable) -> _T | None:
        with self._lock:
            if (value := self._values.get(key)) is not None:
                self._values.move_to_end(key)
            return value

    def keep(self, key: Hashable, value: _T) -> _T:
        """Returns what is now kept, which is the older value if the key had one."""
        with self._lock:
            value = self._values.setdefault(key, value)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
            return value

    def clear(self) -> None:
        with self._lock:
            self._values.clear()

    def get(self, key: Hashable, make: Callable[[], _T]) -> _T:
        if (value := self.find(key)) is not None:
            return value
        try:
            with self._making.setdefault(key, threading.Lock()):
                value = self.find(key)
                return self.keep(key, make()) if value is None else value
        finally:
            self._making.pop(key, None)
