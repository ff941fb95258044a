"""The endings of doing nothing and of the solution, by which an episode's is judged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from cloudenv.goals.incident.ending import Ending, ending_of, left_alone
from cloudenv.goals.scenario import Scenario
from cloudenv.simulation.traffic.events import ID, BusinessEvent, BusinessTraffic
from cloudenv.simulation.traffic.tally import TO_SETTLE, Lot, Whereabouts, lot_of, whereabouts


class Yardstick:
    """`idle` is the ending of doing nothing, and `best` that of the solution. A task's episodes share them.

    Only a grade needs them, so nothing is worked out before one.
    """

    def __init__(self, scenario: Scenario, waited: float = 0) -> None:
        self._scenario, self._waited, self.start = scenario, waited, scenario.account.now
        self._nodes = {each.id for each in scenario.account.inventory}
        self.producers = scenario.account.facts[BusinessTraffic].producers

    def at(self, time: float) -> Yardstick:
        """For an episode that ends then. What time alone does in a long one is not the agent's doing."""
        return self if time <= self.start + TO_SETTLE else Yardstick(self._scenario, time - self.start)

    @cached_property
    def idle(self) -> Ending:
        return ending_of(left_alone(self._scenario.account, self._waited), self.start)

    @cached_property
    def best(self) -> Ending:
        return ending_of(left_alone(self._scenario.solved(), self._waited), self.start)

    @cached_property
    def moving(self) -> set[BusinessEvent]:
        """Events still being retried at the start. Where one ends up depends on the very second of the mend."""
        at_start = whereabouts(self._scenario.account.fork(), self.start)
        return {event for event, found in at_start.items() if found != self.idle.sent[event]}

    @cached_property
    def given_up(self) -> set[Lot]:
        """The kinds of event with a backlog that even the solution does not deliver."""
        at_rest = self.idle.sent.keys() - self.moving
        return {lot_of(each) for each in at_rest if not self.best.sent[each].arrivals}

    @cached_property
    def held_back(self) -> set[Lot]:
        """The kinds of event whose backlog the solution keeps. Later ones are younger, so cannot have expired."""
        old = ((each, self.best.sent[each]) for each in self.idle.sent)
        return {lot_of(event) for event, found in old if found.held_in and not found.arrivals}

    def follows(self, message: bytes) -> bool:
        """Whether the events in it are to be delivered, so that what matters is whether they arrive."""
        ids = set(ID.findall(message.decode(errors="replace")))
        return bool(ids) and ids <= self._wanted

    @cached_property
    def _wanted(self) -> set[str]:
        return {event.id for event, found in self.best.sent.items() if found.arrivals}

    def like(self, event: BusinessEvent) -> tuple[Sequence[Whereabouts], Sequence[Whereabouts]]:
        """Where new events of the same producer and payload go: with nothing done, and with the solution."""
        trial = lot_of(event), 0
        return self.idle.rehearsed.get(trial, ()), self.best.rehearsed.get(trial, ())

    def most(self, found: Iterable[Whereabouts]) -> Mapping[str, int]:
        """Arrivals by node, undone or not. Leaves out what the agent made, such as a queue to watch with."""
        most = Counter[str]()
        for each in found:
            most |= Counter({node: times for node, times in each.reached.items() if node in self._nodes})
        return most

    def needed(self, found: Sequence[Whereabouts]) -> set[str]:
        """The nodes that they all reach."""
        return set.intersection(*(set(self.most([each])) for each in found)) if found else set()

    def flows(self, found: Sequence[Whereabouts], wanted: Sequence[Whereabouts]) -> bool:
        """Whether these events went where the solution takes such events, as often, and nowhere else."""
        needed, most = self.needed(wanted), self.most(wanted)
        return all(needed <= each.arrivals.keys() and not each.altered for each in found) and all(
            times <= most.get(node, 0) for node, times in self.most(found).items()
        )
