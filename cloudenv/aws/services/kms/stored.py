"""Finds the key that a call names, and keeps what moto has no place for: each version of its material."""

import hashlib
from dataclasses import dataclass
from typing import Any

from moto.kms.models import KmsBackend
from moto.kms.utils import RESERVED_ALIASES, KeySpec

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date, as_seconds
from cloudenv.aws.errors import AwsError, unsupported
from cloudenv.aws.names import arn
from cloudenv.models import Json

SYMMETRIC = "SYMMETRIC_DEFAULT"
_AWS_ALIASES = {*RESERVED_ALIASES, "alias/aws/kinesis", "alias/aws/sns", "alias/aws/sqs"}


@dataclass
class Material:
    id: str
    secret: bytes | None  # None once imported material is deleted
    rotated_at: float | None = None
    rotation: str | None = None  # ON_DEMAND or AUTOMATIC
    description: str | None = None


@dataclass
class Ring:
    materials: list[Material]  # the last is the current one
    waiting: Material | None = None  # imported, for the next rotation
    period_days: int = 365
    next_rotation: float = 0


def new_material(key: Any, secret: bytes) -> Material:
    return Material(hashlib.sha256(key.id.encode() + secret).hexdigest(), secret)


def ring_of(key: Any) -> Ring:
    """A key that was never rotated or imported into has none stored, so whoever changes it sets `key.ring`."""
    first = [] if key.origin == "EXTERNAL" else [new_material(key, key.key_material)]
    return getattr(key, "ring", None) or Ring(first)


def has_material(key: Any) -> bool:
    materials = ring_of(key).materials
    return bool(materials) and all(each.secret for each in materials)


def set_state(key: Any, state: str) -> None:
    key.key_state, key.enabled = state, state == "Enabled"


def backend_of(call: Call) -> Any:
    return call.backend(KmsBackend)


def find(call: Call, name: str | None = None) -> Any:
    """Takes a key's id, alias or ARN, and by default the call's KeyId."""
    name, backend = name or call.params["KeyId"], backend_of(call)
    short = name.removeprefix(arn("kms", "key/", call.region)).removeprefix(arn("kms", "", call.region))
    if short in _AWS_ALIASES and not backend.alias_exists(short):  # AWS makes its key when it is first named
        made = backend.create_key(None, "ENCRYPT_DECRYPT", SYMMETRIC, "Default key", None)
        backend.create_alias(made.id, short)
        call.account.mark_changed(KmsBackend, call.region)
    key = backend.keys.get(backend.get_key_id_from_alias(short) if short.startswith("alias/") else short)
    if key is None:
        raise AwsError("NotFoundException", f"Key '{name}' does not exist in {call.region}.")
    return key


def require_enabled(key: Any) -> None:
    if key.key_state == "Disabled":
        raise AwsError("DisabledException", f"{key.arn} is disabled.")
    if key.key_state != "Enabled":
        raise wrong_state(key)


def wrong_state(key: Any) -> AwsError:
    state = key.key_state.lower().replace("pending", "pending ").replace("replica", "replica ")
    return AwsError("KMSInvalidStateException", f"{key.arn} is {state}.")


def is_aws_managed(key: Any) -> bool:
    return any(alias.startswith("alias/aws/") for alias in key.aliases)


def is_replica(key: Any) -> bool:
    return bool(key.multi_region and key.multi_region_configuration["PrimaryKey"]["Arn"] != key.arn)


def relatives(account: Account, key: Any) -> list[Any]:
    """The same multi-region key in the other regions."""
    if not key.multi_region:
        return []
    places = key.multi_region_configuration["PrimaryKey"], *key.multi_region_configuration["ReplicaKeys"]
    regions = (each["Region"] for each in places if each["Region"] != key.region)
    return [account.backend(KmsBackend, region).keys[key.id] for region in regions]


def algorithms(key: Any) -> Json:
    """Those that the key takes, under the name that its metadata gives them."""
    return {
        "ENCRYPT_DECRYPT": {"EncryptionAlgorithms": key.encryption_algorithms},
        "SIGN_VERIFY": {"SigningAlgorithms": key.signing_algorithms},
        "GENERATE_VERIFY_MAC": {"MacAlgorithms": key.mac_algorithms},
        "KEY_AGREEMENT": {"KeyAgreementAlgorithms": ["ECDH"]},
    }[key.key_usage]


def require_algorithm(key: Any, kind: str, algorithm: str) -> None:
    if algorithm not in algorithms(key).get(f"{kind}Algorithms", ()):
        message = f"{key.arn} is a {key.key_spec} key for {key.key_usage}, and cannot do {algorithm}."
        raise AwsError("InvalidKeyUsageException", message)


def metadata(key: Any) -> Json:
    found: Json = {
        "AWSAccountId": key.account_id,
        "KeyId": key.id,
        "Arn": key.arn,
        "CreationDate": as_date(as_seconds(key.creation_date)),
        "Enabled": key.enabled,
        "Description": key.description,
        "KeyUsage": key.key_usage,
        "KeyState": key.key_state,
        "Origin": key.origin,
        "KeyManager": "AWS" if is_aws_managed(key) else "CUSTOMER",
        "CustomerMasterKeySpec": key.key_spec,
        "KeySpec": key.key_spec,
        **algorithms(key),
        "MultiRegion": bool(key.multi_region),
    }
    if key.multi_region:
        found["MultiRegionConfiguration"] = {
            "MultiRegionKeyType": "REPLICA" if is_replica(key) else "PRIMARY",
            "PrimaryKey": dict(key.multi_region_configuration["PrimaryKey"]),
            "ReplicaKeys": [dict(each) for each in key.multi_region_configuration["ReplicaKeys"]],
        }
    if key.key_state == "PendingDeletion":
        found["DeletionDate"] = as_date(as_seconds(key.deletion_date))
    if key.key_state == "PendingReplicaDeletion":
        found["PendingDeletionWindowInDays"] = key.waiting_days
    if key.origin == "EXTERNAL" and has_material(key):
        found["ExpirationModel"] = "KEY_MATERIAL_DOES_NOT_EXPIRE"
    if key.key_spec == SYMMETRIC and (materials := ring_of(key).materials):
        found["CurrentKeyMaterialId"] = materials[-1].id
    return found


def unsuited(key: Any, why: str) -> AwsError:
    return AwsError("UnsupportedOperationException", f"{key.arn} {why}.")


def require_known_spec(spec: str) -> None:
    if spec not in KeySpec.key_specs() or spec == "SM2":
        raise unsupported(f"The key spec {spec}")
