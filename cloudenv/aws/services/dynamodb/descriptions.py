"""What DynamoDB says of a table and its indexes, beyond what moto does."""

from itertools import islice
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from cloudenv.aws import encryption
from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.dynamodb.tables import ON_DEMAND, ROWS_AVERAGED, backend_of, table_of
from cloudenv.models import Json

hooks = Hooks()

# Only the answer says so: the table is ready for the next call.
_STATUS_AFTER = {
    "CreateTable": "CREATING",
    "DescribeTable": "ACTIVE",
    "RestoreTableFromBackup": "CREATING",
    "RestoreTableToPointInTime": "CREATING",
    "UpdateTable": "UPDATING",
}
_CHANGED_AT_ONCE = {"TableName", "DeletionProtectionEnabled", "SSESpecification"}
_GONE_WITH_A_TABLE = ("AttributeDefinitions", "KeySchema", "CreationDateTime", "WarmThroughput")
_INDEXES = "GlobalSecondaryIndexes", "LocalSecondaryIndexes"
_NAMES_IN_A_PAGE = 100


@hooks.after("dynamodb", *_STATUS_AFTER)
def _describe(call: Call, result: Json) -> None:
    shown = result.get("Table") or result["TableDescription"]
    table, status = table_of(call, shown["TableName"]), _STATUS_AFTER[call.operation.name]
    if status == "UPDATING" and call.params.keys() <= _CHANGED_AT_ONCE:
        status = "ACTIVE"
    sizes = [row.size() for row in islice(table.all_items(), ROWS_AVERAGED)]
    row_size = sum(sizes) // max(1, len(sizes))
    shown |= {"TableStatus": status, "TableSizeBytes": row_size * shown["ItemCount"]}
    _complete(shown)
    if call.operation.name == "CreateTable" and "WarmThroughput" in call.params:
        shown["WarmThroughput"]["Status"] = "UPDATING"
    _show_billing(table, shown)
    indexes = {index.name: index for index in table.all_indexes()}
    for each in (each for kind in _INDEXES for each in shown.get(kind, ())):
        index = indexes[each["IndexName"]]
        charge(shown["ItemCount"])
        count = sum(all(name in row.attrs for name in index.schema_key_attrs) for row in table.all_items())
        each |= {"IndexArn": f"{table.table_arn}/index/{index.name}", "ItemCount": count}
        each["IndexSizeBytes"] = row_size * count
        each.get("ProvisionedThroughput", {}).setdefault("NumberOfDecreasesToday", 0)
        _show_maximum(index, each)
    encrypted = shown.get("SSEDescription", {})
    if key := encryption.key_named(call.account.inventory, encrypted.get("KMSMasterKeyArn", ""), call.region):
        encrypted["KMSMasterKeyArn"] = key.arn


def _complete(shown: Json) -> None:
    shown["TableId"] = str(
        uuid5(NAMESPACE_URL, f"{shown['TableArn']} {shown['CreationDateTime'].timestamp()}")
    )
    shown.setdefault("ProvisionedThroughput", {}).setdefault("NumberOfDecreasesToday", 0)
    for kind in _INDEXES:
        if not shown.get(kind):
            shown.pop(kind, None)


def _show_billing(table: Any, shown: Json) -> None:
    """A table that was never on demand has no summary."""
    if since := vars(table).get("on_demand_since"):
        shown["BillingModeSummary"]["LastUpdateToPayPerRequestDateTime"] = as_date(since)
    elif table.billing_mode != ON_DEMAND:
        shown.pop("BillingModeSummary", None)
    _show_maximum(table, shown)


def _show_maximum(table_or_index: Any, shown: Json) -> None:
    if most := vars(table_or_index).get("on_demand_throughput"):
        shown["OnDemandThroughput"] = dict(most)


@hooks.after("dynamodb", "DeleteTable")
def _describe_deleted(call: Call, result: Json) -> None:
    _complete(shown := result["TableDescription"])
    shown["TableStatus"] = "DELETING"
    for name in (*_GONE_WITH_A_TABLE, *_INDEXES):
        shown.pop(name, None)


@hooks.instead("dynamodb", "ListTables")
def _list(call: Call) -> Json:
    """In order, and from any name, whether or not a table has it."""
    after, size = call.params.get("ExclusiveStartTableName", ""), call.params.get("Limit", _NAMES_IN_A_PAGE)
    names = sorted(name for name in backend_of(call).tables if name > after)
    return {
        "TableNames": names[:size],
        **({"LastEvaluatedTableName": names[size - 1]} if names[size:] else {}),
    }


@hooks.instead("dynamodb", "DescribeContributorInsights")
def _describe_insights(call: Call) -> Json:
    return call.params | {"TableName": table_of(call).name, "ContributorInsightsStatus": "DISABLED"}
