"""Finds the step that caused each violation. A grade looks ahead, so harm shows in it as soon as it is set off."""

from collections.abc import Sequence
from typing import NamedTuple

from cloudenv.episode import Episode
from cloudenv.models import Grade, Violation

_SKIP = {"service": "internal", "operation": "Skip"}


class Culprit(NamedTuple):
    step: int
    by_call: bool  # or else it came as time passed, and was first seen at that step


class Suspect(NamedTuple):
    """A step that was not just a read, with copies of the episode from either side of it."""

    step: int
    thought: int
    before: Episode
    after: Episode


def key_of(violation: Violation) -> str:
    return f"{violation.kind} {violation.resource}"


def culprits(
    earlier: dict[str, Culprit], step: int, grade: Grade, suspects: Sequence[Suspect]
) -> dict[str, Culprit]:
    """Of the violations in the grade at `step`. `suspects` are the steps since the last grade, and are used up.

    A new violation is the doing of the first call after which it is there, unless it comes without that call too.
    """
    found, new = dict(earlier), _keys(grade) - earlier.keys()
    for each in suspects:
        if not new:
            break
        if there := new if each.step == step else new & _keys(each.after.grade()):
            each.before.step(_SKIP, thought=each.thought)
            anyway = _keys(each.before.grade())
            found |= {key: Culprit(each.step, key not in anyway) for key in there}
            new = new - there
    return {key: found.get(key, Culprit(step, False)) for key in map(key_of, grade.violations)}


def _keys(grade: Grade) -> set[str]:
    return set(map(key_of, grade.violations))
