"""Transit gateways' attachments and routes, where moto fails on ordinary input."""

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


@hooks.before("ec2", *(f"{verb}TransitGatewayRouteTablePropagation" for verb in ("Enable", "Disable")))
def _require_attachment(call: Call) -> None:
    if "TransitGatewayAttachmentId" not in call.params:
        raise AwsError(
            "MissingParameter", "The request must contain the parameter TransitGatewayAttachmentId"
        )


@hooks.instead("ec2", "SearchTransitGatewayRoutes")
def _search_routes(call: Call) -> Json:
    """moto cannot cut its answer short."""
    most = call.params.pop("MaxResults", 1000)
    routes = ask_moto(call).get("Routes", [])
    return {"Routes": routes[:most], "AdditionalRoutesAvailable": len(routes) > most}
