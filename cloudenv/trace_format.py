"""Our trace file, a header and then one JSON line per step."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, Self, TextIO

from pydantic import BaseModel, Field

from cloudenv.aws.json_calls import LONGEST_WAIT
from cloudenv.errors import CloudEnvError
from cloudenv.frozen import FrozenDict, FrozenList
from cloudenv.json_patch import differences
from cloudenv.locks import open_alone
from cloudenv.models import CloudObservation, Edge, EventPath, Json, Node, Options, Step
from cloudenv.tasks.catalog import is_incident, known_task
from cloudenv.tasks.schema import Task

FORMAT = "cloudenv-trace"
VERSION = 2
# Large, and little changed by a step. Version 1 repeats one that differs from the step before; version 2 patches it.
BULKY_FIELDS = ("objective", "current_pipeline_state", "fleet")
# Every reader knows these. Another option is left out unless it is set, or an older reader would refuse it.
_FIRST_OPTIONS = ("split", "view", "reward_mode", "max_steps", "end_on_solve", "limits")
# Stamped on each trace: the highest `since` in `traces.changes`. A trace with no stamp has 1, and no checksums.
BEHAVIOUR = 5


class Header(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    behaviour: int = Field(default=1, ge=1)
    task: str
    seed: int = Field(0, ge=0)
    options: Json = Field(default_factory=dict)
    task_digest: str | None = None
    task_definition: Json | None = None

    @classmethod
    def of(cls, task: Task | str, options: Options, version: int = VERSION) -> Self:
        if type(version) is not int or not 1 <= version <= VERSION:
            raise CloudEnvError(f"version: a trace can be written in format 1 or {VERSION}, not {version!r}.")
        id = task if isinstance(task, str) else task.id
        options = options.with_defaults(incident=is_incident(task))
        chosen = options.model_dump(exclude_defaults=True).keys() - {"seed"}
        written = options.model_dump(include={*_FIRST_OPTIONS, *chosen})
        header = cls(version=version, behaviour=BEHAVIOUR, task=id, seed=options.seed, options=written)
        if isinstance(task, Task):
            header.task_digest = task.digest
            # Our own tasks are only named: their definitions would show an agent the faults.
            if not _comes_with_cloudenv(task, options):
                header.task_definition = task.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return header


class RecordedStep(BaseModel):
    step: int
    thought: int = Field(default=0, ge=0, le=LONGEST_WAIT)
    provider_read: bool = False
    action: Any
    observation: Json


class TraceWriter:
    """Writes one episode as it runs. Each line is flushed, so a killed process leaves its whole steps.

    `target` is a path or an open text stream, which is left open. Give the task itself where you have it:
    with only its id, a task file is not carried along. The trace ends with the step that ends the
    episode: what follows is refused by the episode or belongs to a new one, and is not written.
    `version=1` is for a reader that knows only that format.
    """

    def __init__(
        self, target: str | Path | TextIO, task: Task | str, options: Options, *, version: int = VERSION
    ) -> None:
        header = Header.of(task, options, version)
        self._version = version
        self._owns_stream = isinstance(target, str | Path)
        self._stream = _create(Path(target)) if isinstance(target, str | Path) else target
        self._bulky: Json = {}
        self._ended = False
        self._steps = 0
        self._checksum = ""
        self._write_line(header.model_dump(exclude_none=True))

    def write(
        self, action: Any, observation: CloudObservation, thought: int = 0, provider_read: bool = False
    ) -> None:
        """Adds a step. `action` is whatever the agent sent, valid or not."""
        if self._ended:
            return
        bulky = {name: _snapshot(getattr(observation, name)) for name in BULKY_FIELDS}
        seen = observation.model_dump(exclude={"episode_id", *BULKY_FIELDS})
        patch: list[Json] = []
        for name, value in bulky.items():
            earlier = self._bulky.get(name)
            if self._version > 1 and isinstance(earlier, dict) and isinstance(value, dict):
                patch += differences(earlier, value, f"/{name}")
            elif value != earlier:
                seen[name] = value
        recorded = {"observation": seen, "patch": patch} if patch else {"observation": seen}
        if isinstance(action, BaseModel):
            action = action.model_dump(exclude_defaults=True)
        before = {"thought": thought} if thought else {}
        if provider_read:
            before["provider_read"] = True
        self._write_line({"step": self._steps + 1, **before, "action": action, **recorded})
        self._bulky, self._ended = bulky, observation.done
        self._steps += 1

    def catch_up(self, history: Sequence[Step]) -> None:
        """Adds the steps of an episode's history that are not written yet."""
        for step in history[self._steps :]:
            self.write(step.action, step.observation, step.thought, step.provider_read)

    def close(self) -> None:
        if self._owns_stream:
            self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

    def _write_line(self, line: Json) -> None:
        chained = checksum(line, self._checksum)
        # ASCII escapes let any text through, lone surrogates included.
        self._stream.write(json.dumps(line | {"checksum": chained}) + "\n")
        self._checksum = chained
        self._stream.flush()


def checksum(line: Json, previous: str) -> str:
    """Ties a line to those before it. It shows an edit, but is no signature: anyone can work it out again."""
    content = {name: value for name, value in line.items() if name != "checksum"}
    # Tools such as jq reorder keys and write 1.0 as 1, and neither is an edit.
    plain = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256((previous + json.dumps(plain, sort_keys=True)).encode()).hexdigest()[:16]


def recorded_form(observation: CloudObservation) -> Json:
    """An observation as a trace holds it: without its episode id, the one part that no replay repeats."""
    return observation.model_dump(exclude={"episode_id"})


def _snapshot(value: Any) -> Any:
    """As plain JSON that its owner cannot change later. What is read-only is shared, and so is quick to compare."""
    kind = type(value)
    if kind in (Edge, EventPath) or (kind is Node and type(value.config) is FrozenDict):
        return vars(value)
    if kind in (str, FrozenDict, FrozenList):
        return value
    if isinstance(value, dict):
        return {key: _snapshot(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_snapshot(item) for item in value]
    return _snapshot(vars(value)) if isinstance(value, BaseModel) else value


def _comes_with_cloudenv(task: Task, options: Options) -> bool:
    try:
        return known_task(task.id, options.seed, options.split).digest == task.digest
    except CloudEnvError:
        return False


def _create(path: Path) -> TextIO:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return open_alone(path)
    except OSError as error:
        raise CloudEnvError(f"Cannot write the trace {path}: {error.strerror}") from error
