"""Function URLs. moto keeps one for the whole function, where each alias may have its own."""

from typing import Any

from moto.awslambda.models import FunctionUrlConfig

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.fields import picked, without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.awslambda.descriptions import paged
from cloudenv.aws.services.awslambda.names import qualified_function, qualifier_of, stored_function
from cloudenv.aws.services.awslambda.refusals import conflict, invalid, not_found
from cloudenv.models import Json
from cloudenv.resources.serverless import LATEST, unqualified

hooks = Hooks()

_SETTINGS = ("AuthType", "Cors", "InvokeMode")


def urls_of(stored: Any) -> dict[str, Any]:
    """By qualifier."""
    urls: dict[str, Any] = getattr(stored, "urls", {})
    return urls


@hooks.instead("lambda", *(f"{verb}FunctionUrlConfig" for verb in ("Create", "Get", "Update", "Delete")))
def _configure(call: Call) -> Json:
    function = qualified_function(call)
    stored, qualifier = stored_function(call, function), qualifier_of(function)
    urls, operation = urls_of(stored), call.operation.name
    settings = picked(call.params, _SETTINGS)
    if operation == "CreateFunctionUrlConfig":
        if qualifier.isdigit():
            raise invalid("A function URL is for $LATEST or for an alias, and not for a version.")
        if qualifier in urls:
            raise conflict(f"{function.arn} already has a URL.")
        stored.urls = urls = urls | {qualifier: FunctionUrlConfig(stored, settings)}
    elif qualifier not in urls:
        raise not_found()
    elif operation == "DeleteFunctionUrlConfig":
        del urls[qualifier]
        return {}
    elif operation == "UpdateFunctionUrlConfig":
        urls[qualifier].config.update(settings)
        now = as_date(call.account.now)
        urls[qualifier].last_modified = f"{now:%Y-%m-%dT%H:%M:%S}.000+0000"
    described = _described(function.arn, qualifier, urls[qualifier])
    if operation != "GetFunctionUrlConfig" and "InvokeMode" not in urls[qualifier].config:
        del described["InvokeMode"]
    return {
        name: value for name, value in described.items() if name in call.operation.model.output_shape.members
    }


@hooks.instead("lambda", "ListFunctionUrlConfigs")
def _list(call: Call) -> Json:
    function = qualified_function(call)
    urls = urls_of(stored_function(call, function))
    return paged(call, "FunctionUrlConfigs", [_described(function.arn, *each) for each in urls.items()])


def _described(function_arn: str, qualifier: str, url: Any) -> Json:
    own = {
        "FunctionArn": unqualified(function_arn) + f":{qualifier}" * (qualifier != LATEST),
        "FunctionUrl": f"{url.url}/",
        "InvokeMode": url.config.get("InvokeMode", "BUFFERED"),
    }
    return without_empty(url.to_dict() | own)
