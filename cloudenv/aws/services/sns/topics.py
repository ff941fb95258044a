"""A topic's attributes and its policy."""

import json
from typing import Any

from moto.core.utils import camelcase_to_underscores
from moto.sns.models import SNSBackend

from cloudenv.aws import policies
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_range
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.sns.checks import BOOLEAN, differ, given, invalid, topic_at
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_PATTERNS = {
    "ContentBasedDeduplication": BOOLEAN,
    "DisplayName": ".{0,100}",
    "FifoThroughputScope": "Topic|MessageGroup",
    "SignatureVersion": "1|2",
    "TracingConfig": "PassThrough|Active",
}
_FEEDBACK = [
    protocol + setting
    for protocol in ("HTTP", "Firehose", "Lambda", "Application", "SQS")
    for setting in ("SuccessFeedbackRoleArn", "SuccessFeedbackSampleRate", "FailureFeedbackRoleArn")
]
_NAMES = (*_PATTERNS, *_FEEDBACK, "KmsMasterKeyId", "DeliveryPolicy", "ArchivePolicy", "MaximumMessageSize")
_SHOWN_IF_SET = {name: camelcase_to_underscores(name) for name in _NAMES}
_ONLY_FOR_FIFO = ("ArchivePolicy", "ContentBasedDeduplication", "FifoThroughputScope")
_UNSTATED = {
    "ContentBasedDeduplication": "false",
    "FifoThroughputScope": "Topic",
    "FifoTopic": "false",
    "SignatureVersion": "1",
    "TracingConfig": "PassThrough",
}
_HTTP_DELIVERY: Json = {
    "defaultHealthyRetryPolicy": {
        "minDelayTarget": 20,
        "maxDelayTarget": 20,
        "numRetries": 3,
        "numMaxDelayRetries": 0,
        "numNoDelayRetries": 0,
        "numMinDelayRetries": 0,
        "backoffFunction": "linear",
    },
    "disableSubscriptionOverrides": False,
    "defaultRequestPolicy": {"headerContentType": "text/plain; charset=UTF-8"},
}
_MOST_POLICY_CHARACTERS = 30_720


@hooks.before("sns", "CreateTopic", "SetTopicAttributes")
def _check_attributes(call: Call) -> None:
    params, creating = call.params, "Name" in call.params
    patterns = _PATTERNS | ({"FifoTopic": BOOLEAN} if creating else {})
    attributes, fifo = given(call, patterns), params["Name" if creating else "TopicArn"].endswith(".fifo")
    for name, value in attributes.items():
        if name not in (*patterns, *_NAMES, "Policy"):
            raise invalid(f"AttributeName: {name[:100]} is unknown or cannot be set")
        if name in _ONLY_FOR_FIFO and not fifo and value.lower() not in ("", "{}", "false"):
            raise invalid(f"AttributeName: {name} is only for FIFO topics")
    require_range("MaximumMessageSize", attributes.get("MaximumMessageSize"), 1024, 2**20, "InvalidParameter")
    if "Policy" in attributes:
        policy = policies.for_resource(
            call, attributes["Policy"], "InvalidParameter", _MOST_POLICY_CHARACTERS
        )
        actions = (action for each in policy.statements for action in each.actions)
        if any(action != "*" and not action.lower().startswith("sns:") for action in actions):
            raise invalid("Policy statement action out of service scope!")


@hooks.before("sns", "CreateTopic")
def _check_repeat(call: Call) -> None:
    """Creating a topic again is allowed only if it would change nothing."""
    if existing := call.resource("sns", call.params["Name"]):
        topic = topic_at(call, existing.arn)
        current = _UNSTATED | _set_on(topic) | {"Policy": topic.policy, "FifoTopic": topic.fifo_topic}
        if differ(call.params.get("Attributes", {}), current):
            raise invalid("Attributes Reason: Topic already exists with different attributes")
        if any(topic._tags.get(each["Key"]) != each["Value"] for each in call.params.get("Tags", ())):
            raise invalid("Tags Reason: Topic already exists with different tags")


def _set_on(topic: Any) -> Json:
    found = {name: getattr(topic, field, None) for name, field in _SHOWN_IF_SET.items()}
    return {name: "true" if value is True else value for name, value in found.items() if value}


@hooks.after("sns", "GetTopicAttributes")
def _show_the_rest(call: Call, result: Json) -> None:
    topic, shown = topic_at(call, call.params["TopicArn"]), result["Attributes"]
    subscriptions = topic.sns_backend._get_topic_subscriptions(topic)
    pending = sum(each.attributes["PendingConfirmation"] for each in subscriptions)
    effective = _laid_over({"http": _HTTP_DELIVERY}, json.loads(shown.pop("DeliveryPolicy", "") or "{}"))
    shown |= _set_on(topic) | {
        "SubscriptionsConfirmed": str(len(subscriptions) - pending),
        "SubscriptionsPending": str(pending),
        "EffectiveDeliveryPolicy": json.dumps(effective, separators=(",", ":")),
    }


def _laid_over(usual: Any, own: Any) -> Any:
    if not (isinstance(usual, dict) and isinstance(own, dict)):
        return usual if own is None else own
    return {name: _laid_over(usual.get(name), own.get(name)) for name in usual | own}


@patches.override(SNSBackend, "add_permission", "remove_permission")
def _with_unlabelled_statements(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    """moto fails on a policy with a statement that has no Sid."""
    with policies.labelled(self.get_topic(kwargs.get("topic_arn") or args[0])._policy_json):
        original(self, *args, **kwargs)
