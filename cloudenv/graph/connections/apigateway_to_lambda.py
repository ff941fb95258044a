"""An API's method invokes a function. Clients call a stage, and TestInvokeMethod the API as it is defined."""

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from cloudenv.aws.errors import AwsError
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.api_clients import STAGE, client_request, method_for, request_arn, turned_away
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, Edit, RequiredEdge, ends, renamed
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import ApiMethodConfig, RestApi

TEST_STAGE = "test-invoke-stage"
_MOST_ROUTES = 16  # to one function, of the thousands that an API may have; the clients' own come first


class _Served(TypedDict):
    stage: str
    method: ApiMethodConfig


_Route = Route[RestApi, Resource, _Served]


class ApiToFunction(ConnectionKind):
    source = "apigateway"
    target = "lambda"
    action = "lambda:InvokeFunction"
    note = (
        f"An API's clients POST to / on its stage {STAGE}, with the credentials that it asks for now. A change to "
        "the API reaches them once it is deployed there. TestInvokeMethod goes through no stage."
    )

    def planned(self, link: RequiredEdge, source: RestApi, target: Resource) -> Route:
        if link.built:
            return Route(source, target, link.built.caller)
        return Route(
            source, target, Caller("apigateway", source, None, request_arn(source, STAGE, "POST", "/"))
        )

    def routes(self, context: CheckContext, source: RestApi) -> Iterator[_Route]:
        stages = source.config["stages"]
        served = [(name, method) for name, stage in stages.items() for method in stage["methods"]]
        in_use = {(each["method"], each["path"]): each for name, each in served if name == STAGE}
        defined = source.config["methods"]
        served += [
            (TEST_STAGE, each) for each in defined if each != in_use.get((each["method"], each["path"]))
        ]
        tried = Counter[str | None]()
        for stage, method in sorted(served, key=lambda each: (each[1]["path"] != "/", each[0] != STAGE)):
            tried[method["uri"]] += 1
            if tried[method["uri"]] <= _MOST_ROUTES and (
                route := self.route_of(context, source, stage, method)
            ):
                yield route

    def route_of(
        self, context: CheckContext, api: RestApi, stage: str, method: ApiMethodConfig
    ) -> _Route | None:
        function_arn = (method["uri"] or "").partition("/functions/")[2].removesuffix("/invocations")
        function = (
            self.found(context, function_arn) if method["integration"] in ("AWS", "AWS_PROXY") else None
        )
        caller = Caller(
            "apigateway", api, method["role"], request_arn(api, stage, method["method"], method["path"])
        )
        return Route(api, function, caller, {"stage": stage, "method": method}) if function else None

    def sample(self, link: RequiredEdge) -> Json:
        return client_request(link.sample, link.sample.text)

    def test_event(self, link: RequiredEdge, source: RestApi, target: Resource) -> Json:
        payload = _method(source) | {"body": link.sample.text}
        return ApiCall("apigateway", "TestInvokeMethod", payload)._asdict()

    def unwired(self, context: CheckContext, link: RequiredEdge, source: RestApi) -> str:
        return f"no method of {link.source} is integrated with {link.target}"

    def switched_off(self, route: _Route) -> str | None:
        name, method = route.config["stage"], route.config["method"]
        if (stage := route.source.config["stages"].get(name)) is None:
            return "the integration has not been deployed"
        if f"{method['method']} {method['path']}" in stage["throttled"]:
            return f"stage {name} is throttled to 0 requests"
        return wrong_verb(method)

    def filters_out(self, route: _Route, event: Json) -> str | None:
        name, method = route.config["stage"], route.config["method"]
        if name != (called := event.get("stage", STAGE)):
            return f"the integration is deployed to stage {name}, not to {called}"
        verb, path = event["httpMethod"], event["path"]
        served = route.source.config["stages"][name]["methods"]
        if method == method_for(served, verb, path):
            return None
        return f"the integration is on {method['method']} {method['path']}, not on {verb} {path}"

    def garbles(self, route: _Route, event: Json, mark: str) -> bool:
        return route.config["method"]["drops_body"]

    def refusal(self, context: CheckContext, route: _Route, event: Json) -> AwsError | None:
        served = route.config  # a route that is only planned has none
        if served and (error := turned_away(context, route.source, served["stage"], served["method"])):
            return error
        return super().refusal(context, route, event)

    def request(self, route: _Route, event: Json) -> ApiCall:
        payload = {} if route.config["method"]["drops_body"] else event
        return ApiCall("lambda", "Invoke", {"FunctionName": route.target.arn, "Payload": payload})

    def wire(
        self, link: RequiredEdge, inventory: Inventory, name: str = "", present: bool = True
    ) -> list[ApiCall]:
        api: RestApi
        api, function = ends(link, inventory)
        method, stage = _method(api), {"restApiId": api.config["api_id"], "stageName": STAGE}
        if not present:  # a method with no integration cannot be deployed
            return [
                ApiCall("apigateway", "DeleteIntegration", method),
                ApiCall("apigateway", "DeleteStage", stage),
            ]
        function_arn = renamed(function.arn, function, name or function.name)
        uri = f"arn:aws:apigateway:{api.region}:lambda:path/2015-03-31/functions/{function_arn}/invocations"
        integration = method | {"type": "AWS_PROXY", "integrationHttpMethod": "POST", "uri": uri}
        first = (
            []
            if api.config["methods"]
            else [ApiCall("apigateway", "PutMethod", method | {"authorizationType": "AWS_IAM"})]
        )
        return [
            *first,
            ApiCall("apigateway", "PutIntegration", integration),
            ApiCall("apigateway", "CreateDeployment", stage),
        ]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, missing_wiring={"present": False}, wrong_target={"name": decoy})


def wrong_verb(method: ApiMethodConfig) -> str | None:
    """ANY passes the client's own on."""
    verb = method["method"] if method["integration_method"] == "ANY" else method["integration_method"]
    return (
        None
        if verb in ("POST", "ANY")
        else f"the integration calls Lambda with {verb}, and only POST invokes"
    )


def _method(api: RestApi) -> Json:
    return {"restApiId": api.config["api_id"], "resourceId": api.config["root_id"], "httpMethod": "POST"}
