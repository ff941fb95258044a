"""A delivery stream reads a Kinesis stream. This is discovered, but no task requires it."""

from collections.abc import Iterator

from cloudenv.aws.account import Account
from cloudenv.aws.services import firehose
from cloudenv.graph.context import CheckContext, context_of
from cloudenv.graph.kind import ConnectionKind, RequiredEdge
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json
from cloudenv.resources.messaging import DeliveryStream
from cloudenv.resources.resource import Resource


class StreamToDeliveryStream(ConnectionKind):
    source = "kinesis"
    target = "firehose"
    acts_as = "target"
    holder = "firehose"
    fans_out = True
    action = "kinesis:GetRecords"

    def caller(self, source: Resource, target: DeliveryStream) -> Caller:
        return Caller("firehose", target, target.config["settings"]["source_role"])

    def routes(self, context: CheckContext, source: Resource) -> Iterator[Route]:
        for each in context.inventory.of_kind("firehose"):
            if each.config["settings"].get("source") == source.arn:
                yield self.route(source, each)

    def discover(self, context: CheckContext, holder: DeliveryStream) -> Iterator[Route]:
        arn = holder.config["settings"].get("source")
        if arn and (source := context.inventory.at(arn)) and source.kind == self.source:
            yield self.route(source, holder)

    def sample(self, link: RequiredEdge) -> Json:
        return {"records": []}

    def needs(self, route: Route, event: Json) -> list[tuple[str, str]]:
        reads = "kinesis:DescribeStream", "kinesis:GetShardIterator", self.action
        return [(each, route.source.arn) for each in reads]

    def deliver(self, account: Account, route: Route, event: Json) -> Json:
        if error := self.refusal(context_of(account), route, event):
            raise error
        firehose.take(account, route.target, event["records"])
        self.crossed(account, route, event, event)
        return {}
