"""What puts and reads add to a stream's metrics."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from moto.kinesis.models import KinesisBackend
from moto.kinesis.utils import decompose_shard_iterator

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_seconds
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services import cloudwatch
from cloudenv.aws.services.kinesis.shards import stream_of
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

patches.silence(KinesisBackend, "_send_stream_metrics", reason="We own metrics, and record more of them.")


@hooks.after("kinesis", "PutRecord", "PutRecords")
def _count_puts(call: Call, result: Json) -> None:
    params, operation = call.params, call.operation.name
    stream = {"StreamName": stream_of(call).stream_name}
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
    records = call.backend(KinesisBackend).streams[name].shards[shard].records
    count_read(
        call.account, call.region, name, [records[int(each["SequenceNumber"])] for each in result["Records"]]
    )


def count_read(account: Account, region: str, stream: str, records: Sequence[Any]) -> None:
    """One GetRecords, whether a call's or a poller's."""
    record = partial(cloudwatch.record, account, region, "AWS/Kinesis", {"StreamName": stream})
    age = account.now - as_seconds(records[-1].created_at) if records else 0
    record("GetRecords.Records", len(records))
    record("GetRecords.Bytes", sum(len(each.data) for each in records), "Bytes")
    record("GetRecords.IteratorAgeMilliseconds", 1000 * age, "Milliseconds")
    record("GetRecords.Success")
