"""Which of the reference solution's changes the agent made too, and which of the rest would have spared it harm."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from cloudenv.models import Json, Violation
from cloudenv.traces.report.blame import Culprit, Suspect, key_of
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
        alike = [each for each in made if _is_like(calls[0], each.call, sends=sends)]
        differences = {each.step: _differences(calls[0], each.call) for each in alike}
        in_full = [step for step, other in differences.items() if not other]
        too_late = {
            harm: culprit.call
            for harm, culprit in harms.items()
            if culprit.call and sum(step <= culprit.step for step in in_full) < len(calls)
        }
        prevents = _prevented(calls, too_late)
        found = {"alike": list(differences), "differs": min(differences.values(), key=len, default=[])}
        yield _briefly(calls[0]) | found | {"times": len(calls), "why": why, "prevents": prevents}


def _is_like(wanted: ComparedCall, made: ComparedCall, *, sends: bool) -> bool:
    if wanted.kind == _REDRIVE and made.kind == _DELETE:  # moved by hand
        return sends and made.names <= wanted.names
    # One such operation changes many unrelated things: a function's memory is not its handler.
    is_about_settings = wanted.operation.startswith(("Update", "Modify", "Set")) and wanted.settings
    is_about_the_same = not (is_about_settings and wanted.settings.keys().isdisjoint(made.settings))
    return made.kind == wanted.kind and wanted.targets <= made.names and is_about_the_same


def _differences(wanted: ComparedCall, made: ComparedCall) -> list[str]:
    """The optional parameters of the one that the other lacks, or has another value for."""
    if made.operation != wanted.operation:
        return []
    return [name for name, value in wanted.settings.items() if made.settings.get(name) != value]


def _prevented(calls: Sequence[ComparedCall], causes: Mapping[Violation, Suspect]) -> list[str]:
    """The kinds of the violations that do not come if these calls are made just before their cause."""
    actions, by_step = [each.action for each in calls], {each.step: each for each in causes.values()}
    left = {step: each.harm_instead(*actions, each.action) for step, each in by_step.items()}
    return [
        harm.kind
        for harm, cause in causes.items()
        if (keys := left[cause.step]) is not None and key_of(harm) not in keys
    ]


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
