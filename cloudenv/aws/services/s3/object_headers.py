"""An object's metadata, which moto keeps under the names of its HTTP headers."""

from datetime import datetime
from email.utils import format_datetime, parsedate_to_datetime
from typing import Any

from cloudenv.aws.errors import AwsError
from cloudenv.models import Json

_HEADERS = {
    "CacheControl": "cache-control",
    "ContentDisposition": "content-disposition",
    "ContentEncoding": "content-encoding",
    "ContentLanguage": "content-language",
    "ContentType": "content-type",
    "Expires": "expires",
}
_CUSTOM = "x-amz-meta-"
_MOST_CUSTOM_BYTES = 2048


def given_in(params: Json) -> dict[str, str]:
    custom = params.get("Metadata", {})
    text = "".join((*custom, *custom.values()))
    if not text.isascii():
        raise AwsError("ParamValidationError", "S3 metadata can only contain ASCII characters.")
    if len(text) > _MOST_CUSTOM_BYTES:
        message = "Your metadata headers exceed the maximum allowed metadata size"
        raise AwsError("MetadataTooLarge", message, Size=len(text), MaxSizeAllowed=_MOST_CUSTOM_BYTES)
    headers = {header: params[name] for name, header in _HEADERS.items() if params.get(name)}
    headers.update({_CUSTOM + name.lower(): value for name, value in custom.items()})
    return {name: _text(value) for name, value in headers.items()}


def _text(value: str | datetime) -> str:
    return format_datetime(value, usegmt=True) if isinstance(value, datetime) else value.strip()


def fields(stored: Any, params: Json) -> Json:
    """A read may ask for other values than those stored."""
    headers = dict(stored.metadata)
    for name, header in _HEADERS.items():
        if value := params.get(f"Response{name}"):
            headers[header] = _text(value)
    found = {name: headers[header] for name, header in _HEADERS.items() if header in headers}
    if "Expires" in found:
        found["Expires"] = parsedate_to_datetime(found["Expires"])
    custom = {
        name.removeprefix(_CUSTOM): value for name, value in headers.items() if name.startswith(_CUSTOM)
    }
    return {**found, "Metadata": custom}
