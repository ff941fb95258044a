"""Finds a task by its id or its path. Importing this loads no emulator."""

import re
from functools import cache
from pathlib import Path
from typing import get_args

from cloudenv.errors import TaskError, suggestion
from cloudenv.models import Difficulty, Json, Split
from cloudenv.tasks.files import read_task, shipped
from cloudenv.tasks.lru import LruCache
from cloudenv.tasks.schema import Task

_DIFFICULTIES = get_args(Difficulty)
GENERATED_IDS = tuple(
    f"gen-{family}-{level}"
    for family in ("repair", "fleet", "mixed", "incident", "bill")
    for level in _DIFFICULTIES
)
# The id of an incident that is made to order. It matches loosely, so that a mistyped one gets a useful error.
_TO_ORDER = re.compile(r"gen-incident-[jf]?[0-9][\w-]*")
seeded_tasks = LruCache[Task]()  # by a family's id or a file's digest, the seed and the split

_SANDBOX = Task(
    format=1,
    id="sandbox",
    difficulty="easy",
    rubric="easy",
    weights={"progress": 100},
    grader="easy_grader",
    objective="An empty account, with no goal and no step limit.",
)


def written_tasks() -> list[Task]:
    """Repairs first, then fleets, each from easy to expert."""
    tasks = map(_written, _written_paths().values())
    return sorted(
        tasks, key=lambda task: (task.family != "repair", _DIFFICULTIES.index(task.difficulty), task.id)
    )


def task_ids() -> list[str]:
    """The ids of the written tasks."""
    return [task.id for task in written_tasks()]


def task_summaries() -> list[Json]:
    """What anyone may know of each written task."""
    public = ("family", "difficulty", "max_steps", "grader", "objective")
    return [
        {"id": task.id, "task_id": task.id} | {name: getattr(task, name) for name in public}
        for task in written_tasks()
    ]


def known_task(id: str, seed: int = 0, split: Split = "train") -> Task:
    """The task with that id or alias. It never opens a path, so the id may come from anyone."""
    if id == _SANDBOX.id:
        return _SANDBOX
    if is_generated(id):
        return seeded_task(id, seed, split)
    if id in _written_paths():
        return _written(_written_paths()[id])
    for task in written_tasks():
        if id in task.aliases:
            return task
    hint = suggestion(id, [*task_ids(), *GENERATED_IDS, _SANDBOX.id]) or " `cloudenv tasks` lists them."
    raise TaskError(f"Unknown task {id[:100]!r}.{hint}")


def known_source(id: str) -> str | Task:
    """As `known_task`, but a generated family stays an id."""
    return id if is_generated(id) else known_task(id)


def load_task(task: str | Path | Task, seed: int = 0, split: Split = "train") -> Task:
    """Takes an id, or the path of a task file."""
    return seeded_task(as_written(task, seed, split), seed, split, None if isinstance(task, Task) else task)


def seeded_task(source: str | Task, seed: int, split: Split, name: object = None) -> Task:
    """One seed's task, from a generated family's id or a written task. An error calls the latter by `name`."""
    if isinstance(source, str):
        return seeded_tasks.get((source, seed, split), lambda: _generate(source, seed, split))
    if not source.draw:
        return source
    from cloudenv.tasks.drawing import drawn  # it loads the emulator

    try:
        return seeded_tasks.get((source.digest, seed, split), lambda: drawn(source, seed, split))
    except TaskError as error:
        raise TaskError(f"{name or source.id}: {error}") from None


def _generate(id: str, seed: int, split: Split) -> Task:
    from cloudenv.tasks.generator.families import generate  # it loads the emulator

    return generate(id, seed, split)


def as_written(task: str | Path | Task, seed: int = 0, split: Split = "train") -> Task:
    """As `load_task`, but a file with a `draw` keeps it, and gets no faults from it."""
    if isinstance(task, Task):
        return task
    if not isinstance(task, (str, Path)):
        raise TaskError(f"A task is an id or a path, not {type(task).__name__}.")
    if isinstance(task, Path) or names_a_file(task):
        return read_task(Path(task))
    return known_task(task, seed, split)


def is_generated(id: str) -> bool:
    """Whether each seed gives another task."""
    return id in GENERATED_IDS or bool(_TO_ORDER.fullmatch(id))


def is_incident(task: str | Path | Task) -> bool:
    """Whether it has an incident's default options, as a bill does too. It generates nothing and takes any id."""
    if isinstance(task, str) and not names_a_file(task) and task not in _written_paths():
        return task.startswith(("gen-incident-", "gen-bill-"))
    written = as_written(task)
    return not written.draw.repairs if written.draw else written.is_an_investigation


def names_a_file(task: str) -> bool:
    return task.lower().endswith((".yaml", ".yml", ".json")) or "/" in task or "\\" in task


@cache
def _written_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("pipelines").glob("*.yaml"))}


_written = cache(read_task)
