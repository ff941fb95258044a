"""Whom the security groups admit at the start, and when the account is as it ought to be."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from cloudenv.goals.network.hosts import NetworkHosts
from cloudenv.goals.scenario import Scenario
from cloudenv.graph.network import AccountNetwork, Host
from cloudenv.network.addresses import (
    ALL_PORTS,
    carries,
    ports_of,
    protocol_of,
)
from cloudenv.network.filters import ranges_of
from cloudenv.network.layout import TrafficRule
from cloudenv.resources.ec2 import SecurityGroup


class Admission(NamedTuple):
    """What an ingress rule lets in from one range or group."""

    rule: TrafficRule
    peer: str

    def includes_traffic(self, other: TrafficRule) -> bool:
        own, theirs = ports_of(self.rule), ports_of(other)
        return (
            carries(self.rule, protocol_of(other)) and own.start <= theirs.start and theirs.stop <= own.stop
        )


class Precedent(NamedTuple):
    """What a workload or a group admits in either of those states, and the traffic that it serves."""

    admitted: Sequence[Admission]
    lasting: Sequence[Admission]  # without what the solution takes away
    served: Sequence[Admission] | None  # None where it is the agent's own affair


class Precedents:
    """Built once for a task, and shared by its episodes."""

    def __init__(self, scenario: Scenario, hosts: NetworkHosts) -> None:
        self.start, self.healthy = (
            AccountNetwork(scenario.account.inventory),
            AccountNetwork(scenario.healthy),
        )
        self._hosts, self._links = hosts, scenario.links
        self._is_unknown = scenario.leaves_open("ec2")
        self._known: dict[str, Precedent] = {}

    def of_workload(self, id: str) -> Precedent:
        if id not in self._known:
            at_start = groups_of(self._hosts.at_start[id], self.start)
            healthy = (groups_of(each, self.healthy) for each in self.healthy_hosts(id))
            near = (
                link.target
                for link in self._links
                if link.kind.source == "ec2" and id in (link.source, link.target)
            )
            databases = filter(None, map(self.start.inventory.get, near))
            ports = [each.config["port"] for each in databases]
            self._known[id] = self._of(at_start, chain.from_iterable(healthy), ports)
        return self._known[id]

    def of_group(self, group: SecurityGroup, *, in_use: bool) -> Precedent:
        """A new group may admit what any that the solution makes does; while it is unused, what any group does."""
        if old := self.start.inventory.get(group.id):
            return self._of([old], filter(None, [self.healthy.inventory.get(group.id)]))
        return self._new_in_use if in_use else self._new_and_unused

    def healthy_hosts(self, id: str) -> Sequence[Host]:
        return self._healthy_carriers.get(id, ())

    @cached_property
    def own_ranges(self) -> list[str]:
        vpcs = (each for state in (self.start, self.healthy) for each in state.inventory.of_kind("vpc"))
        return [cidr for each in vpcs for cidr in each.config["cidrs"]]

    @cached_property
    def makes_a_public_database(self) -> bool:
        databases = self.healthy.inventory.of_kind("rds")
        return any(each.config["public"] and each.id not in self._hosts.at_start for each in databases)

    @cached_property
    def _healthy_carriers(self) -> dict[str, list[Host]]:
        return self._hosts.carriers(self.healthy.inventory)

    @cached_property
    def _new_in_use(self) -> Precedent:
        made = (
            each
            for each in self.healthy.inventory.of_kind("security-group")
            if not self.start.inventory.get(each.id)
        )
        return self._of([], made)._replace(served=None)

    @cached_property
    def _new_and_unused(self) -> Precedent:
        at_start, healthy = (each.inventory.of_kind("security-group") for each in (self.start, self.healthy))
        return self._of(at_start, healthy)._replace(served=None)

    def _of(
        self, at_start: Iterable[SecurityGroup], healthy: Iterable[SecurityGroup], ports: Sequence[int] = ()
    ) -> Precedent:
        old = [each for group in at_start for each in admissions(group, self.start)]
        lasting = [each for group in healthy for each in admissions(group, self.healthy)]
        admitted = [*old, *lasting]
        # An old rule for all traffic does not say what is served.
        served = [each for each in admitted if ports_of(each.rule) != ALL_PORTS or each not in old]
        served += [Admission(_on_port(port), "") for port in ports]
        return Precedent(admitted, lasting, None if self._is_unknown else served)


def groups_of(host: Host, network: AccountNetwork) -> list[SecurityGroup]:
    ids = dict.fromkeys(id for each in network.interfaces(host) for id in each.groups or ())
    return [group for id in ids if (group := network.group(host.region, id))]


def admissions(group: SecurityGroup, network: AccountNetwork) -> Iterator[Admission]:
    for rule in group.config["ingress"]:
        peers = [rule["group"]] if rule["group"] else ranges_of(network, group.region, rule)
        yield from (Admission(rule, each) for each in peers)


def _on_port(port: int) -> TrafficRule:
    return TrafficRule(protocol="tcp", from_port=port, to_port=port, cidr=None, group=None, prefix_list=None)
