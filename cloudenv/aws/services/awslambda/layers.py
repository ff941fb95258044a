"""Layers, and the functions' references to them."""

import re
from typing import Any

from moto.awslambda.models import LambdaFunction

from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import ACCOUNT_ID, arn
from cloudenv.aws.services.awslambda import packages
from cloudenv.aws.services.awslambda.descriptions import paged
from cloudenv.aws.services.awslambda.names import backend_of, require_here
from cloudenv.aws.services.awslambda.refusals import invalid, not_found
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_MOST_LAYERS = 5
_COMPATIBLE = ("CompatibleRuntime", "CompatibleArchitecture")
# The layers that AWS publishes, by the accounts that publish them. Some have an account for each region.
_PUBLIC = {
    "017000801446": "AWSLambdaPowertoolsPython",
    "094274105915": "AWSLambdaPowertoolsTypeScript",
    "336392948345": "AWSSDKPandas-|AWSDataWrangler-",
    "580247275435": "LambdaInsightsExtension",
    "615299751070": "AWSOpenTelemetryDistro",
    "753240598075": "LambdaAdapterLayer",
    "901920570463": "aws-otel-",
    r"\d{12}": "AWS-Parameters-and-Secrets-Lambda-Extension|AWS-AppConfig-Extension",
}
_IS_PUBLIC = re.compile(
    "|".join(
        rf"arn:aws:lambda:[\w-]+:(?!{ACCOUNT_ID}){account}:layer:({names})[\w-]*:[1-9]\d*"
        for account, names in _PUBLIC.items()
    )
).fullmatch


def _name(call: Call, name: str) -> str:
    """Takes a layer's name, its ARN or that of one of its versions."""
    if len(parts := name.split(":")) < 7:
        return name
    require_here(call, parts[3], parts[4])
    return parts[6]


def _versions(call: Call, name: str) -> dict[str, Any]:
    layer = backend_of(call)._layers._layers.get(_name(call, name))
    return layer.layer_versions if layer else {}


def _number(call: Call) -> str:
    if call.params["VersionNumber"] < 1:
        raise invalid("A layer's versions are numbered from 1.")
    return str(call.params["VersionNumber"])


def required_layer(call: Call) -> Any:
    name = call.params.get("Arn") or call.params["LayerName"]
    number = name.rpartition(":")[2] if "Arn" in call.params else _number(call)
    if found := _versions(call, name).get(number):
        return found
    raise not_found()


def _summary(version: Any) -> Json:
    given = {name: each.copy() for name, each in version.compatible.items()}
    return {
        "LayerVersionArn": version.arn,
        "Version": version.version,
        "Description": version.description,
        "CreatedDate": version.created_date,
        **({"LicenseInfo": version.license_info} if version.license_info else {}),
        **given,
    }


def _described(version: Any) -> Json:
    host = f"awslambda-{version.region}-layers.s3.{version.region}.amazonaws.com"
    content = {
        "Location": f"https://{host}/snapshots/{version.account_id}/{version.name}-{version.version}",
        "CodeSha256": version.code_sha_256,
        "CodeSize": version.code_size,
    }
    return _summary(version) | {"LayerArn": version.arn.rpartition(":")[0], "Content": content}


@hooks.instead("lambda", "PublishLayerVersion")
def _publish(call: Call) -> Json:
    params, name = call.params, _name(call, call.params["LayerName"])
    for runtime in () if call.account.is_being_built else params.get("CompatibleRuntimes", ()):
        require_pattern("CompatibleRuntimes", runtime, packages.RUNTIME, "ValidationException")
    content = packages.checked(call, params["Content"], is_zip=True)
    number = ask_moto(call._replace(params=params | {"LayerName": name, "Content": content}))["Version"]
    version = _versions(call, name)[str(number)]
    version.compatible = {f"{each}s": params[f"{each}s"] for each in _COMPATIBLE if f"{each}s" in params}
    return _described(version)


@hooks.instead("lambda", "GetLayerVersion", "GetLayerVersionByArn")
def _get(call: Call) -> Json:
    return _described(required_layer(call))


@hooks.instead("lambda", "DeleteLayerVersion")
def _delete(call: Call) -> None:
    """Functions that use it go on doing so."""
    _versions(call, call.params["LayerName"]).pop(_number(call), None)


def _matching(call: Call, name: str) -> list[Json]:
    """Newest first."""
    wanted = [(f"{each}s", call.params[each]) for each in _COMPATIBLE if each in call.params]
    summaries = map(_summary, reversed(_versions(call, name).values()))
    return [each for each in summaries if all(value in each.get(field, ()) for field, value in wanted)]


@hooks.before("lambda", "ListLayers", "ListLayerVersions")
def _check_runtime(call: Call) -> None:
    runtime = call.params.get("CompatibleRuntime")
    require_pattern("CompatibleRuntime", runtime, packages.RUNTIME, "ValidationException")


@hooks.instead("lambda", "ListLayerVersions")
def _list_versions(call: Call) -> Json:
    return paged(call, "LayerVersions", _matching(call, call.params["LayerName"]))


@hooks.instead("lambda", "ListLayers")
def _list(call: Call) -> Json:
    layers = [
        {"LayerName": name, "LayerArn": layer.layer_arn, "LatestMatchingVersion": matching[0]}
        for name, layer in backend_of(call)._layers._layers.items()
        if (matching := _matching(call, name))
    ]
    return paged(call, "Layers", layers)


@hooks.before("lambda", "CreateFunction", "UpdateFunctionConfiguration")
def _check_references(call: Call) -> None:
    layers = () if call.account.is_being_built else call.params.get("Layers", ())
    if len(layers) > _MOST_LAYERS:
        raise invalid(f"A function can have at most {_MOST_LAYERS} layers.")
    if len({each.rpartition(":")[0] for each in layers}) < len(layers):
        raise invalid("A function can have only one version of each layer.")
    for each in layers:
        if _IS_PUBLIC(each) and each.split(":")[3] == call.region:
            continue
        is_here = each.startswith(arn("lambda", "layer:", call.region))
        if not (is_here and each.rpartition(":")[2] in _versions(call, each)):
            raise invalid(f"Layer version {each} does not exist in this account and region.")


@patches.override(LambdaFunction, "_get_layers_data")
def _with_public_layers(original: Any, self: Any, arns: list[str]) -> Any:
    """moto knows only the account's own layers."""
    return [{"Arn": each} if _IS_PUBLIC(each) else original(self, [each])[0] for each in arns]
