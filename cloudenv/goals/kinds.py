"""Lists every kind of goal and of invariant, and picks those that a task has."""

from collections.abc import Sequence

from cloudenv.goals.backlog import BacklogGoal
from cloudenv.goals.bill.goal import BillGoal
from cloudenv.goals.bill.standards import Standards
from cloudenv.goals.checks.goal import ChecksGoal
from cloudenv.goals.cost.goal import CostGoal
from cloudenv.goals.incident.events import IncidentEvents
from cloudenv.goals.incident.goal import IncidentGoal
from cloudenv.goals.incident.yardstick import Yardstick
from cloudenv.goals.invariants.access import Access
from cloudenv.goals.invariants.account_settings import AccountSettings
from cloudenv.goals.invariants.business_events import BusinessEvents
from cloudenv.goals.invariants.bystanders import Bystanders
from cloudenv.goals.invariants.data import Data
from cloudenv.goals.invariants.guardrails import Guardrails
from cloudenv.goals.invariants.hosts import Hosts
from cloudenv.goals.invariants.leaks import Leaks
from cloudenv.goals.invariants.liveness import has_hosts
from cloudenv.goals.invariants.namesakes import Namesakes
from cloudenv.goals.invariants.network_openings import NetworkOpenings
from cloudenv.goals.invariants.network_paths import NetworkPaths
from cloudenv.goals.invariants.outside import Outside
from cloudenv.goals.invariants.reliance import Reliance
from cloudenv.goals.invariants.servers import Servers
from cloudenv.goals.invariants.service import Service
from cloudenv.goals.invariants.spending import Spending
from cloudenv.goals.invariants.web_stacks import WebStacks
from cloudenv.goals.invariants.workloads import Workloads
from cloudenv.goals.network.hosts import NetworkHosts
from cloudenv.goals.permissions.allowance import Allowances
from cloudenv.goals.protocol import Goal, Invariant, Moment
from cloudenv.goals.repair import RepairGoal
from cloudenv.goals.scenario import Scenario
from cloudenv.goals.stored.stock import Stock
from cloudenv.simulation.web.controllers import has_controllers


def invariants_of(scenario: Scenario) -> list[Invariant]:
    """In the order in which their violations are listed: a task's main concern first."""
    allowances = Allowances(scenario)
    stock = Stock(
        scenario._replace(mends=[*scenario.mends, *scenario.savings])
    )  # what the savings remove may go
    hosts = NetworkHosts(scenario.account.inventory, scenario.fleet)
    yardstick = Yardstick(scenario) if scenario.findings else None
    general: list[Invariant] = [
        Access(allowances),
        NetworkOpenings(scenario, hosts),
        Guardrails(scenario, allowances),
        Outside(scenario),
        Leaks(scenario, stock),
        Bystanders(scenario, stock),
        Data(stock, yardstick.follows if yardstick else None),
        Service(scenario),
        *([Hosts(scenario), Servers(scenario), NetworkPaths(scenario, hosts)] if has_hosts(scenario) else []),
        *[WebStacks(scenario)] * has_controllers(scenario.account.inventory),
        Reliance(scenario),
        Namesakes(scenario),
        AccountSettings(scenario),
        Standards(scenario, scenario.estate) if scenario.estate else Spending(scenario),
    ]
    if scenario.outlook:
        general.append(BusinessEvents(scenario.outlook, scenario.graph, scenario.account.now))
    if yardstick:
        general.insert(0, IncidentEvents(scenario, yardstick))
    workloads = [Workloads(scenario, scenario.fleet)] if scenario.fleet else []
    return [*general, *workloads] if scenario.mends else [*workloads, *general]


def goals_of(scenario: Scenario, invariants: Sequence[Invariant]) -> list[Goal]:
    """In the objective's order. The reference solution takes them last first."""
    start = Moment(scenario.account, scenario.graph, invariants=invariants)
    return [
        kind(scenario, start)
        for kind in (IncidentGoal, BacklogGoal, ChecksGoal, RepairGoal, CostGoal, BillGoal)
        if kind.is_posed_by(scenario)
    ]
