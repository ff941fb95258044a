"""S3 Control, for a bucket's tags. It holds none of its own."""

from functools import partial

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, unsupported
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.s3 import bucket_tags
from cloudenv.models import Json

hooks = Hooks()

_BUCKETS = "arn:aws:s3:::"
# S3's codes, and S3 Control's for the same faults.
_CODES = {"NoSuchBucket": "NoSuchResource", "BadRequest": "TooManyTags"}


@hooks.instead("s3control", "ListTagsForResource")
def _list_tags(call: Call) -> Json:
    return {"Tags": bucket_tags.read(partial(_on_the_bucket, call))}


@hooks.instead("s3control", "TagResource", "UntagResource")
def _change_tags(call: Call) -> Json:
    added, removed = call.params.get("Tags", []), call.params.get("TagKeys", ())
    if any(key.startswith("aws:") for key in (*removed, *(each["Key"] for each in added))):
        raise AwsError("InvalidTag", "System tags cannot be added, updated or removed by requester")
    bucket_tags.change(partial(_on_the_bucket, call), added, removed)
    return {}


def _on_the_bucket(call: Call, operation: str, more: Json) -> Json:
    """Makes S3's own call, so that the score sees it. The caller needs no permission for that call."""
    arn = call.params["ResourceArn"]
    if call.params["AccountId"] != ACCOUNT_ID:
        raise AwsError("AccessDenied", "AccountId is not the caller's account.", 403)
    if not arn.startswith(_BUCKETS) or "/" in arn:
        raise unsupported("Tagging anything but a bucket through S3 Control")
    payload = {"Bucket": arn.removeprefix(_BUCKETS), **more}
    try:
        return call.account.call("s3", operation, payload, region=call.region, authorized=True)
    except AwsError as error:
        if error.code not in _CODES:
            raise
        raise AwsError(_CODES[error.code], error.message, error.status) from None
