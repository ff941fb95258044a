"""Keeps the inventory up to date, by reading again only what a call could have changed."""

from collections.abc import Callable, Iterable, Mapping

from cloudenv.aws.emulator.world import Key, World, current
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

Reread = Callable[[Inventory], Mapping[str, Resource | None] | None]
"""Given the inventory before a call, reads again the resources that the call could have changed.

It gives them by id, with None for one that is gone. If it cannot tell which they are, it gives None in place of the
mapping, and the whole backend is read.
"""


class InventoryKeeper:
    """`read` lists the resources in one backend, or gives None for a backend that holds none."""

    def __init__(
        self, world: World, inventory: Inventory, read: Callable[[Key], Iterable[Resource] | None]
    ) -> None:
        self._world, self._read = world, read
        self._promised: dict[Key, Reread] = {}
        self.reset(inventory)

    def reset(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._stale: dict[Key, Reread | None] = {}

    @property
    def inventory(self) -> Inventory:
        if self._stale:
            self.catch_up()
        return self._inventory

    def catch_up(self) -> None:
        stale, self._stale = self._stale, {}
        try:
            self._inventory = self._reread(self._inventory, stale)
        except AwsError:
            self._stale = stale  # so that a reader's refusal, even if it is caught, stands until an undo
            raise

    def from_scratch(self) -> Inventory:
        return self._reread(Inventory(), dict.fromkeys(self._world.backends.existing()))

    def mark_changed(self, key: Key) -> None:
        self._stale[key] = None

    def promise(self, key: Key, reread: Reread) -> None:
        self._promised[key] = reread

    def end_call(self, changed: Iterable[Key]) -> None:
        for key in changed:
            self._stale[key] = None if key in self._stale else self._promised.get(key)
        self._promised.clear()

    def _reread(self, inventory: Inventory, stale: Mapping[Key, Reread | None]) -> Inventory:
        backends = self._world.backends
        used, token = dict(backends.used), current.set(self._world)
        try:
            for key, reread in stale.items():
                if reread and inventory.has_group(key) and (found := reread(inventory)) is not None:
                    inventory = inventory.updating(key, found)
                elif key.account == ACCOUNT_ID and (listed := self._read(key)) is not None:
                    inventory = inventory.replacing(key, listed)
        finally:
            current.reset(token)
        backends.used = used
        return inventory
