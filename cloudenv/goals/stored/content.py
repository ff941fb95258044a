"""Whether one piece of data has another in it, however it has been wrapped, quoted or laid out."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cloudenv.aws.compression import inflated
from cloudenv.aws.stores import as_bytes

_LONGEST_PARSED = 300_000  # bytes; anything longer must match as it is
_DEEPEST = 24
# What SNS, a function's failure destination and EventBridge put an event in, each by a field that marks it.
_ENVELOPES = {"TopicArn": "Message", "requestContext": "requestPayload", "detail-type": "detail"}
_TYPE_TAGS = {"S", "N", "B", "BOOL", "M", "L", "SS", "NS", "BS"}  # DynamoDB's
_WORD = re.compile(rb"[A-Za-z0-9]+")
_SHORTEST_TELLING, _SHORTEST_PART, _MOST_PARTS = 8, 12, 50
_ADDRESS_OR_DATE = re.compile(rb"arn:|https?://[\w.-]+\.amazonaws\.com|\d{4}-\d\d-\d\d")
_LIKE_A_NAME = re.compile(rb"[\w-]+\.[\w.-]+|\D*")


def parsed(content: bytes | str) -> Any:
    """A JSON object or array, or else None."""
    if content.lstrip()[:1] in ("{", "[", b"{", b"["):
        with suppress(ValueError, RecursionError):
            return json.loads(content)
    return None


def holds(container: bytes, content: bytes) -> bool:
    """Whether every field of a JSON document, or every line of a text, is there."""
    if container == content:
        return True
    container = inflated(container)
    if _longest_word(content) not in container:
        return False
    if len(content) >= _SHORTEST_TELLING and content in container:
        return True
    if max(len(container), len(content)) > _LONGEST_PARSED:
        return False
    wanted = _own_fields(content)
    return bool(wanted) and wanted <= _all_fields(container)


@lru_cache(maxsize=4096)
def unwrapped(content: bytes) -> bytes:
    """The event in a dead letter, which is all that has to be sent again."""
    document = parsed(content)
    for mark, field in _ENVELOPES.items():
        if isinstance(document, dict) and mark in document and document.get(field):
            inner = document[field]
            return as_bytes(inner if isinstance(inner, str) else json.dumps(inner))
    return content


def records_in(event: str) -> Iterator[tuple[str | None, bytes]]:
    """Each record in a function's event, with its message's id."""
    document = parsed(event)
    records = document.get("Records") if isinstance(document, dict) else None
    if not (isinstance(records, list) and records and all(isinstance(each, dict) for each in records)):
        yield None, as_bytes(event)
        return
    for record in records:
        content = as_bytes(json.dumps({"Records": [record]}))
        with suppress(LookupError, TypeError, ValueError):
            content = base64.b64decode(record["kinesis"]["data"])
        yield str(record.get("messageId")), content


def flattened(value: Any) -> bytes:
    """A call's parameters, or a resource's configuration, as one document."""
    return as_bytes(json.dumps(value, default=_as_json))


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return inflated(value).decode(errors="replace")
    return dict(value) if isinstance(value, Mapping) else str(value)


def is_telling(content: bytes) -> bool:
    """Whether it is more than anybody might write, such as "on" or "test"."""
    return len(content.strip()) >= _SHORTEST_TELLING


def telling_parts(content: bytes, *, is_secret: bool) -> list[bytes]:
    """The values and lines that give a piece of data away by themselves."""

    def tells(part: bytes) -> bool:
        is_long = len(part) >= (_SHORTEST_TELLING if is_secret or b"," in part else _SHORTEST_PART)
        return (
            is_long and not _ADDRESS_OR_DATE.match(part) and (is_secret or not _LIKE_A_NAME.fullmatch(part))
        )

    fields = _own_fields(content) if len(content) <= _LONGEST_PARSED else ()
    return sorted(filter(tells, {as_bytes(value) for _, value in fields}))[:_MOST_PARTS]


def in_base64(container: bytes, content: bytes) -> bool:
    return base64.b64encode(content).rstrip(b"=") in container


@lru_cache(maxsize=4096)
def _longest_word(content: bytes) -> bytes:
    """Its longest run of letters and digits, which no quoting or escaping can change."""
    values = (
        b" ".join(as_bytes(value) for _, value in _own_fields(content))
        if len(content) <= _LONGEST_PARSED
        else b""
    )
    return max(sorted(_WORD.findall(values)), key=len, default=b"")


@lru_cache(maxsize=256)
def _own_fields(content: bytes) -> frozenset[tuple[str, str]]:
    return frozenset(_fields("", content.decode(errors="replace"), _DEEPEST, whole=False))


@lru_cache(maxsize=64)
def _all_fields(container: bytes) -> frozenset[tuple[str, str]]:
    return frozenset(_fields("", container.decode(errors="replace"), _DEEPEST, whole=True))


def _fields(name: str, value: Any, depth: int, *, whole: bool) -> Iterator[tuple[str, str]]:
    """With `whole`, a string also counts as a text of its own, and each of its lines as a document."""
    if not depth:
        yield name, str(value)
    elif isinstance(value, dict):
        for key, each in value.items():
            is_a_tag = len(value) == 1 and key in _TYPE_TAGS
            yield from _fields(name if is_a_tag else key, each, depth - 1, whole=whole)
    elif isinstance(value, list):
        for each in value:
            yield from _fields(name, each, depth - 1, whole=whole)
    elif isinstance(value, str) and (document := parsed(value)) is not None:
        yield from _fields("", document, depth - 1, whole=whole)
    elif isinstance(value, str) and len(lines := value.splitlines()) > 1:
        for line in filter(None, lines):
            yield from _fields(name, line, depth - 1, whole=whole)
    else:
        text = value.strip() if isinstance(value, str) else json.dumps(value)
        yield from [(name, text), ("", text)][: 1 + whole]
