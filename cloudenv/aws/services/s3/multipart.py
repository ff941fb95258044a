"""Uploads in parts."""

import re
from itertools import pairwise
from typing import Any
from urllib.parse import quote

from moto.s3.models import OWNER, FakeMultipart

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.s3 import checksums, conditions, object_encryption, object_writes, objects
from cloudenv.aws.services.s3.checksums import COMPOSITE, WHOLE
from cloudenv.aws.services.s3.errors import invalid, invalid_request, malformed, unsupported_header
from cloudenv.models import Json

hooks = Hooks()

_MOST_PARTS = 10_000
_PAGE = 1000
_SMALLEST_PART = 5 * 2**20
_COPY_RANGE = re.compile(r"bytes=([0-9]{1,30})-([0-9]{1,30})")


def parts_of(stored: Any) -> list[Json]:
    """Of a finished object, as GetObjectAttributes lists them."""
    return getattr(stored, "parts", [])


def number_in(params: Json) -> int:
    number: int = params["PartNumber"]
    if not 1 <= number <= _MOST_PARTS:
        raise invalid(f"A part's number is from 1 to {_MOST_PARTS}.", "partNumber", str(number))
    return number


def page_of(parts: list[Json], params: Json) -> Json:
    marker, most = params.get("PartNumberMarker", 0), min(params.get("MaxParts", _PAGE), _PAGE)
    if marker < 0 or most < 0:
        raise invalid("This cannot be negative.", "max-parts" if most < 0 else "part-number-marker")
    rest = [each for each in parts if each["PartNumber"] > marker]
    page = [dict(each) for each in rest[:most]]
    return objects.present(
        PartNumberMarker=marker,
        NextPartNumberMarker=page[-1]["PartNumber"] if page else 0,
        MaxParts=most,
        IsTruncated=len(rest) > most,
        Parts=page or None,
    )


def summary(upload: Any) -> Json:
    return {
        "UploadId": upload.id,
        "Key": upload.key_name,
        "StorageClass": upload.settings.storage_class,
        "Owner": {"ID": OWNER},
        "Initiator": dict(upload.initiator),
        **_checksum_fields(upload),
    }


def _checksum_fields(upload: Any) -> Json:
    return objects.present(ChecksumAlgorithm=upload.algorithm, ChecksumType=upload.checksum_type)


def _upload(call: Call) -> tuple[Any, Any]:
    bucket, id = objects.bucket_in(call), call.params["UploadId"]
    upload = bucket.multiparts.get(id)
    if upload is None or upload.key_name != call.params["Key"]:
        message = "The specified upload does not exist. It may have been aborted or completed."
        raise AwsError("NoSuchUpload", message, 404, UploadId=id)
    return bucket, upload


def _stamp(bucket: Any, key: str) -> object:
    """Changes whenever the key is written or deleted."""
    stored = objects.current(bucket, key)
    return stored and (stored.version_id, stored.etag, stored.last_modified)


@hooks.instead("s3", "CreateMultipartUpload")
def _create(call: Call) -> Json:
    bucket, key, caller = objects.bucket_in(call), call.params["Key"], call.caller
    settings = object_writes.settings_in(call, bucket)
    upload: Any = FakeMultipart(key, {}, ACCOUNT_ID, bucket.region_name)
    upload.algorithm, upload.checksum_type = _checksum_asked_for(call.params)
    upload.settings, upload.replaces = settings, _stamp(bucket, key)
    upload.initiated = as_date(int(call.account.now))
    upload.initiator = {"ID": OWNER if caller.kind == "root" else caller.arn, "DisplayName": caller.name}
    bucket.multiparts[upload.id] = upload
    encryption = object_encryption.fields(call, bucket, settings.encryption)
    return {
        "Bucket": bucket.name,
        "Key": key,
        "UploadId": upload.id,
        **encryption,
        **_checksum_fields(upload),
    }


def _checksum_asked_for(params: Json) -> tuple[str | None, str | None]:
    """Only a CRC can be of the whole object, and CRC64NVME cannot be composite."""
    algorithm, kind = checksums.algorithm_in(params), params.get("ChecksumType", "").upper()
    if not algorithm:
        if kind:
            raise invalid_request("A ChecksumType needs a ChecksumAlgorithm.")
        return None, None
    checksums.compute(algorithm, b"")  # refuses one that is not supported
    kinds = [COMPOSITE] * (algorithm != "CRC64NVME") + [WHOLE] * algorithm.startswith("CRC")
    if kind and kind not in kinds:
        message = f"The {kind} checksum type cannot be used with the {algorithm.lower()} checksum algorithm."
        raise invalid_request(message)
    return algorithm, kind or kinds[0]


