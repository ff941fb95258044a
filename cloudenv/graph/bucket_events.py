"""A bucket's event as its destinations get it: a notification's record, or the detail of an event on the bus.

The event needs only a `name` and a `key`. A real one has what aws.services.s3.notifications adds.
"""

import re
from base64 import b64encode
from hashlib import sha256
from urllib.parse import quote_plus, unquote_plus
from uuid import UUID

from cloudenv.aws.fields import without_empty
from cloudenv.aws.names import START_TIME
from cloudenv.aws.services import events
from cloudenv.models import Json
from cloudenv.resources.stores import Bucket

_OWNER = "A2EXAMPLEOWNER"
_S3 = "s3.amazonaws.com"
# By an event's name or its family: its detail type, and which of the object's fields it tells.
_KINDS = {
    "ObjectCreated": ("Object Created", "size etag version sequencer"),
    "ObjectRemoved:Delete": ("Object Deleted", "version sequencer"),
    "ObjectRemoved:DeleteMarkerCreated": ("Object Deleted", "etag version sequencer"),
    "LifecycleExpiration:Delete": ("Object Deleted", "version sequencer"),
    "LifecycleExpiration:DeleteMarkerCreated": ("Object Deleted", "etag version sequencer"),
    "LifecycleTransition": ("Object Storage Class Changed", "size etag version"),
    "ObjectRestore:Post": ("Object Restore Initiated", "size etag version sequencer"),
    "ObjectRestore:Completed": ("Object Restore Completed", "size etag version sequencer"),
    "ObjectAcl:Put": ("Object ACL Updated", "etag version"),
    "ObjectTagging:Put": ("Object Tags Added", "etag version"),
    "ObjectTagging:Delete": ("Object Tags Deleted", "etag version"),
}
_FIRST_FAMILIES = ("ObjectCreated", "ObjectRemoved", "ObjectRestore")  # whose records are of version 2.1
_REASONS = {
    "ObjectCreated:Put": "PutObject",
    "ObjectCreated:Copy": "CopyObject",
    "ObjectCreated:CompleteMultipartUpload": "CompleteMultipartUpload",
    "ObjectRemoved": "DeleteObject",
    "LifecycleExpiration": "Lifecycle Expiration",
}
_DELETIONS = {"Delete": "Permanently Deleted", "DeleteMarkerCreated": "Delete Marker Created"}
# A filter that has one of these as it is, and not encoded, matches nothing.
_SPECIAL = re.compile(r"[\x00-\x20\x7f$&,:;=?@]")


def encoded(affix: str) -> str:
    """A prefix or suffix, as a filter must give it."""
    return re.sub(rf"{_SPECIAL.pattern}|[%+]", lambda found: quote_plus(found[0]), affix)


def passes(key: str, prefix: str, suffix: str) -> bool:
    return (
        not _SPECIAL.search(prefix + suffix)
        and key.startswith(unquote_plus(prefix))
        and key.endswith(unquote_plus(suffix))
    )


def kind_of(event: Json) -> tuple[str, str] | None:
    return _KINDS.get(event["name"]) or _KINDS.get(event["name"].partition(":")[0])


def _told(event: Json, **names: str) -> Json:
    fields = (kind_of(event) or ("", ""))[1].split()
    known = (each for each in fields if event.get(each) not in (None, "null"))
    return {names.get(each, each): event[each] for each in known}


def _digest(bucket: str, event: Json) -> bytes:
    """Its ids follow from it, so that it has the same ones wherever it goes."""
    return sha256(f"{bucket} {event.get('sequencer')}".encode()).digest()


def test_message(bucket: Bucket, event: Json) -> Json:
    digest = _digest(bucket.name, event)
    return {
        "Service": "Amazon S3",
        "Event": "s3:TestEvent",
        "Time": event.get("time"),
        "Bucket": bucket.name,
        "RequestId": digest[:8].hex().upper(),
        "HostId": b64encode(digest).decode(),
    }


def record(bucket: Bucket, event: Json, configuration: str | None) -> Json:
    """What names the object comes early, since a function logs and hands on only the start of its event."""
    name, digest = event["name"], _digest(bucket.name, event)
    about = {
        "configurationId": configuration,
        "object": {
            "key": quote_plus(event["key"], safe="/"),
            **_told(event, etag="eTag", version="versionId"),
        },
        "bucket": {"name": bucket.name, "arn": bucket.arn, "ownerIdentity": {"principalId": _OWNER}},
        "s3SchemaVersion": "1.0",
    }
    is_restored = "until" in event
    made = {
        "eventVersion": "2.1" if name.startswith(_FIRST_FAMILIES) else "2.3",
        "eventSource": "aws:s3",
        "awsRegion": bucket.region,
        "eventName": name,
        "s3": about,
        "eventTime": event.get("time"),
        "userIdentity": {
            "principalId": event.get("principal", f"AmazonCustomer:{_OWNER}" if is_restored else _S3)
        },
        "requestParameters": {"sourceIPAddress": event.get("address", _S3)},
        "responseElements": {
            "x-amz-request-id": digest[:8].hex().upper(),
            "x-amz-id-2": b64encode(digest).decode(),
        },
    }
    if is_restored:
        restored = {
            "lifecycleRestorationExpiryTime": event["until"],
            "lifecycleRestoreStorageClass": event["class"],
        }
        made["glacierEventData"] = {"restoreEventData": restored}
    elif name == "LifecycleTransition":
        made["lifecycleEventData"] = {"transitionEventData": {"destinationStorageClass": event["class"]}}
    return made


def on_the_bus(bucket: str, event: Json, region: str, now: float = START_TIME) -> Json:
    """Here the key is not encoded."""
    name, digest = event["name"], _digest(bucket, event)
    (family, _, how), (detail_type, _) = name.partition(":"), kind_of(event) or ("", "")
    told = _told(event, version="version-id")
    if family == "ObjectRestore":
        told.pop("sequencer", None)
    detail = {
        "version": "0",
        "bucket": {"name": bucket},
        "object": {"key": event["key"], **told},
        "request-id": digest[:8].hex().upper(),
        "requester": event.get("requester", _S3),
        "source-ip-address": event.get("address"),
        "reason": _REASONS.get(name) or _REASONS.get(family),
        "deletion-type": detail_type == "Object Deleted" and _DELETIONS[how],
        "restore-expiry-time": event.get("until"),
        "source-storage-class": family == "ObjectRestore" and event.get("class"),
        "destination-storage-class": family == "LifecycleTransition" and event.get("class"),
    }
    id = str(UUID(bytes=digest[16:], version=4))
    envelope = events.envelope(id, "aws.s3", detail_type, without_empty(detail), region, now)
    return envelope | {"resources": [f"arn:aws:s3:::{bucket}"]}
