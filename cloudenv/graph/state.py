"""The graph itself, read from the inventory."""

from collections.abc import Sequence

import networkx as nx

from cloudenv.aws.inventory import Inventory, Resource
from cloudenv.models import Edge, Node, PipelineState


def pipeline_state(inventory: Inventory, edges: Sequence[Edge], valid_ratio: float) -> PipelineState:
    nodes = [_node(resource) for resource in inventory if resource.listed]
    return PipelineState.model_construct(
        nodes=nodes,
        edges=list(edges),
        valid_ratio=valid_ratio,
        monthly_cost=round(sum(resource.monthly_cost for resource in inventory), 2),
    )


def _node(resource: Resource) -> Node:
    """Kept on the resource, which is immutable, so that a step makes nodes only for what it changed."""
    node: Node | None = vars(resource).get("node")
    if node is None:
        node = vars(resource)["node"] = Node.model_construct(
            id=resource.id,
            service=resource.service,
            name=resource.name,
            arn=resource.arn,
            config=resource.config,
            monthly_cost=round(resource.monthly_cost, 2),
        )
    return node


def as_networkx(state: PipelineState) -> "nx.MultiDiGraph[str]":
    """Two nodes can be joined more than once, as by sending and receiving, so edges are keyed by action."""
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(
        valid_ratio=state.valid_ratio, monthly_cost=state.monthly_cost
    )
    graph.add_nodes_from((node.id, node.model_dump()) for node in state.nodes)
    for edge in state.edges:
        graph.add_edge(edge.source, edge.target, edge.action, **edge.model_dump())
    return graph
