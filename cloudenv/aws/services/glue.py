"""The Data Catalog and the schema registry."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks

hooks = Hooks()


@hooks.before("glue", "PutSchemaVersionMetadata")
def _require_a_pair(call: Call) -> None:
    if not call.params["MetadataKeyValue"].keys() >= {"MetadataKey", "MetadataValue"}:
        raise AwsError("InvalidInputException", "MetadataKeyValue needs a MetadataKey and a MetadataValue.")
