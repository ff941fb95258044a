"""A function reads a Kinesis stream."""

import base64

from cloudenv.graph.connections.mapping import EventSourceMapping
from cloudenv.graph.kind import RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.resource import document


class StreamToFunction(EventSourceMapping):
    source = "kinesis"
    fans_out = True
    action = "kinesis:GetRecords"
    reads = ("kinesis:GetRecords", "kinesis:GetShardIterator", "kinesis:DescribeStream", "kinesis:ListShards")

    def sample(self, link: RequiredEdge) -> Json:
        return {"kinesis": {"data": base64.b64encode(link.sample.text.encode()).decode()}}

    def filtered_on(self, record: Json) -> Json:
        return {**record["kinesis"], "data": document(base64.b64decode(record["kinesis"]["data"]))}

    def pattern(self, event_type: str) -> Json:
        return {"data": {"type": [event_type]}}
