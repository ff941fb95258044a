"""What a task holds true of its account, which no call can read or change."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from cloudenv.aws.prices import Prices, price_table

_Fact = TypeVar("_Fact")


class Facts:
    """Immutable, and looked up by class. A class made with no arguments is what holds if a task says nothing."""

    def __init__(self, *held: object) -> None:
        self._held: dict[type, Any] = {type(each): each for each in held}

    def __getitem__(self, kind: type[_Fact]) -> _Fact:
        fact: _Fact = self._held[kind] if kind in self._held else _default(kind)  # type: ignore[arg-type]
        return fact

    def plus(self, *more: object) -> "Facts":
        return Facts(*self._held.values(), *more)


@cache
def _default(kind: type) -> Any:
    return kind()


@dataclass(frozen=True)
class OwnStack:
    """Whether a task's `stack` builds the account. Only then are HTTP APIs and function targets in the graph."""

    is_built: bool = False


@dataclass(frozen=True)
class Billing:
    prices: Prices = field(default_factory=price_table)
    refuses_unpriced: bool = False  # where the bill is judged, nothing may be free for want of a price
    # Both are off for a fleet, whose score takes every reservation to be regional and to last.
    ends_reservations: bool = False  # whether one ends after its year
    zonal_reservations: bool = False  # whether they are on offer
    # Given an instance's image and size, its place in the order in which reservations cover instances.
    cover_order: Callable[[str, str], int] | None = None
