"""Streams."""

import base64
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from typing import Any

from moto.kinesis.models import KinesisBackend, Shard, Stream
from moto.kinesis.utils import compose_shard_iterator, decompose_shard_iterator

from cloudenv.aws import catalog, outbox, policies, references, targets
from cloudenv.aws.account import Account, Call
from cloudenv.aws.clock import Trail
from cloudenv.aws.constraints import require_pattern, require_range
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.services import cloudwatch
from cloudenv.aws.services.kinesis.shards import parents_of, sequence_number, stream_of
from cloudenv.aws.stores import Store, StoredItem, as_bytes
from cloudenv.models import Json
from cloudenv.resources.messaging import KinesisStream, KinesisStreamConfig
from cloudenv.resources.resource import Resource, document

hooks = Hooks()
patches = Patches()

_STREAMS = BackendEntries(hooks, KinesisBackend, "streams", "kinesis")
_STREAMS.changed_by(
    "kinesis",
    "CreateStream DeleteStream AddTagsToStream RemoveTagsFromStream PutResourcePolicy "
    "DeleteResourcePolicy IncreaseStreamRetentionPeriod DecreaseStreamRetentionPeriod "
    "StartStreamEncryption StopStreamEncryption UpdateShardCount UpdateStreamMode",
    field("StreamName", "StreamARN", "ResourceARN"),
)


@_STREAMS.reads
def _read(account: Account, backend: Any, streams: Any) -> Iterator[KinesisStream]:
    region = backend.region_name
    for name, stream in streams.items():
        shards = sum(shard.is_open for shard in stream.shards.values())
        on_demand = stream.stream_mode.get("StreamMode") == "ON_DEMAND"
        config: KinesisStreamConfig = {
            "policy": document(backend.resource_policies.get(stream.arn)),
            "key": stream.key_id if stream.encryption_type == "KMS" else None,
            "shards": shards,
            "on_demand": on_demand,
            "retention_hours": stream.retention_period_hours,
            "tags": stream.tags,
        }
        cost = account.prices.stream(region, shards, on_demand)
        yield Resource(node_id("kinesis", name, region), "kinesis", name, stream.arn, region, config, cost)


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


def shard_parents(account: Account, stream: KinesisStream) -> dict[str, list[str]]:
    shards = account.backend(KinesisBackend, stream.region).streams[stream.name].shards
    return {id: parents_of(shard) for id, shard in shards.items() if shard.parent}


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


@hooks.before("kinesis", "PutResourcePolicy")
def _check_policy(call: Call) -> None:
    policies.for_resource(call, call.params["Policy"], "InvalidArgumentException", 20_480)


@hooks.before("kinesis", "CreateStream")
def _default_to_on_demand(call: Call) -> None:
    if "ShardCount" not in call.params:
        mode = call.params.setdefault("StreamModeDetails", {"StreamMode": "ON_DEMAND"})
        if mode["StreamMode"] != "ON_DEMAND":
            raise AwsError("InvalidArgumentException", "A provisioned stream needs a ShardCount.")


@hooks.before("kinesis", *catalog.operation_names("kinesis"))
def _require_stream(call: Call) -> None:
    params, members = call.params, getattr(call.operation.model.input_shape, "members", {})
    name = params.get("StreamARN") or params.get("ResourceARN")
    if name and call.account.inventory.at(name.partition("/consumer/")[0]) is None:
        raise AwsError("ResourceNotFoundException", f"Stream {name} not found.")
    if {"StreamName", "StreamARN"} <= members.keys() and not params.keys() & {"StreamName", "StreamARN"}:
        raise AwsError("InvalidArgumentException", "Give a StreamName or a StreamARN.")


@hooks.instead("kinesis", "TagResource", "UntagResource", "ListTagsForResource")
def _tags(call: Call) -> Json:
    if "/consumer/" in call.params["ResourceARN"]:
        raise AwsError("NotImplemented", "A consumer's tags are not supported.", 501)
    tags = stream_of(call).tags
    tags.update(call.params.get("Tags", {}))
    for name in call.params.get("TagKeys", ()):
        tags.pop(name, None)
    listed = [{"Key": name, "Value": value} for name, value in sorted(tags.items())]
    return {"Tags": listed} if call.operation.name == "ListTagsForResource" else {}


@hooks.before("kinesis", "StartStreamEncryption")
def _check_key(call: Call) -> None:
    references.require_key(call, call.params["KeyId"], "KMS{}Exception")


@hooks.before("kinesis", "PutRecord", "PutRecords")
def _check_records(call: Call) -> None:
    """The model allows the ten times larger records that a stream can be set up for, which moto cannot."""
    for record in call.params.get("Records", [call.params]):
        if "PartitionKey" not in record:
            raise AwsError("ValidationException", "A record needs a PartitionKey.")
        require_range("the size of a record", len(record["Data"]), 0, 2**20, "ValidationException")
        require_pattern("ExplicitHashKey", record.get("ExplicitHashKey"), r"\d{1,39}", "ValidationException")


