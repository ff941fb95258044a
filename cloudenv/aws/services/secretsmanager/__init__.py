"""Secrets."""

from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Any

from moto.secretsmanager.models import FakeSecret, SecretsManagerBackend

from cloudenv.aws import policies, references
from cloudenv.aws.account import Account, Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.key_use import require_use
from cloudenv.aws.names import arn, node_id
from cloudenv.aws.services.secretsmanager import stored
from cloudenv.aws.settings import compact
from cloudenv.aws.stores import Store, StoredItem, as_bytes
from cloudenv.aws.timers import set_timer
from cloudenv.models import Json
from cloudenv.resources.kinds import AnyResource
from cloudenv.resources.resource import Resource, digest_of, document
from cloudenv.resources.stores import Secret, SecretConfig

hooks = Hooks()

_END = "secretsmanager deletion"
_TOO_OPEN = "The resource policy grants a wide range of principals access."

_SECRETS = BackendEntries(hooks, SecretsManagerBackend, "secrets", "secretsmanager")
_SECRETS.changed_by(
    "secretsmanager",
    "CreateSecret DeleteSecret RestoreSecret UpdateSecret PutSecretValue TagResource UntagResource "
    "PutResourcePolicy DeleteResourcePolicy",
    field("Name", "SecretId"),
)


@_SECRETS.reads
def _read(account: Account, backend: Any, secrets: Any) -> Iterator[Secret]:
    region = backend.region_name
    for secret in secrets.values():
        if isinstance(secret, FakeSecret):
            config: SecretConfig = {
                "policy": document(secret.policy),
                "key": secret.kms_key_id,
                "marked_for_deletion": secret.deleted_date is not None,
                "version": secret.default_version_id,
                "tags": {tag["Key"]: tag.get("Value", "") for tag in secret.tags or ()},
                "settings": compact(
                    description=secret.description,
                    rotates=secret.rotation_enabled,
                    rotated_by=secret.rotation_lambda_arn,
                    replication=" ".join(each.region for each in secret.replicas),
                ),
            }
            id, without_suffix = node_id("secretsmanager", secret.name, region), f"secret:{secret.name}"
            aliases = (arn("secretsmanager", without_suffix, region),)
            yield Resource(
                id,
                "secretsmanager",
                secret.name,
                secret.arn,
                region,
                config,
                aliases=aliases,
                passwords=tuple(_passwords_in(secret)),
                stages=tuple(
                    (label, id) for id, each in secret.versions.items() for label in each["version_stages"]
                ),
            )


def _passwords_in(secret: Any) -> Iterator[tuple[str, str]]:
    for id, version in secret.versions.items():
        if isinstance(value := document(version.get("secret_string")), dict) and "password" in value:
            yield id, digest_of(value["password"])


@hooks.before_every("secretsmanager")
def _check_name(call: Call) -> None:
    name = call.params.get("Name") or call.params.get("SecretId", "arn:")
    if "Name" in call.params or not name.startswith("arn:"):
        require_pattern("a secret's name", name, r"[\w/+=.@!-]+", "ValidationException")


@hooks.before("secretsmanager", "PutResourcePolicy")
def _check_policy(call: Call) -> None:
    policy = policies.for_resource(call, call.params["ResourcePolicy"], "MalformedPolicyDocumentException")
    if call.params.get("BlockPublicPolicy") and policies.is_public(policy):
        raise AwsError("PublicPolicyException", _TOO_OPEN)


@hooks.instead("secretsmanager", "ValidateResourcePolicy")
def _validate_policy(call: Call) -> Json:
    if "SecretId" in call.params:
        stored.find(call)
    policy = policies.for_resource(call, call.params["ResourcePolicy"], "MalformedPolicyDocumentException")
    errors = [{"CheckName": "BLOCK_PUBLIC_POLICY", "ErrorMessage": _TOO_OPEN}] * policies.is_public(policy)
    return {"PolicyValidationPassed": not errors, "ValidationErrors": errors}


