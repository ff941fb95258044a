"""The services and operations on offer, from botocore's models."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import cache, lru_cache, partial
from typing import Any

from botocore.loaders import Loader
from botocore.model import ServiceModel

from cloudenv.aws.errors import AwsError
from cloudenv.aws.model_files import made_frugal
from cloudenv.errors import suggestion

SERVICES = (
    "acm", "apigateway", "apigatewayv2", "athena", "autoscaling", "ce", "cloudtrail", "cloudwatch",
    "cognito-identity", "cognito-idp", "dynamodb", "ec2", "ecr", "ecs", "elasticache", "elbv2", "events", "firehose",
    "glue", "iam", "kinesis", "kms", "lambda", "logs", "pricing", "rds", "resourcegroupstaggingapi", "route53",
    "s3", "s3control", "scheduler", "secretsmanager", "ses", "sesv2", "sns", "sqs", "ssm", "stepfunctions", "sts",
    "wafv2",
)  # fmt: skip


class Effect(Enum):
    READ = "read"
    DATA = "data"  # moves data or test events, and leaves the configuration alone
    CHANGE = "change"


_READS = re.compile(
    r"(Batch|Admin)?(Get|CheckLayer|List|Describe|Head|Query|Scan|Search|Select|Simulate|Filter|Lookup)(?![a-z])"
)
_DATA_OPERATIONS = {
    "apigateway": "TestInvokeMethod TestInvokeAuthorizer",
    "athena": "StartQueryExecution StopQueryExecution",
    "cloudwatch": "PutMetricData SetAlarmState",
    "dynamodb": "PutItem UpdateItem DeleteItem BatchWriteItem TransactWriteItems TransactGetItems "
    "ExecuteStatement BatchExecuteStatement ExecuteTransaction",
    "ec2": "RebootInstances",
    "events": "PutEvents TestEventPattern",
    "firehose": "PutRecord PutRecordBatch",
    "iam": "GenerateCredentialReport",
    "kinesis": "PutRecord PutRecords",
    "kms": "Encrypt Decrypt ReEncrypt Sign Verify GenerateMac VerifyMac GenerateRandom GenerateDataKey "
    "GenerateDataKeyWithoutPlaintext GenerateDataKeyPair GenerateDataKeyPairWithoutPlaintext "
    "DeriveSharedSecret",
    "lambda": "Invoke InvokeAsync",
    "logs": "CreateLogStream PutLogEvents StartQuery StopQuery TestMetricFilter",
    "s3": "PutObject CopyObject DeleteObject DeleteObjects CreateMultipartUpload UploadPart UploadPartCopy "
    "CompleteMultipartUpload AbortMultipartUpload",
    "secretsmanager": "GetRandomPassword ValidateResourcePolicy",
    "ses": "SendEmail SendRawEmail SendTemplatedEmail",
    "sesv2": "SendEmail",
    "sns": "Publish PublishBatch",
    "sqs": "SendMessage SendMessageBatch ReceiveMessage DeleteMessage DeleteMessageBatch "
    "ChangeMessageVisibility ChangeMessageVisibilityBatch StartMessageMoveTask CancelMessageMoveTask",
    "stepfunctions": "StartExecution StartSyncExecution StopExecution ValidateStateMachineDefinition "
    "GetActivityTask SendTaskFailure SendTaskHeartbeat SendTaskSuccess",
    "sts": "AssumeRole AssumeRoleWithSAML AssumeRoleWithWebIdentity GetSessionToken GetFederationToken",
}
# The writes that deliveries and recurring calls make, and that may be refused thousands of times in a wait. Their hooks
# must change nothing before they refuse, other than to count a throttle, since a transaction does not undo them.
_CHECK_FIRST = {
    "cloudwatch": "PutMetricData",
    "dynamodb": "PutItem UpdateItem DeleteItem",
    "events": "PutEvents",
    "firehose": "PutRecord",
    "kinesis": "PutRecord",
    "lambda": "Invoke",
    "logs": "PutLogEvents",
    "s3": "PutObject",
    "sns": "Publish",
    "sqs": "SendMessage",
    "stepfunctions": "StartExecution",
}

# Only botocore's own models: the user's ~/.aws folder is never looked at.
_new_loader = partial(Loader, [Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)
_loader = made_frugal(_new_loader())
# One object for each operation, by its exact name. Other spellings are not kept: an agent can invent any number.
_known: dict[tuple[str, str], "Operation"] = {}


@dataclass(frozen=True, eq=False)
class Operation:
    service: str
    name: str
    effect: Effect
    model: Any  # botocore's OperationModel
    checks_first: bool = False  # so a refusal leaves nothing to undo


@cache
def service_model(service: str) -> Any:
    return ServiceModel(_loader.load_service_model(service, "service-2"), service)


def documented(operation: Operation) -> Any:
    """Its model, with the documentation that `operation.model` leaves out."""
    return _documented_model(operation.service).operation_model(operation.name)


@lru_cache(maxsize=8)
def _documented_model(service: str) -> Any:
    return ServiceModel(_new_loader().load_service_model(service, "service-2"), service)


@cache
def regions(partition: str = "aws") -> tuple[str, ...]:
    partitions = _loader.load_data("endpoints")["partitions"]
    return tuple(next(each["regions"] for each in partitions if each["partition"] == partition))


@cache
def region_name(region: str) -> str:
    """Such as "US East (N. Virginia)"."""
    partitions = _loader.load_data("endpoints")["partitions"]
    return str(
        next(each["regions"][region]["description"] for each in partitions if region in each["regions"])
    )


def operation_names(service: str) -> list[str]:
    return list(_spellings(find_service(service)).values())


def changing_operations(service: str) -> list[str]:
    return [name for name in operation_names(service) if effect_of(service, name) is Effect.CHANGE]


def find_service(service: str) -> str:
    name = service.strip().lower()
    if name not in SERVICES:
        hint = suggestion(name, [*SERVICES, "internal"]) or f" Services: {', '.join(SERVICES)}."
        raise AwsError("UnknownService", f"Unknown service {service[:100]!r}.{hint}")
    return name


def find_operation(service: str, operation: str) -> Operation:
    """Takes `PutBucketPolicy`, `put_bucket_policy` or `put-bucket-policy`."""
    if known := _known.get((service, operation)):
        return known
    service = find_service(service)
    spellings = _spellings(service)
    name = spellings.get(squash(operation))
    if name is None:
        hint = suggestion(squash(operation), spellings.values())
        raise AwsError("UnknownOperation", f"{service} has no operation {operation[:100]!r}.{hint}")
    effect = effect_of(service, name)
    checks_first = effect is Effect.READ or name in _CHECK_FIRST.get(service, "").split()
    found = Operation(service, name, effect, service_model(service).operation_model(name), checks_first)
    return _known.setdefault((service, name), found)


def moto_package(service: str) -> str:
    return "awslambda" if service == "lambda" else service.replace("-", "")


def squash(name: str) -> str:
    """What the spellings of a name have in common."""
    return name.strip().replace("_", "").replace("-", "").lower()


def effect_of(service: str, name: str) -> Effect:
    if name in _DATA_OPERATIONS.get(service, "").split():
        return Effect.DATA
    return Effect.READ if _READS.match(name) else Effect.CHANGE


@cache
def _spellings(service: str) -> dict[str, str]:
    return {squash(name): name for name in service_model(service).operation_names}
