"""What becomes of the parameters that no handler acts on. data/parameters.csv gives each a treatment:

works     It is read, or a hook refuses it, in a way that the sweep's survey cannot see
harmless  It could change nothing here, as with a token for retries
paged     `listings` pages the answer, and keeps the limit from the handler
selects   `listings` keeps the items whose field is it (=), starts with it (^), or is at least (<) or at most (>) it
refused   Going on would give a wrong answer, so the call is NotImplemented
unused, stored, billed, fixed, unrun   The call goes on, with a notice

A row names operations (`Get*` is all that start so) and paths to their parameters (`*` is the operation itself).
A plain path applies when its value is not empty, `Path!=a|b` when it is neither of those, and `Path~regex` when it
matches. In these tests `self` stands for this account's id. Where two rows name a path, the first holds.

A.B       A structure's member or a map's key. A list stands for each of its items
A.*.B     Through every value of a map
A.**.B    At any depth, for shapes that contain themselves
A[b.c]    In a list of keys and values, the value of the key `b.c`
A.(B|C)   Short for A.B and A.C

A path with no test covers all that is below it. One below it can still have a row of its own.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from cloudenv.aws.catalog import Operation
from cloudenv.aws.data_files import rows_in
from cloudenv.aws.errors import unsupported
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.models import Json

WHOLE = "*"
NOTICES = {
    "unused": "is accepted, but has no effect in cloudenv",
    "stored": "is stored, but has no other effect in cloudenv",
    "billed": "is stored and charged for, but has no other effect in cloudenv",
    "fixed": "gives a fixed answer in cloudenv, whatever the account holds",
    "unrun": "runs no function in cloudenv, so the function's work is not done",
}
TREATMENTS = ("works", "harmless", "paged", "selects", "refused", *NOTICES)
_STEP = re.compile(r"\[.*?\]|[^.\[]+")
_CHOICE = re.compile(r"\(([^()]*)\)")


class TreatmentRow(NamedTuple):
    service: str
    treatment: str
    operations: str
    parameters: str
    summary: str  # for the documentation

    def covers(self, name: str) -> bool:
        return any(
            name.startswith(each[:-1]) if each.endswith("*") else name == each
            for each in self.operations.split()
        )


class Entry(NamedTuple):
    treatment: str
    path: str
    operator: str
    operand: str

    @property
    def parameter(self) -> str:
        return steps_of(self.path)[0]

    def is_asked_for(self, params: Json) -> bool:
        if self.path == WHOLE:
            return True
        values = values_at(params, self.path)
        if self.operator == "!=":
            usual = self.operand.lower().split("|")
            return any(str(each).lower().replace(ACCOUNT_ID, "self") not in usual for each in values)
        if self.operator == "~":
            return any(re.match(self.operand, str(each).replace(ACCOUNT_ID, "self")) for each in values)
        return any(map(_is_set, values))


@cache
def rows() -> list[TreatmentRow]:
    return [TreatmentRow(*each) for each in rows_in("parameters.csv")]


def entries_in(row: TreatmentRow) -> list[Entry]:
    parts = ((*re.split(r"(!=|[=~^<>])", each, maxsplit=1), "", "") for each in row.parameters.split())
    return [Entry(row.treatment, path, *each[1:3]) for each in parts for path in _spelt_out(each[0])]


def _spelt_out(path: str) -> list[str]:
    if not (choice := _CHOICE.search(path)):
        return [path]
    before, after = path[: choice.start()], path[choice.end() :]
    return list(
        dict.fromkeys(full for each in choice[1].split("|") for full in _spelt_out(before + each + after))
    )


@cache
def entries(operation: Operation, *treatments: str) -> tuple[Entry, ...]:
    members = {WHOLE, *getattr(operation.model.input_shape, "members", ())}
    found: dict[str, Entry] = {}
    for row in rows():
        if row.service == operation.service and row.covers(operation.name):
            found = {each.path: each for each in entries_in(row) if each.parameter in members} | found
    return tuple(found[path] for path in sorted(found) if found[path].treatment in treatments)


def refuse_unsupported(operation: Operation, params: Json) -> None:
    for entry in entries(operation, "refused"):
        if entry.is_asked_for(params):
            raise unsupported(_subject(operation, entry))


def notices(operation: Operation, payload: Json) -> list[str]:
    """They follow from the request alone, and so can tell nothing of the account or the task."""
    return [
        f"{_subject(operation, entry)} {NOTICES[entry.treatment]}."
        for entry in entries(operation, *NOTICES)
        if (entry.parameter in payload or entry.path == WHOLE) and entry.is_asked_for(payload)
    ]


@cache
def steps_of(path: str) -> tuple[str, ...]:
    return tuple(_STEP.findall(path))


def values_at(value: Any, path: str) -> Iterator[Any]:
    """A list, on the way or at the end, stands for each of its items."""
    return _follow(value, steps_of(path))


def _follow(value: Any, steps: tuple[str, ...]) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _follow(item, steps)
    elif not steps:
        yield from [value] * (value is not None)
    elif isinstance(value, dict):
        step, rest = steps[0], steps[1:]
        if step == "**":
            yield from _follow([each for each in _structures_in(value) if rest[0] in each], rest)
        elif step == "*":
            yield from _follow(list(value.values()), rest)
        elif not step.startswith("["):
            yield from _follow(value.get(step), rest)
        elif value.get("Key", value.get("name")) == step[1:-1]:
            yield from _follow(value.get("Value", value.get("value")), rest)


def _structures_in(value: Json) -> list[Json]:
    found: list[Any] = [value]
    for each in found:
        parts = each.values() if isinstance(each, dict) else each
        found += [part for part in parts if isinstance(part, dict | list)]
    return [each for each in found if isinstance(each, dict)]


def _is_set(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_set, value.values() if isinstance(value, dict) else value))
    return bool(value)


def _subject(operation: Operation, entry: Entry) -> str:
    call = f"{operation.service} {operation.name}"
    if entry.path == WHOLE:
        return f"What {call} asks for" if entry.treatment in ("stored", "billed") else call
    path = " within ".join(reversed(entry.path.split(".**.")))
    return f"{call}: {'this value of ' * bool(entry.operand)}{path}"
