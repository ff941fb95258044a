"""The account's users, roles and sessions, and the policies that each acts under."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cloudenv.aws import managed_policies
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID, ROOT_ARN
from cloudenv.iam import Policy, PolicyError, Principal
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.security import HeldPolicies, Role, User, UserGroup

ROOT = Principal.of_arn(ROOT_ARN)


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


def session_policies(inventory: Inventory, principal: Principal) -> tuple[Policy, ...]:
    limits = inventory.at(principal.arn) if principal.kind == "session" else None
    # A session whose only policy has since been deleted may do nothing.
    return (identity_of(inventory, limits).policies or (Policy(limits.id, ()),)) if limits else ()
