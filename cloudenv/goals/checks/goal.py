"""The goal of a task with checks: meet those that fail at the start, and keep the others."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from typing import Any

from cloudenv.aws import catalog
from cloudenv.aws.account import Account
from cloudenv.aws.catalog import Effect
from cloudenv.aws.errors import AwsError
from cloudenv.aws.json_calls import make_call, seconds_to_wait
from cloudenv.call_specs import CallSpec
from cloudenv.errors import TaskError
from cloudenv.goals.checks import registry, solution
from cloudenv.goals.checks.spec import CheckSpec
from cloudenv.goals.protocol import Assessment, Goal, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.graph.export import as_networkx
from cloudenv.graph.trials import MONTH
from cloudenv.models import CheckResult, Json
from cloudenv.section import plain_name

# Errors that no agent can mend, since the check itself is at fault.
_MISWRITTEN = (
    "UnknownService",
    "UnknownOperation",
    "ParamValidationError",
    "InvalidRegion",
    "NotImplemented",
)
_MUST_LAST = "A way for events must be open now, and still be open 30 days on."
_HOW_TO_ANSWER = (
    'Give your answer as {"service": "internal", "operation": "Submit", "payload": {"answer": ...}}.'
)


class ChecksGoal(Goal):
    SUBJECT = "the checks"

    @staticmethod
    def is_posed_by(scenario: Scenario) -> bool:
        return bool(scenario.checks)

    def __init__(self, scenario: Scenario, start: Moment) -> None:
        self._checks, self._solution = scenario.checks, scenario.solution
        self._answer: Any = None
        self._met_at_start = []
        for number, spec in enumerate(self._checks):
            try:
                self._met_at_start.append(_is_met_at_start(spec, start))
            except TaskError as error:
                raise TaskError(f"checks[{number}]: {error}") from None
        self.paragraph = _paragraph(self._checks)
        self.changes_allowed = 2 * sum(map(_is_a_change, self._solution))
        self._assess(start)

    def observe(self, moment: Moment) -> None:
        if moment.calls.submitted is not None:
            self._answer = moment.calls.submitted.get("answer")
        if moment.calls.wrote or moment.eventful or moment.final:
            self._assess(moment)

    def _assess(self, moment: Moment) -> None:
        results = [_result(spec, _AccountCopy(moment, self._answer)) for spec in self._checks]
        met = [each.met for each in results]
        self.assessment = Assessment(
            _share_mended(met, self._met_at_start), sum(met) / len(met), checks=results
        )

    def solution(self, start: Account, earlier: Sequence[Json]) -> list[Json]:
        return solution.play(start.fork(), earlier, self._solution)

    def take_over(self, start: Account, at: Takeover) -> Play[None]:
        return at.follow(self._solution)


class _AccountCopy:
    """A `CheckedAccount`. The copy is made only if the check makes a call or waits."""

    def __init__(self, moment: Moment, answer: Any) -> None:
        self._moment = moment
        self.answer = deepcopy(answer)

    @cached_property
    def _account(self) -> Account:
        return self._moment.account.fork()

    def call(
        self,
        service: str,
        operation: str,
        payload: Json | None = None,
        *,
        region: str | None = None,
        principal_arn: str | None = None,
    ) -> Json:
        return make_call(self._account, service, operation, deepcopy(payload), region, principal_arn)

    def wait(self, seconds: float) -> None:
        self._account.advance(seconds_to_wait(self._account, seconds))

    def reaches(self, source: str, target: str, *, unfiltered: bool = False) -> bool:
        now = self._graph()
        return all(
            target in graph.reached_from(source, unfiltered=unfiltered) for graph in (now, now.after(MONTH))
        )

    def graph(self) -> Any:
        return as_networkx(self._graph(), discovered=True)

    def _graph(self) -> AccountGraph:
        graph = self._moment.graph
        if "_account" in vars(self):
            graph = graph.copy()
            graph.update(self._account)
        return graph


def _share_mended(passed: Sequence[bool], at_start: Sequence[bool]) -> float:
    """Checks mended less checks broken, over those that failed at the start."""
    failing = len(at_start) - sum(at_start)
    return max(0.0, (sum(passed) - sum(at_start)) / failing) if failing else 0.0


def _run(spec: CheckSpec, account: _AccountCopy) -> bool:
    return bool(registry.bound(spec.check, deepcopy(spec.model_extra or {}))(account))


def _is_met_at_start(spec: CheckSpec, start: Moment) -> bool:
    try:
        return _run(spec, _AccountCopy(start, None))
    except AwsError as error:
        if error.code in _MISWRITTEN:
            raise TaskError(error.message) from None
    except TaskError:
        raise
    except Exception as error:
        raise TaskError(f"{spec.check} raised {_described(error)}") from error
    return False


def result_of(spec: CheckSpec, moment: Moment) -> CheckResult:
    return _result(spec, _AccountCopy(moment, None))


def _result(spec: CheckSpec, account: _AccountCopy) -> CheckResult:
    """What an agent does can make a check raise, and must not end the run that it is a part of."""
    met, reason = False, None
    try:
        met = _run(spec, account)
    except AwsError as error:
        reason = str(error)
    except Exception as error:
        reason = f"The check raised {_described(error)}"
    return CheckResult(check=spec.check, about=spec.about, met=met, reason=reason)


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"[:500]


def _is_a_change(spec: CallSpec) -> bool:
    with suppress(AwsError):
        return catalog.find_operation(spec.service, spec.operation).effect is Effect.CHANGE
    return False


def _paragraph(checks: Sequence[CheckSpec]) -> str:
    listed = [f"- {each.about}" for each in checks if each.about]
    count = f"{len(checks)} check{'s' * (len(checks) > 1)}"
    return "\n".join(
        [
            f"The outcome is judged by {count}. Progress is the share of the failing ones that you meet, less any "
            "that you break." + " They include:" * bool(listed),
            *listed,
            *[_MUST_LAST] * any(plain_name(each.check) == "reaches" for each in checks),
            *[_HOW_TO_ANSWER] * any(plain_name(each.check) == "answer" for each in checks),
            'Each step takes a second; {"service": "internal", "operation": "Wait", "payload": {"seconds": N}} '
            "takes longer.",
        ]
    )
