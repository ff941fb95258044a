"""Multi-region keys. A replica shares its primary's material, and has a policy, aliases and grants of its own."""

from copy import copy, deepcopy
from typing import Any

from moto.kms import models

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn
from cloudenv.aws.services.kms import stored
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()


@patches.override(models, "generate_key_id")
def _without_hyphens(original: Any, multi_region: bool = False) -> str:
    """AWS's id for a multi-region key is as long as any other, and moto's does not fit in a ciphertext."""
    id: str = original()
    return f"mrk-{id.replace('-', '')}" if multi_region else id


@hooks.instead("kms", "ReplicateKey")
def _replicate(call: Call) -> Json:
    params, primary, region = call.params, stored.find(call), call.params["ReplicaRegion"]
    if not primary.multi_region or stored.is_replica(primary):
        raise stored.unsuited(primary, "is not a multi-region primary key")
    if region not in catalog.regions() or region == call.region:
        raise invalid(f"{region} is not another region of this partition.")
    backend = call.account.backend(models.KmsBackend, region)
    if primary.id in backend.keys:
        raise AwsError("AlreadyExistsException", f"{primary.id} has a replica in {region} already.")
    replica_arn = arn("kms", f"key/{primary.id}", region)
    for each in (*stored.relatives(call.account, primary), primary):
        each.multi_region_configuration["ReplicaKeys"].append({"Arn": replica_arn, "Region": region})
    replica = backend.keys[primary.id] = copy(primary)
    vars(replica).update(
        arn=replica_arn,
        region=region,
        creation_date=as_date(call.account.now),
        description=params.get("Description", ""),
        policy=params.get("Policy") or primary.generate_default_policy(),
        multi_region_configuration=deepcopy(primary.multi_region_configuration),
        ring=deepcopy(stored.ring_of(primary)),
        aliases={},
        grants={},
        timer=0,
    )
    tags = params.get("Tags", [])
    backend.tagger.tag_resource(replica.id, tags)
    return {
        "ReplicaKeyMetadata": stored.metadata(replica) | {"KeyState": "Creating", "Enabled": False},
        "ReplicaPolicy": replica.policy,
        **({"ReplicaTags": tags} if tags else {}),
    }
