"""A bucket replicates to another, as its replication role. This is discovered, but no task requires it."""

from collections.abc import Iterator

from cloudenv.aws.account import Account
from cloudenv.aws.services.s3 import replication
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, RequiredEdge
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.resources.stores import Bucket


class BucketToReplica(ConnectionKind):
    source = "s3"
    target = "s3"
    via = replication.VIA
    acts_as = "source"
    fans_out = True
    action = "s3:ReplicateObject"
    carries_events = True

    def caller(self, source: Bucket, target: Resource) -> Caller:
        return Caller("s3", source, source.config["settings"]["replication"]["role"])

    def routes(self, context: CheckContext, source: Bucket) -> Iterator[Route]:
        for arn in source.config["settings"].get("replication", {}).get("to", ()):
            if bucket := self.found(context, arn):
                yield self.route(source, bucket)

    def sample(self, link: RequiredEdge) -> Json:
        bucket = f"arn:aws:s3:::{link.target_name}"
        return {
            "key": link.sample.key,
            "deletes": False,
            "writes": {bucket: {"ServerSideEncryption": "AES256"}},
        }

    def is_filtered(self, route: Route) -> bool:
        return True

    def filters_out(self, route: Route, event: Json) -> str | None:
        return None if route.target.arn in event.get("writes", ()) else "no rule replicates it there"

    def needs(self, route: Route, event: Json) -> list[tuple[str, str]]:
        source, target, key = route.source.arn, route.target.arn, event["key"]
        if event["deletes"]:
            own = [("s3:ListBucket", source), ("s3:ReplicateDelete", f"{target}/{key}")]
        else:
            own = [("s3:GetObjectVersionForReplication", f"{source}/{key}"), (self.action, f"{target}/{key}")]
        return [("s3:GetReplicationConfiguration", source), *own]

    def request(self, route: Route, event: Json) -> ApiCall:
        payload = {"Bucket": route.target.name, "Key": event["key"]}
        if event["deletes"]:
            return ApiCall("s3", "DeleteObject", payload)
        write = event["writes"][route.target.arn]
        return ApiCall("s3", "PutObject", {**payload, **write, "Body": event.get("data", b"")})

    def deliver(self, account: Account, route: Route, event: Json) -> Json:
        def write(content: bytes) -> Json:
            return ConnectionKind.deliver(self, account, route, event | {"data": content})

        replication.replicate(account, route.source.name, route.target.name, event, write)
        return {}
