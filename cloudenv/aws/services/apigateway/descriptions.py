"""The settings that moto drops, and the form in which AWS shows a policy."""

import json
from typing import Any

from moto.apigateway.models import Integration

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.apigateway.patching import attribute_for
from cloudenv.aws.services.apigateway.stages import backend_of
from cloudenv.aws.services.apigateway.updates import stored_method
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

DROPPED_FROM_AN_INTEGRATION = (
    "cacheKeyParameters",
    "connectionId",
    "integrationTarget",
    "responseTransferMode",
)
_OF_AN_API = ("binaryMediaTypes", "version")


def _keep(call: Call, result: Json, stored: Any, fields: tuple[str, ...]) -> None:
    for field in fields:
        if field in call.params:
            setattr(stored, attribute_for(field), call.params[field])
            result[field] = call.params[field][:]


@hooks.after("apigateway", "PutIntegration")
def _keep_the_integrations(call: Call, result: Json) -> None:
    _keep(call, result, stored_method(call).method_integration, DROPPED_FROM_AN_INTEGRATION)


@hooks.after("apigateway", "CreateRestApi")
def _keep_the_apis(call: Call, result: Json) -> None:
    _keep(call, result, backend_of(call).apis[result["id"]], _OF_AN_API)


@patches.override(Integration, "to_json")
def _in_full(original: Any, self: Any) -> Any:
    """moto has no place for some of an integration's settings."""
    return original(self) | {
        field: getattr(self, attribute_for(field), None) for field in DROPPED_FROM_AN_INTEGRATION
    }


@hooks.after("apigateway", "CreateRestApi", "GetRestApi", "GetRestApis", "UpdateRestApi")
def _escape_the_policy(call: Call, result: Json) -> None:
    """AWS gives it as the inside of a JSON string, and clients decode it twice."""
    for api in result.get("items", [result]):
        if api.get("policy"):
            text = json.dumps(json.loads(api["policy"]), separators=(",", ":"))
            api["policy"] = json.dumps(text)[1:-1].replace("/", "\\/")
