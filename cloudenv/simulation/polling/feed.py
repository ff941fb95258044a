"""What the pollers of queues and of streams have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from functools import cached_property
from math import inf
from typing import NamedTuple

from cloudenv.aws.account import Account, Handled
from cloudenv.aws.clock import Trail
from cloudenv.aws.errors import AwsError
from cloudenv.aws.payloads import plain
from cloudenv.graph import functions
from cloudenv.graph.connections.mapping import EventSourceMapping, MappingRoute
from cloudenv.graph.kind import Witness
from cloudenv.models import Json
from cloudenv.simulation.concurrency import Places, places_for
from cloudenv.simulation.failures import log_failure
from cloudenv.simulation.invocations import invoke, record


class BatchResult(NamedTuple):
    failed: Collection[int]  # the places in its batch of the records that failed
    seconds: float = 0


class LastResults:
    def __init__(self, region: str, account_id: str) -> None:
        self.by_mapping: dict[str, str] = {}


class Feed(ABC):
    """One event source mapping, for the length of one poll."""

    def __init__(self, account: Account, kind: EventSourceMapping, route: MappingRoute) -> None:
        self.account, self.kind, self.route = account, kind, route

    @abstractmethod
    def next_due(self) -> float | None:
        """When there is next a batch to give the function."""

    @abstractmethod
    def run(self) -> None:
        """Gives the function what is due, until the transaction has made its share of deliveries."""

    def start(self, since: float | None) -> None:  # noqa: B027
        """Called for a mapping that is new, or enabled again. `since` is the time that it is to read from, if any."""

    def forget(self) -> None:  # noqa: B027
        """Called when the source is new, though the mapping may have read an earlier one of its name."""

    @property
    def window(self) -> float:
        """How long it waits for a batch to fill."""
        seconds: float = self.route.config["settings"].get("window", 0)
        return seconds

    @cached_property
    def _places(self) -> list[Places]:
        function, config = self.route.target, self.route.config
        most = config["settings"].get("most_at_once", inf)
        own = Places(self.account, function.region, config["uuid"], most)
        # With none reserved it is not busy but shut, and each batch fails.
        return [own] if functions.throttled(function) else [own, places_for(self.account, function)]

    def free_at(self) -> float:
        """When the function can take another batch."""
        return max(each.free_at() for each in self._places)

    def can_go_on(self) -> bool:
        """Whether a batch that is ready can be run now. If the function is busy, that counts as a throttle."""
        if self._places[-1].free_at() > self.account.now and len(self._places) > 1:
            record(self.account, self.route.target, "Throttles")
        return not self.account.clock.is_busy and self.free_at() <= self.account.now

    def process(self, records: list[Json], trails: Iterable[Trail]) -> BatchResult:
        account, route = self.account, self.route
        account.clock.trail = max(trails, key=lambda trail: len(trail.hops))
        witness = account.facts[Witness]
        for each in map(self.kind.filtered_on, records) if witness.crossings is not None else ():
            witness.saw(self.kind, route, each, each)
        reports = route.config["settings"].get("reports_failures", False)
        try:
            done = invoke(account, route.target, _event_of(records), records * reports)
        except AwsError as error:
            log_failure(account, route.source, route.target, error)
            self.note(f"PROBLEM: {error.message}")
            return BatchResult(range(len(records)))
        self._places[0].take(done.seconds)
        self.note("PROBLEM: Function call failed" if done.error else "OK")
        if done.failed:
            finished = [each for number, each in enumerate(records) if number not in done.failed]
            account.handled.append(Handled(route.target.id, _event_of(finished)))
        return BatchResult(range(len(records)) if done.error else done.failed, done.seconds)

    def note(self, result: str) -> None:
        self.account.backend(LastResults).by_mapping[self.route.config["uuid"]] = result


def _event_of(records: list[Json]) -> str:
    return json.dumps({"Records": records}, default=plain)
