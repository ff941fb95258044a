"""Retries and destinations, which each version and alias has for itself. moto keeps one set for a function."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.fields import picked
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.awslambda.descriptions import paged
from cloudenv.aws.services.awslambda.destinations import require_reachable
from cloudenv.aws.services.awslambda.names import qualified_function, qualifier_of, stored_function
from cloudenv.aws.services.awslambda.refusals import invalid, not_found
from cloudenv.models import Json
from cloudenv.resources.serverless import Function, unqualified

hooks = Hooks()

_SETTINGS = ("MaximumRetryAttempts", "MaximumEventAgeInSeconds", "DestinationConfig")


def invoke_configs(latest: Any) -> dict[str, Json]:
    """By qualifier. Takes moto's record of $LATEST."""
    return dict(getattr(latest, "invoke_configs", {}))


def _described(config: Json) -> Json:
    given = config.get("DestinationConfig", {})
    return config | {
        "DestinationConfig": {each: dict(given.get(each, {})) for each in ("OnSuccess", "OnFailure")}
    }


def _existing(call: Call, function: Function) -> Json:
    if found := invoke_configs(stored_function(call, function)).get(qualifier_of(function)):
        return dict(found)
    raise not_found(f"The function {function.arn} doesn't have an EventInvokeConfig")


@hooks.instead("lambda", "PutFunctionEventInvokeConfig", "UpdateFunctionEventInvokeConfig")
def _put(call: Call) -> Json:
    is_strict = not call.account.is_being_built
    if is_strict and call.params.keys().isdisjoint(_SETTINGS):
        raise invalid("Give at least one setting for errors, or a destination.")
    function = qualified_function(call)
    if is_strict and call.operation.name.startswith("Update"):
        _existing(call, function)
    for outcome, each in call.params.get("DestinationConfig", {}).items():
        if is_strict and each.get("Destination") == function.arn:
            raise invalid("A function cannot be its own destination.")
        services = "sqs sns lambda events" + " s3" * (outcome == "OnFailure")
        require_reachable(call, function.config["role"], each.get("Destination"), services)
    latest, qualifier = stored_function(call, function), qualifier_of(function)
    configs = invoke_configs(latest)
    config = {
        **(configs.get(qualifier, {}) if call.operation.name.startswith("Update") else {}),
        **picked(call.params, _SETTINGS),
        "FunctionArn": f"{unqualified(function.arn)}:{qualifier}",
        "LastModified": as_date(call.account.now),
    }
    latest.invoke_configs = configs | {qualifier: config}
    return _described(config)


@hooks.instead("lambda", "GetFunctionEventInvokeConfig")
def _get(call: Call) -> Json:
    return _described(_existing(call, qualified_function(call)))


@hooks.instead("lambda", "DeleteFunctionEventInvokeConfig")
def _delete(call: Call) -> None:
    _existing(call, function := qualified_function(call))
    latest = stored_function(call, function)
    latest.invoke_configs = invoke_configs(latest)
    del latest.invoke_configs[qualifier_of(function)]


@hooks.instead("lambda", "ListFunctionEventInvokeConfigs")
def _list(call: Call) -> Json:
    configs = invoke_configs(stored_function(call, qualified_function(call)))
    return paged(
        call, "FunctionEventInvokeConfigs", [_described(each) for _, each in sorted(configs.items())]
    )
