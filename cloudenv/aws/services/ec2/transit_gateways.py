"""Transit gateways' attachments and routes, where moto fails on ordinary input."""

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.ec2.lookups import backend_of
from cloudenv.models import Json

hooks = Hooks()


@hooks.before("ec2", *(f"{verb}TransitGatewayPeeringAttachment" for verb in ("Accept", "Reject", "Delete")))
def _require_peering(call: Call) -> None:
    id = call.params["TransitGatewayAttachmentId"]
    if not hasattr(backend_of(call).transit_gateway_attachments.get(id), "requester_tgw_info"):
        raise AwsError("InvalidTransitGatewayAttachmentID.NotFound", f"{id[:100]} is no peering attachment.")


@hooks.instead("ec2", "DeleteTransitGatewayVpcAttachment")
def _keep_listing_it(call: Call) -> Json:
    """moto forgets it at once, and Terraform waits to see it `deleted`."""
    attachments, id = backend_of(call).transit_gateway_attachments, call.params["TransitGatewayAttachmentId"]
    attachment, result = attachments[id], ask_moto(call)
    attachments[id] = attachment
    return result


@hooks.before("ec2", *(name for name in catalog.operation_names("ec2") if "TransitGateway" in name))
def _pass_over_the_deleted(call: Call) -> None:
    attachments = backend_of(call).transit_gateway_attachments
    for id in [id for id, each in attachments.items() if each.state == "deleted" and hasattr(each, "vpc_id")]:
        if id == call.params.get("TransitGatewayAttachmentId"):
            raise AwsError("IncorrectState", f"{id} is in the 'deleted' state.")
        if attachments[id].vpc_id == call.params.get("VpcId"):  # or moto would take a new one for a duplicate
            del attachments[id]


@hooks.instead("ec2", "SearchTransitGatewayRoutes")
def _search_routes(call: Call) -> Json:
    """moto cannot cut its answer short."""
    most = call.params.pop("MaxResults", 1000)
    routes = ask_moto(call).get("Routes", [])
    return {"Routes": routes[:most], "AdditionalRoutesAvailable": len(routes) > most}
