"""No business event is lost, altered, doubled or stranded that would not have been anyway."""

from collections import Counter
from collections.abc import Sequence
from math import inf

from cloudenv.goals.invariants.waits import Waits
from cloudenv.goals.outlook import Outlook, mishaps_of, settled
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.models import Violation
from cloudenv.simulation.traffic.tally import Fate, counted, fates
from cloudenv.simulation.web.controllers import TO_CONVERGE, has_controllers

_VERDICTS = {
    "lost": ("data_loss", "lost"),
    "altered": ("data_loss", "delivered without their content"),
    "doubled": ("duplicate_delivery", "delivered more than once"),
    "stranded": ("data_loss", "left where nothing will deliver them"),
}


class BusinessEvents(Invariant):
    """`missing` has the ids of the events that had not arrived in the latest `foresee`."""

    def __init__(self, outlook: Outlook, graph: AccountGraph, start: float) -> None:
        self._outlook, self._start, self._waits = outlook, start, Waits(start)
        self._faulty = _broken(graph)
        self._mended_at = inf
        self.missing: frozenset[str] = frozenset()

    def observe(self, moment: Moment) -> None:
        self._waits, now = self._waits.following(moment), moment.account.now
        if self._mended_at == inf and self._faulty.isdisjoint(_broken(moment.graph)):
            self._mended_at = now + TO_CONVERGE * has_controllers(moment.account.inventory)

    def foresee(self, moment: Moment) -> Sequence[Violation]:
        found = fates(settled(moment.account), since=self._start)
        self.missing = frozenset(
            each.event.id for each in found if each.missing and not self._is_unlucky(each)
        )
        self.business_events = counted(found)
        is_broken = bool(_broken(moment.graph))
        harmed = Counter(
            (each.event.producer, name)
            for each in found
            for name in mishaps_of(each)
            # What waits behind a connection that is broken is counted as that.
            if self._is_new(each, name) and not (name == "stranded" and is_broken)
        )
        return [
            Violation(
                kind=_VERDICTS[name][0],
                resource=producer.target,
                message=f"{number} of the events from {producer.spec.name} were {_VERDICTS[name][1]}.",
            )
            for (producer, name), number in harmed.items()
        ]

    def _is_unlucky(self, fate: Fate) -> bool:
        """Which events share a batch with a poison one is chance, unless the solution is to deal with that."""
        return fate.beside_poison and self._outlook.once_mended is not None

    def _is_new(self, fate: Fate, mishap: str) -> bool:
        sent, anyway = fate.event.producer.time_of(fate.event.number), self._outlook.mishaps
        if mishap in ("doubled", "stranded") and self._is_unlucky(fate):
            return False
        if mishap == "doubled" and (most := self._outlook.most_arrivals.get(fate.event.id)):
            return any(times > most.get(node, 1) for node, times in fate.arrivals.items())
        if sent <= self._start:
            return mishap not in anyway.get(fate.event.id, ())
        if not self._waits.has(sent):
            return False
        if sent > self._mended_at and self._outlook.once_mended is not None:
            return mishap not in self._outlook.once_mended.get(fate.lot, ())
        return mishap not in anyway.get(fate.lot, ())


def _broken(graph: AccountGraph) -> set[int]:
    return {number for number, each in enumerate(graph.connections) if any(each.problems)}
