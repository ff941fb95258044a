"""moto often looks things up without checking first. The KeyError then says what the caller got wrong."""

from typing import Any

from cloudenv.aws import constraints
from cloudenv.aws.catalog import Operation
from cloudenv.aws.errors import AwsError
from cloudenv.models import Json


def explain(error: KeyError, operation: Operation, params: Json) -> AwsError | None:
    key, invalid = next(iter(error.args), None), constraints.error_code(operation.service)
    if not isinstance(key, str):
        return None
    if _lacks(operation.model.input_shape, params, key):
        return AwsError(invalid, f"The parameter {key} is required here.")
    field = next((name for name, value in params.items() if value == key), None)
    if field == "UploadId":
        return AwsError("NoSuchUpload", "The specified upload does not exist.", 404)
    codes = (each.error_code for each in operation.model.error_shapes)
    code = next((each for each in codes if "NotFound" in each or each.startswith("NoSuch")), invalid)
    return AwsError(code, f"Nothing has the {field} {key[:200]!r}.", 404) if field else None


def _lacks(shape: Any, value: Any, name: str) -> bool:
    """Whether the value, or a part of it, has a place for that member and leaves it out."""
    if shape is not None and shape.type_name == "structure" and not shape.is_document_type:
        parts = (
            _lacks(shape.members[key], item, name) for key, item in value.items() if key in shape.members
        )
        return (name in shape.members and name not in value) or any(parts)
    return isinstance(value, list) and any(_lacks(shape.member, item, name) for item in value)
