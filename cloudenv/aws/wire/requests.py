"""A request's parameters, gathered from wherever its protocol puts them."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl
from xml.etree import ElementTree

from moto.core import cbor

from cloudenv.aws.catalog import Operation
from cloudenv.aws.wire import conventions, reading
from cloudenv.aws.wire.http import HttpRequest, unwrapped
from cloudenv.aws.wire.routing import Protocol
from cloudenv.models import Json


class MalformedRequest(Exception):
    pass


@contextmanager
def parsing() -> Iterator[None]:
    """Turns what the parsers of all the formats raise into MalformedRequest."""
    try:
        yield
    except RecursionError:
        raise MalformedRequest("The request is nested too deeply.") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        ArithmeticError,
        RuntimeError,
        ElementTree.ParseError,
        cbor.CBORDecodeError,
        zlib.error,
    ) as error:
        raise MalformedRequest(f"The request could not be read: {ascii(str(error))[1:-1][:200]}") from None


def payload_of(
    request: HttpRequest, protocol: Protocol, operation: Operation, labels: Mapping[str, str]
) -> Json:
    """The arguments that boto3 would take to send this request, as JSON."""
    shape = operation.model.input_shape
    if shape is None:
        return {}
    request = unwrapped(request, may_be_compressed=bool(operation.model.request_compression))
    if protocol in (Protocol.QUERY, Protocol.EC2):
        payload = reading.from_form(shape, _fields(request), ec2=protocol is Protocol.EC2)
    elif protocol in (Protocol.JSON, Protocol.CBOR):
        payload = _document(shape, request.body, protocol)
    else:
        payload = {
            **_rest_body(shape, request.body, protocol),
            **dict(_located(operation.model, request, labels)),
        }
    return conventions.as_boto3_takes(operation, payload)


def _fields(request: HttpRequest) -> list[tuple[str, str]]:
    fields = [(name, values[0]) for name, values in request.query.items() if not name.startswith("X-Amz-")]
    fields += parse_qsl(request.body.decode(), keep_blank_values=True, errors="strict")
    return [(name, text) for name, text in fields if name not in ("Action", "Version")]


def _document(shape: Any, body: bytes, protocol: Protocol) -> Json:
    if not body:
        return {}
    if protocol is Protocol.REST_XML:
        if b"<!DOCTYPE" in body:
            raise ValueError("XML with a DOCTYPE is not accepted")
        document = reading.from_xml(shape, ElementTree.fromstring(body))
    else:
        tree = cbor.loads(body) if protocol is Protocol.CBOR else json.loads(body)
        document = reading.from_json(shape, tree, renamed=protocol is Protocol.REST_JSON)
    if not isinstance(document, dict):
        raise ValueError("its body is not an object")
    return document


def _rest_body(shape: Any, body: bytes, protocol: Protocol) -> Json:
    name = shape.serialization.get("payload")
    if name is None:
        return _document(shape, body, protocol)
    if not body and name not in shape.required_members:
        return {}
    match shape.members[name].type_name:
        case "blob":
            return {name: reading.blob(body)}
        case "string":
            return {name: body.decode()}
    return {name: _document(shape.members[name], body, protocol)}


def _located(model: Any, request: HttpRequest, labels: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    """The parameters in the path, the query string and the headers."""
    for name, member in model.input_shape.members.items():
        key = reading.wire_name(member, name)
        match member.serialization.get("location"), member.type_name:
            case "uri", _:
                yield name, reading.from_text(member, labels[key])
            case "querystring", "map":
                if entries := _unclaimed_arguments(model, member, request):
                    yield name, entries
            case "querystring", "list" if key in request.query:
                yield name, [reading.from_text(member.member, text) for text in request.query[key]]
            case "querystring", _ if key in request.query:
                yield name, reading.from_text(member, request.argument(key))
            case "header", "list" if key.lower() in request.headers:
                yield name, [text.strip() for text in request.headers[key.lower()].split(",")]
            case "header", _ if key.lower() in request.headers:
                yield name, reading.from_text(member, request.headers[key.lower()])
            case "headers", _:
                prefixed = (each for each in request.headers if each.startswith(key.lower()))
                if entries := {each[len(key) :]: request.headers[each] for each in prefixed}:
                    yield name, entries


def _unclaimed_arguments(model: Any, member: Any, request: HttpRequest) -> Json:
    members = model.input_shape.members.items()
    claimed = {reading.wire_name(each, name) for name, each in members if each is not member}
    claimed.update(name for name, _ in parse_qsl(model.http["requestUri"].partition("?")[2]))
    many = member.value.type_name == "list"
    return {key: texts if many else texts[0] for key, texts in request.query.items() if key not in claimed}
