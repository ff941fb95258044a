"""What the reference solution knows of an episode in which somebody else has also acted.

A goal takes over as a generator, which yields each action and is sent its result. That is None if it was never seen.
"""

from collections.abc import Generator, Iterable, Sequence
from datetime import datetime
from math import ceil, inf
from typing import TypeVar

from cloudenv.aws.catalog import Effect
from cloudenv.call_specs import CallSpec
from cloudenv.errors import TaskError
from cloudenv.goals.canonical import CanonicalAction
from cloudenv.models import Json, OperationResult

_T = TypeVar("_T")
Play = Generator[Json, OperationResult | None, _T]

_TRIES_TO_SEE = 3
# These act on whatever is there, so they count as done only if they came after all that leads up to them.
_ONLY_IN_TURN = ("wait", "skip", "StartMessageMoveTask")
_NEVER_TWICE = ("Create", "Publish", "Purchase", "Run", "Start")
_A_MOMENT, _USUAL_VISIBILITY = 60, 30  # seconds
_PAGE, _MOST_PAGES = 10, 50  # of a queue's messages
_UNTIL_VISIBLE = "Let any messages that were received come back."


def answer_in(result: OperationResult | None) -> Json | None:
    return None if result is None or result.error else result.result or {}


class Takeover:
    """`script` is the solution as it goes in an episode that nobody else touches."""

    def __init__(self, script: Iterable[Json], start: float) -> None:
        self._script, self._now = [CanonicalAction.of(each).in_any_episode for each in script], start
        self._done: dict[int, tuple[CanonicalAction, OperationResult | None]] = {}  # and not yet passed over
        self._heard = 0
        self._acted_at = -1  # the place of the latest write that is one of the solution's
        # By queue: the seconds for which a receive hid its messages.
        self._hidden: dict[tuple[str, str], int] = {}
        self._reached: float = -1  # the place of the latest write that was passed over
        self._looks: list[tuple[CanonicalAction, Json]] = []
        self._sees_results = True

    def hear(self, action: Json, result: OperationResult | None) -> None:
        """Takes in a step that was not asked for by `send`."""
        if result and result.error:
            return
        request = CanonicalAction.of(action)
        if request.effect is not Effect.READ:
            self.forget_looks()
        if request.operation == "ReceiveMessage" and (answer_in(result) or {}).get("Messages"):
            self._hidden |= dict.fromkeys(request.names, _seconds_hidden(request))
        if request.in_any_episode not in self._script:
            self._forget_what_is_stale(request)
        elif request.effect is not Effect.READ:
            self._acted_at = self._heard
        self._done[self._heard] = request, result
        self._heard += 1

    def _forget_what_is_stale(self, later: CanonicalAction) -> None:
        """A read that has been acted on outlasts a wait, since acting may have spoilt the evidence."""
        is_a_long_wait = later.operation == "wait" and later.payload.get("seconds", 0) > _A_MOMENT
        for place, (done, _) in list(self._done.items()):
            shares_a_name = not done.names.isdisjoint(later.names)
            if done.effect is Effect.READ:
                is_stale = (is_a_long_wait and place > self._acted_at) or (
                    shares_a_name and later.effect is not Effect.READ
                )
            else:
                may_be_undone = done.effect is Effect.CHANGE and not done.operation.startswith(_NEVER_TWICE)
                is_stale = may_be_undone and shares_a_name and later.effect is Effect.CHANGE
            if is_stale:
                del self._done[place]

    def forget_looks(self) -> None:
        self._looks = []

    def has_heard(self, action: Json) -> bool:
        request = CanonicalAction.of(action)
        return any(each == request for each, _ in self._done.values())

    def send(self, action: Json) -> Play[OperationResult | None]:
        if CanonicalAction.of(action).effect is not Effect.READ:
            self._reached = inf
        return (yield action)

    def do(self, action: Json) -> Play[OperationResult | None]:
        """Sends the action, unless somebody has already taken it."""
        request = CanonicalAction.of(action)
        if found := self._pass_over(request, in_turn=request.operation in _ONLY_IN_TURN):
            return found[1]
        return (yield from self.send(action))

    def _pass_over(
        self, request: CanonicalAction, *, in_turn: bool
    ) -> tuple[CanonicalAction, OperationResult | None] | None:
        for place, (done, _) in self._done.items():
            if done == request and (place > self._reached or not in_turn):
                if request.effect is not Effect.READ:
                    self._reached = max(self._reached, place)
                return self._done.pop(place)
        return None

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
        request = CanonicalAction.of(action)
        answer = next((answer for asked, answer in self._looks if asked == request), None)
        if answer is None and (answer := (yield from self.read(action))) is not None:
            self._looks.append((request, answer))
        return answer

    def time(self) -> Play[float]:
        """Asks for the account's time, which no observation has."""
        if answer := (yield from self.read(_wait(1, "See what the time is."))):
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
            if not spec.name and actions and CanonicalAction.of(actions[0]).effect is Effect.READ:
                actions = actions[:_PAGE]  # Nothing rests on these, and the steps are limited.
            for action in actions:
                if spec.name and CanonicalAction.of(action).effect is Effect.READ:
                    answer = yield from self._evidence(action)
                else:
                    answer = answer_in((yield from self.do(action)))
                if spec.name and answer is not None:
                    results[spec.name] = answer

    def _evidence(self, action: Json) -> Play[Json | None]:
        """What a read gave when it was made in its turn, or else what it gives now."""
        request = CanonicalAction.of(action)
        if (found := self._pass_over(request, in_turn=True)) and found[1]:
            return answer_in(found[1])
        if request.operation != "ReceiveMessage":
            return (yield from self.read(action))
        if seconds := max((self._hidden.pop(name, 0) for name in request.names), default=0):
            yield _wait(seconds, _UNTIL_VISIBLE)
        if not _seconds_hidden(request) and request.payload.get("MaxNumberOfMessages") == _PAGE:
            return (yield from self._whole_queue(action))
        answer = yield from self.read(action)
        if answer is not None and not answer.get("Messages") and _seconds_hidden(request):
            yield _wait(_seconds_hidden(request), _UNTIL_VISIBLE)
            answer = yield from self.read(action)
        return answer

    def _whole_queue(self, peek: Json) -> Play[Json | None]:
        """A backlog may have outgrown one receive. Each page then stays hidden until the last has been read."""
        count = "ApproximateNumberOfMessages"
        asked = {"QueueUrl": peek["payload"].get("QueueUrl"), "AttributeNames": [count]}
        answer = yield from self.read(peek | {"operation": "GetQueueAttributes", "payload": asked})
        pages = min(_MOST_PAGES, ceil(int((answer or {}).get("Attributes", {}).get(count, 0)) / _PAGE))
        if pages <= 1:
            return (yield from self.read(peek))
        seconds, messages = _TRIES_TO_SEE * (pages + 1), dict[str, Json]()
        for _ in range(pages):
            page = yield from self.read(peek | {"payload": peek["payload"] | {"VisibilityTimeout": seconds}})
            messages |= {each["MessageId"]: each for each in (page or {}).get("Messages", ())}
        yield _wait(seconds, _UNTIL_VISIBLE)
        return {"Messages": list(messages.values())}


def _seconds_hidden(receive: CanonicalAction) -> int:
    return int(receive.payload.get("VisibilityTimeout", _USUAL_VISIBILITY))


def _wait(seconds: int, why: str) -> Json:
    return {"service": "internal", "operation": "Wait", "payload": {"seconds": seconds}, "reasoning": why}
