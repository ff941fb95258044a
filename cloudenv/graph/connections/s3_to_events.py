"""A bucket sends its events to the default event bus."""

from collections.abc import Iterator

from cloudenv.aws import outbox
from cloudenv.aws.account import Account
from cloudenv.aws.names import node_id
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.bucket_events import kind_of, on_the_bus
from cloudenv.graph.connections.bucket_notification import configure, object_created
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, Edit, RequiredEdge, Witness, ends
from cloudenv.graph.route import Route
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.stores import Bucket


class BucketToBus(ConnectionKind):
    source = "s3"
    acts_as = None  # S3 needs no permission to use the default bus
    target = "events"
    action = "events:PutEvents"

    def routes(self, context: CheckContext, source: Bucket) -> Iterator[Route]:
        bus = context.inventory.get(node_id("events", "default", source.region))
        if bus and source.config["sends_to_eventbridge"]:
            yield self.route(source, bus)

    def sample(self, link: RequiredEdge) -> Json:
        return object_created(link)

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Bucket) -> str:
        return f"{link.source} does not send its events to EventBridge"

    def filters_out(self, route: Route, event: Json) -> str | None:
        return None if kind_of(event) else "the event is not passed on"

    def deliver(self, account: Account, route: Route, event: Json) -> Json:
        outbox.emit(
            outbox.PUSH,
            route.target.arn,
            event=on_the_bus(route.source.name, event, route.source.region, account.now),
        )
        account.facts[Witness].saw(self, route, event, event)
        return {}

    def wire(self, link: RequiredEdge, inventory: Inventory, *, present: bool = True) -> list[ApiCall]:
        bucket: Bucket
        bucket, _ = ends(link, inventory)
        return [configure(bucket, bucket.config["notifications"], present)]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, missing_wiring={"present": False})
