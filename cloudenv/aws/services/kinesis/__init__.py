"""Streams."""

from collections.abc import Iterator
from typing import Any

from moto.kinesis.models import KinesisBackend

from cloudenv.aws import policies, references
from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.errors import AwsError, invalid_argument
from cloudenv.aws.fields import retagged
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import regional
from cloudenv.aws.services.kinesis.consumers import consumer_of
from cloudenv.aws.services.kinesis.metrics import count_read
from cloudenv.aws.services.kinesis.records import arrival_of, as_event, stream_records
from cloudenv.aws.services.kinesis.shards import open_shards, shard_parents, stream_of
from cloudenv.models import Json
from cloudenv.resources.messaging import KinesisStream, KinesisStreamConfig
from cloudenv.resources.resource import document

hooks = Hooks()
patches = Patches()

__all__ = ["arrival_of", "as_event", "count_read", "shard_parents", "stream_records"]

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
        shards = open_shards(stream)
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
        yield regional("kinesis", name, stream.arn, region, config, monthly_cost=cost)


@hooks.before("kinesis", "PutResourcePolicy")
def _check_policy(call: Call) -> None:
    policies.for_resource(call, call.params["Policy"], "InvalidArgumentException", 20_480)


@hooks.before("kinesis", "CreateStream")
def _default_to_on_demand(call: Call) -> None:
    if "ShardCount" not in call.params:
        mode = call.params.setdefault("StreamModeDetails", {"StreamMode": "ON_DEMAND"})
        if mode["StreamMode"] != "ON_DEMAND":
            raise invalid_argument("A provisioned stream needs a ShardCount.")


@hooks.before_every("kinesis")
def _require_stream(call: Call) -> None:
    params, members = call.params, getattr(call.operation.model.input_shape, "members", {})
    name = params.get("StreamARN") or params.get("ResourceARN")
    if name and call.account.inventory.at(name.partition("/consumer/")[0]) is None:
        raise AwsError("ResourceNotFoundException", f"Stream {name} not found.")
    if {"StreamName", "StreamARN"} <= members.keys() and not params.keys() & {"StreamName", "StreamARN"}:
        raise invalid_argument("Give a StreamName or a StreamARN.")


@hooks.instead("kinesis", "TagResource", "UntagResource", "ListTagsForResource")
def _tags(call: Call) -> Json:
    holder = consumer_of(call) if "/consumer/" in call.params["ResourceARN"] else stream_of(call)
    tags = holder.tags = retagged(holder.tags, call.params)
    listed = [{"Key": name, "Value": value} for name, value in sorted(tags.items())]
    return {"Tags": listed} if call.operation.name == "ListTagsForResource" else {}


@hooks.after("kinesis", "DescribeStreamSummary")
def _show_the_largest_record(call: Call, result: Json) -> None:
    result["StreamDescriptionSummary"]["MaxRecordSizeInKiB"] = 1024


@hooks.before("kinesis", "StartStreamEncryption")
def _check_key(call: Call) -> None:
    references.require_key(call, call.params["KeyId"], "KMS{}Exception")


@patches.override(KinesisBackend, "delete_stream")
def _drop_policy(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
    """moto would hand the stream's policy on to the next stream of that name."""
    stream = original(self, *args, **kwargs)
    self.resource_policies.pop(stream.arn, None)
    return stream
