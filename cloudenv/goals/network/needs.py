"""The network paths that a task's hosts may be relying on, read from how they are set up at the start."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from cloudenv.fleet.account.presence import Fleet
from cloudenv.goals.network.hosts import NetworkHosts
from cloudenv.graph.network import INTERNET, AccountNetwork, Host
from cloudenv.network import Interface
from cloudenv.network.addresses import HTTPS, address_in, contains, is_ipv4, is_private, ports_of, sample_of
from cloudenv.network.filters import names, ranges_of
from cloudenv.network.layout import Direction, TrafficRule
from cloudenv.resources.inventory import Inventory

_MOST_CLIENTS = 20  # of one rule, unless it names their group
_FAR_APART = INTERNET.address, "23.0.0.10"  # so that a route for half of all addresses is noticed


class Somebody(NamedTuple):
    """An end that is no host of the task's. It is on the internet, or in a subnet."""

    name: str
    address: str
    region: str = ""
    subnet: str | None = None
    groups: tuple[str, ...] | None = None


class AwsService(NamedTuple):
    name: str


class NetworkNeed(NamedTuple):
    """An end that is a string is a workload. With no source, the target need only keep its addresses."""

    source: str | Somebody | None
    target: str | Somebody | AwsService
    port: int = HTTPS
    protocol: str = "tcp"

    @property
    def workloads(self) -> list[str]:
        return [each for each in (self.source, self.target) if isinstance(each, str)]


class NeedFinder:
    """Finds candidates, some of which never worked. A rule counts only if the healthy account has it too."""

    def __init__(self, start: Inventory, healthy: Inventory, hosts: NetworkHosts) -> None:
        self._start, self._healthy, self._hosts = AccountNetwork(start), AccountNetwork(healthy), hosts
        self._interfaces = {
            id: own for id, host in hosts.at_start.items() if (own := self._start.interfaces(host))
        }
        self._clients = [own[0] for id, own in self._interfaces.items() if hosts.at_start[id].kind == "ec2"]
        self._neighbours: dict[tuple[str, str], Somebody | None] = {}

    def needs(self, fleet: Fleet | None) -> Iterator[NetworkNeed]:
        for id, interfaces in self._interfaces.items():
            if self._hosts.is_live(id):
                host = self._hosts.at_start[id]
                if host.config.get("addresses") and not self._hosts.in_fleet(id):  # the ledger has a fleet's
                    yield NetworkNeed(None, id)
                yield from self._ways_in(host, interfaces[0])
                yield from self._ways_out(id, interfaces) if host.kind == "ec2" else ()
        yield from self._through_nat_gateways(fleet) if fleet else ()

    def _ways_in(self, host: Host, own: Interface) -> Iterator[NetworkNeed]:
        for rule in self._rules(own, "ingress"):
            port, protocol = sample_of(rule) if host.kind == "ec2" else (host.config["port"], "tcp")
            if port in ports_of(rule):
                yield from (NetworkNeed(each, host.id, port, protocol) for each in self._admitted(rule, own))

    def _admitted(self, rule: TrafficRule, own: Interface) -> Iterator[str | Somebody]:
        """The live instances that the rule admits. If it admits none, or names their own group, a stand-in."""
        group, is_shared = rule["group"], rule["group"] in (own.groups or ())
        named = (
            each for each in self._clients if each is not own and names(self._start, own.region, rule, each)
        )
        clients = [] if is_shared else list(named if group else islice(named, _MOST_CLIENTS))
        yield from (each.name for each in clients if self._hosts.is_live(each.name))
        if group and not clients and (neighbour := self._neighbour(own)):
            yield neighbour._replace(name=f"a member of {group}", groups=(group,))
        for cidr in islice(filter(is_ipv4, ranges_of(self._start, own.region, rule)), _MOST_CLIENTS):
            if not (clients and is_private(cidr)):
                yield self._somebody_in(cidr, own)

    def _ways_out(self, id: str, interfaces: list[Interface]) -> Iterator[NetworkNeed]:
        own = interfaces[0]
        if neighbour := self._neighbour(own):
            yield NetworkNeed(id, neighbour)
        for rule in chain.from_iterable(self._rules(each, "egress") for each in interfaces):
            cidr = rule["cidr"] or ""
            if is_ipv4(cidr) and not is_private(cidr):
                addresses = [each for each in _FAR_APART if contains(cidr, each)] or [address_in(cidr)]
                yield from (
                    NetworkNeed(id, Somebody(INTERNET.name, each), *sample_of(rule)) for each in addresses
                )
        for endpoint in self._start.inventory.of_kind("vpc-endpoint"):
            if own.subnet and endpoint.config["vpc"] == own.subnet.vpc:
                yield NetworkNeed(id, AwsService(endpoint.config["service"]))

    def _through_nat_gateways(self, fleet: Fleet) -> Iterator[NetworkNeed]:
        """A gateway that is needed carries the traffic of the subnets that are routed to it."""
        gateways = self._start.inventory.of_kind("nat-gateway")
        live = {each.name for each in gateways if fleet.asset_of(each) and self._hosts.is_live(each.id)}
        for subnet in self._start.inventory.of_kind("subnet") if live else ():
            layout, cidr = self._start.subnet(subnet.region, subnet.name), subnet.config["cidr"]
            if layout and cidr and any(route["target"] in live for route in layout.routes):
                inside = Somebody(subnet.id, address_in(cidr), subnet.region, subnet.name)
                yield from (NetworkNeed(inside, Somebody(INTERNET.name, each)) for each in _FAR_APART)

    def _rules(self, own: Interface, direction: Direction) -> Iterator[TrafficRule]:
        for group in own.groups or ():
            lasting = self._healthy.rules(own.region, group, direction)
            yield from (each for each in self._start.rules(own.region, group, direction) if each in lasting)

    def _somebody_in(self, cidr: str, own: Interface) -> Somebody:
        if contains(cidr, INTERNET.address):
            return Somebody(INTERNET.name, INTERNET.address)
        if (neighbour := self._neighbour(own)) and contains(cidr, neighbour.address):
            return neighbour
        for subnet in self._start.inventory.of_kind("subnet"):
            whole = subnet.config["cidr"] or ""
            if contains(whole, cidr) or contains(cidr, whole):
                return Somebody(
                    cidr, address_in(cidr if contains(whole, cidr) else whole), subnet.region, subnet.name
                )
        return Somebody(cidr, address_in(cidr))

    def _neighbour(self, own: Interface) -> Somebody | None:
        """Somebody in the same VPC who is in another subnet, so that ACLs lie between them."""
        assert own.subnet
        key = own.region, own.subnet.id
        if key not in self._neighbours:
            others = (
                Somebody(f"the rest of {own.subnet.vpc}", address_in(cidr), own.region, each.name)
                for each in self._start.inventory.of_kind("subnet")
                if each.config["vpc"] == own.subnet.vpc
                and each.name != own.subnet.id
                and (cidr := each.config["cidr"])
            )
            self._neighbours[key] = next(others, None)
        return self._neighbours[key]
