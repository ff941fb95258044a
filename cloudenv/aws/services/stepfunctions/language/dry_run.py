"""What a definition does with an input if every function works, with no account and no waiting."""

from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from cloudenv.aws.names import START_TIME, arn, role_arn
from cloudenv.aws.services.stepfunctions.language import choices
from cloudenv.aws.services.stepfunctions.language.interpreter import Interpreter, begin
from cloudenv.aws.services.stepfunctions.language.run import ExecutionRun, Strand
from cloudenv.aws.services.stepfunctions.language.scope import StateScope
from cloudenv.aws.services.stepfunctions.language.tasks import TaskCall
from cloudenv.models import Json

_MOST_EFFORT = 2_000_000  # some 400 states, over all the ways
_ANSWER = {"StatusCode": 200, "ExecutedVersion": "$LATEST", "Payload": b'{"statusCode": 200, "body": "ok"}'}


class Handed(NamedTuple):
    state: str
    payload: str


class DryRun(NamedTuple):
    ways: list[list[Handed]]  # what the function is sure to get on each way. The first is the input's own
    stops: list[str]  # a Wait for each time that it may wait, and a Fail unless it is sure to succeed


class _Turning(NamedTuple):
    """The start of a way."""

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
        self._varies = self._is_unsure = False

    @property
    def _is_on_its_way(self) -> bool:
        return self._function is not None and not self.handed

    def go(self, most_effort: int) -> None:
        # A second invocation is already one too many, so a loop need not be followed further.
        while self.run.strands and self.effort < most_effort and len(self.handed) < 2 and not self._is_unsure:
            if (scope := self.step()) is None:
                self.waits, self.now = self.waits + bool(self.run.strands), self.run.due
                continue
            # A Map's own selector does not decide how many items there are.
            self._is_unsure |= self._varies and scope.state["Type"] == "Map"
            self._varies |= scope.varies

    def choose(self, scope: StateScope, data: Any) -> Json | None:
        own = super().choose(scope, data)
        if not (self._is_on_its_way or self._varies or scope.varies):
            return own
        self._is_unsure |= self._is_on_its_way and choices.may_fail(scope.state, scope, data)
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

    def has_activity(self, arn: str) -> bool:
        return True

    def chance(self) -> Random:
        return Random(0)

    def backoff(self, retrier: Json, failures: int, left: int) -> tuple[int, int]:
        return retrier.get("IntervalSeconds", 1), 0

    def gave_up(self, strand: Strand) -> None:
        # A Catch is a choice too: an event that does not fail here goes elsewhere.
        self._is_unsure |= self._is_on_its_way


@lru_cache(maxsize=128)
def dry_run(definition: str, input: str, function: str | None = None) -> DryRun:
    """Takes every branch of a Choice that may rest on the time, an id or chance.

    So too of one that comes before the function, since a few inputs cannot show where all events go.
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
