"""Lambda hands an event that a function kept failing on to its dead-letter queue or failure destination."""

from collections.abc import Iterator

from cloudenv.graph import functions
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, Edit, RequiredEdge, ends
from cloudenv.graph.route import Caller, Route
from cloudenv.graph.sinks import hand_to
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import Function


class FailedEvents(ConnectionKind):
    source = "lambda"
    acts_as = "source"
    via = "dead-letter"

    @property
    def key(self) -> str:
        return f"{self.action} (dead-letter)"  # the function's code may send there too

    def caller(self, source: Function, target: Resource) -> Caller:
        return functions.caller_of(source)

    def routes(self, context: CheckContext, source: Function) -> Iterator[Route]:
        for arn in (source.config["dead_letter"], source.config["on_failure"]):
            if target := self.found(context, arn):
                yield self.route(source, target)

    def sample(self, link: RequiredEdge) -> Json:
        return {"payload": link.sample.text}

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Function) -> str:
        return f"{link.target} is neither the dead-letter queue nor the failure destination of {link.source}"

    def request(self, route: Route, event: Json) -> ApiCall:
        return hand_to(route.target, event["payload"] or "{}")

    def wire(self, link: RequiredEdge, inventory: Inventory, present: bool = True) -> list[ApiCall]:
        function, target = ends(link, inventory)
        change = {
            "FunctionName": function.name,
            "DeadLetterConfig": {"TargetArn": target.arn if present else ""},
        }
        return [ApiCall("lambda", "UpdateFunctionConfiguration", change)]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, missing_wiring={"present": False})


class FailedEventsToQueue(FailedEvents):
    target = "sqs"
    action = "sqs:SendMessage"


class FailedEventsToTopic(FailedEvents):
    target = "sns"
    action = "sns:Publish"
