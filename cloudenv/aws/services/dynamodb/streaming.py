"""Sending a table's changes to Kinesis."""

import json
from typing import Any

from moto.dynamodb.models.utilities import dynamo_json_dump

from cloudenv.aws import outbox, references
from cloudenv.aws.account import Account, Call
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.dynamodb.tables import table_of
from cloudenv.models import Json

hooks = Hooks()

CHANGES = "changes"  # the way by which they leave the table
_PRECISION, _USUAL_PRECISION = "ApproximateCreationDateTimePrecision", "MILLISECOND"
_IN_A_SECOND = {"MILLISECOND": 10**3, "MICROSECOND": 10**6}
_MOST_STREAMS = 2


def _destinations(table: Any) -> dict[str, Json]:
    found: dict[str, Json] = vars(table).get("destinations", {})
    return found


def streams_of(table: Any) -> list[str]:
    return [arn for arn, each in _destinations(table).items() if each["DestinationStatus"] == "ACTIVE"]


def image_of(row: Any) -> Json | None:
    return json.loads(dynamo_json_dump(row.to_json()["Attributes"])) if row else None


def send_change(
    account: Account, table: Any, old: Json | None, new: Json | None, by: Json | None = None
) -> None:
    for stream in streams_of(table) if old != new else ():
        precision = _destinations(table)[stream].get(_PRECISION, _USUAL_PRECISION)
        images = {name: each for name, each in (("NewImage", new), ("OldImage", old)) if each}
        images = {"Keys": {name: (new or old or {})[name] for name in table.table_key_attrs}, **images}
        change = {
            "awsRegion": table.region_name,
            "eventID": account.new_id(),
            "eventName": "MODIFY" if old and new else "INSERT" if new else "REMOVE",
            "userIdentity": by,
            "recordFormat": "application/json",
            "tableName": table.name,
            "dynamodb": {
                "ApproximateCreationDateTime": int(account.now * _IN_A_SECOND[precision]),
                **images,
                "SizeBytes": len(json.dumps(images)),
                _PRECISION: precision,
            },
            "eventSource": "aws:dynamodb",
        }
        outbox.emit(outbox.PUSH, table.table_arn, event={"stream": stream, "change": change}, via=CHANGES)


@hooks.instead("dynamodb", "EnableKinesisStreamingDestination")
def _enable(call: Call) -> Json:
    table, arn, account = table_of(call), call.params["StreamArn"], call.account
    stream = account.inventory.at(arn)
    if not (stream and (stream.kind, stream.arn, stream.region) == ("kinesis", arn, call.region)):
        raise invalid(f"{arn} is not a Kinesis stream of this account in the table's region.")
    needed = "kinesis:DescribeStream", "kinesis:PutRecords"
    references.require_allowed(account, call.caller, arn, call.region, *needed)
    if arn in streams_of(table):
        raise invalid("The table already streams to that destination.")
    if len(streams_of(table)) >= _MOST_STREAMS:
        raise AwsError("LimitExceededException", f"A table streams to {_MOST_STREAMS} destinations at most.")
    settings = call.params.get("EnableKinesisStreamingConfiguration", {})
    table.destinations = _destinations(table) | {arn: {"DestinationStatus": "ACTIVE", **settings}}
    return call.params | {"DestinationStatus": "ENABLING", "EnableKinesisStreamingConfiguration": settings}


def _active(call: Call) -> Json:
    table, arn = table_of(call), call.params["StreamArn"]
    if arn not in streams_of(table):
        raise invalid(f"The table {table.name} does not stream to {arn}.")
    return _destinations(table)[arn]


@hooks.instead("dynamodb", "DisableKinesisStreamingDestination")
def _disable(call: Call) -> Json:
    _active(call)["DestinationStatus"] = "DISABLED"
    return call.params | {"DestinationStatus": "DISABLING"}


@hooks.instead("dynamodb", "UpdateKinesisStreamingDestination")
def _update(call: Call) -> Json:
    destination, settings = _active(call), call.params.get("UpdateKinesisStreamingConfiguration", {})
    if settings.get(_PRECISION) in (None, destination.get(_PRECISION, _USUAL_PRECISION)):
        raise invalid("UpdateKinesisStreamingConfiguration must give a precision other than the present one.")
    destination |= settings
    return call.params | {"DestinationStatus": "UPDATING"}


@hooks.instead("dynamodb", "DescribeKinesisStreamingDestination")
def _describe(call: Call) -> Json:
    table = table_of(call)
    shown = [{"StreamArn": arn, **each} for arn, each in _destinations(table).items()]
    return {"TableName": table.name, "KinesisDataStreamDestinations": shown}
