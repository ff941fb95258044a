"""Restoring a table from a backup, or to a point in time."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid, unsupported
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.dynamodb.tables import ON_DEMAND, backend_of, drop_capacity, find_table, table_of
from cloudenv.models import Json

hooks = Hooks()

_RECOVERY = "PointInTimeRecoveryDescription"
# Not rows of parameters.csv, which passes over an empty value: here [] asks for no indexes.
_NOT_EMULATED = (
    "GlobalSecondaryIndexOverride",
    "LocalSecondaryIndexOverride",
    "OnDemandThroughputOverride",
    "SSESpecificationOverride",
)


@hooks.instead("dynamodb", "RestoreTableFromBackup")
def _from_backup(call: Call) -> Json:
    return _restore(call, backend_of(call).get_backup(call.params["BackupArn"]).table)


@hooks.instead("dynamodb", "RestoreTableToPointInTime")
def _to_a_time(call: Call) -> Json:
    """No earlier rows are kept, so a time before the latest write cannot be restored."""
    params = call.params
    if ("SourceTableName" in params) == ("SourceTableArn" in params):
        raise invalid("Give one of SourceTableName and SourceTableArn.")
    name = params.get("SourceTableName") or params["SourceTableArn"]
    if (source := find_table(call, name)) is None:
        raise AwsError("TableNotFoundException", f"Table not found: {name}")
    if (earliest := source.continuous_backups[_RECOVERY].get("EarliestRestorableDateTime")) is None:
        message = f"Point in time recovery is not enabled for table '{source.name}'."
        raise AwsError("PointInTimeRecoveryUnavailableException", message)
    if ("RestoreDateTime" in params) == params.get("UseLatestRestorableTime", False):
        raise invalid("Give one of RestoreDateTime and UseLatestRestorableTime.")
    if "RestoreDateTime" in params:
        if not earliest <= (time := params["RestoreDateTime"].timestamp()) <= call.account.now:
            raise AwsError("InvalidRestoreTimeException", "RestoreDateTime is outside the recovery period.")
        if time < vars(source).get("written_at", 0):
            raise unsupported("A RestoreDateTime before the table's latest write")
    params["SourceTableName"] = source.name
    return _restore(call, source)


def _restore(call: Call, source: Any) -> Json:
    """moto keeps neither the billing mode nor the key."""
    params = call.params
    for name in (each for each in _NOT_EMULATED if each in params):
        raise unsupported(name)
    mode = params.get("BillingModeOverride", source.billing_mode)
    units = params.get("ProvisionedThroughputOverride")
    if units if mode == ON_DEMAND else source.billing_mode == ON_DEMAND and not units:
        raise invalid("ProvisionedThroughputOverride does not suit the billing mode.")
    ask_moto(call)
    table = table_of(call, params["TargetTableName"])
    table.billing_mode, table.sse_specification = mode, source.sse_specification
    table.throughput |= units or {}
    if mode == ON_DEMAND:
        drop_capacity(table)
    described = call.account.call(
        "dynamodb",
        "DescribeTable",
        {"TableName": table.name},
        region=call.region,
        caller=call.caller,
        authorized=True,
    )
    return {"TableDescription": described["Table"]}


@hooks.after("dynamodb", "DescribeContinuousBackups", "UpdateContinuousBackups")
def _show_latest_time(call: Call, result: Json) -> None:
    if "LatestRestorableDateTime" in (shown := result["ContinuousBackupsDescription"][_RECOVERY]):
        shown["LatestRestorableDateTime"] = as_date(call.account.now)
