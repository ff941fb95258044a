"""What a resource stores, in the same terms for every service."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple


class StoredItem(NamedTuple):
    """One version of an object, a message, a record, a row, a value, a log event or a backup."""

    content: bytes
    until: float = inf  # when it stops, or stopped, being readable, if no setting changes
    key: str | None = None  # the KMS key that encrypts it
    current: bool = True  # whether a read that names no version gets it
    obstacle: str | None = None  # why it cannot be read as it is, in a way that can be undone
    details: object = None  # whatever else about it can be changed


class Chronicle(Collection[Any]):
    """The places of a store that the account itself keeps adding to, which are too many to read at each step."""

    @abstractmethod
    def witnesses(self) -> Iterable[Any]:
        """A few places that stand for all: a change that harms any item harms one of theirs too."""

    @abstractmethod
    def given(self) -> Iterable[Any]:
        """The places that a call filled, as against those that the account filled itself."""

    @abstractmethod
    def since(self, time: float) -> Iterable[Any]:
        """At least those that were filled at that time or later."""


class Store(NamedTuple):
    """A view of moto's state, for use at once inside `Account.inspect`.

    `id` is a node id, or has the form of one. A place is what finds an item, such as an object's key.
    """

    id: str
    places: Collection[Any]
    read: Callable[[Any], Sequence[StoredItem]]
    # For how many seconds what arrives from now on is kept, by the part of the store that it arrives in.
    lifetimes: Mapping[Any, float] = {}

    def at(self, place: Any) -> Sequence[StoredItem]:
        return self.read(place) if place in self.places else ()

    def witnesses(self) -> Iterable[Any]:
        return self.places.witnesses() if isinstance(self.places, Chronicle) else self.places

    def given(self) -> Iterable[Any]:
        return self.places.given() if isinstance(self.places, Chronicle) else self.places

    def since(self, time: float) -> Iterable[Any]:
        return self.places.since(time) if isinstance(self.places, Chronicle) else self.places


def store_of(id: str, *items: StoredItem) -> Store:
    """For a resource that holds one thing, perhaps in several versions."""
    return Store(id, ("",), lambda _: items)


def as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogatepass") if isinstance(content, str) else content
