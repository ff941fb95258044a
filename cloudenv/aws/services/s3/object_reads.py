"""Reading an object, a range or a part of it, or its attributes."""

import re
from http import HTTPStatus
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import (
    checksums,
    conditions,
    multipart,
    object_encryption,
    object_headers,
    object_locks,
    object_tags,
    objects,
    replication,
    restores,
)
from cloudenv.aws.services.s3.errors import invalid_request
from cloudenv.models import Json

hooks = Hooks()

_RANGE = re.compile(r"bytes=([0-9]{0,30})-([0-9]{0,30})")


def _opened(call: Call, *, content: bool) -> tuple[Any, Any]:
    bucket, stored = objects.named_in(call, reads=True)
    object_encryption.check_reader(call.params, stored)
    if content:
        restores.require_readable(stored, call.account.now)
        if "VersionId" in call.params:
            object_encryption.require_key(
                call, bucket, stored.name, object_encryption.of(stored), "s3:GetObject"
            )
    return bucket, stored


@hooks.instead("s3", "GetObject")
def _get(call: Call) -> Json:
    bucket, stored = _opened(call, content=True)
    result, span = _described(call, bucket, stored)
    charge(stored.size // 2000)
    return {"Body": stored.value[span.start : span.stop], **result}


@hooks.instead("s3", "HeadObject")
def _head(call: Call) -> Json:
    """The answer to a HEAD has no body, so an error has no code but its status."""
    try:
        return _described(call, *_opened(call, content=False))[0]
    except AwsError as error:
        if error.code in ("AccessDenied", "LimitExceeded"):
            raise
        headers = {name: value for name, value in error.details.items() if name.islower()}
        raise AwsError(str(error.status), HTTPStatus(error.status).phrase, error.status, **headers) from None


@hooks.before("s3", "SelectObjectContent")
def _open_for_a_query(call: Call) -> None:
    _opened(call, content=True)


def _described(call: Call, bucket: Any, stored: Any) -> tuple[Json, range]:
    params, lock = call.params, object_locks.of(stored)
    conditions.check_read(call, stored)
    asked = _part(params, stored) if "PartNumber" in params else _range(params.get("Range", ""), stored.size)
    span = range(stored.size) if asked is None else asked
    parts = multipart.parts_of(stored) if "PartNumber" in params else []
    result = objects.present(
        AcceptRanges="bytes",
        LastModified=objects.modified(stored),
        ContentLength=len(span),
        ContentRange=f"bytes {span.start}-{span.stop - 1}/{stored.size}" if asked else None,
        PartsCount=len(parts) or None,
        ETag=stored.etag,
        **objects.version_field(bucket, stored),
        **object_headers.fields(stored, params),
        **object_encryption.fields(call, bucket, object_encryption.of(stored)),
        WebsiteRedirectLocation=stored.website_redirect_location,
        StorageClass=None if stored.storage_class == "STANDARD" else stored.storage_class,
        Restore=restores.header(stored, call.account.now),
        ReplicationStatus=replication.status_of(stored),
        TagCount=len(object_tags.of(call.account, stored)) or None,
        ObjectLockMode=lock.mode,
        ObjectLockRetainUntilDate=lock.until,
        ObjectLockLegalHoldStatus=lock.legal_hold,
    )
    if "ChecksumMode" in params and parts and stored.checksum_type == checksums.COMPOSITE:
        name = f"Checksum{stored.checksum_algorithm}"
        result |= {name: parts[params["PartNumber"] - 1][name], "ChecksumType": checksums.COMPOSITE}
    elif "ChecksumMode" in params and len(span) == stored.size:
        result |= checksums.fields(stored)
    return result, span


def _range(text: str, size: int) -> range | None:
    """One that makes no sense is ignored, as are several at once."""
    found = _RANGE.fullmatch(text)
    first, last = found.groups() if found else ("", "")
    if not (first or last) or (first and last and int(first) > int(last)):
        return None
    whole = range(size)
    span = whole[int(first) : int(last or size) + 1] if first else whole[max(0, size - int(last)) :]
    if not span:
        message = "The requested range is not satisfiable"
        raise AwsError("InvalidRange", message, 416, ActualObjectSize=str(size), RangeRequested=text)
    return span


def _part(params: Json, stored: Any) -> range:
    if "Range" in params:
        raise invalid_request("A read takes a Range or a PartNumber, and not both.")
    number = multipart.number_in(params)
    sizes = [each["Size"] for each in multipart.parts_of(stored)] or [stored.size]
    if number > len(sizes):
        details: Json = {"PartNumberRequested": str(number), "ActualPartCount": str(len(sizes))}
        raise AwsError("InvalidPartNumber", "The requested partnumber is not satisfiable", 416, **details)
    return range(sum(sizes[: number - 1]), sum(sizes[:number]))


@hooks.instead("s3", "GetObjectAttributes")
def _attributes(call: Call) -> Json:
    bucket, stored = _opened(call, content=False)
    found = {
        "ETag": stored.etag.strip('"'),
        "Checksum": {name: value.partition("-")[0] for name, value in checksums.fields(stored).items()},
        "StorageClass": stored.storage_class,
        "ObjectSize": stored.size,
    }
    if parts := multipart.parts_of(stored):
        page = multipart.page_of(parts, call.params) if stored.checksum_type == checksums.COMPOSITE else {}
        found["ObjectParts"] = {"TotalPartsCount": len(parts), **page}
    wanted = {name: value for name, value in found.items() if name in call.params["ObjectAttributes"]}
    return {"LastModified": objects.modified(stored), **objects.version_field(bucket, stored), **wanted}
