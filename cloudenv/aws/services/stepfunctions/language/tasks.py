"""What a Task state asks for, and how its history tells of it."""

from typing import Any, NamedTuple

from cloudenv.aws.services.stepfunctions.language.definitions import (
    CALLBACK,
    INVOKE,
    function_in,
    is_activity,
    is_function,
)
from cloudenv.aws.services.stepfunctions.language.scope import StateScope
from cloudenv.aws.services.stepfunctions.language.values import (
    RUNTIME,
    TOO_LARGE,
    Failure,
    fits,
    parsed,
    unsupported,
    written,
)
from cloudenv.models import Json

_SHAPING = frozenset(("InputPath", "Parameters", "Arguments"))


class TaskCall(NamedTuple):
    function: str
    payload: str
    is_async: bool = False


def family_of(resource: str) -> tuple[str, Json]:
    """How the names of its events begin, and what each of them says."""
    if is_function(resource):
        return "LambdaFunction", {}
    if is_activity(resource):
        return "Activity", {}
    if resource.removesuffix(CALLBACK) == INVOKE:
        return "Task", {"resourceType": "lambda", "resource": resource.rpartition(":")[2]}
    raise unsupported(f"The integration {resource}")


def input_of(scope: StateScope) -> tuple[Any, str]:
    """As a value and as text. An input that no field shapes is handed on as it was written."""
    arguments = scope.arguments()
    return arguments, scope.raw if _SHAPING.isdisjoint(scope.state) else written(arguments)


def request_of(scope: StateScope) -> tuple[str, TaskCall | None]:
    """The task's input, and the call that it makes unless it is an activity."""
    state, resource = scope.state, scope.state["Resource"]
    if "Credentials" in state:
        raise unsupported("A Task's Credentials")
    arguments, text = input_of(scope)
    if not fits(text):
        raise Failure(TOO_LARGE, "The task's input is larger than 256 KB.")
    if is_activity(resource):
        return text, None
    if (function := function_in(resource, arguments)) is None:
        raise Failure(RUNTIME, "The parameters must have a FunctionName.")
    if is_function(resource):
        return text, TaskCall(function, text)
    if (kind := arguments.get("InvocationType", "RequestResponse")) not in ("RequestResponse", "Event"):
        raise unsupported(f"The InvocationType {kind}")
    payload = arguments["Payload"] if "Payload" in arguments else scope.input()
    return text, TaskCall(function, "{}" if payload is None else written(payload), kind == "Event")


def result_of(resource: str, response: Json, request_id: str) -> Any:
    """`response` is Lambda's."""
    text = response["Payload"].decode()
    payload: Any = parsed(text) if text else ""
    if "FunctionError" in response:
        raise Failure(payload["errorType"], text)
    if is_function(resource):
        return payload
    headers = {
        "Content-Length": str(len(text)),
        "Content-Type": "application/json",
        "x-amzn-RequestId": request_id,
    }
    http = {
        "AllHttpHeaders": {name: [each] for name, each in headers.items()},
        "HttpHeaders": headers,
        "HttpStatusCode": response["StatusCode"],
    }
    return {
        **{name: response[name] for name in ("ExecutedVersion", "StatusCode") if name in response},
        "Payload": payload,
        "SdkHttpMetadata": http,
        "SdkResponseMetadata": {"RequestId": request_id},
    }
