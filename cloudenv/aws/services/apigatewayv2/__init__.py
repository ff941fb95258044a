"""HTTP and WebSocket APIs. Only an HTTP API in a task's `stack` serves requests."""

from hashlib import sha256
from typing import Any

from moto.apigatewayv2.models import ApiGatewayV2Backend

from cloudenv.aws import openapi
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.models import Json

hooks = Hooks()

_ZONE = "Z1UJRXOUMOOFQ8"  # AWS has one for each region, and this is us-east-1's


def backend_of(call: Call) -> Any:
    return call.backend(ApiGatewayV2Backend)


def required(records: Json, what: str, id: str) -> Any:
    if id not in records:
        raise AwsError("NotFoundException", f"Invalid {what} identifier specified {id[:200]}", 404)
    return records[id]


def stored_api(call: Call) -> Any:
    return required(backend_of(call).apis, "API", call.params["ApiId"])


@hooks.after("apigatewayv2", "CreateApi", "UpdateApi", "GetApi", "GetApis")
def _show_in_full(call: Call, result: Json) -> None:
    for each in result.get("Items", [result]):
        api = backend_of(call).apis[each["ApiId"]]
        if "IpAddressType" in call.params:
            api.ip_address_type = call.params["IpAddressType"]
        each["IpAddressType"] = getattr(api, "ip_address_type", "ipv4")
        if each["ProtocolType"] == "WEBSOCKET":
            each["ApiEndpoint"] = each["ApiEndpoint"].replace("https:", "wss:")


@hooks.after("apigatewayv2", "CreateApi")
def _create_quickly(call: Call, result: Json) -> None:
    """A target gets an integration, a route and a stage."""
    if target := call.params.get("Target"):
        api, is_a_function = {"ApiId": result["ApiId"]}, target.startswith("arn:")
        integration = {
            "IntegrationType": "AWS_PROXY" if is_a_function else "HTTP_PROXY",
            "IntegrationMethod": "POST" if is_a_function else "ANY",
            "PayloadFormatVersion": "2.0" if is_a_function else "1.0",
            "IntegrationUri": target,
            "CredentialsArn": call.params.get("CredentialsArn"),
        }
        id = openapi.make(call, "CreateIntegration", api | integration)["IntegrationId"]
        route = {"RouteKey": call.params.get("RouteKey", "$default"), "Target": f"integrations/{id}"}
        openapi.make(call, "CreateRoute", api | route)
        openapi.make(call, "CreateStage", api | {"StageName": "$default", "AutoDeploy": True})


@hooks.instead("apigatewayv2", "GetAuthorizers", "GetModels", "GetRouteResponses")
def _list(call: Call) -> Json:
    noun, api = call.operation.name[3:-1], stored_api(call)
    named = {name: call.params[name] for name in ("ApiId", "RouteId") if name in call.params}
    if "RouteId" in named:
        ids = required(api.routes, "Route", named["RouteId"]).route_responses
    else:
        ids = api.models if noun == "Model" else api.authorizers
    return {"Items": [openapi.make(call, f"Get{noun}", named | {f"{noun}Id": id}) for id in ids]}


@hooks.before("apigatewayv2", "DeleteDomainName")
def _delete_its_mappings(call: Call) -> None:
    """moto deletes them from the dict that it is going through."""
    backend, name = backend_of(call), call.params["DomainName"]
    backend.api_mappings = {id: each for id, each in backend.api_mappings.items() if each.domain_name != name}


@hooks.after("apigatewayv2", "CreateDomainName", "GetDomainName", "GetDomainNames")
def _show_where_a_domain_leads(call: Call, result: Json) -> None:
    """moto gives back only what it was given, so a client waits for a status and has no target for its record."""
    for domain in result.get("Items", [result]):
        label = sha256(domain["DomainName"].encode()).hexdigest()[:10]
        for each in domain.get("DomainNameConfigurations", ()):
            each.setdefault("IpAddressType", "ipv4")
            each["ApiGatewayDomainName"] = f"d-{label}.execute-api.{call.region}.amazonaws.com"
            each["HostedZoneId"], each["DomainNameStatus"] = _ZONE, "AVAILABLE"
        if not domain.get("MutualTlsAuthentication"):
            domain.pop("MutualTlsAuthentication", None)
