"""The ways through the network that an edge of the graph depends on."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from cloudenv.graph.functions import endpoint_of, interfaces_of
from cloudenv.graph.network import HOST_KINDS, INTERNET, AccountNetwork
from cloudenv.graph.web import front, replicas, targets
from cloudenv.network import Interface
from cloudenv.network.addresses import HTTPS
from cloudenv.network.paths import Stage, stages
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.resources.resource import Resource

_Ends = tuple[Sequence[Interface], Sequence[Interface], int]  # clients, servers and the port


class NetworkJourney(NamedTuple):
    client: Interface
    server: Interface
    port: int
    stages: Sequence[Stage]  # up to the first that blocks it

    @property
    def obstacle(self) -> str | None:
        return self.stages[-1][2] if self.stages else None


def journeys(inventory: Inventory, source: Resource, target: Resource) -> Iterator[NetworkJourney]:
    """An end may have an address in each of several subnets. A blocked pair stands for them all, if there is one."""
    network = AccountNetwork(inventory)
    for clients, servers, port in _ends(network, source, target):
        tried = [_journey(network, client, server, port) for client in clients for server in servers]
        yield from sorted(tried, key=lambda each: each.obstacle is None)[:1]


def _journey(network: AccountNetwork, client: Interface, server: Interface, port: int) -> NetworkJourney:
    met = []
    for stage in stages(network, client, server, port):
        met.append(stage)
        if stage[2]:
            break
    return NetworkJourney(client, server, port, met)


def _ends(network: AccountNetwork, source: Resource, target: Resource) -> Iterator[_Ends]:
    if source.kind == "elb":
        for listener in source.config["listeners"]:
            yield [INTERNET] * source.config["public"], front.nodes_of(network, source), listener["port"]
    elif source.kind == "target-group" and target.kind in POOL_KINDS:
        ports = {targets.port_of(target, source), source.config["health_port"]}
        for balancer, port in product(
            front.balancers_of(network.inventory, source.arn), sorted(filter(None, ports))
        ):
            yield front.nodes_of(network, balancer), _clients(network, target), port
    elif target.kind in ("rds", "elasticache"):
        yield _clients(network, source), network.interfaces(target)[:1], target.config["port"]
    elif target.arn in map(source.config.get, ("dead_letter", "on_failure")):
        return  # Lambda sends there itself, from outside the VPC
    elif source.kind in ("lambda", *POOL_KINDS) and target.kind not in HOST_KINDS:
        service = f"com.amazonaws.{source.region}.{endpoint_of(target.kind)}"
        own = [each for each in _clients(network, source) if not replicas.has_a_way_out(network, each)]
        if own and own[0].subnet:
            yield own, network.service(source.region, own[0].subnet.vpc, service)[:1], HTTPS


def _clients(network: AccountNetwork, resource: Resource) -> list[Interface]:
    if resource.kind == "lambda":
        return list(filter(None, interfaces_of(network, resource)))
    if resource.kind in POOL_KINDS:
        inventory = network.inventory
        copies = [*replicas.running(inventory, resource), *replicas.fresh(inventory, resource)]
        return list(filter(None, (replicas.interface_of(network, each) for each in copies)))
    return network.interfaces(resource)[:1] if resource.kind in HOST_KINDS else []
