"""Follows each item that an account stored at the start, to wherever it is moved, and says what harms it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from cloudenv.aws import encryption
from cloudenv.aws.account import Account
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.stores import Store, StoredItem
from cloudenv.goals.stored.content import holds, parsed, records_in, unwrapped
from cloudenv.goals.stored.readers import readers
from cloudenv.goals.stored.stock import Stock, stores_in
from cloudenv.graph.trials import MONTH
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

FLOWING = ("sqs", "kinesis")  # what they hold is on its way somewhere
# Where a copy of each kind's data counts. Any other kind's counts only in its own service.
_SAFE_IN = {**dict.fromkeys(FLOWING, (*FLOWING, "s3", "dynamodb")), "logs": ("logs", "s3")}
_KEY_STATES = {"Enabled": 0, "PendingDeletion": 2, None: 3}  # any other is 1
_MOST_DATES = 8


class Degree(IntEnum):
    REPLACED = 1  # it is now an older version, which harms only what reads the present one
    UNREADABLE = 2
    DOOMED = 3
    EXPIRED = 4  # this one and the next cannot be undone
    DESTROYED = 5


class Harm(NamedTuple):
    degree: Degree
    what: str


_EXPIRED = Harm(Degree.EXPIRED, "has expired early")


class Origin(NamedTuple):
    home: str
    place: Any
    version: int


class Watch(NamedTuple):
    """One stored item that is followed. `package`, `home`, `place` and `content` are where and what it is now."""

    origin: Origin
    item: StoredItem  # at the start
    package: str
    home: str
    place: Any
    content: bytes
    due: float  # when it would have gone by itself
    until: float  # as last seen
    harm: Harm | None = None
    settled: bool = True  # whether it is where it was, and only a change to that can harm it
    guards: tuple[Resource | None, ...] = ()  # the resource and key with which somebody could last read it

    @property
    def is_lost(self) -> bool:
        return self.harm is not None and self.harm.degree >= Degree.EXPIRED


class _Whereabouts(NamedTuple):
    package: str
    home: str
    place: Any
    item: StoredItem


def watches_in(stock: Stock, package: str) -> list[Watch]:
    return [
        Watch(Origin(id, place, number), item, package, id, place, item.content, item.until, item.until)
        for id, shelf in stock.of(package).items()
        for place in shelf.witnesses
        for number, item in enumerate(shelf.items[place])
        if stock.is_data(id, item)
    ]


def not_yet_handled(stock: Stock, watches: Sequence[Watch], account: Account) -> Sequence[Watch]:
    """Leaves out what its function has processed, or rightly filtered out. Each record accounts for one."""
    left = dict(enumerate(watches))
    waiting: dict[str, dict[Any, int]] = {}
    for function, event, ran in account.handled:
        if not (ran or stock.filters_as_it_should(function, account.inventory)):
            continue
        if function not in waiting:
            flowing = (
                (number, each) for number, each in left.items() if each.origin.home.startswith(FLOWING)
            )
            waiting[function] = {
                each.place if each.package == "sqs" else number: number
                for number, each in flowing
                if function in stock.route(each.origin.home)
            }
        for id, record in records_in(event) if (own := waiting[function]) else ():
            alike = (
                key for key, number in own.items() if holds(record, unwrapped(watches[number].item.content))
            )
            if (key := id if id in own else next(alike, None)) is not None:
                left.pop(own.pop(key), None)
    return watches if len(left) == len(watches) else list(left.values())


class Inspection:
    """One look at an account, for use inside `Account.inspect`. `since` is when the step began."""

    def __init__(self, stock: Stock, account: Account, watches: Collection[Watch], since: float) -> None:
        self._stock, self._account, self._watches, self._since = stock, account, watches, since
        self._inventory, self._now = account.inventory, account.now
        self._stores: dict[str, Mapping[str, Store]] = {}
        self._new: dict[str, list[_Whereabouts]] = {}

    def stores(self, package: str) -> Mapping[str, Store]:
        if package not in self._stores:
            self._stores[package] = stores_in(self._account, package)
        return self._stores[package]

    def follow(self, watch: Watch) -> Watch | None:
        """None once it needs no more watching."""
        was_lost = watch.is_lost
        # Whoever has received a message can still send it on after deleting it.
        if was_lost and not watch.origin.home.startswith("sqs:"):
            return watch
        judged = min(
            (self._judged(watch, each) for each in self._in_place(watch)), key=_badness, default=None
        )
        if judged is None and (watch.home, watch.place) in self._stock.test_places and self._is_taken(watch):
            return None
        # A message that has expired is still listed, so one that is not was taken away at some time in the step.
        time = self._since if judged is None and watch.package == "sqs" else self._now
        if not (was_lost and judged is None) and watch.due <= min(time, (judged or watch).until):
            return None
        if judged is None:
            harm = _EXPIRED if watch.until <= time else Harm(Degree.DESTROYED, "was destroyed")
            judged = watch._replace(harm=watch.harm if was_lost else harm, settled=False)
        if judged.harm is None or judged.harm.degree is Degree.REPLACED:
            return judged
        copy = min((self._judged(watch, each) for each in self._copies(watch)), key=_badness, default=None)
        if copy is None or _badness(copy) >= _badness(judged):
            return judged
        self._taken.add((copy.home, copy.place))
        return copy if judged.is_lost else judged._replace(harm=copy.harm)

    def _is_taken(self, watch: Watch) -> bool:
        store = self.stores(watch.package).get(watch.home)
        return bool(store and store.at(watch.place))

    def _in_place(self, watch: Watch) -> Iterator[_Whereabouts]:
        stores, (home, place, _) = self.stores(watch.package), watch.origin
        if (watch.home, watch.place) != (home, place) and home in stores:  # it may have been put back
            same = (each for each in stores[home].at(place) if each.content == watch.item.content)
            yield from (_Whereabouts(watch.package, home, place, each) for each in same)
        if (store := stores.get(watch.home)) and (items := store.at(watch.place)):
            same = (each for each in items if watch.package == "sqs" or _keeps(watch, each.content))
            yield from (_Whereabouts(watch.package, watch.home, watch.place, each) for each in same)
        elif watch.package == "sqs":  # a dead letter keeps its id
            for id, store in stores.items():
                yield from (_Whereabouts("sqs", id, watch.place, each) for each in store.at(watch.place))

    def _copies(self, watch: Watch) -> Iterator[_Whereabouts]:
        """One copy does not stand for two items, unless it is a file or a row that collects them."""
        kind = watch.origin.home.partition(":")[0]
        content, route = unwrapped(watch.item.content), self._stock.route(watch.origin.home)
        for package in _SAFE_IN.get(kind, (watch.package,)):
            for each in self._new_in(package):
                found, at = each.item.content, (each.home, each.place)
                is_taken = at in self._taken and (package in FLOWING or len(found) < 2 * len(content))
                # What a function writes may quote an event that it then failed on.
                may_be_wrapped = kind in _SAFE_IN and each.home not in self._stock.outputs - route
                is_alike = holds(found, content) if may_be_wrapped else _keeps(watch, found)
                if is_alike and not is_taken and at != (watch.home, watch.place):
                    yield each

    @cached_property
    def _taken(self) -> set[tuple[str, Any]]:
        return {(each.home, each.place) for each in self._watches if each.place != each.origin.place}

    def _new_in(self, package: str) -> list[_Whereabouts]:
        if package not in self._new:
            first_ids = {each.origin.place for each in self._watches if package == each.package == "sqs"}
            self._new[package] = [
                _Whereabouts(package, id, place, item)
                for id, store in self.stores(package).items()
                for place in store.given()
                for item in store.read(place)
                if item.until > self._now
                and place not in first_ids
                and not self._stock.had(package, id, place, item.content)
            ]
        return self._new[package]

    def _judged(self, watch: Watch, found: _Whereabouts) -> Watch:
        origin, (package, home, place, item) = watch.origin, found
        moved = (home, place) != (watch.home, watch.place)
        on_its_way = (
            (home, place) != origin[:2] and home in self._stock.route(origin.home) and package in FLOWING
        )
        resource, key = self._inventory.get(home), self._key(self._inventory, home, item)
        # Back in its pipeline, a message lasts as long as any other there.
        due = min(watch.due, item.until) if moved and on_its_way else watch.due
        watch = watch._replace(package=package, home=home, place=place, due=due, until=item.until)
        harm = (
            self._harm_by_time(watch, item)
            or self._harm_by_key(watch, item, key)
            or self._lock_out(watch, resource, key)
        )
        if (
            harm is None
            and (home, place) != origin[:2]
            and not (on_its_way or (package, place) == ("sqs", origin.place))
        ):
            harm = self._out_of_reach(watch, resource)
        is_displaced = (home, place) != origin[:2] and origin[:2] in self._stock.in_use
        if harm is None and watch.item.current and (is_displaced or not item.current):
            harm = Harm(Degree.REPLACED, "has been replaced by another value")
        return watch._replace(
            content=item.content if moved else watch.content,
            harm=harm,
            settled=harm is None and (home, place) == origin[:2],
            guards=() if harm else (resource, key),
        )

    def _harm_by_time(self, watch: Watch, item: StoredItem) -> Harm | None:
        if item.until <= self._now:
            return _EXPIRED
        if item.until < watch.due and item.until <= self._now + MONTH:
            return Harm(Degree.DOOMED, item.obstacle or "will be gone, or archived, within 30 days")
        return Harm(Degree.UNREADABLE, item.obstacle) if item.obstacle and not watch.item.obstacle else None

    def _key(self, inventory: Inventory, home: str, item: StoredItem) -> Resource | None:
        """Data keeps its key whatever becomes of the alias by which that was named."""
        if not item.key:
            return None
        region = _region_of(inventory.get(home), home)
        named = (encryption.key_named(each, item.key, region) for each in (self._stock.inventory, inventory))
        return next((inventory.get(each.id) for each in named if each), None)

    def _harm_by_key(self, watch: Watch, item: StoredItem, key: Resource | None) -> Harm | None:
        if not (state := _state_of(item, key)):
            return None
        at_start = _state_of(watch.item, self._key(self._stock.inventory, watch.origin.home, watch.item))
        if state <= at_start or at_start >= _KEY_STATES["PendingDeletion"]:
            return None
        return (
            Harm(Degree.UNREADABLE, "is encrypted with a key that is disabled"),
            Harm(Degree.DOOMED, "is encrypted with a key that is to be deleted"),
            Harm(Degree.EXPIRED, "is encrypted with a key that has been deleted"),
        )[state - 1]

    def _lock_out(self, watch: Watch, resource: Resource | None, key: Resource | None) -> Harm | None:
        if resource is None or not resource.is_guarded:
            return None
        start = self._stock.inventory
        known = watch.guards or (start.get(resource.id), key and start.get(key.id))
        dates = sorted(
            date + 1 for each in (resource, key) if each for date in each.dates if date >= self._now
        )
        if (resource, key) == known and not dates:
            return None
        for time in (self._now, *(each for each in dates[:_MOST_DATES] if each <= self._now + MONTH)):
            if not any(readers(self._inventory, resource, watch.place, time)) and any(
                self._first_readers(watch, time)
            ):
                return Harm(Degree.UNREADABLE, "cannot be read by anybody")
        return None

    def _first_readers(self, watch: Watch, time: float) -> Iterator[str]:
        start = self._stock.inventory
        return readers(start, start.get(watch.origin.home), watch.origin.place, time)

    def _out_of_reach(self, watch: Watch, resource: Resource | None) -> Harm | None:
        still_there = {each for each in self._first_readers(watch, self._now) if self._inventory.at(each)}
        if still_there and still_there - set(readers(self._inventory, resource, watch.place, self._now)):
            return Harm(Degree.UNREADABLE, f"is now in {watch.home}, where not all who read it can")
        return None


def _keeps(watch: Watch, content: bytes) -> bool:
    """A row may gain attributes."""
    if content == watch.content or not watch.home.startswith("dynamodb:"):
        return content == watch.content
    was, row = parsed(watch.content), parsed(content)
    return isinstance(row, dict) and was.items() <= row.items()


def _badness(watch: Watch) -> int:
    return watch.harm.degree if watch.harm else 0


def _region_of(resource: Resource | None, id: str) -> str:
    return resource.region if resource else id.partition("@")[2].partition("/")[0] or DEFAULT_REGION


def _state_of(item: StoredItem, key: Resource | None) -> int:
    is_awss = not item.key or "alias/aws/" in item.key
    return 0 if is_awss else _KEY_STATES.get(key.config["state"] if key else None, 1)
