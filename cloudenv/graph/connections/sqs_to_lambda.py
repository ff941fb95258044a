"""A function consumes a queue."""

from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.connections.mapping import EventSourceMapping, MappingRoute
from cloudenv.graph.kind import Calls, Edit, RequiredEdge, ends
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.messaging import Queue
from cloudenv.resources.resource import document
from cloudenv.resources.serverless import Function, versions_behind


class QueueToFunction(EventSourceMapping):
    source = "sqs"
    action = "sqs:ReceiveMessage"
    reads = ("sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes")

    def sample(self, link: RequiredEdge) -> Json:
        return {"body": link.sample.text}

    def filtered_on(self, record: Json) -> Json:
        return record | {"body": document(record["body"]) or record["body"]}

    def pattern(self, event_type: str) -> Json:
        return {"body": {"type": [event_type]}}

    def repeats(self, route: MappingRoute[Queue]) -> str | None:
        visibility, timeout = (
            route.source.config["visibility_timeout"],
            max(each.config["timeout"] for each in versions_behind(route.target)),
        )
        if visibility >= timeout:
            return None
        return (
            f"Queue visibility timeout: {visibility} seconds is less than Function timeout: {timeout} seconds, "
            "so a message is delivered again while it is still being processed"
        )

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        def visibility(times_the_timeout: float) -> Calls:
            def calls(inventory: Inventory) -> list[ApiCall]:
                queue: Queue
                function: Function
                queue, function = ends(link, inventory)
                seconds = str(int(function.config["timeout"] * times_the_timeout))
                change = {"QueueUrl": queue.config["url"], "Attributes": {"VisibilityTimeout": seconds}}
                return [ApiCall("sqs", "SetQueueAttributes", change)]

            return calls

        return super().wiring_faults(link, decoy) | {"short_visibility": Edit(visibility(0.5), visibility(6))}
