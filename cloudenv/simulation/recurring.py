"""A task's `setup` calls that go on after the start, so that what a job, a vendor or a reader leaves stays fresh."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from cloudenv.aws.account import Account
from cloudenv.aws.catalog import Effect, Operation
from cloudenv.aws.clock import Trail
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.json_calls import make_call
from cloudenv.call_specs import CallSpec
from cloudenv.errors import TaskError
from cloudenv.models import Json

hooks = Hooks()

_RECUR = "recur"
_REPORTS = {("logs", "PutLogEvents"), ("cloudwatch", "PutMetricData")}


@dataclass(frozen=True)
class RecurringCalls:
    calls: Sequence[CallSpec] = ()
    results: Mapping[str, Json] = field(default_factory=dict)  # those of the setup that have names


def may_recur(operation: Operation) -> bool:
    """Only a call that leaves configuration and data alone, since the score would blame the agent for a change."""
    return operation.effect is Effect.READ or (operation.service, operation.name) in _REPORTS


def start(account: Account) -> None:
    """At the episode's start. Each keeps in step with when it was first made."""
    for number, spec in enumerate(account.facts[RecurringCalls].calls):
        _schedule(account, number, since=spec.ago or 0)


def _schedule(account: Account, number: int, since: int = 0) -> None:
    every = account.facts[RecurringCalls].calls[number].every
    assert every
    account.clock.schedule(_RECUR, {"number": number}, every - since % every, Trail())


@hooks.handles(_RECUR)
def _recur(account: Account, number: int) -> None:
    """No call is skipped in a long wait, which may stop short at the work limit and would then end in a silence."""
    if account.clock.looks_ahead:
        return
    _schedule(account, number)
    recurring = account.facts[RecurringCalls]
    watched, account.calls_made = account.calls_made, None  # out of the score's sight
    try:
        with suppress(TaskError):
            for action in recurring.calls[number].actions(recurring.results, account.now):
                action.pop("reasoning", None)
                with suppress(AwsError):
                    make_call(account, **action)
    finally:
        account.calls_made = watched
