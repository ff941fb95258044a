"""What the reference solution knows of an episode in which somebody else has also acted.

A goal takes over as a generator, which yields each action and is sent its result. That is None if it was never seen.
"""

import json
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from math import inf
from typing import Any, NamedTuple, TypeVar

from cloudenv.aws.catalog import Effect, find_operation, squash
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.call_specs import CallSpec
from cloudenv.errors import TaskError
from cloudenv.models import Json, OperationResult

_T = TypeVar("_T")
Play = Generator[Json, OperationResult | None, _T]

_TRIES_TO_SEE = 3
# These act on whatever is there, so they are done only if they came after all that leads up to them.
_ONLY_IN_TURN = ("wait", "skip", "StartMessageMoveTask")
_NEVER_TWICE = ("Create", "Publish", "Purchase", "Run", "Start")
_NAMING = ("Name", "Id", "Identifier", "Url", "Arn", "Bucket", "UUID")


class Request(NamedTuple):
    """An action, however it was spelt."""

    service: str
    operation: str
    effect: Effect
    region: str
    payload: Any

    @classmethod
    def of(cls, action: Json) -> "Request":
        service, operation = str(action.get("service")), str(action.get("operation"))
        rest = action.get("region") or DEFAULT_REGION, _decoded(action.get("payload") or {})
        if action.get("action_type") and not action.get("operation"):
            what = {name: action.get(name) for name in ("target_id", "new_type")}
            return cls("shorthand", squash(str(action["action_type"])), Effect.CHANGE, "", what)
        try:
            found = find_operation(service, operation)
        except AwsError:
            return cls(squash(service), squash(operation), Effect.READ, *rest)
        effect = Effect.READ if found.name == "ReceiveMessage" else found.effect
        return cls(found.service, found.name, effect, *rest)

    def may_undo(self, earlier: "Request") -> bool:
        if not self.effect is earlier.effect is Effect.CHANGE or earlier.operation.startswith(_NEVER_TWICE):
            return False
        names = (name for name in earlier.payload if name.endswith(_NAMING))
        return self.service == earlier.service and any(
            self.payload.get(name) == earlier.payload[name] for name in names
        )


def _decoded(value: Any) -> Any:
    """A policy may be given as an object or as text."""
    if isinstance(value, dict):
        return {name: _decoded(each) for name, each in value.items()}
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def answer_in(result: OperationResult | None) -> Json | None:
    return None if result is None or result.error else result.result or {}


class Takeover:
    """`script` is the solution as it goes in an episode that nobody else touches."""

    def __init__(self, script: Iterable[Json], start: float) -> None:
        self._script, self._now = [Request.of(each) for each in script], start
        self._done: dict[int, tuple[Request, OperationResult | None]] = {}  # and not yet passed over
        self._heard = 0
        self._reached: float = -1  # the place of the latest write that was passed over
        self._looks: list[tuple[Request, Json]] = []
        self._sees_results = True

    def hear(self, action: Json, result: OperationResult | None) -> None:
        """Takes in a step that was not asked for by `send`."""
        if result and result.error:
            return
        request = Request.of(action)
        if request.effect is not Effect.READ:
            self.forget_looks()
            if request not in self._script:
                self._done = {at: each for at, each in self._done.items() if not request.may_undo(each[0])}
        self._done[self._heard] = request, result
        self._heard += 1

    def forget_looks(self) -> None:
        self._looks = []

    def has_heard(self, action: Json) -> bool:
        request = Request.of(action)
        return any(each == request for each, _ in self._done.values())

    def send(self, action: Json) -> Play[OperationResult | None]:
        if Request.of(action).effect is not Effect.READ:
            self._reached = inf
        return (yield action)

    def do(self, action: Json) -> Play[OperationResult | None]:
        """Sends it, unless that has been done."""
        request = Request.of(action)
        after = self._reached if request.operation in _ONLY_IN_TURN else -1
        for place, (done, result) in self._done.items():
            if done == request and place > after:
                del self._done[place]
                if request.effect is not Effect.READ:
                    self._reached = max(self._reached, place)
                return result
        return (yield from self.send(action))

    def do_all(self, actions: Iterable[Json]) -> Play[None]:
        for action in actions:
            yield from self.do(action)

    def read(self, action: Json) -> Play[Json | None]:
        """Asks again if another's step hid the answer, and gives up on a harness that always hides it."""
        for _ in range(_TRIES_TO_SEE * self._sees_results):
            if result := (yield action):
                return answer_in(result)
        self._sees_results = False
        return None

    def look(self, action: Json) -> Play[Json | None]:
        """As `read`, but the answer is kept until somebody else writes."""
        request = Request.of(action)
        answer = next((answer for asked, answer in self._looks if asked == request), None)
        if answer is None and (answer := (yield from self.read(action))) is not None:
            self._looks.append((request, answer))
        return answer

    def time(self) -> Play[float]:
        """The account's, which no observation has."""
        wait = {"service": "internal", "operation": "Wait", "payload": {"seconds": 1}}
        if answer := (yield from self.read(wait | {"reasoning": "See what the time is."})):
            self._now = datetime.fromisoformat(answer["time"]).timestamp()
        return self._now

    def follow(self, solution: Sequence[CallSpec]) -> Play[None]:
        """Fills each call from the results that this episode gives. One that finds nothing to act on is left out."""
        results: dict[str, Json] = {}
        for spec in solution:
            if "${now." in spec.model_dump_json():
                yield from self.time()
            if spec.name:
                results.setdefault(spec.name, {})
            try:
                actions = spec.actions(results, self._now)
            except TaskError:
                continue
            for action in actions:
                if spec.name and Request.of(action).effect is Effect.READ:
                    answer = yield from self.read(action)
                else:
                    answer = answer_in((yield from self.do(action)))
                if spec.name and answer is not None:
                    results[spec.name] = answer
