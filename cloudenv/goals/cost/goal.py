"""The goal of a task with a fleet: make the best safe saving."""

from collections.abc import Sequence
from typing import Self

from cloudenv.aws.account import Account
from cloudenv.fleet.moves import reference_changes
from cloudenv.fleet.verdict.ledger import Ledger
from cloudenv.goals.cost.explanation.credit import Explanations
from cloudenv.goals.cost.objective import cost_rules
from cloudenv.goals.cost.reference import reference_solution
from cloudenv.goals.cost.table import FleetTable
from cloudenv.goals.cost.takeover import FleetTakeover
from cloudenv.goals.cost.terms import cost_terms
from cloudenv.goals.invariants.workloads import Workloads
from cloudenv.goals.protocol import Assessment, Goal, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.models import Json


class CostGoal(Goal):
    SUBJECT = "the bill"
    ENDS_EPISODE = False

    @staticmethod
    def is_posed_by(scenario: Scenario) -> bool:
        return scenario.fleet is not None

    def __init__(self, scenario: Scenario, start: Moment) -> None:
        self._ledger_at_start = ledger = start.invariant(Workloads).ledger
        self.paragraph = cost_rules(ledger.survey, scenario.terms)
        self.changes_allowed = 2 * reference_changes(ledger.survey, ledger.plan)
        self._explanations = Explanations(ledger)
        self._table = FleetTable(ledger, start.account.now)
        self._assess(ledger, start)

    def copy(self) -> Self:
        twin = super().copy()
        twin._table, twin._explanations = self._table.fork(), self._explanations.fork()
        return twin

    def observe(self, moment: Moment) -> None:
        workloads, calls = moment.invariant(Workloads), moment.calls
        if calls.reason:
            self._explanations.hear(calls.reason, workloads.ledger)
        if moment.changed or workloads.moved or calls.changes or calls.reason or moment.final:
            self._table.refresh(workloads.ledger, moment.changed, workloads.moved)
            self._assess(workloads.ledger, moment)

    def _assess(self, ledger: Ledger, moment: Moment) -> None:
        terms = cost_terms(ledger)
        progress = terms.pop("progress")
        valid = [each.edge.valid for each in moment.graph.required if not each.problems]
        self.assessment = Assessment(
            progress,
            (sum(valid) / len(valid) if valid else 1.0) * progress,
            terms={**terms, "explanation": self._explanations.credit(ledger)},
            fleet=self._table.render(ledger, moment.graph.monthly_cost),
        )

    def solution(self, start: Account, earlier: Sequence[Json]) -> list[Json]:
        assert not earlier, "its actions have ids in them that depend on being the first"
        return reference_solution(start.fork(), self._ledger_at_start)

    def take_over(self, start: Account, at: Takeover) -> Play[None]:
        return FleetTakeover(at, start, self._ledger_at_start).play()
