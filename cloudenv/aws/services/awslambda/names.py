"""The ways to name a function, and moto's records behind a name."""

import re
from typing import Any

from moto.awslambda.models import LambdaBackend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID, arn
from cloudenv.aws.services.awslambda.refusals import invalid, not_found
from cloudenv.aws.services.awslambda.revisions import require_revision
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.serverless import LATEST, Function, as_invoked, qualifier_in

_NAME = re.compile(r"(?:(?:(?:arn:aws:lambda:)?([a-z0-9-]+):)?(\d{12}):function:)?([^:]+)(?::([^:]+))?")
_LONGEST_NAME = 64


def function_named(inventory: Inventory, name: str, region: str) -> Function | None:
    """Takes a name, a partial ARN or a full one. With a version or alias, gives the function as that runs."""
    if not name.startswith("arn:"):
        name = _as_an_arn(name, region)
    found = inventory.at(name)
    return as_invoked(found, qualifier_in(name)) if found and found.kind == "lambda" else None


def _as_an_arn(name: str, region: str) -> str:
    name = name.removeprefix(f"{region}:{ACCOUNT_ID}:function:").removeprefix(f"{ACCOUNT_ID}:function:")
    return arn("lambda", f"function:{name}", region)


def require_here(call: Call, region: str | None, account: str | None) -> None:
    if region not in (None, call.region):
        raise not_found(f"What is in {region} cannot be reached from {call.region}.")
    if account not in (None, ACCOUNT_ID):
        raise AwsError("AccessDeniedException", f"You have no access to account {account}.", 403)


def shorten_name(call: Call) -> None:
    """Leaves a bare FunctionName and a Qualifier, or `name:qualifier` if the operation has no Qualifier."""
    params, operation = call.params, call.operation
    if not (parts := _NAME.fullmatch(params["FunctionName"])):
        raise not_found(f"Function not found: {params['FunctionName']}")
    region, account, name, qualifier = parts.groups()
    require_here(call, region, account)
    if qualifier and params.get("Qualifier", qualifier) != qualifier:
        raise invalid("The derived qualifier from the function name does not match the specified qualifier.")
    if operation.name == "CreateFunction" and qualifier:
        raise AwsError("ValidationException", "A new function's name cannot have a version or an alias.")
    if operation.name == "CreateFunction" and len(name) > _LONGEST_NAME:
        raise invalid(f"A function's name has at most {_LONGEST_NAME} characters.")
    if qualifier and "Qualifier" in operation.model.input_shape.members:
        params.update(FunctionName=name, Qualifier=qualifier)
    else:
        params["FunctionName"] = f"{name}:{qualifier}" if qualifier else name


def required_function(call: Call, name: str) -> Function:
    function = function_named(call.account.inventory, name, call.region)
    if function is None:
        shown = name if name.startswith("arn:") else _as_an_arn(name, call.region)
        raise not_found(f"Function not found: {shown}")
    return function


def qualified_function(call: Call) -> Function:
    """The one that a call's FunctionName and Qualifier name between them."""
    name, qualifier = call.params["FunctionName"], call.params.get("Qualifier")
    return required_function(call, f"{name}:{qualifier}" if qualifier else name)


def qualifier_of(function: Function) -> str:
    return qualifier_in(function.arn) or LATEST


def backend_of(call: Call) -> Any:
    return call.backend(LambdaBackend)


def stored_function(call: Call, function: Function) -> Any:
    """moto's record of $LATEST, whose policy its versions share."""
    return backend_of(call).get_function(function.name)


def stored_version(call: Call, function: Function) -> Any:
    """For an alias, that of the version which it points to."""
    return backend_of(call).get_function(function.name, qualifier_of(function))


def every_version(call: Call) -> list[Any]:
    """moto's records of all the region's functions, each $LATEST followed by its published versions."""
    functions = backend_of(call)._lambdas._functions.values()
    return [record for each in functions for record in (each["latest"], *each["versions"])]


def stored_aliases(call: Call, function: Function) -> dict[str, Any]:
    return dict(backend_of(call)._lambdas._aliases.get(stored_function(call, function).function_arn, {}))


def to_change(call: Call) -> Any:
    """moto's record of $LATEST, if that is what the call names, and at the revision that it expects."""
    function = qualified_function(call)
    if qualifier_of(function) != LATEST:
        raise invalid(f"Only {LATEST} can be changed or published, and not a version or an alias.")
    latest = stored_function(call, function)
    require_revision(call, latest.revision_id)
    return latest
