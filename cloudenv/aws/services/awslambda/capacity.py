"""Capacity providers, for functions on managed instances. They are stored and charged for, and start no instance."""

from copy import deepcopy
from typing import Any

from moto.core.utils import iso_8601_datetime_with_nanoseconds

from cloudenv.aws import references
from cloudenv.aws.account import Call
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn
from cloudenv.aws.services.awslambda import vpcs
from cloudenv.aws.services.awslambda.descriptions import extras_of, paged
from cloudenv.aws.services.awslambda.names import backend_of, every_version
from cloudenv.aws.services.awslambda.refusals import INVALID, conflict, invalid, not_found
from cloudenv.models import Json
from cloudenv.resources.serverless import LATEST

hooks = Hooks()

_SETTING, _KIND = "CapacityProviderConfig", "LambdaManagedInstancesCapacityProviderConfig"
_DEFAULTS = {
    "CapacityProviderScalingConfig": {"ScalingMode": "Auto"},
    "InstanceRequirements": {"Architectures": ["x86_64"]},
}


def _providers(call: Call) -> dict[str, Json]:
    """By ARN."""
    providers: dict[str, Json] = vars(backend_of(call)).setdefault("capacity_providers", {})
    return providers


def _arn(call: Call, name: str) -> str:
    return name if name.startswith("arn:") else arn("lambda", f"capacity-provider:{name}", call.region)


def required_provider(call: Call, name: str) -> Json:
    if found := _providers(call).get(_arn(call, name)):
        return found
    raise not_found(f"Capacity provider not found: {name}")


def _described(provider: Json) -> Json:
    return deepcopy(without(provider, "CapacityProviderName", "Tags"))


@hooks.instead("lambda", "CreateCapacityProvider")
def _create(call: Call) -> Json:
    params = call.params
    if (own := _arn(call, params["CapacityProviderName"])) in _providers(call):
        raise conflict(f"{own} already exists.")
    vpcs.require_one_vpc(call)
    references.require_key(call, params.get("KmsKeyArn"), INVALID)
    role = params["PermissionsConfig"]["CapacityProviderOperatorRoleArn"]
    if not references.assumed(call.account, references.service_for("lambda", own), role):
        raise invalid("The operator role cannot be assumed by Lambda.")
    _providers(call)[own] = {"CapacityProviderArn": own, "State": "Active", "Tags": {}, **_DEFAULTS}
    return _update(call)


@hooks.instead("lambda", "UpdateCapacityProvider")
def _update(call: Call) -> Json:
    provider = required_provider(call, call.params["CapacityProviderName"])
    provider |= call.params | {"LastModified": iso_8601_datetime_with_nanoseconds()}
    return _get(call)


@hooks.instead("lambda", "GetCapacityProvider")
def _get(call: Call) -> Json:
    return {"CapacityProvider": _described(required_provider(call, call.params["CapacityProviderName"]))}


@hooks.instead("lambda", "ListCapacityProviders")
def _list(call: Call) -> Json:
    providers = _providers(call).values() if call.params.get("State", "Active") == "Active" else ()
    return paged(call, "CapacityProviders", list(map(_described, providers)))


@hooks.instead("lambda", "DeleteCapacityProvider")
def _delete(call: Call) -> Json:
    provider = required_provider(call, call.params["CapacityProviderName"])
    versions = (each for each in every_version(call) if each.version != LATEST)
    if provider["CapacityProviderArn"] in map(provider_of, versions):
        raise conflict(
            "To delete this capacity provider, first remove its association with function versions."
        )
    del _providers(call)[provider["CapacityProviderArn"]]
    return {"CapacityProvider": _described(provider) | {"State": "Deleting"}}


def provider_of(record: Any) -> str | None:
    own: str | None = extras_of(record).get(_SETTING, {}).get(_KIND, {}).get("CapacityProviderArn")
    return own


def setting_for(call: Call, latest: Any) -> Json:
    """The capacity provider that the call gives a function, as part of its configuration.

    Only a new function can be put on managed instances.
    """
    if _SETTING not in call.params or call.account.is_being_built:
        return {}
    if call.operation.name != "CreateFunction" and not provider_of(latest):
        raise invalid("An existing function cannot be moved to a capacity provider.")
    given = call.params[_SETTING][_KIND]
    if given["CapacityProviderArn"] not in _providers(call):
        raise invalid(f"The capacity provider {given['CapacityProviderArn']} does not exist.")
    return {_SETTING: {_KIND: {"ExecutionEnvironmentMemoryGiBPerVCpu": 2.0} | given}}
