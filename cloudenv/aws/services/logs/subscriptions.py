"""Subscription filters, which send what matches to a function or a stream."""

import base64
import gzip
import json
from contextlib import suppress
from typing import Any

from cloudenv.aws import references
from cloudenv.aws.account import Account, Call
from cloudenv.aws.errors import AwsError, invalid, invalid_parameter
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.logs import patterns
from cloudenv.aws.services.logs.groups import group_of, lines_of
from cloudenv.aws.services.logs.lines import Line, position_text
from cloudenv.iam import Principal
from cloudenv.models import Json
from cloudenv.resources.resource import Resource

hooks = Hooks()

_SUBSCRIBERS = {
    "lambda": "lambda:InvokeFunction",
    "kinesis": "kinesis:PutRecord",
    "firehose": "firehose:PutRecord",
}


def _sender(account: Account, group: Any, destination: str, role_arn: str | None) -> Principal | None:
    """Who may deliver a subscription: Logs itself to a function, and the filter's role to a stream."""
    kind = references.service_of(destination)
    for name in ("logs", f"logs.{group.region}") if kind in _SUBSCRIBERS else ():
        service = references.service_for(name, f"{group.arn}:*")
        sender = service if kind == "lambda" else references.assumed(account, service, role_arn or "")
        if sender and references.allowed(account, sender, _SUBSCRIBERS[kind or ""], destination):
            return sender
    return None


@hooks.before("logs", "PutSubscriptionFilter")
def _check(call: Call) -> None:
    group, destination = group_of(call), call.params.get("destinationArn", "")
    patterns.read(call.params["filterPattern"], "subscription filter")
    if _sender(call.account, group, destination, call.params.get("roleArn")) is None:
        # In AWS's words, on which clients retry while a permission is on its way.
        is_function = references.service_of(destination) == "lambda"
        failure = "execute the lambda function" if is_function else "deliver test message to specified stream"
        raise invalid_parameter(
            f"Could not {failure} {destination}: check that it exists, and its permissions."
        )


@hooks.instead("logs", "PutSubscriptionFilter")
def _put(call: Call) -> None:
    """moto counts a filter that is replaced against the group's limit, and forgets the distribution."""
    params, filters = call.params, group_of(call).subscription_filters
    if held := filters.get(params["filterName"]):
        held.update(params["filterPattern"], params["destinationArn"], params.get("roleArn"))
    else:
        ask_moto(call)
    filters[params["filterName"]].distribution = params.get("distribution")


@hooks.after("logs", "DescribeSubscriptionFilters")
def _show_distribution(call: Call, result: Json) -> None:
    filters = group_of(call).subscription_filters
    for each in result["subscriptionFilters"]:
        each["distribution"] = filters[each["filterName"]].distribution or each["distribution"]


def forward(account: Account, group: Any, lines: list[Line]) -> None:
    for subscription in list(group.subscription_filters.values()):
        if not (wanted := patterns.compiled(subscription.filter_pattern).among(lines)):
            continue
        sender = _sender(account, group, subscription.destination_arn, subscription.role_arn)
        target = account.inventory.at(subscription.destination_arn)
        if not (sender and target):
            continue
        account.clock.deliveries += 1
        message = {
            "messageType": "DATA_MESSAGE",
            "owner": ACCOUNT_ID,
            "logGroup": group.name,
            "logStream": lines_of(group).stream_names[lines[0][2]],
            "subscriptionFilters": [subscription.name],
            "logEvents": [
                {"id": position_text(each), "timestamp": each[0], "message": each[4]} for each in wanted
            ],
        }
        data = gzip.compress(json.dumps(message).encode(), mtime=0)
        with suppress(AwsError):  # as on AWS, the writer never hears of it
            account.call(target.service, *_request(target, data), region=target.region, caller=sender)


def _request(target: Resource, data: bytes) -> tuple[str, Json]:
    if target.kind == "kinesis":
        return "PutRecord", {"StreamName": target.name, "PartitionKey": "logs", "Data": data}
    if target.kind == "firehose":
        return "PutRecord", {"DeliveryStreamName": target.name, "Record": {"Data": data}}
    event = {"awslogs": {"data": base64.b64encode(data).decode()}}
    return "Invoke", {"FunctionName": target.arn, "InvocationType": "Event", "Payload": event}


@hooks.before("logs", "PutDeliveryDestination")
def _require_a_destination(call: Call) -> None:
    arn = call.params.get("deliveryDestinationConfiguration", {}).get("destinationResourceArn", "")
    if references.service_of(arn) not in ("s3", "logs", "firehose"):
        raise invalid("The destination must be a bucket, a log group or a delivery stream.")
