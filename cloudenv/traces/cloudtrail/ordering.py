"""The order of the events within one second, which CloudTrail does not record."""

from collections import defaultdict
from collections.abc import Iterator

from cloudenv.traces.cloudtrail.references import (
    created_names,
    deleted_names,
)
from cloudenv.traces.cloudtrail.requests import EventRequest, is_missing
from cloudenv.traces.outcomes import Outcome


def in_possible_order(moment: list[EventRequest | Outcome]) -> Iterator[EventRequest | Outcome]:
    """Keeps the file's order, except that a resource is created, then used, then deleted, then missed."""
    requests = {index: item for index, item in enumerate(moment) if isinstance(item, EventRequest)}
    creators: dict[str, int] = {}
    deleters: dict[str, int] = {}
    users = defaultdict(list)
    for index, item in requests.items():
        if item.changed_account:
            for name in created_names(item.call.operation, item.references, item.event.response):
                creators.setdefault(name, index)
            deleters |= dict.fromkeys(deleted_names(item.call.operation, item.references), index)
        for reference in () if item.event.error_code else item.references:
            users[reference.name].append(index)

    unlinkers = [index for index, item in requests.items() if item.event.name.startswith("Disassociate")]

    def earlier_than(index: int, item: EventRequest) -> Iterator[int]:
        code = item.event.error_code
        for reference in item.references:
            name = reference.name
            if name in creators:
                if not (code or reference.is_created or item.event.name.startswith("Delete")):
                    yield creators[name]
            elif deleters.get(name) == index:
                yield from (*users[name], *unlinkers)
            elif code and name in deleters and is_missing(reference, code):
                yield deleters[name]

    waiting = dict(enumerate(moment))

    def with_earlier(index: int) -> Iterator[EventRequest | Outcome]:
        item = waiting.pop(index, None)
        if isinstance(item, EventRequest):
            for earlier in earlier_than(index, item):
                yield from with_earlier(earlier)
        if item is not None:
            yield item

    for index in range(len(moment)):
        yield from with_earlier(index)
