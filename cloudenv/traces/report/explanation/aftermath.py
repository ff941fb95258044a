"""What became of an incident's events, and what its functions logged on the way."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress

from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.goals.incident.ending import left_alone
from cloudenv.graph.application import MEMORY_AT_REST, Application, Program
from cloudenv.models import Json
from cloudenv.simulation.traffic.tally import whereabouts
from cloudenv.traces.report.frames import trimmed

_FAILURES = '?ERROR ?"Task timed out" ?"Status: error" ?"Status: timeout"'
_VARYING = re.compile(r"\d{4}-\d\d-\d\dT\S+|(RequestId: )?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MOST_LINES, _MOST_SHOWN, _LINE_CHARACTERS = 1000, 3, 400


def events_of(
    found: Iterable[tuple[tuple[str, str, tuple[str, ...]], int]], producers: Set[str]
) -> list[Json]:
    counts = Counter[tuple[str, tuple[str, ...]]]()
    for (producer, state, places), number in found:
        if producer in producers:
            counts[state, places] += number
    return [{"state": state, "places": places, "count": each} for (state, places), each in counts.items()]


def strays(settled: Account, others: Iterable[Account]) -> Counter[tuple[str, str, tuple[str, ...]]]:
    """The events that reached a place which none of their producer's reaches in the `others`, once those settle."""
    usual = defaultdict[str, set[str]](set)
    for event, found in (item for each in others for item in whereabouts(left_alone(each)).items()):
        usual[event.producer.spec.name].update(found.reached)
    reached = ((event.producer.spec.name, found.reached) for event, found in whereabouts(settled).items())
    return Counter(
        (name, "astray", places)
        for name, own in reached
        if (places := tuple(sorted(own.keys() - usual[name])))
    )


def failures_of(settled: Account, names: Set[str], since: float) -> Iterator[Json]:
    """The commonest errors in the logs of those of `names` that are functions."""
    for resource in (each for each in settled.inventory.of_kind("lambda") if each.name in names):
        function, program = (
            resource.name,
            settled.facts[Application].programs.get(resource.config["code_sha256"]),
        )
        with suppress(AwsError):  # it has no log
            asked = {"filterPattern": _FAILURES, "startTime": int(since * 1000), "limit": _MOST_LINES}
            found = settled.call(
                "logs", "FilterLogEvents", {"logGroupName": f"/aws/lambda/{function}", **asked}
            )
            lines = Counter(" ".join(_VARYING.sub("", each["message"]).split()) for each in found["events"])
            for line, times in lines.most_common(_MOST_SHOWN):
                shown = {"function": function, "line": trimmed(line, _LINE_CHARACTERS), "times": times}
                yield shown | {"need": _need(program, line) if program else None}


def _need(program: Program, error: str) -> str | None:
    """What a batch takes of the limit that it ran into."""
    if "timed out" in error and program.seconds_per_event:
        return f"It takes {program.seconds_per_event:g} s for each event in a batch."
    if "OutOfMemory" in error and program.megabytes_per_event:
        return (
            f"It takes {MEMORY_AT_REST} MB, and {program.megabytes_per_event} more for each event in a batch."
        )
    return None
