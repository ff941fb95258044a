"""Archives of a bus's events, and replays of them."""

import json
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from math import inf
from typing import Any, NamedTuple

from moto.events.models import EventPattern, EventsBackend, Replay, ReplayState

from cloudenv.aws import outbox, references
from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date, as_iso
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.event_patterns import check_pattern
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.services.events.buses import NOT_FOUND, backend_of, bus_of
from cloudenv.aws.services.events.sending import TracedEvent, takes
from cloudenv.aws.stores import Store, StoredItem
from cloudenv.aws.timers import DAY, set_timer
from cloudenv.models import Json
from cloudenv.resources.resource import Resource

hooks = Hooks()
patches = Patches()

_REPLAY = "events replay"
_SECONDS_TO_START, _REPLAYED_IN_A_SECOND = 5, 20
_RULE_PREFIX = "Events-Archive-"


class _Archived(NamedTuple):
    arrived: float
    time: str
    size: int
    text: str


def archive(account: Account, bus: Resource, event: Json) -> None:
    """Keeps the event in each of the bus's archives whose own rule takes it."""
    for rule in bus.config["rules"]:
        if not (rule["name"].startswith(_RULE_PREFIX) and rule["targets"]):
            continue
        archives: Any = account.backend(EventsBackend, bus.region).archives
        found = archives.get(rule["name"].removeprefix(_RULE_PREFIX))
        if found and found.event_bus_name == bus.name and takes(rule["arn"], rule["pattern"], event):
            size = len(event["source"] + event["detail-type"] + event["time"] + json.dumps(event["detail"]))
            charge(5, stored=len(text := json.dumps(event)))
            found.events.append(_Archived(account.now, event["time"], size, text))


def _until(archive: Any, kept: _Archived) -> float:
    """When it expires. One that had expired before the retention was last changed stays expired."""
    expired_by = vars(archive).get("expired_by", -inf)
    return kept.arrived if kept.arrived <= expired_by else kept.arrived + (archive.retention or inf) * DAY


def _unexpired(account: Account, archive: Any) -> dict[int, _Archived]:
    charge(len(archive.events))
    return {number: each for number, each in enumerate(archive.events) if _until(archive, each) > account.now}


@hooks.stores(EventsBackend)
def _archives(account: Account, backend: Any) -> Iterator[Store]:
    for name, each in backend.archives.items():
        id = node_id("events-archive", name, backend.region_name)
        yield Store(id, range(len(each.events)), partial(_stored, each))


def _stored(archive: Any, number: int) -> list[StoredItem]:
    kept = archive.events[number]
    return [StoredItem(kept.text.encode(), _until(archive, kept))]


@hooks.before("events", "CreateArchive", "UpdateArchive")
def _check_settings(call: Call) -> None:
    references.require_key(call, call.params.get("KmsKeyIdentifier"), "ValidationException")
    if call.params.get("EventPattern"):
        check_pattern(call.params["EventPattern"], "InvalidEventPatternException")


@hooks.before("events", "UpdateArchive")
def _update(call: Call) -> None:
    """moto takes a retention of 0 for none given, and leaves the old pattern on the archive's rule."""
    params = call.params
    if (found := backend_of(call).archives.get(params["ArchiveName"])) is None:
        return
    if found.retention:
        found.expired_by = max(vars(found).get("expired_by", -inf), call.account.now - found.retention * DAY)
    found.retention = params.get("RetentionDays", found.retention)
    if params.get("EventPattern"):
        pattern = json.loads(params["EventPattern"]) | {"replay-name": [{"exists": False}]}
        found.rule.event_pattern = EventPattern.load(json.dumps(pattern))


@hooks.after("events", "CreateArchive", "UpdateArchive")
def _keep_key(call: Call, result: Json) -> None:
    if "KmsKeyIdentifier" in call.params:
        backend_of(call).archives[call.params["ArchiveName"]].key = call.params["KmsKeyIdentifier"]


