"""What a definition does with an input if every function works, with no account and no waiting."""

from functools import lru_cache
from random import Random
from typing import NamedTuple

from cloudenv.aws.names import START_TIME, arn, role_arn
from cloudenv.aws.services.stepfunctions.language.interpreter import Interpreter, begin
from cloudenv.aws.services.stepfunctions.language.run import Run, Strand
from cloudenv.aws.services.stepfunctions.language.tasks import Invocation
from cloudenv.models import Json

_MOST_EFFORT = 2_000_000  # some 400 states
_ANSWER = {"StatusCode": 200, "ExecutedVersion": "$LATEST", "Payload": b'{"statusCode": 200, "body": "ok"}'}


class Outcome(NamedTuple):
    payloads: dict[str, list[str]]  # what each Task state is sure to hand to its function
    stops: list[str]  # a Wait for each time that it waits, and a Fail unless it is sure to succeed


class _DryRun(Interpreter):
    def __init__(self, run: Run) -> None:
        super().__init__(run, run.started)
        self.payloads: dict[str, list[str]] = {}

    def invoke(self, strand: Strand, invocation: Invocation) -> Json:
        self.payloads.setdefault(strand.state, []).append(invocation.payload)
        return {"StatusCode": 202, "Payload": b""} if invocation.is_async else _ANSWER

    def has_activity(self, arn: str) -> bool:
        return True

    def chance(self) -> Random:
        return Random(0)

    def backoff(self, retrier: Json, failures: int, left: int) -> tuple[int, int]:
        return retrier.get("IntervalSeconds", 1), 0

    def gave_up(self, strand: Strand) -> None:
        pass


@lru_cache(maxsize=128)
def dry_run(definition: str, input: str) -> Outcome:
    """It ends where the way on may rest on the time, an id or chance, since nothing after that is sure."""
    machine, execution = arn("states", "stateMachine:any"), arn("states", "execution:any:any")
    run = Run(execution, "any", machine, definition, role_arn("any"), input, START_TIME)
    begin(run)
    world, varies, waits = _DryRun(run), False, 0
    while run.strands and world.effort < _MOST_EFFORT:
        if (scope := world.step()) is None:
            waits, world.now = waits + bool(run.strands), run.due
            continue
        # A Map's own selector does not decide how many items there are.
        is_unsure = {"Choice": varies or scope.varies, "Map": varies}.get(scope.state["Type"])
        if is_unsure and run.strands:
            break
        varies |= scope.varies
    return Outcome(world.payloads, ["Wait"] * waits + ["Fail"] * (run.status != "SUCCEEDED"))
