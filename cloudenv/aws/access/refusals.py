"""The error that AWS gives when a policy, or the KMS key of the resource, stops a request."""

from collections.abc import Collection, Mapping
from typing import Any

from cloudenv.aws.access.decisions import decide, owner_of
from cloudenv.aws.encryption import KEY_ACTIONS, KEY_ERRORS, forwarded_keys, key_in_use, key_named, refuse_key
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.iam import Decision, Principal, Statement
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

_PASSED_TO_KMS = ("aws:SecureTransport", "aws:RequestedRegion", "aws:CurrentTime", "aws:EpochTime")
# The code with which a service denies a call, where that is not AccessDeniedException.
_DENIED = {
    **dict.fromkeys(
        ("cloudwatch", "elasticache", "iam", "rds", "route53", "s3", "ses", "sqs", "sts"), "AccessDenied"
    ),
    "sns": "AuthorizationError",
    "ec2": "UnauthorizedOperation",
}


class Denied(AwsError):
    """AWS's message does not say which statements denied the call, but the graph's reasons do."""

    def __init__(self, code: str, message: str, statements: tuple[Statement, ...]) -> None:
        super().__init__(code, message, 403)
        self.statements = statements


def refuse(
    inventory: Inventory,
    principal: Principal,
    action: str,
    resource_arn: str,
    context: Mapping[str, Any] | None = None,
    ignoring: Collection[Statement] = (),
) -> AwsError | None:
    """Why the request fails, by its policies or by its resource's key, or None if it goes through."""
    if refusal := refuse_by_policy(inventory, principal, action, resource_arn, context, ignoring):
        return refusal
    resource = owner_of(inventory, resource_arn) if action in KEY_ACTIONS else None
    context = context or {}
    if resource is None or not (name := key_in_use(resource, action, resource_arn, context)):
        return None
    return refuse_use_of_key(inventory, resource, name, principal, action, resource_arn, context, ignoring)


def refuse_by_policy(
    inventory: Inventory,
    principal: Principal,
    action: str,
    resource_arn: str,
    context: Mapping[str, Any] | None,
    ignoring: Collection[Statement] = (),
) -> AwsError | None:
    decision = decide(inventory, principal, action, resource_arn, context, ignoring)
    if decision.allowed:
        return None
    code = _DENIED.get(action.partition(":")[0], "AccessDeniedException")
    return _denied(code, principal, action, resource_arn, decision)


def refuse_use_of_key(
    inventory: Inventory,
    resource: Resource,
    name: str,
    principal: Principal,
    action: str,
    resource_arn: str,
    context: Mapping[str, Any],
    ignoring: Collection[Statement] = (),
) -> AwsError | None:
    """Why the key of that name cannot serve the request."""
    service = resource.service
    code = KEY_ERRORS.get(action, KEY_ERRORS[service])
    if unusable := refuse_key(inventory, name, resource.region, code):
        if service == "s3":  # which passes on KMS's own name for it
            return AwsError(unusable.code.replace(".Invalid", ".KMSInvalid"), unusable.message)
        return unusable
    denied = _DENIED.get(service, "AccessDeniedException")
    if "{}" in code and service != "s3":
        denied = code.format("AccessDenied")
    key = key_named(inventory, name, resource.region)
    if key is None or key.config["aws_managed"]:
        message = f"{principal.name} cannot use {name}: an AWS managed key's policy cannot be changed."
        return None if principal.account == ACCOUNT_ID else AwsError(denied, message)
    keys = {key: value for key, value in context.items() if key in _PASSED_TO_KMS}
    keys.update(forwarded_keys(resource, resource_arn))
    if (service, principal.name) == ("sns", "events.amazonaws.com"):
        principal = Principal.service(principal.name)  # with no source, as SNS's "key management" says
    for key_action in KEY_ACTIONS[action]:
        decision = decide(inventory, principal, key_action, key.arn, keys, ignoring)
        if not decision.allowed:
            return _denied(denied, principal, key_action, key.arn, decision)
    return None


def _denied(code: str, principal: Principal, action: str, resource_arn: str, decision: Decision) -> AwsError:
    who = (
        f"Service: {principal.name}"
        if principal.kind == "service"
        else f"User: {principal.arn or 'anonymous'}"
    )
    message = f"{who} is not authorized to perform: {action} on resource: {resource_arn} {decision.reason}"
    return Denied(code, message, decision.statements)
