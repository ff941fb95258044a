"""Finding the table that a call names."""

from typing import Any

from moto.dynamodb.models import DynamoDBBackend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError

NOT_FOUND, ON_DEMAND = "ResourceNotFoundException", "PAY_PER_REQUEST"


def invalid(message: str) -> AwsError:
    return AwsError("ValidationException", message)


def unsupported(what: str) -> AwsError:
    return AwsError("NotImplemented", f"{what} is not supported: cloudenv does not emulate it.", 501)


def backend_of(call: Call) -> Any:
    return call.account.backend(DynamoDBBackend, call.region)


def find_table(call: Call, name: str) -> Any:
    return backend_of(call).tables.get(name.rpartition(":table/")[2])


def table_of(call: Call, name: str = "") -> Any:
    name = name or call.params["TableName"]
    if (table := find_table(call, name)) is None:
        raise AwsError(NOT_FOUND, f"Requested resource not found: Table: {name} not found")
    return table
