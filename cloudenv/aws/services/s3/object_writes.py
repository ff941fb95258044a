"""Putting and copying objects."""

from typing import Any, NamedTuple

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import (
    acls,
    checksums,
    conditions,
    object_encryption,
    object_headers,
    object_locks,
    object_tags,
    objects,
    restores,
)
from cloudenv.aws.services.s3.errors import invalid, invalid_request, unsupported_header
from cloudenv.models import Json

hooks = Hooks()

_LONGEST_KEY = 1024
_STORAGE_CLASSES = (
    "STANDARD", "REDUCED_REDUNDANCY", "STANDARD_IA", "ONEZONE_IA", "INTELLIGENT_TIERING", "GLACIER_IR", "GLACIER",
    "DEEP_ARCHIVE",
)  # fmt: skip
# A copy onto itself must give one of these.
_CHANGES = {
    "StorageClass",
    "WebsiteRedirectLocation",
    "ServerSideEncryption",
    "SSECustomerKey",
    "ChecksumAlgorithm",
}


class ObjectSettings(NamedTuple):
    """All that a write says of its object, besides the content."""

    storage_class: str
    headers: dict[str, str]
    redirect: str | None
    tags: dict[str, str]
    acl: Any
    encryption: object_encryption.Encryption
    lock: object_locks.Lock


@hooks.before("s3", "PutObject", "CopyObject", "CreateMultipartUpload")
def _check_upload(call: Call) -> None:
    if len(call.params["Key"].encode()) > _LONGEST_KEY:
        raise AwsError("KeyTooLongError", "Your key is too long")
    algorithm = call.params.get("ServerSideEncryption", "")
    if call.params.get("SSEKMSKeyId") and not algorithm.startswith("aws:kms"):
        raise invalid("A KMS key is only applicable when the server-side encryption is aws:kms.")


def settings_in(call: Call, bucket: Any) -> ObjectSettings:
    params = call.params
    storage_class, redirect = params.get("StorageClass", "STANDARD"), params.get("WebsiteRedirectLocation")
    if storage_class not in _STORAGE_CLASSES:
        message = "The storage class you specified is not valid"
        raise AwsError("InvalidStorageClass", message, StorageClassRequested=storage_class)
    if redirect and not redirect.startswith(("/", "http://", "https://")):
        raise AwsError("InvalidRedirectLocation", "A redirect must start with /, http:// or https://.")
    return ObjectSettings(
        storage_class,
        object_headers.given_in(params),
        redirect,
        object_tags.in_header(params),
        acls.of_an_upload(params),
        object_encryption.chosen(params, bucket),
        object_locks.requested(call, bucket),
    )


def write(call: Call, bucket: Any, body: bytes, settings: ObjectSettings, etag: str | None = None) -> Any:
    stored = objects.backend_of(call.account).put_object(
        bucket.name, call.params["Key"], body, settings.storage_class, etag, disable_notification=True
    )
    if original := objects.original_for(bucket):
        stored._version_id, stored._etag = original.version_id, original.etag.strip('"')
    stored.metadata.update(settings.headers)
    stored.website_redirect_location = settings.redirect
    if settings.acl:
        stored.set_acl(settings.acl)
    object_tags.replace(call.account, stored, settings.tags)
    object_encryption.apply(settings.encryption, stored)
    object_locks.apply(object_locks.with_default(settings.lock, bucket, call.account.now), stored)
    return stored


def receipt(call: Call, bucket: Any, stored: Any) -> Json:
    return {
        "ETag": stored.etag,
        **checksums.fields(stored),
        **object_encryption.fields(call, bucket, object_encryption.of(stored)),
        **({} if stored.version_id == objects.NULL else {"VersionId": stored.version_id}),
    }


@hooks.instead("s3", "PutObject")
def _put(call: Call) -> Json:
    params, bucket = call.params, objects.bucket_in(call)
    if "WriteOffsetBytes" in params:
        raise unsupported_header("x-amz-write-offset-bytes")
    settings, algorithm = settings_in(call, bucket), checksums.algorithm_in(params) or checksums.DEFAULT
    conditions.check_write(params, bucket)
    checksum = checksums.verified(params, algorithm)
    stored = write(call, bucket, params.get("Body", b""), settings)
    checksums.keep(stored, algorithm, checksum)
    return receipt(call, bucket, stored)


def source_of(call: Call) -> Any:
    """The object that a copy reads."""
    path, _, version_id = call.params["CopySource"].partition("?versionId=")
    name, _, key = path.lstrip("/").partition("/")
    if not key:
        raise invalid("Invalid copy source object key", "x-amz-copy-source", "x-amz-copy-source")
    bucket = objects.bucket_in(call, name)
    try:
        source = objects.find(call, bucket, key, version_id or None, reads=True)
    except AwsError as error:
        if error.code != "MethodNotAllowed":
            raise
        raise invalid_request("A delete marker cannot be copied.") from None
    object_encryption.check_reader(call.params, source, "CopySource")
    if version_id:
        object_encryption.require_key(call, bucket, key, object_encryption.of(source), "s3:GetObject")
    restores.require_readable(source, call.account.now)
    conditions.check_source(call, source)
    return source


def source_field(source: Any) -> Json:
    return {} if source.version_id == objects.NULL else {"CopySourceVersionId": source.version_id}


@hooks.instead("s3", "CopyObject")
def _copy(call: Call) -> Json:
    params, bucket = call.params, objects.bucket_in(call)
    settings, source = settings_in(call, bucket), source_of(call)
    conditions.check_write(params, bucket)
    if params.get("MetadataDirective", "").upper() != "REPLACE":
        _require_a_change(params, bucket, source, settings)
        settings = settings._replace(headers=dict(source.metadata))
    if params.get("TaggingDirective", "").upper() != "REPLACE":
        settings = settings._replace(tags=object_tags.of(call.account, source))
    body, algorithm = source.value, checksums.algorithm_in(params) or checksums.kind_of(source)[0]
    is_known = (source.checksum_algorithm, source.checksum_type) == (algorithm, checksums.WHOLE)
    stored = write(call, bucket, body, settings)
    checksums.keep(
        stored, algorithm, source.checksum_value if is_known else checksums.compute(algorithm, body)
    )
    result = {"ETag": stored.etag, "LastModified": objects.modified(stored), **checksums.fields(stored)}
    return {
        "CopyObjectResult": result,
        **source_field(source),
        **objects.version_field(bucket, stored),
        **object_encryption.fields(call, bucket, settings.encryption),
    }


def _require_a_change(params: Json, bucket: Any, source: Any, settings: ObjectSettings) -> None:
    if source is bucket.keys.get(params["Key"]) and not (
        params.keys() & _CHANGES
        or "?versionId=" in params["CopySource"]
        or bucket.encryption
        or settings.encryption != object_encryption.of(source)
    ):
        message = (
            "This copy request is illegal because it is trying to copy an object to itself without changing "
            "the object's metadata, storage class, website redirect location or encryption attributes."
        )
        raise invalid_request(message)
