"""The structured answer that names an incident's causes."""

import re
from collections.abc import Sequence
from typing import Any

from cloudenv.goals.incident.spec import Cause
from cloudenv.models import Json

_MOST_READ = 100
_PARTS = re.compile(r"[\w.-]+")


def right_answer(causes: Sequence[Cause]) -> list[Any]:
    return [{"resource": each.resources[0], "outcome": each.outcome} for each in causes]


def credit_for(answer: Any, causes: Sequence[Cause]) -> float:
    """The causes that it has right, over all the causes and whatever else it says was fixed."""
    said, mistaken = outcomes_in(answer, causes)
    return sum(map(is_right, causes, said)) / (len(causes) + mistaken)


def outcomes_in(answer: Any, causes: Sequence[Cause]) -> tuple[list[set[str]], int]:
    """What it says of each cause, and how many of its other entries count against it."""
    entries = answer if isinstance(answer, list) else [answer]
    said: list[set[str]] = [set() for _ in causes]
    mistaken = max(0, len(entries) - _MOST_READ)
    for entry in (each for each in entries[:_MOST_READ] if isinstance(each, dict)):
        outcome, number = str(entry.get("outcome")).strip().lower(), _meant_by(entry, causes)
        if number is not None:
            said[number].add(outcome)
        mistaken += number is None and outcome == "fixed"
    return said, mistaken


def is_right(cause: Cause, outcomes: set[str]) -> bool:
    """A flow that is put right may have parts that are left alone."""
    return "fixed" in outcomes if cause.outcome == "fixed" else outcomes == {"left"}


def _meant_by(entry: Json, causes: Sequence[Cause]) -> int | None:
    """A resource may be given by its name, or by an ARN, a URL or an id that has the name in it."""
    for part in reversed(_PARTS.findall(str(entry.get("resource"))[:500].lower())):
        for number, cause in enumerate(causes):
            if any(part == re.split("[:/]", each)[-1].lower() for each in cause.resources):
                return number
    return None
