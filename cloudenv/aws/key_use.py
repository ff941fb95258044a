"""What a service asks of a customer's key in its caller's name, where the call's own action does not tell."""

from cloudenv.aws import access, encryption, references
from cloudenv.aws.account import Call
from cloudenv.resources.resource import Resource


def require_use(call: Call, user: Resource, code: str, *actions: str) -> None:
    """`user` is what the key encrypts, as it will be after the call. `code` is for a key that nobody can use."""
    inventory = call.account.inventory
    references.require_key(call, user.config["key"], code)
    key = encryption.key_of(inventory, user)
    if key is None or key.config["aws_managed"]:
        return
    context = {
        **access.ordinary_context(call.region, call.account.now),
        **encryption.forwarded_keys(user, user.arn),
    }
    for action in actions:
        if refusal := access.refuse(inventory, call.caller, action, key.arn, context):
            raise refusal
