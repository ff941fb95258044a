"""What an operation takes, from botocore's models, in a size that suits a prompt."""

import html
import re
from collections import deque
from typing import Any

from cloudenv.aws import catalog
from cloudenv.engine import supported
from cloudenv.models import Json

# Some shapes contain themselves, and wafv2's fan out to thousands of members.
_MAX_SHAPES = 60
_MAX_CHOICES = 30
_MAX_SUMMARY = 240


def describe(service: str, operation: str) -> Json:
    """Without an operation, lists those that are emulated. Raises AwsError for an unknown name."""
    service = catalog.find_service(service)
    if not operation:
        names = catalog.operation_names(service)
        return {"service": service, "operations": [name for name in names if supported(service, name)]}
    found = catalog.find_operation(service, operation)
    model = catalog.documented(found)
    shape = model.input_shape
    nested: deque[Any] = deque()
    parameters = _members(shape, nested, explained=True) if shape else {}
    structures: Json = {}
    while nested and len(structures) < _MAX_SHAPES:
        if (each := nested.popleft()).name not in structures:
            structures[each.name] = _members(each, nested, explained=False)
    return {
        "service": service,
        "operation": found.name,
        "supported": supported(service, found.name),
        "summary": _summary(model.documentation),
        "parameters": parameters,
        "structures": structures,
    }


def _members(shape: Any, nested: deque[Any], *, explained: bool) -> Json:
    members: Json = {}
    for name, member in shape.members.items():
        members[name] = {"type": _type(member, nested)}
        if name in shape.required_members:
            members[name]["required"] = True
        if explained and member.documentation:
            members[name]["summary"] = _summary(member.documentation)
    return members


def _type(shape: Any, nested: deque[Any]) -> str:
    if shape.type_name == "list":
        return f"list of {_type(shape.member, nested)}"
    if shape.type_name == "map":
        return f"map from {_type(shape.key, nested)} to {_type(shape.value, nested)}"
    if shape.type_name == "structure":
        if shape.is_document_type:
            return "any JSON"
        nested.append(shape)
        return str(shape.name)
    choices = shape.metadata.get("enum", [])
    return f"({' | '.join(choices)})" if 0 < len(choices) <= _MAX_CHOICES else str(shape.type_name)


def _summary(documentation: str) -> str:
    """The first paragraph that is not an aside."""
    text = re.sub(r"<(note|important)>.*?</\1>", "", documentation, flags=re.DOTALL).partition("</p>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", text)).split())[:_MAX_SUMMARY]
