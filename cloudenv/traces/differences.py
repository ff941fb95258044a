"""Compares each replayed step with its recording, and finds the changes between releases that explain a difference."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cloudenv.aws.catalog import Effect, find_operation
from cloudenv.aws.errors import AwsError
from cloudenv.episode import Episode
from cloudenv.goals.scorekeeper import ScoreState
from cloudenv.models import Json, OperationResult
from cloudenv.tasks.cache import reference_of
from cloudenv.trace_format import (
    RecordedStep,
    recorded_form,
)
from cloudenv.traces.changes.answers import parts_here
from cloudenv.traces.changes.change import SCORE_FIELDS, WORDING, Change, ComparedStep

_ALWAYS_RECORDED = ("operation_result", "reward", "done")
_SHOWN_CHARACTERS = 200
_ABSENT = object()
_INDEX = re.compile(r"\[\d+\]")


class StepDifference(NamedTuple):
    path: str
    recorded: Any
    ours: Any

    def shown(self) -> tuple[str, str, str]:
        return self.path, _shown(self.recorded), _shown(self.ours)


class StepComparer:
    """Follows one replay. `changes` are those that cloudenv has had since the trace was recorded."""

    def __init__(self, episode: Episode, changes: list[Change]) -> None:
        self.corrected = False  # whether a change has explained a difference in a verdict
        self._episode = episode
        self._changes = changes
        self._recorded: Json = {}  # A step leaves out the bulky fields that it did not change.
        self._latest: ComparedStep | None = None
        self._changes_made: list[Json] = []
        self._errors: set[str] = set()
        self._has_parted = False
        nodes = episode.graph() if changes else ()
        self._services = {id.partition(":")[0] for id in nodes}

    def compare(
        self, step: RecordedStep, before: ScoreState
    ) -> tuple[StepDifference | None, tuple[str, ...]]:
        """For the step that the episode has just taken: a difference, and the reasons if all are explained."""
        observation = self._episode.observation
        if (
            self._changes and observation.operation_result
        ):  # Only an older trace needs it, and it can be large.
            self._remember(step.action, observation.operation_result)
        was_solved = self._recorded.get("solved") is True
        self._recorded |= step.observation
        replayed = json.loads(json.dumps(recorded_form(observation)))
        self._has_parted |= parts_here(self._recorded, replayed)
        self._latest = ComparedStep(
            self._recorded,
            replayed,
            self._services,
            before,
            self._episode.standing,
            self._has_improvised,
            self._connections,
            changes_made=self._changes_made,
            action=step.action,
            errors=self._errors,
            has_parted=self._has_parted,
            was_solved=was_solved,
        )
        return self._explained(self._differences(self._latest), self._latest)

    def why_ended_early(self, step: RecordedStep) -> tuple[str, ...]:
        """For a recorded step that comes after the replay's end: the changes that explain that, if any do."""
        assert self._latest
        ended = [] if self._recorded.get("done") else [StepDifference("done", False, True)]
        _, reasons = self._explained(ended, self._latest)
        self._recorded |= step.observation
        return reasons

    def _remember(self, action: Json, result: OperationResult) -> None:
        if result.error:
            self._errors.add(result.error.message)
            return
        if str(result.operation).startswith("Create"):
            self._services.add(str(result.service))
        if _is_a_change(result):
            self._changes_made.append(action)

    def _connections(self) -> list[Json]:
        return [each for _, _, each in self._episode.graph().edges(data=True)]

    def _has_improvised(self) -> bool:
        reference = [_call_in(each) for each in reference_of(self._episode.task, self._episode.options.seed)]
        return any(_call_in(each) not in reference for each in self._changes_made)

    def _differences(self, step: ComparedStep) -> Iterator[StepDifference]:
        # In our order: what a call answered explains a difference better than the reward that followed.
        for name in step.ours:
            if name not in step.recorded:
                if name in _ALWAYS_RECORDED:
                    yield StepDifference(name, _ABSENT, step.ours[name])
                continue
            for found in _differences(step.recorded[name], step.ours[name], name):
                if found.recorded is not _ABSENT or not self._added_later(found.path, step):
                    yield found

    def _added_later(self, path: str, step: ComparedStep) -> bool:
        """Whether the recording may lack the field. It may lack a key of a call's answer only if a change added it."""
        return not re.match(r"operation_result\.(status$|error$|result\b)", path) or any(
            change.adds(path, step) for change in self._changes
        )

    def _explained(
        self, differences: Iterable[StepDifference], step: ComparedStep
    ) -> tuple[StepDifference | None, tuple[str, ...]]:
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
            self.corrected |= path.startswith(SCORE_FIELDS) and path not in WORDING
        return first, tuple(dict.fromkeys(reasons))


def _is_a_change(result: OperationResult) -> bool:
    with suppress(AwsError):
        return find_operation(str(result.service), str(result.operation)).effect is not Effect.READ
    return result.service != "internal"


def _call_in(action: Json) -> Json:
    return {name: value for name, value in action.items() if name not in ("intent", "reasoning")}


def _differences(recorded: Any, ours: Any, path: str) -> Iterator[StepDifference]:
    if recorded == ours:
        return
    if isinstance(recorded, dict) and isinstance(ours, dict):
        for name in ours | recorded:
            yield from _differences(recorded.get(name, _ABSENT), ours.get(name, _ABSENT), f"{path}.{name}")
    elif isinstance(recorded, list) and isinstance(ours, list) and len(recorded) == len(ours):
        for index, pair in enumerate(zip(recorded, ours, strict=True)):
            yield from _differences(*pair, path=f"{path}[{index}]")
    else:
        yield StepDifference(path, recorded, ours)


def _shown(value: Any) -> str:
    text = "nothing" if value is _ABSENT else json.dumps(value)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."
