"""What the kinds of fault are made from."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from cloudenv.aws.inventory import Inventory
from cloudenv.graph.connection import Edit
from cloudenv.graph.link import Link
from cloudenv.graph.request import Request
from cloudenv.models import Json
from cloudenv.tasks.policies import Place
from cloudenv.tasks.schema import ResourceSpec, Task


class Fault(NamedTuple):
    part: Hashable  # what it changes; two faults cannot share one
    edit: Edit
    miswires: bool = False


class Site(NamedTuple):
    """The connection that a fault is on, with the options that the task file gives the fault."""

    task: Task
    links: Sequence[Link]
    link: Link
    setting: str | None = None
    value: int | str | None = None

    @property
    def actor(self) -> ResourceSpec:
        return self.task.nodes[self.link.actor]

    @property
    def accessed(self) -> ResourceSpec:
        return self.task.nodes[self.link.accessed]

    @property
    def has_role(self) -> bool:
        return self.link.kind.acts_as in ("source", "target")

    @property
    def decoy(self) -> str:
        """The name of the resource that is mistaken for the right one."""
        return str(self.value or f"{self.accessed.name}-old")


Swap = Callable[[Inventory], tuple[Place, Json | None, Json | None]]
"""Gives a policy, the statement that it should have, and the one that it has instead. Either may be None."""


def swapping(swap: Swap) -> Edit:
    def replace(inventory: Inventory, mending: bool) -> list[Request]:
        place, old, new = swap(inventory)
        if mending:
            old, new = new, old

        def change(statements: list[Json]) -> list[Json]:
            at = statements.index(old) if old else len(statements) // 2
            return [*statements[:at], *([new] if new else []), *statements[at + bool(old) :]]

        return place.edit(inventory, change)

    return Edit(lambda inventory: replace(inventory, False), lambda inventory: replace(inventory, True))


def calling(damage: list[Request], mend: list[Request]) -> Edit:
    return Edit(lambda _: damage, lambda _: mend)
