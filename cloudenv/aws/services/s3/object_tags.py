"""The tags on each version of an object."""

import re
from typing import Any
from urllib.parse import parse_qsl

from cloudenv.aws.account import Account, Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import objects
from cloudenv.aws.services.s3.errors import invalid, no_such_key
from cloudenv.models import Json

hooks = Hooks()

_MOST_TAGS = 10
_KEY = re.compile(r"[\w\s.:/=+@-]{1,128}")
_VALUE = re.compile(r"[\w\s.:/=+@-]{0,256}")


def of(account: Account, stored: Any) -> dict[str, str]:
    return dict(objects.backend_of(account).tagger.get_tag_dict_for_resource(stored.arn))


def replace(account: Account, stored: Any, tags: dict[str, str]) -> None:
    tagger = objects.backend_of(account).tagger
    tagger.delete_all_tags_for_resource(stored.arn)
    if tags:
        tagger.tag_resource(stored.arn, tagger.convert_dict_to_tags_input(tags))


def in_header(params: Json) -> dict[str, str]:
    text = params.get("Tagging", "")
    pairs = parse_qsl(text, keep_blank_values=True)
    if len(dict(pairs)) < len(pairs) or any(each.count("=") > 1 for each in text.split("&")):
        message = "Tags must be URL-encoded query parameters, with no name given twice."
        raise invalid(message, "x-amz-tagging", text)
    return _checked(pairs)


def _checked(pairs: list[tuple[str, str]]) -> dict[str, str]:
    if len(pairs) > _MOST_TAGS:
        raise AwsError("BadRequest", f"Object tags cannot be greater than {_MOST_TAGS}")
    tags: dict[str, str] = {}
    for key, value in pairs:
        if key.startswith("aws:"):
            raise AwsError("InvalidTag", "Your TagKey cannot be prefixed with aws:", TagKey=key)
        if key in tags or not _KEY.fullmatch(key):
            raise AwsError("InvalidTag", "The tag's key is not valid, or is given twice.", TagKey=key)
        if not _VALUE.fullmatch(value):
            raise AwsError("InvalidTag", "The tag's value is not valid.", TagKey=key, TagValue=value)
        tags[key] = value
    return tags


@hooks.instead("s3", "GetObjectTagging")
def _get(call: Call) -> Json:
    bucket, key = objects.bucket_in(call), call.params["Key"]
    if key not in bucket.keys and "VersionId" not in call.params:
        raise no_such_key(f"{bucket.name}/{key}")  # AWS names the bucket too, in this call alone
    _, stored = objects.named_in(call)
    tags = [{"Key": name, "Value": value} for name, value in of(call.account, stored).items()]
    return {**objects.version_field(bucket, stored), "TagSet": tags}


@hooks.instead("s3", "PutObjectTagging", "DeleteObjectTagging")
def _set(call: Call) -> Json:
    bucket, stored = objects.named_in(call)
    given = call.params.get("Tagging", {}).get("TagSet", ())
    replace(call.account, stored, _checked([(each["Key"], each["Value"]) for each in given]))
    return objects.version_field(bucket, stored)
