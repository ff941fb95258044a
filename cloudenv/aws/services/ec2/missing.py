"""AWS's error for an id that names nothing, where moto would fail on the look-up or list nothing."""

from collections.abc import Container

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.lookups import backend_of

hooks = Hooks()

# By parameter, singular or plural: moto's table, and the error.
_TABLES = {
    "FleetId": ("fleets", "InvalidFleetId.NotFound"),
    "HostId": ("hosts", "InvalidHostID.NotFound"),
    "NetworkAclId": ("network_acls", "InvalidNetworkAclID.NotFound"),
    "SpotFleetRequestId": ("spot_fleet_requests", "InvalidSpotFleetRequestId.NotFound"),
    "TransitGatewayAttachmentId": (
        "transit_gateway_attachments",
        "InvalidTransitGatewayAttachmentID.NotFound",
    ),
    "TransitGatewayId": ("transit_gateways", "InvalidTransitGatewayID.NotFound"),
    "TransitGatewayRouteTableId": ("transit_gateways_route_tables", "InvalidRouteTableID.NotFound"),
    "VpcEndpointId": ("vpc_end_points", "InvalidVpcEndpointId.NotFound"),
}
# The same, for those that moto checks in every call but their listing.
_LISTED = {
    "CustomerGatewayIds": ("customer_gateways", "InvalidCustomerGatewayID.NotFound"),
    "KeyPairIds": ("key_pairs", "InvalidKeyPair.NotFound"),
    "LaunchTemplateIds": ("launch_templates", "InvalidLaunchTemplateId.NotFound"),
    "NatGatewayIds": ("nat_gateways", "NatGatewayNotFound"),
    "PrefixListIds": ("managed_prefix_lists", "InvalidPrefixListID.NotFound"),
    "VpcPeeringConnectionIds": ("vpc_pcxs", "InvalidVpcPeeringConnectionID.NotFound"),
    "VpnGatewayIds": ("vpn_gateways", "InvalidVpnGatewayID.NotFound"),
}
# By parameter: how its ids start, and the error for one that does not.
_FORMS = {
    "InstanceId": ("i-", "InvalidInstanceID.Malformed"),
    "NetworkAclId": ("acl-", "InvalidNetworkAclId.Malformed"),
    "SnapshotId": ("snap-", "InvalidParameterValue"),
    "VolumeId": ("vol-", "InvalidParameterValue"),
}
_CHECKED_BY_MOTO = {"CreateTransitGatewayVpcAttachment", "CreateVpnConnection"}


@hooks.before("ec2", *(name for name in catalog.operation_names("ec2") if name not in _CHECKED_BY_MOTO))
def _require_named(call: Call) -> None:
    for parameter, given in call.params.items():
        if parameter.endswith("Ids") and call.operation.effect is catalog.Effect.READ:
            given[:] = dict.fromkeys(given)  # moto takes an id that is given twice for one that is missing
        if form := _FORMS.get(parameter.removesuffix("s")):
            for id in given if isinstance(given, list) else [given]:
                if not id.startswith(form[0]):
                    raise AwsError(form[1], f'Invalid id: "{id[:100]}" (expecting "{form[0]}...")')
        if found := _TABLES.get(parameter.removesuffix("s")):
            _require_in(getattr(backend_of(call), found[0]), given, found[1])
        elif (found := _LISTED.get(parameter)) and call.operation.effect is catalog.Effect.READ:
            _require_in({each.id for each in getattr(backend_of(call), found[0]).values()}, given, found[1])


def _require_in(known: Container[str], given: str | list[str], code: str) -> None:
    for id in given if isinstance(given, list) else [given]:
        if id not in known:
            raise AwsError(code, f"The ID '{id[:100]}' does not exist")
