"""A delivery stream writes its records to a bucket, at once instead of after buffering them."""

from collections.abc import Iterator

from cloudenv.aws.inventory import Inventory, Resource
from cloudenv.graph.connection import Caller, Connection, Edit, Route, ends, renamed
from cloudenv.graph.link import Link, Scene
from cloudenv.graph.request import Request
from cloudenv.models import Json


class DeliveryStreamToBucket(Connection):
    source = "firehose"
    acts_as = "source"
    target = "s3"
    action = "s3:PutObject"

    def planned(self, link: Link, source: Resource, target: Resource) -> Route:
        return Route(source, target, Caller("firehose", source, source.config["role"]))

    def routes(self, scene: Scene, source: Resource) -> Iterator[Route]:
        if bucket := self.found(scene, source.config["bucket"]):
            yield Route(source, bucket, Caller("firehose", source, source.config["role"]))

    def sample(self, link: Link) -> Json:
        return {"id": "sample", "data": link.sample.text.encode()}

    def unwired(self, scene: Scene, link: Link, source: Resource) -> str:
        return f"{link.source} delivers to {source.config['bucket']}, not to {link.target}"

    def request(self, route: Route, event: Json) -> Request:
        stream = route.source
        key = f"{stream.config['prefix']}{stream.name}-{stream.config['version']}-{event['id']}"
        return Request("s3", "PutObject", {"Bucket": route.target.name, "Key": key, "Body": event["data"]})

    def _aim(self, link: Link, inventory: Inventory, name: str = "") -> list[Request]:
        stream, bucket = ends(link, inventory)
        update = {
            "BucketARN": renamed(bucket.arn, bucket, name or bucket.name),
            "RoleARN": stream.config["role"],
        }
        payload = {
            "DeliveryStreamName": stream.name,
            "CurrentDeliveryStreamVersionId": stream.config["version"],
            "DestinationId": "destinationId-000000000001",
            "ExtendedS3DestinationUpdate": update,
        }
        return [Request("firehose", "UpdateDestination", payload)]

    def wiring_faults(self, link: Link, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, self._aim, wrong_target={"name": decoy})
