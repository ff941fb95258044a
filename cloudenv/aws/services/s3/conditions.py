"""Conditional reads, copies, writes and deletes."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.services.s3 import objects
from cloudenv.aws.services.s3.errors import no_such_key, unsupported_header
from cloudenv.models import Json


def failed(condition: str) -> AwsError:
    message = "At least one of the pre-conditions you specified did not hold"
    return AwsError("PreconditionFailed", message, 412, Condition=condition)


def matches(stored: Any, tags: str) -> bool:
    return any(each.strip().strip('"') in ("*", stored.etag.strip('"')) for each in tags.split(","))


def _unmet(call: Call, stored: Any, prefix: str) -> str | None:
    """A condition on the ETag overrides its counterpart on the time, and a time yet to come is ignored."""
    match, unmodified, none_match, since = (
        call.params.get(f"{prefix}If{name}")
        for name in ("Match", "UnmodifiedSince", "NoneMatch", "ModifiedSince")
    )
    if match and not matches(stored, match):
        return "If-Match"
    if unmodified and not match and objects.modified(stored) > unmodified:
        return "If-Unmodified-Since"
    if none_match:
        return "If-None-Match" if matches(stored, none_match) else None
    if since and objects.modified(stored) <= since and since.timestamp() <= call.account.now:
        return "If-Modified-Since"
    return None


def check_read(call: Call, stored: Any) -> None:
    unmet = _unmet(call, stored, "")
    if unmet in ("If-None-Match", "If-Modified-Since"):
        raise AwsError("304", "Not Modified", 304)
    if unmet:
        raise failed(unmet)


def check_source(call: Call, stored: Any) -> None:
    if unmet := _unmet(call, stored, "CopySource"):
        raise failed(f"x-amz-copy-source-{unmet}")


def check_write(params: Json, bucket: Any) -> None:
    match, none_match = params.get("IfMatch"), params.get("IfNoneMatch")
    if match and none_match:
        why = "Multiple conditional request headers present in the request"
        raise unsupported_header("If-Match,If-None-Match", additionalMessage=why)
    if match == "*" or (none_match and none_match != "*"):
        header = "If-Match" if match else "If-None-Match"
        why = f"We don't accept the provided value of {header} header for this API"
        raise unsupported_header(header, additionalMessage=why)
    stored = objects.current(bucket, params["Key"])
    if none_match and stored:
        raise failed("If-None-Match")
    if match:
        require_match(stored, params["Key"], match)


def require_match(stored: Any, key: str, tags: str) -> None:
    if stored is None:
        raise no_such_key(key)
    if not matches(stored, tags):
        raise failed("If-Match")
