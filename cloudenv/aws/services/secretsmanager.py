"""Secrets."""

from collections.abc import Iterator
from typing import Any

from moto.secretsmanager.models import FakeSecret, SecretsManagerBackend

from cloudenv.aws import policies
from cloudenv.aws.account import Account
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import arn, node_id
from cloudenv.aws.rules import Call, before
from cloudenv.aws.services import reads


@reads(SecretsManagerBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for secret in backend.secrets.values():
        if isinstance(secret, FakeSecret):
            config = {
                "policy": document(secret.policy),
                "key": secret.kms_key_id,
                "marked_for_deletion": secret.deleted_date is not None,
                "version": secret.default_version_id,
                "tags": {tag["Key"]: tag.get("Value", "") for tag in secret.tags or ()},
            }
            id, without_suffix = node_id("secretsmanager", secret.name, region), f"secret:{secret.name}"
            aliases = (arn("secretsmanager", without_suffix, region),)
            yield Resource(id, "secretsmanager", secret.name, secret.arn, region, config, aliases=aliases)


@before("secretsmanager", "PutResourcePolicy")
def _check_policy(call: Call) -> None:
    policies.for_resource(call, call.params["ResourcePolicy"], "MalformedPolicyDocumentException")
