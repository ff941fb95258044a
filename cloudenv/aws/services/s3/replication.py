"""Which new versions a bucket's rules replicate, and what a replica keeps of its original."""

from collections.abc import Callable, Iterator
from typing import Any

from moto.s3.models import FakeKey

from cloudenv.aws import outbox
from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import checksums, object_encryption, object_locks, object_tags, objects
from cloudenv.aws.services.s3.documents import conditions_of, documents_of
from cloudenv.aws.services.s3.errors import invalid_request
from cloudenv.models import Json

hooks = Hooks()

VIA = "replication"


@hooks.after("s3", "PutObject", "CopyObject", "CompleteMultipartUpload", "DeleteObject", "DeleteObjects")
def _replicate_what_is_new(call: Call, result: Json) -> None:
    """A replica is not replicated again, and neither is the deletion of a version."""
    bucket, params = objects.bucket_in(call), call.params
    configuration = documents_of(bucket).get("Replication")
    if not configuration or objects.original_for(bucket) or not call.account.delivers:
        return
    named = _deleted(params, result) if "Delete" in params else [params]
    for key in dict.fromkeys(each["Key"] for each in named if "VersionId" not in each):
        if (version := bucket.keys.get(key)) is None:
            continue
        if wanted := dict(_writes(call.account, configuration["Rules"], version)):
            # Another account has not let this one in.
            version.replicas = {
                arn: "PENDING" if call.account.inventory.at(arn) else "FAILED" for arn in wanted
            }
            event = {"key": key, "version": version.version_id, "writes": wanted}
            outbox.emit(outbox.PUSH, bucket.arn, event=event | {"deletes": _is_marker(version)}, via=VIA)


def _deleted(params: Json, result: Json) -> list[Json]:
    """A quiet call lists only its failures."""
    failed = {each["Key"] for each in result.get("Errors", ())}
    return [each for each in params["Delete"]["Objects"] if each["Key"] not in failed]


def _is_marker(version: Any) -> bool:
    return not isinstance(version, FakeKey)


def _writes(account: Account, rules: list[Json], version: Any) -> Iterator[tuple[str, Json]]:
    """Each destination, with the parameters of the write there. Of its rules, the highest in priority decides."""
    charge(len(rules))
    tags = {} if _is_marker(version) else object_tags.of(account, version)
    covering = (each for each in rules if each["Status"] == "Enabled" and _covers(each, version.name, tags))
    ranked = sorted(covering, key=lambda each: each.get("Priority", 0))
    for arn, rule in {each["Destination"]["Bucket"]: each for each in ranked}.items():
        if _is_marker(version):
            if "Filter" not in rule or _is_on(rule, "DeleteMarkerReplication"):
                yield arn, {}
            continue
        destination, encryption = rule["Destination"], object_encryption.of(version)
        is_chosen = _is_on(rule.get("SourceSelectionCriteria", {}), "SseKmsEncryptedObjects")
        if version.storage_class not in objects.ARCHIVES and (is_chosen or not encryption.key):
            key = destination.get("EncryptionConfiguration", {}).get("ReplicaKmsKeyID")
            write = objects.present(
                StorageClass=destination.get("StorageClass", version.storage_class),
                ServerSideEncryption=encryption.algorithm or "AES256",
                SSEKMSKeyId=encryption.key and key,
            )
            yield arn, write


def _is_on(holder: Json, name: str) -> bool:
    return bool(holder.get(name, {}).get("Status") == "Enabled")


def _covers(rule: Json, key: str, tags: dict[str, str]) -> bool:
    wanted = conditions_of(rule)
    return key.startswith(wanted["Prefix"]) and all(tags.get(name) == value for name, value in wanted["Tags"])


def replicate(
    account: Account, source: str, target: str, event: Json, write: Callable[[bytes], Json]
) -> None:
    """`write` makes the call on the target, with the content. As on AWS, one that fails is not tried again."""
    buckets = objects.backend_of(account).buckets
    original = source in buckets and objects.version_of(buckets[source], event["key"], event["version"])
    if not original:
        return
    bucket = buckets[target]
    original.replicas[bucket.arn] = "FAILED"
    is_locked = not event["deletes"] and any(object_locks.of(original))
    if not bucket.is_versioned or (is_locked and not bucket.object_lock_enabled):
        raise invalid_request(f"{target} lacks the versioning or the Object Lock for a replica.")
    bucket.original_in_hand = original
    try:
        write(b"" if event["deletes"] else original.value)
    finally:
        bucket.original_in_hand = None
    original.replicas[bucket.arn] = "COMPLETED"
    if not event["deletes"]:
        _take_after(account, bucket.keys[original.name], original)


def _take_after(account: Account, replica: Any, original: Any) -> None:
    replica.is_replica, replica.website_redirect_location = True, original.website_redirect_location
    replica.metadata.update(original.metadata)
    object_tags.replace(account, replica, object_tags.of(account, original))
    checksums.keep(replica, original.checksum_algorithm, original.checksum_value, original.checksum_type)
    vars(replica).update(
        {name: each for name, each in vars(original).items() if name in ("parts", "customer_key")}
    )
    if any(lock := object_locks.of(original)):
        object_locks.apply(lock, replica)


def status_of(version: Any) -> str | None:
    if hasattr(version, "is_replica"):
        return "REPLICA"
    outcomes = getattr(version, "replicas", {}).values()
    return next((each for each in ("FAILED", "PENDING", "COMPLETED") if each in outcomes), None)
