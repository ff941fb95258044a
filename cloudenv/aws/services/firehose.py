"""Delivery streams."""

from collections.abc import Iterator
from typing import Any

from moto.firehose.models import FirehoseBackend
from moto.moto_api._internal import mock_random

from cloudenv.aws import outbox
from cloudenv.aws.account import Account
from cloudenv.aws.emulator.world import override
from cloudenv.aws.inventory import Resource
from cloudenv.aws.names import node_id
from cloudenv.aws.rules import Call, after
from cloudenv.aws.services import reads
from cloudenv.models import Json


@reads(FirehoseBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for name, stream in backend.delivery_streams.items():
        destination = stream.destinations[0].get("ExtendedS3") or stream.destinations[0].get("S3") or {}
        config = {
            "bucket": destination.get("BucketARN"),
            "role": destination.get("RoleARN"),
            "prefix": destination.get("Prefix", ""),
            "version": stream.version_id,
        }
        yield Resource(
            node_id("firehose", name, region), "firehose", name, stream.delivery_stream_arn, region, config
        )


@override(FirehoseBackend, "put_s3_records", "put_http_records")
def _accept_only(original: Any, self: Any, *args: Any) -> list[Json]:
    return [{"RecordId": str(mock_random.uuid4())} for _ in args[-1]]


@after("firehose", "PutRecord", "PutRecordBatch")
def _emit(call: Call, result: Json) -> None:
    records = call.params.get("Records") or [call.params["Record"]]
    if stream := call.resource("firehose", call.params["DeliveryStreamName"]):
        outbox.emit(
            stream.arn, {"id": call.account.new_id(), "data": b"".join(record["Data"] for record in records)}
        )
