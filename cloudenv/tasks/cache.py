"""Builds a task once, and keeps the result for every episode that starts from it."""

from collections.abc import Sequence

from cloudenv.aws.names import START_TIME
from cloudenv.collector import collecting_seldom
from cloudenv.models import Json
from cloudenv.tasks.build import BuiltTask, build
from cloudenv.tasks.lru import LruCache
from cloudenv.tasks.schema import Task

built_tasks = LruCache[BuiltTask]()  # by digest and start time
_references = LruCache[Sequence[Json]](size=16)  # by digest and seed


def built_task(task: Task, start_time: float = START_TIME) -> BuiltTask:
    return built_tasks.get((task.digest, start_time), lambda: _built(task, start_time))


def reference_of(task: Task, seed: int) -> Sequence[Json]:
    """The reference solution. It is shared, so callers must not change it."""
    return _references.get((task.digest, seed), lambda: built_task(task).reference(seed))


def _built(task: Task, start_time: float) -> BuiltTask:
    with collecting_seldom():
        return build(task, start_time)
