"""Queues."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from moto.sqs.models import SQSBackend

from cloudenv.aws.account import Account
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id, queue_url, regional
from cloudenv.aws.services.sqs.checks import queue_name
from cloudenv.aws.settings import compact
from cloudenv.aws.stores import Store, StoredItem, as_bytes
from cloudenv.resources.messaging import Queue, QueueConfig
from cloudenv.resources.resource import document

hooks = Hooks()

_QUEUES = BackendEntries(hooks, SQSBackend, "queues", "sqs")
_QUEUES.changed_by("sqs", "CreateQueue", field("QueueName"))
_QUEUES.changed_by(
    "sqs",
    "DeleteQueue PurgeQueue SetQueueAttributes TagQueue UntagQueue AddPermission RemovePermission",
    queue_name,
)


@_QUEUES.reads
def _read(account: Account, backend: Any, queues: Any) -> Iterator[Queue]:
    region = backend.region_name
    for name, queue in queues.items():
        config: QueueConfig = {
            "url": queue_url(name, region),
            "policy": document(queue.policy),
            "key": queue.kms_master_key_id or None,
            "fifo": queue.fifo_queue,
            "visibility_timeout": queue.visibility_timeout,
            "delay": queue.delay_seconds,
            "retention": queue.message_retention_period,
            "max_message_size": queue.maximum_message_size,
            "redrive": queue.redrive_policy,
            "redrive_allow": document(getattr(queue, "redrive_allow_policy", None)),
            "tags": queue.tags,
            "settings": compact(
                wait=queue.receive_message_wait_time_seconds,
                unencrypted=not (queue.sqs_managed_sse_enabled or queue.kms_master_key_id),
                key_reuse=queue.kms_data_key_reuse_period_seconds,
                content_deduplication=queue.content_based_deduplication,
                fifo_scopes=queue.fifo_queue and f"{queue.deduplication_scope} {queue.fifo_throughput_limit}",
            ),
        }
        yield regional("sqs", name, queue.queue_arn, region, config)


@hooks.stores(SQSBackend)
def _queues(account: Account, backend: Any) -> Iterator[Store]:
    for name, queue in backend.queues.items():
        id, lifetimes = node_id("sqs", name, backend.region_name), {"": queue.message_retention_period}
        yield Store(id, queue._messages.ever_held, partial(_message, queue), lifetimes)


def _message(queue: Any, id: str) -> list[StoredItem]:
    """One that has expired is still listed, without its body, which tells it from one that was deleted."""
    if message := queue._messages.get(id):
        until = message.sent_timestamp / 1000 + queue.message_retention_period
        return [StoredItem(as_bytes(message.body), until, getattr(message, "key", None))]
    return [StoredItem(b"", queue._messages.expired[id] / 1000)]