def _require_kms_key(call: Call, bucket: Any, upload: Any) -> None:
    """S3 decrypts the upload's data key for each part, and again to join them."""
    encryption = upload.settings.encryption
    object_encryption.require_key(call, bucket, upload.key_name, encryption, "s3:PutObject", "s3:GetObject")


def _add_part(call: Call, bucket: Any, upload: Any, body: bytes) -> Any:
    if object_encryption.customer_key_in(call.params) != upload.settings.encryption.customer_key:
        raise invalid_request("A part takes the customer's key that its upload began with, if any.")
    _require_kms_key(call, bucket, upload)
    part = upload.set_part(number_in(call.params), body)
    object_encryption.apply(upload.settings.encryption, part)
    return part


@hooks.instead("s3", "UploadPart")
def _upload_part(call: Call) -> Json:
    bucket, upload = _upload(call)
    algorithm = checksums.algorithm_in(call.params) or upload.algorithm
    if upload.algorithm and algorithm != upload.algorithm:
        message = f"The upload was created with {upload.algorithm} checksums, and this part has {algorithm}."
        raise invalid_request(message)
    checksum = checksums.verified(call.params, algorithm or "CRC32")
    part = _add_part(call, bucket, upload, call.params.get("Body", b""))
    part.checksum_value = checksum
    encryption = object_encryption.fields(call, bucket, upload.settings.encryption)
    return {"ETag": part.etag, **({f"Checksum{algorithm}": checksum} if algorithm else {}), **encryption}


@hooks.instead("s3", "UploadPartCopy")
def _copy_part(call: Call) -> Json:
    bucket, upload = _upload(call)
    source = object_writes.source_of(call)
    body = source.value[_copied_range(call.params.get("CopySourceRange"), source.size)]
    part = _add_part(call, bucket, upload, body)
    part.checksum_value = upload.algorithm and checksums.compute(upload.algorithm, body)
    result = {"ETag": part.etag, "LastModified": objects.modified(part), **_checksum_of(upload, part)}
    encryption = object_encryption.fields(call, bucket, upload.settings.encryption)
    return {"CopyPartResult": result, **object_writes.source_field(source), **encryption}


def _copied_range(text: str | None, size: int) -> slice:
    if text is None:
        return slice(size)
    found = _COPY_RANGE.fullmatch(text)
    first, last = map(int, found.groups()) if found else (0, -1)
    if size <= first <= last:
        raise invalid_request("The range starts after the source's end.")
    if not first <= last < size:
        message = f"The range must be bytes=first-last, within the source's {size} bytes."
        raise invalid(message, "x-amz-copy-source-range", text)
    return slice(first, last + 1)


def _checksum_of(upload: Any, part: Any) -> Json:
    return {f"Checksum{upload.algorithm}": part.checksum_value} if upload.algorithm else {}


def _listed(upload: Any, part: Any) -> Json:
    return {"PartNumber": part.name, "Size": part.size, **_checksum_of(upload, part)}


@hooks.instead("s3", "ListParts")
def _list_parts(call: Call) -> Json:
    bucket, upload = _upload(call)
    parts = [
        {**_listed(upload, part), "LastModified": objects.modified(part), "ETag": part.etag}
        for _, part in sorted(upload.parts.items())
    ]
    return {"Bucket": bucket.name, **summary(upload), **page_of(parts, call.params)}


@hooks.instead("s3", "AbortMultipartUpload")
def _abort(call: Call) -> None:
    if "IfMatchInitiatedTime" in call.params:
        raise unsupported_header("x-amz-if-match-initiated-time")
    bucket, upload = _upload(call)
    del bucket.multiparts[upload.id]


@hooks.instead("s3", "CompleteMultipartUpload")
def _complete(call: Call) -> Json:
    """Asking again gives the same answer, for as long as the object is there."""
    bucket, key = objects.bucket_in(call), call.params["Key"]
    stored = objects.current(bucket, key)
    if getattr(stored, "upload_id", None) != call.params["UploadId"]:
        stored = _join(call, *_upload(call))
    members = call.operation.model.output_shape.members
    receipt = {
        name: value for name, value in object_writes.receipt(call, bucket, stored).items() if name in members
    }
    location = f"https://{bucket.name}.s3.{bucket.region_name}.amazonaws.com/{quote(key, safe='')}"
    return {"Location": location, "Bucket": bucket.name, "Key": key, **receipt}


