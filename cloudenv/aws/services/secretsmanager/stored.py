"""Finds the secret that a call names."""

from typing import Any

from moto.secretsmanager.models import ReplicaSecret, SecretsManagerBackend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_parameter


def secrets_of(call: Call, region: str | None = None) -> Any:
    return call.account.backend(SecretsManagerBackend, region or call.region).secrets


def find(call: Call) -> Any:
    """It may be a replica."""
    if (secret := secrets_of(call).get(call.params["SecretId"])) is None:
        raise AwsError("ResourceNotFoundException", "Secrets Manager can't find the specified secret.")
    return secret


def primary(call: Call) -> Any:
    if isinstance(secret := find(call), ReplicaSecret):
        message = "Operation not permitted on a replica secret. Call must be made in primary secret's region."
        raise invalid_parameter(message)
    return secret
