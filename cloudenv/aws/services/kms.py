"""Keys."""

from collections.abc import Iterator
from typing import Any

from moto.kms import models
from moto.kms.responses import KmsResponse

from cloudenv.aws import policies
from cloudenv.aws.account import Account
from cloudenv.aws.emulator.world import override, silence
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import arn
from cloudenv.aws.rules import Call, before
from cloudenv.aws.services import reads


@reads(models.KmsBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for id, key in backend.keys.items():
        aws_managed = any(alias.startswith("alias/aws/") for alias in key.aliases)
        config = {
            "policy": document(key.policy),
            "state": key.key_state,
            "aliases": list(key.aliases),
            "aws_managed": aws_managed,
            "tags": backend.tagger.get_tag_dict_for_resource(id),
        }
        name = next(iter(key.aliases), id).removeprefix("alias/")
        aliases = tuple(arn("kms", alias, region) for alias in key.aliases)
        node = f"kms:{id}@{region}" if key.multi_region else f"kms:{id}"
        yield Resource(node, "kms", name, key.arn, region, config, aliases=aliases, listed=not aws_managed)


@before("kms", "CreateKey", "PutKeyPolicy")
def _check_policy(call: Call) -> None:
    if "Policy" in call.params:
        policies.for_resource(call, call.params["Policy"], "MalformedPolicyDocumentException", 32_768)


@override(models, "generate_private_key")
def _only_for_asymmetric_keys(original: Any, key_spec: str) -> Any:
    """moto makes an RSA key, slowly, even for a symmetric key that will never use it."""
    return None if key_spec == "SYMMETRIC_DEFAULT" or key_spec.startswith("HMAC") else original(key_spec)


# The key's policy was already evaluated, with the real caller.
silence(KmsResponse, "_validate_key_policy")
