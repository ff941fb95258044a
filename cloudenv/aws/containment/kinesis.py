"""Shard counts, and the records that resharding copies."""

from moto.kinesis.models import Shard, Stream

from cloudenv.aws.emulator.meter import metered
from cloudenv.aws.errors import AwsError
from cloudenv.aws.rules import Call, before

_MAX_SHARDS = 500  # AWS's default quota


@before("kinesis", "CreateStream", "UpdateShardCount")
def _bound_shards(call: Call) -> None:
    if (call.params.get("ShardCount") or call.params.get("TargetShardCount", 0)) > _MAX_SHARDS:
        raise AwsError(
            "LimitExceededException", f"This request would exceed the limit of {_MAX_SHARDS} shards."
        )


metered(Shard, "put_record", work=20)
metered(Stream, "split_shard", "merge_shards", work=1000)
