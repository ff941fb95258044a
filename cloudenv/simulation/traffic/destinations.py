"""Learns where each kind of business event should end up, by sending one through the solved account."""

from collections.abc import Iterator, Sequence

from cloudenv.aws.account import Account
from cloudenv.simulation.traffic.events import BusinessEvent
from cloudenv.simulation.traffic.ledger import EventLedger
from cloudenv.simulation.traffic.tally import Destinations, lot_of, sent_events, trying_each_lot

_TO_UNBLOCK = 2 * 86_400  # a record that always fails holds up its shard until it expires


def destinations_in(healthy: Account, *, with_exceptions: bool = False) -> Destinations:
    """Changes the account. With `with_exceptions`, an earlier event belongs wherever the solution leaves it."""
    healthy.advance(_TO_UNBLOCK, every_retry=False)
    earlier = healthy.inspect(lambda: list(sent_events(healthy))) if with_exceptions else []
    events: Sequence[BusinessEvent] = [event for event, _ in trying_each_lot(healthy, _TO_UNBLOCK)]
    arrived = healthy.inspect(lambda: healthy.backend(EventLedger).arrived)
    consumed = frozenset(_polled_queues(healthy))

    def arrivals(event: BusinessEvent) -> dict[str, int]:
        return {
            node: each.times[event.number]
            for (place, node), each in arrived.items()
            if place == event.producer.place
            and node not in consumed
            and event.number < len(each.times)
            and each.times[event.number]
        }

    usual = {lot_of(event): arrivals(event) for event in events}
    exceptions = {
        (event.producer.place, event.number): {node: usual[lot_of(event)].get(node, 1) for node in own}
        for event in earlier
        if (own := arrivals(event)).keys() - usual[lot_of(event)].keys()
    }
    return Destinations(usual, exceptions, consumed)


def _polled_queues(account: Account) -> Iterator[str]:
    inventory = account.inventory
    for function in inventory.of_kind("lambda"):
        sources = (inventory.at(each["source"]) for each in function.config["mappings"] if each["enabled"])
        yield from (each.id for each in sources if each and each.kind == "sqs")
