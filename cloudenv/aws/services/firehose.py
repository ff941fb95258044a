"""Delivery streams."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from moto.firehose.models import FirehoseBackend
from moto.moto_api._internal import mock_random

from cloudenv.aws import outbox, references
from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import invalid_argument
from cloudenv.aws.fields import without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn, regional
from cloudenv.aws.services import cloudwatch
from cloudenv.aws.settings import compact
from cloudenv.models import Json
from cloudenv.resources.messaging import DeliveryStream, DeliveryStreamConfig

hooks = Hooks()
patches = Patches()

USUAL_BUFFER_SECONDS = 300
_USUAL_BUFFER_MIB = 5


@hooks.reads(FirehoseBackend)
def _read(account: Account, backend: Any) -> Iterator[DeliveryStream]:
    region = backend.region_name
    for name, stream in backend.delivery_streams.items():
        destination = _destination(stream)
        encryption = stream.delivery_stream_encryption_configuration or {}
        for_objects = destination.get("EncryptionConfiguration", {}).get("KMSEncryptionConfig", {})
        processing = destination.get("ProcessingConfiguration", {})
        config: DeliveryStreamConfig = {
            "bucket": destination.get("BucketARN"),
            "role": destination.get("RoleARN"),
            "prefix": destination.get("Prefix", ""),
            "key": encryption.get("KeyARN") if encryption.get("Status") != "DISABLED" else None,
            "key_for_objects": for_objects.get("AWSKMSKeyARN"),
            "version": stream.version_id,
            "tags": backend.tagger.get_tag_dict_for_resource(stream.delivery_stream_arn),
            "settings": _spelt_out(stream)
            | compact(
                encryption=encryption,
                processing=processing.get("Enabled") and processing,
                compression=destination.get("CompressionFormat", "").replace("UNCOMPRESSED", ""),
            ),
        }
        yield regional("firehose", name, stream.delivery_stream_arn, region, config)


def _destination(stream: Any) -> Json:
    return stream.destinations[0].get("ExtendedS3") or stream.destinations[0].get("S3") or {}


def _spelt_out(stream: Any) -> Json:
    """The settings that a delivery needs in full, however long they are."""
    source = stream.source or {}
    settings = {
        "source": source.get("KinesisStreamARN"),
        "source_role": source.get("RoleARN"),
        "extension": _destination(stream).get("FileExtension"),
    }
    return without_empty(settings)


@hooks.before("firehose", "CreateDeliveryStream", "UpdateDestination", "StartDeliveryStreamEncryption")
def _check_references(call: Call) -> None:
    own_arn = arn("firehose", f"deliverystream/{call.params['DeliveryStreamName']}", call.region)
    inventory, service = call.account.inventory, references.service_for("firehose", own_arn)
    if call.operation.name != "CreateDeliveryStream" and inventory.at(own_arn) is None:
        return
    for part in (each for each in call.params.values() if isinstance(each, dict)):
        references.require_key(call, part.get("KeyARN"), "InvalidKMSResourceException")
        role = references.assumed(call.account, service, part.get("RoleARN", ""))
        if "RoleARN" in part and role is None:
            raise invalid_argument(
                f"Firehose is unable to assume role {part['RoleARN']}. Please check the role provided."
            )
        # A task may start with a stream whose bucket has since been deleted.
        if "BucketARN" in part and call.account.delivers and inventory.at(part["BucketARN"]) is None:
            raise invalid_argument(f"The bucket {part['BucketARN']} does not exist.")
        source = part.get("KinesisStreamARN")
        if source and not (role and references.allowed(call.account, role, "kinesis:DescribeStream", source)):
            raise invalid_argument(
                f"The role is not authorized to perform: kinesis:DescribeStream on {source}, or it does not exist."
            )


@patches.override(FirehoseBackend, "start_delivery_stream_encryption", "stop_delivery_stream_encryption")
def _with_a_place_for_the_status(
    original: Any, self: Any, stream_name: str, *args: Any, **kwargs: Any
) -> None:
    """moto has no place for the status on a stream that was created without encryption."""
    if stream := self.delivery_streams.get(stream_name):
        stream.delivery_stream_encryption_configuration = (
            stream.delivery_stream_encryption_configuration or {}
        )
    original(self, stream_name, *args, **kwargs)


@patches.override(FirehoseBackend, "update_destination")
def _update_both_views(original: Any, self: Any, name: str, *args: Any, **kwargs: Any) -> None:
    """A bucket is described twice, as S3 and as ExtendedS3, and moto loses the fields that are not given."""
    stream = self.delivery_streams.get(name)
    old = copy.deepcopy(stream.destinations[0]) if stream else {}
    original(self, name, *args, **kwargs)
    new = stream.destinations[0]
    if {"S3", "ExtendedS3"} & new.keys():
        merged = {**old.get("S3", {}), **old.get("ExtendedS3", {})}
        for view in ("ExtendedS3", "S3"):
            merged |= {
                key: value for key, value in new.get(view, {}).items() if value != old.get(view, {}).get(key)
            }
        new.update(S3=dict(merged), ExtendedS3=merged)


@patches.override(FirehoseBackend, "put_s3_records", "put_http_records")
def _accept_only(_: Any, self: Any, *args: Any) -> list[Json]:
    """We own delivery. moto writes to the bucket whatever the role's rights, and really posts to a URL."""
    return [{"RecordId": str(mock_random.uuid4())} for _ in args[-1]]


