"""PutEvents."""

import json
from typing import Any, NamedTuple, NoReturn

from cloudenv.aws import outbox
from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_iso
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID, arn
from cloudenv.aws.services.events.archives import archive
from cloudenv.aws.services.events.buses import bus_name
from cloudenv.aws.services.events.sending import TracedEvent, envelope
from cloudenv.models import Json

hooks = Hooks()

_MOST_BYTES, _BYTES_IN_A_TIME = 2**20, 14


class EventSource(NamedTuple):
    """A fact: the sources of a task's own events. Any caller may use them, even one that starts with `aws.`."""

    name: str = ""
    others: frozenset[str] = frozenset()


@hooks.instead("events", "PutEvents")
def _put(call: Call) -> Json:
    entries = call.params["Entries"]
    if sum(map(_size, entries)) > _MOST_BYTES:
        raise invalid("The entries of one request may come to 1 MB at most.")
    buses = [_bus_arn(call, entry) for entry in entries]
    outcomes = [_put_one(call, *each) for each in zip(entries, buses, strict=True)]
    return {"FailedEntryCount": sum("ErrorCode" in each for each in outcomes), "Entries": outcomes}


def _size(entry: Json) -> int:
    texts = (
        *(entry.get(name, "") for name in ("Source", "DetailType", "Detail")),
        *entry.get("Resources", ()),
    )
    return len("".join(texts).encode(errors="replace")) + _BYTES_IN_A_TIME * ("Time" in entry)


def _bus_arn(call: Call, entry: Json) -> str:
    own, given = arn("events", f"event-bus/{bus_name(entry)}", call.region), entry.get("EventBusName", "")
    if given.startswith("arn:") and given != own:
        if f":{ACCOUNT_ID}:" not in given:
            raise AwsError("AccessDeniedException", f"No policy of {given} lets this account put events.")
        raise invalid(f"{given} is not the ARN of an event bus in {call.region}.")
    return own


def _put_one(call: Call, entry: Json, bus: str) -> Json:
    """An event for a bus that does not exist is accepted, and goes nowhere."""
    account = call.account
    for name in ("Source", "DetailType", "Detail"):
        if not entry.get(name):
            message = f"Parameter {name} is not valid. Reason: {name} is a required argument."
            return {"ErrorCode": "InvalidArgument", "ErrorMessage": message}
    if not isinstance(detail := _parsed(entry["Detail"]), dict):
        return {"ErrorCode": "MalformedDetail", "ErrorMessage": "Detail is malformed."}
    if entry["Source"].startswith("aws.") and not _may_speak_for_aws(call, entry["Source"]):
        return {
            "ErrorCode": "NotAuthorizedForSourceException",
            "ErrorMessage": "Not authorized for the source.",
        }
    event = envelope(account.new_id(), entry["Source"], entry["DetailType"], detail, call.region, account.now)
    event["resources"] = entry.get("Resources", [])
    if "Time" in entry:
        event = TracedEvent(event, time=as_iso(entry["Time"].timestamp()))
        event.arrived = as_iso(account.now)
    outbox.emit(outbox.PUSH, bus, event=event)
    if not account.delivers and (found := account.inventory.at(bus)):
        archive(account, found, event)  # so that a task's setup can fill one
    return {"EventId": event["id"]}


def _may_speak_for_aws(call: Call, source: str) -> bool:
    account, own = call.account, call.account.facts[EventSource]
    return call.caller.kind == "service" or not account.delivers or source in (own.name, *own.others)


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


_DECODER = json.JSONDecoder(parse_constant=_no_constant)


def _parsed(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
