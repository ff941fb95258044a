"""Checks of the roles, keys and destinations that a call names, which AWS makes as they are configured."""

from cloudenv.aws import access, encryption
from cloudenv.aws.account import Account, Call
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.iam import Principal
from cloudenv.models import Json


def service_of(arn: str) -> str | None:
    parts = arn.split(":", 5)
    return parts[2] if len(parts) == 6 and parts[0] == "arn" else None


def service_for(service: str, source_arn: str) -> Principal:
    return Principal.service(f"{service}.amazonaws.com", source_arn, ACCOUNT_ID)


def allowed(account: Account, principal: Principal, action: str, arn: str) -> bool:
    """Whether the resource exists and the principal may do that to it."""
    resource = access.owner_of(account.inventory, arn)
    if resource is None:
        return False
    context = access.ordinary_context(resource.region, account.now)
    return access.decide(account.inventory, principal, action, arn, context).allowed


def require_allowed(
    account: Account, caller: Principal, arn: str, region: str, *actions: str, keys: Json | None = None
) -> None:
    """For what a call needs beyond its own action. `keys` are further condition keys."""
    context = {**access.ordinary_context(region, account.now), **(keys or {})}
    for action in actions:
        if refusal := access.refuse(account.inventory, caller, action, arn, context):
            raise refusal


def assumed(account: Account, service: Principal, role_arn: str) -> Principal | None:
    """The role, if it exists and trusts the service."""
    role = account.inventory.at(role_arn)
    if role and role.kind == "iam" and allowed(account, service, "sts:AssumeRole", role.arn):
        return Principal.of_arn(role.arn)
    return None


def require_key(call: Call, name: str | None, code: str) -> None:
    if name and (refusal := encryption.refuse_key(call.account.inventory, name, call.region, code)):
        raise refusal
