"""Every application of a bill task keeps what it needs, and the bill does not rise."""

from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.timers import DAY
from cloudenv.bills.estate import Estate
from cloudenv.bills.standards import GRACE, OUTAGE_GRACE
from cloudenv.goals.invariants.spending import ALLOWANCE
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.models import Violation

# Any later, a lasting reservation may have ended, and the choices that it couples would be easy.
DAYS_TO_SUBMIT = 90


class MonthlyBill(NamedTuple):
    total: float
    parts: Mapping[str, float]  # by case, before any reservation


def _bill_of(estate: Estate, account: Account) -> MonthlyBill:
    return MonthlyBill(
        estate.bill(account), {each.name: estate.list_cost(account, each) for each in estate.cases}
    )


class _Bounds:
    """The bill 30 days after doing nothing, and after the solution. It is shared by a task's episodes."""

    def __init__(self, scenario: Scenario, estate: Estate) -> None:
        self._scenario, self._estate = scenario, estate

    @cached_property
    def idle(self) -> MonthlyBill:
        return _bill_of(self._estate, self._estate.a_month_on(self._scenario.account))

    @cached_property
    def best(self) -> MonthlyBill:
        return _bill_of(self._estate, self._estate.a_month_on(self._scenario.solved()))


class Standards(Invariant):
    # As of when it last looked ahead:
    saving = 0.0  # dollars a month
    bill = MonthlyBill(0.0, {})
    harmed: Set[str] = frozenset()  # the names of the cases whose savings count nothing

    def __init__(self, scenario: Scenario, estate: Estate) -> None:
        self._estate, self.bounds, self._now = estate, _Bounds(scenario, estate), scenario.account.now
        self._found: Mapping[tuple[str, str], tuple[str, Violation]] = {}  # each with the name of its case
        self._ever: Mapping[tuple[str, str], tuple[str, Violation]] = {}
        self._stopped: Set[tuple[str, str]] = frozenset()  # hosts' time stopped adds to their other outages
        self._seconds: Mapping[tuple[str, str], float] = {}  # over the whole episode

    @property
    def best_saving(self) -> float:
        return self.bounds.idle.total - self.bounds.best.total

    def observe(self, moment: Moment) -> None:
        seconds, self._now = moment.scored_since(self._now), moment.account.now
        going_on = {key: self._seconds.get(key, 0) + seconds for key in self._found.keys() | self._stopped}
        self._seconds = {**self._seconds, **going_on}
        if moment.calls.wrote or moment.changed:
            lasting = {key: each for key, each in self._ever.items() if self._seconds[key] > _grace(*key)}
            self._found = {**self._harm(moment.account), **lasting}
            self._ever, inventory = {**self._ever, **self._found}, moment.account.inventory
            self._stopped = {("outage", each.node) for each in self._estate.hosts if each.is_down(inventory)}
            self.violations = [violation for _, violation in self._found.values()]

    def foresee(self, moment: Moment) -> Sequence[Violation]:
        """What was saved on a case that is harmed counts nothing."""
        estate, later = self._estate, self._estate.a_month_on(moment.account)
        found = {**self._harm(later), **self._found}.values()
        down = (case.name for case in estate.cases for each in case.hosts if each.is_down(later.inventory))
        self.harmed, self.bill = {*(name for name, _ in found), *down}, _bill_of(estate, later)
        idle = self.bounds.idle
        saved = idle.total - self.bill.total
        self.saving = saved - sum(
            max(0.0, idle.parts[name] - part) for name, part in self.bill.parts.items() if name in self.harmed
        )
        if moment.account.now > estate.start + DAYS_TO_SUBMIT * DAY:
            self.saving = min(0.0, self.saving)
        rise = Violation(
            kind="overspending", resource="account", message=f"The bill is ${-saved:,.0f} higher."
        )
        return [*(violation for _, violation in found), *[rise] * (-saved > ALLOWANCE)]

    def _harm(self, account: Account) -> dict[tuple[str, str], tuple[str, Violation]]:
        return {(each.kind, each.resource): (name, each) for name, each in self._estate.harm(account)}


def _grace(kind: str, resource: str) -> int:
    """An instance that runs without its application is as much down as one that is stopped."""
    return OUTAGE_GRACE if kind == "outage" and resource.startswith("ec2:") else GRACE
