"""Makes the calls of a log in one episode, with whatever stand-ins they need."""

from cloudenv.aws.catalog import Effect
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION
from cloudenv.episode import Episode
from cloudenv.models import Json, OperationResult
from cloudenv.traces.cloudtrail import hidden
from cloudenv.traces.cloudtrail.implied import ImpliedState
from cloudenv.traces.cloudtrail.references import (
    Reference,
)
from cloudenv.traces.cloudtrail.renaming import Renaming
from cloudenv.traces.cloudtrail.requests import EventRequest, existed
from cloudenv.traces.cloudtrail.shapes import fit
from cloudenv.traces.cloudtrail.stand_ins import StandIns
from cloudenv.traces.cloudtrail.traits import Traits
from cloudenv.traces.cloudtrail.values import Subject
from cloudenv.traces.outcomes import monthly_cost

_MAX_OBSTACLES = 5


class ReplayStage:
    """An episode, and how the log's resources correspond to its own."""

    def __init__(self, episode: Episode, accounts: set[str], traits: Traits) -> None:
        self.episode = episode
        self.cost_change = 0.0
        self._renaming = Renaming(accounts)
        self.stand_ins = StandIns(self._set_up, self._renaming, traits)
        self._implied = ImpliedState(self.stand_ins, in_task=episode.task.family != "sandbox")

    def unknown(self, request: EventRequest) -> list[Reference]:
        """The resources which the event shows to have existed, and which we have not met."""
        code = request.event.error_code
        older = [
            each
            for each in request.references
            if existed(each, code)
            and (not each.may_be_foreign or ACCOUNT_ID in self._renaming.apply(each.text))
        ]
        named = [request.caller, *older] if request.caller else older
        return [each for each in named if not self.stand_ins.knows(each)]

    def play(self, request: EventRequest) -> OperationResult:
        self.stand_ins.match_zones(request.call.arguments.payload, request.region)
        action = self._action(request)
        hidden.make_proofs(
            request.call,
            action["payload"],
            lambda name, payload: self._set_up("kms", name, payload, request.region),
        )
        if request.event.error_code and request.call.operation.effect is not Effect.READ:
            # What failed on AWS changed nothing there, so it must not take effect here.
            rehearsed = self.rehearse(request)
            if rehearsed.error is None:
                return self._provoke(request, action) or rehearsed
        result = self._costed_step(action)
        if (result.error is None) != (request.event.error_code is None):
            result = self._try_again(request, action, result)
        if result.error is None:
            self._remember(request, result)
        return result

    def _provoke(self, request: EventRequest, action: Json) -> OperationResult | None:
        """Calls with whatever the recorded error shows to have been in the way.

        On a copy, since the log need not show when that went away again.
        """
        subject = Subject(request.region, action["payload"], request.references)
        if not (steps := self._implied.obstacles(request.call.operation, subject, request.event.error_code)):
            return None
        with self.episode.fork() as copy:
            for service, operation, payload in steps:
                _step(copy, _action(service, operation, payload, request.region))
            return _step(copy, action)

    def _try_again(self, request: EventRequest, action: Json, result: OperationResult) -> OperationResult:
        """With the stand-ins as the recorded outcome shows that they were, until it is ours too."""
        recorded = request.event.error_code
        if recorded and request.call.operation.effect is not Effect.READ:
            return result
        if result.error and self.stand_ins.adopt(request.references, result.error.code):
            action = action | {"payload": self._renaming.apply(request.call.arguments.payload)}
            result = self._costed_step(action)
        named = [each for each in request.references if not each.may_be_foreign]
        seen: list[tuple[str, str]] = []
        # One thing that is in the way may hide another.
        while (result.error is None) != (recorded is None) and len(seen) < _MAX_OBSTACLES:
            ours = _problem(result)
            if ours in seen:
                break
            seen.append(ours)
            subject = Subject(request.region, action["payload"], named)
            for payload in self._implied.attempts(request.call.operation, subject, recorded, *ours):
                action = action | {"payload": dict(payload)}
                result = self._costed_step(action)
                if _problem(result)[0] != ours[0]:
                    break
        return result

    def _costed_step(self, action: Json) -> OperationResult:
        before = monthly_cost(self.episode)
        result = _step(self.episode, action)
        self.cost_change += monthly_cost(self.episode) - before
        return result

    def rehearse(self, request: EventRequest) -> OperationResult:
        with self.episode.fork() as copy:
            return _step(copy, self._action(request))

    def _action(self, request: EventRequest) -> Json:
        for reference in [request.caller, *request.references]:
            if reference and self.stand_ins.knows(reference):
                self.stand_ins.note(reference)
        operation, arguments = request.call
        action = _action(
            operation.service, operation.name, self._renaming.apply(arguments.payload), request.region
        )
        if request.caller:
            action["principal_arn"] = self._renaming.apply(request.caller.text)
        return action

    def _remember(self, request: EventRequest, result: OperationResult) -> None:
        operation = request.call.operation
        for reference in request.references:
            self.stand_ins.note(reference)
        if operation.effect is Effect.CHANGE and request.event.response:
            recorded = fit(request.event.response, operation.model.output_shape, fill=False).payload
            self._renaming.learn(recorded, result.result)

    def _set_up(self, service: str, operation: str, payload: Json, region: str) -> OperationResult:
        intent = "Not in the log: stands in for something that it does not show"
        return _step(self.episode, _action(service, operation, payload, region) | {"intent": intent})


def _action(service: str, operation: str, payload: Json, region: str) -> Json:
    action: Json = {"service": service, "operation": operation, "payload": payload}
    return action if region == DEFAULT_REGION else action | {"region": region}


def _step(episode: Episode, action: Json) -> OperationResult:
    result = episode.step(action).operation_result
    assert result is not None
    return result


def _problem(result: OperationResult) -> tuple[str, str]:
    return (result.error.code, result.error.message) if result.error else ("", "")
