"""Builds a task once, and keeps the result for every episode that starts from it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from cloudenv.aws.names import START_TIME
from cloudenv.collector import collecting_seldom
from cloudenv.models import Json
from cloudenv.tasks.build import BuiltTask, build
from cloudenv.tasks.kept import Kept
from cloudenv.tasks.schema import Task

built_tasks = Kept[BuiltTask]()  # by digest and start time


class _SameTask(NamedTuple):
    """Compares tasks by their digest, which is worked out once, instead of field by field."""

    task: Task

    def __hash__(self) -> int:
        return hash(self.task.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameTask) and self.task.digest == other.task.digest


def built_task(task: Task, start_time: float = START_TIME) -> BuiltTask:
    return built_tasks.get((task.digest, start_time), lambda: _built(task, start_time))


def reference_of(task: Task, seed: int) -> Sequence[Json]:
    """Shared, so not to be changed."""
    return _reference(_SameTask(task), seed)


@lru_cache(maxsize=16)
def _reference(key: _SameTask, seed: int) -> Sequence[Json]:
    return built_task(key.task).reference(seed)


def _built(task: Task, start_time: float) -> BuiltTask:
    with collecting_seldom():
        return build(task, start_time)
