"""A long record that only grows, and costs next to nothing to copy."""

import marshal
from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

from cloudenv.aws.emulator.pickling import Shared

_ENTRIES_IN_A_REEL = 128

Entry = tuple[Any, ...]  # a plain tuple of plain values, of which the first is its time


class Reel(NamedTuple):
    """Consecutive entries, packed."""

    earliest: float
    latest: float
    packed: bytes


def marshalled(value: Any) -> bytes:
    """Version 2 has no references, so it gives equal values the same bytes."""
    return marshal.dumps(value, 2)


class Tape:
    """All but its last few entries are packed into bytes, which copies of the account share."""

    def __init__(self) -> None:
        self._reels: tuple[Reel, ...] = ()
        self.tail: list[Entry] = []  # the latest, which may still be rewritten

    def append(self, entry: Entry) -> None:
        if len(self.tail) == _ENTRIES_IN_A_REEL:
            times = [each[0] for each in self.tail]
            reel = Reel(min(times), max(times), marshalled(self.tail))
            self._reels = Shared((*self._reels, reel))
            self.tail = []
        self.tail.append(entry)

    def __len__(self) -> int:
        return len(self._reels) * _ENTRIES_IN_A_REEL + len(self.tail)

    def __iter__(self) -> Iterator[Entry]:
        return self.between(-inf, inf)

    def between(self, start: float, end: float) -> Iterator[Entry]:
        """From `start` up to but not including `end`, in the order in which they were added."""
        for reel in self._reels:
            if reel.latest >= start and reel.earliest < end:
                yield from (each for each in marshal.loads(reel.packed) if start <= each[0] < end)
        yield from (each for each in self.tail if start <= each[0] < end)
