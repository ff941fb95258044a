"""A secret's copies in other regions."""

from moto.secretsmanager.models import ReplicaSecret

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.errors import invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.secretsmanager import stored
from cloudenv.models import Json

hooks = Hooks()


@hooks.before(
    "secretsmanager",
    "GetSecretValue",
    "BatchGetSecretValue",
    "DescribeSecret",
    "ListSecrets",
    "ListSecretVersionIds",
)
def _find_the_primaries_again(call: Call) -> None:
    """A replica holds its primary, which a snapshot turns into a stale copy."""
    for each in stored.secrets_of(call).values():
        if isinstance(each, ReplicaSecret):
            each.source = stored.secrets_of(call, each.source.region).get(each.source.arn) or each.source


@hooks.before("secretsmanager", "CreateSecret", "ReplicateSecretToRegions")
def _check_regions(call: Call) -> None:
    replicas = stored.primary(call).replicas if "SecretId" in call.params else ()
    taken = [call.region, *(each.region for each in replicas)]
    for each in call.params.get("AddReplicaRegions", ()):
        if (region := each.get("Region")) not in catalog.regions() or region in taken:
            raise invalid_parameter("Invalid replica region.")
        taken.append(region)


@hooks.after("secretsmanager", "ReplicateSecretToRegions", "RemoveRegionsFromReplication")
def _give_the_arn(call: Call, result: Json) -> None:
    result["ARN"] = stored.find(call).arn
