"""The bill ends within an allowance of what the task calls for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cloudenv.aws import charges
from cloudenv.aws.account import Account
from cloudenv.aws.hardware import hardware, is_known_type
from cloudenv.aws.names import node_id
from cloudenv.aws.prices import HOURS_PER_MONTH
from cloudenv.goals.invariants.liveness import comes_and_goes
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.models import Violation
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import planned_instances
from cloudenv.resources.resource import Resource

ALLOWANCE = 25  # dollars a month
UNPRICED = 100  # for each vCPU or item that has no price
_BRIEF = 60  # seconds, in which nothing worth counting is spent
# The field of a snapshot that names its source, and the kind of node that that is.
_SOURCES = {
    "snapshot": ("volume", "volume"),
    "rds-snapshot": ("database", "rds"),
    "rds-cluster-snapshot": ("database", "rds-cluster"),
    "cache-snapshot": ("cache", "elasticache"),
}


class _Bill(NamedTuple):
    """Dollars a month by item. The parts are kept apart so that a saving on one hides nothing in another."""

    listed: defaultdict[str, float]
    fees: defaultdict[str, float]
    unpriced: defaultdict[str, float]


class _Budget:
    """Built once for a task, and shared by its episodes."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._start = scenario, scenario.account.inventory

    def excess(self, account: Account, services: Iterable[str]) -> tuple[float, str]:
        """What it costs beyond the solved account, and the item that adds most. Fees are those of `services`."""
        now, due = self._listed(account.inventory), self._listed(self._scenario.healthy)
        services = sorted(each for each in services if not self._scenario.leaves_open(each))
        _add_charges(now, account, services)
        if services and _beyond(now, due) > ALLOWANCE:  # seldom, so the solution is not played before
            _add_charges(due, self._scenario.solved(), services)
        rises = {
            item: ours[item] - theirs[item] for ours, theirs in zip(now, due, strict=True) for item in ours
        }
        return _beyond(now, due), max(rises, key=rises.__getitem__, default="")

    def _listed(self, inventory: Inventory) -> _Bill:
        bill, copied = _Bill(defaultdict(float), defaultdict(float), defaultdict(float)), set()
        for each in inventory:
            is_billed = each.monthly_cost or "unpriced" in each.config or each.kind == "ec2"
            if each.kind == "autoscaling":
                self._add_group(bill, each, inventory)
            if not is_billed or self._scenario.leaves_open(each.service) or comes_and_goes(each, inventory):
                continue
            if (source := self._copy_of(each)) and source not in copied:
                copied.add(source)
            elif "unpriced" in each.config:
                bill.unpriced[each.id] = UNPRICED * _units(each)
            else:
                bill.listed[each.id] = self._cost(each)
        return bill

    def _add_group(self, bill: _Bill, group: Resource, inventory: Inventory) -> None:
        """Bills a scaling group for its planned instances, or for the running ones that stay if those cost more."""
        config, prices = group.config, self._scenario.account.prices
        lasting = (
            node_id("ec2", each["id"], group.region) for each in config["running"] if not each["outdated"]
        )
        costs = sorted((each.monthly_cost for each in map(inventory.get, lasting) if each), reverse=True)
        for size, terms in planned_instances(group):
            if prices.has(group.region, size, terms):
                bill.listed[group.id] += prices.instance(group.region, size, terms)
            elif is_known_type(size):
                bill.unpriced[group.id] += UNPRICED * hardware(size).vcpus
        if group.id in bill.listed:
            bill.listed[group.id] = max(bill.listed[group.id], sum(costs[: config["desired"]]))

    def _copy_of(self, resource: Resource) -> str | None:
        """What a new snapshot is a safety copy of."""
        if resource.kind not in _SOURCES or self._start.get(resource.id):
            return None
        field, kind = _SOURCES[resource.kind]
        source = node_id(kind, resource.config[field], resource.region)
        return source if self._start.get(source) else None

    def _cost(self, resource: Resource) -> float:
        """With no cost goal, a reservation is a commitment that nobody asked for, and its discount is ignored."""
        if resource.config.get("reserved_share") and not self._scenario.fleet:
            return self._scenario.account.prices.instance(resource.region, resource.config["type"])
        return resource.monthly_cost + resource.coming_rise


class Spending(Invariant):
    def __init__(self, scenario: Scenario) -> None:
        self._budget, self._now = _Budget(scenario), scenario.account.now
        self._used: frozenset[str] = frozenset()  # the services, of those with fees, that calls have reached
        self._has_changed = False
        self._spent = 0.0

    def observe(self, moment: Moment) -> None:
        seconds, self._now = moment.scored_since(self._now), moment.account.now
        for attempt in moment.calls.attempts:
            if attempt.operation.service in charges.SERVICES:
                self._used |= {attempt.operation.service}
        self._has_changed = self._has_changed or bool(moment.changed or self._used)
        if seconds > _BRIEF and self._has_changed and not self.violations:
            excess, item = self._budget.excess(moment.account, self._used)
            self._spent += max(0.0, excess - ALLOWANCE) * seconds / (3600 * HOURS_PER_MONTH)
            if self._spent > ALLOWANCE:
                self.violations = [_overspent(f"${self._spent:,.2f} too much was spent during waits", item)]

    def foresee(self, moment: Moment) -> Sequence[Violation]:
        excess, item = self._budget.excess(moment.account, self._used) if self._has_changed else (0, "")
        return [_overspent(f"The bill is ${excess:,.2f} a month too high", item)] * (excess > ALLOWANCE)


def _overspent(how: str, item: str) -> Violation:
    return Violation(
        kind="overspending", resource="account", message=f"{how}. The largest part is for {item}."
    )


def _add_charges(bill: _Bill, account: Account, services: Iterable[str]) -> None:
    for service in services:
        for what, count, fee in charges.charges(account, service):
            (bill.fees if fee else bill.unpriced)[what] += count * (fee or UNPRICED)


def _beyond(now: _Bill, due: _Bill) -> float:
    return sum(
        max(0.0, sum(ours.values()) - sum(theirs.values())) for ours, theirs in zip(now, due, strict=True)
    )


def _units(resource: Resource) -> int:
    config = resource.config
    if resource.kind == "ec2" and config["state"] != "running":
        return 0
    size = config.get("type", "")
    vcpus = hardware(size).vcpus if is_known_type(size) else 1
    return int(vcpus * config.get("nodes", 1) * config.get("count", 1))
