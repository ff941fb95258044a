"""Follows a connection from one interface to another, and its replies back."""

from collections.abc import Iterator
from typing import NamedTuple

from cloudenv.network.addresses import HTTPS, contains, size_of
from cloudenv.network.filters import acl_obstacle, group_obstacle
from cloudenv.network.layout import Direction, Interface, Layout, NextHop, SubnetLayout

_LOCAL = "local"
_HOPS = {
    "internet": "internet gateway",
    "nat": "NAT gateway",
    "peering": "peering",
    "endpoint": "VPC endpoint",
}


# A thing on the way: its kind, its id, and why it blocks the connection, if it does.
Stage = tuple[str, str, str | None]


def obstacle(
    layout: Layout, source: Interface, target: Interface, port: int, protocol: str = "tcp"
) -> str | None:
    """The first thing that blocks a connection, in words. None if it works."""
    return next((why for _, _, why in stages(layout, source, target, port, protocol) if why), None)


def stages(
    layout: Layout, source: Interface, target: Interface, port: int, protocol: str = "tcp"
) -> Iterator[Stage]:
    """In the order that a packet meets them. Those after the first that blocks are not to be read."""
    if target.by_name and source.subnet and not source.subnet.resolves_names:
        why = f"{source.subnet.vpc} has DNS resolution off, so {source.name} cannot find {target.name}"
        yield "DNS", source.subnet.vpc, why
    yield from _Journey(layout, target, protocol, port).starting_at(source)


def obstacle_to_service(layout: Layout, source: Interface, service: str) -> str | None:
    """`service` is as an endpoint names it, such as com.amazonaws.us-east-1.s3."""
    places = layout.service(source.region, source.subnet.vpc if source.subnet else "", service)
    found = [obstacle(layout, source, each, HTTPS) for each in places]
    return found[0] if all(found) else None


class _Journey(NamedTuple):
    layout: Layout
    target: Interface
    protocol: str
    port: int

    def starting_at(self, source: Interface, passed: tuple[str, ...] = ()) -> Iterator[Stage]:
        """`passed` are the NAT gateways so far, the last of which is now the source."""
        target, here = self.target, source.subnet
        yield from self._groups(source, "egress", target)
        if here is None:
            if not target.is_public:
                yield "address", target.address, f"{target.name} has no public address"
            yield from self._arriving(source, by="internet")
        elif target.subnet and target.subnet.id == here.id:
            yield from self._groups(target, "ingress", source)
        else:
            yield self._crossing(here, source, leaving=True)
            yield from self._routed(source, here, passed)

    def _routed(self, source: Interface, here: SubnetLayout, passed: tuple[str, ...]) -> Iterator[Stage]:
        target, table = self.target, here.route_table
        by, hop = self._way(source.region, here, target)
        said = f"{table} sends traffic for {target.name} to {by}"
        yield "route table", table, None if by else f"{table}, of {here.id}, has no route to {target.name}"
        if by == _LOCAL:
            if not (target.subnet and target.subnet.vpc == here.vpc):
                yield "VPC", here.vpc, f"{target.name} is not in {here.vpc}, whose addresses overlap its own"
            yield from self._arriving(source, by)
        elif by and hop is None:
            yield "gateway", by, f"{said}, which is a blackhole"
        elif by and hop and hop.interface:
            if hop.interface.subnet and hop.interface.subnet.id != here.id and by not in passed:
                yield self._crossing(hop.interface.subnet, source, leaving=False)
            yield _HOPS[hop.kind], by, f"{said} again, in a loop" if by in passed else None
            yield from self.starting_at(hop.interface, (*passed, by))
        elif by and hop:
            is_peered = (
                hop.kind == "peering" and target.subnet and target.subnet.vpc in {*hop.vpcs} - {here.vpc}
            )
            why = None
            if not is_peered and (target.subnet or hop.kind == "peering"):
                why = f"{said}, which does not lead there"
            elif hop.kind == "internet" and not source.is_public:
                why = f"{source.name} has no public address, which {by} needs"
            yield _HOPS[hop.kind], by, why
            if is_peered:
                yield from self._arriving(source, by)

    def _arriving(self, source: Interface, by: str) -> Iterator[Stage]:
        """Replies must leave the way that the request came: by that route's target, or to the internet."""
        if there := self.target.subnet:
            back, hop = self._way(self.target.region, there, source)
            if not (back == by or (hop and hop.kind == by)):
                table, way = there.route_table, "an internet gateway" if by == "internet" else by
                yield (
                    "route table",
                    table,
                    f"{table}, of {there.id}, has no route back to {source.name} through {way}",
                )
            yield self._crossing(there, source, leaving=False)
        yield from self._groups(self.target, "ingress", source)

    def _groups(self, end: Interface, direction: Direction, peer: Interface) -> Iterator[Stage]:
        if end.groups is not None:
            why = group_obstacle(self.layout, end, direction, peer, self.protocol, self.port)
            yield "security groups", ", ".join(end.groups), why

    def _crossing(self, subnet: SubnetLayout, source: Interface, *, leaving: bool) -> Stage:
        """The request passes a subnet's ACL one way, and its replies the other."""
        port, peer = range(self.port, self.port + 1), self.target if leaving else source
        why = acl_obstacle(
            subnet, "egress" if leaving else "ingress", peer, self.protocol, port
        ) or acl_obstacle(subnet, "ingress" if leaving else "egress", peer, self.protocol, source.reply_ports)
        return "network ACL", subnet.acl, why

    def _way(self, region: str, subnet: SubnetLayout, to: Interface) -> tuple[str | None, NextHop | None]:
        """The target of the most specific route. Of two that are as specific, a prefix list's gives way."""
        matches = [
            (size_of(cidr), listed, route["target"] or "nothing")
            for route in subnet.routes
            for listed in [route["destination"].startswith("pl-")]
            for cidr in (
                self.layout.ranges(region, route["destination"]) if listed else [route["destination"]]
            )
            if contains(cidr, to.address)
        ]
        by = min(matches)[2] if matches else None
        hop = self.layout.next_hop(region, by) if by and by != _LOCAL else None
        return by, hop if hop and subnet.vpc in hop.vpcs else None
