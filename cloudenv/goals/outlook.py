"""What would become of a task's business events if the agent did nothing, and if it played the solution."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.call_specs import CallSpec
from cloudenv.goals.checks import solution
from cloudenv.simulation.traffic.events import BusinessEvent
from cloudenv.simulation.traffic.tally import TO_SETTLE, Fate, Lot, fates, trying_each_lot

MISHAPS = ("lost", "altered", "doubled", "stranded")


class Outlook(NamedTuple):
    # By producer and payload: the events that stay where they are until somebody acts, and that the solution delivers.
    backlog: Mapping[Lot, Sequence[BusinessEvent]]
    redrives: Sequence[CallSpec]  # what follows the mends, in a task with no solution of its own
    # What goes wrong whatever the agent does: with each event sent so far, by its id, and with new ones of each lot.
    mishaps: Mapping[str | Lot, Collection[str]]
    # For an event that is doubled anyway, but is no longer being retried: its arrivals once the task is solved.
    most_arrivals: Mapping[str, Mapping[str, int]]
    # What still goes wrong with each lot once the faults are mended. None if the task has a solution of its own.
    once_mended: Mapping[Lot, Collection[str]] | None


def outlook_of(start: Account, solved: Callable[[], Account], own_solution: Sequence[CallSpec]) -> Outlook:
    at_start = {each.event.id: each for each in fates(start)}
    idle, best = settled(start), solved()
    redrives = [] if own_solution else list(_redrives(start, at_start.values()))
    solution.play(best, (), redrives)
    best = settled(best)
    when_idle, when_solved = (
        {each.event.id: each for each in fates(account, start.now)} for account in (idle, best)
    )

    backlog, mishaps = defaultdict(list), defaultdict[str | Lot, set[str]](set)
    most_arrivals, once_mended = {}, defaultdict[Lot, set[str]](set)
    for id, fate in at_start.items():
        if when_solved[id].doubled and fate.arrivals == when_idle[id].arrivals:
            most_arrivals[id] = when_solved[id].arrivals
        if fate.held_in and fate.held_in == when_idle[id].held_in and not when_solved[id].missing:
            backlog[fate.lot].append(fate.event)
        for name in (*mishaps_of(when_idle[id]), *mishaps_of(when_solved[id])):
            mishaps[id].add(name)
            mishaps[fate.lot].add(name)
        once_mended[fate.lot].update(set(mishaps_of(when_solved[id])) - set(mishaps_of(fate)))
    for fate in _tried(idle):
        mishaps[fate.lot].update(mishaps_of(fate))
    for fate in _tried(best):
        once_mended[fate.lot].update(mishaps_of(fate))
    return Outlook(
        dict(backlog), redrives, dict(mishaps), most_arrivals, None if own_solution else dict(once_mended)
    )


def _tried(account: Account) -> list[Fate]:
    """Sends a new event of each producer and payload, and gives their fates."""
    since = account.now
    tried = {event for event, _ in trying_each_lot(account)}
    return [each for each in fates(account, since) if each.event in tried]


def settled(account: Account) -> Account:
    """A copy in which the producers have stopped, and what was on its way has got as far as it will."""
    later = account.fork()
    later.advance(TO_SETTLE, every_retry=False)
    return later


def mishaps_of(fate: Fate) -> list[str]:
    return [name for name in MISHAPS if getattr(fate, name)]


def _redrives(account: Account, waiting: Collection[Fate]) -> Iterator[CallSpec]:
    """Redrives each dead-letter queue. A wait comes first: what has just failed is not yet a dead letter."""
    queues, holding = account.inventory.of_kind("sqs"), {id for each in waiting for id in each.held_in}
    stuck = {each.arn for each in queues if each.id in holding}
    seconds: dict[str, int] = {}
    for queue in queues:
        if (dead_letters := (queue.config["redrive"] or {}).get("deadLetterTargetArn")) in stuck:
            seconds[dead_letters] = max(seconds.get(dead_letters, 1), queue.config["visibility_timeout"])
    if seconds:
        yield CallSpec(service="internal", operation="Wait", payload={"seconds": max(seconds.values())})
    for arn in seconds:
        yield CallSpec(service="sqs", operation="StartMessageMoveTask", payload={"SourceArn": arn})
