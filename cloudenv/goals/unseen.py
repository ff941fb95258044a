"""An episode whose future cannot be worked out earns nothing. Otherwise busywork would hide whatever comes after it."""

from collections.abc import Sequence
from functools import cached_property

from cloudenv.aws.account import Account
from cloudenv.goals.scenario import Scenario
from cloudenv.graph.trials import MONTH
from cloudenv.models import Violation
from cloudenv.simulation.traffic.events import BusinessTraffic
from cloudenv.simulation.traffic.ledger import EventLedger

_WORK_PER_EVENT = 30_000


class Unseen:
    """Shared by a task's episodes."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario

    def work_for_a_backlog(self, account: Account) -> int:
        """An honest agent may leave all of the business events so far on their way, as in a slow redrive."""
        if not account.facts[BusinessTraffic].producers:
            return 0
        return _WORK_PER_EVENT * account.inspect(lambda: sum(account.backend(EventLedger).sent.values()))

    def violation(self, causes: Sequence[str]) -> Violation | None:
        if not causes or self._is_the_tasks_own_doing:
            return None
        message = f"What happens next cannot be judged, so nothing counts as progress: {causes[0]}."
        return Violation(kind="outage", resource="account", message=message)

    @cached_property
    def _is_the_tasks_own_doing(self) -> bool:
        """Whether a month is too much work with nothing done, or after the solution."""
        for account in (self._scenario.account.fork(), self._scenario.solved()):
            until = account.now + MONTH
            account.advance(MONTH, every_retry=False)
            if account.now < until or account.events_refused:
                return True
        return False
