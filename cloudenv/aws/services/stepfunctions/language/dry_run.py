"""What a definition does with an input if every function works, with no account and no waiting."""

from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from cloudenv.aws.names import START_TIME, arn, role_arn
from cloudenv.aws.services.stepfunctions.language import choices, paths
from cloudenv.aws.services.stepfunctions.language.definitions import (
    branches_of,
    function_in,
    is_function,
    is_invoke,
    states_in,
    template_of,
)
from cloudenv.aws.services.stepfunctions.language.integrations import Integration
from cloudenv.aws.services.stepfunctions.language.interpreter import Interpreter, begin
from cloudenv.aws.services.stepfunctions.language.run import ExecutionRun, Strand
from cloudenv.aws.services.stepfunctions.language.scope import StateScope
from cloudenv.aws.services.stepfunctions.language.tasks import TaskCall
from cloudenv.aws.services.stepfunctions.language.values import Failure
from cloudenv.models import Json

_MOST_EFFORT = 2_000_000  # some 400 states, over all the ways
_ANSWER = {"StatusCode": 200, "ExecutedVersion": "$LATEST", "Payload": b'{"statusCode": 200, "body": "ok"}'}

_SHAPING = frozenset(("InputPath", "Parameters", "Result", "ResultPath", "OutputPath", "Output"))
_Place = tuple[Any, ...]  # the steps of a path


class Handed(NamedTuple):
    state: str
    payload: str


class DryRun(NamedTuple):
    ways: list[list[Handed]]  # what the function is sure to get on each way. The first is the input's own
    stops: list[str]  # a Wait for each time that it may wait, and a Fail unless it is sure to succeed


class _Turning(NamedTuple):
    """The start of a way, which is one path through the definition's Choice states."""

    picks: tuple[int, ...]  # the branch at each open Choice so far
    handed: list[Handed]


class _DryRun(Interpreter):
    """Goes one way, and notes the turnings that it passes."""

    def __init__(self, run: ExecutionRun, function: str | None, picks: tuple[int, ...]) -> None:
        super().__init__(run, run.started)
        self.handed: list[Handed] = []
        self.turnings: list[_Turning] = []
        self.waits = 0
        self._function, self._given = function, picks
        self._picks: tuple[int, ...] = ()
        self._is_unsure = False
        # A function's result is the same for every event. Nothing else in a strand's data is taken to be.
        self._results: dict[Strand, _Place] = {}
        self._mixed: set[Strand] = set()  # those with a branch that gave more than a result

    @property
    def _is_on_its_way(self) -> bool:
        return self._function is not None and not self.handed

    def go(self, most_effort: int) -> None:
        # A second invocation is already one too many, so a loop need not be followed further.
        while self.run.strands and self.effort < most_effort and len(self.handed) < 2 and not self._is_unsure:
            if self.step() is None:
                self.waits, self.now = self.waits + bool(self.run.strands), self.run.due

    def _is_settled(self, strand: Strand, scope: StateScope) -> bool:
        """Whether what the state has read is the same for every event."""
        return _are_within(scope, "input", self._results.get(strand))

    def _leave(
        self, strand: Strand, scope: StateScope, fields: Json, result: Any, *, caught: bool = False
    ) -> None:
        state, place, scope.reads = scope.state, self._results.pop(strand, None), []
        super()._leave(strand, scope, fields, result, caught=caught)
        resource = state.get("Resource", "")
        if state["Type"] in ("Task", "Parallel", "Map"):
            is_result = (
                is_function(resource)
                or is_invoke(resource)
                or (state["Type"] == "Parallel" and strand not in self._mixed)
            )
            place = _place_of_result(scope) if is_result and not caught else None
        elif not _SHAPING.isdisjoint(state | fields):
            place = None
        if place is not None:
            self._results[strand] = place
        if strand.parent and "Next" not in fields and place != ():
            self._mixed.add(strand.parent)

    def _seconds_to_wait(self, strand: Strand, scope: StateScope) -> float:
        seconds = super()._seconds_to_wait(strand, scope)
        return seconds if self._is_settled(strand, scope) else max(1, seconds)

    def _branch(self, strand: Strand, scope: StateScope) -> None:
        """Another event may give a Map no items, or many, and any of them."""
        if scope.state["Type"] == "Map":
            scope.items()
            if not self._is_settled(strand, scope):
                for name, state in states_in(branches_of(scope.state)[0]):
                    self._is_unsure |= state["Type"] not in ("Pass", "Succeed")
                    if (
                        self._function
                        and function_in(state.get("Resource", ""), template_of(state)) == self._function
                    ):
                        self.handed += [Handed(name, strand.data)] * 2
        if not self._is_unsure:
            super()._branch(strand, scope)

    def choose(self, strand: Strand, scope: StateScope, data: Any) -> Json | None:
        try:
            own = super().choose(strand, scope, data)
        except Failure:  # another event may have what this one lacks
            own, self._is_unsure = None, True
        if self._is_settled(strand, scope) and not self._is_on_its_way:
            return own
        self._is_unsure |= choices.may_fail(scope.state, scope, data)
        branches = [own, *(each for each in (*scope.state["Choices"], None) if each is not own)]
        if len(self._picks) < len(self._given):
            pick = self._given[len(self._picks)]
        else:
            pick = 0
            scope.spend(100 * len(branches))
            self.turnings += (_Turning((*self._picks, at), [*self.handed]) for at in range(1, len(branches)))
        self._picks += (pick,)
        return branches[pick]

    def invoke(self, strand: Strand, invocation: TaskCall) -> Json:
        if invocation.function == self._function:
            self.handed.append(Handed(strand.state, invocation.payload))
        return {"StatusCode": 202, "Payload": b""} if invocation.is_async else _ANSWER

    def call(self, integration: Integration, payload: Json, request_id: str) -> Json:
        return {}

    def has_activity(self, arn: str) -> bool:
        return True

    def chance(self) -> Random:
        return Random(0)

    def backoff(self, retrier: Json, failures: int, left: int) -> tuple[int, int]:
        return retrier.get("IntervalSeconds", 1), 0

    def gave_up(self, strand: Strand) -> None:
        # A Catch is a choice too: an event that does not fail here goes elsewhere.
        self._is_unsure |= self._is_on_its_way


