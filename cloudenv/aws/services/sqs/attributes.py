"""A queue's attributes and its policy."""

import json
from typing import Any

from moto.sqs import models
from moto.sqs.models import Queue, SQSBackend

from cloudenv.aws import policies
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_range
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID, arn
from cloudenv.aws.services.sqs import checks, traffic
from cloudenv.models import Json
from cloudenv.resources.kinds import AnyResource
from cloudenv.resources.messaging import takes_dead_letters
from cloudenv.resources.resource import document

hooks = Hooks()
patches = Patches()

_RANGES = {
    "DelaySeconds": (0, checks.LONGEST_DELAY),
    "KmsDataKeyReusePeriodSeconds": (60, 86_400),
    "MaximumMessageSize": (1024, 1_048_576),
    "MessageRetentionPeriod": (60, 1_209_600),
    "ReceiveMessageWaitTimeSeconds": (0, checks.LONGEST_POLL),
    "VisibilityTimeout": (0, checks.LONGEST_VISIBILITY),
}
_FIFO_CHOICES = {
    "ContentBasedDeduplication": ("true", "false"),
    "DeduplicationScope": ("queue", "messagegroup"),
    "FifoQueue": ("true",),
    "FifoThroughputLimit": ("perqueue", "permessagegroupid"),
}
_MOST_POLICY_CHARACTERS = 8192


@hooks.before_every("sqs")
def _require_own_queue(call: Call) -> None:
    """moto goes by the last part of the URL alone."""
    owner = call.params.get("QueueUrl", "").rpartition("/")[0].rpartition("/")[2]
    if owner.isdigit() and owner != ACCOUNT_ID:
        raise AwsError(checks.NO_QUEUE, "The specified queue does not exist.")


@hooks.before("sqs", "CreateQueue", "SetQueueAttributes")
def _check_attributes(call: Call) -> None:
    attributes, creating = call.params.get("Attributes", {}), "QueueName" in call.params
    name = call.params["QueueName"] if creating else checks.queue_name(call.params)
    fifo = name.endswith(".fifo")
    if creating and fifo != (attributes.get("FifoQueue", "").lower() == "true"):
        raise invalid_value("A queue's name ends in .fifo exactly when FifoQueue is true.")
    choices = {"SqsManagedSseEnabled": ("true", "false"), **(_FIFO_CHOICES if fifo else {})}
    for key, value in attributes.items():
        if key in _RANGES:
            require_range(key, value, *_RANGES[key], "InvalidAttributeValue")
        elif key in choices:
            if value.lower() not in choices[key]:
                raise AwsError("InvalidAttributeValue", f"Invalid value for the parameter {key}.")
        elif key not in ("KmsMasterKeyId", "Policy", "RedrivePolicy", "RedriveAllowPolicy"):
            raise AwsError("InvalidAttributeName", f"Unknown Attribute {key[:100]}.")
    if attributes.get("KmsMasterKeyId") and attributes.get("SqsManagedSseEnabled", "").lower() == "true":
        raise AwsError("InvalidAttributeName", "A queue is encrypted with a KMS key or by SQS, not both.")
    if policy := attributes.get("Policy"):
        policies.for_resource(call, policy, "InvalidAttributeValue", _MOST_POLICY_CHARACTERS)
    if attributes.get("RedriveAllowPolicy"):
        permission = _object(attributes, "RedriveAllowPolicy").get("redrivePermission")
        if permission not in ("allowAll", "denyAll", "byQueue"):
            raise _invalid("RedriveAllowPolicy", "redrivePermission must be allowAll, denyAll or byQueue")
    if attributes.get("RedrivePolicy") and (redrive := _object(attributes, "RedrivePolicy")):
        _check_redrive(call, name, redrive)


@hooks.before("sqs", "CreateQueue")
def _keep_tags(call: Call) -> None:
    """moto would replace those of a queue that exists."""
    existing = call.resource("sqs", call.params["QueueName"])
    if existing and not call.params.pop("tags", {}).items() <= existing.config["tags"].items():
        raise AwsError("QueueAlreadyExists", "A queue already exists with the same name and different tags.")


def _check_redrive(call: Call, name: str, redrive: Json) -> None:
    require_range("maxReceiveCount", redrive.get("maxReceiveCount", ""), 1, 1000, checks.INVALID)
    target: AnyResource | None = call.account.inventory.at(str(redrive.get("deadLetterTargetArn")))
    if target is None or target.kind != "sqs" or target.region != call.region:
        raise _invalid("RedrivePolicy", "Dead letter target does not exist")
    if target.name == name:
        raise _invalid("RedrivePolicy", "A queue cannot be its own dead-letter queue")
    if target.config["fifo"] != name.endswith(".fifo"):
        raise _invalid("RedrivePolicy", "Dead-letter queue must be same type of queue as the source")
    if not takes_dead_letters(target, arn("sqs", name, call.region)):
        raise _invalid("RedrivePolicy", f"The RedriveAllowPolicy of {target.name} does not allow this queue")


def _object(attributes: Json, key: str) -> Json:
    content = document(attributes[key])
    if not isinstance(content, dict):
        raise _invalid(key, "It is not a valid JSON map")
    return content


def _invalid(key: str, reason: str) -> AwsError:
    return invalid_value(f"Value for parameter {key} is invalid. Reason: {reason}.")


patches.cached(
    models,
    "camelcase_to_underscores",
    reason="moto converts every attribute's name again each time that it reads any.",
)


@patches.override(Queue, "_set_attributes")
def _set_attributes(original: Any, self: Any, attributes: Json, now: float | None = None) -> None:
    """moto drops the policy whenever any other attribute is set, and lets both kinds of encryption be on."""
    attributes = dict(attributes) if "Policy" in attributes else {**attributes, "Policy": self.policy}
    if attributes.get("KmsMasterKeyId"):
        attributes["SqsManagedSseEnabled"] = False
    elif "SqsManagedSseEnabled" in attributes:
        attributes["SqsManagedSseEnabled"] = is_on = str(attributes["SqsManagedSseEnabled"]).lower() == "true"
        attributes |= {"KmsMasterKeyId": None} if is_on else {}
    original(self, attributes, now)


@patches.override(SQSBackend, "get_queue_attributes")
def _show_redrive_allow_policy(original: Any, self: Any, queue_name: str, names: list[str] | None) -> Any:
    """moto stores RedriveAllowPolicy, but refuses its name. It also puts spaces into RedrivePolicy."""
    own, names = "RedriveAllowPolicy", names or []
    attributes = original(self, queue_name, [name for name in names if name != own])
    if redrive := attributes.get("RedrivePolicy"):
        attributes["RedrivePolicy"] = json.dumps(json.loads(redrive), separators=(",", ":"))
    policy = getattr(self.get_queue(queue_name), "redrive_allow_policy", None)
    return attributes | ({own: policy} if policy and {own, "All"} & set(names) else {})


@patches.override(SQSBackend, "list_dead_letter_source_queues")
def _list_sources(_: Any, self: Any, queue_name: str) -> list[Any]:
    """moto loses the sources of a dead-letter queue that has been made anew."""
    return traffic.sources_of(self, self.get_queue(queue_name))


@patches.override(SQSBackend, "add_permission", "remove_permission")
def _with_unlabelled_statements(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    """moto fails on a policy with a statement that has no Sid, and starts a new one in another version."""
    name = kwargs.get("queue_name") or args[0]
    if not (policy := self.get_queue(name)._policy_json).get("Statement"):
        policy["Version"] = "2008-10-17"
    with policies.labelled(policy):
        original(self, *args, **kwargs)
