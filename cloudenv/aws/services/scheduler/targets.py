"""The call that a schedule's target stands for."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from cloudenv.aws import catalog, java_sdk, payloads, references
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.models import Json
from cloudenv.resources.schedules import UNIVERSAL

_ONLY_READS = re.compile(
    "get|describe|list|poll|receive|search|scan|query|select|read|lookup|discover|validate|retrieve"
    "|batch(Get|Describe|Read)|transactGet|admin(Get|List)|test(Migration|Connection)"
)
KEYWORD = re.compile(r"<aws\.scheduler\.([a-z-]+)>")  # in an input, for a fact about the invocation
_TAKE_JSON = ("events", "lambda", "states")
_NOT_EMULATED = ("codebuild", "codepipeline", "ecs", "inspector", "sagemaker")
_MOST_INPUT_BYTES = 256 * 1024


class TargetCall(NamedTuple):
    service: str
    operation: str
    payload: Json


def check_target(target: Json) -> None:
    """As on AWS, what it names need not exist."""
    text = target.get("Input", "{}")
    if len(text.encode()) > _MOST_INPUT_BYTES:
        raise invalid("The target's Input is larger than 256 KB.")
    request = request_to(target, text)
    if references.service_of(target["Arn"]) in _TAKE_JSON:
        _parsed(text)
    if target["Arn"].startswith(UNIVERSAL) and not KEYWORD.search(text):
        try:
            payloads.arguments(catalog.find_operation(request.service, request.operation), request.payload)
        except AwsError as error:
            raise invalid(f"Invalid RequestJson provided. Reason: {error.message}") from None
    letters = target.get("DeadLetterConfig", {}).get("Arn")
    if letters and (references.service_of(letters) != "sqs" or letters.endswith(".fifo")):
        raise invalid("The dead-letter queue must be a standard SQS queue.")


def region_of(arn: str, otherwise: str) -> str:
    return arn.split(":")[3] or otherwise


def url_of(queue_arn: str) -> str:
    *_, region, account, name = queue_arn.split(":", 5)
    return f"https://sqs.{region or DEFAULT_REGION}.amazonaws.com/{account}/{name}"


def request_to(target: Json, text: str) -> TargetCall:
    """`text` is the target's input, with its keywords filled in."""
    arn = target["Arn"]
    if arn.startswith(UNIVERSAL):
        return _universal(arn, text)
    match service := references.service_of(arn):
        case "lambda":
            return TargetCall(
                "lambda", "Invoke", {"FunctionName": arn, "InvocationType": "Event", "Payload": text}
            )
        case "sqs":
            message = {"QueueUrl": url_of(arn), "MessageBody": text, **target.get("SqsParameters", {})}
            return TargetCall("sqs", "SendMessage", message)
        case "sns":
            return TargetCall("sns", "Publish", {"TopicArn": arn, "Message": text})
        case "events":
            entry = {"EventBusName": arn, "Detail": text, **_parameters(target, "EventBridgeParameters")}
            return TargetCall("events", "PutEvents", {"Entries": [entry]})
        case "kinesis":
            record = {"StreamARN": arn, "Data": text, **_parameters(target, "KinesisParameters")}
            return TargetCall("kinesis", "PutRecord", record)
        case "firehose":
            record = {"DeliveryStreamName": arn.rpartition("/")[2], "Record": {"Data": text}}
            return TargetCall("firehose", "PutRecord", record)
        case "states":
            return TargetCall("stepfunctions", "StartExecution", {"stateMachineArn": arn, "input": text})
    if service in _NOT_EMULATED:
        raise AwsError("NotImplemented", f"cloudenv does not emulate a schedule's {service} target.", 501)
    raise invalid(f"{arn[:200]} is not a supported target.")


def _parameters(target: Json, name: str) -> Json:
    if name not in target:
        raise invalid(f"{name} must be given for the target {target['Arn']}.")
    return dict(target[name])


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    raise invalid("The target's Input must be well-formed JSON.")


def _universal(arn: str, text: str) -> TargetCall:
    service, _, action = arn.removeprefix(UNIVERSAL).partition(":")
    if _ONLY_READS.match(action) or not action[:1].islower():
        raise invalid(f"The api {action[:100]} is not supported: it must be in camelCase, and not only read.")
    try:
        operation = catalog.find_operation(java_sdk.SERVICES.get(service, service), action)
    except AwsError as error:
        raise invalid(f"The target {arn[:200]} is not supported. {error.message}") from None
    if not isinstance(payload := _parsed(text), dict):
        raise invalid("The Input of a universal target must be a JSON object.")
    return TargetCall(
        operation.service, operation.name, java_sdk.respelt(operation.model.input_shape, payload)
    )
