"""A delivery stream writes its records to a bucket."""

from collections.abc import Iterator

from cloudenv.aws.compression import EXTENSIONS
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, Edit, RequiredEdge, ends, renamed
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.messaging import DeliveryStream
from cloudenv.resources.resource import Resource

_Route = Route[DeliveryStream]


class DeliveryStreamToBucket(ConnectionKind):
    source = "firehose"
    acts_as = "source"
    target = "s3"
    action = "s3:PutObject"

    def caller(self, source: DeliveryStream, target: Resource) -> Caller:
        return Caller("firehose", source, source.config["role"])

    def routes(self, context: CheckContext, source: DeliveryStream) -> Iterator[_Route]:
        if bucket := self.found(context, source.config["bucket"]):
            yield self.route(source, bucket)

    def sample(self, link: RequiredEdge) -> Json:
        return {"id": "sample", "data": link.sample.text.encode()}

    def unwired(self, context: CheckContext, link: RequiredEdge, source: DeliveryStream) -> str:
        return f"{link.source} delivers to {source.config['bucket']}, not to {link.target}"

    def request(self, route: _Route, event: Json) -> ApiCall:
        stream, settings = route.source, route.source.config["settings"]
        key = f"{stream.config['prefix']}{stream.name}-{stream.config['version']}-{event['id']}"
        key += settings.get("extension") or EXTENSIONS.get(settings.get("compression", ""), "")
        payload = {"Bucket": route.target.name, "Key": key, "Body": event["data"]}
        if kms_key := stream.config["key_for_objects"]:
            payload |= {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": kms_key}
        return ApiCall("s3", "PutObject", payload)

    def _aim(self, link: RequiredEdge, inventory: Inventory, name: str = "") -> list[ApiCall]:
        stream: DeliveryStream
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
        return [ApiCall("firehose", "UpdateDestination", payload)]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, self._aim, wrong_target={"name": decoy})
