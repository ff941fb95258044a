"""The capacity that a table has, and that calls consume."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from itertools import islice
from math import ceil
from typing import Any, NamedTuple

from moto.dynamodb.models.dynamo_type import DynamoType, bytesize

from cloudenv.aws.account import Call
from cloudenv.aws.errors import invalid
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services import cloudwatch
from cloudenv.aws.services.cloudwatch.gauges import SteppedGauges
from cloudenv.aws.services.dynamodb.streaming import image_of, send_change, streams_of
from cloudenv.aws.services.dynamodb.tables import ON_DEMAND, ROWS_AVERAGED, find_table
from cloudenv.aws.services.dynamodb.transactions import is_a_repeat
from cloudenv.models import Json

hooks = Hooks()

_BYTES_IN_A_WRITE, _BYTES_IN_A_READ = 1024, 4096
_PROVISIONED = {"ProvisionedReadCapacityUnits": "Count", "ProvisionedWriteCapacityUnits": "Count"}
_LEAVES_OUT = {"FilterExpression", "QueryFilter", "ScanFilter", "ProjectionExpression", "AttributesToGet"}


class _Provisioned(SteppedGauges):
    """A table's `Gauges`."""

    units, interval = _PROVISIONED, 300


class _Row(NamedTuple):
    table: Any
    request: Json  # that has its Key, or the whole Item

    def size(self) -> int:
        return int(held.size()) if (held := self.held()) else 0

    def held(self) -> Any:
        """None if there is no such row, or if the key is wrong, which moto is left to say."""
        key = self.request.get("Key") or self.request.get("Item", {})
        with suppress(KeyError, IndexError, TypeError, ValueError, ArithmeticError):
            held = self.table.items
            for name in filter(None, (self.table.hash_key_attr, self.table.range_key_attr)):
                held = held.get(DynamoType(key[name])) or {}
            return held or None
        return None

    def restore(self, old: Any) -> None:
        if new := self.held():
            self.table.delete_item(new.hash_key, new.range_key)
        if old and old.range_key:
            self.table.items[old.hash_key][old.range_key] = old
        elif old:
            self.table.items[old.hash_key] = old


def _rows(call: Call) -> list[_Row]:
    """Those that the call names by their keys."""
    params = call.params
    named = [(params["TableName"], params)] if "TableName" in params else []
    named += [(each["TableName"], each) for item in params.get("TransactItems", ()) for each in item.values()]
    for name, asked in params.get("RequestItems", {}).items():
        if isinstance(asked, dict):
            named += [(name, asked | {"Key": key}) for key in asked["Keys"]]
        else:
            named += [(name, each) for item in asked for each in item.values()]
    return [_Row(table, request) for name, request in named if (table := find_table(call, name))]


@hooks.before("dynamodb", "BatchWriteItem")
def _check_keys(call: Call) -> None:
    for table, request in (each for each in _rows(call) if "Key" in each.request):
        schema = {table.hash_key_attr: [table.hash_key_type], table.range_key_attr: [table.range_key_type]}
        schema.pop(None, None)
        if {name: list(value) for name, value in request["Key"].items()} != schema:
            raise invalid("The provided key element does not match the schema")


@contextmanager
def _all_or_nothing(call: Call) -> Iterator[None]:
    """moto can fail with a part written, and a call that a schedule or a state machine makes is not undone."""
    rows = _rows(call) if call.operation.name in ("UpdateItem", "BatchWriteItem") else []
    before = [(row, deepcopy(row.held()) if "Key" in call.params else row.held()) for row in rows]
    streams = [(shard.items, len(shard.items)) for row in rows if (shard := row.table.stream_shard)]
    try:
        yield
    except Exception:
        for row, old in before:
            row.restore(old)
        for records, length in streams:
            del records[length:]
        raise


@hooks.instead("dynamodb", "PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems")
def _write(call: Call) -> Json:
    """A write costs by the larger of the row before and the row after."""
    if is_a_repeat(call):
        return {}
    before = [(row, row.size()) for row in _rows(call)]
    streamed = [(row, image_of(row.held())) for row, _ in before if streams_of(row.table)]
    with _all_or_nothing(call):
        result = ask_moto(call)
    for row, old in streamed:
        send_change(call.account, row.table, old, image_of(row.held()))
    each = 2 if "TransactItems" in call.params else 1
    units = Counter[str]()
    for row, size in before:
        row.table.written_at = call.account.now
        units[row.table.name] += each * ceil(max(1, size, row.size()) / _BYTES_IN_A_WRITE)
    for name, total in units.items():
        _consume(call, "Write", {"TableName": name}, total)
    _report(call, result, units)
    return result


@hooks.after("dynamodb", "GetItem", "BatchGetItem", "TransactGetItems")
def _read_rows(call: Call, result: Json) -> None:
    units: dict[str, float] = {}
    for row in _rows(call):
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
