"""Reads a region's VPCs and their parts. They are few, so they are always read together."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from cloudenv.aws.names import arn, node_id
from cloudenv.aws.services.ec2.lookups import subnets_of, tags_of
from cloudenv.network.layout import AclEntry, RouteEntry
from cloudenv.resources import networks
from cloudenv.resources.resource import Resource

_Config = TypeVar("_Config", bound=Mapping[str, Any])
_TARGETS = (
    "gateway_id", "nat_gateway_id", "vpc_peering_connection_id", "network_interface_id", "instance_id",
    "transit_gateway_id", "egress_only_internet_gateway_id", "carrier_gateway_id",
)  # fmt: skip
LAST_ACL_RULE = 32_767  # the one that AWS shows as `*`


def read_networks(backend: Any) -> Iterator[Resource]:
    def resource(kind: str, id: str, config: _Config) -> Resource[_Config]:
        region = backend.region_name
        return Resource(
            node_id(kind, id, region),
            "ec2",
            id,
            arn("ec2", f"{kind}/{id}", region),
            region,
            config,
            listed=False,
        )

    acls, tables = backend.network_acls.values(), backend.route_tables.values()
    acl_of = {each.subnet_id: acl.id for acl in acls for each in acl.associations}
    table_of = {subnet: table.id for table in tables for subnet in table._associations.values()}
    table_of |= {table.vpc_id: table.id for table in tables if table.main_association_id}
    for id, each in backend.vpcs.items():
        blocks = each._cidr_block_association_set.values()
        vpc = networks.VpcConfig(
            cidrs=[
                block["cidr_block"] for block in blocks if block["cidr_block_state"]["state"] == "associated"
            ],
            resolves_names=bool(each.enable_dns_support),
            dhcp_options=each.dhcp_options.id if each.dhcp_options else None,
            tags=tags_of(backend, id),
        )
        yield resource("vpc", id, vpc)
    for id, each in subnets_of(backend).items():
        subnet = networks.SubnetConfig(
            vpc=each.vpc_id,
            cidr=each.cidr_block,
            zone=each.availability_zone,
            default=bool(each.default_for_az),
            acl=acl_of.get(id, ""),
            route_table=table_of.get(id) or table_of.get(each.vpc_id, ""),
            tags=tags_of(backend, id),
        )
        yield resource("subnet", id, subnet)
    for each in tables:
        routes = list(map(_route, each.routes))
        table = networks.RouteTableConfig(vpc=each.vpc_id, routes=routes, tags=tags_of(backend, each.id))
        yield resource("route-table", each.id, table)
    for each in acls:
        entries = [entry for entry in each.entries if entry.rule_number != LAST_ACL_RULE]
        acl = networks.NetworkAclConfig(
            vpc=each.vpc_id,
            ingress=sorted((_entry(entry) for entry in entries if not entry.egress), key=_number),
            egress=sorted((_entry(entry) for entry in entries if entry.egress), key=_number),
            tags=tags_of(backend, each.id),
        )
        yield resource("network-acl", each.id, acl)
    for id, each in backend.internet_gateways.items():
        gateway = networks.InternetGatewayConfig(vpc=each.vpc and each.vpc.id, tags=tags_of(backend, id))
        yield resource("internet-gateway", id, gateway)
    for id, each in backend.vpc_end_points.items():
        if each.state != "deleted":
            endpoint = networks.VpcEndpointConfig(
                vpc=each.vpc_id,
                service=each.service_name or "",
                subnets=each.subnet_ids or [],
                security_groups=each.security_group_ids,
                private_dns=bool(each.private_dns_enabled),
                tags=tags_of(backend, id),
            )
            yield resource("vpc-endpoint", id, endpoint)
    for id, each in backend.vpc_pcxs.items():
        # The other region's copy may be out of date.
        if each.vpc.ec2_backend is backend and each._status.code != "deleted":
            ends = [each.vpc.id, each.peer_vpc.id]
            peering = networks.PeeringConfig(state=each._status.code, vpcs=ends, tags=tags_of(backend, id))
            yield resource("vpc-peering-connection", id, peering)
    for id, each in backend.managed_prefix_lists.items():
        if each.state != "delete-complete":
            cidrs = [entry["Cidr"] for entry in each.entries.get(each.version or 1, ())]
            listed = networks.PrefixListConfig(
                name=each.prefix_list_name, cidrs=cidrs, tags=tags_of(backend, id)
            )
            yield resource("prefix-list", id, listed)


def _route(route: Any) -> RouteEntry:
    return {
        "destination": route.id.partition("~")[2],
        "target": next(filter(None, (getattr(route, each) for each in _TARGETS)), None),
    }


def _entry(entry: Any) -> AclEntry:
    return {
        "number": entry.rule_number,
        "allows": entry.rule_action == "allow",
        "protocol": entry.protocol,
        "from_port": entry.port_range_from,
        "to_port": entry.port_range_to,
        "cidr": entry.cidr_block or entry.ipv6_cidr_block,
    }


def _number(entry: AclEntry) -> int:
    return entry["number"]
