"""Reads and replays our own traces, and bare lists of actions."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from cloudenv.aws.catalog import Effect, find_operation
from cloudenv.aws.errors import AwsError
from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.frozen import thaw
from cloudenv.json_patch import BadPatch, Misfit, patched
from cloudenv.models import Json, OperationResult, Options
from cloudenv.tasks.cache import reference_of
from cloudenv.tasks.catalog import known_task
from cloudenv.tasks.schema import Task
from cloudenv.trace_format import (
    BEHAVIOUR,
    BULKY_FIELDS,
    FORMAT,
    VERSION,
    Header,
    RecordedStep,
    checksum,
    recorded_form,
)
from cloudenv.traces.changes import CHANGES
from cloudenv.traces.changes.answers import parts_here
from cloudenv.traces.changes.change import SCORE_FIELDS, WORDING, Change, ComparedStep
from cloudenv.traces.jsonstream import BadRecord, Record, read_records
from cloudenv.traces.outcomes import Outcome, Replay, Verdict, monthly_cost

_Model = TypeVar("_Model", bound=BaseModel)
_ALWAYS_RECORDED = ("operation_result", "reward", "done")
_SHOWN_CHARACTERS = 200
_ABSENT = object()
_INDEX = re.compile(r"\[\d+\]")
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
        """The bulky fields after the step, whose observation gets those that its patch changes."""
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


class _Difference(NamedTuple):
    path: str
    recorded: Any
    ours: Any


class StepReplay(Replay):
    def __init__(self, recording: Recording, episode: Episode) -> None:
        super().__init__(str(recording.path), episode, recording.length)
        self.kind = "trace" if recording.header else "actions"
        self.notes = recording.notes
        self._recording = recording
        self._changes = recording.changes
        self._corrected = False
        self._changes_made: list[Json] = []
        self._errors: set[str] = set()
        self._has_parted = False
        nodes = episode.graph() if self._changes else ()
        self._services = {id.partition(":")[0] for id in nodes}

    def verdict(self) -> tuple[Verdict, str] | None:
        recording = self._recording
        if recording.header is None:
            return None
        failed = "The trace does not repeat."
        if recording.edited_at:
            return "edited", f"{failed} It was edited: the checksum fails at {recording.edited_at}."
        if self._first_unexplained:
            if recording.header.behaviour > BEHAVIOUR:
                return "unexplained", f"{failed} It says that a later release wrote it. Upgrade cloudenv."
            if recording.task_changed:
                return "unexplained", f"{failed} It was recorded on another task, or another version of it."
            failed += " No known change between releases explains that"
            if recording.has_checksums:
                return "unexplained", f"{failed}, though its checksums hold."
            return "edited", f"{failed}, so it is taken to have been edited."
        if self._corrected:
            return "corrected", (
                "The trace differs between releases: a verdict in it has since been corrected. "
                "Its recorded rewards cannot be confirmed, and only the replay's score holds."
            )
        if self.steps_by_release_change:
            return (
                "release",
                "The trace differs between releases, only where cloudenv has changed. Its rewards hold.",
            )
        return "repeats", "The trace repeats."

    def _outcomes(self) -> Iterator[Outcome]:
        recorded: Json = {}
        cost_at_start = monthly_cost(self.episode)
        compared = None
        for place, step in self._recording.steps():
            named = place, *_names(step.action)
            if self.episode.done:
                # Playing on would let InitializeEnvironment swap the episode for a better one.
                if self.kind == "trace" and compared:
                    ended = [] if recorded.get("done") else [_Difference("done", False, True)]
                    reasons = self._explained(ended, compared)[1]
                    yield Outcome(
                        *named, "differed", "the episode", "running", "ended", release_changes=reasons
                    )
                    recorded |= step.observation
                else:
                    yield Outcome(*named, "skipped", "after the end of the episode")
                continue
            before = self.episode.standing
            observation = self.episode.step(
                step.action, thought=step.thought, provider_read=step.provider_read
            )
            self.monthly_cost_change = monthly_cost(self.episode) - cost_at_start
            result = observation.operation_result
            error = result and result.error
            ours = f"{error.code}: {error.message}" if error else "success"
            if self.kind == "actions":
                yield Outcome(*named, "played", ours=ours)
                continue
            if result and not error and str(result.operation).startswith("Create"):
                self._services.add(str(result.service))
            # Only for an older trace, since they may be large.
            if self._changes and result and not error and _is_a_change(result):
                self._changes_made.append(step.action)
            if self._changes and error:
                self._errors.add(error.message)
            was_solved = recorded.get("solved") is True
            recorded |= step.observation
            replayed = json.loads(json.dumps(recorded_form(observation)))
            self._has_parted |= parts_here(recorded, replayed)
            compared = ComparedStep(
                recorded,
                replayed,
                self._services,
                before,
                self.episode.standing,
                self._has_improvised,
                self._connections,
                changes_made=self._changes_made,
                action=step.action,
                errors=self._errors,
                has_parted=self._has_parted,
                was_solved=was_solved,
            )
            difference, reasons = self._explained(self._differences(compared), compared)
            if difference:
                shown = difference.path, _shown(difference.recorded), _shown(difference.ours)
                yield Outcome(*named, "differed", *shown, release_changes=reasons)
            else:
                yield Outcome(*named, "matched", recorded=ours, ours=ours)

    def _connections(self) -> list[Json]:
        return [each for _, _, each in self.episode.graph().edges(data=True)]

    def _has_improvised(self) -> bool:
        reference = [_call_in(each) for each in reference_of(self.episode.task, self.episode.options.seed)]
        return any(_call_in(each) not in reference for each in self._changes_made)

    def _differences(self, step: ComparedStep) -> Iterator[_Difference]:
        # In our order: what a call answered explains a difference better than the reward that followed.
        for name in step.ours:
            if name not in step.recorded:
                yield from [_Difference(name, _ABSENT, step.ours[name])] * (name in _ALWAYS_RECORDED)
                continue
            for found in _differences(step.recorded[name], step.ours[name], name):
                if found.recorded is not _ABSENT or not self._added_later(found.path, step):
                    yield found

    def _added_later(self, path: str, step: ComparedStep) -> bool:
        """What a call answered is data, such as `Messages`, unless a change says that a key of it is new."""
        return not re.match(r"operation_result\.(status$|error$|result\b)", path) or any(
            change.adds(path, step) for change in self._changes
        )

    def _explained(
        self, differences: Iterable[_Difference], step: ComparedStep
    ) -> tuple[_Difference | None, tuple[str, ...]]:
        """The first difference that no change explains. Failing that, the first of all, and the reasons."""
        first = None
        reasons = []
        for difference in differences:
            path = _INDEX.sub("", difference.path)
            change = next((each for each in self._changes if each.explains(path, step)), None)
            if change is None:
                return difference, ()
            first = first or difference
            reasons.append(change.reason)
            self._corrected |= path.startswith(SCORE_FIELDS) and path not in WORDING
        return first, tuple(dict.fromkeys(reasons))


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


def _names(action: Any) -> tuple[str, str]:
    fields = action if isinstance(action, dict) else {}
    service = "shorthand" if fields.get("action_type") else fields.get("service")
    operation = fields.get("action_type") or fields.get("operation")
    return str(service or "-")[:60], str(operation or "-")[:100]


def _is_a_change(result: OperationResult) -> bool:
    with suppress(AwsError):
        return find_operation(str(result.service), str(result.operation)).effect is not Effect.READ
    return result.service != "internal"


def _call_in(action: Json) -> Json:
    return {name: value for name, value in action.items() if name not in ("intent", "reasoning")}


def _answers_its_action(step: RecordedStep) -> bool:
    """Whether a failed step's result names the call that its action makes, as it does unless one was edited."""
    return _names(step.observation["operation_result"]) == _names(step.action)


def _differences(recorded: Any, ours: Any, path: str) -> Iterator[_Difference]:
    if recorded == ours:
        return
    if isinstance(recorded, dict) and isinstance(ours, dict):
        for name in ours | recorded:
            yield from _differences(recorded.get(name, _ABSENT), ours.get(name, _ABSENT), f"{path}.{name}")
    elif isinstance(recorded, list) and isinstance(ours, list) and len(recorded) == len(ours):
        for index, pair in enumerate(zip(recorded, ours, strict=True)):
            yield from _differences(*pair, path=f"{path}[{index}]")
    else:
        yield _Difference(path, recorded, ours)


def _shown(value: Any) -> str:
    text = "nothing" if value is _ABSENT else json.dumps(value)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."
