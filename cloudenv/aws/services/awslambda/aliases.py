"""Aliases, which point to a version or share invocations between two."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.awslambda import revisions
from cloudenv.aws.services.awslambda.descriptions import paged
from cloudenv.aws.services.awslambda.names import (
    qualified_function,
    required_function,
    stored_aliases,
    stored_function,
)
from cloudenv.aws.services.awslambda.refusals import conflict, invalid, not_found
from cloudenv.models import Json
from cloudenv.resources.serverless import LATEST, Function, unqualified

hooks = Hooks()

# What the record of $LATEST holds for each version and alias, by qualifier.
_BY_QUALIFIER = ("invoke_configs", "policy_revisions", "provisioned", "urls")


def weights_of(alias: Any) -> dict[str, float]:
    return dict((alias.routing_config or {}).get("AdditionalVersionWeights", {}))


def versions_of(alias: Any) -> list[str]:
    return [alias.function_version, *weights_of(alias)]


def forget(latest: Any, qualifier: str) -> None:
    """All that goes with a version or an alias."""
    for name in _BY_QUALIFIER:
        setattr(latest, name, without(getattr(latest, name, {}), qualifier))
    doomed = f"{latest.function_arn}:{qualifier}"
    latest.policy.statements = [each for each in latest.policy.statements if each["Resource"] != doomed]


def _described(alias: Any) -> Json:
    found = without(alias.to_json(), "RoutingConfig")
    weights = weights_of(alias)
    return found | ({"RoutingConfig": {"AdditionalVersionWeights": weights}} if weights else {})


def _existing(call: Call, function: Function) -> Any:
    if alias := stored_aliases(call, function).get(call.params["Name"]):
        return alias
    raise not_found(f"Alias not found: {unqualified(function.arn)}:{call.params['Name']}")


@hooks.instead("lambda", "CreateAlias")
def _create(call: Call) -> Json:
    function = qualified_function(call)
    _check(call, function, call.params["FunctionVersion"], {})
    if call.params["Name"] in stored_aliases(call, function):
        raise conflict(f"Alias already exists: {unqualified(function.arn)}:{call.params['Name']}")
    ask_moto(call)
    return _described(_existing(call, function))


@hooks.instead("lambda", "UpdateAlias")
def _update(call: Call) -> Json:
    alias = _existing(call, function := qualified_function(call))
    revisions.require_revision(call, alias.revision_id)
    version = call.params.get("FunctionVersion", alias.function_version)
    _check(call, function, version, weights_of(alias))
    if version == LATEST and alias.name in getattr(stored_function(call, function), "provisioned", {}):
        raise invalid(f"An alias with provisioned concurrency cannot point to {LATEST}.")
    alias.update(call.params.get("Description"), version, call.params.get("RoutingConfig"))
    revisions.renew(alias)
    return _described(alias)


def _check(call: Call, function: Function, usual: str, weights: dict[str, float]) -> None:
    params, code, own_arn = call.params, "ValidationException", unqualified(function.arn)
    require_pattern("Name", params["Name"], r"(?!\d+$)[\w-]+", code)
    require_pattern("FunctionVersion", usual, r"\$LATEST|\d+", code)
    if "RoutingConfig" in params:
        weights = params["RoutingConfig"].get("AdditionalVersionWeights", {})
    if len(weights) > 1:
        raise invalid("An alias can point to two versions at most.")
    one = required_function(call, f"{own_arn}:{usual}").config
    for version, weight in weights.items():
        require_pattern("a weighted version", version, r"\d+", code)
        if weight < 0:
            raise AwsError(code, "A version's weight must be from 0 to 1.")
        if usual in (LATEST, version):
            raise invalid("An alias with weights must point to two different published versions.")
        other = required_function(call, f"{own_arn}:{version}").config
        if (one["role"], one["dead_letter"]) != (other["role"], other["dead_letter"]):
            raise invalid("An alias's two versions must have the same role and dead-letter queue.")


@hooks.instead("lambda", "GetAlias")
def _get(call: Call) -> Json:
    return _described(_existing(call, qualified_function(call)))


@hooks.instead("lambda", "ListAliases")
def _list(call: Call) -> Json:
    aliases, version = stored_aliases(call, qualified_function(call)), call.params.get("FunctionVersion")
    wanted = (each for _, each in sorted(aliases.items()) if version in (None, *versions_of(each)))
    return paged(call, "Aliases", list(map(_described, wanted)))


@hooks.before("lambda", "DeleteAlias")
def _delete_what_goes_with_it(call: Call) -> None:
    function = qualified_function(call)
    if call.params["Name"] in stored_aliases(call, function):
        forget(stored_function(call, function), call.params["Name"])
