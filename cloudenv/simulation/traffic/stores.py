"""Looks for business events in what an account stores, and in what is on its way."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from math import inf
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.compression import inflated
from cloudenv.simulation.firehose import buffered
from cloudenv.simulation.traffic.events import ID
from cloudenv.simulation.traffic.sightings import sightings_in

IN_FLIGHT = "in flight"
_HOLDING = ("sqs", "kinesis", "s3", "dynamodb")
_KEEPING = ("s3:", "dynamodb:", "sqs:")


class Stored(NamedTuple):
    """What a destination holds now."""

    copies: Counter[str]  # by event id
    altered: set[str]
    since: float  # what arrived earlier may have expired, or is not asked about


def stored_in(account: Account, ends: Collection[str], since: float) -> dict[str, Stored]:
    kept = {}
    for node in (each for each in ends if each.startswith(_KEEPING)):
        store, resource = account.stores(node.partition(":")[0]).get(node), account.inventory.get(node)
        if not (store and resource):
            kept[node] = Stored(Counter(), set(), since)
        elif not resource.config["settings"].get("expires_by"):
            contents = [inflated(item.content) for place in store.places for item in store.read(place)]
            copies = Counter(id for each in contents for id in set(ID.findall(each.decode(errors="replace"))))
            # No message can be edited.
            seen = [] if resource.kind == "sqs" else sightings_in(account, contents)
            altered = {each.event.id for each in seen} - {each.event.id for each in seen if each.intact}
            lifetime = min(store.lifetimes.values(), default=inf)
            kept[node] = Stored(copies, altered, max(since, account.now - lifetime))
    return kept


def _contents(account: Account, ends: Collection[str]) -> Iterator[tuple[str, str]]:
    """Everything from which an event could still be delivered, each with where it is."""
    for package in _HOLDING:
        for id, store in account.stores(package).items():
            for place in () if id in ends else store.places:
                readable = (each for each in store.read(place) if each.until > account.now)
                yield from ((id, inflated(each.content).decode(errors="replace")) for each in readable)
    yield from ((IN_FLIGHT, str(each.arguments)) for each in account.clock.events)
    yield from ((IN_FLIGHT, inflated(each).decode(errors="replace")) for each in buffered(account))


def waiting_places(account: Account, ends: Collection[str]) -> dict[str, set[str]]:
    """By event id, the places from which each could still be delivered. `ends` are not looked in."""
    places = defaultdict(set)
    for place, content in _contents(account, ends):
        for id in ID.findall(content):
            places[id].add(place)
    return places
