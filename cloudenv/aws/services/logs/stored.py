"""A group's events, as those who look after stored data see them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import ceil
from typing import Any

from moto.logs.models import LogsBackend

from cloudenv.aws.account import Account
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.services.logs.groups import lifetime, lines_of, swept_at
from cloudenv.aws.services.logs.lines import Position
from cloudenv.aws.stores import Chronicle, Store, StoredItem, as_bytes
from cloudenv.aws.timers import DAY

hooks = Hooks()

_WITNESSES = 32  # for each stream, day and key


class _Places(Chronicle):
    """Unpacks nothing until it is asked."""

    def __init__(self, group: Any) -> None:
        self._group, self._lines = group, lines_of(group)

    def __contains__(self, place: Any) -> bool:
        return isinstance(place, tuple) and self._lines.at(place) is not None

    def __iter__(self) -> Iterator[Position]:
        return (line[:2] for line in self._lines.between())

    def __len__(self) -> int:
        return len(self._lines)

    def witnesses(self) -> Iterator[Position]:
        """Lines of one stream, one day and one key can only be deleted, expire or be locked away together.

        So one of each such batch would show any harm. More are taken, with its first and last, so that a
        partial copy does not pass for a whole one.
        """
        batches: dict[tuple[Any, ...], list[Position]] = defaultdict(list)
        for line in self._lines.between():
            batches[line[2], ceil(line[0] / 1000 / DAY), _key_of(self._group, line[1])].append(line[:2])
        for batch in batches.values():
            yield from (*batch[: -1 : ceil(len(batch) / _WITNESSES)], batch[-1])

    def given(self) -> Iterator[Position]:
        for stream in self._group.streams.values():
            lines = self._lines.between(*stream.put_between) if stream.put_between else ()
            yield from (line[:2] for line in lines if line[2] == stream.number)

    def since(self, time: float) -> Iterator[Position]:
        yield from (line[:2] for line in self._lines.between((int(time * 1000), 0)))
        yield from self.given()  # which may bear any time


@hooks.stores(LogsBackend)
def _groups(account: Account, backend: Any) -> Iterator[Store]:
    for name, group in backend.groups.items():
        id = node_id("logs", name, group.region)
        yield Store(id, _Places(group), partial(_stored, account, group), {"": lifetime(group)})


def _stored(account: Account, group: Any, place: Position) -> list[StoredItem]:
    if (line := lines_of(group).at(place)) is None:
        return []
    return [StoredItem(as_bytes(line[4]), swept_at(account, group, line[0]), _key_of(group, line[1]))]


def _key_of(group: Any, number: int) -> Any:
    return next((key for last, key in group.earlier_keys if number <= last), group.kms_key_id)
