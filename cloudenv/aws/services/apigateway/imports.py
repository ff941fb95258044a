"""Makes a REST API from a document, by the calls that would make it by hand."""

import json
from collections.abc import Callable
from typing import Any

from moto.apigateway.exceptions import ApiGatewayException

from cloudenv.aws import openapi
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.openapi import OWN
from cloudenv.aws.services.apigateway.descriptions import DROPPED_FROM_AN_INTEGRATION
from cloudenv.aws.services.apigateway.patching import attribute_for
from cloudenv.aws.services.apigateway.stages import backend_of, stored_api
from cloudenv.aws.services.apigateway.updates import check_values
from cloudenv.models import Json

hooks = Hooks()

_PLACES = {"query": "querystring", "header": "header", "path": "path"}
_AS_WRITTEN = (
    "uri", "credentials", "requestParameters", "requestTemplates", "cacheNamespace", "cacheKeyParameters",
    "connectionId", "timeoutInMillis", "tlsConfig", "integrationTarget",
)  # fmt: skip
_IN_CAPITALS = ("type", "passthroughBehavior", "contentHandling", "connectionType", "responseTransferMode")
# Each in the order in which moto takes them.
_OF_A_METHOD = (
    "restApiId", "resourceId", "httpMethod", "authorizationType", "apiKeyRequired", "requestParameters",
    "requestModels", "operationName", "authorizerId", "authorizationScopes", "requestValidatorId",
)  # fmt: skip
_OF_AN_INTEGRATION = (
    "restApiId", "resourceId", "httpMethod", "type", "uri", "integrationHttpMethod", "credentials",
    "requestTemplates", "passthroughBehavior", "tlsConfig", "cacheNamespace", "timeoutInMillis",
    "requestParameters", "contentHandling", "connectionType",
)  # fmt: skip
_OF_A_RESPONSE = (
    "statusCode",
    "selectionPattern",
    "responseTemplates",
    "responseParameters",
    "contentHandling",
)
_OF_AN_AUTHORIZER = (
    "authorizerUri", "authorizerCredentials", "authorizerResultTtlInSeconds", "identityValidationExpression",
    "providerARNs",
)  # fmt: skip


@hooks.instead("apigateway", "ImportRestApi", "PutRestApi")
def _import(call: Call) -> Json:
    with openapi.reading(call.params["body"]) as document:
        if is_new := call.operation.name == "ImportRestApi":
            kind = call.params.get("parameters", {}).get("endpointConfigurationTypes", "EDGE")
            new = {"name": document["info"]["title"], "endpointConfiguration": {"types": [kind]}}
            call = call._replace(params={"restApiId": openapi.make(call, "CreateRestApi", new)["id"]})
        try:
            _Import(call, document).run(overwrites=is_new or call.params.get("mode") == "overwrite")
        except ApiGatewayException as error:
            raise AwsError(error.error_type, error.message, error.code) from None
    return openapi.make(call, "GetRestApi", {"restApiId": call.params["restApiId"]})


