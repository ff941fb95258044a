"""Lambda's usual errors, and the checks that hold for all of its operations."""

import re
from functools import cache
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.constraints import lower_camel, violation
from cloudenv.aws.errors import AwsError

INVALID = "InvalidParameterValueException"


def invalid(message: str) -> AwsError:
    return AwsError(INVALID, message)


def not_found(message: str = "The resource you requested does not exist.") -> AwsError:
    return AwsError("ResourceNotFoundException", message, 404)


def conflict(message: str) -> AwsError:
    return AwsError("ResourceConflictException", message, 409)


def check_parameters(call: Call) -> None:
    """Lambda enforces every pattern in its model, and nearly all of them mean the same in Python."""
    if not call.account.is_being_built:
        _match(call.operation.model.input_shape, call.params, "")


def _match(shape: Any, value: Any, path: str) -> None:
    if isinstance(value, str):
        if value and (pattern := _pattern(shape)) and not pattern.fullmatch(value):
            rule = f"satisfy regular expression pattern: {pattern.pattern}"
            raise AwsError("ValidationException", violation(path[1:], rule, repr(value[:300])))
    elif isinstance(value, list):
        for item in value:
            _match(shape.member, item, path)
    elif isinstance(value, dict) and shape.type_name == "structure":
        for name, item in value.items():
            _match(shape.members[name], item, f"{path}.{lower_camel(name)}")


@cache
def _pattern(shape: Any) -> re.Pattern[str] | None:
    try:
        return re.compile(shape.metadata["pattern"], re.ASCII | re.DOTALL)
    except (KeyError, re.error):
        return None
