"""A topic's subscriptions, with their filter policies."""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Iterator

from cloudenv.aws.dates import as_date
from cloudenv.aws.fields import without_none
from cloudenv.aws.services import sns
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, Edit, RequiredEdge, ends
from cloudenv.graph.route import Route
from cloudenv.graph.sinks import hand_to
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.messaging import SubscriptionConfig, Topic
from cloudenv.resources.resource import Resource

_Route = Route[Topic, Resource, SubscriptionConfig]


class Subscription(ConnectionKind):
    source = "sns"
    fans_out = True

    def routes(self, context: CheckContext, source: Topic) -> Iterator[_Route]:
        for subscription in source.config["subscriptions"]:
            if subscription["protocol"] == self.target and (
                target := self.found(context, subscription["target"])
            ):
                yield self.route(source, target, subscription)

    def sample(self, link: RequiredEdge) -> Json:
        own = {} if link.sample.wrapped else link.sample.attributes
        attributes = {name: {"Type": type, "Value": value} for name, (type, value) in own.items()}
        return {"id": "", "body": link.sample.text, "attributes": attributes}

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Topic) -> str:
        return f"{link.target} is not subscribed to {link.source}"

    def is_filtered(self, route: _Route) -> bool:
        return bool(route.config["filter"])

    def filters_out(self, route: _Route, event: Json) -> str | None:
        if sns.accepts(route.config, event):
            return None
        return f"the filter policy {json.dumps(route.config['filter'])} does not match the message"

    def wire(
        self, link: RequiredEdge, inventory: Inventory, *, present: bool = True, types: str = ""
    ) -> list[ApiCall]:
        topic: Topic
        topic, target = ends(link, inventory)
        existing = [each["arn"] for each in topic.config["subscriptions"] if each["target"] == target.arn]
        if not present:
            return [ApiCall("sns", "Unsubscribe", {"SubscriptionArn": existing[0]})]
        policy = json.dumps({"type": [types or link.sample.type]}) if types or link.filtered else ""
        if existing:
            change = {
                "SubscriptionArn": existing[0],
                "AttributeName": "FilterPolicy",
                "AttributeValue": policy,
            }
            return [ApiCall("sns", "SetSubscriptionAttributes", change)]
        payload: Json = {"TopicArn": topic.arn, "Protocol": self.target, "Endpoint": target.arn}
        return [
            ApiCall(
                "sns", "Subscribe", payload | ({"Attributes": {"FilterPolicy": policy}} if policy else {})
            )
        ]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(
            link, missing_wiring={"present": False}, wrong_filter={"types": link.sample.near_miss}
        )


class TopicToFunction(Subscription):
    target = "lambda"
    action = "lambda:InvokeFunction"

    def request(self, route: _Route, event: Json) -> ApiCall:
        wrapped = _notification(route.source, route.config, event).items()
        notification: Json = {"Subject": None, "MessageAttributes": {}} | {
            name.replace("URL", "Url"): value for name, value in wrapped
        }
        about = {"EventVersion": "1.0", "EventSubscriptionArn": route.config.get("arn")}
        return hand_to(route.target, {"Records": [{"EventSource": "aws:sns", **about, "Sns": notification}]})


class TopicToQueue(Subscription):
    target = "sqs"
    action = "sqs:SendMessage"

    def request(self, route: _Route, event: Json) -> ApiCall:
        return to_queue(route.target, route.source, route.config, event)


def to_queue(queue: Resource, topic: Topic, subscription: SubscriptionConfig, event: Json) -> ApiCall:
    """The call that puts the message in the subscribed queue, or in the subscription's dead-letter queue."""
    if subscription.get("raw"):
        attributes = {name: _for_sqs(each) for name, each in event["attributes"].items()}
        call = hand_to(queue, _body(subscription, event), attributes)
    else:
        call = hand_to(queue, _notification(topic, subscription, event))
    # A FIFO topic's ids go only to a FIFO queue, and a standard topic's group goes to any.
    if event.get("group") and (queue.name.endswith(".fifo") or "sequence" not in event):
        call.payload["MessageGroupId"] = event["group"]
        if "deduplication" in event:
            call.payload["MessageDeduplicationId"] = event["deduplication"]
    return call


def _body(subscription: SubscriptionConfig, event: Json) -> str:
    body: str = event.get("by_protocol", {}).get(subscription.get("protocol"), event["body"])
    return body


def _notification(topic: Topic, subscription: SubscriptionConfig, event: Json) -> Json:
    """The message as SNS wraps it. The signature only stands in for one, and a FIFO topic gives none."""
    site = f"https://sns.{topic.region}.amazonaws.com"
    signature = {
        "SignatureVersion": topic.config["settings"].get("signature_version", "1"),
        "Signature": b64encode(hashlib.sha512(event["id"].encode()).digest()).decode(),
        "SigningCertURL": f"{site}/SimpleNotificationService-{'0' * 32}.pem",
    }
    time = as_date(event.get("time", 0)).isoformat(timespec="milliseconds")
    wrapped = {
        "Type": "Notification",
        "MessageId": event["id"],
        "SequenceNumber": event.get("sequence"),
        "TopicArn": topic.arn,
        "Subject": event.get("subject"),
        "Message": _body(subscription, event),
        "Timestamp": time.replace("+00:00", "Z"),
        **({} if "sequence" in event else signature),
        "UnsubscribeURL": f"{site}/?Action=Unsubscribe&SubscriptionArn={subscription.get('arn')}",
        "MessageAttributes": event["attributes"] or None,
    }
    return without_none(wrapped)


def _for_sqs(attribute: Json) -> Json:
    if attribute["Type"].startswith("Binary"):
        return {"DataType": attribute["Type"], "BinaryValue": b64decode(attribute["Value"])}
    return {"DataType": attribute["Type"], "StringValue": str(attribute["Value"])}
