"""Authorises the KMS actions that a service takes for its caller, where `encryption.KEY_ACTIONS` cannot list them."""

from cloudenv.aws import encryption, references
from cloudenv.aws.account import Call
from cloudenv.resources.resource import Resource


def require_use(call: Call, user: Resource, code: str, *actions: str) -> None:
    """`user` is what the key encrypts, as it will be after the call. `code` is for a key that nobody can use."""
    references.require_key(call, user.config["key"], code)
    key = encryption.key_of(call.account.inventory, user)
    if key and not key.config["aws_managed"]:
        keys = encryption.forwarded_keys(user, user.arn)
        references.require_allowed(call.account, call.caller, key.arn, call.region, *actions, keys=keys)