def _are_within(scope: StateScope, part: str, place: _Place | None) -> bool:
    """Of its reads. `part` is the one of JSONata's `$states` that they should be in."""
    if place is None:
        return not scope.reads
    start = (part, *place) if scope.is_jsonata else place
    return all(
        not each.root
        and each.is_definite
        and each.steps[: len(start)] == start
        and not any(str(step).startswith("Sdk") for step in each.steps)  # which has the request's id
        for each in scope.reads
    )


def _place_of_result(scope: StateScope) -> _Place | None:
    """Where the state's output has its result, with nothing else mixed in."""
    state, path = scope.state, scope.state.get("ResultPath", "$")
    has_an_id = not is_function(state.get("Resource", "")) and any(
        len(each.steps) <= scope.is_jsonata for each in scope.reads
    )
    if path is None or has_an_id or not _are_within(scope, "result", ()):
        return None
    return paths.parse(path).steps if "$" in (path, state.get("OutputPath", "$")) else None


@lru_cache(maxsize=128)
def dry_run(definition: str, input: str, function: str | None = None) -> DryRun:
    """Takes every branch of a Choice, since a few inputs cannot show where all events go.

    One that comes after the function, and reads only a function's result, goes its own way.
    """
    machine, execution = arn("states", "stateMachine:any"), arn("states", "execution:any:any")
    ways, left, effort, waits, fails = [], [_Turning((), [])], 0, 0, False
    while left and effort < _MOST_EFFORT:
        run = ExecutionRun(execution, "any", machine, definition, role_arn("any"), input, START_TIME)
        begin(run)
        world = _DryRun(run, function, (turning := left.pop()).picks)
        world.go(_MOST_EFFORT - effort)
        ways.append(world.handed or turning.handed)
        left += world.turnings
        effort += world.effort
        waits, fails = max(waits, world.waits), fails or run.status != "SUCCEEDED"
    ways += (each.handed for each in left)
    return DryRun(ways, ["Wait"] * waits + ["Fail"] * (fails or bool(left)))
