"""Sending, receiving and deleting. A queue's messages are ours: moto keeps only its attributes."""

import base64
import copy
import hashlib
from contextlib import suppress
from typing import Any

from moto.moto_api._internal import mock_random
from moto.sqs import exceptions, models
from moto.sqs.models import Message, SQSBackend

from cloudenv.aws import outbox
from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.message_rules import MOST_IN_A_BATCH
from cloudenv.aws.names import arn
from cloudenv.aws.services import sts
from cloudenv.aws.services.cloudwatch.publishing import count
from cloudenv.aws.services.sqs import checks
from cloudenv.aws.services.sqs.messages import Messages
from cloudenv.models import Json
from cloudenv.resources.messaging import Queue

hooks = Hooks()
patches = Patches()

_BETWEEN_PURGES_MS = 60_000


def _now() -> float:
    return ambient.world().now * 1000


@patches.override(models.Queue, "__init__")
def _with_our_messages(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    """We own messages: moto keeps them in a list, which each call goes through."""
    original(self, *args, **kwargs)
    self._messages = self.gauges = Messages(self, _now())


def _catch_up(queue: Any) -> None:
    queue._messages.drop_expired(_now(), queue.message_retention_period * 1000)


@hooks.after("sqs", "SetQueueAttributes")
def _apply_retention(call: Call, result: Json) -> None:
    """Finding the queue drops the messages that its new retention period has expired."""
    checks.queue_of(call)


@patches.override(SQSBackend, "get_queue")
def _without_expired_messages(original: Any, self: Any, queue_name: str) -> Any:
    """We own messages, and drop those past the retention period. moto would keep them."""
    queue = original(self, queue_name)
    _catch_up(queue)
    return queue


@patches.override(models.Queue, "approximate_number_of_messages")
def _count_waiting(_: Any, self: Any) -> int:
    """moto reads the clock twice for each message."""
    now = _now()
    return sum([each.visible_at < now and each.delayed_until <= now for each in self._messages])


@patches.override(models.Queue, "approximate_number_of_messages_not_visible")
def _count_in_flight(_: Any, self: Any) -> int:
    """moto reads the clock for each message."""
    now = _now()
    return sum([each.visible_at >= now for each in self._messages])


@patches.override(models.Queue, "approximate_number_of_messages_delayed")
def _count_delayed(_: Any, self: Any) -> int:
    """moto reads the clock for each message."""
    now = _now()
    return sum([each.delayed_until > now for each in self._messages])


@patches.override(SQSBackend, "purge_queue")
def _purge(_: Any, self: Any, queue_name: str) -> None:
    """We own messages: moto would put its own list back."""
    queue = self.get_queue(queue_name)
    if queue.last_purged_at is not None and _now() < queue.last_purged_at + _BETWEEN_PURGES_MS:
        message = f"{queue_name} can be purged only once in 60 seconds."
        raise AwsError("AWS.SimpleQueueService.PurgeQueueInProgress", message, 403)
    queue.last_purged_at = _now()
    queue._messages.purge()


@patches.override(SQSBackend, "send_message")
def _send(
    _: Any,
    self: Any,
    queue_name: str,
    body: str,
    message_attributes: Json | None = None,
    delay_seconds: int | None = None,
    deduplication_id: str | None = None,
    group_id: str | None = None,
    system_attributes: Json | None = None,
) -> Any:
    """We own messages: moto scans a FIFO queue for repeats, and invokes functions whatever their rights."""
    queue = self.get_queue(queue_name)
    given = {
        "MessageBody": body,
        "MessageAttributes": message_attributes or {},
        "DelaySeconds": delay_seconds,
        "MessageDeduplicationId": deduplication_id,
        "MessageGroupId": group_id,
    }
    checks.check_content(queue, given)
    checks.check_ordering(queue, given)
    message = Message(str(mock_random.uuid4()), body, system_attributes)
    message.message_attributes, message.group_id = message_attributes or {}, group_id
    message.mark_sent(queue.delay_seconds if delay_seconds is None or queue.fifo_queue else delay_seconds)
    if queue.fifo_queue:
        message.deduplication_id = deduplication_id or hashlib.sha256(body.encode()).hexdigest()
        scope = group_id if queue.deduplication_scope == "messageGroup" else None
        if queue._messages.is_repeat(scope, message):
            return message
    enqueue(queue, message)
    return message


@hooks.after("sqs", "SendMessage", "SendMessageBatch")
def _name_the_sender(call: Call, result: Json) -> None:
    """A service keeps moto's id, which is that of a user of AWS's own."""
    queue = call.backend(SQSBackend).queues[checks.queue_name(call.params)]
    for each in result.get("Successful", [result]) if call.caller.kind != "service" else ():
        if message := queue._messages.get(each.get("MessageId")):
            message.sender_id = sts.user_id(call.account, call.caller)


def enqueue(queue: Any, message: Any) -> None:
    _catch_up(queue)
    queue._messages.add(message)
    message.key = queue.kms_master_key_id or None  # which it keeps, whatever key the queue is given later
    message.trail = outbox.emit(outbox.POLL, queue.queue_arn)


def dead_letter_queue(backend: Any, queue: Any) -> Any:
    """By name, because moto holds on to the queue object even after that queue is deleted or made anew."""
    target = queue.redrive_policy["deadLetterTargetArn"] if queue.redrive_policy else ""
    return backend.queues.get(target.rpartition(":")[2])


def sources_of(backend: Any, letters: Any) -> list[Any]:
    return [each for each in backend.queues.values() if dead_letter_queue(backend, each) is letters]


@hooks.waits("sqs", "ReceiveMessage")
def _long_poll(call: Call) -> None:
    """The account's clock runs until there is a message. A call that is going to be refused does not wait."""
    params, account = call.params, call.account
    queue: Queue | None = call.resource("sqs", checks.queue_name(params))
    if queue is None:
        return
    usual: int = queue.config["settings"].get("wait", 0)
    seconds = int(params.get("WaitTimeSeconds", usual))
    most, timeout = params.get("MaxNumberOfMessages", 1), params.get("VisibilityTimeout", 0)
    if seconds > checks.LONGEST_POLL or not (
        1 <= most <= MOST_IN_A_BATCH and 0 <= timeout <= checks.LONGEST_VISIBILITY
    ):
        return

    def is_waiting() -> bool:
        due = account.backend(SQSBackend, call.region).queues[queue.name]._messages.next_due()
        return bool(due is not None and due <= _now())

    for _ in range(seconds):
        if account.inspect(is_waiting):
            return
        account.advance(1)


@patches.override(SQSBackend, "receive_message")
def _receive(
    _: Any, self: Any, name: str, most: int, wait: int, timeout: int, attribute_names: list[str]
) -> list[Any]:
    """We own messages: moto scans the whole queue, and its long poll blocks."""
    queue = self.get_queue(name)
    messages = _take(self, queue, most)
    for message in messages:
        message.approximate_receive_count += 1
        message.receipt_handle = receipt_for(name, message, message.approximate_receive_count)
        hide(queue, message, timeout)
    copies = [copy.copy(message) for message in messages]
    for each in copies:
        models._filter_message_attributes(each, ["All"] if "*" in attribute_names else attribute_names)
    return copies


@hooks.after("sqs", "ReceiveMessage")
def _name_the_source_of_dead_letters(call: Call, result: Json) -> None:
    params, attribute = call.params, "DeadLetterQueueSourceArn"
    asked = {*params.get("AttributeNames", ()), *params.get("MessageSystemAttributeNames", ())}
    if asked & {"All", attribute}:
        queue = call.backend(SQSBackend).queues[checks.queue_name(params)]
        for each in result.get("Messages", ()):
            if source := getattr(queue._messages.get(each["MessageId"]), "came_from", None):
                each.setdefault("Attributes", {})[attribute] = arn("sqs", source, call.region)


def take(backend: Any, queue: Any, most: int) -> list[Any]:
    """For Lambda's poller, which makes no calls, and so is counted here."""
    if taken := _take(backend, queue, most):
        count(queue.region, "AWS/SQS", {"QueueName": queue.name}, "NumberOfMessagesReceived", len(taken))
    return taken


def _take(backend: Any, queue: Any, most: int) -> list[Any]:
    dead_letters = dead_letter_queue(backend, queue)
    taken: list[Any] = []
    while len(taken) < most and (run := queue._messages.take(_now(), most - len(taken))):
        for message in run:
            worn_out = (
                dead_letters and message.approximate_receive_count >= queue.redrive_policy["maxReceiveCount"]
            )
            if worn_out and message is run[0]:
                queue._messages.remove(message)
                message.came_from = queue.name
                if queue.fifo_queue:  # only there does its retention start again
                    message.sent_timestamp, message.deduplication_id = int(_now()), message.id
                enqueue(dead_letters, message)
            if worn_out:
                break  # the rest of its group waits its turn
            if not message.approximate_first_receive_timestamp:
                message.approximate_first_receive_timestamp = int(_now())
            taken.append(message)
    return taken


def delete(queue: Any, message: Any) -> None:
    """For Lambda's poller too."""
    queue._messages.remove(message)
    count(queue.region, "AWS/SQS", {"QueueName": queue.name}, "NumberOfMessagesDeleted")


def hide(queue: Any, message: Any, seconds: float) -> None:
    # moto counts a message as visible only after this time, and the clock stands still during a call.
    message.visible_at = _now() + seconds * 1000 - 0.5
    queue._messages.reschedule(message)


def receipt_for(queue_name: str, message: Any, receives: int) -> str:
    return base64.b64encode(f"{queue_name} {message.id} {receives}".encode()).decode()


def _received(queue: Any, receipt_handle: str) -> Any:
    """The message that the handle was issued for, or None if it has gone since."""
    try:
        name, id, _ = base64.b64decode(receipt_handle).decode().split()
    except ValueError:
        raise exceptions.ReceiptHandleIsInvalid() from None
    if name != queue.name:
        raise exceptions.ReceiptHandleIsInvalid()
    return queue._messages.get(id)


def holds(account: Account, region: str, receipt_handle: str) -> bool:
    """Whether the message is in the queue that the handle was issued for."""
    with suppress(ValueError, KeyError):
        name, id, _ = base64.b64decode(receipt_handle).decode().split()
        found = account.inspect(lambda: account.backend(SQSBackend, region).queues[name]._messages.get(id))
        return found is not None
    return False


@patches.override(models.Queue, "delete_message")
def _delete(_: Any, self: Any, receipt_handle: str) -> None:
    """We own messages: moto scans the whole queue for the receipt."""
    if message := _received(self, receipt_handle):
        if self.fifo_queue and (message.visible_at < _now() or receipt_handle != message.receipt_handle):
            raise invalid_value("The receipt handle has expired, as its visibility timeout has.")
        self._messages.remove(message)
        if self.fifo_queue:  # the rest of its group can go now
            outbox.emit(outbox.POLL, self.queue_arn, quietly=True)


@patches.override(SQSBackend, "change_message_visibility")
def _change_visibility(
    _: Any, self: Any, queue_name: str, receipt_handle: str, visibility_timeout: int
) -> None:
    """We own messages: moto scans the whole queue for the receipt, and tells no poller."""
    queue = self.get_queue(queue_name)
    if (message := _received(queue, receipt_handle)) is None:
        raise invalid_value("The message that the receipt handle is for is no longer in the queue.")
    hide(queue, message, int(visibility_timeout))
    outbox.emit(outbox.POLL, queue.queue_arn, quietly=True)
