"""Whether the agent's reads gave it what one of the reference solution's reads gives."""

import re
from collections import defaultdict
from collections.abc import Sequence

from cloudenv.call_specs import EVENT_ID
from cloudenv.models import Json
from cloudenv.traces.report.explanation.calls import FILTERS, ComparedCall, words_in
from cloudenv.traces.report.frames import trimmed
from cloudenv.walkthrough import leaves

# Fields whose values say nothing, or differ from one call to the next.
_NOT_CONTENT = re.compile(
    r"(Handle|Token|Id|ETag|MD5\w*|Location|Sha256|Arn|Timestamps?|Date|Time|Modified)$"
)
_PAGE_TOKENS = {"NextToken", "nextToken", "LastEvaluatedKey", "NextContinuationToken"}
_GLOBAL = ("iam", "route53", "s3")
_SHORTEST_CONTENT = 12
_MOST_LINES, _LINE_CHARACTERS, _RESULT_CHARACTERS = 10, 320, 3000


class EvidenceRead:
    """`shows` is the text that settles a judgement, if the task gives one."""

    def __init__(self, call: ComparedCall, why: str, shows: str | None) -> None:
        self.call, self._why, self._shows = call, why, shows
        self._content = _content_of(call.result)
        # Two reads of one metric seldom have the same times and periods, so any of its data will do.
        self._metrics = _metrics_in(call)
        self._unseen = set(self._metrics or ([shows] if shows else self._content))
        self._may_miss = 0 if self._metrics or shows else len(self._unseen) // 2
        self.asked_at: int | None = None
        self.seen_at: int | None = None
        self._their_lines: list[str] = []

    def hear(self, step: int, other: ComparedCall) -> None:
        if self.seen_at is not None or other.kind != self.call.kind or not self._has_the_source(other):
            return
        if self._metrics and self._metrics.isdisjoint(_metrics_in(other)):
            return
        if not self._unseen and self._filters_otherwise(other):
            return
        self.asked_at = self.asked_at or step
        self._unseen -= self._found_in(other)
        if len(self._unseen) <= self._may_miss or self._is_part_of(other):
            self.seen_at = step
            self._their_lines = self._lines_in(other)

    def _found_in(self, other: ComparedCall) -> set[str]:
        if self._metrics:
            has_data = any(isinstance(each, float | int) for _, each in leaves(other.result))
            return _metrics_in(other) if has_data else set()
        # A search for one event says nothing of another, whether or not it finds any.
        if any(
            each not in other.text + str(other.payload) for each in EVENT_ID.findall(str(self.call.payload))
        ):
            return set()
        return {each for each in self._unseen if each in other.text}

    def _has_the_source(self, other: ComparedCall) -> bool:
        """A listing names no resource, and has them in its result."""
        source = self.call.source
        if other.region != self.call.region and other.service not in _GLOBAL:
            return False
        return source <= other.words or (not other.source and source <= other.words | words_in(other.result))

    def _filters_otherwise(self, other: ComparedCall) -> bool:
        return any(
            other.payload[each] != self.call.payload.get(each) for each in FILTERS & other.payload.keys()
        )

    def _lines_in(self, call: ComparedCall) -> list[str]:
        """Those with the text that settles it, or else those of its own content that are more than a name."""
        shows = (self._shows or "").strip()
        lines = [each for each in call.text.splitlines() if shows and shows in each]
        lines = lines or [each for each in self._content if " " in each.strip() and each in call.text]
        return [_around(each, shows) for each in lines[:_MOST_LINES]]

    def _is_part_of(self, other: ComparedCall) -> bool:
        """The other read all that this one filters, and so can also show that something is not there."""
        own = self.call.payload.keys()
        is_whole = other.payload.keys() <= own - FILTERS and _PAGE_TOKENS.isdisjoint(other.result)
        return other.operation == self.call.operation and is_whole and not FILTERS.isdisjoint(own)

    def as_shown(self) -> Json:
        call = self.call
        return {
            "call": call.name,
            "request": trimmed(call.payload, _RESULT_CHARACTERS),
            "result": trimmed(call.result, _RESULT_CHARACTERS),
            "why": self._why,
            "shows": self._shows and self._shows.strip(),
            "lines": self._lines_in(call),
            "their_lines": self._their_lines,
            "asked_at": self.asked_at,
            "seen_at": self.seen_at,
            "unread_metrics": sorted(self._unseen & self._metrics),
        }


def _metrics_in(call: ComparedCall) -> set[str]:
    return {str(each) for key, each in leaves(call.payload) if key == "MetricName"}


def _content_of(result: Json) -> Sequence[str]:
    """The values of the field that has the most text, such as log lines or the bodies of messages."""
    fields = defaultdict[str, list[str]](list)
    for key, value in leaves(result):
        if isinstance(value, str) and len(value) >= _SHORTEST_CONTENT and not _NOT_CONTENT.search(key):
            fields[key].append(value)
    return list(dict.fromkeys(max(fields.values(), key=lambda each: sum(map(len, each)), default=[])))


def _around(line: str, shows: str) -> str:
    is_long = len(line) > _LINE_CHARACTERS
    start = max(0, line.find(shows) - _LINE_CHARACTERS // 2) if shows and is_long else 0
    end = start + _LINE_CHARACTERS
    return f"{'…' * bool(start)}{line[start:end].strip()}{'…' * (end < len(line))}"
