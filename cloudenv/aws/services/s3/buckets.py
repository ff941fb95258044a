"""Making, listing, tagging and deleting buckets, and whose they are expected to be."""

import re
from typing import Any

from moto.s3.models import OWNER, PublicAccessBlock

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without_empty
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION
from cloudenv.aws.services.s3 import acls
from cloudenv.aws.services.s3.documents import page_after
from cloudenv.aws.services.s3.errors import invalid
from cloudenv.aws.services.s3.objects import backend_of, bucket_in
from cloudenv.models import Json

hooks = Hooks()

_NAME = re.compile(
    r"(?!.*\.\.|(\d+\.){3}\d+$|xn--|sthree-|.*(-s3alias|--ol-s3|\.mrap|--table-s3)$)"
    r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]",
    re.ASCII,
)
_TAG_TEXT = re.compile(r"[\w\s.:/=+@-]*")
_MOST_TAGS, _LONGEST_TAG_KEY, _LONGEST_TAG_VALUE = 50, 128, 256
_MOST_LISTED = 10_000
_ON_A_BUCKET = [each for each in catalog.operation_names("s3") if each not in ("CreateBucket", "ListBuckets")]


@hooks.before("s3", *_ON_A_BUCKET)
def _check_bucket_and_owner(call: Call) -> None:
    """The answer to a HEAD has no body, and so no code but its status."""
    is_head = call.operation.name.startswith("Head")
    if "Bucket" in call.params and not is_head:
        bucket_in(call)
    for name in ("ExpectedBucketOwner", "ExpectedSourceBucketOwner"):
        if (owner := call.params.get(name, ACCOUNT_ID)) == ACCOUNT_ID:
            continue
        if not re.fullmatch("[0-9]{12}", owner):
            code = "400" if is_head else "InvalidBucketOwnerAWSAccountID"
            raise AwsError(code, f"The expected owner must be an account's id, not {owner[:100]!r}.")
        raise AwsError("403" if is_head else "AccessDenied", "Access Denied", 403)


@hooks.before("s3", "CreateBucket")
def _check_creation(call: Call) -> None:
    name, given = call.params["Bucket"], call.params.get("CreateBucketConfiguration", {})
    if not _NAME.fullmatch(name):
        message = f"The bucket's name is not valid: it must match {_NAME.pattern}"
        raise AwsError("InvalidBucketName", message, BucketName=name[:255])
    place = given.get("LocationConstraint")
    is_unknown = place and place not in (*catalog.regions(), "EU")
    if call.region == DEFAULT_REGION and (is_unknown or place == DEFAULT_REGION):
        message = "The specified location-constraint is not valid"
        raise AwsError("InvalidLocationConstraint", message, LocationConstraint=place[:100])
    if call.params.get("ObjectOwnership", acls.OWNERSHIPS[0]) not in acls.OWNERSHIPS:
        raise invalid(
            f"ObjectOwnership must be one of {', '.join(acls.OWNERSHIPS)}.", "x-amz-object-ownership"
        )
    _check_tags(given.get("Tags", []), {})


@hooks.instead("s3", "CreateBucket")
def _create(call: Call) -> Json:
    """In us-east-1, making a bucket again succeeds, and resets only its ACL."""
    backend, name = backend_of(call.account), call.params["Bucket"]
    given, acl = call.params.get("CreateBucketConfiguration", {}), acls.asked_for(call.params)
    place, old = given.get("LocationConstraint"), backend.buckets.get(name)
    if old and (place or given.get("Tags") or {old.region_name, call.region} != {DEFAULT_REGION}):
        raise AwsError("BucketAlreadyOwnedByYou", "You already own this bucket.", 409, BucketName=name)
    if not old:
        params = {key: value for key, value in call.params.items() if not acls.is_acl(key)}
        params.pop("CreateBucketConfiguration", None)
        if place:
            region = "eu-west-1" if place == "EU" else place
            params["CreateBucketConfiguration"] = {"LocationConstraint": region}
        ask_moto(call._replace(params=params))
    bucket = bucket_in(call)
    if not old:
        bucket.place = place or None
        backend.tagger.tag_resource(bucket.arn, given.get("Tags", []))
        if not call.account.is_being_built:
            bucket.public_access_block = PublicAccessBlock(*["true"] * 4)
            bucket.ownership_rule = bucket.ownership_rule or "BucketOwnerEnforced"
    bucket.acl = acls.for_a_new_bucket(bucket, acl)
    return {"Location": f"http://{name}.s3.amazonaws.com/" if place else f"/{name}", "BucketArn": bucket.arn}


