"""Names the resource of a call whose parameters only imply it, so that it can be authorised."""

import base64
import json

from cloudenv.aws.catalog import Operation
from cloudenv.aws.names import ACCOUNT_ID, arn
from cloudenv.iam import Principal
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory

# Without a UserName, these IAM operations are about the caller.
ABOUT_THE_CALLER = ("GetUser", "CreateAccessKey", "ListAccessKeys", "UpdateAccessKey", "DeleteAccessKey")
_KEY_ID_LENGTH = 36


def made_explicit(operation: Operation, params: Json, principal: Principal, region: str) -> Json:
    match operation.service, operation.name:
        case "kinesis", "GetRecords":
            stream = stream_of(params["ShardIterator"]) or "*"
            return {"StreamARN": arn("kinesis", f"stream/{stream}", region)}
        case "kms", "Decrypt" | "ReEncrypt" if key := key_of(params.get("CiphertextBlob", b"")):
            return {"KeyId": key, "SourceKeyId": key, **params}
        case "sqs", "CancelMessageMoveTask":
            return {"SourceArn": source_of(params["TaskHandle"])}
        case "iam", name if name in ABOUT_THE_CALLER and principal.kind == "user":
            return {"UserName": principal.name, **params}
    return params


def passed_role(inventory: Inventory, passed_arn: str) -> str:
    """Passing an instance profile is passing the role in it."""
    if passed_arn.startswith(f"arn:aws:iam::{ACCOUNT_ID}:instance-profile/"):
        name = passed_arn.rpartition("/")[2]
        roles = inventory.of_kind("iam")
        return next((role.arn for role in roles if name in role.config["instance_profiles"]), passed_arn)
    return passed_arn


def stream_of(iterator: str) -> str | None:
    """moto's shard iterator is "stream:shard:position" in base64."""
    try:
        stream, _, _ = base64.b64decode(iterator).decode().split(":")
    except ValueError:
        return None
    return stream


def source_of(handle: str) -> str:
    """The ARN of the queue that a redrive takes from, which its handle has in JSON in base64."""
    try:
        return str(json.loads(base64.b64decode(handle))["sourceArn"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def key_of(ciphertext: bytes) -> str | None:
    """The ciphertext of a symmetric key starts with the key's id."""
    id = ciphertext[:_KEY_ID_LENGTH].decode(errors="replace")
    return id if id.isascii() and (id.count("-") == 4 or id.startswith("mrk-")) else None
