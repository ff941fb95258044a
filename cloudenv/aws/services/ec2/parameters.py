"""Parameters that the model leaves optional or unchecked, and that moto takes on trust."""

import re

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.lookups import backend_of
from cloudenv.models import Json

hooks = Hooks()

_NEEDS_ONE_OF = {
    "AllocateHosts": ("Quantity",),
    "CreateSubnet": ("CidrBlock", "Ipv6Native"),
    "DisableTransitGatewayRouteTablePropagation": ("TransitGatewayAttachmentId",),
    "EnableTransitGatewayRouteTablePropagation": ("TransitGatewayAttachmentId",),
}


@hooks.before("ec2", *_NEEDS_ONE_OF)
def _require_one(call: Call) -> None:
    names = _NEEDS_ONE_OF[call.operation.name]
    if not any(map(call.params.get, names)):
        raise AwsError("MissingParameter", f"The request must contain the parameter {names[0]}")


@hooks.before("ec2", "ModifySecurityGroupRules")
def _require_rules(call: Call) -> None:
    if not all(each.get("SecurityGroupRule") for each in call.params["SecurityGroupRules"]):
        raise AwsError("MissingParameter", "Each update must contain the parameter SecurityGroupRule")


@hooks.before("ec2", "CreateCarrierGateway")
def _require_one_specification(call: Call) -> None:
    if len(call.params.get("TagSpecifications", ())) > 1:
        raise invalid_value("Only the gateway can be tagged, in one tag specification.")


@hooks.before("ec2", "DescribeLaunchTemplateVersions")
def _check_versions(call: Call) -> None:
    named = [call.params[name] for name in ("MinVersion", "MaxVersion") if name in call.params]
    numbered = [each for each in call.params.get("Versions", ()) if each not in ("$Latest", "$Default")]
    if not all(re.fullmatch(r"[0-9]{1,18}", each) for each in (*named, *numbered)):
        raise invalid_value("A launch template's version must be a number.")


@hooks.before("ec2", "CreateNetworkInterface", "AssignIpv6Addresses")
def _check_addresses(call: Call) -> None:
    params, backend = call.params, backend_of(call)
    if params.get("Ipv6AddressCount") or params.get("Ipv6Addresses"):
        id = params.get("SubnetId") or backend.get_network_interface(params["NetworkInterfaceId"]).subnet.id
        if not backend.get_subnet(id).ipv6_cidr_block_associations:
            raise invalid_value(f"The subnet {id} has no IPv6 CIDR block.")


@hooks.after("ec2", "DescribeAvailabilityZones")
def _add_what_filters_ask_for(call: Call, result: Json) -> None:
    for zone in result["AvailabilityZones"]:
        zone |= {"OptInStatus": "opt-in-not-required", "NetworkBorderGroup": call.region}
