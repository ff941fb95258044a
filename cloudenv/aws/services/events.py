"""Event buses and their rules."""

import copy
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from moto.events import notifications
from moto.events.models import EventPattern, EventsBackend, Rule
from moto.events.utils import EventTemplateParser

from cloudenv.aws import outbox
from cloudenv.aws.account import Account
from cloudenv.aws.emulator.world import override, silence
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import ACCOUNT_ID, arn, node_id
from cloudenv.aws.rules import Call, after
from cloudenv.aws.services import reads
from cloudenv.models import Json


@reads(EventsBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for name, bus in backend.event_buses.items():
        rules = [
            {
                "name": rule.name,
                "arn": rule.arn,
                "enabled": rule.state != "DISABLED",
                "pattern": rule.event_pattern.get_pattern() or None,
                "targets": rule.targets,
            }
            for rule in bus.rules.values()
        ]
        config = {"policy": document(bus.policy), "rules": rules}
        listed = name != "default" or bool(rules)
        yield Resource(
            node_id("events", name, region), "events", name, bus.arn, region, config, listed=listed
        )


def envelope(id: str, source: str, detail_type: str, detail: Any, region: str, now: float) -> Json:
    return {
        "version": "0",
        "id": id,
        "detail-type": detail_type,
        "source": source,
        "account": ACCOUNT_ID,
        "time": datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "region": region,
        "resources": [],
        "detail": detail,
    }


def matches(pattern: Json, event: Json) -> bool:
    """EventBridge's pattern language, which Lambda's event filters share."""
    try:
        return bool(EventPattern(None, pattern).matches_event(event))
    except Exception:  # moto raises all sorts for a pattern that does not fit the event's shape
        return False


def input_for(target: Json, event: Json) -> Any:
    """What the target receives, after any constant, path or template that it asks for."""
    if "Input" in target:
        return document(target["Input"])
    transformer = target.get("InputTransformer", {})
    if "InputPath" in target:
        transformer = {"InputPathsMap": {"part": target["InputPath"]}, "InputTemplate": "<part>"}
    if not transformer:
        return event
    try:
        return EventTemplateParser.parse(
            transformer["InputTemplate"], transformer.get("InputPathsMap", {}), event
        )
    except Exception:  # as above, for a template that does not fit
        return None


@after("events", "PutEvents")
def _emit(call: Call, result: Json) -> None:
    for entry, outcome in zip(call.params["Entries"], result["Entries"], strict=True):
        if id := outcome.get("EventId"):
            detail = json.loads(entry["Detail"])
            event = envelope(id, entry["Source"], entry["DetailType"], detail, call.region, call.account.now)
            bus = entry.get("EventBusName", "default").rpartition("event-bus/")[2]
            outbox.emit(
                arn("events", f"event-bus/{bus}", call.region),
                event | {"resources": entry.get("Resources", [])},
            )


@override(Rule, "send_to_targets")
def _archive_and_log_only(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    """moto keeps the targets that cloudenv.graph does not deliver to and that stay inside the account."""
    rule = copy.copy(self)
    rule.targets = [
        each for each in self.targets if ":log-group:" in each["Arn"] or each["Arn"].endswith(":::")
    ]
    if rule.targets and self.state != "DISABLED":
        original(rule, *args, **kwargs)


silence(notifications, "_send_safe_notification")
