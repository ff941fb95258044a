"""Hands the few calls that carry events straight to moto's handlers, with no request at all."""

import importlib
from copy import deepcopy
from functools import cache
from typing import Any

from botocore import xform_name

from cloudenv.aws.catalog import Operation
from cloudenv.aws.emulator import fast
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.models import Json

# Each with its class in moto, and the parameters with which its result is a few strings.
_PLAIN = {
    ("sqs", "SendMessage"): ("SQSResponse", {"QueueUrl", "MessageBody"}),
    ("kinesis", "PutRecord"): ("KinesisResponse", {"StreamName", "PartitionKey", "Data"}),
    ("dynamodb", "PutItem"): ("DynamoHandler", {"TableName", "Item"}),
}


def answer(operation: Operation, params: Json, region: str) -> Json | None:
    """None for any other call, and for one that moto refuses: the ordinary path then words the error."""
    name, plain = _PLAIN.get((operation.service, operation.name), ("", set()))
    if not (name and fast.enabled.get() and params.keys() <= plain):
        return None
    handler, own = _handler_class(operation.service, name)(), deepcopy(params)
    vars(handler).update(
        params=own, body=own, uri_match={}, region=region, partition="aws", current_account=ACCOUNT_ID
    )
    try:
        result = getattr(handler, xform_name(operation.name))().result
    except Exception:
        return None
    members = operation.model.output_shape.members
    return {each: str(result[each]) for each in members if result.get(each)}


@cache
def _handler_class(service: str, name: str) -> Any:
    return getattr(importlib.import_module(f"moto.{service}.responses"), name)
