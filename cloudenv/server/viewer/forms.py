"""What the action form offers: botocore's operations and their fields, `internal`, and the shorthands."""

import html
import json
import re
from typing import Any

from cloudenv import actions
from cloudenv.aws import catalog, payloads
from cloudenv.aws.errors import AwsError
from cloudenv.aws.json_calls import LONGEST_WAIT
from cloudenv.engine import supported
from cloudenv.errors import CloudEnvError
from cloudenv.fleet.account.shorthand import SHORTHANDS
from cloudenv.models import CloudAction, Json
from cloudenv.walkthrough import leaves

SERVICES = (*catalog.SERVICES, "shorthand", "internal")
_HELP_CHARACTERS = 240
_TEMPLATE_DEPTH = 5
_JSON_TEXT = re.compile(
    r"(Resource|Redrive|RedriveAllow|Filter|Delivery)?Policy|\w*Policy(Document|Text)|EventPattern|definition",
    re.IGNORECASE,
)
_BLANKS = {"boolean": False, "integer": 0, "long": 0, "float": 0, "double": 0}


def operations(service: str) -> list[str]:
    if service == "internal":
        return [actions.SUBMIT, actions.SKIP, actions.WAIT]
    if service == "shorthand":
        return list(SHORTHANDS)
    return sorted(name for name in catalog.operation_names(service) if supported(service, name))


def fields(service: str, operation: str) -> list[Json]:
    if service == "internal":
        seconds = {"name": "seconds", "type": "integer", "required": True, "help": "Up to 30 days."}
        return [seconds | {"least": 1, "most": LONGEST_WAIT}] * (operation == actions.WAIT)
    if service == "shorthand":
        names = ["target_id", "new_type"] if operation.startswith("resize") else ["target_id"]
        described = CloudAction.model_fields
        return [
            {"name": name, "type": "string", "required": True, "help": described[name].description}
            for name in names
        ]
    shape = catalog.documented(catalog.find_operation(service, operation)).input_shape
    return [
        {
            "name": name,
            "type": member.type_name,
            "required": name in shape.required_members,
            "help": _first_sentence(member.documentation),
            "choices": getattr(member, "enum", []),
            "template": _template(member, _TEMPLATE_DEPTH),
        }
        for name, member in (shape.members.items() if shape else ())
    ]


def check(action: Json) -> None:
    """Refuses a call that is plainly mistyped, before it costs a step. It does not look at the account."""
    service, operation, payload = action.get("service"), action.get("operation"), action.get("payload", {})
    if not (service in catalog.SERVICES and isinstance(operation, str) and isinstance(payload, dict)):
        return
    try:
        payloads.arguments(catalog.find_operation(service, operation), payload)
    except AwsError as error:
        if error.code == "ParamValidationError":
            raise CloudEnvError(error.message) from None
    for name, text in (*leaves(payload), (payload.get("AttributeName"), payload.get("AttributeValue"))):
        if text and isinstance(text, str) and _JSON_TEXT.fullmatch(str(name)):
            try:
                json.loads(text)
            except (ValueError, RecursionError) as error:
                raise CloudEnvError(f"{name} is not JSON: {error}") from None


def _first_sentence(documentation: str) -> str:
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", documentation)).split())
    return re.split(r"(?<=\.) ", text)[0][:_HELP_CHARACTERS]


def _template(shape: Any, depth: int) -> Any:
    """A blank value of the shape. Shapes can hold themselves, hence the depth."""
    if shape.type_name == "structure":
        return {name: _template(member, depth - 1) for name, member in shape.members.items() if depth}
    if shape.type_name == "list":
        return [_template(shape.member, depth - 1)] if depth else []
    if shape.type_name == "map":
        return {"key": _template(shape.value, depth - 1)} if depth else {}
    return _BLANKS.get(shape.type_name, "")
