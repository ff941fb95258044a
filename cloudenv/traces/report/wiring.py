"""What the page draws besides the task's own connections: the other wiring in the account, and network paths."""

from collections.abc import Iterable, Iterator

from cloudenv.episode import Episode
from cloudenv.graph.journeys import NetworkJourney, journeys
from cloudenv.models import Edge, Json
from cloudenv.network import Interface
from cloudenv.traces.report.frames import shown_resource


def wiring(episode: Episode, drawn_before: Iterable[str]) -> dict[str, Json]:
    """A frame's `nodes`, `edges` and `paths`, but for the nodes and edges that an observation has."""
    graph, inventory = episode.graph(discovered=True), episode.inventory
    drawn, edges, paths = list(drawn_before), {}, {}
    for source, target, name, edge in graph.edges(keys=True, data=True):
        drawn += source, target
        if not edge["required"]:
            fields = {field: edge[field] for field in Edge.model_fields if field != "delivers"}
            edges[f"{source} {target} {name} discovered"] = fields | {"discovered": True}
        start, end = inventory.get(source), inventory.get(target)
        for path in journeys(inventory, start, end) if start and end else ():
            key = f"{path.client.name} {path.server.name} {path.port}"
            paths[key] = {"port": path.port, "stops": list(_stops(path)), "reason": path.obstacle}
    nodes = {each.id: shown_resource(each) for each in map(inventory.get, drawn) if each and not each.listed}
    return {"nodes": nodes, "edges": edges, "paths": paths}


def _stops(path: NetworkJourney) -> Iterator[Json]:
    yield _end(path.client)
    yield from ({"kind": kind, "name": id, "blocks": bool(why)} for kind, id, why in path.stages)
    yield _end(path.server)


def _end(interface: Interface) -> Json:
    where = f"{interface.address} in {interface.subnet.id}" if interface.subnet else "outside any VPC"
    return {"kind": where, "name": interface.name}
