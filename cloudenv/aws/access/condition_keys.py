"""The condition keys that a request gets from its time and place, its parameters, its caller and its resource."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from cloudenv.aws.dates import as_date
from cloudenv.aws.names import ACCOUNT_ID, node_id
from cloudenv.iam import Principal
from cloudenv.iam.operations import dynamodb, request_context
from cloudenv.iam.operations.templates import values_at
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.security import Role, User
from cloudenv.resources.serverless import Function, roles_run_under

AGENT_IP = "203.0.113.10"
# Functions and a pipeline's clients are elsewhere than the agent, and in no range that examples use.
ELSEWHERE = {"aws:SourceIp": "198.19.57.21"}


@lru_cache(maxsize=256)
def ordinary_context(region: str, now: float) -> Mapping[str, str]:
    """The condition keys that every request has."""
    return {
        "aws:SecureTransport": "true",
        "aws:RequestedRegion": region,
        "aws:SourceIp": AGENT_IP,
        "aws:ViaAWSService": "false",
        "aws:CurrentTime": as_date(now).isoformat(),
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


def caller_keys(inventory: Inventory, principal: Principal, holder: Role | User) -> dict[str, str]:
    keys = {f"aws:PrincipalTag/{key}": value for key, value in holder.config["tags"].items()}
    keys["aws:PrincipalArn"] = holder.arn  # with the path, which a session's ARN leaves out
    session = principal.arn.rpartition("/")[2]
    keys["aws:userid"] = holder.config["unique_id"] + f":{session}" * (holder.kind == "iam")
    if principal.kind == "session" and principal.runs_code:  # Lambda names it after the function
        function: Function | None = inventory.get(f"lambda:{session}")
        if function and any(role.endswith(f"/{principal.name}") for role in roles_run_under(function)):
            keys["lambda:SourceFunctionArn"] = function.arn
    return keys


def resource_keys(resource: Resource, prefix: str, principal: Principal) -> dict[str, Any]:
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
