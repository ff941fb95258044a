"""A bucket's notifications to a function, a queue or a topic."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from cloudenv.graph import bucket_events
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, Edit, RequiredEdge, ends
from cloudenv.graph.route import Route
from cloudenv.graph.sinks import hand_to
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.stores import Bucket, NotificationConfig

FIELDS = {"lambda": "LambdaFunction", "sqs": "Queue", "sns": "Topic"}
TEST_EVENT = {"name": "TestEvent"}

_Route = Route[Bucket, Resource, NotificationConfig]


class BucketNotification(ConnectionKind):
    source = "s3"
    fans_out = True

    def planned(self, link: RequiredEdge, source: Bucket, target: Resource) -> Route:
        return self.route(source, target, {"id": link.label})

    def routes(self, context: CheckContext, source: Bucket) -> Iterator[_Route]:
        for notification in source.config["notifications"]:
            if target := self.found(context, notification["target"]):
                yield self.route(source, target, notification)

    def sample(self, link: RequiredEdge) -> Json:
        return object_created(link)

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Bucket) -> str:
        return f"{link.source} has no notification to {link.target}"

    def is_filtered(self, route: _Route) -> bool:
        config = route.config
        return (
            bool(config.get("prefix") or config.get("suffix")) or "s3:ObjectCreated:*" not in config["events"]
        )

    def filters_out(self, route: _Route, event: Json) -> str | None:
        if event["name"] == TEST_EVENT["name"]:
            return "functions get no test event" if self.target == "lambda" else None
        config = route.config
        if not {f"s3:{event['name']}", f"s3:{event['name'].partition(':')[0]}:*"} & set(config["events"]):
            return f"the notification is for {', '.join(config['events'])}, not for s3:{event['name']}"
        if not bucket_events.passes(event["key"], config.get("prefix", ""), config.get("suffix", "")):
            return f"the notification's filter does not match {event['key']}"
        return None

    def request(self, route: _Route, event: Json) -> ApiCall:
        if event["name"] == TEST_EVENT["name"]:
            message = bucket_events.test_message(route.source, event)
        else:
            message = {"Records": [bucket_events.record(route.source, event, route.config.get("id"))]}
        request = hand_to(route.target, message)
        if self.target == "sns":
            request.payload["Subject"] = "Amazon S3 Notification"
        return request

    def wire(
        self, link: RequiredEdge, inventory: Inventory, *, present: bool = True, **miswired: object
    ) -> list[ApiCall]:
        bucket: Bucket
        bucket, target = ends(link, inventory)
        kept = [each for each in bucket.config["notifications"] if each["id"] != link.label]
        key = PurePosixPath(link.sample.key)
        affixes = (
            {"prefix": link.sample.key.removesuffix(key.name), "suffix": key.suffix} if link.filtered else {}
        )
        own: Any = {
            "id": link.label,
            "target": target.arn,
            "events": ["s3:ObjectCreated:*"],
            **{name: bucket_events.encoded(each) for name, each in affixes.items()},
            **miswired,
        }
        return [configure(bucket, [*kept, own] if present else kept, bucket.config["sends_to_eventbridge"])]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(
            link,
            missing_wiring={"present": False},
            wrong_filter={"prefix": f"/{link.sample.key.partition('/')[0]}/"},
            wrong_suffix={"suffix": "*" + PurePosixPath(link.sample.key).suffix},
            wrong_event_type={"events": ["s3:ObjectCreated:Copy"]},
        )


def object_created(link: RequiredEdge) -> Json:
    sample = link.sample
    return {"name": f"ObjectCreated:{sample.created_by}", "key": sample.key, "size": len(sample.text)}


def configure(bucket: Bucket, notifications: list[NotificationConfig], to_eventbridge: bool) -> ApiCall:
    """A bucket's notifications can only be replaced all at once."""
    configuration: Json = {"EventBridgeConfiguration": {}} if to_eventbridge else {}
    for each in notifications:
        field = FIELDS[each["target"].split(":")[2]]
        entry: Json = {"Id": each["id"], f"{field}Arn": each["target"], "Events": list(each["events"])}
        if rules := [{"Name": name, "Value": each[name]} for name in ("prefix", "suffix") if each.get(name)]:
            entry["Filter"] = {"Key": {"FilterRules": rules}}
        configuration.setdefault(f"{field}Configurations", []).append(entry)
    payload = {"Bucket": bucket.name, "NotificationConfiguration": configuration}
    return ApiCall("s3", "PutBucketNotificationConfiguration", payload)


class BucketToFunction(BucketNotification):
    target = "lambda"
    action = "lambda:InvokeFunction"


class BucketToQueue(BucketNotification):
    target = "sqs"
    action = "sqs:SendMessage"


class BucketToTopic(BucketNotification):
    target = "sns"
    action = "sns:Publish"
