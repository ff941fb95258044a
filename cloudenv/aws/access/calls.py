"""Authorises a whole call, which may need several actions on several resources."""

import re
from operator import attrgetter, methodcaller

from cloudenv.aws import targets
from cloudenv.aws.access.condition_keys import (
    call_context,
    ordinary_context,
)
from cloudenv.aws.access.identities import (
    ROOT,
)
from cloudenv.aws.access.refusals import refuse, refuse_by_policy
from cloudenv.aws.catalog import Operation
from cloudenv.aws.emulator import fast
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.iam import Principal
from cloudenv.iam.operations import requirements
from cloudenv.iam.operations.forwarded import forwarded_requirements
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory

_ACCOUNT_IDS = re.compile(r"[:/](\d+)(?=[:/])")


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
        check = refuse_by_policy if leaves_encrypted else refuse
        if refusal := check(inventory, principal, action, resource_arn, context):
            raise refusal


def _may_stop_the_root(inventory: Inventory, service: str, params: Json) -> bool:
    """Only a Deny, a KMS key or another account's resource can. Without those, the root skips evaluation."""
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
