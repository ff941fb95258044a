"""From a result's JSON to the values in a response, by botocore's shapes."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import format_datetime
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from botocore.utils import parse_to_aware_datetime

from cloudenv.aws.wire.reading import wire_name
from cloudenv.aws.wire.routing import Protocol
from cloudenv.models import Json

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_bytes(blob: Any) -> bytes:
    return blob.encode() if isinstance(blob, str) else b64decode(blob["base64"])


def to_text(shape: Any, value: Any) -> str:
    match shape.type_name:
        case "boolean":
            return str(value).lower()
        case "blob":
            return b64encode(to_bytes(value)).decode()
        case "list":
            return ",".join(to_text(shape.member, item) for item in value)
        case "timestamp":
            usual = "rfc822" if shape.serialization.get("location") == "header" else "iso8601"
            if shape.serialization.get("timestampFormat", usual) == "rfc822":
                return format_datetime(_time(value), usegmt=True)
            precision = "microseconds" if _time(value).microsecond % 1000 else "milliseconds"
            return _time(value).isoformat(timespec=precision).replace("+00:00", "Z")
    return str(value)


def _time(value: Any) -> datetime:
    moment: datetime = parse_to_aware_datetime(value)
    return moment.astimezone(UTC)


def to_json(shape: Any, value: Any, protocol: Protocol) -> Any:
    """Also for CBOR, which has types of its own for blobs and times."""
    if value is None:
        return None
    match shape.type_name:
        case "structure" if not shape.is_document_type:
            rest = protocol is Protocol.REST_JSON
            return {
                wire_name(member, name) if rest else name: to_json(member, value[name], protocol)
                for name, member in _present(shape, value)
                if not (rest and "location" in member.serialization)
            }
        case "list":
            return [to_json(shape.member, item, protocol) for item in value]
        case "map":
            return {key: to_json(shape.value, item, protocol) for key, item in value.items()}
        case "blob":
            return to_bytes(value) if protocol is Protocol.CBOR else to_text(shape, value)
        case "timestamp" if protocol is Protocol.CBOR:
            return _time(value)
        case "timestamp":
            as_text = shape.serialization.get("timestampFormat") in ("iso8601", "rfc822")
            return to_text(shape, value) if as_text else _time(value).timestamp()
    return value


def to_xml(shape: Any, value: Any, tag: str) -> str:
    flattened = shape.serialization.get("flattened")
    if shape.type_name == "structure":
        return element(tag, xml_members(shape, value), _xml_attributes(shape, value))
    if shape.type_name == "list":
        item_tag = wire_name(shape.member, tag if flattened else "member")
        items = "".join(to_xml(shape.member, item, item_tag) for item in value if item is not None)
    elif shape.type_name == "map":
        key_tag, value_tag = wire_name(shape.key, "key"), wire_name(shape.value, "value")
        entries = (
            to_xml(shape.key, k, key_tag) + to_xml(shape.value, v, value_tag) for k, v in value.items()
        )
        items = "".join(element(tag if flattened else "entry", entry) for entry in entries)
    else:
        return element(tag, xml_text(to_text(shape, value)))
    return items if flattened else element(tag, items)


def xml_members(shape: Any, value: Json) -> str:
    return "".join(
        to_xml(member, value[name], wire_name(member, name))
        for name, member in _present(shape, value)
        if not {"location", "xmlAttribute"} & member.serialization.keys()
    )


def _xml_attributes(shape: Any, value: Json) -> str:
    attributes = {
        wire_name(member, name): value[name]
        for name, member in _present(shape, value)
        if member.serialization.get("xmlAttribute")
    }
    if attributes and (namespace := shape.serialization.get("xmlNamespace")):
        attributes[f"xmlns:{namespace['prefix']}"] = namespace["uri"]
    return "".join(f" {name}={quoteattr(text)}" for name, text in attributes.items())


def element(tag: str, content: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{content}</{tag}>"


def xml_text(text: str) -> str:
    # A parser would read a bare carriage return as a newline.
    return escape(_NOT_IN_XML.sub("\ufffd", text), {"\r": "&#13;"})


def _present(shape: Any, value: Json) -> Iterator[tuple[str, Any]]:
    return ((name, member) for name, member in shape.members.items() if value.get(name) is not None)
