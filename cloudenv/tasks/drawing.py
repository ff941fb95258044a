"""Gives each seed of a file with a `draw` its own faults, as a repair or as an incident."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from random import Random

from cloudenv.aws.errors import AwsError
from cloudenv.errors import TaskError
from cloudenv.graph.checks import check
from cloudenv.graph.context import context_of
from cloudenv.models import Split
from cloudenv.tasks import faults
from cloudenv.tasks.faults.fault import FaultSite
from cloudenv.tasks.files import revalidated
from cloudenv.tasks.generator.incidents.in_a_stack import incident_in
from cloudenv.tasks.lru import LruCache
from cloudenv.tasks.schema import ChoiceSpec, FaultSpec, Task
from cloudenv.tasks.setup.calls import empty_account, perform
from cloudenv.tasks.setup.pipeline import require_healthy
from cloudenv.tasks.setup.stack import build_working

# What making a fault raises if a stack's policy has a shape that the fault cannot edit.
_CANNOT_EDIT = (AwsError, LookupError, ValueError, AttributeError)


class WorkingStack:
    """A task's stack with no fault in it, on copies of which faults are tried."""

    def __init__(self, task: Task) -> None:
        self.task, self._account = task, empty_account()
        self.links = build_working(self._account, task)
        require_healthy(self._account, self.links)
        self._account = self._account.fork()
        self._faults = {
            spec.ends: faults.possible(FaultSite(task, self.links, link, healthy=self._account.inventory))
            for spec, link in zip(task.connections, self.links, strict=True)
        }

    def candidates(self) -> list[FaultSpec]:
        return [FaultSpec.on(ends, kind=kind) for ends, possible in self._faults.items() for kind in possible]

    def require(self, fault: FaultSpec) -> None:
        if fault.kind not in (possible := self._faults[fault.ends]):
            raise TaskError(
                f"draw: the connection from {fault.source} to {fault.target} cannot have {fault.kind!r}; "
                f"it can have {', '.join(sorted(possible))}."
            )

    def changed_by(self, fault: FaultSpec) -> set[str]:
        """The resources that it alters. The set is empty if it cannot be made, or breaks nothing."""
        account = self._account.fork()
        account.delivers, before = False, account.inventory
        try:
            perform(account, self._faults[fault.ends][fault.kind].edit.damage(before))
        except _CANNOT_EDIT:
            return set()
        breaks = not all(check(context_of(account), link).edge.valid for link in self.links)
        return set(account.inventory.changed_since(before)) if breaks else set()

    def claims(self, fault: FaultSpec) -> set[object]:
        """Faults whose claims do not overlap can be made together, and mended in any order."""
        changed = self.changed_by(fault)
        return {*changed, self._faults[fault.ends][fault.kind].part} if changed else set()

    def as_a_repair(self, chosen: Sequence[FaultSpec]) -> Task:
        return revalidated(self.task, {"draw": None, "faults": chosen})

    def as_an_incident(self, fault: FaultSpec, rng: Random) -> Task:
        link = self.links[[each.ends for each in self.task.connections].index(fault.ends)]
        return revalidated(self.task, incident_in(self.task, self._account.fork(), link, fault, rng))


_stacks = LruCache[WorkingStack](size=8)  # by digest


def drawn(task: Task, seed: int, split: Split) -> Task:
    """Seeds take turns through the listed faults, so each is a task's first fault before any is so again."""
    stack = _stacks.get(task.digest, lambda: WorkingStack(task))
    draw, order = task.draw, Random(f"{task.id} {split}")
    assert draw
    repairs, incidents = (_shuffled(stack, each, order) for each in (draw.repairs, draw.incidents))
    numbered = ([(each is repairs, number) for number in range(len(each))] for each in (repairs, incidents))
    turns = list(filter(None, chain.from_iterable(zip_longest(*numbered))))
    is_a_repair, number = turns[seed % len(turns)]
    rng = Random(f"{task.id} {split} {seed}")
    if not is_a_repair:
        return stack.as_an_incident(incidents[number], rng)
    chosen, later, wanted = [repairs[number]], repairs[number + 1 :], rng.randint(1, draw.most_faults)
    claimed = stack.claims(chosen[0])
    for fault in rng.sample(later, len(later)):
        if len(chosen) < wanted and (own := stack.claims(fault)) and claimed.isdisjoint(own):
            chosen.append(fault)
            claimed |= own
    return stack.as_a_repair(chosen)


def _shuffled(stack: WorkingStack, choices: Sequence[ChoiceSpec], rng: Random) -> list[FaultSpec]:
    listed = [FaultSpec.on(each.ends, kind=kind) for each in choices for kind in each.kinds]
    for fault in listed:
        stack.require(fault)
    return rng.sample(listed, len(listed))
