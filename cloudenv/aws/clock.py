"""An account's time, as a queue of events. Time in which nothing is due costs nothing."""

import heapq
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from cloudenv.aws.names import START_TIME
from cloudenv.models import Json

MAX_HOPS = 32
MAX_DELIVERIES = 400  # in one transaction; the rest wait a second
EXACT_RETRIES = 500  # in one advance; see `tries_to_skip`
_VISITS_OF_A_LOOP = 3  # two is only a function that writes to the bucket that set it off


class Trail(NamedTuple):
    """The ARNs that an event has come through, and its place among all events."""

    hops: tuple[str, ...] = ()
    order: int = 0


class Event(NamedTuple):
    """Plain data, so that it can be copied and pickled. `kind` names its handler, which takes `arguments`."""

    due: float
    order: int
    kind: str
    arguments: Json
    trail: Trail = Trail()


class ClockState(NamedTuple):
    now: float = START_TIME
    events: tuple[Event, ...] = ()  # a heap
    order: int = 0
    loops_cut: int = 0  # `order` at the last overflow; see `Clock.end_transaction`


class Clock:
    def __init__(self, state: ClockState) -> None:
        self.restore(state)
        self.horizon = state.now  # where the present advance ends
        self.retries = 0  # in the present advance
        self.looks_ahead = False  # in the present advance
        # Of the present transaction:
        self.ready: deque[Event] = deque()
        self.trail = Trail()
        self.deliveries = 0

    def restore(self, state: ClockState) -> None:
        self.now, events, self.order, self._loops_cut = state
        self.events = list(events)

    def state(self) -> ClockState:
        return ClockState(self.now, tuple(self.events), self.order, self._loops_cut)

    @contextmanager
    def set_to(self, time: float) -> Iterator[None]:
        """For building what is older than the task. No event runs."""
        now, self.now = self.now, time
        try:
            yield
        finally:
            self.now = now

    def schedule(self, kind: str, arguments: Json, delay: float = 0, trail: Trail | None = None) -> None:
        """Without a delay, it happens in the present transaction, once what scheduled it has succeeded."""
        self.order += 1
        event = Event(self.now + delay, self.order, kind, arguments, trail or self.trail)
        if delay > 0:
            heapq.heappush(self.events, event)
        else:
            self.ready.append(event)

    def next_by(self, time: float) -> Event | None:
        return self.events[0] if self.events and self.events[0].due <= time else None

    def pop(self) -> Event:
        return heapq.heappop(self.events)

    def take_ready(self) -> Iterator[Event]:
        """The present transaction's events, with any that handling them adds. Those over its limit wait a second."""
        while self.ready:
            event = self.ready.popleft()
            if self.has_ended(event.trail):
                continue
            if self.is_busy:
                self.schedule(event.kind, event.arguments, 1, event.trail)
            else:
                self.trail = event.trail
                yield event

    def through(self, arn: str) -> Trail:
        """The present trail, one hop longer."""
        self.order += 1
        return Trail((*self.trail.hops, arn), self.order)

    def has_ended(self, trail: Trail) -> bool:
        """Whether an event goes no further, because it is going round a loop."""
        if trail.hops and trail.order <= self._loops_cut:
            return max(Counter(trail.hops).values()) >= _VISITS_OF_A_LOOP or len(trail.hops) > MAX_HOPS
        return len(trail.hops) > MAX_HOPS

    @property
    def is_busy(self) -> bool:
        return self.deliveries >= MAX_DELIVERIES

    def end_transaction(self) -> None:
        """A loop that fans out would double at each hop, so every loop ends when a transaction overflows."""
        if self.is_busy:
            self._loops_cut = self.order
        self.ready.clear()
        self.trail, self.deliveries = Trail(), 0

    def tries_to_skip(self, gap: float) -> int:
        """For something that has failed, and is tried every `gap` seconds.

        A month can hold millions of such tries. Past the first few hundred in one advance, each failing
        thing goes straight to its last try within it.
        """
        self.retries += 1
        return max(0, int((self.horizon - self.now) // gap) - 1) if self.retries > EXACT_RETRIES else 0
