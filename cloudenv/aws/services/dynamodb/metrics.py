"""The capacity that a table has, and that calls consume."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from math import ceil

from moto.dynamodb.models.dynamo_type import DynamoType, bytesize

from cloudenv.aws.account import Call
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services import cloudwatch
from cloudenv.aws.services.cloudwatch.gauges import SteppedGauges
from cloudenv.aws.services.dynamodb.tables import ON_DEMAND, ROWS_AVERAGED, NamedRow, find_table, rows_named
from cloudenv.models import Json

hooks = Hooks()

_BYTES_IN_A_WRITE, _BYTES_IN_A_READ = 1024, 4096
_LEAVES_OUT = {"FilterExpression", "QueryFilter", "ScanFilter", "ProjectionExpression", "AttributesToGet"}


class _Provisioned(SteppedGauges):
    """A table's `Gauges`."""

    units = dict.fromkeys(("ProvisionedReadCapacityUnits", "ProvisionedWriteCapacityUnits"), "Count")
    interval = 300


def count_writes(call: Call, result: Json, before: list[tuple[NamedRow, int]]) -> None:
    """`before` has each row's earlier size. A write costs by the larger of that and its size now."""
    each = 2 if "TransactItems" in call.params else 1
    units = Counter[str]()
    for row, size in before:
        units[row.table.name] += each * ceil(max(1, size, row.size()) / _BYTES_IN_A_WRITE)
    for name, total in units.items():
        _consume(call, "Write", {"TableName": name}, total)
    _report(call, result, units)


@hooks.after("dynamodb", "GetItem", "BatchGetItem", "TransactGetItems")
def _read_rows(call: Call, result: Json) -> None:
    units: dict[str, float] = {}
    for row in rows_named(call):
        each = 2 if "TransactItems" in call.params else _rate(row.request)
        units[row.table.name] = units.get(row.table.name, 0) + each * _reads(row.size())
    for name, total in units.items():
        _consume(call, "Read", {"TableName": name}, total)
    _report(call, result, units)


@hooks.after("dynamodb", "Query", "Scan")
def _read_many(call: Call, result: Json) -> None:
    """moto does not say which rows it went through, so those that it leaves out are taken to be average."""
    params, table = call.params, find_table(call, call.params["TableName"])
    if "Items" in result and not _LEAVES_OUT & params.keys():
        sizes = [_size_of(each) for each in result["Items"][:ROWS_AVERAGED]]
    else:
        sizes = [each.size() for each in islice(table.all_items(), ROWS_AVERAGED)]
    dimensions = {"TableName": table.name}
    if any(index.name == params.get("IndexName") for index in table.global_indexes):
        dimensions["GlobalSecondaryIndexName"] = params["IndexName"]
    size = result["ScannedCount"] * sum(sizes) / max(1, len(sizes))
    _consume(call, "Read", dimensions, units := _rate(params) * _reads(size))
    _report(call, result, {table.name: units}, dimensions.get("GlobalSecondaryIndexName"))


def _report(call: Call, result: Json, units: Mapping[str, float], index: str | None = None) -> None:
    """moto gives the same figure whatever the size, and sometimes when none was asked for."""
    result.pop("ConsumedCapacity", None)
    if (detail := call.params.get("ReturnConsumedCapacity", "NONE")) == "NONE":
        return
    shown: list[Json] = [{"TableName": name, "CapacityUnits": float(each)} for name, each in units.items()]
    for each in shown if detail == "INDEXES" else ():
        each["Table"] = {"CapacityUnits": 0.0 if index else each["CapacityUnits"]}
        if index:
            each["GlobalSecondaryIndexes"] = {index: {"CapacityUnits": each["CapacityUnits"]}}
    result["ConsumedCapacity"] = shown[0] if "TableName" in call.params else shown


def _size_of(item: Json) -> int:
    return sum(bytesize(name) + DynamoType(value).size() for name, value in item.items())


def _reads(size: float) -> int:
    return ceil(max(1, size) / _BYTES_IN_A_READ)


def _rate(request: Json) -> float:
    return 1 if request.get("ConsistentRead") else 0.5


def _consume(call: Call, way: str, dimensions: dict[str, str], units: float) -> None:
    name = f"Consumed{way}CapacityUnits"
    cloudwatch.record(call.account, call.region, "AWS/DynamoDB", dimensions, name, units)


@hooks.after("dynamodb", "CreateTable", "UpdateTable")
def _note_provisioned(call: Call, result: Json) -> None:
    table = find_table(call, call.params["TableName"])
    is_provisioned = table.billing_mode != ON_DEMAND
    units = tuple(
        table.throughput.get(f"{way}CapacityUnits") if is_provisioned else None for way in ("Read", "Write")
    )
    if hasattr(table, "gauges"):
        table.gauges.set(call.account.now, units)
    elif is_provisioned:
        table.gauges = _Provisioned(call.account.now, units)
