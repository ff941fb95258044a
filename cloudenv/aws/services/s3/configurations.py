"""Settings that are put, read back and deleted whole: those of which a bucket has one, and those that have ids."""

from copy import deepcopy
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3.documents import check_filter, documents_of, page_after, with_ids
from cloudenv.aws.services.s3.errors import malformed
from cloudenv.aws.services.s3.objects import bucket_in
from cloudenv.models import Json

hooks = Hooks()

# Each with the error for a bucket that has none.
_SINGLE = {
    "Cors": "NoSuchCORSConfiguration",
    "Replication": "ReplicationConfigurationNotFoundError",
    "Website": "NoSuchWebsiteConfiguration",
}
_WITH_IDS = ("Analytics", "IntelligentTiering", "Inventory", "Metrics")
_MOST_WITH_IDS, _PAGE = 1000, 100
_DAYS_BEFORE_TIER = {"ARCHIVE_ACCESS": range(90, 731), "DEEP_ARCHIVE_ACCESS": range(180, 731)}


def _kind(call: Call) -> str:
    return next(each for each in (*_SINGLE, *_WITH_IDS) if each in call.operation.name)


def _body(call: Call) -> Json:
    body: Json = call.params[call.operation.model.input_shape.serialization["payload"]]
    return body


@hooks.instead("s3", *(f"PutBucket{kind}" for kind in _SINGLE))
def _put(call: Call) -> None:
    document = deepcopy(_body(call))
    if "Rules" in document:
        document["Rules"] = with_ids(document["Rules"])
    documents_of(bucket_in(call))[_kind(call)] = document


@hooks.instead("s3", *(f"GetBucket{kind}" for kind in _SINGLE))
def _get(call: Call) -> Json:
    bucket, kind = bucket_in(call), _kind(call)
    if (document := deepcopy(documents_of(bucket).get(kind))) is None:
        message = f"The {kind.upper() if kind == 'Cors' else kind.lower()} configuration does not exist"
        raise AwsError(_SINGLE[kind], message, 404, BucketName=bucket.name)
    wrapper = call.operation.model.output_shape.serialization.get("payload")
    return {wrapper: document} if wrapper else document


@hooks.instead("s3", *(f"DeleteBucket{kind}" for kind in _SINGLE))
def _delete(call: Call) -> None:
    documents_of(bucket_in(call)).pop(_kind(call), None)


def _by_id(call: Call) -> dict[str, Any]:
    held: dict[str, Any] = documents_of(bucket_in(call)).setdefault(_kind(call), {})
    return held


@hooks.instead("s3", *(f"PutBucket{kind}Configuration" for kind in _WITH_IDS))
def _put_one(call: Call) -> None:
    held, id, document = _by_id(call), call.params["Id"], _body(call)
    if not id or document["Id"] != id:
        code = "IdMismatch" if _kind(call) == "Inventory" else "MalformedXML"
        raise AwsError(code, "The configuration's Id must be the request's.")
    if id not in held and len(held) >= _MOST_WITH_IDS:
        raise AwsError("TooManyConfigurations", f"A bucket has {_MOST_WITH_IDS} of these at most.")
    check_filter(document.get("Filter", {}))
    export = document.get("StorageClassAnalysis", {}).get("DataExport", document)
    destination = export.get("Destination", {}).get("S3BucketDestination")
    if destination and not destination["Bucket"].startswith("arn:aws:s3:::"):
        raise AwsError("InvalidS3DestinationBucket", "The destination must be a bucket's ARN.")
    if any(
        each["Days"] not in _DAYS_BEFORE_TIER.get(each["AccessTier"], ())
        for each in document.get("Tierings", ())
    ):
        raise malformed("ARCHIVE_ACCESS takes 90 to 730 days, and DEEP_ARCHIVE_ACCESS 180 to 730.")
    held[id] = deepcopy(document)


@hooks.before("s3", *(f"{verb}Bucket{kind}Configuration" for kind in _WITH_IDS for verb in ("Get", "Delete")))
def _require_one(call: Call) -> None:
    if call.params["Id"] not in _by_id(call):
        raise AwsError("NoSuchConfiguration", "The specified configuration does not exist.", 404)


@hooks.instead("s3", *(f"GetBucket{kind}Configuration" for kind in _WITH_IDS))
def _get_one(call: Call) -> Json:
    return {f"{_kind(call)}Configuration": deepcopy(_by_id(call)[call.params["Id"]])}


@hooks.instead("s3", *(f"DeleteBucket{kind}Configuration" for kind in _WITH_IDS))
def _delete_one(call: Call) -> None:
    del _by_id(call)[call.params["Id"]]


@hooks.instead("s3", *(f"ListBucket{kind}Configurations" for kind in _WITH_IDS))
def _list(call: Call) -> Json:
    held = _by_id(call)
    ids, token = page_after(call.params, held, _PAGE)
    more = {
        "ContinuationToken": call.params.get("ContinuationToken"),
        "NextContinuationToken": token,
        f"{_kind(call)}ConfigurationList": [deepcopy(held[id]) for id in ids],
    }
    return {"IsTruncated": bool(token), **without_empty(more)}
