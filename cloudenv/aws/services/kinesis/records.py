"""A stream's records: what is refused, how long they are kept, and what a poller sees of them."""

import base64
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Any

from moto.kinesis.models import KinesisBackend, Shard, Stream
from moto.kinesis.utils import compose_shard_iterator, decompose_shard_iterator

from cloudenv.aws import outbox, targets
from cloudenv.aws.account import Account, Call
from cloudenv.aws.clock import Trail
from cloudenv.aws.constraints import require_pattern, require_range
from cloudenv.aws.dates import as_seconds
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import invalid, invalid_argument
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.services.kinesis.shards import sequence_number, stream_of
from cloudenv.aws.stores import Store, StoredItem, as_bytes
from cloudenv.models import Json
from cloudenv.resources.messaging import KinesisStream

hooks = Hooks()
patches = Patches()


class _Records:
    """A shard's records as a list that can only be sliced, which costs nothing for those left out."""

    def __init__(self, by_number: dict[int, Any]) -> None:
        self._by_number = by_number  # moto numbers them from 1

    def __len__(self) -> int:
        return len(self._by_number)

    def __getitem__(self, part: slice) -> list[Any]:
        return [self._by_number[number] for number in range(1, len(self) + 1)[part]]


def stream_records(account: Account, stream: KinesisStream) -> dict[str, Any]:
    """The stream's records by shard. `as_event` turns one into what a function receives."""
    shards = account.backend(KinesisBackend, stream.region).streams[stream.name].shards
    return {id: _Records(shard.records) for id, shard in shards.items()}


def arrival_of(record: Any) -> outbox.Arrival:
    """One that expired before its stream's retention was raised has none."""
    return getattr(record, "arrival", None) or outbox.Arrival(0, Trail())


def as_event(record: Any) -> Json:
    body = {
        "partitionKey": record.partition_key,
        "sequenceNumber": sequence_number(record.shard, record.sequence_number),
        "data": base64.b64encode(record.data).decode(),
    }
    return {"eventSource": "aws:kinesis", "eventName": "aws:kinesis:record", "kinesis": body}


@hooks.before("kinesis", "PutRecord", "PutRecords")
def _check_records(call: Call) -> None:
    """The model allows the ten times larger records that a stream can be set up for, which moto cannot."""
    for record in call.params.get("Records", [call.params]):
        if "PartitionKey" not in record:
            raise invalid("A record needs a PartitionKey.")
        require_range("the size of a record", len(record["Data"]), 0, 2**20, "ValidationException")
        require_pattern("ExplicitHashKey", record.get("ExplicitHashKey"), r"\d{1,39}", "ValidationException")


@hooks.before("kinesis", "GetRecords")
def _check_iterator(call: Call) -> None:
    """An iterator that points at expired records is moved past them. moto keeps them for ever."""
    if targets.stream_of(call.params["ShardIterator"]) is None:
        raise invalid_argument("Invalid ShardIterator.")
    name, id, last = decompose_shard_iterator(call.params["ShardIterator"])
    stream = call.backend(KinesisBackend).streams.get(name)
    if stream and (shard := stream.shards.get(id)) and (expired := _expired(call.account, stream, shard)):
        call.params["ShardIterator"] = compose_shard_iterator(name, shard, max(int(last), len(expired)))


def _expired(account: Account, stream: Any, shard: Any) -> list[Any]:
    return list(takewhile(lambda each: _expiry(stream, each) <= account.now, shard.records.values()))


def _expiry(stream: Any, record: Any) -> float:
    created = as_seconds(record.created_at)
    return float(getattr(record, "expired", 0) or created + 3600 * stream.retention_period_hours)


@hooks.before("kinesis", "IncreaseStreamRetentionPeriod")
def _bring_nothing_back(call: Call) -> None:
    stream = stream_of(call)
    for shard in stream.shards.values():
        for record in _expired(call.account, stream, shard):
            record.expired, record.arrival = _expiry(stream, record), None


@hooks.stores(KinesisBackend)
def _streams(account: Account, backend: Any) -> Iterator[Store]:
    for name, stream in backend.streams.items():
        records = {
            (id, number): each
            for id, shard in stream.shards.items()
            for number, each in shard.records.items()
        }
        id = node_id("kinesis", name, backend.region_name)
        lifetimes = {"": 3600 * stream.retention_period_hours}
        yield Store(id, records, partial(_record, stream, records), lifetimes)


def _record(stream: Any, records: dict[Any, Any], place: Any) -> list[StoredItem]:
    record = records[place]
    return [StoredItem(as_bytes(record.data), _expiry(stream, record), getattr(record, "key", None))]


@patches.override(Shard, "get_max_sequence_number")
def _last_number(_: Any, self: Any) -> Any:
    """moto lists every record's number on each put."""
    return next(reversed(self.records), 0)


@patches.override(Stream, "put_record")
def _emit(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
    """We own the delivery of a stream's records, and its pollers must hear of each."""
    result = original(self, *args, **kwargs)
    number, shard = result
    record = self.shards[shard].records[int(number)]
    record.shard = shard
    record.arrival = outbox.arrival_in(self.arn)
    record.key = self.key_id if self.encryption_type == "KMS" else None  # whatever key the stream gets later
    return result
