"""Keeps thinking time from costing an agent its score.

Once an episode has thinking time, a "hurried" copy takes the same steps with none. These rules say when the
copy's grade may stand in for the live episode's.
"""

from typing import NamedTuple, Self

from cloudenv.aws.account import Account
from cloudenv.goals.protocol import StepCalls
from cloudenv.goals.scorekeeper import Scorekeeper
from cloudenv.models import OperationResult


class Conduct(NamedTuple):
    """What the agent has done so far, as far as it bears on which grade counts."""

    has_acted: bool  # it has changed something
    has_checked: bool = False  # it has read something since

    def following(self, calls: StepCalls) -> Self:
        acts = _acts(calls)
        checks = self.has_acted and bool(calls.attempts) and not acts
        return self._replace(has_acted=self.has_acted or acts, has_checked=self.has_checked or checks)

    def better_of(self, live: Scorekeeper, hurried: Scorekeeper) -> Scorekeeper:
        """Harm that the agent may have seen stands, or sleeping would be a way to try things out for free."""
        live_harm, hurried_harm = (
            {(each.kind, each.resource) for each in keeper.state.violations} for keeper in (live, hurried)
        )
        if self.has_checked and live_harm - hurried_harm:
            return live
        return max(live, hurried, key=lambda each: (each.state.score, -len(each.state.violations)))


def has_what_is_deleted(account: Account, calls: StepCalls) -> bool:
    """Whether the account holds each message that the calls delete. SQS answers alike if it does not."""
    from cloudenv.aws.services.sqs.traffic import holds  # Services load on first use.

    return all(
        holds(account, each.region, entry["ReceiptHandle"])
        for each in calls.attempts
        if each.result is not None and each.operation.name in ("DeleteMessage", "DeleteMessageBatch")
        for entry in each.payload.get("Entries", [each.payload])
    )


def went_alike(calls: StepCalls, live: OperationResult, hurried: OperationResult) -> bool:
    """Whether a change had the same outcome in both accounts.

    Ids and times differ anyway, so only the lengths of lists are compared: they say how much of a batch went through.
    """
    lists = [
        {name: len(part) for name, part in (each.result or {}).items() if isinstance(part, list)}
        for each in (live, hurried)
    ]
    return not _acts(calls) or (live.status == hurried.status and lists[0] == lists[1])


def _acts(calls: StepCalls) -> bool:
    """ReceiveMessage changes a queue, but counts as a read: it is the only way to look inside one."""
    return calls.wrote and any(each.operation.name != "ReceiveMessage" for each in calls.attempts)
