"""Lambda hands an event that a function kept failing on to its dead-letter queue or failure destination."""

from collections.abc import Iterator

from cloudenv.aws.inventory import Inventory, Resource
from cloudenv.graph import functions
from cloudenv.graph.connection import Connection, Edit, Route, ends
from cloudenv.graph.link import Link, Scene
from cloudenv.graph.request import Request
from cloudenv.graph.sinks import hand_to
from cloudenv.models import Json


class FailedEvents(Connection):
    source = "lambda"
    acts_as = "source"
    via = "dead-letter"

    def planned(self, link: Link, source: Resource, target: Resource) -> Route:
        return Route(source, target, functions.caller_of(source))

    def routes(self, scene: Scene, source: Resource) -> Iterator[Route]:
        for field in ("dead_letter", "on_failure"):
            if target := self.found(scene, source.config[field]):
                yield Route(source, target, functions.caller_of(source))

    def sample(self, link: Link) -> Json:
        return {"payload": link.sample.text}

    def unwired(self, scene: Scene, link: Link, source: Resource) -> str:
        return f"{link.target} is neither the dead-letter queue nor the failure destination of {link.source}"

    def request(self, route: Route, event: Json) -> Request:
        return hand_to(route.target, event["payload"] or "{}")

    def wire(self, link: Link, inventory: Inventory, present: bool = True) -> list[Request]:
        function, target = ends(link, inventory)
        change = {
            "FunctionName": function.name,
            "DeadLetterConfig": {"TargetArn": target.arn if present else ""},
        }
        return [Request("lambda", "UpdateFunctionConfiguration", change)]

    def wiring_faults(self, link: Link, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, missing_wiring={"present": False})


class FailedEventsToQueue(FailedEvents):
    target = "sqs"
    action = "sqs:SendMessage"


class FailedEventsToTopic(FailedEvents):
    target = "sns"
    action = "sns:Publish"
