"""What a Task state asks for, and how its history tells of it."""

from typing import Any, NamedTuple

from cloudenv.aws.fields import picked
from cloudenv.aws.services.stepfunctions.language import integrations
from cloudenv.aws.services.stepfunctions.language.definitions import (
    function_in,
    is_activity,
    is_function,
    is_invoke,
)
from cloudenv.aws.services.stepfunctions.language.scope import StateScope
from cloudenv.aws.services.stepfunctions.language.values import RUNTIME, Failure, parsed, unsupported, written
from cloudenv.models import Json

_SHAPING = frozenset(("InputPath", "Parameters", "Arguments"))


class TaskCall(NamedTuple):
    function: str
    payload: str
    options: Json  # Invoke's other parameters
    timeout: int | None

    @property
    def is_async(self) -> bool:
        return self.options.get("InvocationType") == "Event"


def family_of(resource: str) -> tuple[str, Json]:
    """How the names of its events begin, and what each of them says."""
    if is_function(resource):
        return "LambdaFunction", {}
    if is_activity(resource):
        return "Activity", {}
    integrations.integration_at(resource)
    kind, _, action = resource.partition(":::")[2].rpartition(":")
    return "Task", {"resourceType": kind, "resource": action}


def input_of(scope: StateScope) -> tuple[Any, str]:
    """As a value and as text. An input that no field shapes is handed on as it was written."""
    arguments = scope.arguments()
    return arguments, scope.raw if _SHAPING.isdisjoint(scope.state) else written(arguments)


def invocation_of(scope: StateScope, arguments: Any, text: str) -> TaskCall | None:
    """None unless the Task is on a function."""
    resource, timeout = scope.state["Resource"], scope.whole_number("TimeoutSeconds")
    if is_function(resource):
        return TaskCall(resource, text, {}, timeout)
    if not is_invoke(resource):
        return None
    if (function := function_in(resource, arguments)) is None:
        raise Failure(RUNTIME, "The parameters must have a FunctionName.")
    if (kind := arguments.get("InvocationType", "RequestResponse")) not in ("RequestResponse", "Event"):
        raise unsupported(f"The InvocationType {kind}")
    payload = arguments["Payload"] if "Payload" in arguments else scope.input()
    options = picked(arguments, ("InvocationType", "LogType"))
    return TaskCall(function, "{}" if payload is None else written(payload), options, timeout)


def result_of(resource: str, response: Json, request_id: str) -> Any:
    """`response` is Lambda's."""
    text = response["Payload"].decode()
    payload: Any = parsed(text) if text else ""
    if "FunctionError" in response:
        raise Failure(payload["errorType"], text)
    if is_function(resource):
        return payload
    return {
        **picked(response, ("ExecutedVersion", "LogResult", "StatusCode")),
        "Payload": payload,
        **integrations.metadata(text, request_id, response["StatusCode"]),
    }
