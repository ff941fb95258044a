"""Calls on several messages at once, in which each entry succeeds or fails by itself."""

from collections.abc import Callable
from typing import Any

from moto.sqs.exceptions import SQSException
from moto.sqs.models import SQSBackend

from cloudenv.aws import message_rules
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_range
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.sqs import checks
from cloudenv.models import Json

hooks = Hooks()

_PREFIX = "AWS.SimpleQueueService."
_MOST_BYTES = 2**20


def _opened(call: Call) -> tuple[Any, Any]:
    """The backend and the queue, if the batch as a whole is in order."""
    backend, queue = call.backend(SQSBackend), checks.queue_of(call)
    message_rules.check_batch(call.operation.name, call.params["Entries"], _PREFIX)
    return backend, queue


def _for_each(call: Call, do: Callable[[Json], Json | None]) -> Json:
    result: Json = {"Successful": [], "Failed": []}
    for entry in call.params["Entries"]:
        try:
            result["Successful"].append({"Id": entry["Id"], **(do(entry) or {})})
        except (AwsError, SQSException) as error:
            why = {"SenderFault": True, "Code": error.code, "Message": error.message}
            result["Failed"].append({"Id": entry["Id"], **why})
    return result


@hooks.instead("sqs", "SendMessageBatch")
def _send(call: Call) -> Json:
    (backend, queue), entries = _opened(call), call.params["Entries"]
    if (size := sum(message_rules.message_size(each["MessageBody"], each) for each in entries)) > _MOST_BYTES:
        raise AwsError(
            f"{_PREFIX}BatchRequestTooLong",
            f"Batch requests cannot be longer than {_MOST_BYTES} bytes. You have sent {size} bytes.",
        )
    for each in entries:
        checks.check_ordering(queue, each, checks.INVALID)

    def send(entry: Json) -> Json:
        message = backend.send_message(
            queue.name,
            entry["MessageBody"],
            entry.get("MessageAttributes"),
            entry.get("DelaySeconds"),
            entry.get("MessageDeduplicationId"),
            entry.get("MessageGroupId"),
            entry.get("MessageSystemAttributes"),
        )
        sent = {
            "MessageId": message.id,
            "MD5OfMessageBody": message.body_md5,
            "MD5OfMessageAttributes": message.message_attributes and message.attribute_md5,
            "SequenceNumber": message.sequence_number,
        }
        return without_empty(sent)

    return _for_each(call, send)


@hooks.instead("sqs", "DeleteMessageBatch")
def _delete(call: Call) -> Json:
    _, queue = _opened(call)
    return _for_each(call, lambda entry: queue.delete_message(entry["ReceiptHandle"]))


@hooks.instead("sqs", "ChangeMessageVisibilityBatch")
def _change_visibility(call: Call) -> Json:
    backend, queue = _opened(call)

    def change(entry: Json) -> None:
        timeout = entry.get("VisibilityTimeout", "")
        require_range("VisibilityTimeout", timeout, 0, checks.LONGEST_VISIBILITY, checks.INVALID)
        backend.change_message_visibility(queue.name, entry["ReceiptHandle"], timeout)

    return _for_each(call, change)
