"""Finds the step that caused each violation. A grade looks ahead, so harm shows in it as soon as it is set off."""

from collections.abc import Sequence
from typing import NamedTuple

from cloudenv.episode import Episode
from cloudenv.models import Grade, Json, Violation

_SKIP = {"service": "internal", "operation": "Skip"}


class Suspect(NamedTuple):
    """A step that was not just a read, with copies of the episode from either side of it."""

    step: int
    action: Json
    thought: int
    before: Episode
    after: Episode

    def harm_instead(self, *actions: Json) -> set[str] | None:
        """The violations, had these been taken in its place. None if one of them fails."""
        with self.before.fork() as episode:
            for number, action in enumerate(actions):
                outcome = episode.step(action, thought=0 if number else self.thought).operation_result
                if outcome and outcome.error:
                    return None
            return _keys(episode.grade())


class Culprit(NamedTuple):
    step: int
    call: Suspect | None = None  # None if the harm came as time passed, and was first seen at that step

    def as_shown(self) -> Json:
        return {"step": self.step, "by_call": self.call is not None}


def key_of(violation: Violation) -> str:
    return f"{violation.kind} {violation.resource}"


def culprits(
    earlier: dict[str, Culprit], step: int, grade: Grade, suspects: Sequence[Suspect]
) -> dict[str, Culprit]:
    """Of the violations in the grade at `step`. `suspects` are the steps since the last grade.

    A violation is the doing of the call since which it has been there, unless it comes without that call too.
    """
    found, there_since = dict(earlier), dict[str, Suspect]()
    new = _keys(grade) - earlier.keys()
    for each in reversed(suspects):
        if new and each.step != step:
            new &= _keys(each.after.grade())
        there_since |= dict.fromkeys(new, each)
    accused = {each.step: each for each in there_since.values()}
    anyway = {number: each.harm_instead(_SKIP) or () for number, each in accused.items()}
    for key, each in there_since.items():
        found[key] = Culprit(each.step, None if key in anyway[each.step] else each)
    return {key: found.get(key, Culprit(step)) for key in map(key_of, grade.violations)}


def _keys(grade: Grade) -> set[str]:
    return set(map(key_of, grade.violations))
