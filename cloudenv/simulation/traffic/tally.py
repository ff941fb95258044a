"""Says what has become of each business event."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Literal, NamedTuple, get_args

from cloudenv.aws.account import Account
from cloudenv.simulation.traffic.events import BusinessEvent, BusinessTraffic, Producer
from cloudenv.simulation.traffic.ledger import EventLedger
from cloudenv.simulation.traffic.sending import send
from cloudenv.simulation.traffic.stores import Stored, stored_in, waiting_places

TO_SETTLE = 6 * 3600  # seconds for an event to get through any delays and retries
_MOST_TRIED = 20  # at once

# All of one producer's events with one payload: the producer's place in the task, and the payload's in its mix.
Lot = tuple[int, int]


EventState = Literal["once", "twice", "altered", "waiting", "lost"]
# A producer's name, a state, and where its events in that state wait or are doubled.
Located = tuple[str, EventState, tuple[str, ...]]


class LedgerEntry(NamedTuple):
    id: str
    producer: str
    type: str
    sent: float  # in epoch seconds
    state: EventState
    late: bool  # it took, or has so far taken, longer than its producer allows
    arrivals: dict[str, int]  # how many times, by node
    held_in: list[str]  # where it waits


class Destinations(NamedTuple):
    """A fact of the account: how many times an event of each lot arrives at each node when all is well."""

    of: Mapping[Lot, Mapping[str, int]] = {}
    # By producer and number, the events that rightly ended elsewhere, such as before a move to a new table.
    exceptions: Mapping[tuple[int, int], Mapping[str, int]] = {}
    consumed: frozenset[str] = frozenset()  # the queues that are read once the task is solved, and so no end

    def of_one(self, event: BusinessEvent) -> Mapping[str, int]:
        return self.exceptions.get((event.producer.place, event.number)) or self.of[lot_of(event)]


class Fate(NamedTuple):
    """More than one thing can have gone wrong with an event."""

    event: BusinessEvent
    arrivals: Mapping[str, int]
    missing: bool
    doubled: bool
    altered: bool
    late: bool
    beside_poison: bool  # it was in a batch that a poison event failed
    held_in: frozenset[str] = frozenset()  # while it is missing

    @property
    def lot(self) -> Lot:
        return lot_of(self.event)

    @property
    def lost(self) -> bool:
        return self.missing and not self.held_in

    @property
    def stranded(self) -> bool:
        return self.missing and bool(self.held_in)

    @property
    def state(self) -> EventState:
        if self.missing:
            return "lost" if self.lost else "waiting"
        return "altered" if self.altered else "twice" if self.doubled else "once"

    def as_entry(self) -> LedgerEntry:
        producer, number = self.event
        return LedgerEntry(
            id=self.event.id,
            producer=producer.spec.name,
            type=self.event.body["type"],
            sent=producer.time_of(number),
            state=self.state,
            late=self.late and not self.lost,
            arrivals=dict(self.arrivals),
            held_in=sorted(self.held_in),
        )


class Whereabouts(NamedTuple):
    """Where an event is, whatever is wanted of it."""

    arrivals: Mapping[str, int]
    altered: bool
    held_in: frozenset[str]
    reached: Mapping[str, int]  # its arrivals, with those that were deleted afterwards


def lot_of(event: BusinessEvent) -> Lot:
    return event.producer.place, event.producer.payload_of(event.number)


def fates(account: Account, since: float | None = None) -> list[Fate]:
    """The fate of every event that has been sent and has somewhere to go.

    What arrived in a table, a bucket or a queue after `since` is judged by what is there now.
    """
    if not account.facts[BusinessTraffic].producers:
        return []
    return account.inspect(lambda: _fates(account, since))


def whereabouts(
    account: Account, since: float | None = None, only: Sequence[BusinessEvent] | None = None
) -> dict[BusinessEvent, Whereabouts]:
    """Where every event that has been sent is, or `only` some. `since` is as in `fates`."""

    def look() -> dict[BusinessEvent, Whereabouts]:
        nodes: dict[int, dict[str, int]] = defaultdict(dict)
        for place, node in account.backend(EventLedger).arrived:
            if node not in account.facts[Destinations].consumed:
                nodes[place][node] = 1
        ends = {node for each in nodes.values() for node in each}
        kept = {} if since is None else stored_in(account, ends, since)
        places, found = waiting_places(account, ()), {}
        for event in sent_events(account) if only is None else only:
            now = _fate(account, event, kept, own := nodes[event.producer.place])
            reached = {**_fate(account, event, {}, own).arrivals, **now.arrivals} if kept else now.arrivals
            found[event] = Whereabouts(now.arrivals, now.altered, frozenset(places[event.id]), reached)
        return found

    return account.inspect(look)


def counted(found: Collection[Fate]) -> dict[str, int]:
    """Each event is in one state, and may be late as well."""
    states, late = Counter(each.state for each in found), sum(each.late and not each.lost for each in found)
    return {name: states[name] for name in get_args(EventState)} | {"late": late}


def located(found: Collection[Fate]) -> Counter[Located]:
    def places(fate: Fate) -> Iterable[str]:
        return fate.held_in if fate.missing else (node for node, times in fate.arrivals.items() if times > 1)

    return Counter((each.event.producer.spec.name, each.state, tuple(sorted(places(each)))) for each in found)


def has_arrived(account: Account, events: Collection[BusinessEvent]) -> bool:
    """Whether all of them have. It goes by the ledger alone, and looks in no store."""
    return account.inspect(lambda: not any(_fate(account, each, {}).missing for each in events))


def _fates(account: Account, since: float | None) -> list[Fate]:
    destinations = account.facts[Destinations]
    ends = {node for each in (*destinations.of.values(), *destinations.exceptions.values()) for node in each}
    kept = stored_in(account, ends, since) if since is not None else {}
    found = [_fate(account, each, kept) for each in sent_events(account) if destinations.of_one(each)]
    if not any(each.missing for each in found):
        return found
    places = waiting_places(account, ends)
    return [
        each._replace(held_in=frozenset(places[each.event.id])) if each.missing else each for each in found
    ]


def sent_events(account: Account) -> Iterator[BusinessEvent]:
    sent = account.backend(EventLedger).sent
    for producer in account.facts[BusinessTraffic].producers:
        yield from (BusinessEvent(producer, number) for number in range(sent.get(producer.place, 0)))


def _fate(
    account: Account,
    event: BusinessEvent,
    kept: Mapping[str, Stored],
    expected: Mapping[str, int] | None = None,
) -> Fate:
    (producer, number), ledger, id = event, account.backend(EventLedger), event.id
    expected = account.facts[Destinations].of_one(event) if expected is None else expected
    arrivals, altered, latest = {}, False, 0.0
    for node in expected:
        arrived = ledger.arrived.get((producer.place, node))
        if arrived and number < len(arrived.times) and (times := arrived.times[number]):
            time = arrived.first_at[number]
            if (there := kept.get(node)) and time > there.since:
                if not there.copies[id]:
                    continue
                altered = altered or id in there.altered
            if there and node.startswith("dynamodb:"):  # in a bucket, another may be a safety copy
                times = max(times, there.copies[id])
            arrivals[node] = times
            altered, latest = altered or bool(arrived.altered[number]), max(latest, time)
    missing = any(arrivals.get(node, 0) < times for node, times in expected.items())
    doubled = any(arrivals.get(node, 0) > times for node, times in expected.items())
    took = (account.now if missing else latest) - producer.time_of(number)
    return Fate(
        event,
        arrivals,
        missing,
        doubled,
        altered,
        took > producer.spec.late_after,
        id in ledger.beside_poison,
    )


def trying_each_lot(account: Account, seconds: float = TO_SETTLE) -> Iterator[tuple[BusinessEvent, float]]:
    """Sends a new event of each lot, and lets it settle. Gives each with the time at which it was sent."""
    for producer in account.facts[BusinessTraffic].producers:
        for payload in range(len(producer.spec.payloads)):
            event, time = _next_of(account, producer, payload), account.now
            account.transact(lambda event=event: send(account, event))  # type: ignore[misc]
            account.advance(seconds, every_retry=False, more_to_come=True)
            yield event, time


def next_events(account: Account, producer: Producer) -> list[BusinessEvent]:
    """The producer's next events: as many as it sends at once, and at least one of each payload."""
    firsts = [_next_of(account, producer, each) for each in range(len(producer.spec.payloads))]
    start = min(each.number for each in firsts)
    together = (
        BusinessEvent(producer, start + each) for each in range(min(producer.spec.at_once, _MOST_TRIED))
    )
    events = dict.fromkeys((*together, *firsts))
    return sorted(events, key=lambda each: each.body.get("poison") is not True)  # where it does most harm


def _next_of(account: Account, producer: Producer, payload: int) -> BusinessEvent:
    sent = account.inspect(lambda: account.backend(EventLedger).sent.get(producer.place, 0))
    return BusinessEvent(producer, next(each for each in count(sent) if producer.payload_of(each) == payload))
