"""Listing a bucket's objects, versions and uploads, a page at a time."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import quote

from moto.s3.models import OWNER, FakeKey

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import checksums, multipart, objects, restores
from cloudenv.aws.services.s3.errors import invalid
from cloudenv.models import Json

hooks = Hooks()

_PAGE = 1000
_TOKEN = b"after:"
_HOLD_KEYS = {
    "Key",
    "Prefix",
    "Delimiter",
    "StartAfter",
    "Marker",
    "NextMarker",
    "KeyMarker",
    "NextKeyMarker",
}


class _Listed(NamedTuple):
    name: str
    item: Any  # None for a common prefix


class _Page(NamedTuple):
    entries: list[_Listed]
    is_truncated: bool
    fields: Json  # those that every listing has

    @property
    def items(self) -> list[Any]:
        return [each.item for each in self.entries if each.item]


def _page(
    params: Json, limit: str, names: Iterable[str], marker: str, at: Callable[[str], list[Any]]
) -> _Page:
    """`at` gives what is still to be listed under a key, which may be the marker itself."""
    prefix, delimiter, most = params.get("Prefix", ""), params.get("Delimiter", ""), params.get(limit, _PAGE)
    if most < 0:
        raise invalid(f"{limit} cannot be negative.", limit.replace("Max", "max-").lower(), str(most))
    names = list(names)
    charge(len(names) // 2)

    def entries() -> Iterator[_Listed]:
        passed = marker
        for name in sorted(each for each in names if each >= marker and each.startswith(prefix)):
            end = name.find(delimiter, len(prefix)) if delimiter else -1
            if end < 0:
                yield from (_Listed(name, each) for each in at(name))
            elif (common := name[: end + len(delimiter)]) > passed and at(name):
                passed = common
                yield _Listed(common, None)

    size = min(most, _PAGE)
    found = list(islice(entries(), size + 1))
    charge(20 * len(found))
    is_truncated = len(found) > size > 0
    common = [{"Prefix": each.name} for each in found[:size] if not each.item]
    fields = {"IsTruncated": is_truncated, limit: most, "Delimiter": delimiter or None}
    return _Page(found[:size], is_truncated, fields | {"CommonPrefixes": common or None})


def _answer(call: Call, page: _Page, **fields: Any) -> Json:
    """boto3 asks for encoded keys and decodes them, unless its caller asked for them."""
    usual = {"Name": call.params["Bucket"], "Prefix": call.params.get("Prefix", ""), "EncodingType": "url"}
    result = objects.present(**(usual | page.fields | fields))
    return _encoded(result) if "EncodingType" in call.params else result


def _encoded(fields: Json) -> Json:
    for name, value in fields.items():
        if name in _HOLD_KEYS:
            fields[name] = quote(value)
        elif isinstance(value, list) and isinstance(value[0], dict):
            fields[name] = [_encoded(each) for each in value]
    return fields


def _described(call: Call, stored: Any, *, owner: bool = True) -> Json:
    found = {"Key": stored.name, "LastModified": objects.modified(stored)}
    if isinstance(stored, FakeKey):
        algorithm, kind = checksums.kind_of(stored)
        found |= {"ETag": stored.etag, "ChecksumAlgorithm": [algorithm], "ChecksumType": kind}
        found |= {"Size": stored.size, "StorageClass": stored.storage_class}
        if call.params.get("OptionalObjectAttributes") and (
            status := restores.status(stored, call.account.now)
        ):
            found["RestoreStatus"] = status
    return found | {"Owner": {"ID": OWNER}} if owner else found


def _objects_after(call: Call, marker: str) -> _Page:
    bucket = objects.bucket_in(call)

    def at(name: str) -> list[Any]:
        return [stored] if name != marker and (stored := objects.current(bucket, name)) else []

    return _page(call.params, "MaxKeys", bucket.keys, marker, at)


@hooks.instead("s3", "ListObjects")
def _list(call: Call) -> Json:
    marker = call.params.get("Marker", "")
    page = _objects_after(call, marker)
    following = page.entries[-1].name if page.is_truncated and call.params.get("Delimiter") else None
    contents = [_described(call, each) for each in page.items]
    return _answer(call, page, Marker=marker, NextMarker=following, Contents=contents or None)


@hooks.instead("s3", "ListObjectsV2")
def _list_by_token(call: Call) -> Json:
    token, start = call.params.get("ContinuationToken"), call.params.get("StartAfter")
    if token is not None and not checksums.decoded(token).startswith(_TOKEN):
        raise invalid("The continuation token provided is incorrect", "continuation-token")
    marker = checksums.decoded(token).removeprefix(_TOKEN).decode(errors="replace") if token else start
    page = _objects_after(call, marker or "")
    following = b64encode(_TOKEN + page.entries[-1].name.encode()).decode() if page.is_truncated else None
    contents = [_described(call, each, owner=call.params.get("FetchOwner", False)) for each in page.items]
    return _answer(
        call,
        page,
        Contents=contents or None,
        KeyCount=len(page.entries),
        ContinuationToken=token,
        NextContinuationToken=following,
        StartAfter=None if token else start or None,
    )


@hooks.instead("s3", "ListObjectVersions")
def _list_versions(call: Call) -> Json:
    bucket = objects.bucket_in(call)
    marker, after = call.params.get("KeyMarker", ""), call.params.get("VersionIdMarker", "")
    if after and not (marker and objects.could_be_a_version(bucket, after)):
        raise invalid("This must be a version's id, and needs a KeyMarker.", "version-id-marker", after)

    def at(name: str) -> list[Any]:
        versions: list[Any] = bucket.keys.getlist(name)[::-1]
        if name != marker:
            return versions
        ids = [each.version_id for each in versions]
        # A caller who deletes each page leaves no trace of the marker, and none of what came before it.
        return versions[ids.index(after) + 1 if after in ids else 0 :] if after else []

    page = _page(call.params, "MaxKeys", bucket.keys, marker, at)
    lists: Json = {}
    for each in page.items:
        entry = {"VersionId": each.version_id, "IsLatest": each is bucket.keys[each.name]}
        kind = "Versions" if isinstance(each, FakeKey) else "DeleteMarkers"
        lists.setdefault(kind, []).append(_described(call, each) | entry)
    if page.is_truncated:
        name, last = page.entries[-1]
        lists |= {"NextKeyMarker": name, "NextVersionIdMarker": last and last.version_id}
    return _answer(call, page, KeyMarker=marker, VersionIdMarker=after, **lists)


@hooks.instead("s3", "ListMultipartUploads")
def _list_uploads(call: Call) -> Json:
    bucket, marker = objects.bucket_in(call), call.params.get("KeyMarker", "")
    after = call.params.get("UploadIdMarker", "") if marker else ""
    by_key: dict[str, list[Any]] = {}
    for upload in bucket.multiparts.values():
        by_key.setdefault(upload.key_name, []).append(upload)
    at_marker = by_key.get(marker, [])
    if passed := bucket.multiparts.get(after):
        if passed not in at_marker:
            raise invalid("Invalid uploadId marker", "upload-id-marker", after)
        del at_marker[: at_marker.index(passed) + 1]
    elif not after:
        at_marker.clear()
    page = _page(call.params, "MaxUploads", by_key, marker, by_key.__getitem__)
    last = page.entries[-1].item if page.entries else None
    return _answer(
        call,
        page,
        Name=None,
        Bucket=bucket.name,
        Prefix=call.params.get("Prefix"),
        EncodingType=call.params.get("EncodingType"),
        KeyMarker=marker,
        UploadIdMarker=after,
        NextKeyMarker=last.key_name if last else "",
        NextUploadIdMarker=last.id if last else "",
        Uploads=[multipart.summary(each) | {"Initiated": each.initiated} for each in page.items] or None,
    )
