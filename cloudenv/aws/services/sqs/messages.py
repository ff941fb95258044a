"""A queue's messages, in place of moto's list, so that no call on one message has to look at the others."""

import heapq
from collections import ChainMap, OrderedDict
from collections.abc import Collection, Iterator
from itertools import chain, islice, pairwise, takewhile
from typing import Any

from cloudenv.aws.emulator import ambient
from cloudenv.aws.services.cloudwatch.gauges import Level
from cloudenv.aws.services.cloudwatch.rota import wake_watchers
from cloudenv.aws.services.cloudwatch.series import MINUTE
from cloudenv.aws.services.sqs.depth import UNITS, Depth, Place, place_of

_DEDUPLICATION_MS = 300_000


class Messages:
    """Holds moto's Message objects. Times are in milliseconds, as theirs are."""

    units, interval = UNITS, MINUTE  # it is the queue's `Gauges` too

    def __init__(self, queue: Any, now: float) -> None:
        self._fifo, self._retention = queue.fifo_queue, queue.message_retention_period * 1000
        self._in_cloudwatch = queue.region, "AWS/SQS", (("QueueName", queue.name),)
        self._now = now  # of the last change
        self._depth = Depth(now / 1000)
        self._by_id: OrderedDict[str, Any] = OrderedDict()
        self._groups: dict[str, OrderedDict[str, Any]] = {}
        # When each message can next be received; in a FIFO queue, only the first of each group.
        # An entry is stale, and skipped, once its message has gone or has been given a later ticket.
        self._schedule: list[tuple[float, int, str]] = []
        self._tickets = 0
        self.expired: dict[str, float] = {}  # and when, which tells those from the deleted
        self._recent: OrderedDict[Any, tuple[float, str, str]] = OrderedDict()

    def __iter__(self) -> Iterator[Any]:
        return iter(self._by_id.values())

    def __len__(self) -> int:
        return len(self._by_id)

    @property
    def ever_held(self) -> Collection[str]:
        """The ids of the messages that are here, or that expired here."""
        return ChainMap[str, Any](self._by_id, self.expired)

    def get(self, id: str) -> Any:
        return self._by_id.get(id)

    def add(self, message: Any) -> None:
        message.arrived, message.place = ambient.world().now, None
        self._by_id[message.id] = message
        if self._fifo:
            self._groups.setdefault(message.group_id, OrderedDict())[message.id] = message
        self.reschedule(message)

    def remove(self, message: Any) -> None:
        self._stir()
        self._drop(message)

    def _drop(self, message: Any) -> None:
        del self._by_id[message.id]
        self._move(message, None)
        if self._fifo:
            group = self._groups[message.group_id]
            del group[message.id]
            if group:
                self._line_up(next(iter(group.values())))
            else:
                del self._groups[message.group_id]
        if len(self._schedule) > 2 * len(self._by_id) + 16:  # stale entries need not come to the top
            self._schedule = sorted(filter(self._is_current, self._schedule))

    def reschedule(self, message: Any) -> None:
        """To be called when a message has been taken, and whenever its visibility changes."""
        self._stir()
        self._move(message, place_of(message))
        self._line_up(message)

    def _line_up(self, message: Any) -> None:
        if not self._fifo or next(iter(self._groups[message.group_id])) == message.id:
            self._tickets = message.ticket = self._tickets + 1
            heapq.heappush(self._schedule, (due_at(message), message.ticket, message.id))

    def _stir(self) -> None:
        """For a change that alarms have not foreseen, as they have each expiry."""
        world = ambient.world()
        self._now = world.now * 1000
        wake_watchers(world, *self._in_cloudwatch)

    def _move(self, message: Any, place: Place | None) -> None:
        oldest = next(iter(self)).arrived if self._by_id else None
        self._depth.move(self._now / 1000, message.place, place, oldest)
        message.place = place

    def purge(self) -> None:
        for message in list(self):
            self.remove(message)
        self.expired.clear()
        self._recent.clear()

    def levels(self, name: str, start: float, end: float) -> Iterator[Level]:
        return self._depth.levels(name, start, end, self._expiries())

    def _expiries(self) -> Iterator[tuple[float, Place, float | None]]:
        time = self._now
        for message, following in pairwise(chain[Any](self, [None])):
            time = max(time, message.sent_timestamp + self._retention)
            yield time / 1000, message.place, following and following.arrived

    def take(self, now: float, most: int) -> list[Any]:
        """The next message that is due, and in a FIFO queue those that follow it in its group."""
        while self._schedule and self._schedule[0][0] <= now:
            entry = heapq.heappop(self._schedule)
            if self._is_current(entry):
                first = self._by_id[entry[2]]
                run = self._groups[first.group_id].values() if self._fifo else [first]
                return list(takewhile(lambda each: due_at(each) <= now, islice(run, most)))
        return []

    def next_due(self) -> float | None:
        while self._schedule and not self._is_current(self._schedule[0]):
            heapq.heappop(self._schedule)
        return self._schedule[0][0] if self._schedule else None

    def _is_current(self, entry: tuple[float, int, str]) -> bool:
        return entry[2] in self._by_id and self._by_id[entry[2]].ticket == entry[1]

    def drop_expired(self, now: float, retention: float) -> None:
        while self._by_id and (oldest := next(iter(self))).sent_timestamp + retention <= now:
            self._now = max(self._now, oldest.sent_timestamp + retention)
            self._drop(oldest)
            self.expired[oldest.id] = oldest.sent_timestamp + retention
        self._now, self._retention = now, retention

    def is_repeat(self, scope: str | None, message: Any) -> bool:
        """A repeat within five minutes takes the first one's id and number, even if that one has gone."""
        now = message.sent_timestamp
        while self._recent and next(iter(self._recent.values()))[0] <= now - _DEDUPLICATION_MS:
            self._recent.popitem(last=False)
        key = scope, message.deduplication_id
        # What was sent while the scope was the whole queue still counts for every group.
        if first := self._recent.get(key) or self._recent.get((None, message.deduplication_id)):
            _, message.id, message.sequence_number = first
            return True
        message.sequence_number = f"{10**19 + self._tickets + 1}"
        self._tickets += 1
        self._recent[key] = now, message.id, message.sequence_number
        return False


def due_at(message: Any) -> float:
    """When it can next be received."""
    return float(max(message.sent_timestamp, message.visible_at, message.delayed_until))
