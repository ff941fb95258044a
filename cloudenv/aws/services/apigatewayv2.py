"""HTTP and WebSocket APIs."""

from typing import Any

from moto.apigatewayv2.models import ApiGatewayV2Backend

from cloudenv.aws.account import Call
from cloudenv.aws.hooks import Hooks

hooks = Hooks()


@hooks.before("apigatewayv2", "DeleteDomainName")
def _delete_its_mappings(call: Call) -> None:
    """moto deletes them from the dict that it is going through."""
    backend: Any = call.account.backend(ApiGatewayV2Backend, call.region)
    name = call.params["DomainName"]
    backend.api_mappings = {id: each for id, each in backend.api_mappings.items() if each.domain_name != name}
