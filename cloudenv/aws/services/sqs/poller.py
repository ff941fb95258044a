"""A queue as Lambda's own poller sees it."""

from base64 import b64encode
from itertools import islice
from math import ceil, inf
from typing import Any

from moto.sqs.models import SQSBackend

from cloudenv.aws.account import Account
from cloudenv.aws.emulator import ambient
from cloudenv.aws.names import arn
from cloudenv.aws.services.sqs import traffic
from cloudenv.aws.services.sqs.messages import due_at
from cloudenv.models import Json
from cloudenv.resources.messaging import Queue


class Poller:
    def __init__(self, account: Account, queue: Queue) -> None:
        self._backend = account.backend(SQSBackend, queue.region)
        self._queue = self._backend.get_queue(queue.name)

    def next_due(self) -> float | None:
        """The whole second in which a message can next be taken."""
        due = self._queue._messages.next_due()
        return None if due is None else ceil(due / 1000)

    def when_it_has(self, messages: int) -> float:
        """The whole second since which that many could be taken, if they can be now."""
        if len(self._queue._messages) < messages:
            return inf
        times = map(due_at, self._queue._messages)
        now = ambient.world().now * 1000
        soonest = [*islice((each for each in times if each <= now), messages)]
        return ceil(max(soonest) / 1000) if len(soonest) == messages else inf

    def take(self, most: int) -> list[Any]:
        """Each message must then be deleted or put back."""
        return traffic.take(self._backend, self._queue, most)

    def record(self, message: Any) -> Json:
        """The body comes early, since a function logs and hands on only the start of its event."""
        queue, tries = self._queue, message.approximate_receive_count + 1
        record = {
            "messageId": message.id,
            "body": message.body,
            "eventSource": "aws:sqs",
            "eventSourceARN": queue.queue_arn,
            "awsRegion": queue.region,
            "messageAttributes": {name: _typed(each) for name, each in message.message_attributes.items()},
            "attributes": self._attributes(message, tries),
            "md5OfBody": message.body_md5,
            "receiptHandle": traffic.receipt_for(queue.name, message, tries),
        }
        if message.message_attributes:
            record["md5OfMessageAttributes"] = message.attribute_md5
        return record

    def _attributes(self, message: Any, tries: int) -> Json:
        source = getattr(message, "came_from", None)
        attributes = {
            "ApproximateReceiveCount": tries,
            "SentTimestamp": message.sent_timestamp,
            "SenderId": message.sender_id,
            "ApproximateFirstReceiveTimestamp": message.approximate_first_receive_timestamp,
            "SequenceNumber": message.sequence_number,
            "MessageGroupId": message.group_id,
            "MessageDeduplicationId": message.deduplication_id,
            "AWSTraceHeader": message.system_attributes.get("AWSTraceHeader", {}).get("StringValue"),
            "DeadLetterQueueSourceArn": source and arn("sqs", source, self._queue.region),
        }
        return {name: str(value) for name, value in attributes.items() if value}

    def delete(self, messages: list[Any]) -> None:
        for message in messages:
            traffic.delete(self._queue, message)

    def tries_left(self, messages: list[Any]) -> float:
        """Until the first of them is dead-lettered, counting the try that they were taken for."""
        if traffic.dead_letter_queue(self._backend, self._queue) is None:
            return inf
        tried = max(each.approximate_receive_count for each in messages)
        return max(1, int(self._queue.redrive_policy["maxReceiveCount"] - tried))

    def put_back(self, messages: list[Any], tries: int, seconds: float) -> None:
        for message in messages:
            message.approximate_receive_count += tries
            traffic.hide(self._queue, message, seconds)


def _typed(attribute: Json) -> Json:
    if binary := attribute.get("BinaryValue"):
        value = {"binaryValue": b64encode(binary).decode()}
    else:
        value = {"stringValue": attribute["StringValue"]}
    return {**value, "stringListValues": [], "binaryListValues": [], "dataType": attribute["DataType"]}
