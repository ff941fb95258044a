"""A stream is read in order, so a batch that its function fails on holds up its shard."""

from collections.abc import Sequence
from functools import cached_property
from math import floor, inf
from typing import Any, NamedTuple

from cloudenv.aws.errors import AwsError
from cloudenv.aws.outbox import Arrival
from cloudenv.aws.services import dynamodb, kinesis
from cloudenv.graph.connections.mapping import MappingRoute
from cloudenv.graph.sinks import hand_to
from cloudenv.models import Json
from cloudenv.resources.messaging import KinesisStream
from cloudenv.resources.stores import DynamoTable
from cloudenv.simulation import backoff
from cloudenv.simulation.invocations import record
from cloudenv.simulation.polling.feed import Feed
from cloudenv.simulation.traffic.events import BusinessTraffic

_SERVICES: dict[str, Any] = {"dynamodb": dynamodb, "kinesis": kinesis}


class _Position(NamedTuple):
    read: int = 0
    failures: int = 0
    retry_at: float = 0  # or when its last batch ends
    failing: int = 0  # how many records the batch has, since a retry takes no later ones


class _Record(NamedTuple):
    place: int  # in its batch
    event: Json
    arrival: Arrival


class _Positions:
    def __init__(self, region: str, account_id: str) -> None:
        self.by_mapping: dict[str, dict[str, _Position]] = {}