def _join(call: Call, bucket: Any, upload: Any) -> Any:
    params = call.params
    _require_kms_key(call, bucket, upload)
    _check_conditions(params, bucket, upload)
    if "ChecksumType" in params and params["ChecksumType"].upper() != upload.checksum_type:
        raise invalid_request("The ChecksumType is not the one that the upload was created with.")
    parts = _chosen_parts(params, upload)
    body = b"".join(each.value for each in parts)
    if params.get("MpuObjectSize", len(body)) != len(body):
        raise invalid_request(f"MpuObjectSize is not the {len(body)} bytes that the parts come to.")
    checksum = _joined_checksum(params, upload, parts, body)
    digests = b"".join(bytes.fromhex(each.etag.strip('"')) for each in parts)
    etag = f"{checksums.decoded(checksums.compute('MD5', digests)).hex()}-{len(parts)}"
    stored = object_writes.write(call, bucket, body, upload.settings, etag)
    checksums.keep(stored, upload.algorithm or checksums.DEFAULT, checksum, upload.checksum_type or WHOLE)
    stored.upload_id, stored.parts = upload.id, [_listed(upload, each) for each in parts]
    del bucket.multiparts[upload.id]
    return stored


def _check_conditions(params: Json, bucket: Any, upload: Any) -> None:
    """A condition must have held since the upload began."""
    conditions.check_write(params, bucket)
    for name, header in (("IfMatch", "If-Match"), ("IfNoneMatch", "If-None-Match")):
        if params.get(name) and upload.replaces != _stamp(bucket, upload.key_name):
            message = "The key was written or deleted during the upload."
            raise AwsError("ConditionalRequestConflict", message, 409, Condition=header, Key=upload.key_name)


def _chosen_parts(params: Json, upload: Any) -> list[Any]:
    given = params.get("MultipartUpload", {}).get("Parts")
    if not given:
        raise invalid_request("You must specify at least one part")
    if not all("PartNumber" in each and "ETag" in each for each in given):
        raise malformed("Each part needs its PartNumber and its ETag.")
    if any(one["PartNumber"] >= other["PartNumber"] for one, other in pairwise(given)):
        raise AwsError("InvalidPartOrder", "The parts must be in ascending order.", UploadId=upload.id)
    parts = [_named_part(upload, each) for each in given]
    for part in parts[:-1]:
        if part.size < _SMALLEST_PART:
            raise AwsError(
                "EntityTooSmall",
                "Every part but the last must be at least 5 MiB.",
                ETag=part.etag.strip('"'),
                PartNumber=str(part.name),
                ProposedSize=str(part.size),
                MinSizeAllowed=str(_SMALLEST_PART),
            )
    return parts


def _named_part(upload: Any, given: Json) -> Any:
    number, etag, claimed = given["PartNumber"], given["ETag"].strip('"'), checksums.given_in(given)
    part = upload.parts.get(number)
    if upload.algorithm and (others := sorted(claimed.keys() - {upload.algorithm})):
        raise checksums.mismatch(others[0])
    if (
        part is None
        or part.etag.strip('"') != etag
        or claimed not in ({}, {upload.algorithm: part.checksum_value})
    ):
        message = "A part was not uploaded, or has another ETag or checksum."
        raise AwsError("InvalidPart", message, UploadId=upload.id, PartNumber=str(number), ETag=etag)
    if upload.checksum_type == COMPOSITE and not claimed:
        raise invalid_request(f"The request lacks the {upload.algorithm} checksum of part {number}.")
    return part


def _joined_checksum(params: Json, upload: Any, parts: list[Any], body: bytes) -> str:
    algorithm, is_composite = upload.algorithm or checksums.DEFAULT, upload.checksum_type == COMPOSITE
    summed = b"".join(checksums.decoded(each.checksum_value) for each in parts) if is_composite else body
    value = checksums.compute(algorithm, summed)
    claimed = {name: text.partition("-")[0] for name, text in checksums.given_in(params).items()}
    # AWS takes a checksum that comes without its type for a composite one.
    is_misread = not is_composite and "ChecksumType" not in params and algorithm != checksums.DEFAULT
    if upload.algorithm and claimed and (is_misread or claimed != {algorithm: value}):
        raise checksums.mismatch(algorithm)
    return f"{value}-{len(parts)}" if is_composite else value
