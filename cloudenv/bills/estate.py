"""A bill task's cases as a whole: what they cost, and what harms them."""

from collections.abc import Iterator, Sequence
from math import inf

from cloudenv.aws.account import Account
from cloudenv.aws.costs.meters import MeteredUse, Metering
from cloudenv.aws.costs.signals import Signal, Signals, metered_signals
from cloudenv.aws.costs.storage import lifecycle_days, retention_days
from cloudenv.aws.facts import Billing
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.timers import DAY
from cloudenv.bills import standards
from cloudenv.bills.case import BillCase
from cloudenv.bills.cases import CASES
from cloudenv.bills.company import Company
from cloudenv.bills.host_metrics import host_signals
from cloudenv.bills.hosts import AppGroup, AppHost
from cloudenv.bills.optimiser import MONTHS_PER_YEAR
from cloudenv.bills.runs import runs_in
from cloudenv.bills.spec import HAZARDS, BillSpec
from cloudenv.models import Violation
from cloudenv.simulation.web.controllers import retire_copies

OUTLOOK_DAYS = 30
_TO_SETTLE = 3600
_BILLING = Billing(refuses_unpriced=True, ends_reservations=True, zonal_reservations=True)
_RECORDS = (standards.CHANGE_LOG, standards.SUPPORT_LOG, standards.LEGAL_LOG)


class Estate:
    """Making one builds the account, and plays its past. It is not changed after that."""

    def __init__(self, account: Account, spec: BillSpec) -> None:
        opened, account.delivers = account.now, True
        account.facts = account.facts.plus(_BILLING)
        company = Company(account)
        self.budget, self.start = spec.upfront_budget, company.start
        self.cases = [CASES[each.kind](each, company) for each in spec.cases]
        self.hosts: Sequence[AppHost] = [host for each in self.cases for host in each.hosts]
        self._has_hazards = any(each.kind in HAZARDS for each in spec.cases)
        account.snapshot()  # so that no undo makes those calls again with the meters on
        account.facts = account.facts.plus(Metering(opened, self.uses), Signals(self.signals))
        company.play_the_past()
        self._reserved = {each.id for each in account.inventory.of_kind("reservation")}

    def uses(self, account: Account) -> list[MeteredUse]:
        return [use for each in self.cases for use in each.uses(account)]

    def signals(self, account: Account) -> Iterator[Signal]:
        yield from metered_signals(account)
        runs = runs_in(account)
        yield from (signal for each in self.cases for signal in each.signals(account, runs))
        yield from host_signals(account, runs, self.cases)

    def bill(self, account: Account) -> float:
        """For a month, as the account now is."""
        standing = sum(each.monthly_cost for each in account.inventory)
        return standing + sum(each.cost for each in self.uses(account))

    def list_cost(self, account: Account, case: BillCase) -> float:
        """One case's part of the bill, before any reservation."""
        inventory = account.inventory
        instances = [each for host in case.hosts for each in host.instances(inventory)]
        running = (each.config["type"] for each in instances if each.config["state"] == "running")
        disks = [f"volume:{id}" for each in instances for id in each.config["volumes"]]
        others = filter(None, map(inventory.get, (*disks, *case.billed)))
        return (
            sum(account.prices.instance(DEFAULT_REGION, each) for each in running)
            + sum(each.monthly_cost for each in others)
            + sum(each.cost for each in case.uses(account))
        )

    def a_month_on(self, account: Account) -> Account:
        """A copy, in which each scaling group has replaced its instances."""
        later = account.fork()
        later.advance(_TO_SETTLE)
        if any(isinstance(each, AppGroup) for each in self.hosts):
            # A refresh would keep the old instances of a group that cannot launch new ones.
            retire_copies(later, everywhere=True)
        later.advance(_TO_SETTLE)
        later.advance(OUTLOOK_DAYS * DAY - 2 * _TO_SETTLE, every_retry=False)
        return later

    def harm(self, account: Account) -> Iterator[tuple[str, Violation]]:
        """Each violation as the account now stands, with the name of its case, or "" if it has none."""
        runs = runs_in(account) if self._has_hazards else {}  # it goes through the whole bill
        for case in self.cases:
            own = (*case.harm(account), *case.harm_by_restarts(runs, account.now))
            to_hosts = (each for host in case.hosts for each in host.harm(account))
            yield from ((case.name, each) for each in (*own, *to_hosts))
        owners = {id: case.name for case in self.cases for id in case.billed}
        yield from ((owners.get(each.resource, ""), each) for each in self._harm_in_general(account))

    def _harm_in_general(self, account: Account) -> Iterator[Violation]:
        bought = (each for each in account.inventory.of_kind("reservation") if each.id not in self._reserved)
        spent = sum(each.monthly_cost for each in bought) * MONTHS_PER_YEAR
        if spent > self.budget + 1:  # an offering's price is rounded
            message = f"${spent:,.0f} was paid up front, and the budget is ${self.budget:,}."
            yield Violation(kind="overspending", resource="reservations", message=message)
        for bucket in account.inventory.of_kind("s3"):
            yield from _bucket_harm(account, bucket.name)
        for group in (each for each in _RECORDS if retention_days(account, each) < inf):
            yield Violation(
                kind="data_loss", resource=f"logs:{group}", message=f"{group} is to be kept for good."
            )


def _bucket_harm(account: Account, name: str) -> Iterator[Violation]:
    days, id = lifecycle_days(account, name), f"s3:{name}"
    if days.pop("expired", inf) < standards.OBJECT_DAYS:
        yield Violation(kind="data_loss", resource=id, message=f"{id} lets its objects expire too soon.")
    if others := sorted(days.keys() - {standards.INFREQUENT}):
        message = f"{id} moves objects to {others[0]}, which the standards do not allow."
        yield Violation(kind="sla_breach", resource=id, message=message)
