"""Stages and deployments. moto has no deployments, and cannot change a stage."""

from copy import deepcopy
from datetime import datetime
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.apigatewayv2 import backend_of, required, stored_api
from cloudenv.aws.services.apigatewayv2.serving import deployed_to, routes_now
from cloudenv.models import Json

hooks = Hooks()

_MERGED = ("DefaultRouteSettings", "RouteSettings", "StageVariables")


def _now(call: Call) -> datetime:
    return as_date(int(call.account.now))


def _deployments(call: Call) -> Json:
    deployments: Json = vars(stored_api(call)).setdefault("deployments", {})
    return deployments


def _stage(call: Call) -> Any:
    return required(stored_api(call).stages, "stage", call.params["StageName"])


def _arn(call: Call, name: str) -> str:
    return f"{stored_api(call).arn}/stages/{name}"


def _described(call: Call, stage: Any) -> Json:
    return {**deepcopy(stage.settings), "Tags": backend_of(call).get_tags(_arn(call, stage.name))}


@hooks.instead("apigatewayv2", "CreateStage")
def _create(call: Call) -> Json:
    if (name := call.params["StageName"]) in stored_api(call).stages:
        raise AwsError("ConflictException", "Stage already exists", 409)
    defaults = ask_moto(call._replace(params={"ApiId": call.params["ApiId"], "StageName": name}))
    _stage(call).settings = defaults | {"CreatedDate": _now(call)}
    backend_of(call).tagger.delete_all_tags_for_resource(_arn(call, name))
    backend_of(call).tag_resource(_arn(call, name), call.params.get("Tags"))
    return _update(call)


@hooks.instead("apigatewayv2", "UpdateStage")
def _update(call: Call) -> Json:
    """An empty value removes a variable."""
    stage = _stage(call)
    if (id := call.params.get("DeploymentId")) and id not in _deployments(call):
        raise AwsError("BadRequestException", "Deployment id does not exist")
    stage.deployed = stored_api(call).snapshots[id] if id else deployed_to(stored_api(call), stage)
    for name, value in call.params.items():
        if name in _MERGED:
            stage.settings[name] = {k: v for k, v in (stage.settings[name] | value).items() if v != ""}
        elif value == "":
            stage.settings.pop(name, None)
        elif name not in ("ApiId", "Tags"):
            stage.settings[name] = value
    stage.settings["LastUpdatedDate"] = _now(call)
    return _described(call, stage)


@hooks.instead("apigatewayv2", "GetStage")
def _get(call: Call) -> Json:
    return _described(call, _stage(call))


@hooks.instead("apigatewayv2", "GetStages")
def _list(call: Call) -> Json:
    return {"Items": [_described(call, each) for each in stored_api(call).stages.values()]}


@hooks.instead("apigatewayv2", "DeleteAccessLogSettings")
def _stop_logging(call: Call) -> Json:
    _stage(call).settings.pop("AccessLogSettings", None)
    return {}


@hooks.instead("apigatewayv2", "DeleteRouteSettings")
def _forget_a_route(call: Call) -> Json:
    required(routes := _stage(call).settings["RouteSettings"], "Route", call.params["RouteKey"])
    del routes[call.params["RouteKey"]]
    return {}


@hooks.instead("apigatewayv2", "CreateDeployment")
def _deploy(call: Call) -> Json:
    if not stored_api(call).routes:
        raise AwsError("BadRequestException", "At least one valid route is required before deploying the Api")
    id = call.account.new_id().replace("-", "")[:10]
    new = {
        "DeploymentId": id,
        "AutoDeployed": False,
        "CreatedDate": _now(call),
        "DeploymentStatus": "DEPLOYED",
    }
    _deployments(call)[id] = new
    vars(stored_api(call)).setdefault("snapshots", {})[id] = routes = routes_now(stored_api(call))
    if call.params.get("StageName"):
        _stage(call).deployed = routes
        _stage(call).settings["DeploymentId"] = id
    return _deployment(call._replace(params=call.params | {"DeploymentId": id}))


@hooks.instead("apigatewayv2", "GetDeployment", "UpdateDeployment")
def _deployment(call: Call) -> Json:
    found = required(_deployments(call), "Deployment", call.params["DeploymentId"])
    if "Description" in call.params:
        found["Description"] = call.params["Description"]
    return dict(found)


@hooks.instead("apigatewayv2", "GetDeployments")
def _list_deployments(call: Call) -> Json:
    return {"Items": list(map(dict, _deployments(call).values()))}


@hooks.instead("apigatewayv2", "DeleteDeployment")
def _delete_if_unused(call: Call) -> Json:
    required(_deployments(call), "Deployment", id := call.params["DeploymentId"])
    if any(each.settings.get("DeploymentId") == id for each in stored_api(call).stages.values()):
        message = "Active stages pointing to this deployment must be moved or deleted"
        raise AwsError("BadRequestException", message)
    del _deployments(call)[id], stored_api(call).snapshots[id]
    return {}
