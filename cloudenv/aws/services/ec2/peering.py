"""Peering between regions, within one episode. moto keeps one object in both regions."""

from typing import Any

from moto.ec2.models import EC2Backend, ec2_backends
from moto.ec2.responses.vpc_peering_connections import VPCPeeringConnections

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.ec2.lookups import backend_of

hooks = Hooks()
patches = Patches()

_OPERATIONS = [name for name in catalog.operation_names("ec2") if "Peering" in name]


@patches.override(EC2Backend, "get_vpc_pcx_refs", "_get_peering_attachment_backend_refs")
def _own_regions(*_: Any) -> list[Any]:
    """moto looks for the other side among every backend in the process."""
    return list(ec2_backends[ACCOUNT_ID].values())


@patches.override(VPCPeeringConnections, "create_vpc_peering_connection")
def _for_this_response_only(original: Any, self: Any) -> Any:
    """moto would leave the new connection in a table of the class's."""
    self.RESPONSE_KEY_PATH_TO_TRANSFORMER = dict(self.RESPONSE_KEY_PATH_TO_TRANSFORMER)
    return original(self)


@hooks.before("ec2", "CreateVpcPeeringConnection", "CreateTransitGatewayPeeringAttachment")
def _open_other_side(call: Call) -> None:
    region = call.params.get("PeerRegion", call.region)
    if region not in catalog.regions():
        raise invalid_value(f"{region[:100]!r} is not a region.")
    if call.params.get("PeerOwnerId", ACCOUNT_ID) != ACCOUNT_ID:
        raise AwsError("InvalidVpcID.NotFound", "There is no other account to peer with.")
    call.account.backend(EC2Backend, region)


@hooks.before("ec2", *_OPERATIONS)
def _share_again(call: Call) -> None:
    """A snapshot gives each region its own copy, so both go back to the requester's before any use."""
    backend = backend_of(call)
    for id, connection in list(backend.vpc_pcxs.items()):
        sides = connection.vpc.ec2_backend, connection.peer_vpc.ec2_backend
        for side in sides:  # so that both are read again
            call.account.backend(EC2Backend, side.region_name)
        shared = sides[1].vpc_pcxs[id] = sides[0].vpc_pcxs[id]
        shared.peer_vpc = sides[1].vpcs.get(shared.peer_vpc.id, shared.peer_vpc)
    for id, attachment in list(backend.transit_gateway_attachments.items()):
        accepter = getattr(attachment, "accepter_tgw_info", {})
        if accepter.get("OwnerId") == ACCOUNT_ID:
            shared = attachment.ec2_backend.transit_gateway_attachments.get(id, attachment)
            call.account.backend(EC2Backend, accepter["Region"]).transit_gateway_attachments[id] = shared
