"""Queues."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from moto.sqs.models import Queue, SQSBackend

from cloudenv.aws import outbox, policies
from cloudenv.aws.account import Account
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.world import override
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import node_id, queue_url
from cloudenv.aws.rules import Call, before
from cloudenv.aws.services import reads
from cloudenv.models import Json


@reads(SQSBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for name, queue in backend.queues.items():
        config = {
            "url": queue_url(name, region),
            "policy": document(queue.policy),
            "key": queue.kms_master_key_id or None,
            "fifo": queue.fifo_queue,
            "visibility_timeout": queue.visibility_timeout,
            "delay": queue.delay_seconds,
            "retention": queue.message_retention_period,
            "max_message_size": queue.maximum_message_size,
            "redrive": queue.redrive_policy,
            "tags": queue.tags,
        }
        yield Resource(node_id("sqs", name, region), "sqs", name, queue.queue_arn, region, config)


def holds(account: Account, message_id: str) -> bool:
    """Whether any queue still has the message. Moving to a dead-letter queue does not lose it."""
    for queue in account.backend(SQSBackend).queues.values():
        for message in queue._messages:
            if message.id == message_id:
                return bool(message.sent_timestamp / 1000 + queue.message_retention_period > account.now)
    return False


class Poller:
    """A queue as Lambda's own poller sees it."""

    def __init__(self, account: Account, queue: Resource) -> None:
        self._backend = account.backend(SQSBackend, queue.region)
        self._queue = self._backend.queues[queue.name]

    def waiting(self, *, with_failed: bool) -> list[Any]:
        messages = self._queue._messages
        if not with_failed:
            messages = list(takewhile(lambda each: not each.approximate_receive_count, reversed(messages)))[
                ::-1
            ]
        return [each for each in messages if each.visible and not each.delayed]

    def record(self, message: Any) -> Json:
        return {
            "messageId": message.id,
            "body": message.body,
            "eventSource": "aws:sqs",
            "eventSourceARN": self._queue.queue_arn,
        }

    def delete(self, messages: list[Any]) -> None:
        for message in messages:
            self._queue._messages.remove(message)
            self._queue.pending_messages.discard(message)

    def release(self, messages: list[Any]) -> list[Any]:
        """Counts a failed attempt, and returns the messages that are due another before dead-lettering."""
        for message in messages:
            message.approximate_receive_count += 1
        dead_letters = _link_dead_letter_queue(self._backend, self._queue)
        if dead_letters is None:
            return []
        limit = self._queue.redrive_policy["maxReceiveCount"]
        for message in messages:
            if message.approximate_receive_count >= limit:
                self.delete([message])
                dead_letters.add_message(message)
        return [message for message in messages if message.approximate_receive_count < limit]


def _link_dead_letter_queue(backend: Any, queue: Any) -> Any:
    """moto holds on to the queue object, even after that queue is deleted or made anew."""
    if queue.redrive_policy:
        queue.dead_letter_queue = backend.queues.get(
            queue.redrive_policy["deadLetterTargetArn"].rpartition(":")[2]
        )
    return queue.dead_letter_queue


@before("sqs", "CreateQueue", "SetQueueAttributes")
def _check_policy(call: Call) -> None:
    if policy := call.params.get("Attributes", {}).get("Policy"):
        policies.for_resource(call, policy, "InvalidAttributeValue", 8192)


@override(Queue, "_set_attributes")
def _keep_policy(original: Any, self: Any, attributes: dict[str, Any], now: float | None = None) -> None:
    """moto drops the policy whenever any other attribute is set."""
    original(self, attributes if "Policy" in attributes else {**attributes, "Policy": self.policy}, now)


@override(Queue, "add_message")
def _emit(original: Any, self: Any, message: Any) -> None:
    original(self, message)
    outbox.emit(self.queue_arn, {})


@override(SQSBackend, "receive_message")
def _poll_without_blocking(original: Any, self: Any, name: str, count: int, wait: int, *rest: Any) -> Any:
    """Nothing can arrive during a call, so a long poll that finds nothing just moves the clock."""
    _link_dead_letter_queue(self, self.get_queue(name))
    messages = original(self, name, count, 0, *rest)
    for _ in range(0 if messages else wait):
        ambient.world().now += 1
        if messages := original(self, name, count, 0, *rest):
            break
    return messages
