"""A task once it has been set up: all that its goals and invariants are made from."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.state import AccountState
from cloudenv.bills.estate import Estate
from cloudenv.call_specs import CallSpec
from cloudenv.fleet.account.presence import Fleet
from cloudenv.goals.checks.spec import CheckSpec
from cloudenv.goals.incident.spec import Findings
from cloudenv.goals.outlook import Outlook
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.graph.application import Application
from cloudenv.graph.kind import RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory


class Scenario(NamedTuple):
    account: Account  # as the agent will find it
    graph: AccountGraph
    before_faults: Inventory
    healthy: Inventory  # with the task's own solution played
    solved: Callable[[], Account]  # a new account, with the task's own solution played in it
    damages: Sequence[tuple[Inventory, Inventory]]  # before and after each fault
    terms: Collection[str]  # the rubric's
    bystanders: Mapping[str, Sequence[str]]  # each with its own node, its role's and its key's
    mends: Sequence[Json]
    fleet: Fleet | None
    checks: Sequence[CheckSpec]
    solution: Sequence[CallSpec]
    start: AccountState  # `account`, with the logs and metrics that its pipeline has already left
    outlook: Outlook | None = None  # with traffic, unless it is an incident
    findings: Findings | None = None  # of an incident
    estate: Estate | None = None  # of a bill
    savings: Sequence[Json] = ()  # the actions that cut that bill

    @property
    def links(self) -> Sequence[RequiredEdge]:
        """The connections that the task lists."""
        return self.account.facts[Application].required

    @property
    def bystander_ids(self) -> list[str]:
        return [id for own in self.bystanders.values() for id in own]

    @property
    def has_many_ways(self) -> bool:
        """Whether the task can be solved in ways that its solution does not show."""
        return bool(self.checks or self.findings)

    def leaves_open(self, service: str) -> bool:
        """Whether checks ask something of the service, and no solution shows what that takes."""
        asked = () if self.solution else (each.model_dump_json(exclude={"about"}) for each in self.checks)
        return any(f'"{service}"' in text or f'"{service}:' in text for text in asked)
