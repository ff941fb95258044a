"""A function reads a table's stream."""

from cloudenv.graph.connections.mapping import EventSourceMapping, MappingRoute
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.stores import DynamoTable


class TableToFunction(EventSourceMapping):
    source = "dynamodb"
    fans_out = True
    action = "dynamodb:GetRecords"
    reads = ("dynamodb:GetRecords", "dynamodb:GetShardIterator", "dynamodb:DescribeStream")

    def source_arn(self, source: DynamoTable) -> str | None:
        return source.config["stream"]

    def unwired(self, context: CheckContext, link: RequiredEdge, source: DynamoTable) -> str:
        return (
            super().unwired(context, link, source)
            if source.config["stream"]
            else f"{link.source} has no stream"
        )

    def sample(self, link: RequiredEdge) -> Json:
        row = {name: {"S": str(value)} for name, value in link.sample.body.items()}
        return {"eventName": "INSERT", "dynamodb": {"NewImage": row}}

    def garbles(self, route: MappingRoute[DynamoTable], event: Json, mark: str) -> bool:
        return route.source.config["settings"].get("stream_view") in ("KEYS_ONLY", "OLD_IMAGE")

    def filtered_on(self, record: Json) -> Json:
        return record

    def pattern(self, event_type: str) -> Json:
        return {"dynamodb": {"NewImage": {"type": {"S": [event_type]}}}}
