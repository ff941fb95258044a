"""The constraints in botocore's models that AWS enforces and botocore's client does not."""

import re
from functools import cache
from typing import Any, NamedTuple

from cloudenv.aws.catalog import Operation
from cloudenv.aws.errors import AwsError
from cloudenv.models import Json

_CODES = {
    **dict.fromkeys(("apigateway", "apigatewayv2", "sesv2"), "BadRequestException"),
    **dict.fromkeys(("cloudwatch", "ec2", "elasticache", "rds", "ses", "sqs"), "InvalidParameterValue"),
    **dict.fromkeys(
        ("cognito-idp", "ecr", "ecs", "logs", "resourcegroupstaggingapi"),
        "InvalidParameterException",
    ),
    **dict.fromkeys(("autoscaling", "elbv2", "iam", "sts"), "ValidationError"),
    "athena": "InvalidRequestException",
    "glue": "InvalidInputException",
    "route53": "InvalidInput",
    "s3": "InvalidArgument",
    "sns": "InvalidParameter",
}
# Enums that AWS adds to faster than botocore does, or for which the service has an error of its own.
_OPEN_ENUMS = re.compile(
    r".*(InstanceType|Region|LocationConstraint|Runtime|AttributeName|ResourceType|BucketCannedACL)"
    "|Event|Select|StorageClass|FleetExcessCapacityTerminationPolicy"
)
_UNENFORCED_PATTERNS = ("MetricNamespace",)
_ANY_LETTER_CASE = ("apigateway", "ec2", "elasticache", "rds", "s3")
# The models' patterns are Java's. A repeated class means the same in Python, and matches in linear time.
_REPEATED_CLASS = re.compile(r"\^?\[(\\[^pPx]|[^\[\]\\])+\]([+*]|\{\d+,\d+\})\$?")
_MAX_CHOICES_SHOWN = 30
# The shapes whose values an error leaves out, besides those that the model calls sensitive.
_NOT_SHOWN = {"iam": ".*", "ses": ".*", "logs": "LogGroupIdentifier"}
_S3_CHECKS_ITSELF = re.compile(
    "BucketAccelerateStatus|FilterRuleName|Object(CannedACL|Ownership)|Permission|Protocol|Type"
    "|BucketLogsPermission|TransitionDefaultMinimumObjectSize"
)
_ARN = re.compile(r"arn:[^:]+:[^:]+:[^:]*:[^:]*:.+")  # IAM and STS ask this of each, before they authorise


class _Limits(NamedTuple):
    most: float | None
    choices: tuple[str, ...]
    pattern: re.Pattern[str] | None


def error_code(service: str) -> str:
    return _CODES.get(service, "ValidationException")


def violation(path: str, rule: str, shown: str = "") -> str:
    """As the framework that most of AWS's services share words it."""
    where = " ".join(filter(None, ("Value", shown, f"at {path[:200]!r}")))
    return f"1 validation error detected: {where} failed to satisfy constraint: Member must {rule}"


def lower_camel(name: str) -> str:
    return name[:1].lower() + name[1:]


def require_range(name: str, value: Any, low: int, high: int, code: str) -> None:
    """For a range that only AWS's documentation gives. The value may be absent, or a number as text."""
    if value is not None and not (re.fullmatch(r"-?[0-9]{1,18}", str(value)) and low <= int(value) <= high):
        message = f"Invalid value {str(value)[:100]!r} for {name}: it must be from {low} to {high}."
        raise AwsError(code, message)


def require_pattern(name: str, value: str | None, pattern: str, code: str) -> None:
    """For a pattern that the model lacks, or has in a form that `enforce` leaves alone."""
    if value is not None and not re.fullmatch(pattern, value, re.ASCII):
        raise AwsError(code, f"Invalid value {value[:100]!r} for {name}: it must match {pattern}")