@hooks.before("events", "ListArchives")
def _require_bus(call: Call) -> None:
    if "EventSourceArn" in call.params:
        bus_of(call, "EventSourceArn")


@hooks.after("events", "DescribeArchive", "ListArchives")
def _measure(call: Call, result: Json) -> None:
    for shown in result.get("Archives", [result]):
        found = backend_of(call).archives[shown["ArchiveName"]]
        kept = _unexpired(call.account, found).values()
        shown |= {"EventCount": len(kept), "SizeBytes": sum(each.size for each in kept)}
        if shown is result and vars(found).get("key"):
            shown["KmsKeyIdentifier"] = found.key


patches.silence(Replay, "replay_events", reason="moto replays the whole archive, to every rule, at once.")


@hooks.after("events", "StartReplay")
def _start(call: Call, result: Json) -> None:
    backend, params, account = backend_of(call), call.params, call.account
    replay, found = backend.replays[params["ReplayName"]], _archive_of(backend, params["EventSourceArn"])
    rules = {rule.arn for rule in backend.event_buses[found.event_bus_name].rules.values()}
    for each in sorted(set(params["Destination"].get("FilterArns", ())) - rules):
        raise invalid(f"Parameter Destination.FilterArns is not valid. Reason: the bus has no rule {each}.")
    start, end = (as_iso(params[name].timestamp()) for name in ("EventStartTime", "EventEndTime"))
    kept = _unexpired(account, found)
    wanted = (number for number, each in kept.items() if start <= each.time <= end)
    replay.waiting = sorted(wanted, key=lambda number: kept[number].time)
    replay.archive_id = found.uuid
    set_timer(account, replay, _REPLAY, account.now + _SECONDS_TO_START, region=call.region, name=replay.name)


def _archive_of(backend: Any, arn: str) -> Any:
    return backend.archives.get(arn.rpartition("/")[2])


@hooks.handles(_REPLAY)
def _replay_some(account: Account, region: str, name: str) -> None:
    backend: Any = account.backend(EventsBackend, region)
    replay = backend.replays[name]
    found = _archive_of(backend, replay.source_arn)
    if replay.state is ReplayState.CANCELLING:
        replay.state = ReplayState.CANCELLED
    elif not found or found.uuid != replay.archive_id:
        replay.state = ReplayState.FAILED
    else:
        for number in replay.waiting[:_REPLAYED_IN_A_SECOND]:
            event = TracedEvent(json.loads(found.events[number].text), id=account.new_id())
            event["replay-name"], replay.reached = name, event["time"]
            event.only_for, event.arrived = replay.destination.get("FilterArns", ()), as_iso(account.now)
            outbox.emit(outbox.PUSH, found.source_arn, event=event)
        del replay.waiting[:_REPLAYED_IN_A_SECOND]
        replay.state = ReplayState.RUNNING if replay.waiting else ReplayState.COMPLETED
    if replay.state is ReplayState.RUNNING:
        set_timer(account, replay, _REPLAY, account.now + 1, region=region, name=name)
    else:
        replay.waiting, replay.end_time = [], as_date(account.now).replace(tzinfo=None)


@hooks.instead("events", "CancelReplay")
def _cancel(call: Call) -> Json:
    name = call.params["ReplayName"]
    if (replay := backend_of(call).replays.get(name)) is None:
        raise AwsError(NOT_FOUND, f"Replay {name} does not exist.")
    if replay.state not in (ReplayState.STARTING, ReplayState.RUNNING):
        raise AwsError("IllegalStatusException", f"Replay {name} is not in a valid state for this operation.")
    replay.state = ReplayState.CANCELLING
    return {"ReplayArn": replay.arn, "State": replay.state.value}


@hooks.after("events", "DescribeReplay", "ListReplays")
def _show_progress(call: Call, result: Json) -> None:
    for shown in result.get("Replays", [result]):
        if reached := vars(backend_of(call).replays[shown["ReplayName"]]).get("reached"):
            shown["EventLastReplayedTime"] = datetime.fromisoformat(reached)
