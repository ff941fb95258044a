"""Gathers the policies and condition keys of one request, and puts them to the IAM evaluator."""

from collections.abc import Collection, Mapping
from typing import Any

from cloudenv.aws.access.condition_keys import (
    AGENT_IP,
    ELSEWHERE,
    caller_keys,
    ordinary_context,
    resource_keys,
)
from cloudenv.aws.access.identities import ROOT, holder_of, identity_of, session_policies
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION, START_TIME
from cloudenv.iam import Decision, Policy, Principal, Request, Statement, evaluate
from cloudenv.iam.policy import ALLOW_ALL
from cloudenv.iam.public import is_public
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

# The root can always repair a policy that locks everyone out. The evaluator knows this of buckets.
_ROOT_KEEPS = {
    "sqs:GetQueueAttributes", "sqs:SetQueueAttributes", "sqs:RemovePermission", "sqs:GetQueueUrl",
    "sns:GetTopicAttributes", "sns:SetTopicAttributes", "sns:RemovePermission",
}  # fmt: skip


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
        keys.update(caller_keys(inventory, principal, holder))
        if "lambda:SourceFunctionArn" in keys and keys["aws:SourceIp"] == AGENT_IP:
            keys.update(ELSEWHERE)
    own_policy = None
    if resource:
        keys.update(resource_keys(resource, action.partition(":")[0], principal))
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
    # Another account can give its own principals any policy that it likes.
    policies = identity.policies if principal.account == ACCOUNT_ID else (ALLOW_ALL,)
    if ignoring:
        policies = tuple(policy.without(ignoring) for policy in policies)
        own_policy = own_policy and own_policy.without(ignoring)
    owner = ACCOUNT_ID if resource_arn.startswith(("arn:aws:s3:", "*")) or resource else None
    request = Request(principal, action, resource_arn, keys, owner)
    return evaluate(request, policies, own_policy, identity.boundary, session_policies(inventory, principal))


def _keeps_out(resource: Resource, policy: Policy, outsider: Principal) -> bool:
    """Under RestrictPublicBuckets, a public policy lets in only the account and AWS's services."""
    restricts = "restrict_public_buckets" in resource.config.get("blocks_public_access", ())
    return restricts and outsider.kind != "service" and is_public(policy)
