"""An application reads an object under a role. Its test event is that call, with the role as principal."""

from collections.abc import Iterator

from cloudenv.aws import access
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, RequiredEdge
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json
from cloudenv.resources.resource import Resource


class RoleReadsObject(ConnectionKind):
    source = "iam"
    acts_as = "source"
    target = "s3"
    action = "s3:GetObject"

    def caller(self, source: Resource, target: Resource) -> Caller:
        return Caller(None, source, source.arn)

    def routes(self, context: CheckContext, source: Resource) -> Iterator[Route]:
        for bucket in context.inventory.of_kind("s3"):  # nothing needs wiring: a role can try any bucket
            yield self.route(source, bucket)

    def discover(self, context: CheckContext, holder: Resource) -> Iterator[Route]:
        """From a role that people or applications assume, to each bucket that its policies name for reading."""
        trust = holder.policy.statements if holder.policy else ()
        if not any(kind != "Service" for each in trust for kind, _ in each.principals):
            return
        policies = access.identity_of(context.inventory, holder).policies
        statements = (each for policy in policies for each in policy.statements if each.effect == "Allow")
        named = (arn for each in statements if each.covers_action(self.action) for arn in each.resources)
        for arn in named:
            bucket_arn, _, key = arn.partition("/")
            if bucket := self.found(context, bucket_arn):
                yield self.route(holder, bucket, {"key": key or "*"})

    def sample(self, link: RequiredEdge) -> Json:
        return {"key": link.object}

    def test_event(self, link: RequiredEdge, source: Resource, target: Resource) -> Json:
        request = self.request(self.planned(link, source, target), self.sample(link))
        return request._asdict() | {"principal_arn": source.arn}

    def request(self, route: Route, event: Json) -> ApiCall:
        return ApiCall(
            "s3", "GetObject", {"Bucket": route.target.name, "Key": event["key"] or route.config["key"]}
        )