class StreamFeed(Feed):
    route: MappingRoute[KinesisStream | DynamoTable]

    @cached_property
    def _service(self) -> Any:
        return _SERVICES[self.route.source.kind]

    @cached_property
    def _shards(self) -> dict[str, Sequence[Any]]:
        shards: dict[str, Sequence[Any]] = self._service.stream_records(self.account, self.route.source)
        return shards

    @cached_property
    def _positions(self) -> dict[str, _Position]:
        return self.account.backend(_Positions).by_mapping.setdefault(self.route.config["uuid"], {})

    def start(self, since: float | None) -> None:
        for shard, records in self._shards.items():
            if since is not None:
                earlier = (each for each in records[:] if self._service.arrival_of(each).time < since)
                self._positions.setdefault(shard, _Position(sum(1 for _ in earlier)))
            elif self.route.config["starting_position"] == "LATEST":
                self._positions.setdefault(shard, _Position(len(records)))

    def forget(self) -> None:
        self._positions.clear()

    def next_due(self) -> float | None:
        due = min(map(self._due, self._shards), default=inf)
        return None if due == inf else due

    def _due(self, shard: str) -> float:
        position, stored = self._positions.get(shard, _Position()), self._shards[shard]
        waiting = len(stored) - position.read
        if waiting > 0 and shard in self._parents and self._waits_for_a_parent(shard):
            return inf
        if self.window and 0 < waiting < self.route.config["batch_size"] and not position.failing:
            first = self._service.arrival_of(stored[position.read : position.read + 1][0])
            return float(max(floor(position.retry_at), first.time + self.window))
        return floor(position.retry_at) if waiting > 0 else inf

    @cached_property
    def _parents(self) -> dict[str, list[str]]:
        source = self.route.source
        return kinesis.shard_parents(self.account, source) if source.kind == "kinesis" else {}

    def _waits_for_a_parent(self, shard: str) -> bool:
        """Records keep their order through a split or a merge."""
        ancestors = set(self._parents[shard])
        for child in reversed(self._parents):  # the newest first
            if child in ancestors:
                ancestors.update(self._parents[child])
        return any(
            self._positions.get(each, _Position()).read < len(self._shards[each]) for each in ancestors
        )

    def run(self) -> None:
        for shard, stored in self._shards.items():
            while self._due(shard) <= self.account.now and self.can_go_on():
                position = self._positions.get(shard, _Position())
                size = position.failing or self.route.config["batch_size"]
                self._positions[shard] = self._after(
                    shard, position, stored[position.read : position.read + size]
                )

    def _after(self, shard: str, position: _Position, batch: Sequence[Any]) -> _Position:
        """Tries a batch, and returns where that leaves the shard."""
        clock, config = self.account.clock, self.route.config
        every = [
            _Record(number, self._service.as_event(each), self._service.arrival_of(each))
            for number, each in enumerate(batch)
        ]
        if (source := self.route.source).kind == "kinesis" and not position.failures:
            kinesis.count_read(self.account, source.region, source.name, batch)
        fresh = [each for each in every if clock.now < each.arrival.time + self._longest_age]
        if position.failures and len(fresh) < len(every):
            self._give_up(shard, every[: len(every) - len(fresh)], "RecordAgeExceeded", position.failures)
        wanted = [
            each
            for each in fresh
            if not clock.has_ended(each.arrival.trail) and self.kind.wants(self.route, each.event)
        ]
        if not wanted:
            return _Position(position.read + len(batch), retry_at=position.retry_at)
        age = (clock.now - wanted[-1].arrival.time) * 1000
        record(self.account, self.route.target, "IteratorAge", age, "Milliseconds")
        outcome = self.process([each.event for each in wanted], (each.arrival.trail for each in wanted))
        free_at = max(position.retry_at, clock.now) + self._seconds_held(outcome.seconds)
        left = wanted[min(outcome.failed) :] if outcome.failed else []
        if len(left) > 1 and config["settings"].get("bisects"):  # which uses up no retry
            start, middle = left[0].place, left[len(left) // 2].place
            return _Position(position.read + start, position.failures, free_at, middle - start)
        retries = inf if config["max_retries"] is None or config["max_retries"] < 0 else config["max_retries"]
        if not left or position.failures >= retries:
            self._give_up(shard, left, "RetryAttemptsExhausted", position.failures + 1)
            return _Position(position.read + len(batch), retry_at=free_at)
        failures, expiry = position.failures + 1, left[-1].arrival.time + self._longest_age
        delay, skipped = backoff.STREAMS.after_failure(clock, failures, retries - failures, expiry)
        retry_at = max(free_at, clock.now + delay)
        return _Position(
            position.read + left[0].place, failures + skipped, retry_at, len(batch) - left[0].place
        )

    def _seconds_held(self, seconds: float) -> float:
        """Under load a shard waits for each batch, or for a share of it if it runs several at once."""
        parallelism: int = self.route.config["settings"].get("parallelism", 1)
        return seconds / parallelism if self.account.facts[BusinessTraffic].producers else 0

    def _give_up(self, shard: str, records: Sequence[_Record], why: str, tries: int) -> None:
        """As on AWS, the destination is told where the records are in the stream, and not what they hold."""
        target = self.account.inventory.at(self.route.config["on_failure"] or "")
        if not records or target is None or target.kind not in ("sqs", "sns"):
            return
        source, function = self.route.source, self.route.target
        first, last = (each.event[source.kind] for each in (records[0], records[-1]))
        number = "sequenceNumber" if source.kind == "kinesis" else "SequenceNumber"
        notice = {
            "requestContext": {
                "functionArn": function.arn,
                "condition": why,
                "approximateInvokeCount": tries,
            },
            "version": "1.0",
            "KinesisBatchInfo" if source.kind == "kinesis" else "DDBStreamBatchInfo": {
                "shardId": shard,
                "startSequenceNumber": first[number],
                "endSequenceNumber": last[number],
                "batchSize": len(records),
                "streamArn": self.route.config["source"],
            },
        }
        try:
            self.account.call(
                *hand_to(target, notice), region=target.region, caller=self.route.caller.principal
            )
        except AwsError:
            record(self.account, function, "DestinationDeliveryFailures")

    @cached_property
    def _longest_age(self) -> float:
        source = self.route.source
        retention = 3600 * (source.config["retention_hours"] if source.kind == "kinesis" else 24)
        chosen: float = self.route.config["settings"].get("record_age", -1)
        return min(retention, chosen) if chosen > 0 else retention
