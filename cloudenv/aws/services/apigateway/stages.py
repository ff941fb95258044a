"""Deployments, each a snapshot of an API, and the stages that serve them."""

import json
import re
from typing import Any

from moto.apigateway.models import APIGatewayBackend, RestAPI
from moto.wafv2.models import WAFV2Backend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn
from cloudenv.models import Json
from cloudenv.resources.resource import document
from cloudenv.resources.serverless import ApiMethodConfig, StageConfig

hooks = Hooks()
patches = Patches()

_VARIABLE = re.compile(r"\$\{stageVariables\.(\w+)\}")
_DEFAULT_LIMITS = {"throttlingRateLimit": 1000, "throttlingBurstLimit": 2000}  # moto's


def backend_of(call: Call) -> Any:
    return call.backend(APIGatewayBackend)


def stored_api(call: Call) -> Any:
    return backend_of(call).apis[call.params["restApiId"]]


def as_defined(api: Any) -> StageConfig:
    """What deploying it now would serve."""
    methods: list[ApiMethodConfig] = [
        {
            "resource_id": resource.id,
            "path": resource.get_path(),
            "method": name,
            "integration": _in_capitals(method.method_integration, "integration_type"),
            "integration_method": _in_capitals(method.method_integration, "http_method"),
            "uri": getattr(method.method_integration, "uri", None),
            "role": getattr(method.method_integration, "credentials", None),
            "drops_body": _drops_body(method.method_integration),
            "authorization": (method.authorization_type or "NONE").upper(),
            "api_key_required": bool(method.api_key_required),
        }
        for resource in api.resources.values()
        for name, method in resource.resource_methods.items()
    ]
    closed = api.disableExecuteApiEndpoint or "PRIVATE" in api.endpoint_configuration.get("types", ())
    return {"methods": methods, "policy": _policy(api), "closed": bool(closed), "throttled": []}


def _in_capitals(integration: Any, name: str) -> str | None:
    """A call may give it in lower case."""
    return str(value).upper() if (value := getattr(integration, name, None)) else None


def _drops_body(integration: Any) -> bool:
    """Whether a mapping template takes nothing from the request."""
    if _in_capitals(integration, "integration_type") != "AWS":
        return False
    template = (integration.request_templates or {}).get("application/json")
    return bool(template) and "$input" not in str(template)


def _policy(api: Any) -> Json | None:
    """`execute-api:/` is short for the API's own ARN."""
    own = arn("execute-api", api.id, api.region_name)
    content = document(json.dumps(document(api.policy)).replace('"execute-api:/', f'"{own}/'))
    return content if isinstance(content, dict) and "Statement" in content else None


def as_served(account: Account, api: Any, stage: Any) -> StageConfig:
    deployed: StageConfig = api.deployments[stage.deployment_id].snapshot

    def resolved(method: ApiMethodConfig) -> ApiMethodConfig:
        uri = method["uri"] and _VARIABLE.sub(lambda name: stage.variables.get(name[1], ""), method["uri"])
        return {**method, "uri": uri}

    throttled = [
        f"{each['method']} {each['path']}" for each in deployed["methods"] if _is_stopped(stage, each)
    ]
    methods = list(map(resolved, deployed["methods"]))
    closed = deployed["closed"] or _is_walled_off(account, api, stage)
    return {**deployed, "methods": methods, "closed": closed, "throttled": throttled}


def _is_walled_off(account: Account, api: Any, stage: Any) -> bool:
    """Its clients are anybody, so a web ACL that blocks by default turns some of them away."""
    acl = stage.web_acl_arn and account.backend(WAFV2Backend, api.region_name).wacls.get(stage.web_acl_arn)
    return bool(acl and "Block" in acl.default_action)


@hooks.after("wafv2", "UpdateWebACL")
def _read_the_stages_again(call: Call, result: Json) -> None:
    """Only the backends that a call uses are read again."""
    backend_of(call)


def lowered_limits(api: Any) -> Json:
    """Setting anything else on a method spells out its limits too, at their defaults."""
    return {
        f"{name} {method} {limit}": settings[limit]
        for name, stage in api.stages.items()
        for method, settings in stage.method_settings.items()
        for limit, default in _DEFAULT_LIMITS.items()
        if settings.get(limit, default) < default
    }


def _is_stopped(stage: Any, method: ApiMethodConfig) -> bool:
    """A method's own settings take the place of the stage's."""
    paths = (method["path"].replace("/", "~1"), method["path"][1:].replace("/", "~1"), method["path"][1:])
    names = (*(f"{path}/{method['method']}" for path in paths), "*/*")
    settings: Json = next(filter(None, map(stage.method_settings.get, names)), {})
    return 0 in (settings.get("throttlingRateLimit"), settings.get("throttlingBurstLimit"))


@patches.override(RestAPI, "create_deployment")
def _take_a_snapshot(original: Any, self: Any, name: str, description: str, variables: Any = None) -> Any:
    """moto's deployment holds nothing of the API, and replaces its stage with one that has no settings."""
    stage = self.stages.get(name)
    deployment = original(self, name, description, variables)
    deployment.snapshot = as_defined(self)
    if stage:
        stage.deployment_id, stage.variables = deployment.id, {**stage.variables, **(variables or {})}
        self.stages[name] = stage
    return deployment


@hooks.after("apigateway", "CreateDeployment")
def _give_the_stage_its_cache(call: Call, result: Json) -> None:
    """moto ignores the cache that a deployment asks for, which AWS bills by the hour."""
    stage = stored_api(call).stages.get(call.params.get("stageName"))
    if stage and call.params.get("cacheClusterEnabled"):
        stage.cache_cluster_enabled, stage.cache_cluster_status = True, "AVAILABLE"
        stage.cache_cluster_size = call.params.get("cacheClusterSize", stage.cache_cluster_size)


@hooks.after("apigateway", "UpdateStage")
def _require_the_deployment(call: Call, result: Json) -> None:
    if result.get("deploymentId") not in stored_api(call).deployments:
        raise AwsError("BadRequestException", "Deployment id does not exist")


@hooks.instead("apigateway", "DeleteDeployment")
def _delete_if_unused(call: Call) -> Json:
    """moto goes by the stage that it was made for, whatever that serves now."""
    api, id = stored_api(call), call.params["deploymentId"]
    if any(stage.deployment_id == id for stage in api.stages.values()):
        raise AwsError(
            "BadRequestException", "Active stages pointing to this deployment must be moved or deleted"
        )
    del api.deployments[id]
    return {}
