"""The errors that a call can end in."""

import re
from functools import partial
from typing import Any


class AwsError(Exception):
    """A refused call, as AWS would report it. `details` are its other fields, as boto3 names and types them."""

    def __init__(self, code: str, message: str, status: int = 400, **details: Any) -> None:
        super().__init__(code, message, status)
        self.code = code
        self.message = message
        self.status = status
        self.details = details

    def as_boto3_says(self, operation: str) -> str:
        return f"An error occurred ({self.code}) when calling the {operation} operation: {self.message}"

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


# The codes under which several services refuse a bad request.
invalid = partial(AwsError, "ValidationException")
validation_error = partial(AwsError, "ValidationError")
invalid_argument = partial(AwsError, "InvalidArgumentException")
invalid_parameter = partial(AwsError, "InvalidParameterException")
invalid_value = partial(AwsError, "InvalidParameterValue")
invalid_combination = partial(AwsError, "InvalidParameterCombination")


def unsupported(what: str) -> AwsError:
    return AwsError("NotImplemented", f"{what} is not supported: cloudenv does not emulate it.", 501)


def internal_failure(error: Exception) -> AwsError:
    """Objects' addresses are left out, since they differ from one process to the next."""
    detail = re.sub(r" at 0x[0-9a-f]+", "", f"{type(error).__name__}: {error}")[:300]
    return AwsError("InternalFailure", f"The emulator could not handle this call ({detail}).", 500)
