"""What became of an incident's events, and what its functions logged on the way."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress

from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.models import Json
from cloudenv.simulation.traffic.tally import Located
from cloudenv.traces.report.frames import trimmed

_FAILURES = '?ERROR ?"Task timed out" ?"Status: error" ?"Status: timeout"'
_VARYING = re.compile(r"\d{4}-\d\d-\d\dT\S+|(RequestId: )?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MOST_LINES, _MOST_SHOWN, _LINE_CHARACTERS = 1000, 3, 400


def events_of(found: Mapping[Located, int], producers: Set[str]) -> list[Json]:
    counts = Counter[tuple[str, tuple[str, ...]]]()
    for (producer, state, places), number in found.items():
        if producer in producers:
            counts[state, places] += number
    return [{"state": state, "places": places, "count": each} for (state, places), each in counts.items()]


def failures_of(settled: Account, names: Set[str], since: float) -> Iterator[Json]:
    """The commonest errors in the logs of those of `names` that are functions."""
    for function in (each.name for each in settled.inventory.of_kind("lambda") if each.name in names):
        with suppress(AwsError):  # it has no log
            asked = {"filterPattern": _FAILURES, "startTime": int(since * 1000), "limit": _MOST_LINES}
            found = settled.call(
                "logs", "FilterLogEvents", {"logGroupName": f"/aws/lambda/{function}", **asked}
            )
            lines = Counter(" ".join(_VARYING.sub("", each["message"]).split()) for each in found["events"])
            for line, times in lines.most_common(_MOST_SHOWN):
                yield {"function": function, "line": trimmed(line, _LINE_CHARACTERS), "times": times}
