"""The one graph of an account, which goals, invariants and observations all read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import networkx as nx

from cloudenv.aws.account import Account
from cloudenv.frozen import twin_of
from cloudenv.graph.context import context_of
from cloudenv.graph.discovery import Discovery, Origin
from cloudenv.graph.edge import EdgeState
from cloudenv.iam import Statement
from cloudenv.models import EventPath, Node, PipelineState, assembled
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.memo import names_of
from cloudenv.resources.resource import Resource


class AccountGraph:
    """In networkx, a node has its `resource` and `cost`, and a `node` if observations show it. An edge has a `state`.

    A required edge outlives its ends, which are then nodes with no resource.
    """

    def __init__(self, account: Account) -> None:
        self._nx: Any = nx.MultiDiGraph(monthly_cost=0.0)
        self._context = context_of(account)._replace(inventory=Inventory())
        self._discovery = Discovery(self._context)
        self._is_shared = False
        # Read from the graph when first asked for, and the same list until it changes.
        self._nodes: list[Node] | None = None
        self._edges: list[EdgeState] | None = None
        self._required: list[EdgeState] | None = None
        self._connections: list[EdgeState] | None = None
        self._paths: list[EventPath] | None = None
        self.update(account)
        self._look_again(self._discovery.requirements)
        self._cost_at_start = self.monthly_cost
        self._entries_and_sinks = _entries_and_sinks(self.required)

    def copy(self) -> AccountGraph:
        """Free: the two share everything until one of them changes."""
        self._is_shared = True
        self._paths, self._nodes = self.paths, self.nodes  # read once, and not by each copy
        return twin_of(self)

    def update(self, account: Account) -> Sequence[str]:
        """Follows the account, and returns the ids of the resources that changed."""
        before, inventory = self._context, account.inventory
        timed = list(self._discovery.reading_the_clock) if account.now != before.now else []
        if inventory is before.inventory and not timed:
            return ()
        self._context = before._replace(inventory=inventory, now=account.now)
        self._stop_sharing()
        changed = inventory.changed_since(before.inventory)
        self._set_nodes(changed)
        names = names_of(changed, before.inventory, inventory)
        self._look_again([*timed, *self._discovery.affected_by(changed, names)])
        self._drop_if_unused(changed)
        return changed

    def after(self, seconds: float) -> AccountGraph:
        """As it will be if only the clock moves, by which a policy's dates are read."""
        if not self._discovery.reading_the_clock:
            return self
        twin = self.copy()
        twin._stop_sharing()
        twin._context = twin._context._replace(now=twin._context.now + seconds)
        twin._look_again(self._discovery.reading_the_clock)
        return twin

    def distrust(self, statements: frozenset[Statement]) -> None:
        """A required edge that only these statements allow still delivers, but is not valid."""
        if statements != self._context.ignoring:
            self._context = self._context._replace(ignoring=statements)
            self._stop_sharing()
            self._look_again(self._discovery.requirements)

    def resource(self, id: str) -> Resource | None:
        found: Resource | None = self._nx.nodes[id].get("resource") if id in self._nx else None
        return found

    @property
    def monthly_cost(self) -> float:
        cost: float = self._nx.graph["monthly_cost"]
        return cost

    @property
    def cost_delta(self) -> float:
        return round(self.monthly_cost - self._cost_at_start, 2)

    @property
    def nodes(self) -> list[Node]:
        if self._nodes is None:
            self._nodes = [node for _, node in self._nx.nodes(data="node") if node]
        return self._nodes

    @property
    def edges(self) -> list[EdgeState]:
        if self._edges is None:
            self._edges = [state for _, _, state in self._nx.edges(data="state")]
        return self._edges

    @property
    def required(self) -> list[EdgeState]:
        """In the task's order."""
        if self._required is None:
            found = chain.from_iterable(
                self._discovery.found.get(each, ()) for each in self._discovery.requirements
            )
            self._required = [self._nx.get_edge_data(*_key(each))["state"] for each in found]
        return self._required

    @property
    def connections(self) -> list[EdgeState]:
        """The required edges that are wiring, as against those that are only declared."""
        if self._connections is None:
            self._connections = [each for each in self.required if each.problems]
        return self._connections

    def dependents(self, id: str, *, required: bool = False) -> set[str]:
        """The nodes that send to it, read from it or are declared to need it."""
        if id not in self._nx:
            return set()
        touching = chain(self._nx.in_edges(id, data="state"), self._nx.out_edges(id, data="state"))
        return {state.dependent for _, _, state in touching if state.required or not required} - {id}

    def reached_from(self, id: str, *, unfiltered: bool = False) -> set[str]:
        """The nodes that an event sent in there may get to. With `unfiltered`, only by edges that have no filter."""

        def onward(node: str) -> Iterator[str]:
            for target, parallel in self._nx.succ[node].items():
                states = (each["state"] for each in parallel.values())
                states = (state for state in states if not (unfiltered and state.depends_on_event))
                if any(state.carries_events and state.edge.delivers for state in states):
                    yield target

        return (
            {target for _, target in nx.generic_bfs_edges(self._nx, id, onward)} if id in self._nx else set()
        )

    @property
    def paths(self) -> list[EventPath]:
        """From each entry point of the task's pipeline to each of its sinks."""
        if self._paths is None:
            self._paths = [
                EventPath(source=entry, target=sink, delivers=sink in reached)
                for entry, sinks in self._entries_and_sinks.items()
                for reached in [self.reached_from(entry)]
                for sink in sinks
            ]
        return self._paths

    def as_observed(self) -> PipelineState:
        edges = [each.edge for each in self.required]
        return assembled(
            PipelineState,
            nodes=list(self.nodes),
            edges=edges,
            valid_ratio=sum([edge.valid for edge in edges]) / len(edges) if edges else 1.0,
            monthly_cost=self.monthly_cost,
            cost_delta=self.cost_delta,
            paths=list(self.paths),
        )

    def _stop_sharing(self) -> None:
        if self._is_shared:
            self._nx, self._discovery, self._is_shared = self._nx.copy(), self._discovery.copy(), False

    def _set_nodes(self, ids: Sequence[str]) -> None:
        graph, costs_moved = self._nx, False
        for id in ids:
            resource, old = self._context.inventory.get(id), graph.nodes[id] if id in graph else {}
            cost = resource.monthly_cost if resource else 0.0
            node = _node(resource) if resource and resource.listed else None
            costs_moved |= cost != old.get("cost", 0.0)
            if node and not old.get("node") and id in graph:
                self._move_to_the_end(id)
            graph.add_node(id, resource=resource, cost=cost, node=node)
            self._nodes = None
        if costs_moved:
            # The sum of the nodes' costs in the order of creation, so that half a cent is rounded as on the bill.
            graph.graph["monthly_cost"] = self._context.inventory.monthly_cost

    def _move_to_the_end(self, id: str) -> None:
        """Nodes are listed in the order in which they appeared, even one that an edge was waiting for."""
        graph = self._nx
        edges = [*graph.in_edges(id, keys=True, data=True), *graph.out_edges(id, keys=True, data=True)]
        graph.remove_node(id)
        graph.add_edges_from(edges)
        self._edges = None

    def _look_again(self, origins: Iterable[Origin]) -> None:
        for origin in dict.fromkeys(origins):
            old = self._discovery.found.get(origin, ())
            new = self._discovery.look_again(origin, self._context)
            if new != old and (new or old):
                self._nx.remove_edges_from(map(_key, old))
                for state in new:
                    self._nx.add_edge(*_key(state), state=state)
                self._drop_if_unused(id for each in old for id in _key(each)[:2])
                self._edges = self._required = self._connections = self._paths = None

    def _drop_if_unused(self, ids: Iterable[str]) -> None:
        for id in ids:
            if id in self._nx and self.resource(id) is None and not self._nx.degree(id):
                self._nx.remove_node(id)


def _key(state: EdgeState) -> tuple[str, str, str]:
    return state.edge.source, state.edge.target, state.key


def _node(resource: Resource) -> Node:
    return assembled(
        Node,
        id=resource.id,
        service=resource.service,
        name=resource.name,
        arn=resource.arn,
        config=resource.config,
        monthly_cost=round(resource.monthly_cost, 2),
    )


def _entries_and_sinks(required: Sequence[EdgeState]) -> dict[str, list[str]]:
    flow: nx.DiGraph[str] = nx.DiGraph(_key(each)[:2] for each in required if each.carries_events)
    sinks = [id for id, onward in flow.out_degree if not onward]
    entries = (id for id, inward in flow.in_degree if not inward)
    return {entry: [id for id in sinks if nx.has_path(flow, entry, id)] for entry in entries}
