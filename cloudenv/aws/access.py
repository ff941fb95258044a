"""Who may do what: gathers an account's policies and keys, and puts them to the IAM evaluator."""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple

from cloudenv.aws import managed_policies, targets
from cloudenv.aws.catalog import Operation
from cloudenv.aws.emulator import fast
from cloudenv.aws.encryption import KEY_ACTIONS, KEY_ERRORS, forwarded_keys, key_in_use, key_named, refuse_key
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION, ROOT_ARN, START_TIME, node_id
from cloudenv.iam import Decision, Policy, PolicyError, Principal, Request, Statement, evaluate
from cloudenv.iam.operations import dynamodb, request_context, requirements
from cloudenv.iam.operations.forwarded import forwarded_requirements
from cloudenv.iam.operations.templates import values_at
from cloudenv.iam.public import is_public
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.security import HeldPolicies, Role, User, UserGroup
from cloudenv.resources.serverless import Function, roles_run_under

ROOT = Principal.of_arn(ROOT_ARN)
_WHATEVER_ITS_ACCOUNT_LIKES = (
    Policy.parse({"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}),
)
_ACCOUNT_IDS = re.compile(r"[:/](\d+)(?=[:/])")
_SOURCE_IP = "203.0.113.10"
# Functions and a pipeline's clients are elsewhere than the agent, and in no range that examples use.
ELSEWHERE = {"aws:SourceIp": "198.19.57.21"}
_FORWARDED = ("aws:SecureTransport", "aws:RequestedRegion", "aws:CurrentTime", "aws:EpochTime")  # to KMS

# The root can always repair a policy that locks everyone out. The evaluator knows this of buckets.
_ROOT_KEEPS = {
    "sqs:GetQueueAttributes", "sqs:SetQueueAttributes", "sqs:RemovePermission", "sqs:GetQueueUrl",
    "sns:GetTopicAttributes", "sns:SetTopicAttributes", "sns:RemovePermission",
}  # fmt: skip
_DENIED = {
    **dict.fromkeys(("s3", "sqs", "iam", "sts", "rds", "elasticache", "route53", "ses"), "AccessDenied"),
    "cloudwatch": "AccessDenied",
    "sns": "AuthorizationError",
    "ec2": "UnauthorizedOperation",
}


class Identity(NamedTuple):
    policies: tuple[Policy, ...] = ()
    boundary: Policy | None = None
    tags: Mapping[str, str] = {}


def caller(inventory: Inventory, principal_arn: str) -> Principal:
    """The account's user, role or session with that ARN."""
    try:
        principal = Principal.of_arn(principal_arn)
    except PolicyError as error:
        raise AwsError("InvalidClientTokenId", f"principal_arn: {error}", 403) from None
    holder = holder_of(inventory, principal)
    if principal != ROOT and (
        holder is None or (principal.kind != "session" and holder.arn != principal_arn)
    ):
        raise AwsError("InvalidClientTokenId", f"This account has no user or role {principal_arn}.", 403)
    return principal


def holder_of(inventory: Inventory, principal: Principal) -> Role | User | None:
    """The user or role whose policies the principal acts under."""
    if principal.account != ACCOUNT_ID or principal.kind == "root":
        return None
    return inventory.get(f"{'iam-user' if principal.kind == 'user' else 'iam'}:{principal.name}")


def identity_of(inventory: Inventory, holder: Resource | None) -> Identity:
    if holder is None:
        return Identity()
    groups: Iterable[UserGroup | None] = (
        inventory.get(f"iam-group:{name}") for name in holder.config.get("groups", ())
    )
    policies: list[Policy | None] = []
    each: Resource[HeldPolicies]
    for each in (holder, *filter(None, groups)):
        policies += each.inline_policies
        policies += (managed_policy(inventory, attached) for attached in each.config["attached_policies"])
    boundary = None
    if boundary_arn := holder.config.get("boundary"):
        boundary = managed_policy(inventory, boundary_arn) or Policy(boundary_arn, ())
    return Identity(tuple(filter(None, policies)), boundary, holder.config.get("tags", {}))


def managed_policy(inventory: Inventory, policy_arn: str) -> Policy | None:
    if name := managed_policies.name_in(policy_arn):
        return managed_policies.policy(name)
    found = inventory.at(policy_arn)
    return found.inline_policies[0] if found and found.inline_policies else None


def owner_of(inventory: Inventory, resource_arn: str) -> Resource | None:
    """The resource that an ARN is, or is a part of, as an object is of its bucket."""
    found = inventory.at(resource_arn)
    if found is None and resource_arn.startswith(("arn:aws:s3:::", "arn:aws:dynamodb:")):
        keep = 1 if resource_arn.startswith("arn:aws:s3") else 2
        return inventory.at("/".join(resource_arn.split("/", keep)[:keep]))
    return found


def decide(
    inventory: Inventory,
    principal: Principal,
    action: str,
    resource_arn: str,
    context: Mapping[str, Any] | None = None,
    ignoring: Collection[Statement] = (),
) -> Decision:
    """Decides one request, as if the statements in `ignoring` were not there."""
    resource = owner_of(inventory, resource_arn)
    holder = holder_of(inventory, principal)
    identity = identity_of(inventory, holder)
    keys = {**ordinary_context(DEFAULT_REGION, START_TIME), **(context or {})}
    if holder:
        keys.update(_about_the_caller(inventory, principal, holder))
        if "lambda:SourceFunctionArn" in keys and keys["aws:SourceIp"] == _SOURCE_IP:
            keys.update(ELSEWHERE)
    own_policy = None
    if resource:
        keys.update(_about_the_resource(resource, action.partition(":")[0], principal))
        if resource.kind in ("kms", "secretsmanager", "iam", "ssm"):
            resource_arn = resource.arn  # policies see the real ARN, whatever name the call used
        # A role's own policy says who may assume it, an API's who may call it, and nothing else.
        if resource.kind not in ("iam", "apigateway") or action.startswith("sts:"):
            own_policy = resource.policy
        if own_policy and principal.account != ACCOUNT_ID and _keeps_out(resource, own_policy, principal):
            own_policy = own_policy.without(
                [each for each in own_policy.statements if each.effect == "Allow"]
            )
    if principal == ROOT and (action in _ROOT_KEEPS or (resource is None and action.startswith("kms:"))):
        return Decision("allowed")
    policies = identity.policies if principal.account == ACCOUNT_ID else _WHATEVER_ITS_ACCOUNT_LIKES
    if ignoring:
        policies = tuple(policy.without(ignoring) for policy in policies)
        own_policy = own_policy and own_policy.without(ignoring)
    owner = ACCOUNT_ID if resource_arn.startswith(("arn:aws:s3:", "*")) or resource else None
    request = Request(principal, action, resource_arn, keys, owner)
    return evaluate(request, policies, own_policy, identity.boundary, _session_policies(inventory, principal))


def _keeps_out(resource: Resource, policy: Policy, outsider: Principal) -> bool:
    """Under RestrictPublicBuckets, a public policy lets in only the account and AWS's services."""
    restricts = "restrict_public_buckets" in resource.config.get("blocks_public_access", ())
    return restricts and outsider.kind != "service" and is_public(policy)


def _about_the_caller(inventory: Inventory, principal: Principal, holder: Role | User) -> dict[str, str]:
    keys = {f"aws:PrincipalTag/{key}": value for key, value in holder.config["tags"].items()}
    keys["aws:PrincipalArn"] = holder.arn  # with the path, which a session's ARN leaves out
    session = principal.arn.rpartition("/")[2]
    keys["aws:userid"] = holder.config["unique_id"] + f":{session}" * (holder.kind == "iam")
    if principal.kind == "session" and principal.runs_code:  # Lambda names it after the function
        function: Function | None = inventory.get(f"lambda:{session}")
        if function and any(role.endswith(f"/{principal.name}") for role in roles_run_under(function)):
            keys["lambda:SourceFunctionArn"] = function.arn
    return keys


def _about_the_resource(resource: Resource, prefix: str, principal: Principal) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for key, value in resource.config.get("tags", {}).items():
        keys[f"aws:ResourceTag/{key}"] = keys[f"{prefix}:ResourceTag/{key}"] = value
    if resource.kind == "s3":
        keys.update({"s3:ResourceAccount": ACCOUNT_ID, "s3:TlsVersion": "1.3"})
    elif resource.kind == "kms":
        # A service that calls as itself is in no account, which is why it cannot use AWS's managed keys.
        keys["kms:CallerAccount"] = principal.account or ()
        keys["kms:ResourceAliases"] = resource.config["aliases"]
    return keys


def _session_policies(inventory: Inventory, principal: Principal) -> tuple[Policy, ...]:
    limits = inventory.at(principal.arn) if principal.kind == "session" else None
    # A session whose only policy has since been deleted may do nothing.
    return (identity_of(inventory, limits).policies or (Policy(limits.id, ()),)) if limits else ()


@lru_cache(maxsize=256)
def ordinary_context(region: str, now: float) -> Mapping[str, str]:
    return {
        "aws:SecureTransport": "true",
        "aws:RequestedRegion": region,
        "aws:SourceIp": _SOURCE_IP,
        "aws:ViaAWSService": "false",
        "aws:CurrentTime": datetime.fromtimestamp(now, UTC).isoformat(),
        "aws:EpochTime": str(int(now)),
    }


def call_context(inventory: Inventory, service: str, operation: str, params: Json, region: str) -> Json:
    """The condition keys that come from a call's parameters."""
    keys: Json = request_context(service, operation, params)
    if service == "dynamodb":
        names = values_at(params, "TableName|TransactItems.*.TableName") or params.get("RequestItems", ())
        for name in dict.fromkeys(names):
            if table := inventory.at(name) or inventory.get(node_id("dynamodb", name, region)):
                partition_key = table.config.get("key_attributes", [""])[0]
                for key, values in dynamodb.item_keys(params, partition_key).items():
                    keys[key] = [*keys.get(key, ()), *values]
    return keys


def authorize(
    inventory: Inventory, principal: Principal, operation: Operation, params: Json, region: str, now: float
) -> None:
    """Raises the error that AWS would give a caller who may not make this call."""
    service = operation.service
    if (
        principal == ROOT
        and service not in ("kms", "sts")
        and not _may_stop_the_root(inventory, service, params)
    ):
        return
    context = {
        **ordinary_context(region, now),
        **call_context(inventory, service, operation.name, params, region),
    }
    params = targets.made_explicit(operation, params, principal, region)
    leaves_encrypted = operation.name == "HeadObject" or (
        service == "ssm" and not params.get("WithDecryption")
    )
    needed = requirements(service, operation.name, params, region, ACCOUNT_ID)
    if principal != ROOT:
        needed += forwarded_requirements(service, operation.name, params, region, ACCOUNT_ID)
    for action, resource_arn in needed:
        if action == "iam:PassRole":
            resource_arn = targets.passed_role(inventory, resource_arn)
        elif service == "kms" and ":key/" in resource_arn and inventory.at(resource_arn) is None:
            raise AwsError("NotFoundException", f"Key '{resource_arn}' does not exist")
        check = _refuse_by_policy if leaves_encrypted else refuse
        if refusal := check(inventory, principal, action, resource_arn, context):
            raise refusal


def _may_stop_the_root(inventory: Inventory, service: str, params: Json) -> bool:
    """Only a Deny or a key can, or another account's resource. Ruling these out is most of a call's IAM."""
    if not fast.enabled.get() or any(name in params for name in ("ServerSideEncryption", "CopySource")):
        return True
    text = str([value for value in params.values() if not isinstance(value, bytes)])
    if set(_ACCOUNT_IDS.findall(text)) - {ACCOUNT_ID}:
        return True
    # Without a loop in Python, since there may be thousands.
    kind = "s3" if service == "s3control" else service
    names = map(attrgetter("name"), filter(attrgetter("is_guarded"), inventory.of_kind(kind)))
    if service == "kinesis":  # an iterator does not spell out its stream's name
        return any(names)
    return any(map(text.__contains__, map(methodcaller("removeprefix", "/"), names)))


def refuse(
    inventory: Inventory,
    principal: Principal,
    action: str,
    resource_arn: str,
    context: Mapping[str, Any] | None = None,
    ignoring: Collection[Statement] = (),
) -> AwsError | None:
    """Why the request fails, by its policies or by its resource's key, or None if it goes through."""
    if refusal := _refuse_by_policy(inventory, principal, action, resource_arn, context, ignoring):
        return refusal
    resource = owner_of(inventory, resource_arn) if action in KEY_ACTIONS else None
    context = context or {}
    if resource is None or not (name := key_in_use(resource, action, resource_arn, context)):
        return None
    return refuse_use_of_key(inventory, resource, name, principal, action, resource_arn, context, ignoring)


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
    keys = {key: value for key, value in context.items() if key in _FORWARDED}
    keys.update(forwarded_keys(resource, resource_arn))
    if (service, principal.name) == ("sns", "events.amazonaws.com"):
        principal = Principal.service(principal.name)  # with no source, as SNS's "key management" says
    for key_action in KEY_ACTIONS[action]:
        decision = decide(inventory, principal, key_action, key.arn, keys, ignoring)
        if not decision.allowed:
            return _denied(denied, principal, key_action, key.arn, decision)
    return None


def _refuse_by_policy(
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


def _denied(code: str, principal: Principal, action: str, resource_arn: str, decision: Decision) -> AwsError:
    who = (
        f"Service: {principal.name}"
        if principal.kind == "service"
        else f"User: {principal.arn or 'anonymous'}"
    )
    message = f"{who} is not authorized to perform: {action} on resource: {resource_arn} {decision.reason}"
    return Denied(code, message, decision.statements)


class Denied(AwsError):
    """AWS's message does not say which statements denied the call, but the graph's reasons do."""

    def __init__(self, code: str, message: str, statements: tuple[Statement, ...]) -> None:
        super().__init__(code, message, 403)
        self.statements = statements
