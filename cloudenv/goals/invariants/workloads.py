"""A fleet's live resources stay up, large enough and whole, and nothing is committed to in vain."""

from collections.abc import Sequence
from typing import Self

from cloudenv.fleet.account import cooldown
from cloudenv.fleet.account.presence import Fleet
from cloudenv.fleet.account.readings import read
from cloudenv.fleet.verdict.ledger import Ledger
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.models import Violation


class Workloads(Invariant):
    """`ledger` also has what was saved, and `moved` the assets whose entries the latest step rewrote."""

    def __init__(self, scenario: Scenario, fleet: Fleet) -> None:
        """The ledger opens before a pipeline's faults, so that mending them is not new spending."""
        start, before = scenario.account.inventory, scenario.before_faults
        opening = [*before, *(each for each in start if not before.get(each.id))]
        self._fleet, self._now = fleet, scenario.account.now
        self._snapshots = [
            each.id
            for each in scenario.healthy.of_kind("snapshot")
            if fleet.needs(each) and not each.config["archived"]
        ]
        self.ledger = Ledger(fleet.survey, fleet.ids, filter(None, map(read, opening)))
        self.observe(Moment(scenario.account, scenario.graph, start.changed_since(before)))
        self.ledger.changed.clear()
        self.ledger.downtime.excuse()

    def copy(self) -> Self:
        twin = super().copy()
        twin.ledger = self.ledger.fork()
        return twin

    def foresee(self, moment: Moment) -> Sequence[Violation]:
        """An archived snapshot takes days to restore from."""
        return [
            Violation(
                kind="data_loss", resource=each.id, message=f"{each.id} is live, and has been archived."
            )
            for each in map(moment.account.inventory.get, self._snapshots)
            if each and each.config["archived"]
        ]

    def observe(self, moment: Moment) -> None:
        ledger, graph = self.ledger, moment.graph
        then, self._now = self._now, moment.account.now
        if ledger.downtime.down and not moment.thought:
            refused = [ledger.owners.get(id, id) for id in moment.calls.refused_resizes()]
            ledger.downtime.pass_step(moment.calls.changes, self._now - then, refused)
        moved = ledger.record({id: read(graph.resource(id)) for id in moment.changed})
        if ledger.survey.rules.cooldowns:
            moved |= ledger.settle(cooldown.settling(moment.account))
        if moment.final:
            moved |= ledger.end_episode()
        self.moved: Sequence[str] = sorted(moved)
        self.violations, self.destroyed, self.broken = list(ledger.violations.values()), ledger.destroyed, 0
        if ledger.failed_dependents:
            failed = self._fleet.presences(moment.account.inventory, ledger.failed_dependents).values()
            self.broken = sum(len(graph.dependents(each.id, required=True)) for each in failed)
