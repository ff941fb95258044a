"""A table sends its changes to a Kinesis stream. This is discovered, but no task requires it."""

import hashlib
import json
from collections.abc import Iterator

from cloudenv.aws.services.dynamodb.streaming import CHANGES
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind
from cloudenv.graph.route import Route
from cloudenv.models import Json
from cloudenv.resources.stores import DynamoTable


class TableToStream(ConnectionKind):
    source = "dynamodb"
    target = "kinesis"
    via = CHANGES
    acts_as = None  # DynamoDB has a service-linked role for it
    action = "kinesis:PutRecords"
    carries_events = True

    def routes(self, context: CheckContext, source: DynamoTable) -> Iterator[Route]:
        for arn in source.config["settings"].get("streams_to", "").split():
            if stream := self.found(context, arn):
                yield self.route(source, stream)

    def filters_out(self, route: Route, event: Json) -> str | None:
        return (
            None if event.get("stream", route.target.arn) == route.target.arn else "it is for another stream"
        )

    def request(self, route: Route, event: Json) -> ApiCall:
        change = event["change"]
        key = hashlib.sha256(json.dumps(change["dynamodb"]["Keys"]).encode()).hexdigest()[:32].upper()
        record = {"PartitionKey": key, "Data": json.dumps(change, separators=(",", ":"))}
        return ApiCall("kinesis", "PutRecord", {"StreamName": route.target.name, **record})
