"""A queue moves messages that keep failing to its dead-letter queue."""

import json
from collections.abc import Iterator

from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, Edit, RequiredEdge, ends, renamed
from cloudenv.graph.route import Route
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.messaging import Queue

MAX_RECEIVES = 3


class QueueToDeadLetters(ConnectionKind):
    """SQS moves the messages itself, with no permission needed, when they are received once too often."""

    source = "sqs"
    acts_as = None
    target = "sqs"
    via = "dead-letter"
    action = "sqs:Redrive"

    def routes(self, context: CheckContext, source: Queue) -> Iterator[Route]:
        if target := self.found(context, (source.config["redrive"] or {}).get("deadLetterTargetArn")):
            yield self.route(source, target)

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Queue) -> str:
        return f"the redrive policy of {link.source} does not name {link.target}"

    def wire(
        self, link: RequiredEdge, inventory: Inventory, name: str = "", present: bool = True
    ) -> list[ApiCall]:
        queue: Queue
        queue, target = ends(link, inventory)
        policy = {
            "deadLetterTargetArn": renamed(target.arn, target, name or target.name),
            "maxReceiveCount": MAX_RECEIVES,
        }
        attributes = {"RedrivePolicy": json.dumps(policy) if present else ""}
        return [
            ApiCall("sqs", "SetQueueAttributes", {"QueueUrl": queue.config["url"], "Attributes": attributes})
        ]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, missing_wiring={"present": False}, wrong_target={"name": decoy})