@hooks.instead("s3", "GetBucketLocation")
def _location(call: Call) -> Json:
    bucket = bucket_in(call)
    return {"LocationConstraint": getattr(bucket, "place", None)}


@hooks.after("s3", "HeadBucket")
def _describe(call: Call, result: Json) -> None:
    result.update(BucketArn=bucket_in(call).arn, AccessPointAlias=False)


@hooks.instead("s3", "ListBuckets")
def _list(call: Call) -> Json:
    """Only a request with a parameter is told the regions."""
    params, buckets = call.params, backend_of(call.account).buckets
    if (region := params.get("BucketRegion")) and region not in catalog.regions():
        raise invalid(f"{region[:100]} is not a region.", "bucket-region")
    names = (
        name
        for name, bucket in buckets.items()
        if name.startswith(params.get("Prefix", "")) and (not region or region == bucket.region_name)
    )
    shown, token = page_after(params, names, params.get("MaxBuckets", _MOST_LISTED))
    result = {"Buckets": [_listed(buckets[name], bool(params)) for name in shown], "Owner": {"ID": OWNER}}
    more = {"ContinuationToken": token, "Prefix": params.get("Prefix")}
    return result | without_empty(more)


def _listed(bucket: Any, with_region: bool) -> Json:
    made = bucket.creation_date.replace(microsecond=0)
    region = {"BucketRegion": bucket.region_name} if with_region else {}
    return {"Name": bucket.name, "CreationDate": made, **region, "BucketArn": bucket.arn}


@hooks.after("s3", "GetBucketTagging")
def _show_empty_values(call: Call, result: Json) -> None:
    for tag in result["TagSet"]:
        tag.setdefault("Value", "")


@hooks.before("s3", "PutBucketTagging")
def _check_new_tags(call: Call) -> None:
    if not call.account.is_being_built:
        held = backend_of(call.account).tagger.get_tag_dict_for_resource(bucket_in(call).arn)
        _check_tags(call.params["Tagging"]["TagSet"], held)


def _check_tags(tags: list[Json], held: Json) -> None:
    """One that the bucket has may stay, whatever it is."""
    if len(tags) > _MOST_TAGS:
        raise AwsError("BadRequest", f"A bucket has {_MOST_TAGS} tags at most.")
    keys = [each["Key"] for each in tags]
    for key, value in ((each["Key"], each["Value"]) for each in tags):
        if keys.count(key) > 1:
            raise AwsError("InvalidTag", "Cannot provide multiple Tags with the same key", TagKey=key[:300])
        if held.get(key) == value:
            continue
        if key.startswith("aws:"):
            raise AwsError("InvalidTag", "System tags cannot be added/updated by requester")
        if len(key) > _LONGEST_TAG_KEY or not _TAG_TEXT.fullmatch(key):
            raise AwsError("InvalidTag", "The TagKey you have provided is invalid", TagKey=key[:300])
        if len(value) > _LONGEST_TAG_VALUE or not _TAG_TEXT.fullmatch(value):
            message = "The TagValue you have provided is invalid"
            raise AwsError("InvalidTag", message, TagKey=key, TagValue=value[:300])


@hooks.instead(
    "s3",
    "DeleteBucket",
    "GetBucketLifecycle",
    "GetBucketOwnershipControls",
    "GetBucketPolicy",
    "GetBucketTagging",
    "GetPublicAccessBlock",
)
def _name_the_bucket_in_errors(call: Call) -> Json:
    try:
        return ask_moto(call)
    except AwsError as error:
        error.details["BucketName"] = call.params["Bucket"]
        raise
