"""An application reads an object under a role. Its test event is that call, with the role as principal."""

from collections.abc import Iterator

from cloudenv.aws.inventory import Resource
from cloudenv.graph.connection import Caller, Connection, Route
from cloudenv.graph.link import Link, Scene
from cloudenv.graph.request import Request
from cloudenv.models import Json


class RoleReadsObject(Connection):
    source = "iam"
    acts_as = "source"
    target = "s3"
    action = "s3:GetObject"

    def planned(self, link: Link, source: Resource, target: Resource) -> Route:
        return Route(source, target, Caller(None, source, source.arn))

    def routes(self, scene: Scene, source: Resource) -> Iterator[Route]:
        for bucket in scene.inventory.of_kind("s3"):  # nothing needs wiring: a role can try any bucket
            yield Route(source, bucket, Caller(None, source, source.arn))

    def sample(self, link: Link) -> Json:
        return {"key": link.object}

    def test_event(self, link: Link, source: Resource, target: Resource) -> Json:
        request = self.request(self.planned(link, source, target), self.sample(link))
        return request._asdict() | {"principal_arn": source.arn}

    def request(self, route: Route, event: Json) -> Request:
        return Request("s3", "GetObject", {"Bucket": route.target.name, "Key": event["key"]})
