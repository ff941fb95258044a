"""A table sends its changes to a Kinesis stream. This is discovered, but no task requires it."""

import hashlib
import json
from collections.abc import Iterator

from cloudenv.aws.services.dynamodb.streaming import CHANGES
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, RequiredEdge
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.resources.stores import DynamoTable


class TableToStream(ConnectionKind):
    source = "dynamodb"
    target = "kinesis"
    via = CHANGES
    acts_as = None
    action = "kinesis:PutRecords"

    @property
    def carries_events(self) -> bool:
        return True

    def planned(self, link: RequiredEdge | None, source: DynamoTable, target: Resource) -> Route:
        return Route(source, target, Caller("dynamodb", source))

    def routes(self, context: CheckContext, source: DynamoTable) -> Iterator[Route]:
        for arn in source.config["settings"].get("streams_to", "").split():
            if stream := self.found(context, arn):
                yield self.planned(None, source, stream)

    def sample(self, link: RequiredEdge) -> Json:
        return {}

    def filters_out(self, route: Route, event: Json) -> str | None:
        return (
            None if event.get("stream", route.target.arn) == route.target.arn else "it is for another stream"
        )

    def needs(self, route: Route, event: Json) -> list[tuple[str, str]]:
        return []  # DynamoDB has a service-linked role for it

    def request(self, route: Route, event: Json) -> ApiCall:
        change = event["change"]
        key = hashlib.sha256(json.dumps(change["dynamodb"]["Keys"]).encode()).hexdigest()[:32].upper()
        record = {"PartitionKey": key, "Data": json.dumps(change, separators=(",", ":"))}
        return ApiCall("kinesis", "PutRecord", {"StreamName": route.target.name, **record})