def enforce(operation: Operation, params: Json) -> None:
    """The parameters must already have the right types."""
    _check(operation, operation.model.input_shape, params, "")


def _check(operation: Operation, shape: Any, value: Any, path: str) -> None:
    kind = shape.type_name
    if kind == "structure":
        for name, item in () if shape.is_document_type else value.items():
            _check(operation, shape.members[name], item, f"{path}.{lower_camel(name)}")
        return
    if broken := _broken(operation.service, shape, value):
        raise _refusal(operation, shape, value, path, broken)
    # A plain entry goes by the name of its list or map.
    if kind == "list":
        is_named = shape.member.type_name == "structure"
        for number, item in enumerate(value, 1):
            _check(operation, shape.member, item, f"{path}.{number}.member" if is_named else path)
    elif kind == "map":
        is_named = shape.value.type_name == "structure"
        for key, item in value.items():
            _check(operation, shape.key, key, path)
            _check(operation, shape.value, item, f"{path}.{key}.member" if is_named else path)


def _refusal(operation: Operation, shape: Any, value: Any, path: str, rule: str) -> AwsError:
    service, code, about = operation.service, error_code(operation.service), {}
    if service == "cloudwatch" and "Alarm" in operation.name:
        code = "ValidationError"
    elif service == "s3" and "." in path[1:]:
        code = "MalformedXML"
    elif service == "s3" and "location" in shape.serialization:  # a header, or in the query
        about = {"ArgumentName": shape.serialization["name"], "ArgumentValue": value}
        code = "InvalidRequest" if shape.name == "ChecksumAlgorithm" else code
    is_hidden = (
        shape.type_name in ("list", "map", "blob")
        or shape.metadata.get("sensitive")
        or re.fullmatch(_NOT_SHOWN.get(service, ""), shape.name)
    )
    return AwsError(code, violation(path[1:], rule, "" if is_hidden else repr(str(value)[:100])), **about)


def _broken(service: str, shape: Any, value: Any) -> str | None:
    most, choices, pattern = limits_of(shape)
    if service == "route53" and shape.name in ("ResourceId", "ChangeId"):
        value = value.rpartition("/")[2]  # boto3 takes "/hostedzone/ID" too, and sends only the id
    if most is not None:
        if isinstance(value, int | float):
            return f"have value less than or equal to {most}" if value > most else None
        if len(value) > most:
            return f"have length less than or equal to {most}"
    if choices and value not in choices:
        if service in _ANY_LETTER_CASE and value.lower() in map(str.lower, choices):
            return None
        if service == "s3" and _S3_CHECKS_ITSELF.fullmatch(shape.name):
            return None
        if "AllocationStrategy" in shape.name and re.sub("([A-Z])", r"-\1", value).lower() in choices:
            return None  # EC2 takes lowestPrice for lowest-price
        more = ", ..." * (len(choices) > _MAX_CHOICES_SHOWN)
        return f"satisfy enum value set: [{', '.join(choices[:_MAX_CHOICES_SHOWN])}{more}]"
    if pattern and value and not pattern.fullmatch(value):
        return f"satisfy regular expression pattern: {pattern.pattern}"
    return None


@cache
def limits_of(shape: Any) -> _Limits:
    metadata = shape.metadata
    choices = () if _OPEN_ENUMS.fullmatch(shape.name) else tuple(metadata.get("enum", ()))
    pattern = "" if shape.name in _UNENFORCED_PATTERNS else metadata.get("pattern", "")
    portable = _REPEATED_CLASS.fullmatch(pattern) and not re.search(r"\\uD[89A-F]|--|&&|\|\||~~", pattern)
    try:
        compiled = re.compile(pattern, re.ASCII) if portable else None
    except re.error:  # Java reads [\w-.] as three alternatives, and Python as a bad range
        compiled = None
    compiled = _ARN if shape.name == "arnType" else compiled
    return _Limits(metadata.get("max"), choices, compiled)
