"""Which of the reference solution's changes the agent made too, and which of the rest would have spared it harm."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from cloudenv.models import Json, Violation
from cloudenv.traces.report.blame import Culprit, key_of
from cloudenv.traces.report.explanation.calls import ComparedCall
from cloudenv.traces.report.frames import trimmed

_REQUEST_CHARACTERS, _MOST_NAMES = 600, 6
_REDRIVE, _SEND, _DELETE = (
    ("sqs", each) for each in ("StartMessageMoveTask", "SendMessage", "DeleteMessage")
)


class AgentsChange(NamedTuple):
    step: int
    call: ComparedCall
    error: str | None


def remedy(
    wanted: Sequence[tuple[ComparedCall, str]],
    changes: Sequence[AgentsChange],
    harms: Mapping[Violation, Culprit],
) -> Iterator[Json]:
    """`wanted` has the reference solution's changes to one part of the account, each with its reason."""
    made = [each for each in changes if not each.error]
    sends = any(each.call.kind == _SEND for each in made)
    for (_, _, why), run in groupby(wanted, lambda each: (each[0].name, each[0].names, each[1])):
        calls = [call for call, _ in run]
        alike = [each.step for each in made if _is_like(calls[0], each.call, sends=sends)]
        prevents = [
            each.kind
            for each, culprit in harms.items()
            if len(calls) > sum(step <= culprit.step for step in alike) and _prevents(calls, each, culprit)
        ]
        yield _briefly(calls[0]) | {"times": len(calls), "why": why, "alike": alike, "prevents": prevents}


def _is_like(wanted: ComparedCall, made: ComparedCall, *, sends: bool) -> bool:
    if wanted.kind == _REDRIVE and made.kind == _DELETE:  # moved by hand
        return sends and made.names <= wanted.names
    has_the_settings = made.operation != wanted.operation or wanted.settings <= made.settings
    return made.kind == wanted.kind and wanted.names <= made.names and has_the_settings


def _prevents(calls: Sequence[ComparedCall], harm: Violation, culprit: Culprit) -> bool:
    """Tried on a copy: these calls, and then the one that caused it."""
    if not (cause := culprit.call):
        return False
    left = cause.harm_instead(*(each.action for each in calls), cause.action)
    return left is not None and key_of(harm) not in left


def grouped(changes: Sequence[AgentsChange]) -> Iterator[Json]:
    """Calls of one operation on the same resources are one entry, with the request of the first."""
    groups = defaultdict(list)
    for each in changes:
        groups[each.call.name, *map(frozenset, (each.call.names, each.call.settings)), each.error].append(
            each
        )
    for group in groups.values():
        yield _briefly(group[0].call) | {"steps": [each.step for each in group], "error": group[0].error}


def _briefly(call: ComparedCall) -> Json:
    request = trimmed(call.message or call.payload, _REQUEST_CHARACTERS)
    return {"call": call.name, "names": sorted(call.names)[:_MOST_NAMES], "request": request}
