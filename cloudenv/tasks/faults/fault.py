"""What the kinds of fault are made from."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from cloudenv.aws.names import START_TIME
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.kind import Edit, RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.schema import ResourceSpec, Task
from cloudenv.tasks.setup.policies import Place


class Fault(NamedTuple):
    part: Hashable  # what it changes; two faults cannot share one
    edit: Edit
    miswires: bool = False  # it changes the wiring, and not a permission or a setting


class FaultSite(NamedTuple):
    """The connection that a fault is on, with the options that the task file gives the fault."""

    task: Task
    links: Sequence[RequiredEdge]
    link: RequiredEdge
    setting: str | None = None
    value: int | str | None = None
    now: float = START_TIME
    healthy: Inventory | None = None  # which only a stack's faults need

    @property
    def actor(self) -> ResourceSpec:
        return self.task.nodes[self.link.actor]

    @property
    def accessed(self) -> ResourceSpec:
        return self.task.nodes[self.link.accessed]

    @property
    def has_role(self) -> bool:
        if self.link.built and self.link.kind.acts_as:
            return self.link.built.caller.role is not None
        return self.link.kind.acts_as in ("source", "target")

    @property
    def decoy(self) -> str:
        """The name of the resource that is mistaken for the right one."""
        return str(self.value or f"{self.accessed.name}-old")


Swap = Callable[[Inventory], tuple[Place, Json | None, Json | None]]
"""Gives a policy, the statement that it should have, and the one that it has instead. Either may be None."""


def swapping(swap: Swap) -> Edit:
    """The fault puts one statement in place of another, and the mend puts it back."""

    def replace(inventory: Inventory, mending: bool) -> list[ApiCall]:
        place, old, new = swap(inventory)
        if mending:
            old, new = new, old

        def change(statements: list[Json]) -> list[Json]:
            at = statements.index(old) if old else len(statements) // 2
            return [*statements[:at], *([new] if new else []), *statements[at + bool(old) :]]

        return place.edit(inventory, change)

    return Edit(lambda inventory: replace(inventory, False), lambda inventory: replace(inventory, True))


def calling(damage: list[ApiCall], mend: list[ApiCall]) -> Edit:
    return Edit(lambda _: damage, lambda _: mend)


def setting(service: str, operation: str, wrong: Json, right: Json) -> Edit:
    """One operation makes the fault and mends it, with different payloads."""
    return calling([ApiCall(service, operation, wrong)], [ApiCall(service, operation, right)])


def switching(service: str, off: str, on: str, payload: Json) -> Edit:
    """Two opposite operations make the fault and mend it, with one payload."""
    return calling([ApiCall(service, off, payload)], [ApiCall(service, on, payload)])
