"""Finding an object or one of its versions. moto only stores them: the calls on objects are answered here."""

import re
from datetime import datetime
from types import SimpleNamespace
from typing import Any, cast

from moto.s3.models import FakeDeleteMarker, FakeKey, S3Backend

from cloudenv.aws import access
from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date, as_seconds
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without_none
from cloudenv.aws.services.s3.errors import invalid, no_such_key, no_such_version
from cloudenv.models import Json

patches = Patches()

NULL = "null"  # the version of what is written while versioning is not on
ARCHIVES = ("GLACIER", "DEEP_ARCHIVE")  # the storage classes that cannot be read without a restore
_VERSION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def backend_of(account: Account) -> Any:
    return account.backend(S3Backend, "aws")


def bucket_in(call: Call, name: str | None = None) -> Any:
    """The call's own, unless another is named."""
    name = call.params["Bucket"] if name is None else name
    bucket = backend_of(call.account).buckets.get(name)
    if bucket is None:
        raise AwsError("NoSuchBucket", "The specified bucket does not exist", 404, BucketName=name[:255])
    return bucket


def present(**fields: Any) -> Json:
    return without_none(fields)


def current(bucket: Any, key: str) -> Any:
    """None for a key that is missing or ends in a delete marker."""
    stored = bucket.keys.get(key)
    return stored if isinstance(stored, FakeKey) else None


def could_be_a_version(bucket: Any, version_id: str) -> bool:
    return version_id == NULL or bool(bucket.versioning_status and _VERSION_ID.fullmatch(version_id))


def version_of(bucket: Any, key: str, version_id: str) -> Any:
    """An object, a delete marker or None."""
    if not could_be_a_version(bucket, version_id):
        raise invalid("Invalid version id specified", "versionId", version_id)
    versions = bucket.keys.getlist(key, ())
    charge(len(versions) // 5)
    return next((each for each in versions if each.version_id == version_id), None)


def find(call: Call, bucket: Any, key: str, version_id: str | None, *, reads: bool = False) -> Any:
    """If the call `reads`, a deleted key counts as missing, and only a caller who may list the bucket learns that."""
    stored = bucket.keys.get(key) if version_id is None else version_of(bucket, key, version_id)
    if isinstance(stored, FakeKey):
        return stored
    headers: Json = {"x-amz-delete-marker": "true", "x-amz-version-id": stored.version_id} if stored else {}
    if stored and (version_id or not reads):
        method = call.operation.model.http["method"]
        details = {"Method": method, "ResourceType": "DeleteMarker", "allow": "DELETE", **headers}
        message = "The specified method is not allowed against this resource."
        raise AwsError("MethodNotAllowed", message, 405, **details)
    if reads:
        context = {**access.ordinary_context(call.region, call.account.now), "s3:prefix": key}
        if denied := access.refuse(call.account.inventory, call.caller, "s3:ListBucket", bucket.arn, context):
            raise denied
    if version_id:
        raise no_such_version(key, version_id)
    raise no_such_key(key, **headers)


def named_in(call: Call, *, reads: bool = False) -> tuple[Any, Any]:
    """The call's bucket and object."""
    bucket = bucket_in(call)
    return bucket, find(call, bucket, call.params["Key"], call.params.get("VersionId"), reads=reads)


def new_marker(bucket: Any, key: str) -> FakeDeleteMarker:
    marker = FakeDeleteMarker(cast(FakeKey, SimpleNamespace(name=key)))  # there may be no such key
    if not bucket.is_versioned:
        marker._version_id = NULL
    elif original := original_for(bucket):
        marker._version_id = original.version_id
    return marker


def original_for(bucket: Any) -> Any:
    """The version that the call under way replicates, if it is such a call. A replica has its id and ETag."""
    return getattr(bucket, "original_in_hand", None)


def version_field(bucket: Any, stored: Any) -> Json:
    return {"VersionId": stored.version_id} if bucket.versioning_status else {}


def modified(stored: Any) -> datetime:
    return as_date(int(as_seconds(stored.last_modified)))


@patches.override(S3Backend, "put_object")
def _keep_versions(original: Any, self: Any, bucket_name: str, key_name: str, *args: Any, **kw: Any) -> Any:
    """While versioning is suspended a write replaces only the null version. moto drops them all."""
    bucket = self.get_bucket(bucket_name)
    if bucket.is_versioned or key_name not in bucket.keys:
        return original(self, bucket_name, key_name, *args, **kw)
    versions = bucket.keys.getlist(key_name)
    kept = [each for each in versions if each.version_id != NULL]
    versions[:] = [each for each in versions if each.version_id == NULL]
    stored = original(self, bucket_name, key_name, *args, **kw)
    bucket.keys.getlist(key_name)[:0] = kept
    self.tagger.delete_all_tags_for_resource(stored.arn)
    return stored
