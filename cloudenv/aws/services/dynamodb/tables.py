"""Finding the table that a call names, and what several of its operations ask of one."""

from typing import Any

from moto.dynamodb.models import DynamoDBBackend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError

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