@hooks.after("firehose", "DescribeDeliveryStream")
def _give_the_defaults(call: Call, result: Json) -> None:
    stream = result["DeliveryStreamDescription"]
    encryption = stream.setdefault("DeliveryStreamEncryptionConfiguration", {})
    encryption.setdefault("Status", "ENABLED" if encryption else "DISABLED")
    for view in ("S3DestinationDescription", "ExtendedS3DestinationDescription"):
        if bucket := stream["Destinations"][0].get(view):
            usual = {"SizeInMBs": _USUAL_BUFFER_MIB, "IntervalInSeconds": USUAL_BUFFER_SECONDS}
            bucket["BufferingHints"] = usual | bucket.get("BufferingHints", {})
            bucket.setdefault("CompressionFormat", "UNCOMPRESSED")
            bucket.setdefault("EncryptionConfiguration", {"NoEncryptionConfig": "NoEncryption"})
            bucket.setdefault("CloudWatchLoggingOptions", {"Enabled": False})


@hooks.before("firehose", "PutRecord", "PutRecordBatch")
def _check_put(call: Call) -> None:
    stream = call.resource("firehose", call.params["DeliveryStreamName"])
    if stream and "source" in stream.config["settings"]:
        raise invalid_argument("A delivery stream that reads from Kinesis takes no records directly.")
    if sum(len(each["Data"]) for each in call.params.get("Records", ())) > 4 * 2**20:
        raise invalid_argument("A batch of records is at most 4 MiB.")


@hooks.after("firehose", "PutRecord", "PutRecordBatch")
def _emit(call: Call, result: Json) -> None:
    records = call.params.get("Records") or [call.params["Record"]]
    account, name = call.account, call.params["DeliveryStreamName"]
    if (stream := call.resource("firehose", name)) is None:
        return
    held = account.backend(FirehoseBackend, call.region).delivery_streams[name]
    encryption = held.delivery_stream_encryption_configuration
    result["Encrypted"] = bool(encryption) and encryption.get("Status") != "DISABLED"
    size = sum(len(each["Data"]) for each in records)
    record = partial(cloudwatch.record, account, call.region, "AWS/Firehose", {"DeliveryStreamName": name})
    record("IncomingPutRequests")
    record(f"{call.operation.name}.Requests")
    record(f"{call.operation.name}.Bytes", size, "Bytes")
    if "Records" in call.params:
        record("PutRecordBatch.Records", len(records))
    record("ThrottledRecords", 0)
    record("IncomingRecords", len(records))
    record("IncomingBytes", size, "Bytes")
    take(account, stream, [each["Data"] for each in records])


def take(account: Account, stream: DeliveryStream, records: Sequence[bytes]) -> None:
    """Puts records in the stream's buffer."""
    held = account.backend(FirehoseBackend, stream.region).delivery_streams[stream.name]
    if destination := _destination(held):
        hints = destination.get("BufferingHints", {})
        outbox.emit(
            outbox.BUFFER,
            stream.arn,
            event={"id": account.new_id(), "records": len(records), "data": b"".join(records)},
            seconds=hints.get("IntervalInSeconds", USUAL_BUFFER_SECONDS),
            size=hints.get("SizeInMBs", _USUAL_BUFFER_MIB) * 2**20,
        )
