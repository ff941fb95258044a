"""Plays an incident's solution as its operator, and keeps what each call returned."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from cloudenv.aws.catalog import Effect, find_operation
from cloudenv.aws.errors import AwsError
from cloudenv.call_specs import CallSpec, filled
from cloudenv.episode import Episode
from cloudenv.errors import TaskError
from cloudenv.models import Json, OperationError, Split
from cloudenv.tasks.cache import built_task
from cloudenv.tasks.incidents import as_played, whole_solution
from cloudenv.tasks.orders import order_for
from cloudenv.tasks.schema import Task

ROOM_TO_FINISH = 100_000  # steps, so that nothing fails merely by running out of them
WORD = re.compile(r"\w(?:[\w.-]*\w)?")  # such as a name in an ARN, a URL or a sentence
# AWS counts these as writes, but they are how one looks.
_LOOKS = ("ReceiveMessage", "StartQuery", "AssumeRole")


class NamesAnOperation(Protocol):
    service: str
    operation: str


class Exchange(NamedTuple):
    spec: CallSpec
    action: Json
    result: Json
    error: OperationError | None


class Walkthrough:
    def __init__(self, task: Task, seed: int, split: Split, episode: Episode | None = None) -> None:
        """`episode` is played in place of a new one."""
        self.episode = episode or Episode(
            task, seed=seed, split=split, view="blind", reward_mode="final", max_steps=ROOM_TO_FINISH
        )
        self.exchanges: list[Exchange] = []
        built = built_task(task, order_for(task, self.episode.options).start_time)
        self.mends, self._results = built.mends, dict(built.results)

    def solution_of(self, task: Task) -> list[CallSpec]:
        """Of this task or of a twin, which has the same faults. The last call gives the answer."""
        return whole_solution(as_played(task), self.mends)

    def play(self, specs: Iterable[CallSpec]) -> None:
        for spec in specs:
            with suppress(TaskError):  # a twin's call may refer to what is not here
                for action in spec.actions(self._results, self.episode.now):
                    self.take(spec, action)

    def take(self, spec: CallSpec, action: Json) -> None:
        outcome = self.episode.step(action).operation_result
        assert outcome
        self.exchanges.append(Exchange(spec, action, outcome.result or {}, outcome.error))
        if spec.name and not outcome.error:
            self._results[spec.name] = outcome.result or {}

    def shown_by(self, read: CallSpec) -> str:
        """Its `shows`, with any reference filled in."""
        return str(filled(read.shows, self._results))

    def has_shown(self, read: CallSpec) -> bool:
        results = (each.result for each in self.exchanges if each.spec == read)
        return self.shown_by(read) in "".join(map(as_lines, results))


def is_a_change(call: NamesAnOperation) -> bool:
    with suppress(AwsError):
        operation = find_operation(call.service, call.operation)
        return operation.effect is not Effect.READ and operation.name not in _LOOKS
    return False


def as_lines(value: Any) -> str:
    """Its leaves, each as `key: value`."""
    return "".join(f"{key}: {leaf}\n" for key, leaf in leaves(value))


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from leaves(item, name)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item, key)
    else:
        yield key, value
