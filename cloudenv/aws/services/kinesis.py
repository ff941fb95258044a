"""Streams."""

import base64
from collections.abc import Iterator
from typing import Any

from moto.kinesis.models import KinesisBackend, Stream

from cloudenv.aws import outbox, policies
from cloudenv.aws.account import Account
from cloudenv.aws.emulator.world import override
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import node_id
from cloudenv.aws.rules import Call, before
from cloudenv.aws.services import reads
from cloudenv.models import Json


@reads(KinesisBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for name, stream in backend.streams.items():
        shards = sum(shard.is_open for shard in stream.shards.values())
        on_demand = stream.stream_mode.get("StreamMode") == "ON_DEMAND"
        config = {
            "policy": document(backend.resource_policies.get(stream.arn)),
            "key": stream.key_id if stream.encryption_type == "KMS" else None,
            "shards": shards,
            "on_demand": on_demand,
            "retention_hours": stream.retention_period_hours,
            "tags": stream.tags,
        }
        cost = account.prices.stream(region, shards, on_demand)
        yield Resource(node_id("kinesis", name, region), "kinesis", name, stream.arn, region, config, cost)


def stream_records(account: Account, stream: Resource) -> dict[str, list[Any]]:
    """The stream's records by shard. `as_event` turns one into what a function receives."""
    shards = account.backend(KinesisBackend, stream.region).streams[stream.name].shards
    return {id: list(shard.records.values()) for id, shard in shards.items()}


def as_event(record: Any) -> Json:
    body = {
        "partitionKey": record.partition_key,
        "sequenceNumber": str(record.sequence_number),
        "data": base64.b64encode(record.data).decode(),
    }
    return {"eventSource": "aws:kinesis", "eventName": "aws:kinesis:record", "kinesis": body}


@before("kinesis", "PutResourcePolicy")
def _check_policy(call: Call) -> None:
    policies.for_resource(call, call.params["Policy"], "InvalidArgumentException", 20_480)


@override(Stream, "put_record")
def _emit(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
    result = original(self, *args, **kwargs)
    outbox.emit(self.arn, {})
    return result
