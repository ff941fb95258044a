"""Puts a stand-in in the state that an event's recorded outcome implies. The cases are in implied.yaml."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import jmespath
from pydantic import BaseModel, ConfigDict

from cloudenv.aws.catalog import Effect, Operation, find_operation, operation_names
from cloudenv.engine import supported
from cloudenv.files import read_yaml
from cloudenv.models import Json
from cloudenv.traces.cloudtrail.references import Reference
from cloudenv.traces.cloudtrail.shapes import fit
from cloudenv.traces.cloudtrail.stand_ins import StandIn, StandIns
from cloudenv.traces.cloudtrail.values import Subject, searched

# By a call's verb: those of the calls that can have come before it.
_LINKS = {
    "Detach": ("Attach",),
    "Disassociate": ("Associate",),
    "Deregister": ("Register",),
    "Remove": ("Add",),
    "Revoke": ("Authorize",),
}
_EARLIER = {
    **_LINKS,
    **dict.fromkeys(("Get", "Describe", "Delete", "Update", "Modify", "Replace"), ("Put", "Create", "Set")),
    "Start": ("Stop", "Create"),
    "Stop": ("Start",),
    "Enable": ("Disable",),
    "Disable": ("Enable",),
    "Authorize": ("Revoke",),
    "Cancel": ("Schedule",),
    "Restore": ("Delete",),
}
_SHORTEST_LASTING_ID = 12  # one such as v2 means something else in the next event


class ImpliedCall(BaseModel):
    model_config = ConfigDict(extra="forbid")

    call: str
    payload: Json = {}
    each: str = "[@]"
    gives: dict[str, str] = {}


class Implication(BaseModel):
    model_config = ConfigDict(extra="forbid")

    calls: re.Pattern[str]
    ours: re.Pattern[str] = re.compile(".+")
    says: re.Pattern[str] = re.compile("")
    recorded: str | None = None
    even_if_new: bool = False
    first: list[ImpliedCall] = []
    instead: Json = {}


@cache
def implications() -> list[Implication]:
    return [Implication(**each) for each in read_yaml(Path(__file__).with_name("implied.yaml"))]


class ImpliedState:
    """`in_task` leaves alone whatever is the task's own."""

    def __init__(self, stand_ins: StandIns, in_task: bool) -> None:
        self._stand_ins = stand_ins
        self._in_task = in_task

    def attempts(
        self, operation: Operation, subject: Subject, recorded: str | None, code: str, message: str
    ) -> Iterator[Json]:
        """Makes one change after another, and after each gives the payload with which to call again."""
        if self._in_task and operation.effect is Effect.READ and not subject.named:
            return
        name, payload = f"{operation.service} {operation.name}", dict(subject.payload)
        fitting = [
            each
            for each in implications()
            if each.recorded == recorded
            and each.calls.fullmatch(name)
            and (recorded or (each.ours.search(code) and each.says.search(message)))
        ]
        for each in fitting:
            if not each.first or self._may_change(subject.named, each.even_if_new):
                made = [self._take(step, operation, subject, payload) for step in each.first]
                if self._substitute(each.instead, operation, subject, payload) or any(made):
                    yield payload
        if recorded is None and not fitting:
            verb = re.split(r"(?<=.)(?=[A-Z])", operation.name)[0]
            is_link = verb in _LINKS and any(map(self._stand_ins.is_one, subject.named))
            for earlier in _earlier(operation, verb) if is_link or self._may_change(subject.named) else ():
                if self._take(
                    ImpliedCall(call=earlier), operation, subject, payload, "link" if is_link else "state"
                ):
                    yield payload

    def obstacles(
        self, operation: Operation, subject: Subject, recorded: str | None
    ) -> list[tuple[str, str, Json]]:
        """For a change that AWS refused: the service, operation and payload of each call that makes us refuse it."""
        return [
            (earlier.service, earlier.name, given)
            for each in implications()
            if each.recorded == recorded and each.calls.fullmatch(f"{operation.service} {operation.name}")
            if self._may_change(subject.named, each.even_if_new)
            for step in each.first
            for earlier, given in self._calls(step, operation, subject, subject.payload)
        ]

    def _calls(
        self, step: ImpliedCall, operation: Operation, subject: Subject, payload: Json
    ) -> Iterator[tuple[Operation, Json]]:
        service, _, name = step.call.rpartition(" ")
        earlier = find_operation(service or operation.service, name)
        shape = earlier.model.input_shape
        for item in searched(step.each, payload) or ():
            inherited = {} if service else {k: v for k, v in payload.items() if shape and k in shape.members}
            given = {k: v for k, v in fit(inherited, shape).payload.items() if k not in step.payload}
            yield earlier, given | self._stand_ins.fill(step.payload, subject._replace(payload=item))

    def _may_change(self, named: list[Reference], even_new: bool = False) -> bool:
        """A stand-in may be adjusted. What the log itself made may be only with `even_new`, and a task's own never."""
        older = [self._stand_ins.is_one(each) for each in named]
        new = [self._stand_ins.is_new(each) for each in named]
        if self._in_task and not all(map(max, older, new)):
            return False
        return not named or any(older) or even_new

    def _take(
        self, step: ImpliedCall, operation: Operation, subject: Subject, payload: Json, kind: str = "state"
    ) -> bool:
        made = False
        for earlier, given in self._calls(step, operation, subject, payload):
            outcome = self._stand_ins.call(earlier.service, earlier.name, given, subject.region)
            if outcome.error is None:
                made = True
                ends = " and ".join(each.name for each in subject.named) or operation.name
                self._stand_ins.made.append(
                    StandIn(f"{earlier.service} {kind}", ends, earlier.name, subject.region)
                )
                self._replace(payload, step.gives, outcome.result)
        return made

    def _substitute(self, instead: Json, operation: Operation, subject: Subject, payload: Json) -> bool:
        before = len(self._stand_ins.made)
        for member, template in instead.items():
            value = self._stand_ins.fill(template, subject)
            changed = _without(payload, member) if value is None else payload | {member: value}
            if changed != payload:
                was = f"{member} {payload.get(member, '')}".strip()[:100]
                made = StandIn(f"{operation.service} parameter", was, str(value or "none"), subject.region)
                self._stand_ins.made.append(made)
                payload.clear()
                payload.update(changed)
        return len(self._stand_ins.made) > before

    def _replace(self, payload: Json, gives: dict[str, str], result: Any) -> None:
        for member, path in gives.items():
            if member in payload and (ours := jmespath.search(path, result)):
                if len(str(payload[member])) >= _SHORTEST_LASTING_ID:
                    self._stand_ins.renaming.add(payload[member], ours)
                payload[member] = ours


def _without(value: Any, member: str) -> Any:
    if isinstance(value, dict):
        return {name: _without(item, member) for name, item in value.items() if name != member}
    return [_without(item, member) for item in value] if isinstance(value, list) else value


def _earlier(operation: Operation, verb: str) -> Iterator[str]:
    """The operations that can have come before this one. Each takes all its required parameters."""
    shape = operation.model.input_shape
    needed = set(shape.required_members if shape else ())
    for other in _EARLIER.get(verb, ()):
        name = other + operation.name.removeprefix(verb).replace("From", "To")
        if name in operation_names(operation.service) and supported(operation.service, name):
            taken = find_operation(operation.service, name).model.input_shape
            if needed <= set(taken.members if taken else ()):
                yield name
