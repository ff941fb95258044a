"""Putting events on a bus. cloudenv.simulation takes them from there to the targets of its rules."""

from collections.abc import Collection
from typing import Any

from moto.events import notifications
from moto.events.models import EventsBackend
from moto.logs.models import LogsBackend

from cloudenv.aws import catalog, outbox
from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_iso
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.event_patterns import matches
from cloudenv.aws.names import ACCOUNT_ID, arn
from cloudenv.iam import Principal
from cloudenv.models import Json
from cloudenv.resources.resource import Resource

patches = Patches()


def envelope(id: str, source: str, detail_type: str, detail: Any, region: str, now: float) -> Json:
    return {
        "version": "0",
        "id": id,
        "detail-type": detail_type,
        "source": source,
        "account": ACCOUNT_ID,
        "time": as_iso(now),
        "region": region,
        "resources": [],
        "detail": detail,
    }


class ScheduledEvent(Json):
    """It is only for the rule in its `resources`, which no event that is put on the bus can claim to be."""


class TracedEvent(Json):
    """An event with what EventBridge knows of it besides its fields."""

    arrived: str | None = None  # where that is not its `time`
    forwarded = False  # from another bus
    only_for: Collection[str] = ()  # the rules that a replay names


def takes(rule_arn: str, pattern: Json | None, event: Json) -> bool:
    if isinstance(event, ScheduledEvent):
        return rule_arn in event["resources"]
    if isinstance(event, TracedEvent) and event.only_for and rule_arn not in event.only_for:
        return False
    return bool(pattern and matches(pattern, event))


def announce(account: Account, event: Json) -> None:
    """Puts an event of one of AWS's services on the default bus of its region."""
    if account.has_backend(EventsBackend, region := event["region"]):
        outbox.emit(outbox.PUSH, arn("events", "event-bus/default", region), event=event)


def forward(account: Account, bus: Resource, event: Json, request: Json, caller: Principal) -> None:
    """Hands an event on as it is. It counts as that PutEvents request, which would give it a new envelope."""
    if getattr(event, "forwarded", False):
        raise AwsError("THIRD_ACCOUNT_HOP_DETECTED", "An event from another bus is not sent to a third.")
    if account.calls_made is not None:
        operation = catalog.find_operation("events", "PutEvents")
        account.calls_made.append(Call(account, operation, request, bus.region, caller))
    handed_on = TracedEvent(event)
    handed_on.forwarded, handed_on.arrived = True, as_iso(account.now)
    outbox.emit(outbox.PUSH, bus.arn, event=handed_on)


def write_log(account: Account, region: str, target_arn: str, text: str) -> None:
    """A missing log group is no failure of the sender's."""
    backend = account.backend(LogsBackend, region)
    name = target_arn.removesuffix(":*").removeprefix(arn("logs", "log-group:", region))
    if name in backend.groups:
        backend.create_log_stream(name, stream := account.new_id())
        backend.put_log_events(name, stream, [{"timestamp": int(account.now * 1000), "message": text}])


patches.silence(
    notifications,
    "_send_safe_notification",
    reason="moto would send S3's and EC2's events to functions and state machines, whatever the permissions.",
)
