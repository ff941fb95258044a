"""Compares an episode's ending with the yardstick: the work that it has done, and the harm."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from cloudenv.goals.incident.ending import Ending
from cloudenv.goals.incident.yardstick import Yardstick
from cloudenv.goals.invariants.waits import Waits
from cloudenv.simulation.traffic.events import BusinessEvent, Producer
from cloudenv.simulation.traffic.tally import Whereabouts, lot_of

Harm = Literal["lost", "altered", "doubled", "astray", "stopped"]
_RETRIED_FOR = 3600  # seconds, after which an event that fails is taken to lie where it can be found


class Verdict:
    def __init__(self, ending: Ending, yardstick: Yardstick, waits: Waits) -> None:
        self._ending, self._waits = ending, waits
        self._first, self._stick = yardstick, yardstick.at(waits.now)
        self._old = [each for each in ending.sent if each in yardstick.idle.sent]
        new = (each for each in ending.sent if each not in yardstick.idle.sent)
        self._awaited = [each for each in new if waits.has(each.producer.time_of(each.number))]

    def mended(self) -> dict[str, bool]:
        """Says of each troubled producer whether all is now well with it."""
        done = defaultdict(list)
        for producer, is_done in self._work():
            done[producer.spec.name].append(is_done)
        for event in filter(self._is_left_behind, self._awaited):
            if (name := event.producer.spec.name) in done:
                done[name].append(False)
        return {name: all(each) for name, each in done.items()}

    def harms(self) -> Iterator[tuple[Producer, Harm]]:
        for events, harms_to in ((self._old, self._to_an_old_one), (self._awaited, self._to_an_awaited_one)):
            yield from ((event.producer, harm) for event in events for harm in harms_to(event))
        stick = self._stick
        for trial, found in self._ending.rehearsed.items():
            harms = self._to_new_ones(found, stick.idle.rehearsed[trial], stick.best.rehearsed[trial])
            yield from ((stick.producers[trial[0][0]], harm) for harm in harms)

    def _work(self) -> Iterator[tuple[Producer, bool]]:
        """Each thing that the solution does better than doing nothing, and whether the episode does too."""
        stick = self._stick
        for event in (each for each in self._old if each not in self._first.moving):
            wanted = stick.best.sent[event].arrivals.keys()
            if wanted - stick.idle.sent[event].arrivals.keys():
                yield event.producer, wanted <= self._ending.sent[event].arrivals.keys()
        for trial, found in self._ending.rehearsed.items():
            if not stick.flows(stick.idle.rehearsed[trial], best := stick.best.rehearsed[trial]):
                yield stick.producers[trial[0][0]], stick.flows(found, best)

    def _to_an_old_one(self, event: BusinessEvent) -> Iterator[Harm]:
        """The harm to an event that was sent before the episode."""
        stick, found, is_moving = self._stick, self._ending.sent[event], event in self._first.moving
        was, wanted = self._first.idle.sent[event], stick.best.sent[event]
        if missing := wanted.arrivals.keys() - found.arrivals.keys():
            if is_moving:  # by chance it may end up as a dead letter, or as it does with nothing done
                is_lost = not found.held_in and bool(was.held_in or missing <= was.arrivals.keys())
            else:
                is_lost = not found.held_in or not missing.isdisjoint(was.arrivals)
            if is_lost:
                yield "lost"
        if found.altered and not (was.altered or wanted.altered):
            yield "altered"
        like_idle, like_best = stick.like(event)
        once = dict.fromkeys(stick.most([*like_best, *(like_idle if is_moving else ())]), 1)
        endings = self._ending, stick.idle, stick.best
        for own, *others in (
            [each.sent[event] for each in endings],
            [each.sent_a_month_on[event] for each in endings],
        ):
            allowed = once | dict(stick.most(others))
            is_chance = is_moving and max(allowed.values(), default=0) > 1
            yield from (each for each in self._excess([own], allowed) if each == "astray" or not is_chance)

    def _to_an_awaited_one(self, event: BusinessEvent) -> Iterator[Harm]:
        """The harm to one sent during a Wait. It is compared with rehearsed ones, from the start and the end."""
        found, likes = self._ending.sent[event], [each.like(event) for each in (self._first, self._stick)]
        if self._owed(event) - found.arrivals.keys():
            worked = all(self._stick.flows(idle, best) for idle, best in likes)
            if worked or not found.held_in:
                yield "lost"
        others = [each for idle, best in likes for each in (*idle, *best)]
        if lot_of(event) in self._stick.held_back and _are_kept(others) and not _are_kept([found]):
            yield "lost"
        if found.altered and not any(each.altered for each in others):
            yield "altered"
        yield from self._excess([found], self._stick.most(others))

    def _owed(self, event: BusinessEvent) -> set[str]:
        """Where an awaited event must arrive: nowhere, if the trouble itself puts such events past recovery."""
        stick, likes = self._stick, [each.like(event) for each in (self._first, self._stick)]
        can_be_recovered = lot_of(event) not in self._first.given_up
        is_safe = all(
            stick.flows(idle, best) or (can_be_recovered and all(each.held_in for each in idle))
            for idle, best in likes
        )
        return stick.needed([each for _, best in likes for each in best]) if is_safe else set()

    def _is_left_behind(self, event: BusinessEvent) -> bool:
        is_at_rest = self._waits.has(event.producer.time_of(event.number) + _RETRIED_FOR)
        return is_at_rest and bool(self._owed(event) - self._ending.sent[event].arrivals.keys())

    def _to_new_ones(
        self, found: Sequence[Whereabouts], idle: Sequence[Whereabouts], best: Sequence[Whereabouts]
    ) -> Iterator[Harm]:
        stick, others = self._stick, [*idle, *best]
        excess = set(self._excess(found, stick.most(others)))
        if "astray" in excess:  # which is why they do not arrive, if they do not
            yield "astray"
        elif stick.needed(others) - stick.needed(found) or (_are_kept(others) and not _are_kept(found)):
            yield "stopped"
        elif stick.flows(idle, best):
            yield from excess
            if any(each.altered for each in found):
                yield "altered"

    def _excess(self, found: Sequence[Whereabouts], allowed: Mapping[str, int]) -> Iterator[Harm]:
        for node, times in self._stick.most(found).items():
            if times > allowed.get(node, 0):
                yield "doubled" if node in allowed else "astray"


def _are_kept(found: Sequence[Whereabouts]) -> bool:
    """To hold events back is not to drop them."""
    return all(each.arrivals or each.held_in for each in found)
