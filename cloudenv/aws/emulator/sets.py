"""The `set` that moto's modules see. A real one iterates in an order that changes with the process."""

from collections.abc import Callable, Iterator
from typing import Any

from cloudenv.aws.emulator.world import current


class _MatchesRealSets(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, set)


def _keeping_order(method: Callable[..., Any]) -> Any:
    def combine(*sets: Any) -> Any:
        result = method(*sets)
        return result if result is NotImplemented else SortedSet(result)

    return combine


class SortedSet(set[Any], metaclass=_MatchesRealSets):
    def __new__(cls, *items: Any) -> Any:
        return set(*items) if current.get() is None else set.__new__(cls)

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(set.__iter__(self), key=_rank))

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self)) + "}"

    def pop(self) -> Any:
        first = min(set.__iter__(self), key=_rank) if self else set.pop(self)
        self.discard(first)
        return first

    copy = _keeping_order(set.copy)
    union = _keeping_order(set.union)
    intersection = _keeping_order(set.intersection)
    difference = _keeping_order(set.difference)
    __or__ = _keeping_order(set.__or__)
    __and__ = _keeping_order(set.__and__)
    __sub__ = _keeping_order(set.__sub__)
    __ror__ = _keeping_order(set.__ror__)
    __rand__ = _keeping_order(set.__rand__)
    __rsub__ = _keeping_order(set.__rsub__)


def _rank(item: Any) -> str:
    """moto's objects print as their address, so they go by their identifiers."""
    if isinstance(item, str):
        return item
    own = getattr(item, "__dict__", {})
    return str(own.get("id") or own.get("name") or own.get("group_name") or item)
