"""Buckets. Their policies are enforced, and their events delivered, by cloudenv instead of moto."""

from collections.abc import Iterator
from typing import Any

from moto.events.models import EventsBackend
from moto.s3 import models, notifications
from moto.s3.models import FakeBucket, FakeKey, S3Backend

from cloudenv.aws import outbox, policies
from cloudenv.aws.account import Account
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.backends import Key
from cloudenv.aws.emulator.world import current, override, silence
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.rules import Call, after, before
from cloudenv.aws.services import reads
from cloudenv.models import Json


@reads(S3Backend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    for name, bucket in backend.buckets.items():
        encryption = (bucket.encryption or {}).get("Rule", {}).get("ApplyServerSideEncryptionByDefault", {})
        block = bucket.public_access_block
        uses_kms = encryption.get("SSEAlgorithm", "").startswith("aws:kms")
        config = {
            "policy": document(bucket.policy),
            "key": encryption.get("KMSMasterKeyID", "alias/aws/s3") if uses_kms else None,
            "object_keys": {},
            "versioning": bucket.versioning_status,
            "notifications": list(_notifications(bucket.notification_configuration)),
            "sends_to_eventbridge": _sends_to_eventbridge(bucket),
            "acl_grantees": _outside_grantees(bucket),
            "blocks_public_access": [key for key, on in (vars(block) if block else {}).items() if on],
            "lifecycle_rules": [rule.id for rule in bucket.rules],
            "tags": backend.tagger.get_tag_dict_for_resource(bucket.arn),
        }
        yield Resource(f"s3:{name}", "s3", name, bucket.arn, bucket.region_name, config)


def _notifications(configuration: Any) -> Iterator[Json]:
    if configuration:
        for each in (*configuration.cloud_function, *configuration.queue, *configuration.topic):
            rules = (each.filters.get("S3Key") or {}).get("FilterRule", [])
            affixes = {rule["Name"].lower(): rule["Value"] or "" for rule in rules}
            yield {"id": each.id, "target": each.arn, "events": each.events, **affixes}


def _sends_to_eventbridge(bucket: Any) -> bool:
    configuration = bucket.notification_configuration
    return configuration is not None and configuration.event_bridge is not None


def _outside_grantees(bucket: Any) -> list[str]:
    """The groups and other accounts that the bucket's ACL, or any object's, lets in."""
    keys = (key for key in bucket.keys.values() if isinstance(key, FakeKey))
    grants = (grant for each in (bucket, *keys) if each.acl for grant in each.acl.grants)
    names = {grantee.uri or grantee.id for grant in grants for grantee in grant.grantees}
    return sorted(name for name in names if name != models.OWNER and not name.endswith("LogDelivery"))


def holds(account: Account, bucket: str, key: str, body: bytes) -> bool:
    found = account.backend(S3Backend, "aws").buckets.get(bucket)
    stored = found and found.keys.get(key)
    return isinstance(stored, FakeKey) and stored.value == body


@after(
    "s3",
    "PutObject",
    "CopyObject",
    "CreateMultipartUpload",
    "CompleteMultipartUpload",
    "DeleteObject",
    "DeleteObjects",
)
def _notice_acls(call: Call, result: Json) -> None:
    """An object's ACL is part of how open its bucket is."""
    bucket = call.account.inventory.get(f"s3:{call.params['Bucket']}")
    sets_acl = any(name == "ACL" or name.startswith("Grant") for name in call.params)
    if sets_acl or "UploadId" in call.params or (bucket and bucket.config["acl_grantees"]):
        call.account.mark_changed(S3Backend, "aws")


@before("s3", "PutBucketPolicy")
def _check_policy(call: Call) -> None:
    policies.for_resource(call, call.params["Policy"], "MalformedPolicy", 20_480)


@after("s3", "PutBucketNotificationConfiguration")
def _keep_eventbridge_setting(call: Call, result: Json) -> None:
    """moto reads the empty XML element as absent."""
    if "EventBridgeConfiguration" in call.params["NotificationConfiguration"]:
        bucket = _bucket(call)
        bucket.notification_configuration = (
            bucket.notification_configuration or models.NotificationConfiguration()
        )
        bucket.notification_configuration.event_bridge = {}
        call.account.backend(EventsBackend, bucket.region_name)  # so that the default bus is in the inventory


@after("s3", "GetBucketNotificationConfiguration")
def _show_eventbridge_setting(call: Call, result: Json) -> None:
    if _sends_to_eventbridge(_bucket(call)):
        result["EventBridgeConfiguration"] = {}


def _bucket(call: Call) -> Any:
    return call.account.backend(S3Backend, "aws").buckets[call.params["Bucket"]]


@override(notifications, "send_event")
def _emit(original: Any, account_id: str, event_name: Any, bucket: Any, key: Any) -> None:
    name = getattr(event_name, "value", event_name).removeprefix("s3:")
    outbox.emit(bucket.arn, {"name": name, "key": key.name, "size": getattr(key, "size", 0)})


silence(notifications, "send_test_event")
silence(FakeBucket, "get_permission")


class _BucketOwners:
    """Replaces moto's process-wide table of bucket names with a view of the episode's own buckets."""

    def __init__(self, outside_episodes: dict[str, Any]) -> None:
        self._outside_episodes = outside_episodes

    def __get__(self, instance: Any, owner: type) -> dict[str, Any]:
        if current.get() is None:
            return self._outside_episodes
        buckets = ambient.world().backends[Key(S3Backend, ACCOUNT_ID, "aws")].buckets
        return _Forgiving.fromkeys(buckets, ("aws", ACCOUNT_ID))

    def __set__(self, instance: Any, value: dict[str, Any]) -> None:
        self._outside_episodes = value


class _Forgiving(dict[str, Any]):
    def __delitem__(self, name: str) -> None:
        self.pop(name, None)


type(models.s3_backends).bucket_accounts = _BucketOwners(vars(models.s3_backends)["bucket_accounts"])

# An episode's objects are simply dropped with it, which moto would warn of as a leak.
_dispose = FakeKey.dispose
FakeKey.dispose = lambda self, garbage=False: _dispose(self)
