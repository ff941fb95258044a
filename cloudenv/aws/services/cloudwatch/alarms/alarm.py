"""An alarm, its history, and what follows when its state changes."""

import json
from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from moto.cloudwatch import models

from cloudenv.aws.account import Account
from cloudenv.aws.clock import Trail
from cloudenv.aws.constraints import lower_camel
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.names import arn
from cloudenv.aws.services.cloudwatch.alarms.rules import Rule
from cloudenv.aws.tape import Tape
from cloudenv.models import Json

NOTIFY = "cloudwatch alarm actions"
OK, ALARM, INSUFFICIENT_DATA = "OK", "ALARM", "INSUFFICIENT_DATA"
ACTIONS = {OK: "OKActions", ALARM: "AlarmActions", INSUFFICIENT_DATA: "InsufficientDataActions"}
METRIC_ALARM, COMPOSITE_ALARM = "MetricAlarm", "CompositeAlarm"
_WORK_PER_ITEM = 300  # of history


class State(NamedTuple):
    value: str
    reason: str
    time: float
    data: str | None = None  # JSON

    def in_history(self) -> Json:
        data = {"stateReasonData": json.loads(self.data)} if self.data else {}
        return {"stateValue": self.value, "stateReason": self.reason, **data}


class Alarm(models.Alarm):  # type: ignore[misc]
    """moto keeps it, counts it and tags it, and knows nothing more of it."""

    def __init__(self, region: str, name: str, now: float) -> None:
        self.region_name, self.name, self.alarm_arn = region, name, arn("cloudwatch", f"alarm:{name}", region)
        self.settings: Json = {}  # as DescribeAlarms gives them. They are replaced, and never edited
        self.configured_at = now
        self.composed_of: Rule | None = None
        self.state = State(INSUFFICIENT_DATA, "Unchecked: Initial alarm creation", now)
        self.failure: str | None = None  # why it could not be evaluated

    @property
    def type(self) -> str:
        return COMPOSITE_ALARM if self.composed_of else METRIC_ALARM

    @property
    def children(self) -> tuple[str, ...]:
        return self.composed_of.children if self.composed_of else ()

    def describe(self) -> Json:
        state, changed = self.state, as_date(self.state.time)
        return {
            **self.settings,
            "AlarmArn": self.alarm_arn,
            "AlarmConfigurationUpdatedTimestamp": as_date(self.configured_at),
            "StateValue": state.value,
            "StateReason": self.failure or state.reason,
            **({"StateReasonData": state.data} if state.data else {}),
            **({"EvaluationState": "EVALUATION_ERROR"} if self.failure else {}),
            "StateUpdatedTimestamp": changed,
            "StateTransitionedTimestamp": changed,
        }


class Alarms:
    """Those of one region, for use inside a transaction."""

    def __init__(self, account: Account, region: str) -> None:
        self._account, self._region = account, region
        self.backend: Any = account.backend(models.CloudWatchBackend, region)
        self.by_name: dict[str, Alarm] = self.backend.alarms

    def history(self) -> Iterator[tuple[Any, ...]]:
        """The time, the alarm's name and type, and the type, summary and data of each item, oldest first."""
        return iter(getattr(self.backend, "alarm_history", ()))

    def note(self, name: str, alarm_type: str, item_type: str, summary: str, data: Json) -> None:
        text = compact_json(data)
        charge(_WORK_PER_ITEM, stored=len(text))
        tape = vars(self.backend).setdefault("alarm_history", Tape())
        tape.append((self._account.now, name, alarm_type, item_type, summary, text))

    def set_state(self, alarm: Alarm, state: State) -> None:
        """As on AWS, the reason is that of the last change. Composite alarms follow at once."""
        if not self._change(alarm, state):
            return
        changed, composites = {alarm.name}, self.composites()
        for name in TopologicalSorter(composites).static_order():
            if causes := [self.by_name[each] for each in composites.get(name, ()) if each in changed]:
                when = as_date(state.time).strftime("%A %d %B, %Y %H:%M:%S UTC")
                reason = f"{causes[0].alarm_arn} transitioned to {causes[0].state.value} at {when}"
                parent = self.by_name[name]
                if self._change(parent, self.by_its_rule(parent, causes)._replace(reason=reason)):
                    changed.add(name)

    def composites(self) -> dict[str, tuple[str, ...]]:
        """Each one's children."""
        found = {name: each.children for name, each in self.by_name.items() if each.composed_of}
        charge(len(self.by_name) + 5 * sum(map(len, found.values())))
        return found

    def by_its_rule(self, composite: Alarm, causes: list[Alarm]) -> State:
        """With no reason yet."""
        assert composite.composed_of
        holds = composite.composed_of.holds(lambda name: self.by_name[name].state.value)
        triggering = [
            {"arn": each.alarm_arn, "state": {"value": each.state.value, "timestamp": stamp(each.state.time)}}
            for each in causes
        ]
        data = compact_json({"triggeringAlarms": triggering})
        return State(ALARM if holds else OK, "", self._account.now, data)

    def _change(self, alarm: Alarm, new: State) -> bool:
        if (old := alarm.state).value == new.value:
            return False
        alarm.state = new
        data = {"version": "1.0", "oldState": old.in_history(), "newState": new.in_history()}
        self.note(
            alarm.name, alarm.type, "StateUpdate", f"Alarm updated from {old.value} to {new.value}", data
        )
        change = {"region": self._region, "settings": alarm.settings, "configured_at": alarm.configured_at}
        # In a transaction of its own, so that nothing which it sets off can undo the change.
        self._account.clock.schedule(NOTIFY, change | {"old": old, "new": new}, 1, Trail())
        return True


def stamp(time: float) -> str:
    return as_date(time).isoformat(timespec="milliseconds").replace("+00:00", "+0000")


def compact_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def in_camel_case(value: Any) -> Any:
    """Settings, as events and the history spell them."""
    if isinstance(value, dict):
        return {lower_camel(key): in_camel_case(each) for key, each in value.items()}
    return list(map(in_camel_case, value)) if isinstance(value, list) else value
