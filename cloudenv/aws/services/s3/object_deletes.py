"""Deleting objects and versions, and the markers that stand for a deleted key."""

from typing import Any

from moto.s3.models import FakeKey, S3Backend

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import conditions, object_locks, object_tags, objects
from cloudenv.aws.services.s3.errors import invalid, malformed, unsupported_header
from cloudenv.models import Json

hooks = Hooks()

_MOST_KEYS = 1000
_ONLY_IN_DIRECTORY_BUCKETS = {
    "LastModifiedTime": "x-amz-if-match-last-modified-time",
    "Size": "x-amz-if-match-size",
}


def _bucket(call: Call) -> Any:
    bucket = objects.bucket_in(call)
    if "BypassGovernanceRetention" in call.params and not bucket.object_lock_enabled:
        message = "Only a bucket with Object Lock has a retention to bypass."
        raise invalid(message, "x-amz-bypass-governance-retention")
    return bucket


@hooks.instead("s3", "DeleteObject")
def _delete_one(call: Call) -> Json:
    target = {name.removeprefix("IfMatch") or "ETag": value for name, value in call.params.items()}
    marker = _delete(call, _bucket(call), target)
    return objects.present(DeleteMarker=marker and True, VersionId=marker or target.get("VersionId"))


@hooks.instead("s3", "DeleteObjects")
def _delete_many(call: Call) -> Json:
    bucket, request = _bucket(call), call.params["Delete"]
    if not 0 < len(request["Objects"]) <= _MOST_KEYS:
        raise malformed(f"A request takes from 1 to {_MOST_KEYS} keys.")
    deleted, errors = [], []
    for target in request["Objects"]:
        charge(30)
        named = objects.present(Key=target["Key"], VersionId=target.get("VersionId"))
        try:
            if not objects.could_be_a_version(bucket, named.get("VersionId", objects.NULL)):
                raise AwsError("NoSuchVersion", "The specified version does not exist.")
            marker = _delete(call, bucket, target)
            deleted.append(
                named | objects.present(DeleteMarker=marker and True, DeleteMarkerVersionId=marker)
            )
        except AwsError as error:
            errors.append(named | {"Code": error.code, "Message": error.message})
    if any("VersionId" in each for each in deleted):  # an older version's key or ACL may now be the object's
        call.account.mark_changed(S3Backend, "aws")
    return objects.present(Deleted=None if request.get("Quiet") else deleted or None, Errors=errors or None)


def _delete(call: Call, bucket: Any, target: Json) -> str | None:
    """Returns the id of the delete marker that it made or removed."""
    key, version_id = target["Key"], target.get("VersionId")
    for name, header in _ONLY_IN_DIRECTORY_BUCKETS.items():
        if name in target:
            raise unsupported_header(header)
    if "ETag" in target:
        conditions.require_match(objects.current(bucket, key), key, target["ETag"])
    if version_id is None and bucket.versioning_status:
        return _mark_deleted(call, bucket, key)
    stored = objects.version_of(bucket, key, objects.NULL if version_id is None else version_id)
    if stored is None:
        return None
    _remove(call, bucket, stored)
    return None if isinstance(stored, FakeKey) else version_id


def _mark_deleted(call: Call, bucket: Any, key: str) -> str:
    if not bucket.is_versioned and (replaced := objects.version_of(bucket, key, objects.NULL)):
        _remove(call, bucket, replaced)
    bucket.keys[key] = marker = objects.new_marker(bucket, key)
    return str(marker.version_id)


def _remove(call: Call, bucket: Any, stored: Any) -> None:
    if isinstance(stored, FakeKey):
        if stored.is_locked(call.params.get("BypassGovernanceRetention", False)):
            raise object_locks.protected()
        object_tags.replace(call.account, stored, {})
        stored.dispose()
    versions = bucket.keys.getlist(stored.name)
    versions.remove(stored)
    if not versions:
        del bucket.keys[stored.name]