@hooks.before("kinesis", "GetRecords")
def _check_iterator(call: Call) -> None:
    """An iterator that points at expired records is moved past them. moto keeps them for ever."""
    if targets.stream_of(call.params["ShardIterator"]) is None:
        raise AwsError("InvalidArgumentException", "Invalid ShardIterator.")
    name, id, last = decompose_shard_iterator(call.params["ShardIterator"])
    stream = call.account.backend(KinesisBackend, call.region).streams.get(name)
    if stream and (shard := stream.shards.get(id)) and (expired := _expired(call.account, stream, shard)):
        call.params["ShardIterator"] = compose_shard_iterator(name, shard, max(int(last), len(expired)))


patches.silence(KinesisBackend, "_send_stream_metrics", reason="We own metrics, and record more of them.")


@hooks.after("kinesis", "PutRecord", "PutRecords")
def _count_puts(call: Call, result: Json) -> None:
    params, operation = call.params, call.operation.name
    stream = {"StreamName": params.get("StreamName") or params["StreamARN"].rpartition("/")[2]}
    record = partial(cloudwatch.record, call.account, call.region, "AWS/Kinesis", stream)
    outcomes = list(zip(params.get("Records", [params]), result.get("Records", [result]), strict=False))
    sizes = [
        len(each["Data"]) + len(each["PartitionKey"]) for each, how in outcomes if "ErrorCode" not in how
    ]
    record("IncomingBytes", sum(sizes), "Bytes")
    record("IncomingRecords", len(sizes))
    record(f"{operation}.Bytes", sum(sizes), "Bytes")
    record(f"{operation}.Success", int(bool(sizes)))
    if operation == "PutRecords":
        record("PutRecords.TotalRecords", len(outcomes))
        record("PutRecords.SuccessfulRecords", len(sizes))


@hooks.after("kinesis", "GetRecords")
def _count_get(call: Call, result: Json) -> None:
    name, shard, _ = decompose_shard_iterator(call.params["ShardIterator"])
    records = call.account.backend(KinesisBackend, call.region).streams[name].shards[shard].records
    count_read(
        call.account, call.region, name, [records[int(each["SequenceNumber"])] for each in result["Records"]]
    )


def count_read(account: Account, region: str, stream: str, records: Sequence[Any]) -> None:
    """One GetRecords, whether a call's or a poller's."""
    record = partial(cloudwatch.record, account, region, "AWS/Kinesis", {"StreamName": stream})
    age = account.now - records[-1].created_at.replace(tzinfo=UTC).timestamp() if records else 0
    record("GetRecords.Records", len(records))
    record("GetRecords.Bytes", sum(len(each.data) for each in records), "Bytes")
    record("GetRecords.IteratorAgeMilliseconds", 1000 * age, "Milliseconds")
    record("GetRecords.Success")


def _expired(account: Account, stream: Any, shard: Any) -> list[Any]:
    return list(takewhile(lambda each: _expiry(stream, each) <= account.now, shard.records.values()))


def _expiry(stream: Any, record: Any) -> float:
    created: datetime = record.created_at.replace(tzinfo=UTC)
    return float(getattr(record, "expired", 0) or created.timestamp() + 3600 * stream.retention_period_hours)


@hooks.before("kinesis", "IncreaseStreamRetentionPeriod")
def _bring_nothing_back(call: Call) -> None:
    name = call.params.get("StreamName") or call.params.get("StreamARN", "").rpartition("/")[2]
    stream = call.account.backend(KinesisBackend, call.region).streams.get(name)
    for shard in stream.shards.values() if stream else ():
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
        id, lifetimes = (
            node_id("kinesis", name, backend.region_name),
            {"": 3600 * stream.retention_period_hours},
        )
        yield Store(id, records, partial(_record, stream, records), lifetimes)


def _record(stream: Any, records: dict[Any, Any], place: Any) -> list[StoredItem]:
    record = records[place]
    return [StoredItem(as_bytes(record.data), _expiry(stream, record), getattr(record, "key", None))]


@patches.override(KinesisBackend, "update_shard_count")
def _at_most_double_or_half(
    original: Any, self: Any, stream_arn: str, stream_name: str, target_shard_count: int
) -> Any:
    """AWS at most doubles or halves a stream's shards in one call; moto takes any count."""
    shards = sum(each.is_open for each in self.describe_stream(stream_arn, stream_name).shards.values())
    require_range(
        "TargetShardCount", target_shard_count, (shards + 1) // 2, shards * 2, "InvalidArgumentException"
    )
    return original(self, stream_arn, stream_name, target_shard_count)


@patches.override(KinesisBackend, "delete_stream")
def _drop_policy(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
    """moto would hand the stream's policy on to the next stream of that name."""
    stream = original(self, *args, **kwargs)
    self.resource_policies.pop(stream.arn, None)
    return stream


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
    record.key = self.key_id if self.encryption_type == "KMS" else None  # which it keeps
    return result
