"""The queue that a call names, and what SQS refuses of a message."""

from typing import Any

from moto.sqs.models import Message, SQSBackend

from cloudenv.aws import message_rules
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_range
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

INVALID = "InvalidParameterValue"
NO_QUEUE = "AWS.SimpleQueueService.NonExistentQueue"
LONGEST_VISIBILITY, LONGEST_DELAY, LONGEST_POLL = 43_200, 900, 20
_MOST_ATTRIBUTES = 10

patches.silence(
    Message, "validate_attribute_name", reason="moto refuses letters outside ASCII, which SQS takes."
)


def queue_name(params: Json) -> str:
    return str(params["QueueUrl"].rpartition("/")[2])


def queue_of(call: Call) -> Any:
    """moto's, without the messages that have expired."""
    return call.backend(SQSBackend).get_queue(queue_name(call.params))


@hooks.before("sqs", "ReceiveMessage", "ChangeMessageVisibility")
def _check_visibility(call: Call) -> None:
    require_range("VisibilityTimeout", call.params.get("VisibilityTimeout"), 0, LONGEST_VISIBILITY, INVALID)


def check_ordering(queue: Any, message: Json, missing: str = "MissingParameter") -> None:
    """That a message, as SendMessage takes it, suits the queue's type. In a batch, this fails every entry."""
    message_rules.check_ordering_ids(message, INVALID)
    deduplication = message.get("MessageDeduplicationId")
    if not queue.fifo_queue:
        if deduplication:
            raise invalid_value("MessageDeduplicationId is not valid for this queue type.")
    elif not message.get("MessageGroupId"):
        raise AwsError(missing, "The request must contain the parameter MessageGroupId.")
    elif not (deduplication or queue.content_based_deduplication):
        raise invalid_value(
            "The queue should have ContentBasedDeduplication or be given a MessageDeduplicationId."
        )
    elif delay := message.get("DelaySeconds"):
        reason = "The request include parameter that is not valid for this queue type."
        raise invalid_value(f"Value {delay} for parameter DelaySeconds is invalid. Reason: {reason}")


def check_content(queue: Any, message: Json) -> None:
    """In a batch, this fails only the one entry."""
    body, attributes = message["MessageBody"], message["MessageAttributes"]
    if not body:
        raise AwsError("MissingParameter", "The request must contain the parameter MessageBody.")
    if message_rules.FORBIDDEN.search(body):
        raise AwsError("InvalidMessageContents", "The message body has a character that SQS does not allow.")
    if message_rules.message_size(body, message) > queue.maximum_message_size:
        raise invalid_value(f"Message must be shorter than {queue.maximum_message_size} bytes.")
    require_range("DelaySeconds", message["DelaySeconds"], 0, LONGEST_DELAY, INVALID)
    if len(attributes) > _MOST_ATTRIBUTES:
        raise invalid_value(f"A message takes at most {_MOST_ATTRIBUTES} attributes.")
    if any(name.lower().startswith(("aws.", "amazon.")) for name in attributes):
        raise invalid_value("The attribute names that start with AWS. or Amazon. are reserved.")
    message_rules.check_attributes(attributes, INVALID)