@hooks.before("secretsmanager", "CreateSecret", "UpdateSecret", "PutSecretValue")
def _check_value(call: Call) -> None:
    params = call.params
    if {"SecretString", "SecretBinary"} <= params.keys():
        raise invalid_parameter("You can't specify both a binary and a string value.")
    references.require_key(call, params.get("KmsKeyId"), "EncryptionFailure")
    # boto3 makes one up, and moto takes two calls without one for the same request.
    params.setdefault("ClientRequestToken", call.account.new_id())


@hooks.before(
    "secretsmanager",
    "CreateSecret",
    "PutSecretValue",
    "PutResourcePolicy",
    "RotateSecret",
    "CancelRotateSecret",
    "DeleteResourcePolicy",
    "ReplicateSecretToRegions",
    "TagResource",
    "UntagResource",
    "UpdateSecretVersionStage",
)
def _require_live_secret(call: Call) -> None:
    name = call.params.get("SecretId") or call.params["Name"]
    secret: AnyResource | None = call.account.inventory.at(name) or call.resource("secretsmanager", name)
    if secret and secret.kind == "secretsmanager" and secret.config["marked_for_deletion"]:
        message = "You can't perform this operation on the secret because it was marked for deletion."
        raise AwsError("InvalidRequestException", message)


@hooks.after("secretsmanager", "CreateSecret", "UpdateSecret")
def _use_the_key(call: Call, result: Json) -> None:
    """Choosing a key tries it, and so does storing a value."""
    secret = stored.secrets_of(call)[result["ARN"]]
    if secret.kms_key_id and call.params.keys() & {"KmsKeyId", "SecretString", "SecretBinary"}:
        config = {"key": secret.kms_key_id, "version": secret.default_version_id}
        id = node_id("secretsmanager", secret.name, call.region)
        user = Resource(id, "secretsmanager", secret.name, secret.arn, call.region, config)
        require_use(call, user, "EncryptionFailure", "kms:GenerateDataKey", "kms:Decrypt")


@hooks.after("secretsmanager", "UpdateSecret")
def _clear_the_description(call: Call, result: Json) -> None:
    if call.params.get("Description") == "":
        stored.find(call).description = ""


@hooks.after("secretsmanager", "DeleteSecret")
def _start_the_recovery_window(call: Call, result: Json) -> None:
    secret = stored.secrets_of(call).get(result["ARN"])
    if secret and secret.deleted_date:
        set_timer(call.account, secret, _END, secret.deleted_date, region=call.region, name=secret.name)


@hooks.handles(_END)
def _delete_for_good(account: Account, region: str, name: str) -> None:
    secrets = account.backend(SecretsManagerBackend, region).secrets
    secret = secrets.get(name)
    if not isinstance(secret, FakeSecret) or secret.deleted_date is None:
        return
    if secret.deleted_date > account.now:  # it was restored, and deleted again
        set_timer(account, secret, _END, secret.deleted_date, region=region, name=name)
    else:
        secrets.pop(name)
        account.mark_changed(SecretsManagerBackend, region)


@hooks.stores(SecretsManagerBackend)
def _values(account: Account, backend: Any) -> Iterator[Store]:
    for secret in backend.secrets.values():
        if isinstance(secret, FakeSecret):
            yield Store(
                node_id("secretsmanager", secret.name, backend.region_name), ("",), partial(_versions, secret)
            )


def _versions(secret: Any, place: str) -> list[StoredItem]:
    """AWS counts a version with no label as deprecated, and may delete it."""
    return [
        StoredItem(
            as_bytes(value),
            secret.deleted_date or inf,
            secret.kms_key_id,
            current=id == secret.default_version_id,
            obstacle="is marked for deletion"
            if secret.deleted_date
            else (None if version["version_stages"] else "has lost its last label"),
            details=tuple(version["version_stages"]),
        )
        for id, version in secret.versions.items()
        if (value := version.get("secret_string") or version.get("secret_binary"))
    ]
