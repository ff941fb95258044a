"""A resource that is settling after a resize refuses changes, in the words that its service uses."""

from collections.abc import Collection

from cloudenv.aws.catalog import Effect, Operation
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import node_id
from cloudenv.models import Json

# By service: each parameter that names a resource, the kind of node, and the error.
_PARAMETERS = {
    "ec2": (
        ("InstanceId", "ec2", "IncorrectInstanceState"),
        ("InstanceIds", "ec2", "IncorrectInstanceState"),
        ("VolumeId", "volume", "IncorrectModificationState"),
    ),
    "rds": (("DBInstanceIdentifier", "rds", "InvalidDBInstanceState"),),
    "elasticache": (("CacheClusterId", "elasticache", "InvalidCacheClusterState"),),
    "kinesis": (
        ("StreamName", "kinesis", "ResourceInUseException"),
        ("StreamARN", "kinesis", "ResourceInUseException"),
    ),
    "dynamodb": (("TableName", "dynamodb", "ResourceInUseException"),),
}


def refuse_if_settling(settling: Collection[str], operation: Operation, payload: Json, region: str) -> None:
    """`settling` holds node ids."""
    if not settling or operation.effect is not Effect.CHANGE:
        return
    for parameter, kind, code in _PARAMETERS.get(operation.service, ()):
        given = payload.get(parameter, [])
        for value in given if isinstance(given, list) else [given]:
            name = str(value).rpartition("/")[2]
            # RDS and ElastiCache take their identifiers in any letter case.
            if node_id(kind, name.lower() if kind in ("rds", "elasticache") else name, region) in settling:
                raise AwsError(code, f"{name} is still settling after its resize, and cannot be changed yet.")
