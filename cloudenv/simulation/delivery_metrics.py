"""What SNS and EventBridge count as they hand an event on."""

from collections.abc import Iterator
from typing import Literal

from cloudenv.aws.account import Account
from cloudenv.aws.references import service_of
from cloudenv.aws.services import cloudwatch, events, sns
from cloudenv.graph.route import Route
from cloudenv.models import Json
from cloudenv.resources.messaging import EventBus, Topic
from cloudenv.resources.resource import Resource

DeliveryOutcome = Literal[
    "delivered", "failed", "filtered", "set aside", "not set aside", "matched", "retried"
]

_OF_A_TOPIC: dict[DeliveryOutcome, dict[str, int]] = {
    "delivered": {"NumberOfNotificationsDelivered": 1, "NumberOfNotificationsFailed": 0},
    "failed": {"NumberOfNotificationsDelivered": 0, "NumberOfNotificationsFailed": 1},
    "filtered": {"NumberOfNotificationsFilteredOut": 1},
    "set aside": {"NumberOfNotificationsRedrivenToDlq": 1},
    "not set aside": {"NumberOfNotificationsFailedToRedriveToDlq": 1},
}
_OF_A_RULE: dict[DeliveryOutcome, tuple[str, ...]] = {
    "delivered": ("Invocations",),
    "failed": ("Invocations", "FailedInvocations"),
    "filtered": (),
    "matched": ("MatchedEvents", "TriggeredRules"),
    "retried": ("RetryInvocationAttempts",),
    "set aside": ("InvocationsSentToDlq",),
    "not set aside": ("InvocationsFailedToBeSentToDlq",),
}
# A target in one of these has a route if it exists.
_ROUTED = ("firehose", "kinesis", "lambda", "sns", "sqs", "states")


def count_outcome(account: Account, route: Route, outcome: DeliveryOutcome) -> None:
    if route.source.kind == "sns":
        count_for_topic(account, route.source, outcome)
    elif route.source.kind == "events":
        count_for_rule(account, route.source, route.config["rule"]["name"], outcome)


def count_arrival(account: Account, source: Resource, event: Json) -> None:
    """What no route shows: the rules that match, and the targets that do not exist."""
    if source.kind == "sns":
        for outcome in _of_lost_subscribers(account, source, event):
            count_for_topic(account, source, outcome)
    elif source.kind == "events":
        _count_matches(account, source, event)


def _of_lost_subscribers(account: Account, topic: Topic, event: Json) -> Iterator[DeliveryOutcome]:
    for each in topic.config["subscriptions"]:
        if is_gone(account, each["target"]):
            yield "failed" if sns.accepts(each, event) else "filtered"


def _count_matches(account: Account, bus: EventBus, event: Json) -> None:
    rules = (each for each in bus.config["rules"] if each["enabled"])
    matched = [each for each in rules if events.takes(each["arn"], each["pattern"], event)]
    for rule in matched:
        count_for_rule(account, bus, rule["name"], "matched")
        for target in rule["targets"]:
            if is_gone(account, target["Arn"]):
                count_for_rule(account, bus, rule["name"], "failed")


def is_gone(account: Account, arn: str) -> bool:
    return account.inventory.at(arn) is None and service_of(arn) in _ROUTED


def count_for_topic(account: Account, topic: Resource, outcome: DeliveryOutcome) -> None:
    for name, value in _OF_A_TOPIC[outcome].items():
        cloudwatch.record(account, topic.region, "AWS/SNS", {"TopicName": topic.name}, name, value)


def count_for_rule(account: Account, bus: Resource, rule: str, outcome: DeliveryOutcome) -> None:
    dimensions = {"RuleName": rule} if bus.name == "default" else {"EventBusName": bus.name, "RuleName": rule}
    for name in _OF_A_RULE[outcome]:
        cloudwatch.record(account, bus.region, "AWS/Events", dimensions, name)
