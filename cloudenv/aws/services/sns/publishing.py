"""Publishing to a topic. Its subscribers get the message once the call is over."""

import hashlib
import json
from base64 import b64encode
from collections import OrderedDict
from functools import partial
from typing import Any

from moto.moto_api._internal import mock_random
from moto.sns.models import Topic

from cloudenv.aws import message_rules, outbox
from cloudenv.aws.account import Call
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services import cloudwatch
from cloudenv.aws.services.sns.checks import backend_of, invalid, topic_at
from cloudenv.models import Json
from cloudenv.resources.resource import document

hooks = Hooks()
patches = Patches()

_USUAL_BYTES, _LONGEST_SUBJECT, _DEDUPLICATION_SECONDS = 262_144, 100, 300


@hooks.instead("sns", "Publish")
def _publish(call: Call) -> Json:
    params, backend = call.params, backend_of(call)
    arn = params.get("TargetArn") or params.get("TopicArn", "")
    if not (arn or "PhoneNumber" in params):
        raise invalid("TopicArn or TargetArn Reason: no value for required parameter")
    if "PhoneNumber" in params or ":endpoint/" in arn:
        _check_content(params, _USUAL_BYTES)
        if "PhoneNumber" not in params and arn not in backend.platform_endpoints:
            raise invalid("TargetArn Reason: there is no such endpoint")
        return ask_moto(call)
    topic = topic_at(call, arn)
    _check_content(params, _most_bytes(topic))
    _check_ordering(topic, params)
    return _send(call, topic, params)


@hooks.instead("sns", "PublishBatch")
def _publish_batch(call: Call) -> Json:
    topic, entries = topic_at(call, call.params["TopicArn"]), call.params["PublishBatchRequestEntries"]
    message_rules.check_batch("PublishBatch", entries)
    if sum(message_rules.message_size(each["Message"], each) for each in entries) > _most_bytes(topic):
        raise AwsError("BatchRequestTooLong", f"The messages come to over {_most_bytes(topic)} bytes.")
    for each in entries:
        _check_content(each, _most_bytes(topic))
        _check_ordering(topic, each)
    return {"Successful": [{"Id": each["Id"], **_send(call, topic, each)} for each in entries], "Failed": []}


def _most_bytes(topic: Any) -> int:
    return int(getattr(topic, "maximum_message_size", _USUAL_BYTES))


def _check_content(entry: Json, most_bytes: int) -> None:
    if not entry["Message"]:
        raise invalid("Empty message")
    if message_rules.message_size(entry["Message"], entry) > most_bytes:
        raise invalid("Message too long")
    if "Subject" in entry and not (
        0 < len(entry["Subject"]) <= _LONGEST_SUBJECT and min(entry["Subject"]) >= " "
    ):
        raise invalid(f"Subject must be 1 to {_LONGEST_SUBJECT} characters, on one line")
    if "MessageStructure" in entry:
        if entry["MessageStructure"] != "json":
            raise invalid("MessageStructure can only be json")
        content = document(entry["Message"])
        if not (isinstance(content, dict) and isinstance(content.get("default"), str)):
            raise invalid("Message Structure - No default entry in JSON message body")
    message_rules.check_attributes(entry.get("MessageAttributes", {}), "ParameterValueInvalid")


def _check_ordering(topic: Any, entry: Json) -> None:
    message_rules.check_ordering_ids(entry, "InvalidParameter")
    if not topic.fifo_topic:
        if "MessageDeduplicationId" in entry:
            raise invalid("MessageDeduplicationId is only for FIFO topics")
    elif "MessageGroupId" not in entry:
        raise invalid("A FIFO topic needs a MessageGroupId")
    elif not ("MessageDeduplicationId" in entry or topic.content_based_deduplication):
        raise invalid("The topic should have ContentBasedDeduplication or be given a MessageDeduplicationId")


def _send(call: Call, topic: Any, entry: Json) -> Json:
    attributes = {
        name: {
            "Type": each["DataType"],
            "Value": each.get("StringValue") or b64encode(each["BinaryValue"]).decode(),
        }
        for name, each in entry.get("MessageAttributes", {}).items()
    }
    event = _event(entry["Message"], entry.get("Subject"), attributes, entry.get("MessageStructure"))
    event["group"] = entry.get("MessageGroupId")
    if topic.fifo_topic:
        digest = hashlib.sha256(entry["Message"].encode()).hexdigest()
        event["deduplication"] = entry.get("MessageDeduplicationId", digest)
    if not (topic.fifo_topic and _is_repeat(topic, event)):
        outbox.emit(outbox.PUSH, topic.arn, event=event)
    record = partial(cloudwatch.record, call.account, call.region, "AWS/SNS", {"TopicName": topic.name})
    record("NumberOfMessagesPublished")
    record("PublishSize", message_rules.message_size(entry["Message"], entry), "Bytes")
    return {"MessageId": event["id"]} | ({"SequenceNumber": event["sequence"]} if topic.fifo_topic else {})


def _event(message: str, subject: str | None, attributes: Json, structure: str | None) -> Json:
    given = json.loads(message) if structure == "json" else {"default": message}
    return {
        "id": str(mock_random.uuid4()),
        "time": ambient.world().now,
        "body": given["default"],
        "by_protocol": {protocol: text for protocol, text in given.items() if isinstance(text, str)},
        "subject": subject,
        "attributes": attributes,
    }


def _is_repeat(topic: Any, event: Json) -> bool:
    """Gives the event its number. A repeat within five minutes takes the first one's id and number."""
    recent: OrderedDict[Any, tuple[float, str, str]] = vars(topic).setdefault("recent", OrderedDict())
    while recent and next(iter(recent.values()))[0] <= event["time"] - _DEDUPLICATION_SECONDS:
        recent.popitem(last=False)
    by_group = getattr(topic, "fifo_throughput_scope", None) == "MessageGroup"
    if is_repeat := (key := (by_group and event["group"], event["deduplication"])) in recent:
        _, event["id"], event["sequence"] = recent[key]
    else:
        topic.published = getattr(topic, "published", 0) + 1
        event["sequence"] = str(10**19 + 1000 * topic.published)
        recent[key] = event["time"], event["id"], event["sequence"]
    return is_repeat


@patches.override(Topic, "publish")
def _emit(
    _: Any,
    self: Any,
    message: str,
    subject: str | None = None,
    message_attributes: Json | None = None,
    message_structure: str | None = None,
    **__: Any,
) -> str:
    """For moto's other services. moto delivers whatever the permissions, and really posts to a URL."""
    event = _event(message, subject, message_attributes or {}, message_structure)
    outbox.emit(outbox.PUSH, self.arn, event=event)
    return str(event["id"])
