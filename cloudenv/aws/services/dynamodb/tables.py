"""Finding the table and the rows that a call names, and what several of its operations ask of a table."""

from contextlib import suppress
from typing import Any, NamedTuple

from moto.dynamodb.models import DynamoDBBackend
from moto.dynamodb.models.dynamo_type import DynamoType

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.models import Json

NOT_FOUND, ON_DEMAND = "ResourceNotFoundException", "PAY_PER_REQUEST"
ROWS_AVERAGED = 25  # for the size of a row


def backend_of(call: Call) -> Any:
    return call.backend(DynamoDBBackend)


def find_table(call: Call, name: str) -> Any:
    """By its name or its own ARN. That of a table elsewhere is not its namesake's here."""
    table = backend_of(call).tables.get(name.rpartition(":table/")[2])
    return table if table and name in (table.name, table.table_arn) else None


def table_of(call: Call, name: str = "") -> Any:
    name = name or call.params["TableName"]
    if (table := find_table(call, name)) is None:
        raise AwsError(NOT_FOUND, f"Requested resource not found: Table: {name} not found")
    return table


def key_of(table: Any) -> str | None:
    encryption = table.sse_specification or {}
    return encryption.get("KMSMasterKeyId") if encryption.get("Enabled") else None


def drop_capacity(table: Any) -> None:
    """moto leaves a table and its indexes their capacity when they go on demand."""
    for each in (table, *table.global_indexes):
        each.throughput |= {"ReadCapacityUnits": 0, "WriteCapacityUnits": 0}


class NamedRow(NamedTuple):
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


def rows_named(call: Call) -> list[NamedRow]:
    """Those that the call names by their keys."""
    params = call.params
    named = [(params["TableName"], params)] if "TableName" in params else []
    named += [(each["TableName"], each) for item in params.get("TransactItems", ()) for each in item.values()]
    for name, asked in params.get("RequestItems", {}).items():
        if isinstance(asked, dict):
            named += [(name, asked | {"Key": key}) for key in asked["Keys"]]
        else:
            named += [(name, each) for item in asked for each in item.values()]
    return [NamedRow(table, request) for name, request in named if (table := find_table(call, name))]
