"""Between JSON and the values that boto3 takes and gives."""

import base64
import json
import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from botocore.validate import ParamValidator

from cloudenv.aws import constraints
from cloudenv.aws.catalog import Operation
from cloudenv.aws.emulator import fast
from cloudenv.aws.emulator.fast.payloads import copier
from cloudenv.aws.errors import AwsError
from cloudenv.errors import suggestion
from cloudenv.models import Json

# Strings that hold JSON, which an agent may give as the object itself.
HOLDS_JSON = re.compile(
    r"Polic(y|ies)|Document|Pattern|^(definition|input|Input|Detail|AttributeValue|Payload)$"
)
_MAX_MESSAGE = 2000


def arguments(operation: Operation, payload: Json) -> Json:
    """boto3's arguments for a JSON payload, checked against the operation's model."""
    shape = operation.model.input_shape
    if shape is None:
        if payload:
            raise _invalid(f"{operation.name} takes no parameters.")
        return {}
    if fast.enabled.get():
        with suppress(fast.UnusualError):
            copied: Json = copier(shape)(payload)
            return copied
    params: Json = _decode(shape, payload, "")
    for name in shape.required_members:
        if shape.members[name].metadata.get("idempotencyToken"):
            params.setdefault(name, "0" * 32)
    report = ParamValidator().validate(params, shape)
    if report.has_errors():
        raise _invalid(report.generate_report())
    constraints.enforce(operation, params)
    return params


def plain(value: Any) -> Any:
    """A boto3 response as JSON. A blob is text when it is UTF-8, and `{"base64": ...}` otherwise."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, datetime):
        return _in_utc(value).isoformat()
    if isinstance(value, (bytes, bytearray)):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(value).decode()}
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def _decode(shape: Any, value: Any, name: str) -> Any:
    """Converts what JSON cannot say. A value of the wrong type is left for the validator to name."""
    kind = shape.type_name
    if kind == "structure" and isinstance(value, dict) and not shape.is_document_type:
        members = shape.members
        for key in value:
            if key not in members:
                hint = suggestion(key, members) or f" It takes: {', '.join(members)}."
                raise _invalid(f"Unknown parameter {key[:100]!r} in {name or 'the payload'}.{hint}")
        return {key: _decode(members[key], item, key) for key, item in value.items()}
    if kind == "list" and isinstance(value, list):
        return [_decode(shape.member, item, name) for item in value]
    if kind == "map" and isinstance(value, dict):
        return {key: _decode(shape.value, item, key) for key, item in value.items()}
    if kind == "string" and isinstance(value, dict):
        if name == "CopySource" and {"Bucket", "Key"} <= value.keys():
            version = f"?versionId={value['VersionId']}" if "VersionId" in value else ""
            return f"{value['Bucket']}/{value['Key']}{version}"
        return json.dumps(value) if HOLDS_JSON.search(name) else value
    if kind == "blob":
        return _blob(value, name)
    if kind == "timestamp":
        return _time(value, name)
    return value


def _blob(value: Any, name: str) -> Any:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, dict) and value.keys() == {"base64"}:
        try:
            return base64.b64decode("".join(value["base64"].split()), validate=True)
        except (ValueError, AttributeError):
            raise _invalid(f"{name} is not valid base64.") from None
    if isinstance(value, dict) and HOLDS_JSON.search(name):
        return json.dumps(value).encode()
    if not isinstance(value, bytes):
        raise _invalid(f'{name} must be text or {{"base64": "..."}}.')
    return value


def _time(value: Any, name: str) -> datetime:
    try:
        if isinstance(value, datetime):
            return _in_utc(value)
        if isinstance(value, str) and not re.fullmatch(r"\d{9,}(\.\d+)?", value):
            return _in_utc(datetime.fromisoformat(value))
        if not isinstance(value, bool):
            return datetime.fromtimestamp(float(value), UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        pass
    raise _invalid(f"{name} must be an ISO 8601 time or epoch seconds.")


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _invalid(message: str) -> AwsError:
    return AwsError("ParamValidationError", message[:_MAX_MESSAGE])
