"""The Update operations: what each may change, and what it then checks."""

import re
from collections.abc import Callable
from typing import Any

from cloudenv.aws import policies
from cloudenv.aws.account import Call
from cloudenv.aws.catalog import find_operation
from cloudenv.aws.constraints import require_pattern, require_range
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.apigateway import patching
from cloudenv.aws.services.apigateway.stages import backend_of, stored_api
from cloudenv.models import Json

hooks = Hooks()

_BAD = "BadRequestException"
_MOST_POLICY_CHARACTERS = 8192
_METHOD_SETTING = re.compile(r"/(.+/(?:\*|[A-Z]+))(?:/((?:metrics|logging|throttling|caching)/\w+))?")
_PLAN_LIMIT = re.compile(r"/apiStages/([^/]+)/throttle(?:/(.+?)(?:/(rateLimit|burstLimit))?)?")


def stored_method(call: Call) -> Any:
    return stored_api(call).resources[call.params["resourceId"]].resource_methods[call.params["httpMethod"]]


def _in_api(collection: str, key: str) -> Callable[[Call], Any]:
    return lambda call: getattr(stored_api(call), collection)[call.params[key]]


def _in_region(collection: str, key: str) -> Callable[[Call], Any]:
    return lambda call: getattr(backend_of(call), collection)[call.params[key]]


# By the operation's noun: where moto keeps the record, and the fields that can be patched.
_RECORDS: dict[str, tuple[Callable[[Call], Any], str]] = {
    "Account": (lambda call: backend_of(call).account, "cloudwatchRoleArn features"),
    "Authorizer": (
        _in_api("authorizers", "authorizerId"),
        "name type authType authorizerUri authorizerCredentials authorizerResultTtlInSeconds identitySource "
        "identityValidationExpression providerARNs",
    ),
    "Deployment": (_in_api("deployments", "deploymentId"), "description"),
    "DomainName": (
        _in_region("domain_names", "domainName"),
        "certificateArn certificateName regionalCertificateArn regionalCertificateName securityPolicy "
        "endpointConfiguration",
    ),
    "GatewayResponse": (
        _in_api("gateway_responses", "responseType"),
        "statusCode responseParameters responseTemplates",
    ),
    "Integration": (
        lambda call: stored_method(call).method_integration,
        "uri httpMethod credentials passthroughBehavior contentHandling requestParameters requestTemplates "
        "cacheKeyParameters cacheNamespace connectionId connectionType timeoutInMillis tlsConfig "
        "integrationTarget responseTransferMode",
    ),
    "IntegrationResponse": (
        lambda call: stored_method(call).method_integration.integration_responses[call.params["statusCode"]],
        "selectionPattern contentHandling responseParameters responseTemplates",
    ),
    "Method": (
        stored_method,
        "authorizationType authorizerId authorizationScopes apiKeyRequired operationName requestModels "
        "requestParameters requestValidatorId",
    ),
    "MethodResponse": (
        lambda call: stored_method(call).method_responses[call.params["statusCode"]],
        "responseModels responseParameters",
    ),
    "Model": (_in_api("models", "modelName"), "description schema"),
    "Resource": (_in_api("resources", "resourceId"), "pathPart"),
    "RestApi": (
        stored_api,
        "name description apiKeySource binaryMediaTypes disableExecuteApiEndpoint endpointConfiguration "
        "minimumCompressionSize policy",
    ),
    "Stage": (
        _in_api("stages", "stageName"),
        "deploymentId description variables cacheClusterEnabled cacheClusterSize tracingEnabled "
        "accessLogSettings",
    ),
    "UsagePlan": (_in_region("usage_plans", "usagePlanId"), "name description productCode quota throttle"),
    "VpcLink": (_in_region("vpc_links", "vpcLinkId"), "name description"),
}


@hooks.instead("apigateway", *(f"Update{noun}" for noun in _RECORDS))
def _update(call: Call) -> Json:
    noun, changes = call.operation.name.removeprefix("Update"), call.params.get("patchOperations", ())
    named = {name: value for name, value in call.params.items() if name != "patchOperations"}
    reading = call._replace(operation=find_operation("apigateway", f"Get{noun}"), params=named)
    ask_moto(reading)  # which refuses what does not exist
    (find, fields), shape = _RECORDS[noun], call.operation.model.output_shape
    stored = find(call)
    for change in changes:
        field = patching.steps_of(change)[0]
        if noun == "Stage" and (setting := _METHOD_SETTING.fullmatch(change.get("path", ""))):
            _set_for_a_method(stored, change, *setting.groups())
        elif noun == "UsagePlan" and field == "apiStages":
            _set_for_a_plan(stored, change, shape.members[field].member.members["throttle"])
        elif field in fields.split() or not call.account.is_being_built:  # a task that once built still must
            patching.apply(change, stored, shape, fields)
            _settle(call, stored, field)
    return ask_moto(reading)


