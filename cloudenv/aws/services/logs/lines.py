"""A group's events. They are packed into bytes as a `Tape` is, but are kept in order of time and can be removed."""

import marshal
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.pickling import Shared

_LINES_IN_A_REEL = 128
WITHOUT_REFERENCES = 2  # this version of marshal gives equal lines the same bytes
_first = itemgetter(0)

# Its timestamp, its number in the group, its stream's number, how much later it was ingested, and its message.
Line = tuple[int, int, int, int, str]
# A timestamp and a number. It sorts just before the line that has them.
Position = tuple[int, int]
START, END = (0, 0), (10**15 - 1, 0)


class _PackedLines(NamedTuple):
    first: Position
    length: int
    packed: bytes


class Lines:
    def __init__(self) -> None:
        self.numbered = 0  # how many there have ever been
        self.stream_names: list[str] = []  # by number
        self._reels: tuple[_PackedLines, ...] = ()
        self._tail: list[Line] = []  # later than all that is packed

    def __len__(self) -> int:
        return sum(each.length for each in self._reels) + len(self._tail)

    def add(self, lines: list[Line]) -> None:
        """They must be in order."""
        if self._tail and lines[0] < self._tail[-1]:
            for index, some in reversed([(at, list(some)) for at, some in groupby(lines, self._index)]):
                self._replace(index, sorted((*self._paid_for(index), *some)))
        else:
            self._tail += lines
        if len(self._tail) > _LINES_IN_A_REEL:
            self._splice(len(self._reels), _pack(self._tail[:-1]))
            del self._tail[:-1]

    def runs(self, start: Position, end: Position, *, backward: bool = False) -> Iterator[list[Line]]:
        """From `start` up to but not including `end`, a few at a time. What lies outside stays packed."""
        indexes = range(self._index(start), self._index(end) + 1)
        for index in reversed(indexes) if backward else indexes:
            lines = self._paid_for(index)
            if run := lines[bisect_left(lines, start) : bisect_left(lines, end)]:
                yield run[::-1] if backward else run

    def between(self, start: Position = START, end: Position = END) -> Iterator[Line]:
        return (line for run in self.runs(start, end) for line in run)

    def at(self, position: Position) -> Line | None:
        lines = self._part(self._index(position))
        place = bisect_left(lines, position)
        return lines[place] if place < len(lines) and lines[place][:2] == position else None

    def remove(self, start: Position, end: Position, goes: Callable[[Line], bool]) -> list[Line]:
        gone: list[Line] = []
        for index in reversed(range(self._index(start), self._index(end) + 1)):
            kept: list[Line] = []
            for line in self._paid_for(index):
                (gone if start <= line < end and goes(line) else kept).append(line)
            self._replace(index, kept)
        if self._reels and not self._tail:  # the latest line is never packed, so that `add` can see it
            self._tail = list(_unpack(self._reels[-1].packed))
            self._splice(len(self._reels) - 1, [])
        return gone

    def _index(self, place: Position | Line) -> int:
        """Of the reel where that belongs. The tail comes after the last reel."""
        if self._tail and place >= self._tail[0][:2]:
            return len(self._reels)
        return max(0, bisect_right(self._reels, place, key=_first) - 1)

    def _part(self, index: int) -> list[Line]:
        return _unpack(self._reels[index].packed) if index < len(self._reels) else self._tail

    def _paid_for(self, index: int) -> list[Line]:
        lines = self._part(index)
        size = len(self._reels[index].packed) if index < len(self._reels) else 0
        charge(2 + len(lines) // 3 + size // 1000)
        return lines

    def _replace(self, index: int, lines: list[Line]) -> None:
        if index < len(self._reels):
            self._splice(index, _pack(lines))
        else:
            self._tail = lines

    def _splice(self, index: int, reels: list[_PackedLines]) -> None:
        self._reels = Shared((*self._reels[:index], *reels, *self._reels[index + 1 :]))


def _pack(lines: list[Line]) -> list[_PackedLines]:
    """Into equal reels, so that one late line does not leave a reel of one."""
    size = -(-len(lines) // max(1, len(lines) // _LINES_IN_A_REEL)) or 1
    parts = (lines[at : at + size] for at in range(0, len(lines), size))
    return [_PackedLines(each[0][:2], len(each), marshal.dumps(each, WITHOUT_REFERENCES)) for each in parts]


@lru_cache(maxsize=2)  # for whoever asks for each line in turn
def _unpack(packed: bytes) -> list[Line]:
    lines: list[Line] = marshal.loads(packed)
    return lines


def after(line: Line) -> Position:
    return line[0], line[1] + 1


def position_text(position: Position | Line) -> str:
    """56 digits that sort by time, as AWS's event ids do."""
    return f"{position[0]:015}{position[1]:041}"


def position_in(text: str) -> Position | None:
    return (int(text[:15]), int(text[15:])) if len(text) == 56 and text.isascii() and text.isdigit() else None
