"""What an HTTP API's stages serve, in the same terms as a REST API's."""

import re
from collections.abc import Iterator
from typing import Any

from moto.apigatewayv2.models import ApiGatewayV2Backend

from cloudenv.aws.account import Account
from cloudenv.aws.facts import OwnStack
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.settings import compact
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import DEFAULT_ROUTE, ApiMethodConfig, RestApi, RestApiConfig, StageConfig

hooks = Hooks()

_VARIABLE = re.compile(r"\$\{stageVariables\.(\w+)\}")
_LIMITS = ("ThrottlingRateLimit", "ThrottlingBurstLimit")


def routes_now(api: Any) -> list[ApiMethodConfig]:
    """What deploying it now would serve."""
    return [_method(api, each) for each in api.routes.values()]


def _method(api: Any, route: Any) -> ApiMethodConfig:
    verb, _, path = route.route_key.rpartition(" ")
    integration = api.integrations.get((route.target or "").removeprefix("integrations/"))
    uri = integration and integration.integration_uri
    if uri and uri.startswith("arn:aws:lambda:"):
        uri = (
            f"arn:aws:apigateway:{api.backend.region_name}:lambda:path/2015-03-31/functions/{uri}/invocations"
        )
    return {
        "resource_id": route.route_id,
        "path": path,
        "method": verb or "ANY",
        "integration": integration and integration.integration_type,
        "integration_id": integration and integration.id,
        "integration_method": "POST",  # an HTTP API invokes a function in no other way
        "uri": uri,
        "role": integration and integration.credentials_arn,
        "drops_body": False,
        "authorization": route.authorization_type or "NONE",
        "api_key_required": False,
    }


def deployed_to(api: Any, stage: Any) -> list[ApiMethodConfig]:
    return routes_now(api) if stage.settings.get("AutoDeploy") else getattr(stage, "deployed", [])


def _served(api: Any, stage: Any) -> StageConfig:
    settings = stage.settings

    def resolved(uri: str | None) -> str | None:
        return uri and _VARIABLE.sub(lambda name: settings["StageVariables"].get(name[1], ""), uri)

    def is_stopped(method: ApiMethodConfig) -> bool:
        key = DEFAULT_ROUTE if method["path"] == DEFAULT_ROUTE else f"{method['method']} {method['path']}"
        limits = settings["DefaultRouteSettings"] | settings["RouteSettings"].get(key, {})
        return 0 in map(limits.get, _LIMITS)

    methods: list[ApiMethodConfig] = [
        {**each, "uri": resolved(each["uri"])} for each in deployed_to(api, stage)
    ]
    throttled = [f"{each['method']} {each['path']}" for each in methods if is_stopped(each)]
    closed = bool(api.disable_execute_api_endpoint) and not any(
        each.api_id == api.api_id for each in api.backend.api_mappings.values()
    )
    return {
        "methods": methods,
        "policy": None,
        "closed": closed,
        "throttled": throttled,
        "deploys_itself": bool(settings.get("AutoDeploy")),
    }


def _limits(stage: Any) -> Json:
    routes = {"default": stage.settings["DefaultRouteSettings"], **stage.settings["RouteSettings"]}
    return {f"{key} {name}": own[name] for key, own in routes.items() for name in _LIMITS if name in own}


@hooks.reads(ApiGatewayV2Backend)
def _read(account: Account, backend: Any) -> Iterator[RestApi]:
    region, taken = backend.region_name, set()
    for id, api in backend.apis.items() if account.facts[OwnStack].is_built else ():
        if api.protocol_type != "HTTP":
            continue
        name = id if api.name in taken else api.name  # two APIs may share a name, and so may a REST API
        taken.add(name)
        config: RestApiConfig = {
            "api_id": id,
            "root_id": "",
            "methods": routes_now(api),
            "policy": None,
            "stages": {key: _served(api, stage) for key, stage in api.stages.items()},
            "tags": backend.get_tags(api.arn),
            "settings": compact(
                description=api.description,
                closed=bool(api.disable_execute_api_endpoint),
                throttling={key: own for key, stage in api.stages.items() if (own := _limits(stage))},
                authorizers={each.route_key: each.authorizer_id for each in api.routes.values()},
                trusts={
                    key: [each.jwt_configuration, each.authorizer_uri]
                    for key, each in api.authorizers.items()
                },
            ),
        }
        yield Resource(
            node_id("apigateway", f"http/{name}", region), "apigateway", name, api.arn, region, config
        )
