"""Checks that a twin looks the same, that its evidence differs, and that it needs another move."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from cloudenv.audit.incidents import fairness, wrong_moves
from cloudenv.audit.soundness import Problems
from cloudenv.errors import TaskError
from cloudenv.models import Split
from cloudenv.tasks.cache import reference_of
from cloudenv.tasks.catalog import is_generated
from cloudenv.tasks.incidents import twins
from cloudenv.tasks.schema import Task
from cloudenv.walkthrough import Walkthrough

_DATA = ("object_keys",)
_SECRETS_SUFFIX = re.compile(r"(:secret:[\w/+=.@-]+)-[A-Za-z0-9]{6}\b")


def problems(task: Task, seed: int, split: Split) -> Problems:
    for twin, turned in _twins_to_build(task):
        try:
            reference_of(twin, seed)
        except TaskError as error:
            yield "builds healthy", f"in a twin, {error}"
            continue
        yield from ((check, f"in a twin, {text}") for check, text in fairness.problems(twin, seed, split))
        yield from _look_alike(Walkthrough(task, seed, split), Walkthrough(twin, seed, split))
        yield from wrong_moves.problems(task, twin, turned, seed, split)


def _twins_to_build(task: Task) -> list[tuple[Task, list[int]]]:
    """Each with the judgements that it turns. Generated ones have a flow each, so one build can turn them all."""
    own = twins(task)
    if not (own and is_generated(task.id)):
        return [(twin, [number]) for number, twin in enumerate(own)]
    for number in range(len(own)):
        task = twins(task)[number]
    return [(task, list(range(len(own))))]


def _look_alike(one: Walkthrough, other: Walkthrough) -> Problems:
    if one.episode.observation.objective != other.episode.observation.objective:
        yield "twins look alike", "a twin has another objective"
    ours, theirs = (dict(_configuration(each)) for each in (one, other))
    for id in sorted(ours.keys() ^ theirs.keys()):
        yield "twins look alike", f"only one of two twins has {id}"
    for id in sorted(ours.keys() & theirs.keys()):
        if parts := [name for name in ours[id] | theirs[id] if ours[id].get(name) != theirs[id].get(name)]:
            yield "twins look alike", f"twins differ in {', '.join(parts)} of {id}"


def _configuration(walk: Walkthrough) -> Iterator[tuple[str, dict[str, str]]]:
    for each in walk.episode.copy_of_account().inventory:
        yield (
            without_ids(each.id),
            {name: without_ids(part) for name, part in each.config.items() if name not in _DATA},
        )


def without_ids(value: Any) -> str:
    """Without generated ids, and in no order."""
    if isinstance(value, Mapping):
        return f"{{{', '.join(sorted(f'{without_ids(key)}: {without_ids(item)}' for key, item in value.items()))}}}"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(sorted(map(without_ids, value)))}]"
    return _SECRETS_SUFFIX.sub(r"\1", fairness.GENERATED_ID.sub("", str(value)))
