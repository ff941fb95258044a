"""Shard counts, and the work of putting records."""

from moto.kinesis.models import Shard

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks

hooks = Hooks()
patches = Patches()

_MAX_SHARDS = 500  # AWS's default quota


@hooks.before("kinesis", "CreateStream", "UpdateShardCount")
def _bound_shards(call: Call) -> None:
    if (call.params.get("ShardCount") or call.params.get("TargetShardCount", 0)) > _MAX_SHARDS:
        raise AwsError(
            "LimitExceededException", f"This request would exceed the limit of {_MAX_SHARDS} shards."
        )


patches.metered(Shard, "put_record", work=20, reason="One call can put hundreds of records.")