class _Import:
    def __init__(self, call: Call, document: Json) -> None:
        self.call, self.document, self.api = call, document, stored_api(call)
        self.backend = backend_of(call)

    def make(self, operation: str, **params: Any) -> Json:
        return openapi.make(self.call, operation, {"restApiId": self.api.id, **params})

    def checked(self, operation: str, **params: Any) -> Callable[[str], Any]:
        """Checks a call that is too slow to make for each method, and returns a getter of its arguments."""
        given = openapi.as_if_made(self.call, operation, {"restApiId": self.api.id, **params})
        check_values(self.call, given)
        return given.get

    def stored(self, method: Json) -> Any:
        return self.api.resources[method["resourceId"]].resource_methods[method["httpMethod"]]

    def run(self, *, overwrites: bool) -> None:
        if overwrites:
            self._clear()
        self._set_the_apis_own(overwrites)
        resources = self._add_resources()
        self._add_models()
        self.validators = self._add_validators()
        self.authorizers = self._add_authorizers()
        for name, response in self.document.get(f"{OWN}gateway-responses", {}).items():
            self.make("PutGatewayResponse", responseType=name, **_as_a_response(response))
        for path, id in resources.items():
            for verb, operation in openapi.operations(self.document, path):
                self.api.resources[id].resource_methods.pop(verb, None)
                self._add_method({"resourceId": id, "httpMethod": verb}, operation)

    def _clear(self) -> None:
        """Stages go on serving what was deployed."""
        api = self.api
        api.resources = {api.root_resource_id: api.default}
        api.default.resource_methods = {}
        api.models, api.authorizers, api.request_validators, api.gateway_responses = {}, {}, {}, {}
        api.description, api.policy, api.binaryMediaTypes, api.minimum_compression_size = None, None, [], None

    def _set_the_apis_own(self, overwrites: bool) -> None:
        get, info = self.document.get, self.document.get("info", {})
        policy, endpoint = get(f"{OWN}policy"), get(f"{OWN}endpoint-configuration", {})
        values = openapi.given(
            name=info.get("title") if overwrites else None,
            description=info.get("description"),
            policy=policy and (policy if isinstance(policy, str) else json.dumps(policy)),
            apiKeySource=get(f"{OWN}api-key-source"),
            minimumCompressionSize=get(f"{OWN}minimum-compression-size"),
            disableExecuteApiEndpoint=endpoint.get("disableExecuteApiEndpoint"),
        )
        lists = {
            "binaryMediaTypes": get(f"{OWN}binary-media-types", ()),
            "endpointConfiguration/vpcEndpointIds": endpoint.get("vpcEndpointIds", ()),
        }
        changes = [
            *({"op": "replace", "path": f"/{name}", "value": str(value)} for name, value in values.items()),
            *({"op": "add", "path": f"/{name}", "value": each} for name in lists for each in lists[name]),
        ]
        self.make("UpdateRestApi", patchOperations=changes)
        self.api.version = str(info.get("version", self.api.version))

    def _add_resources(self) -> dict[str, str]:
        """The id for each of the document's paths."""
        known = {(each.parent_id, each.path_part): id for id, each in self.api.resources.items()}
        found = {}
        for path in sorted(each for each in self.document["paths"] if not each.startswith("x-")):
            id = self.api.root_resource_id
            for part in filter(None, path.split("/")):
                if (id, part) not in known:
                    self.checked("CreateResource", parentId=id, pathPart=part)
                    known[id, part] = self.backend.create_resource(self.api.id, id, part).id
                id = known[id, part]
            found[path] = id
        return found

    def _add_models(self) -> None:
        schemas = self.document.get("definitions") or self.document.get("components", {}).get("schemas", {})
        for name, schema in schemas.items():
            self.make("CreateModel", name=name, contentType="application/json", schema=json.dumps(schema))

    def _add_validators(self) -> dict[str, str]:
        """Their ids, by name."""
        known = {each.name: id for id, each in self.api.request_validators.items()}
        for name, settings in self.document.get(f"{OWN}request-validators", {}).items():
            self.api.request_validators.pop(known.get(name), None)
            known[name] = self.make("CreateRequestValidator", **settings | {"name": name})["id"]
        return known

    def _add_authorizers(self) -> dict[str, Json]:
        """What a method that names each security scheme is given."""
        found: dict[str, Json] = {}
        for name, scheme in openapi.security_schemes(self.document).items():
            if own := scheme.get(f"{OWN}authorizer"):
                kind = own["type"].upper()
                made = self.make(
                    "CreateAuthorizer",
                    name=name,
                    type=kind,
                    authType=scheme.get(f"{OWN}authtype"),
                    identitySource=own.get("identitySource", f"method.request.header.{scheme.get('name')}"),
                    **{field: own.get(field) for field in _OF_AN_AUTHORIZER},
                )
                kind = kind if kind == "COGNITO_USER_POOLS" else "CUSTOM"
                found[name] = {"authorizationType": kind, "authorizerId": made["id"]}
            elif scheme.get(f"{OWN}authtype", "").lower() == "awssigv4":
                found[name] = {"authorizationType": "AWS_IAM"}
            elif scheme.get("name", "").lower() == "x-api-key":
                found[name] = {"apiKeyRequired": True}
        return found

    def _add_method(self, method: Json, operation: Json) -> None:
        settings: Json = {"authorizationType": operation.get(f"{OWN}auth", {}).get("type", "NONE")}
        for requirement in operation["security"]:
            for name, scopes in requirement.items():
                settings |= self.authorizers.get(name, {}) | (
                    {"authorizationScopes": scopes} if scopes else {}
                )
        parameters = {
            f"method.request.{_PLACES[each['in']]}.{each['name']}": bool(each.get("required"))
            for each in operation["parameters"]
            if each["in"] in _PLACES
        }
        body = next((each for each in operation["parameters"] if each["in"] == "body"), None)
        validator = operation.get(f"{OWN}request-validator", self.document.get(f"{OWN}request-validator"))
        given = self.checked(
            "PutMethod",
            **method | settings,
            operationName=operation.get("operationId"),
            requestParameters=parameters or None,
            requestModels=self._models_of(body or operation.get("requestBody", {})),
            requestValidatorId=self.validators.get(validator or ""),
        )
        self.backend.put_method(*map(given, _OF_A_METHOD))
        for code, response in operation.get("responses", {}).items():
            if code.isdigit():
                headers = openapi.resolved(self.document, response).get("headers", ())
                given = self.checked(
                    "PutMethodResponse",
                    **method,
                    statusCode=code,
                    responseModels=self._models_of(response),
                    responseParameters={f"method.response.header.{each}": False for each in headers} or None,
                )
                self.stored(method).create_response(
                    code, given("responseModels"), given("responseParameters")
                )
        if integration := operation.get(f"{OWN}integration"):
            self._add_integration(method, openapi.resolved(self.document, integration))

    def _models_of(self, message: Json) -> Json | None:
        """By content type. Swagger has one schema where OpenAPI has one for each."""
        message = openapi.resolved(self.document, message)
        contents = message.get("content", {"application/json": message})
        named = {kind: each.get("schema", {}).get("$ref") for kind, each in contents.items()}
        return {kind: each.rpartition("/")[2] for kind, each in named.items() if each} or None

    def _add_integration(self, method: Json, integration: Json) -> None:
        verb = integration.get("httpMethod", "").upper() or None
        check_values(self.call, {"httpMethod": verb})
        settings = {name: integration.get(name) for name in _AS_WRITTEN}
        settings |= {name: integration[name].upper() for name in _IN_CAPITALS if name in integration}
        given = self.checked("PutIntegration", **method | settings, integrationHttpMethod=verb)
        stored = self.backend.put_integration(*map(given, _OF_AN_INTEGRATION))
        for field in DROPPED_FROM_AN_INTEGRATION:
            if given(field) is not None:
                setattr(stored, attribute_for(field), given(field))
        for pattern, response in integration.get("responses", {}).items():
            given = self.checked(
                "PutIntegrationResponse",
                **method | _as_a_response(response),
                selectionPattern="" if pattern == "default" else pattern,
                contentHandling=response.get("contentHandling"),
            )
            stored.create_integration_response(*map(given, _OF_A_RESPONSE))


def _as_a_response(written: Json) -> Json:
    code = {"statusCode": str(written["statusCode"])} if "statusCode" in written else {}
    return code | {name: written.get(name) for name in ("responseParameters", "responseTemplates")}
