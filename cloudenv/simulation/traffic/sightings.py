"""Finds business events in whatever carries them. They are known by their content, so they can be moved by hand."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from cloudenv.aws.account import Account
from cloudenv.aws.compression import inflated
from cloudenv.models import Json
from cloudenv.simulation.traffic.events import ID, BusinessEvent, BusinessTraffic

_DECODER = json.JSONDecoder()
_DEEPEST = 24


class Sighting(NamedTuple):
    event: BusinessEvent
    intact: bool

    @property
    def body(self) -> Json:
        """What a function can hand on of it."""
        return self.event.body if self.intact else {"event_id": self.event.id}


def sightings_in(account: Account, value: Any, depth: int = 0) -> list[Sighting]:
    """Each of a list's items counts, but an envelope that names its event twice holds it once."""
    if depth > _DEEPEST:
        return []
    if isinstance(value, bytes):
        value = inflated(value).decode(errors="replace")
    if isinstance(value, str):
        return list(_in_text(account, value, depth))
    if isinstance(value, list):
        return [each for item in value for each in sightings_in(account, item, depth + 1)]
    if not isinstance(value, dict) or value.get("eventName") == "REMOVE":
        return []
    if event := account.facts[BusinessTraffic].event(_untyped(value.get("event_id"))):
        return [Sighting(event, all(_is(value.get(name), each) for name, each in event.body.items()))]
    found: list[Sighting] = []
    for part in _parts(account, value):
        seen = sightings_in(account, part, depth + 1)
        if seen and seen[0].intact:
            return seen
        found = found or seen
    return found


def _in_text(account: Account, text: str, depth: int) -> Iterator[Sighting]:
    """It may be several JSON documents on end, as Firehose writes them."""
    at = 0
    with suppress(ValueError, RecursionError):
        while (at := _next_document(text, at)) >= 0:
            document, at = _DECODER.raw_decode(text, at)
            yield from sightings_in(account, document, depth + 1)
    if not at or (at < 0 and text.lstrip()[:1] not in ("{", "[")):
        events = map(account.facts[BusinessTraffic].event, dict.fromkeys(ID.findall(text)))
        yield from (Sighting(each, intact=False) for each in events if each)


def _next_document(text: str, at: int) -> int:
    while text[at : at + 1].isspace():
        at += 1
    return at if text[at : at + 1] in ("{", "[") else -1


def _parts(account: Account, envelope: Json) -> Iterator[Any]:
    with suppress(KeyError, TypeError, ValueError, IndexError, AttributeError):
        if "partitionKey" in envelope:
            yield base64.b64decode(envelope["data"])
        elif "object" in envelope:  # an upload's notification stands for the object
            bucket = account.stores("s3")[f"s3:{envelope['bucket']['name']}"]
            key = envelope["object"]["key"]
            # The key is URL-encoded in a notification, but not in an event on the bus.
            versions = bucket.at(key if "reason" in envelope else unquote_plus(key))
            yield from (each.content for each in versions if each.current)
    yield from (each for each in envelope.values() if isinstance(each, str | bytes | list | dict))


def _untyped(value: Any) -> Any:
    return value.get("S") if isinstance(value, dict) else value


def _is(found: Any, wanted: Any) -> bool:
    """A table's row has each field as text."""
    return bool(found == wanted or _untyped(found) == str(wanted))
