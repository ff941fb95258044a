"""Topics and their subscriptions."""

import re
from collections.abc import Iterator
from typing import Any

from moto.sns import models
from moto.sqs.models import SQSBackend

from cloudenv.aws.account import Account
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import regional
from cloudenv.aws.services.sns.filters import accepts as accepts
from cloudenv.aws.settings import compact
from cloudenv.resources.messaging import SubscriptionConfig, Topic, TopicConfig
from cloudenv.resources.resource import document

hooks = Hooks()

_SETTINGS = re.compile(
    "display_name|(delivery|archive|data_protection)_policy|content_based_deduplication|signature_version"
    "|tracing_config|fifo_throughput_scope|maximum_message_size|.*_feedback_.*"
)


_TOPICS = BackendEntries(hooks, models.SNSBackend, "topics", "sns", key=lambda topic: topic.arn)
_TOPICS.changed_by(
    "sns",
    "CreateTopic DeleteTopic SetTopicAttributes TagResource UntagResource AddPermission RemovePermission "
    "Subscribe",
    field("Name", "TopicArn", "ResourceArn"),
    consults=SQSBackend,
)
_TOPICS.changed_by(
    "sns",
    "Unsubscribe SetSubscriptionAttributes",
    lambda params: params["SubscriptionArn"].rpartition(":")[0],
)


@_TOPICS.reads
def _read(account: Account, backend: Any, topics: Any) -> Iterator[Topic]:
    region = backend.region_name
    subscriptions: dict[str, list[SubscriptionConfig]] = {}
    for each in (each for each in backend.subscriptions.values() if each.topic.arn in topics):
        subscriptions.setdefault(each.topic.arn, []).append(
            {
                "arn": each.arn,
                "protocol": each.protocol,
                "target": each.endpoint,
                "filter": each._filter_policy,
                "filter_scope": each.attributes.get("FilterPolicyScope", "MessageAttributes"),
                "raw": str(each.attributes.get("RawMessageDelivery")).lower() == "true",
                "redrive": document(each.attributes.get("RedrivePolicy")),
            }
        )
    for arn, topic in topics.items():
        config: TopicConfig = {
            "policy": document(topic.policy),
            "key": topic.kms_master_key_id or None,
            "subscriptions": subscriptions.get(arn, []),
            "tags": topic._tags,
            "settings": compact(
                **{key: value for key, value in vars(topic).items() if _SETTINGS.fullmatch(key)}
            ),
        }
        yield regional("sns", topic.name, arn, region, config)
