"""Reserved and provisioned concurrency, and the account's limits that they count against."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.awslambda.aliases import versions_of
from cloudenv.aws.services.awslambda.descriptions import configuration_of, paged
from cloudenv.aws.services.awslambda.names import (
    backend_of,
    every_version,
    qualified_function,
    qualifier_of,
    stored_aliases,
    stored_function,
    stored_version,
)
from cloudenv.aws.services.awslambda.refusals import conflict, invalid
from cloudenv.models import Json
from cloudenv.resources.serverless import LATEST, Function, qualifier_in

hooks = Hooks()

_CONCURRENCY, _ALWAYS_UNRESERVED = 1000, 100
_CODE_LIMITS = {"TotalCodeSize": 75 * 2**30, "CodeSizeUnzipped": 250 * 2**20, "CodeSizeZipped": 50 * 2**20}


def _provisioned(latest: Any) -> dict[str, tuple[int, float]]:
    """By qualifier: how many, and since when."""
    return dict(getattr(latest, "provisioned", {}))


def _total_provisioned(latest: Any) -> int:
    return sum(count for count, _ in _provisioned(latest).values())


def _unreserved(call: Call) -> int:
    """What a function has provisioned comes out of its own reservation, if it has one."""
    functions = backend_of(call).list_functions()
    return _CONCURRENCY - sum(each.reserved_concurrency or _total_provisioned(each) for each in functions)


@hooks.instead("lambda", "GetAccountSettings")
def _account_settings(call: Call) -> Json:
    backend = backend_of(call)
    functions, stored = backend._lambdas._functions, every_version(call)
    stored += [record for each in backend._layers._layers.values() for record in each.layer_versions.values()]
    limits = {"ConcurrentExecutions": _CONCURRENCY, "UnreservedConcurrentExecutions": _unreserved(call)}
    usage = {"TotalCodeSize": sum(each.code_size for each in stored), "FunctionCount": len(functions)}
    return {"AccountLimit": _CODE_LIMITS | limits, "AccountUsage": usage}


@hooks.before("lambda", "PutFunctionConcurrency", "GetFunctionConcurrency", "DeleteFunctionConcurrency")
def _require_whole_function(call: Call) -> None:
    if ":" in call.params["FunctionName"] and not call.account.is_being_built:
        raise invalid("Concurrency is reserved for a whole function, and not for a version or an alias.")


@hooks.after("lambda", "PutFunctionConcurrency", "PutProvisionedConcurrencyConfig")
def _require_enough(call: Call, result: Json) -> None:
    latest = stored_function(call, qualified_function(call))
    if latest.reserved_concurrency is not None and _total_provisioned(latest) > latest.reserved_concurrency:
        raise invalid("A function's provisioned concurrency cannot be more than its reserved concurrency.")
    if _unreserved(call) < _ALWAYS_UNRESERVED:
        raise invalid("That would take the account's UnreservedConcurrentExecution below its minimum of 100.")


def _published(call: Call) -> Function:
    function = qualified_function(call)
    if qualifier_of(function) == LATEST:
        raise invalid("Provisioned concurrency is for a published version, or an alias of one.")
    return function


def _described(count: int, since: float, *, is_ready: bool = True) -> Json:
    return {
        "RequestedProvisionedConcurrentExecutions": count,
        "AvailableProvisionedConcurrentExecutions": count * is_ready,
        "AllocatedProvisionedConcurrentExecutions": count * is_ready,
        "Status": "READY" if is_ready else "IN_PROGRESS",
        "LastModified": f"{as_date(since):%Y-%m-%dT%H:%M:%S}+0000",
    }


@hooks.instead("lambda", "PutProvisionedConcurrencyConfig")
def _provision(call: Call) -> Json:
    function = _published(call)
    latest, qualifier = stored_function(call, function), qualifier_in(function.arn)
    aliases = stored_aliases(call, function)

    def behind(name: str) -> set[str]:
        return set(versions_of(aliases[name])) if name in aliases else {name}

    if LATEST in behind(qualifier):
        raise invalid(f"An alias that points to {LATEST} cannot have provisioned concurrency.")
    if configuration_of(stored_version(call, function))["SnapStart"]["ApplyOn"] != "None":
        raise invalid("A version with SnapStart cannot have provisioned concurrency.")
    for other in _provisioned(latest):
        if other != qualifier and behind(other) & behind(qualifier):
            raise conflict(f"That version already has provisioned concurrency, as {function.name}:{other}.")
    asked = call.params["ProvisionedConcurrentExecutions"], call.account.now
    latest.provisioned = _provisioned(latest) | {qualifier: asked}
    return _described(*asked, is_ready=False)


@hooks.instead("lambda", "GetProvisionedConcurrencyConfig")
def _get(call: Call) -> Json:
    function = _published(call)
    if found := _provisioned(stored_function(call, function)).get(qualifier_in(function.arn)):
        return _described(*found)
    message = f"{function.arn} has no provisioned concurrency."
    raise AwsError("ProvisionedConcurrencyConfigNotFoundException", message, 404)


@hooks.instead("lambda", "DeleteProvisionedConcurrencyConfig")
def _delete(call: Call) -> None:
    latest = stored_function(call, function := _published(call))
    latest.provisioned = _provisioned(latest)
    latest.provisioned.pop(qualifier_in(function.arn), None)


@hooks.instead("lambda", "ListProvisionedConcurrencyConfigs")
def _list(call: Call) -> Json:
    latest = stored_function(call, qualified_function(call))
    configs = [
        {"FunctionArn": f"{latest.function_arn}:{qualifier}", **_described(*each)}
        for qualifier, each in sorted(_provisioned(latest).items())
    ]
    return paged(call, "ProvisionedConcurrencyConfigs", configs)


@hooks.instead("lambda", "GetFunctionRecursionConfig", "PutFunctionRecursionConfig")
def _recursion(call: Call) -> Json:
    """Every loop is ended here, as AWS does by default."""
    qualified_function(call)
    return {"RecursiveLoop": "Terminate"}
