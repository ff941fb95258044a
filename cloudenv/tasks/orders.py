"""A request to generate and build one task, which can be sent to another process."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from cloudenv.aws.names import START_TIME
from cloudenv.errors import TaskError
from cloudenv.goals.checks import builtin
from cloudenv.models import Options, Split
from cloudenv.section import plain_name
from cloudenv.tasks.build import BuiltTask
from cloudenv.tasks.cache import built_task, built_tasks
from cloudenv.tasks.catalog import as_written, is_generated, seeded_task, seeded_tasks
from cloudenv.tasks.schema import Task

_BUILT_IN = {each.__name__ for each in builtin.CHECKS}


class BuildOrder(NamedTuple):
    source: str | Task  # a generated family's id, or a task as it is written
    seed: int
    split: Split
    start_time: float

    @property
    def series(self) -> tuple[str, Split, float]:
        """What the orders for all of a task's seeds have in common."""
        return self.source if isinstance(self.source, str) else self.source.digest, *self[2:]

    @property
    def is_seeded(self) -> bool:
        """Whether each seed gives another task."""
        return isinstance(self.source, str) or bool(self.source.draw)

    @property
    def can_be_sent(self) -> bool:
        """The user's own checks are known only to this process."""
        if isinstance(task := self.source, str):
            return True
        keeps = task.incident.findings.keeps if task.incident else ()
        return all(plain_name(each.check) in _BUILT_IN for each in (*task.checks, *keeps))

    @property
    def is_built(self) -> bool:
        task = seeded_tasks.find(self._seeded_key) if self.is_seeded else self.source
        return isinstance(task, Task) and built_tasks.find((task.digest, self.start_time)) is not None

    @property
    def _seeded_key(self) -> tuple[str, int, Split]:
        return self.series[0], self.seed, self.split

    def build(self, name: object = None) -> tuple[Task, BuiltTask]:
        """Builds it in this process, unless it is cached. An error calls the task by `name`."""
        task = seeded_task(self.source, self.seed, self.split, name)
        try:
            return task, built_task(task, self.start_time)
        except TaskError as error:
            raise TaskError(f"{name or task.id}: {error}") from None

    def keep(self, task: Task, built: BuiltTask) -> None:
        built_tasks.keep((task.digest, self.start_time), built)
        if self.is_seeded:
            seeded_tasks.keep(self._seeded_key, task)


def order_for(task: str | Path | Task, options: Options) -> BuildOrder:
    source = task if isinstance(task, str) and is_generated(task) else as_written(task)
    start = datetime.fromisoformat(options.start_time).timestamp() if options.start_time else START_TIME
    order = BuildOrder(source, options.seed, options.split, start)
    return order if order.is_seeded else BuildOrder(source, 0, "train", start)
