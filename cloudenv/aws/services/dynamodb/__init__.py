"""Tables and their settings."""

from collections.abc import Iterator
from typing import Any

from moto.dynamodb.models import DynamoDBBackend

from cloudenv.aws import policies, references
from cloudenv.aws.account import Account, Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.errors import invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn, regional
from cloudenv.aws.services.dynamodb.records import arrival_of, as_event, stream_records
from cloudenv.aws.services.dynamodb.streaming import streams_of
from cloudenv.aws.services.dynamodb.tables import ON_DEMAND, backend_of, key_of, table_of
from cloudenv.aws.settings import compact
from cloudenv.models import Json
from cloudenv.resources.resource import document
from cloudenv.resources.stores import DynamoTable, DynamoTableConfig

hooks = Hooks()

__all__ = ["arrival_of", "as_event", "stream_records"]

_TABLES = BackendEntries(hooks, DynamoDBBackend, "tables", "dynamodb")
_TABLES.changed_by(
    "dynamodb",
    "CreateTable DeleteTable UpdateTable TagResource UntagResource PutResourcePolicy DeleteResourcePolicy "
    "UpdateTimeToLive UpdateContinuousBackups",
    field("TableName", "ResourceArn"),
)


@_TABLES.reads
def _read(account: Account, backend: Any, tables: Any) -> Iterator[DynamoTable]:
    region = backend.region_name
    for name, table in tables.items():
        policy = backend.resource_policies.get(table.table_arn)
        streaming = table.stream_specification.get("StreamEnabled")
        provisioned = table.billing_mode != ON_DEMAND
        throughputs = [table.throughput, *(index.throughput or {} for index in table.global_indexes)]
        reads, writes = (
            sum(each.get(f"{kind}CapacityUnits", 0) for each in throughputs) * provisioned
            for kind in ("Read", "Write")
        )
        recovery = table.continuous_backups["PointInTimeRecoveryDescription"]
        config: DynamoTableConfig = {
            "policy": document(policy and policy.policy_doc),
            "key": key_of(table),
            "key_attributes": table.table_key_attrs,
            "stream": f"{table.table_arn}/stream/{table.latest_stream_label}" if streaming else None,
            "billing_mode": table.billing_mode,
            "read_capacity": reads,
            "write_capacity": writes,
            "deletion_protection": table.deletion_protection_enabled,
            "tags": {tag["Key"]: tag["Value"] for tag in table.tags},
            "settings": compact(
                expires_by=table.ttl["TimeToLiveStatus"] == "ENABLED" and table.ttl["AttributeName"],
                recovery=recovery["PointInTimeRecoveryStatus"] == "ENABLED",
                indexes=" ".join(index.name for index in table.global_indexes),
                table_class=getattr(table, "table_class", None),
                stream_view=table.stream_specification.get("StreamViewType"),
            ),
        }
        if streams := streams_of(table):
            config["settings"]["streams_to"] = " ".join(streams)
        cost = account.prices.table(region, reads, writes)
        yield regional("dynamodb", name, table.table_arn, region, config, monthly_cost=cost)


@hooks.before("dynamodb", "PutResourcePolicy")
def _check_policy(call: Call) -> None:
    policies.for_resource(call, call.params["Policy"], "ValidationException", 20_480)


@hooks.before("dynamodb", "UpdateItem")
def _default_to_no_updates(call: Call) -> None:
    """With nothing to update, AWS creates the item from its key, and moto fails."""
    if not {"UpdateExpression", "ConditionExpression"} & call.params.keys():
        call.params.setdefault("AttributeUpdates", {})


@hooks.before("dynamodb", "CreateTable", "UpdateTable")
def _check_settings(call: Call) -> None:
    name = call.params.get("TableName", "").rpartition(":table/")[2]
    require_pattern("TableName", name, r"[\w.-]{3,255}", "ValidationException")
    if call.params.get("TableName") == arn("dynamodb", f"table/{name}", call.region):
        call.params["TableName"] = name  # or moto would name a new table by its whole ARN
    references.require_key(
        call, call.params.get("SSESpecification", {}).get("KMSMasterKeyId"), "ValidationException"
    )
    stream = call.params.get("StreamSpecification")
    if stream and stream["StreamEnabled"] != ("StreamViewType" in stream):
        raise invalid("StreamViewType must be given exactly when StreamEnabled is true.")


@hooks.before("dynamodb", "UpdateTable")
def _check_update(call: Call) -> None:
    params, table = call.params, table_of(call)
    if params.keys() == {"TableName"}:
        raise invalid("At least one setting of the table must be given.")
    was_on_demand = table.billing_mode == ON_DEMAND
    on_demand = params.get("BillingMode", table.billing_mode) == ON_DEMAND
    if on_demand and "ProvisionedThroughput" in params:
        raise invalid("ProvisionedThroughput cannot be specified when BillingMode is PAY_PER_REQUEST.")
    if was_on_demand and not on_demand and "ProvisionedThroughput" not in params:
        raise invalid("ProvisionedThroughput must be specified when BillingMode is PROVISIONED.")
    if stream := params.get("StreamSpecification"):
        if stream["StreamEnabled"] == table.stream_specification["StreamEnabled"]:
            raise invalid(f"Table already has {'an' if stream['StreamEnabled'] else 'no'} enabled stream.")
        table.latest_stream_label = table.stream_shard = None  # or moto would never switch one on again
    if encryption := params.get("SSESpecification"):  # moto ignores it on update
        default = {"SSEType": "KMS", "KMSMasterKeyId": "alias/aws/dynamodb"}
        table.sse_specification = default | encryption if encryption.get("Enabled") else None


@hooks.after("dynamodb", "CreateTable", "UpdateTable", "DescribeTable")
def _keep_table_class(call: Call, result: Json) -> None:
    """moto has no place for it."""
    table = table_of(call)
    table.table_class = call.params.get("TableClass") or getattr(table, "table_class", None)
    if table.table_class:
        description = result.get("Table") or result["TableDescription"]
        description["TableClassSummary"] = {"TableClass": table.table_class}


@hooks.after("dynamodb", "CreateTable")
def _attach_policy(call: Call, result: Json) -> None:
    if "ResourcePolicy" in call.params:
        request = {"ResourceArn": table_of(call).table_arn, "Policy": call.params["ResourcePolicy"]}
        call.account.call("dynamodb", "PutResourcePolicy", request, region=call.region, caller=call.caller)


@hooks.after("dynamodb", "DeleteTable")
def _drop_policy(call: Call, result: Json) -> None:
    """moto would hand it on to the next table of that name."""
    backend_of(call).resource_policies.pop(result["TableDescription"]["TableArn"], None)
