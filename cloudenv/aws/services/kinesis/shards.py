"""Shards. A split or a merge closes them: they keep their records, and their children take the new ones."""

import hashlib
from collections import OrderedDict
from typing import Any

from moto.kinesis.models import KinesisBackend, Stream
from moto.kinesis.utils import decompose_shard_iterator

from cloudenv.aws.account import Account, Call
from cloudenv.aws.constraints import require_range
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid, invalid_argument
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.models import Json
from cloudenv.resources.messaging import KinesisStream

hooks = Hooks()
patches = Patches()

_WORK_TO_RESHARD = 1000  # one UpdateShardCount can split or merge hundreds of shards
_PLACES = 10**30


def sequence_number(shard: str, place: int | str) -> str:
    """AWS's have 56 digits, and tell their shard. moto's are the place in the shard, from 1."""
    return str(49 * 10**54 + int(shard.rpartition("-")[2]) * _PLACES + int(place))


def open_shards(stream: Any) -> int:
    return sum(each.is_open for each in stream.shards.values())


def stream_of(call: Call) -> Any:
    """The one that the call names, by its name, its ARN or a consumer's."""
    params = call.params
    given = params.get("StreamARN") or params.get("ResourceARN") or params.get("ConsumerARN", "")
    name = params.get("StreamName") or given.partition("/")[2].partition("/")[0]
    stream = call.backend(KinesisBackend).streams.get(name)
    if stream is None or given.partition("/consumer/")[0] not in ("", stream.arn):
        message = f"Stream {name} under account {ACCOUNT_ID} not found."
        raise AwsError("ResourceNotFoundException", message)
    return stream


@patches.override(Stream, "get_shard_for_key")
def _open_shard_for(_: Any, self: Any, partition_key: str, explicit_hash_key: str | None) -> Any:
    """moto goes on writing to a closed shard, and finds none for the last key of a range."""
    key = int(
        explicit_hash_key
        or int.from_bytes(hashlib.md5(partition_key.encode(), usedforsecurity=False).digest())
    )
    for shard in self.shards.values():
        if shard.is_open and shard.starting_hash <= key <= shard.ending_hash:
            return shard
    raise invalid_argument("ExplicitHashKey must be below 2^128.")


@patches.override(Stream, "split_shard", "merge_shards")
def _leave_the_records(original: Any, self: Any, *args: str) -> None:
    """moto would put the records of the shards that it closes a second time."""
    charge(_WORK_TO_RESHARD)
    held = {id: self.shards[id].records for id in args if id in self.shards}
    for id in held:
        self.shards[id].records = OrderedDict()
    original(self, *args)
    for id, records in held.items():
        self.shards[id].records = records
    self.shard_count = open_shards(self)


@patches.override(KinesisBackend, "update_shard_count")
def _at_most_double_or_half(
    original: Any, self: Any, stream_arn: str, stream_name: str, target_shard_count: int
) -> Any:
    """AWS at most doubles or halves a stream's shards in one call; moto takes any count."""
    shards = open_shards(self.describe_stream(stream_arn, stream_name))
    require_range(
        "TargetShardCount", target_shard_count, (shards + 1) // 2, shards * 2, "InvalidArgumentException"
    )
    return original(self, stream_arn, stream_name, target_shard_count)


@hooks.before("kinesis", "SplitShard", "MergeShards")
def _check_resharding(call: Call) -> None:
    params, stream = call.params, stream_of(call)
    if stream.stream_mode.get("StreamMode") == "ON_DEMAND":
        raise invalid("An on-demand stream manages its own shards.")
    if not params.get("NewStartingHashKey", "0").isdecimal():
        raise invalid("NewStartingHashKey must be a number.")
    names = "ShardToMerge", "AdjacentShardToMerge"
    pair = [stream.shards.get(params.get(name)) for name in names]
    if all(pair):
        if not all(each.is_open for each in pair):
            raise invalid_argument("A shard that was merged or split cannot be merged again.")
        low, high = sorted(pair, key=lambda each: each.starting_hash)  # moto takes them only in this order
        params.update(zip(names, (low.shard_id, high.shard_id), strict=True))


@hooks.before("kinesis", "GetShardIterator")
def _check_position(call: Call) -> None:
    params, stream = call.params, stream_of(call)
    params["StreamName"] = stream.stream_name  # moto writes it into the iterator
    kind, given = params["ShardIteratorType"], params.get("StartingSequenceNumber")
    if kind == "AT_TIMESTAMP" and "Timestamp" not in params:
        raise invalid_argument("AT_TIMESTAMP needs a Timestamp.")
    if kind.endswith("SEQUENCE_NUMBER") and (shard := stream.shards.get(params["ShardId"])):
        is_number = given and given.isdecimal() and len(given) < 130
        place = int(given or 0) - int(sequence_number(shard.shard_id, 0)) if is_number else -1
        if not 0 <= place <= len(shard.records):
            raise invalid_argument(f"{kind} needs a StartingSequenceNumber that came from {shard.shard_id}.")
        params["StartingSequenceNumber"] = str(place)


@hooks.after("kinesis", "PutRecord", "PutRecords")
def _number_puts(call: Call, result: Json) -> None:
    for each in result.get("Records", [result]):
        each["SequenceNumber"] = sequence_number(each["ShardId"], each["SequenceNumber"])
    if stream_of(call).encryption_type == "KMS":
        result["EncryptionType"] = "KMS"


@hooks.after("kinesis", "GetRecords")
def _number_records(call: Call, result: Json) -> None:
    """A closed shard ends by naming its children."""
    name, id, _ = decompose_shard_iterator(call.params["ShardIterator"])
    shards = call.backend(KinesisBackend).streams[name].shards
    for each in result["Records"]:
        if shards[id].records[int(each["SequenceNumber"])].key:
            each["EncryptionType"] = "KMS"
        each["SequenceNumber"] = sequence_number(id, each["SequenceNumber"])
    read = int(decompose_shard_iterator(result["NextShardIterator"])[2])
    if not shards[id].is_open and read >= len(shards[id].records):
        del result["NextShardIterator"]
        result["ChildShards"] = [
            {
                "ShardId": each.shard_id,
                "ParentShards": parents_of(each),
                "HashKeyRange": each.to_json()["HashKeyRange"],
            }
            for each in shards.values()
            if id in parents_of(each)
        ]


def parents_of(shard: Any) -> list[str]:
    return [each for each in (shard.parent, shard.adjacent_parent) if each]


def shard_parents(account: Account, stream: KinesisStream) -> dict[str, list[str]]:
    shards = account.backend(KinesisBackend, stream.region).streams[stream.name].shards
    return {id: parents_of(shard) for id, shard in shards.items() if shard.parent}


@hooks.after("kinesis", "DescribeStream", "ListShards")
def _number_shards(call: Call, result: Json) -> None:
    holder, chosen = result.get("StreamDescription", result), call.params.get("ShardFilter", {})
    after = chosen.get("ShardId") or call.params.get("ExclusiveStartShardId", "")
    shards, holder["Shards"] = holder["Shards"], []
    for each in shards:
        id, numbers = each["ShardId"], each["SequenceNumberRange"]
        numbers["StartingSequenceNumber"] = 0
        numbers.update({name: sequence_number(id, place) for name, place in numbers.items()})
        is_closed = "EndingSequenceNumber" in numbers
        left_out = {"AT_LATEST": is_closed, "AT_TRIM_HORIZON": "ParentShardId" in each}
        if id > after and not left_out.get(chosen.get("Type")):
            holder["Shards"].append(each)
    if holder is not result:
        holder["StreamModeDetails"] = dict(stream_of(call).stream_mode)