def _settle(call: Call, stored: Any, field: str) -> None:
    """Checks a field that has just changed, and brings what depends on it into line."""
    value = getattr(stored, patching.attribute_for(field))
    if not value and field in ("name", "pathPart", "authorizationType", "endpointConfiguration", "type"):
        raise AwsError(_BAD, f"The {field} cannot be empty.")
    check_values(call, {field: value})
    if field == "variables":
        stored.variables = value or {}
    elif field == "cacheClusterEnabled":
        stored.cache_cluster_status = "AVAILABLE" if value else "NOT_AVAILABLE"
    elif (
        field == "features"
        and {"op": "remove", "path": "/features", "value": "UsagePlans"} in call.params["patchOperations"]
    ):
        raise AwsError(_BAD, "Usage Plans cannot be disabled once enabled")
    elif field == "pathPart":
        require_pattern("pathPart", value, r"[\w.:-]+|\{[\w.:-]+\+?\}", _BAD)
        if not stored.parent_id:
            raise AwsError(_BAD, "Root resource cannot update its pathPart")
        require_free_path(stored_api(call), stored.parent_id, value, stored)


def require_free_path(api: Any, parent: str, part: str, renamed: Any = None) -> None:
    others = (each for each in api.resources.values() if each is not renamed)
    if any((each.parent_id, each.path_part) == (parent, part) for each in others):
        raise AwsError(
            "ConflictException", "Another resource with the same parent already has this name", 409
        )


def check_values(call: Call, values: Json) -> None:
    """What holds of a field however it is set."""
    get = values.get
    require_range("minimumCompressionSize", get("minimumCompressionSize"), 0, 10_485_760, _BAD)
    require_range("timeoutInMillis", get("timeoutInMillis"), 50, 29_000, _BAD)
    require_pattern("httpMethod", get("httpMethod"), "GET|PUT|POST|PATCH|DELETE|HEAD|OPTIONS|ANY", _BAD)
    kinds = "(?i)NONE|AWS_IAM|CUSTOM|COGNITO_USER_POOLS"
    require_pattern("authorizationType", get("authorizationType"), kinds, _BAD)
    for each in (get("endpointConfiguration") or {}).get("types", ()):
        require_pattern("endpointConfiguration", each, "EDGE|REGIONAL|PRIVATE", _BAD)
    if policy := get("policy"):
        policies.for_resource(call, policy, _BAD, _MOST_POLICY_CHARACTERS)


def _set_for_a_method(stage: Any, change: Json, method: str, setting: str | None) -> None:
    if change.get("op") == "remove" and not setting:
        if stage.method_settings.pop(method, None) is None:
            message = f"Cannot remove method setting {method[:200]} because there is no method setting for this method "
            raise AwsError(_BAD, message)
    elif change.get("op") == "replace" and stage._method_settings_translations(setting):
        if (setting or "").endswith(("Limit", "Seconds")):
            number = r"-?\d{1,9}(\.\d+)?" if setting == "throttling/rateLimit" else r"-?\d{1,9}"
            require_pattern(change["path"][:200], change.get("value", ""), number, _BAD)
        stage._patch_method_setting(method, setting, change.get("value", ""))
    else:
        raise patching.invalid(change)


def _set_for_a_plan(plan: Any, change: Json, limits: Any) -> None:
    """A plan's stage is named `api:stage`."""
    stages = {f"{each.get('apiId')}:{each.get('stage')}": each for each in plan.api_stages}
    op, path, value = (change.get(name, "") for name in ("op", "path", "value"))
    if (limit := _PLAN_LIMIT.fullmatch(path)) and limit[1] in stages and op:
        steps = [each.replace("~1", "/") for each in limit.groups()[1:] if each]
        stage = stages[limit[1]]
        stage["throttle"] = patching.changed(stage.get("throttle"), limits, steps, change)
    elif (op, path) == ("add", "/apiStages") and ":" in value:
        stages.setdefault(value, dict(zip(("apiId", "stage"), value.split(":"), strict=False)))
    elif (op, path) == ("remove", "/apiStages") and value in stages:
        del stages[value]
    else:
        raise patching.invalid(change)
    plan.api_stages = list(stages.values())
