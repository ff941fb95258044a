"""Route tables: what a route may be, when it is a blackhole, and what cannot be deleted."""

from ipaddress import ip_network
from typing import Any

from moto.ec2.models.route_tables import Route

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.lookups import backend_of
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()


@patches.override(Route, "state")
def _route_state(_: Any, self: Any) -> str:
    """To moto a route is active even when its target is gone, stopped or detached."""
    states = [each.state for each in (self.nat_gateway, self.instance) if each]
    states += [self.vpc_pcx._status.code] if self.vpc_pcx else []
    states += [getattr(self.gateway, "attachment_state", "available")]
    return "active" if {*states} <= {"available", "running", "active"} else "blackhole"


def canonical(cidr: str) -> str:
    try:
        return str(ip_network(cidr, strict=False))
    except ValueError:
        raise invalid_value(f"{cidr[:100]!r} is not a valid CIDR block.") from None


@hooks.before("ec2", "CreateRoute", "ReplaceRoute", "DeleteRoute")
def _check_route(call: Call) -> None:
    backend, params, operation = backend_of(call), call.params, call.operation.name
    table = backend.get_route_table(params["RouteTableId"])
    for name in params.keys() & {"DestinationCidrBlock", "DestinationIpv6CidrBlock"}:
        params[name] = canonical(params[name])
    if (gateway := params.get("NatGatewayId")) and gateway not in backend.nat_gateways:
        raise AwsError("InvalidNatGatewayID.NotFound", f"The natGateway ID '{gateway[:100]}' does not exist")
    route = _named(call)
    if route and operation == "CreateRoute":
        raise AwsError("RouteAlreadyExists", f"A route to that destination already exists in {table.id}.")
    if route and route.local and (operation == "DeleteRoute" or "GatewayId" in params):
        raise invalid_value(f"The local route of {table.id} cannot be removed.")


@hooks.after("ec2", "ReplaceRoute")
def _follow_local_target(call: Call, _: Json) -> None:
    """moto goes on calling a local route local, whatever it is pointed at."""
    if route := _named(call):
        route.local = bool(call.params.get("LocalTarget"))


def _named(call: Call) -> Any:
    table = backend_of(call).route_tables[call.params["RouteTableId"]]
    destination = next((value for name, value in call.params.items() if name.startswith("Destination")), "")
    return table._routes.get(f"{table.id}~{destination}")


@hooks.before("ec2", "AssociateRouteTable")
def _refuse_second_table(call: Call) -> None:
    """moto answers with the old association, and leaves it."""
    subnet = call.params.get("SubnetId")
    for table in backend_of(call).route_tables.values():
        if subnet in table._associations.values() and table.id != call.params["RouteTableId"]:
            raise AwsError("Resource.AlreadyAssociated", f"{subnet} is already associated with {table.id}.")


@hooks.before("ec2", "DeleteRouteTable")
def _keep_main_table(call: Call) -> None:
    table = backend_of(call).get_route_table(call.params["RouteTableId"])
    if table.main_association_id:
        raise AwsError(
            "DependencyViolation", f"The routeTable '{table.id}' has dependencies and cannot be deleted."
        )


@hooks.after("ec2", "ModifyVpcEndpoint")
def _follow_endpoint(call: Call, _: Json) -> None:
    """moto changes a gateway endpoint's list of tables but not their routes, and ignores its private DNS."""
    backend = backend_of(call)
    endpoint = backend.vpc_end_points[call.params["VpcEndpointId"]]
    endpoint.private_dns_enabled = call.params.get("PrivateDnsEnabled", endpoint.private_dns_enabled)
    if listed := endpoint.destination_prefix_list_id:
        for id in call.params.get("AddRouteTableIds", ()):
            backend.create_route(id, None, gateway_id=endpoint.id, destination_prefix_list_id=listed)
        for id in call.params.get("RemoveRouteTableIds", ()):
            backend.delete_route(id, listed)
