"""Keys."""

from collections.abc import Iterator
from typing import Any

from moto.kms import models

from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.errors import invalid, unsupported
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn
from cloudenv.aws.services.kms import stored
from cloudenv.aws.services.kms.grants import statements_of
from cloudenv.aws.settings import compact
from cloudenv.models import Json
from cloudenv.resources.resource import Resource, document
from cloudenv.resources.security import KmsKey, KmsKeyConfig

hooks = Hooks()
patches = Patches()

_USAGES = {  # by the start of a key's spec
    "SYMMETRIC": ("ENCRYPT_DECRYPT",),
    "HMAC": ("GENERATE_VERIFY_MAC",),
    "RSA": ("ENCRYPT_DECRYPT", "SIGN_VERIFY"),
    "ECC_NIST": ("SIGN_VERIFY", "KEY_AGREEMENT"),
    "ECC_SECG": ("SIGN_VERIFY",),
}

_KEYS = BackendEntries(hooks, models.KmsBackend, "keys", "kms", key=lambda key: key.arn.rpartition("/")[2])
_KEYS.changed_by(
    "kms",
    "CreateKey ScheduleKeyDeletion CancelKeyDeletion EnableKey DisableKey PutKeyPolicy TagResource "
    "UntagResource UpdateKeyDescription EnableKeyRotation DisableKeyRotation CreateGrant CreateAlias",
    field("KeyId", "TargetKeyId"),
)


@_KEYS.reads
def _read(account: Account, backend: Any, keys: Any) -> Iterator[KmsKey]:
    region = backend.region_name
    for id, key in keys.items():
        aws_managed = stored.is_aws_managed(key)
        config: KmsKeyConfig = {
            "policy": document(key.policy),
            "state": key.key_state.replace("Replica", ""),  # PendingReplicaDeletion counts as PendingDeletion
            "aliases": list(key.aliases),
            "aws_managed": aws_managed,
            "shared_with": sorted({grant.grantee_principal for grant in key.grants.values()}),
            "grants": [each for grant in key.grants.values() for each in statements_of(grant)],
            "tags": backend.tagger.get_tag_dict_for_resource(id),
            "settings": compact(
                rotates=key.key_rotation_status, grants=len(key.grants), description=key.description
            ),
        }
        name = next(iter(key.aliases), id).removeprefix("alias/")
        aliases = tuple(arn("kms", alias, region) for alias in key.aliases)
        node = f"kms:{id}@{region}" if key.multi_region else f"kms:{id}"
        yield Resource(node, "kms", name, key.arn, region, config, aliases=aliases, listed=not aws_managed)


@hooks.before("kms", "CreateKey")
def _check_kind(call: Call) -> None:
    params = call.params
    if {"KeySpec", "CustomerMasterKeySpec"} <= params.keys():
        raise invalid("Give KeySpec or CustomerMasterKeySpec, not both.")
    spec = params.get("KeySpec") or params.get("CustomerMasterKeySpec", stored.SYMMETRIC)
    stored.require_known_spec(spec)
    if spec == stored.SYMMETRIC:
        params.setdefault("KeyUsage", "ENCRYPT_DECRYPT")
    usages = next(each for start, each in _USAGES.items() if spec.startswith(start))
    if params.get("KeyUsage") not in usages:
        raise invalid(f"The KeyUsage of a {spec} key must be {' or '.join(usages)}.")
    if (origin := params.get("Origin", "AWS_KMS")) not in ("AWS_KMS", "EXTERNAL"):
        raise invalid(f"The origin {origin} needs a custom key store.")
    if origin == "EXTERNAL" and params.get("MultiRegion"):
        raise unsupported("A multi-region key with imported material")


@hooks.after("kms", "CreateKey")
def _describe_the_new_key(call: Call, result: Json) -> None:
    key = stored.find(call, result["KeyMetadata"]["KeyId"])
    if key.origin == "EXTERNAL":
        stored.set_state(key, "PendingImport")
    result["KeyMetadata"] = stored.metadata(key)


@hooks.instead("kms", "DescribeKey")
def _describe(call: Call) -> Json:
    return {"KeyMetadata": stored.metadata(stored.find(call))}


@hooks.after("kms", "GetKeyPolicy")
def _name_the_policy(call: Call, result: Json) -> None:
    result["PolicyName"] = "default"


@patches.override(models, "generate_private_key")
def _only_for_asymmetric_keys(original: Any, key_spec: str) -> Any:
    """moto makes an RSA key, slowly, even for a symmetric key that will never use it."""
    return None if key_spec == stored.SYMMETRIC or key_spec.startswith("HMAC") else original(key_spec)
