"""Reads one of our own traces, or a bare list of actions, and checks that it is whole."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from cloudenv.errors import CloudEnvError
from cloudenv.frozen import thaw
from cloudenv.json_patch import BadPatch, Misfit, patched
from cloudenv.models import Json, Options
from cloudenv.tasks.catalog import known_task
from cloudenv.tasks.schema import Task
from cloudenv.trace_format import (
    BULKY_FIELDS,
    FORMAT,
    VERSION,
    Header,
    RecordedStep,
    checksum,
)
from cloudenv.traces.changes import CHANGES
from cloudenv.traces.changes.change import Change
from cloudenv.traces.jsonstream import BadRecord, Record, read_records

_Model = TypeVar("_Model", bound=BaseModel)
_SKIP = {"service": "internal", "operation": "Skip"}


def is_header(value: Any) -> bool:
    return isinstance(value, dict) and value.get("format") == FORMAT


class Recording:
    """A file of steps, checked from end to end. `header` is None for a bare list of actions."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        self.header: Header | None = None
        self.has_checksums = False
        # The first line that is not as it was written.
        self.edited_at: str | None = None
        self.task_changed = False
        # Why later patches cannot be followed, if an edit has taken away what one of them changes.
        self.lost_track: str | None = None
        self._torn: BadRecord | None = None
        self.length = sum(1 for _ in self._read(checked=True))
        if self._torn:
            self.notes.append(f"Read up to the last whole step. {self._torn}")
        if self.lost_track:
            self.notes.append(f"{self.lost_track} The graph and the fleet are not known from there on.")

    @property
    def changes(self) -> list[Change]:
        """What has changed in cloudenv since this was recorded."""
        return [change for change in CHANGES if self.header and self.header.behaviour < change.since]

    def steps(self) -> Iterator[tuple[str, RecordedStep]]:
        """Each step, with an action that does now what the recorded one did then."""
        refusals = [change for change in self.changes if change.refused_with]
        for place, step in self._read(checked=False):
            if any(change.refused(step.observation) for change in refusals) and _answers_its_action(step):
                step.action = dict(_SKIP)
            yield place, step

    def as_written(self) -> Iterator[RecordedStep]:
        """Each step, with its whole observation."""
        bulky: Json = dict.fromkeys(BULKY_FIELDS)
        for place, step in self._read(checked=False):
            seen = step.observation
            bulky = {name: seen.get(name, earlier) for name, earlier in bulky.items()}
            try:
                step.observation = seen | thaw(bulky)
            except RecursionError:
                raise CloudEnvError(f"{place}: nested too deeply") from None
            yield step

    def _read(self, *, checked: bool) -> Iterator[tuple[str, RecordedStep]]:
        """In either format, an observation has a bulky field only when that has changed, and then whole."""
        self._torn = None
        previous = ""
        bulky: Json | None = {}
        is_in_order = True
        for number, record in enumerate(read_records(self.path)):
            if isinstance(record, BadRecord):
                self._torn = self._torn or record
                continue
            if self._torn:
                # Only the end of a file can be torn by a killed process.
                raise CloudEnvError(f"{self._torn}. The steps after it cannot be replayed without it.")
            if number == 0 and is_header(record.value):
                self.header = _header(record)
            elif is_header(record.value):
                raise CloudEnvError(f"{record.place}: a second header. A trace holds one episode.")
            elif not self.header:
                yield record.place, RecordedStep(step=number + 1, action=record.value, observation={})
                continue
            step = _validated(RecordedStep, record.value, record.place) if number else None
            if checked and not self.edited_at:
                previous = self._check(record, previous)
            if step is None:
                continue
            is_in_order &= step.step == number
            if bulky is not None:
                bulky = self._follow(bulky, step, record, is_in_order)
            yield record.place, step

    def _follow(self, bulky: Json, step: RecordedStep, record: Record, is_in_order: bool) -> Json | None:
        """The bulky fields after the step. Those that its patch changes are also put in its observation."""
        bulky = bulky | {name: step.observation[name] for name in BULKY_FIELDS if name in step.observation}
        if "patch" not in record.value:
            return bulky
        try:
            after = patched(bulky, record.value["patch"])
        except BadPatch as error:
            problem = f"{record.place}: {error}."
            # Cutting a step out is an edit, as it is in format 1, and the actions can still be played.
            comes_of_an_edit = self.edited_at and (self.edited_at != record.place or not is_in_order)
            if not (isinstance(error, Misfit) and comes_of_an_edit):
                raise CloudEnvError(problem) from None
            self.lost_track = problem
            return None
        if after.keys() != bulky.keys():
            raise CloudEnvError(
                f"{record.place}: patch: it adds or removes a whole field of the observation."
            )
        step.observation |= {name: value for name, value in after.items() if value is not bulky[name]}
        return after

    def _check(self, record: Record, previous: str) -> str:
        """Once there is a stamp or a checksum, every line must have the right one."""
        self.has_checksums |= "checksum" in record.value or "behaviour" in record.value
        if not self.has_checksums:
            return previous
        try:
            expected = checksum(record.value, previous)
        except RecursionError:
            raise CloudEnvError(f"{record.place}: nested too deeply") from None
        if record.value.get("checksum") != expected:
            self.edited_at = record.place
        return expected

    def options(self, seed: int = 0, split: str = "train") -> Options:
        """The recorded options. A bare list has none, and takes the seed and split given."""
        given = (
            self.header.options | {"seed": self.header.seed}
            if self.header
            else {"seed": seed, "split": split}
        )
        return _validated(Options, given, str(self.path))

    def installed_task(self) -> Task | None:
        """The task of the recorded id that comes with cloudenv. The id is never taken for a path."""
        if self.header is None:
            raise CloudEnvError(
                f"{self.path} is a list of actions with no header. Name its task with --task."
            )
        options = self.options()
        try:
            return known_task(self.header.task, options.seed, options.split)
        except CloudEnvError as error:
            if self.header.task_definition is None:
                raise CloudEnvError(f"{self.path}: {error} Give its task file with --task.") from None
            return None

    def own_task(self) -> Task | None:
        """The user's own task, which the trace carries."""
        if self.header is None or self.header.task_definition is None:
            return None
        task = _validated(Task, self.header.task_definition, f"{self.path}, the task in its header")
        if task.id != self.header.task:
            raise CloudEnvError(
                f"{self.path}: it names the task {self.header.task!r} but carries {task.id!r}."
            )
        return task

    def check_unchanged(self, task: Task) -> None:
        if self.header and self.header.task != task.id:
            self.notes.append(f"Recorded on the task {self.header.task}, and replayed on {task.id}.")
            self.task_changed = True
        elif self.header and self.header.task_digest not in (None, task.digest):
            self.notes.append(f"The task {task.id} has changed since this trace was recorded.")
            self.task_changed = True


def _header(record: Record) -> Header:
    version = record.value.get("version")
    if isinstance(version, int | float) and version > VERSION:
        raise CloudEnvError(
            f"{record.place}: trace format {version} is newer than this release reads ({VERSION}). Upgrade cloudenv."
        )
    header = _validated(Header, record.value, record.place)
    if not 1 <= header.version <= VERSION:
        raise CloudEnvError(
            f"{record.place}: version: this release reads 1 to {VERSION}, not {header.version}."
        )
    return header


def _validated(model: type[_Model], value: Any, place: str) -> _Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise CloudEnvError(f"{place}: {field + ': ' if field else ''}{first['msg']}") from None


def call_names(action: Any) -> tuple[str, str]:
    """The service and the operation to show for an action, which may be anything."""
    fields = action if isinstance(action, dict) else {}
    service = "shorthand" if fields.get("action_type") else fields.get("service")
    operation = fields.get("action_type") or fields.get("operation")
    return str(service or "-")[:60], str(operation or "-")[:100]


def _answers_its_action(step: RecordedStep) -> bool:
    """Whether a failed step's result names the call that its action makes, as it does unless one was edited."""
    return call_names(step.observation["operation_result"]) == call_names(step.action)
