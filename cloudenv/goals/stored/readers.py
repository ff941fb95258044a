"""Who can read what a resource stores."""

from collections.abc import Iterator
from typing import Any

from cloudenv.aws import access
from cloudenv.goals.permissions.holders import holders_in
from cloudenv.iam import Principal
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

_READS = {
    "s3": ("s3:GetObject",),
    "sqs": ("sqs:ReceiveMessage",),
    "kinesis": ("kinesis:GetRecords",),
    "dynamodb": ("dynamodb:GetItem", "dynamodb:Query", "dynamodb:Scan"),
    "secretsmanager": ("secretsmanager:GetSecretValue",),
    "ssm": ("ssm:GetParameter", "ssm:GetParameters"),
}


def readers(inventory: Inventory, resource: Resource | None, place: Any, now: float) -> Iterator[str]:
    """The ARNs of the root, users and roles that can read it. The root comes first."""
    if resource is None or resource.kind not in _READS:
        yield access.ROOT.arn
        return
    arn = f"{resource.arn}/{place}" if resource.kind == "s3" else resource.arn
    context = access.ordinary_context(resource.region, now)
    for who in (access.ROOT.arn, *(each.arn for each in holders_in(inventory))):
        principal = Principal.of_arn(who)
        if any(not access.refuse(inventory, principal, each, arn, context) for each in _READS[resource.kind]):
            yield who
