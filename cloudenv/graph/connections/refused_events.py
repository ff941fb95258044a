"""The dead-letter queues of subscriptions and of rules' targets. They are discovered, but no task requires one."""

from collections.abc import Iterator

from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind
from cloudenv.graph.route import Caller, Route
from cloudenv.resources.messaging import EventBus, Topic


class RefusedEvents(ConnectionKind):
    target = "sqs"
    via = "dead-letter"
    action = "sqs:SendMessage"
    key = "sqs:SendMessage (dead-letter)"


class RefusedBySubscriber(RefusedEvents):
    source = "sns"

    def routes(self, context: CheckContext, source: Topic) -> Iterator[Route]:
        for redrive in (each["redrive"] for each in source.config["subscriptions"]):
            if isinstance(redrive, dict) and (
                queue := self.found(context, redrive.get("deadLetterTargetArn"))
            ):
                yield self.route(source, queue)


class RefusedByTarget(RefusedEvents):
    source = "events"

    def routes(self, context: CheckContext, source: EventBus) -> Iterator[Route]:
        for rule in source.config["rules"]:
            for target in rule["targets"]:
                if queue := self.found(context, target.get("DeadLetterConfig", {}).get("Arn")):
                    yield Route(source, queue, Caller("events", source, None, rule["arn"]))
