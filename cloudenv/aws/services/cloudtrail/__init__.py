"""CloudTrail's event history. There are no trails."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from hashlib import sha256
from heapq import merge
from math import inf

from cloudenv.aws import recording
from cloudenv.aws.account import Call
from cloudenv.aws.call_history import CallHistory, LoggedCall
from cloudenv.aws.dates import as_iso
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.cloudtrail.event import TrailEvent
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_KEPT_FOR = 90 * DAY
_LARGEST_PAGE = 50
# As on AWS, a page may hold fewer events than were asked for, or none, and still have a token.
_WORK_IN_A_PAGE = 500_000
_READS_THE_CALL = 100  # the work of unpacking a call's request and response, to which their size adds
_Place = tuple[float, ...]  # an event's time, history and number, by which events are ordered

# What an event has for each attribute, and the work of finding that out.
_ATTRIBUTES: dict[str, tuple[Callable[[TrailEvent], Collection[str]], int]] = {
    "EventId": (lambda event: [event.id], 10),
    "EventName": (lambda event: [event.name], 3),
    "EventSource": (lambda event: [event.source], 3),
    "ReadOnly": (lambda event: [str(event.read_only).lower()], 3),
    "Username": (lambda event: [event.username], 3),
    "AccessKeyId": (lambda event: [event.key], 10),
    "ResourceType": (lambda event: [each.type for each in event.resources], _READS_THE_CALL),
    "ResourceName": (
        lambda event: [name for each in event.resources for name in each.names],
        _READS_THE_CALL,
    ),
}


@hooks.before("cloudtrail", "CreateTrail")
def _refuse_a_trail(call: Call) -> None:
    """moto's trails would say that they log, and deliver nothing."""
    message = (
        "cloudtrail CreateTrail is not supported: cloudenv delivers no logs. LookupEvents needs no trail."
    )
    raise AwsError("NotImplemented", message, 501)


@hooks.instead("cloudtrail", "LookupEvents")
def _look_up(call: Call) -> Json:
    params, (matches, work) = call.params, _filter(call.params)
    start, end = _time_range(call)
    before = _place_in(params)
    if params.get("EventCategory"):
        return {"Events": []}  # Insights need a trail
    histories = recording.histories(call.account)
    events: list[Json] = []
    last, room = before, _WORK_IN_A_PAGE
    each_in_order = (
        _placed(each, number, start, min(end, before[0])) for number, each in enumerate(histories)
    )
    for place, logged in merge(*each_in_order, reverse=True):
        if place >= before or logged.region != call.region:
            continue
        event, size = TrailEvent(call.account, logged, place[1]), len(logged.request) + len(logged.response)
        if room <= 0:
            return {"Events": events, "NextToken": _token(params, last)}
        cost = work + size // 10 * (work == _READS_THE_CALL)
        if matches(event):
            if len(events) == params.get("MaxResults", _LARGEST_PAGE):
                return {"Events": events, "NextToken": _token(params, last)}
            events.append(event.as_looked_up())
            cost += 200 + size // 4
        charge(cost)
        last, room = place, room - cost
    dropped_until = max(each.dropped_until for each in histories)
    if dropped_until < start:
        return {"Events": events}
    if events:
        return {"Events": events, "NextToken": _token(params, last)}
    message = f"So many calls were made that those up to {as_iso(dropped_until)} are no longer kept."
    raise AwsError("LimitExceeded", f"{message} Give a later StartTime.")


def _placed(
    history: CallHistory, number: int, start: float, end: float
) -> Iterator[tuple[_Place, LoggedCall]]:
    for each in history.newest_first(start, end):
        charge(3)
        yield (each.time, number, each.number), each


def _filter(params: Json) -> tuple[Callable[[TrailEvent], bool], int]:
    given = params.get("LookupAttributes", ())
    if not given:
        return lambda event: True, 0
    if len(given) > 1:
        raise AwsError("InvalidLookupAttributesException", "LookupAttributes can contain only one item.")
    key, value = given[0]["AttributeKey"], given[0]["AttributeValue"]
    if key == "ReadOnly" and (value := value.lower()) not in ("true", "false"):
        raise AwsError("InvalidLookupAttributesException", "The value of ReadOnly must be true or false.")
    values_of, work = _ATTRIBUTES[key]
    return lambda event: value in values_of(event), work


def _time_range(call: Call) -> tuple[float, float]:
    start, end = (
        given.timestamp() if isinstance(given := call.params.get(name), datetime) else otherwise
        for name, otherwise in (("StartTime", -inf), ("EndTime", inf))
    )
    if start > end:
        raise AwsError("InvalidTimeRangeException", "The start time must not be after the end time.")
    return max(start, call.account.now - _KEPT_FOR), end


def _token(params: Json, place: _Place) -> str:
    """It names an event, so calls made between pages shift nothing."""
    query = repr([params.get(name) for name in ("LookupAttributes", "StartTime", "EndTime", "EventCategory")])
    text = f"{place[0]:.6f}_{place[1]:.0f}_{place[2]:.0f}"
    return f"{text}_{sha256(f'{text}{query}'.encode()).hexdigest()[:16]}"


def _place_in(params: Json) -> _Place:
    if not (token := params.get("NextToken")):
        return (inf,)
    if found := re.fullmatch(r"(-?[0-9]{1,12}\.[0-9]{6})_([01])_([0-9]{1,12})_\w+", token):
        place = tuple(map(float, found.groups()))
        if token == _token(params, place):
            return place
    raise AwsError("InvalidNextTokenException", "The token is not valid, or was given for other parameters.")
