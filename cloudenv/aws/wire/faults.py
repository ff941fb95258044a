"""What an error's code implies on the wire: an HTTP status, and the exception that an SDK raises."""

import re
from functools import cache
from typing import Any

from cloudenv.aws import catalog

# For the many codes that the models do not list.
_STATUSES = {
    304: "NotModified",
    403: "AccessDenied|AuthorizationError|UnauthorizedOperation|InvalidClientTokenId|InvalidAccessKeyId|"
    "MissingAuthenticationToken|InvalidObjectState|.*PurgeQueueInProgress",
    404: "NoSuch[A-Z].*|.*ConfigurationNotFoundError|OwnershipControlsNotFoundError",
    405: "MethodNotAllowed",
    409: "BucketAlready.*|BucketNotEmpty|ConditionalRequestConflict|InvalidBucketState|RestoreAlreadyInProgress",
    412: "PreconditionFailed|DryRunOperation",
    413: "RequestEntityTooLarge",
    416: "InvalidRange|InvalidPartNumber",
}
_SQS_EXCEPTIONS = {"NonExistentQueue": "QueueDoesNotExist", "QueueAlreadyExists": "QueueNameExists"}
# SQS leaves these to the framework that it is built on, which has its own names for them.
_SQS_COMMON = {
    "AccessDenied": "AccessDeniedException",
    "InvalidParameterValue": "InvalidParameterValueException",
    "MissingParameter": "MissingRequiredParameterException",
}


def describe(service: str, code: str) -> tuple[int, str]:
    """The status is never one that invites a retry: in an episode, trying again changes nothing."""
    shape = shape_of(service, code)
    status = shape.metadata.get("error", {}).get("httpStatusCode") if shape else None
    if re.fullmatch("[34][0-9][0-9]", code):  # the answer to a HEAD has no code but its status
        status = int(code)
    status = status or next((each for each, codes in _STATUSES.items() if re.fullmatch(codes, code)), 400)
    exception = _sqs_exception(code) if service == "sqs" else shape.name if shape else code
    return 400 if status >= 500 or status in (408, 429) else status, exception


def _sqs_exception(code: str) -> str:
    if code in _SQS_COMMON:
        return f"com.amazon.coral.service#{_SQS_COMMON[code]}"
    name = code.removeprefix("AWS.SimpleQueueService.")
    return f"com.amazonaws.sqs#{_SQS_EXCEPTIONS.get(name, name)}"


def shape_of(service: str, code: str) -> Any:
    return _shapes(service).get(code) if service in catalog.SERVICES else None


def keeps_query_codes(service: str) -> bool:
    """Whether the service has left the query protocol, and still gives that protocol's codes."""
    return service in catalog.SERVICES and "awsQueryCompatible" in catalog.service_model(service).metadata


@cache
def _shapes(service: str) -> dict[str, Any]:
    return {shape.error_code: shape for shape in catalog.service_model(service).error_shapes}
