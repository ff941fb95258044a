"""Reads the OpenAPI and Swagger documents from which API Gateway makes an API of either kind."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from moto.apigateway.utils import deserialize_body
from yaml import YAMLError

from cloudenv.aws import payloads, references
from cloudenv.aws.account import Call
from cloudenv.aws.catalog import find_operation
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without_none
from cloudenv.models import Json

OWN = "x-amazon-apigateway-"
_VERBS = {each: each.upper() for each in ("get", "put", "post", "patch", "delete", "head", "options")}
_VERBS[f"{OWN}any-method"] = "ANY"


def invalid(cause: str) -> AwsError:
    return AwsError("BadRequestException", f"Failed to parse the uploaded OpenAPI document: {cause}.")


@contextmanager
def reading(body: str | bytes) -> Iterator[Json]:
    """Any part of a document may be of the wrong type, which shows only when it is used."""
    try:
        text = body.decode() if isinstance(body, bytes) else body
        # Through JSON, since YAML has dates and numeric keys.
        document = json.loads(json.dumps(deserialize_body(text), default=str))
        if not str(document.get("openapi") or document.get("swagger")).startswith(("2", "3")):
            raise invalid("it must be Swagger 2 or OpenAPI 3")
        if not isinstance(document.get("paths"), dict):
            raise invalid("'paths' is a required property")
        _require_own_references(document)
        yield document
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError, YAMLError):
        raise invalid("a part of it is missing or malformed") from None
    except AwsError as error:
        raise invalid(error.message) if error.code == "ParamValidationError" else error from None


def _require_own_references(node: Any) -> None:
    if isinstance(node, dict):
        reference = node.get("$ref")
        if isinstance(reference, str) and not reference.startswith("#/"):
            raise invalid(f"the reference {reference[:100]!r} must start with '#/'")
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        _require_own_references(child)


def resolved(document: Json, node: Any) -> Any:
    """Follows one reference, if the node is one."""
    charge(20)
    if "$ref" not in node:
        return node
    found = document
    for step in node["$ref"].split("/")[1:]:
        found = found[step.replace("~1", "/").replace("~0", "~")]
    return found


def operations(document: Json, path: str) -> Iterator[tuple[str, Json]]:
    """Each has its path's parameters and the document's security, unless it gives its own."""
    item = resolved(document, document["paths"][path])
    for name, operation in item.items():
        if verb := _VERBS.get(name.lower()):
            parameters = [*item.get("parameters", ()), *operation.get("parameters", ())]
            inherited = {"security": document.get("security", ())}
            yield (
                verb,
                inherited | operation | {"parameters": [resolved(document, each) for each in parameters]},
            )


def security_schemes(document: Json) -> Json:
    return document.get("securityDefinitions") or document.get("components", {}).get("securitySchemes") or {}


def given(**params: Any) -> Json:
    return without_none(params)


def _require_leave_to_pass_roles(call: Call, params: Json) -> None:
    for name, role in params.items():
        if role and name.lower().endswith(("credentials", "credentialsarn")):
            keys = {"iam:PassedToService": "apigateway.amazonaws.com"}
            references.require_allowed(
                call.account, call.caller, role, call.region, "iam:PassRole", keys=keys
            )


def as_if_made(call: Call, operation: str, params: Json) -> Json:
    """Checks a call, pays for it and shows it to the score, without making it. Returns its arguments.

    A large document stands for thousands of calls, so the importer does their work directly.
    """
    _require_leave_to_pass_roles(call, params)
    characters = len(str(params := without_none(params)))
    charge(characters // 10, stored=2 * characters)
    found = find_operation(call.operation.service, operation)
    arguments = payloads.arguments(found, params)
    if call.account.calls_made is not None:
        call.account.calls_made.append(call._replace(operation=found, params=arguments))
    return arguments


def make(call: Call, operation: str, params: Json) -> Json:
    """One of the calls that a document stands for. Its author must be allowed to pass any role in it."""
    _require_leave_to_pass_roles(call, params)
    return call.account.call(
        call.operation.service,
        operation,
        without_none(params),
        region=call.region,
        caller=call.caller,
        authorized=True,
    )
