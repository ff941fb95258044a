"""A task's instances, databases and caches, and what stands for each of them later."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import chain

from cloudenv.fleet.account.presence import Fleet
from cloudenv.goals.invariants.liveness import work_of
from cloudenv.graph.network import HOST_KINDS, Host
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.networks import NETWORK_KINDS
from cloudenv.resources.pools import is_in_a_pool

SHARED_KINDS = frozenset((*NETWORK_KINDS, "security-group"))  # a change to one can affect any host


class NetworkHosts:
    """Shared by a task's episodes. A workload goes by the id that its host had at the start."""

    def __init__(self, start: Inventory, fleet: Fleet | None) -> None:
        self._fleet = fleet
        self.at_start = {each.id: each for each in hosts_in(start)}

    def in_fleet(self, id: str) -> bool:
        return id in self._assets

    def is_live(self, id: str) -> bool:
        """Only a fleet says what is waste."""
        survey = self._fleet.survey if self._fleet and id in self._assets else None
        return survey is None or bool(survey.why_needed(survey.assets[self._assets[id]]))

    def workload_of(self, host: Host) -> str | None:
        if host.id in self.at_start:
            return host.id
        return self._by_work.get(work_of(host, self._fleet)) if host.kind == "ec2" else None

    def carriers(self, inventory: Inventory) -> dict[str, list[Host]]:
        """The hosts of each workload."""
        found = defaultdict(list)
        for host in hosts_in(inventory):
            if id := self.workload_of(host):
                found[id].append(host)
        return found

    @cached_property
    def _assets(self) -> dict[str, str]:
        return {id: name for name, id in self._fleet.ids.items()} if self._fleet else {}

    @cached_property
    def _by_work(self) -> dict[Hashable, str]:
        return {work_of(each, self._fleet): id for id, each in self.at_start.items() if each.kind == "ec2"}


def hosts_in(inventory: Inventory) -> Iterator[Host]:
    every: Iterator[Host] = chain.from_iterable(map(inventory.of_kind, HOST_KINDS))
    return (each for each in every if not is_in_a_pool(each))
