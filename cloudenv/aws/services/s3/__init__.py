"""Buckets. Their policies are enforced, and their events delivered, by cloudenv instead of moto."""

from collections.abc import Iterator
from typing import Any

from moto.s3 import models
from moto.s3.models import FakeBucket, FakeKey, S3Backend
from moto.s3.responses import S3Response

from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.emulator.world import Key
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.s3.documents import documents_of
from cloudenv.aws.services.s3.objects import backend_of, bucket_in
from cloudenv.aws.settings import checksum, compact
from cloudenv.models import Json
from cloudenv.resources.resource import Resource, document
from cloudenv.resources.stores import Bucket, BucketConfig, NotificationConfig

hooks = Hooks()
patches = Patches()

_BUCKETS = BackendEntries(hooks, S3Backend, "buckets", "s3")
_BUCKETS.changed_by(
    "s3",
    "CreateBucket DeleteBucket PutBucketPolicy DeleteBucketPolicy PutBucketTagging DeleteBucketTagging "
    "PutBucketEncryption DeleteBucketEncryption PutPublicAccessBlock DeletePublicAccessBlock PutBucketAcl "
    "PutBucketVersioning PutBucketNotificationConfiguration PutBucketLifecycleConfiguration "
    "DeleteBucketLifecycle PutBucketCors DeleteBucketCors PutBucketOwnershipControls PutBucketLogging "
    "PutObjectTagging DeleteObjectTagging PutObjectAcl",
    field("Bucket"),
)


@_BUCKETS.reads
def _read(account: Account, backend: Any, buckets: Any) -> Iterator[Bucket]:
    for name, bucket in buckets.items():
        rule = (bucket.encryption or {}).get("Rule", {})
        encryption = rule.get("ApplyServerSideEncryptionByDefault", {})
        block = bucket.public_access_block
        uses_kms = encryption.get("SSEAlgorithm", "").startswith("aws:kms")
        default_key = encryption.get("KMSMasterKeyID", "alias/aws/s3") if uses_kms else None
        objects = [each for each in bucket.keys.values() if isinstance(each, FakeKey)]
        config: BucketConfig = {
            "policy": document(bucket.policy),
            "key": default_key,
            "bucket_key": str(rule.get("BucketKeyEnabled")).lower() == "true",
            "object_keys": {each.name: key for each in objects if (key := key_of(each)) != default_key},
            "versioning": bucket.versioning_status,
            "notifications": list(_notifications(bucket.notification_configuration)),
            "sends_to_eventbridge": _sends_to_eventbridge(bucket),
            "acl_grantees": _outsiders([bucket, *_every_version(bucket)]),
            "blocks_public_access": [key for key, on in (vars(block) if block else {}).items() if on],
            "lifecycle_rules": [rule.id for rule in bucket.rules],
            "tags": backend.tagger.get_tag_dict_for_resource(bucket.arn),
            "settings": _settings(bucket),
        }
        yield Resource(f"s3:{name}", "s3", name, bucket.arn, bucket.region_name, config)


def _notifications(configuration: Any) -> Iterator[NotificationConfig]:
    if configuration:
        for each in (*configuration.cloud_function, *configuration.queue, *configuration.topic):
            rules = (each.filters.get("S3Key") or {}).get("FilterRule", [])
            affixes: Any = {rule["Name"].lower(): rule["Value"] or "" for rule in rules}
            notification: NotificationConfig = {"id": each.id, "target": each.arn, "events": each.events}
            yield notification | affixes


def _sends_to_eventbridge(bucket: Any) -> bool:
    configuration = bucket.notification_configuration
    return configuration is not None and configuration.event_bridge is not None


def _every_version(bucket: Any) -> Iterator[Any]:
    return (each for _, versions in bucket.keys.lists() for each in versions if isinstance(each, FakeKey))


def _outsiders(holders: list[Any]) -> list[str]:
    """The groups and other accounts that the ACLs of these buckets and objects let in."""
    grants = (grant for each in holders if each.acl for grant in each.acl.grants)
    names = {grantee.uri or grantee.id for grant in grants for grantee in grant.grantees}
    return sorted(name for name in names if name != models.OWNER and not name.endswith("LogDelivery"))


def key_of(stored: Any) -> str | None:
    return (stored.kms_key_id or "alias/aws/s3") if (stored.encryption or "").startswith("aws:kms") else None


def _settings(bucket: Any) -> Json:
    documents = documents_of(bucket)
    return _replication(documents.get("Replication")) | compact(
        cors=documents.get("Cors"),
        website=documents.get("Website"),
        logging=documents.get("Logging"),
        lifecycle=bucket.rules,
        acceleration=bucket.accelerate_configuration,
        ownership=bucket.ownership_rule,
        inventories=documents.get("Inventory"),
        analytics=documents.get("Analytics"),
        metrics=documents.get("Metrics"),
        tiering=documents.get("IntelligentTiering"),
        encryption=bucket.encryption,
        requester_pays=bucket.payer == "Requester",
        lock=bucket.object_lock_enabled
        and [bucket.default_lock_mode, bucket.default_lock_days, bucket.default_lock_years],
    )


def _replication(configuration: Json | None) -> Json:
    if not configuration:
        return {}
    rules = configuration["Rules"]
    buckets = sorted({each["Destination"]["Bucket"] for each in rules if each["Status"] == "Enabled"})
    return {"replication": {"role": configuration["Role"], "to": buckets, "rules": checksum(rules)}}


def objects_in(account: Account, bucket: Bucket) -> dict[str, bytes]:
    keys = backend_of(account).buckets[bucket.name].keys
    return {name: each.value for name, each in keys.items() if isinstance(each, FakeKey)}


@hooks.after(
    "s3",
    "PutObject",
    "CopyObject",
    "CompleteMultipartUpload",
    "DeleteObject",
    "DeleteObjects",
)
def _notice_objects(call: Call, result: Json) -> None:
    """Objects' ACLs and keys are part of their bucket's config, which an ordinary upload leaves as it is."""
    params, bucket = call.params, bucket_in(call)
    resource: Bucket | None = call.account.inventory.at(bucket.arn)
    assert resource
    config = resource.config
    stored = bucket.keys.get(params.get("Key"))
    is_odd = isinstance(stored, FakeKey) and (key_of(stored) != config["key"] or _outsiders([stored]))
    was_odd = config["acl_grantees"] or params.get("Key") in config["object_keys"]
    if is_odd or was_odd or ("Delete" in params and config["object_keys"]):
        call.account.mark_changed(S3Backend, "aws")


@hooks.after("s3", "DeleteBucket")
def _drop_tags(call: Call, result: Json) -> None:
    """moto would hand them on to the next bucket of that name."""
    tagger = backend_of(call.account).tagger
    tagger.delete_all_tags_for_resource(f"arn:aws:s3:::{call.params['Bucket']}")


patches.silence(
    FakeBucket, "get_permission", reason="The bucket's policy was already evaluated, with the real caller."
)


@patches.override(models.s3_backends, "bucket_accounts")
def _own_buckets(*_: Any) -> dict[str, Any]:
    """moto has one table of bucket names for the process. What it writes to this one is not needed."""
    buckets = ambient.world().backends[Key(S3Backend, ACCOUNT_ID, "aws")].buckets
    return dict.fromkeys(buckets, ("aws", ACCOUNT_ID))


@patches.override(S3Response, "subdomain_based_buckets")
def _bucket_is_in_the_path(_: Any, request: Any) -> bool:
    """Every request of ours has the bucket in its path, and moto would try a dozen patterns to find that out."""
    return False
