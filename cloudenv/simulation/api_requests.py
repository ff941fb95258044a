"""Sends a request through an API's integration: a client's by way of a stage, or TestInvokeMethod's."""

from functools import partial

from cloudenv.aws.account import Account, Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services import cloudwatch
from cloudenv.graph.api_clients import STAGE, method_for, turned_away
from cloudenv.graph.connections.apigateway_to_lambda import TEST_STAGE, ApiToFunction, wrong_verb
from cloudenv.graph.context import context_of
from cloudenv.graph.route import Route
from cloudenv.models import Json
from cloudenv.resources.serverless import RestApi, is_http
from cloudenv.simulation.failures import log, log_failure

hooks = Hooks()

_TO_FUNCTION = ApiToFunction()
_NO_FUNCTION = "the method is not integrated with a function that exists"


def send_as_a_client(account: Account, api: RestApi, event: Json) -> None:
    name = event.get("stage", STAGE)
    stage, verb, path = api.config["stages"].get(name), event["httpMethod"], event["path"]
    method = method_for(stage["methods"], verb, path) if stage else None
    route = _TO_FUNCTION.route_of(context_of(account), api, name, method) if method else None
    if route is None:
        problem: str | None = _NO_FUNCTION if method else "no such stage or method is deployed"
    elif not (problem := _TO_FUNCTION.obstacle(route, event)):
        status = _integrate(account, route, event)["status"]
        is_refused = status != 200 and turned_away(context_of(account), api, name, route.config["method"])
        account.atomically(partial(_count, account, api, name, 403 if is_refused else status))
        return
    account.atomically(lambda: log(account, api, [f"[ERROR] {verb} /{name}{path} failed: {problem}."]))
    is_refused = method is None or (route is not None and not wrong_verb(method))
    account.atomically(partial(_count, account, api, name, 403 if is_refused else 500))


def _count(account: Account, api: RestApi, stage: str, status: int) -> None:
    """A request takes none of the account's time."""
    named, suffix = (
        ({"ApiId": api.config["api_id"]}, "xx") if is_http(api) else ({"ApiName": api.name}, "XXError")
    )
    for dimensions in (named, named | {"Stage": stage}):
        record = partial(cloudwatch.record, account, api.region, "AWS/ApiGateway", dimensions)
        record("Count")
        record(f"4{suffix}", int(status // 100 == 4))
        record(f"5{suffix}", int(status // 100 == 5))
        record("Latency", 0, "Milliseconds")


@hooks.instead("apigateway", "TestInvokeMethod")
def _test(call: Call) -> Json:
    params, context = call.params, context_of(call.account)
    api: RestApi | None = context.inventory.at(
        f"arn:aws:apigateway:{call.region}::/restapis/{params['restApiId']}"
    )
    methods = (
        [each for each in api.config["methods"] if each["resource_id"] == params["resourceId"]] if api else []
    )
    method = method_for(methods, params["httpMethod"], methods[0]["path"]) if methods else None
    if api is None or method is None:
        raise AwsError("NotFoundException", "Invalid API, resource or method identifier specified", 404)
    route = _TO_FUNCTION.route_of(context, api, TEST_STAGE, method)
    if route is None or wrong_verb(method):
        return _failure(500, f"Execution failed: {wrong_verb(method) if route else _NO_FUNCTION}.")
    event = {"httpMethod": params["httpMethod"], "path": method["path"], "body": params.get("body")}
    return _integrate(call.account, route, event)


def _integrate(account: Account, route: Route, event: Json) -> Json:
    try:
        result = _TO_FUNCTION.deliver(account, route, event)
    except AwsError as error:
        account.atomically(partial(log_failure, account, route.source, route.target, error))
        return _failure(500, f"Execution failed due to configuration error: {error.message}")
    if "FunctionError" in result:
        return _failure(502, f"Lambda execution failed: {result['Payload'].decode()}")
    return {"status": 200, "body": "ok", "log": "Successfully completed execution", "latency": 0}


def _failure(status: int, text: str) -> Json:
    return {"status": status, "body": '{"message": "Internal server error"}', "log": text, "latency": 0}
