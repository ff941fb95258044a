"""REST APIs. cloudenv.simulation sends requests through them, and answers TestInvokeMethod."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from moto.apigateway.models import APIGatewayBackend, RestAPI

from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import node_id
from cloudenv.aws.services.apigateway.stages import (
    as_defined,
    as_served,
    backend_of,
    lowered_limits,
    stored_api,
)
from cloudenv.aws.services.apigateway.updates import check_values, require_free_path
from cloudenv.aws.settings import compact
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import RestApi, RestApiConfig

hooks = Hooks()
patches = Patches()

# By the first segment of an ARN's path: where moto keeps them, and what an error calls one.
_TAGGED = {
    "restapis": ("apis", "API"),
    "apikeys": ("keys", "API Key"),
    "usageplans": ("usage_plans", "Usage Plan"),
    "domainnames": ("domain_names", "domain name"),
    "vpclinks": ("vpc_links", "VPC link"),
}


@hooks.reads(APIGatewayBackend)
def _read(account: Account, backend: Any) -> Iterator[RestApi]:
    region = backend.region_name
    taken = set()
    for id, api in backend.apis.items():
        defined = as_defined(api)
        stages = {name: as_served(account, api, stage) for name, stage in api.stages.items()}
        name = id if api.name in taken else api.name  # two APIs may share a name
        taken.add(name)
        arn = f"arn:aws:apigateway:{region}::/restapis/{id}"
        settings = compact(
            description=api.description,
            policy=api.policy,
            closed=defined["closed"],
            stages={name: stage.deployment_id for name, stage in api.stages.items()},
            throttling=lowered_limits(api),
            authorization={
                f"{name} {resource.id}": [method.authorization_type, method.api_key_required]
                for resource in api.resources.values()
                for name, method in resource.resource_methods.items()
            },
        )
        config: RestApiConfig = {
            "api_id": id,
            "root_id": api.root_resource_id,
            "methods": defined["methods"],
            "policy": _all_of([each["policy"] for each in (defined, *stages.values())]),
            "stages": stages,
            "tags": api.tags,
            "settings": settings,
        }
        yield Resource(node_id("apigateway", name, region), "apigateway", name, arn, region, config)


def _all_of(versions: list[Json | None]) -> Json | None:
    """A statement is in force for as long as a stage serves it."""
    given = [each for each in versions if each]
    if all(each == given[0] for each in given):
        return next(iter(given), None)
    listed = (each["Statement"] for each in given)
    statements = chain.from_iterable([each] if isinstance(each, dict) else each for each in listed)
    return {**given[0], "Statement": list({str(each): each for each in statements}.values())}


def _not_found(what: str) -> AwsError:
    return AwsError("NotFoundException", f"Invalid {what} identifier specified", 404)


@hooks.before_every("apigateway")
def _require_what_is_named(call: Call) -> None:
    """moto fails with a KeyError, or answers, for many things that do not exist; and overwrites duplicates."""
    params, operation = call.params, call.operation.name
    if "restApiId" not in params:
        return
    api = backend_of(call).apis.get(params["restApiId"])
    if api is None:
        raise _not_found("API")
    for field, what, existing in (
        ("resourceId", "Resource", api.resources),
        ("parentId", "Resource", api.resources),
        ("deploymentId", "Deployment", api.deployments),
    ):
        if field in params and params[field] not in existing:
            raise _not_found(what)
    if "httpMethod" in params:
        method = api.resources[params["resourceId"]].resource_methods.get(params["httpMethod"])
        if operation == "PutMethod" and method:
            raise AwsError("ConflictException", "Method already exists for this resource", 409)
        if operation != "PutMethod" and not method:
            raise _not_found("Method")
        _require_the_methods_part(call, method)
    if operation == "CreateResource":
        require_free_path(api, params["parentId"], params["pathPart"])


def _require_the_methods_part(call: Call, method: Any) -> None:
    operation = call.operation.name
    if "Integration" in operation and operation != "PutIntegration" and not method.method_integration:
        raise _not_found("Integration")
    if operation.endswith("Response") and not operation.startswith("Put"):
        held = (
            method.method_integration.integration_responses
            if "Integration" in operation
            else method.method_responses
        )
        if call.params["statusCode"] not in (held or ()):
            raise AwsError("NotFoundException", "Invalid Response status code specified", 404)


@hooks.before("apigateway", "CreateRestApi", "PutMethod", "PutIntegration")
def _check_values(call: Call) -> None:
    check_values(call, call.params)


@hooks.before("apigateway", "DeleteResource")
def _delete_children_too(call: Call) -> None:
    """moto would leave them with no way to work out their paths."""
    api = stored_api(call)
    if call.params["resourceId"] == api.root_resource_id:
        raise AwsError("BadRequestException", "Cannot remove root resource of the RestApi.")
    doomed = {call.params["resourceId"]}
    for id, resource in list(api.resources.items()):  # a parent always comes before its children
        if resource.parent_id in doomed:
            doomed.add(id)
            del api.resources[id]


@hooks.instead("apigateway", "GetTags", "TagResource", "UntagResource")
def _tags(call: Call) -> Json:
    """moto takes every ARN for a stage's."""
    if "/stages/" in call.params["resourceArn"]:
        return ask_moto(call)
    kind, _, id = call.params["resourceArn"].partition("::/")[2].partition("/")
    collection, what = _TAGGED.get(kind, _TAGGED["restapis"])
    if (stored := getattr(backend_of(call), collection).get(id)) is None:
        raise _not_found(what)
    stored.tags = without((stored.tags or {}) | call.params.get("tags", {}), *call.params.get("tagKeys", ()))
    return {"tags": dict(stored.tags)} if call.operation.name == "GetTags" else {}


patches.silence(
    RestAPI,
    "update_integration_mocks",
    reason="It would register the stage's URLs with the `requests` library for the whole process.",
)
