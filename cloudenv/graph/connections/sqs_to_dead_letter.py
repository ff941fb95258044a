"""A queue moves messages that keep failing to its dead-letter queue."""

import json
from collections.abc import Iterator

from cloudenv.aws.inventory import Inventory, Resource
from cloudenv.graph.connection import Caller, Connection, Edit, Route, ends, renamed
from cloudenv.graph.link import Link, Scene
from cloudenv.graph.request import Request
from cloudenv.models import Json

MAX_RECEIVES = 3


class QueueToDeadLetters(Connection):
    """SQS moves the messages itself, with no permission needed, when they are received once too often."""

    source = "sqs"
    acts_as = None
    target = "sqs"
    via = "dead-letter"
    action = "sqs:Redrive"

    def planned(self, link: Link, source: Resource, target: Resource) -> Route:
        return Route(source, target, Caller("sqs", source))

    def routes(self, scene: Scene, source: Resource) -> Iterator[Route]:
        if target := self.found(scene, (source.config["redrive"] or {}).get("deadLetterTargetArn")):
            yield Route(source, target, Caller("sqs", source))

    def sample(self, link: Link) -> Json:
        return {}

    def unwired(self, scene: Scene, link: Link, source: Resource) -> str:
        return f"the redrive policy of {link.source} does not name {link.target}"

    def needs(self, route: Route, event: Json) -> list[tuple[str, str]]:
        return []

    def wire(self, link: Link, inventory: Inventory, name: str = "", present: bool = True) -> list[Request]:
        queue, target = ends(link, inventory)
        policy = {
            "deadLetterTargetArn": renamed(target.arn, target, name or target.name),
            "maxReceiveCount": MAX_RECEIVES,
        }
        attributes = {"RedrivePolicy": json.dumps(policy) if present else ""}
        return [
            Request("sqs", "SetQueueAttributes", {"QueueUrl": queue.config["url"], "Attributes": attributes})
        ]

    def wiring_faults(self, link: Link, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, missing_wiring={"present": False}, wrong_target={"name": decoy})
