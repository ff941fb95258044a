"""Which of an account's resources do the work of each of a fleet's assets, at one moment."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cloudenv.fleet.account.readings import read
from cloudenv.fleet.kinds.compute import Instance
from cloudenv.fleet.survey import Survey
from cloudenv.fleet.verdict.reading import Reading
from cloudenv.fleet.verdict.status import is_up, running_and_serving
from cloudenv.graph.edge import EdgeState
from cloudenv.models import Edge
from cloudenv.resources.ec2 import Ec2Instance
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.kinds import AnyResource


class Presence(NamedTuple):
    id: str  # of the node that stands for the asset
    exists: bool
    carrier: Reading | None  # None while it is down
    handing_over: bool = False


@dataclass(frozen=True, eq=False)
class Fleet:
    survey: Survey
    ids: Mapping[str, str]  # each asset's node at the start
    images: Mapping[str, str]  # each workload's

    def asset_of(self, resource: AnyResource) -> str | None:
        key = (resource.config["lineage"][-1], resource.region) if resource.kind == "ec2" else resource.id
        return self._assets.get(key)

    def needs(self, resource: AnyResource) -> bool:
        """Whether the resource stands for one of the fleet's assets that is not waste."""
        name = self.asset_of(resource)
        return bool(name and self.survey.why_needed(self.survey.assets[name]))

    @cached_property
    def _assets(self) -> dict[str | tuple[str, str], str]:
        assets = self.survey.assets
        return {
            (self.images[name], assets[name].region) if name in self.images else id: name
            for name, id in self.ids.items()
        }

    def presences(self, inventory: Inventory, names: Iterable[str]) -> dict[str, Presence]:
        instances = defaultdict(list)
        for each in inventory.of_kind("ec2"):
            instances[self.asset_of(each)].append(each)
        return {name: self._presence(inventory, name, instances[name]) for name in names}

    def _presence(self, inventory: Inventory, name: str, instances: list[Ec2Instance]) -> Presence:
        asset, id = self.survey.assets[name], self.ids[name]
        if not isinstance(asset, Instance):
            reading = read(inventory.get(id))
            return Presence(id, bool(reading), reading if reading and is_up(asset, reading) else None)
        data = [read(inventory.get(self.ids[volume])) for volume in self.survey.data_volumes(asset)]
        running, serving = running_and_serving(
            self.survey, asset, list(filter(None, map(read, instances))), data
        )
        face = serving[0].id if serving else instances[0].id if instances else id
        return Presence(face, bool(instances), serving[0] if serving else None, len(running) > 1)

    def dependencies(self, inventory: Inventory) -> list[EdgeState]:
        """An edge from each dependent, except waste that has been removed."""
        survey, pairs = self.survey, self._dependents_and_targets
        found = self.presences(inventory, {name for pair in pairs for name in pair})
        return [
            _edge(found[dependent], found[target], target)
            for dependent, target in pairs
            if found[dependent].exists or survey.why_needed(survey.assets[dependent])
        ]

    @cached_property
    def _dependents_and_targets(self) -> list[tuple[str, str]]:
        assets = self.survey.assets
        targets = dict.fromkeys(
            each for name in sorted(assets) for each in (name, *assets[name].dependencies)
        )
        return [(dependent, target) for target in targets for dependent in self.survey.dependents[target]]


def _edge(source: Presence, target: Presence, name: str) -> EdgeState:
    reason = None if target.carrier else f"{name} is {'down' if target.exists else 'gone'}"
    if target.carrier and target.carrier.spot:
        reason = f"{name} runs on spot, and can be interrupted"
    edge = Edge(
        source=source.id,
        target=target.id,
        action="depends_on",
        delivers=bool(target.carrier),
        valid=reason is None,
        reason=reason,
    )
    return EdgeState(edge, edge.action, dependent=source.id, required=True)
