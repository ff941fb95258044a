"""What calls add to a queue's metrics. Lambda's poller is counted in `traffic`, and the gauges are in `depth`."""

from cloudenv.aws.account import Call
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.message_rules import message_size
from cloudenv.aws.services import cloudwatch
from cloudenv.aws.services.sqs.checks import queue_name
from cloudenv.models import Json

hooks = Hooks()


def _record(call: Call, name: str, value: float = 1, unit: str = "Count") -> None:
    dimensions = {"QueueName": queue_name(call.params)}
    cloudwatch.record(call.account, call.region, "AWS/SQS", dimensions, name, value, unit)


@hooks.after("sqs", "SendMessage", "SendMessageBatch")
def _count_sent(call: Call, result: Json) -> None:
    failed = {each["Id"] for each in result.get("Failed", ())}
    for entry in call.params.get("Entries", [call.params]):
        if entry.get("Id") not in failed:
            _record(call, "NumberOfMessagesSent")
            _record(call, "SentMessageSize", message_size(entry["MessageBody"], entry), "Bytes")


@hooks.after("sqs", "ReceiveMessage")
def _count_received(call: Call, result: Json) -> None:
    received = len(result.get("Messages", ()))
    _record(call, "NumberOfMessagesReceived", received)
    _record(call, "NumberOfEmptyReceives", int(not received))


@hooks.after("sqs", "DeleteMessage", "DeleteMessageBatch")
def _count_deleted(call: Call, result: Json) -> None:
    """As on AWS, deleting a message twice counts twice."""
    deleted = len(result.get("Successful", ())) if "Entries" in call.params else 1
    _record(call, "NumberOfMessagesDeleted", deleted)
