"""Finds the step that caused each violation."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from cloudenv.models import Grade, Violation


class Culprit(NamedTuple):
    step: int
    by_call: bool  # or else it came as time passed, and was first seen at that step


def key_of(violation: Violation) -> str:
    return f"{violation.kind} {violation.resource}"


def culprits(
    earlier: Mapping[str, Culprit], step: int, grade: Grade, without_the_call: Callable[[], Grade] | None
) -> dict[str, Culprit]:
    """Of the violations in a step's grade. A grade looks ahead, so harm shows in it as soon as it is set off.

    A new one is the call's doing unless it also comes when the call is left out. A read needs no such test.
    """
    keys = [key_of(each) for each in grade.violations]
    anyway = set(keys)
    if without_the_call and anyway - earlier.keys():
        anyway = {key_of(each) for each in without_the_call().violations}
    return {key: earlier.get(key) or Culprit(step, key not in anyway) for key in keys}
