"""Every application of a bill task keeps what it needs, and the bill does not rise."""

from collections.abc import Mapping, Sequence, Set
from functools import cached_property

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


class _Bounds:
    """The bill 30 days after doing nothing, and after the solution. It is shared by a task's episodes."""

    def __init__(self, scenario: Scenario, estate: Estate) -> None:
        self._scenario, self._estate = scenario, estate

    @cached_property
    def idle(self) -> tuple[float, list[float]]:
        """The bill if nothing is done, and each case's part of it."""
        estate, later = self._estate, self._estate.a_month_on(self._scenario.account)
        return estate.bill(later), [estate.list_cost(later, each) for each in estate.cases]

    @cached_property
    def best(self) -> float:
        return self._estate.bill(self._estate.a_month_on(self._scenario.solved()))


class Standards(Invariant):
    saving = 0.0  # dollars a month, as of when it last looked ahead

    def __init__(self, scenario: Scenario, estate: Estate) -> None:
        self._estate, self._bounds, self._now = estate, _Bounds(scenario, estate), scenario.account.now
        self._found: Mapping[tuple[str, str], tuple[str, Violation]] = {}  # each with the name of its case
        self._ever: Mapping[tuple[str, str], tuple[str, Violation]] = {}
        self._stopped: Set[tuple[str, str]] = frozenset()  # hosts' time stopped adds to their other outages
        self._seconds: Mapping[tuple[str, str], float] = {}  # over the whole episode

    @property
    def best_saving(self) -> float:
        return self._bounds.idle[0] - self._bounds.best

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
        harmed, (idle, parts) = {name for name, _ in found}, self._bounds.idle
        saved = idle - estate.bill(later)
        self.saving = saved - sum(
            max(0.0, part - estate.list_cost(later, case))
            for case, part in zip(estate.cases, parts, strict=True)
            if case.name in harmed or any(each.is_down(later.inventory) for each in case.hosts)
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
