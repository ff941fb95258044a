"""Undoes what boto3 does to a call besides serialising it, since an action is in boto3's terms."""

import json
from base64 import b64decode, b64encode
from typing import Any
from urllib.parse import quote, unquote

from cloudenv.aws.catalog import Operation
from cloudenv.aws.fields import without
from cloudenv.aws.wire.http import HttpRequest
from cloudenv.models import Json

# For each of S3's listings, what a client that asks for `encoding-type=url` will decode.
_LISTINGS = {
    "ListObjects": ("Delimiter", "Marker", "NextMarker"),
    "ListObjectsV2": ("Delimiter", "Prefix", "StartAfter"),
    "ListObjectVersions": ("Delimiter", "Prefix", "KeyMarker", "NextKeyMarker"),
}
_LISTED = {"Contents": "Key", "Versions": "Key", "DeleteMarkers": "Key", "CommonPrefixes": "Prefix"}


def as_boto3_takes(operation: Operation, payload: Json) -> Json:
    if operation.service == "s3":
        if operation.name.startswith("Put"):
            _restore_empty_lists(operation.model.input_shape, payload)
        if "CopySource" in payload:
            payload["CopySource"] = unquote(payload["CopySource"], errors="strict").removeprefix("/")
        if operation.name in _LISTINGS and payload.get("EncodingType") == "url":
            del payload["EncodingType"]
    elif operation.service in ("ec2", "rds"):
        # An SDK adds these to a copy between regions. They hold its access key, which no trace should.
        payload.pop("PresignedUrl", None)
        payload.pop("PreSignedUrl", None)
        if operation.service == "ec2":
            _restore_empty_lists(operation.model.input_shape, payload)
        if operation.name == "RunInstances" and "UserData" in payload:
            try:
                payload["UserData"] = b64decode(payload["UserData"], validate=True).decode()
            except ValueError:
                raise ValueError("UserData must be UTF-8 text, in base64") from None
    return payload


def _restore_empty_lists(shape: Any, value: Json) -> None:
    """EC2's lists, and most of S3's, have no element of their own, so an empty one leaves no trace."""
    for name, member in shape.members.items():
        if member.type_name == "list" and name in shape.required_members:
            value.setdefault(name, [])
        elif member.type_name == "structure" and isinstance(value.get(name), dict):
            _restore_empty_lists(member, value[name])


def as_aws_sends(operation: Operation, result: Json, request: HttpRequest) -> Json:
    if operation.service == "iam" and operation.model.output_shape:
        quoted: Json = _with_quoted_policies(operation.model.output_shape, result)
        return quoted
    if operation.service == "s3" and operation.name in _LISTINGS:
        listing = without(result, "EncodingType")
        return _url_encoded(listing, operation) if request.argument("encoding-type") == "url" else listing
    if operation.name == "GetConsoleOutput" and "Output" in result:
        return {**result, "Output": b64encode(result["Output"].encode()).decode()}
    return result


def _with_quoted_policies(shape: Any, value: Any) -> Any:
    if value is None:
        return None
    if shape.name == "policyDocumentType":
        return quote(value if isinstance(value, str) else json.dumps(value), safe="")
    if shape.type_name == "list":
        return [_with_quoted_policies(shape.member, item) for item in value]
    if shape.type_name == "structure":
        return {
            name: _with_quoted_policies(member, value.get(name)) for name, member in shape.members.items()
        }
    return value


def _url_encoded(listing: Json, operation: Operation) -> Json:
    names = {name: quote(listing[name]) for name in _LISTINGS[operation.name] if name in listing}
    entries = {
        name: [{**entry, key: quote(entry[key])} for entry in listing[name]]
        for name, key in _LISTED.items()
        if name in listing
    }
    return {**listing, **names, **entries, "EncodingType": "url"}
