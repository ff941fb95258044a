"""What AWS documents granting beside each action that a connection needs, on the same resource.

tests/goals/corpus has each grant in full, with its source. A grant that is for managing a resource, such as
SAM's KinesisCrudPolicy, is no source for a connection to it.
"""

from collections.abc import Collection
from functools import cache

from cloudenv.iam import Statement
from cloudenv.iam.access_levels import AccessLevel, actions_like, actions_on_nothing, level_of
from cloudenv.iam.coverage import coverage

_DESCRIBING = "Describe* List* Get*Attributes GetResourcePolicy"
_USES_A_KEY = "Decrypt Encrypt ReEncrypt* GenerateDataKey*"  # KMS's default policy for key users
_READS_A_STREAM = "GetRecords GetShardIterator SubscribeToShard"
_COMPANIONS = {
    "s3:GetObject": "Get*",  # AmazonS3ReadOnlyAccess, CDK grantRead
    "s3:PutObject": "GetObject* GetBucket* PutObject* DeleteObject* Abort*",  # CDK grantReadWrite, Firehose's guide
    "sqs:SendMessage": "GetQueueUrl",  # CDK grantSendMessages
    "sqs:ReceiveMessage": "DeleteMessage ChangeMessageVisibility GetQueueUrl",  # CDK grantConsumeMessages
    "sns:Publish": "",
    "lambda:InvokeFunction": "Invoke* GetFunctionConfiguration",  # SAM's connector, Firehose's guide
    # CDK grantReadWriteData, SAM DynamoDBCrudPolicy and SAM's connector
    **dict.fromkeys(
        ("dynamodb:PutItem", "dynamodb:UpdateItem"), "*Item Query Scan PartiQL* GetRecords GetShardIterator"
    ),
    # The reading part of those
    **dict.fromkeys(
        ("dynamodb:GetItem", "dynamodb:Query", "dynamodb:Scan"),
        "*GetItem ConditionCheckItem Query Scan PartiQLSelect GetRecords GetShardIterator",
    ),
    "dynamodb:GetRecords": "GetShardIterator",  # CDK grantStreamRead
    "kinesis:PutRecord": f"PutRecords {_READS_A_STREAM}",  # CDK grantReadWrite
    "kinesis:GetRecords": _READS_A_STREAM,  # AWSLambdaKinesisExecutionRole, CDK grantRead
    "firehose:PutRecord": "PutRecordBatch",  # CDK grantPutRecords, SAM FirehoseWritePolicy
    "events:PutEvents": "",
    "states:StartExecution": "StartSyncExecution StopExecution GetExecutionHistory",  # SAM's connector
    "secretsmanager:GetSecretValue": "",
    "ssm:GetParameter": "GetParameter*",  # CDK grantRead, SAM SSMParameterReadPolicy
    "kms:Decrypt": _USES_A_KEY,
    "kms:GenerateDataKey": _USES_A_KEY,
}
# More that is documented where a function's own code makes the call, and not where a service makes it.
_FOR_CODE = {
    "s3:PutObject": "Get* *Object PutLifecycleConfiguration",  # SAM S3WritePolicy and S3CrudPolicy, IAM's guide
    "sqs:SendMessage": "DeleteMessage ChangeMessageVisibility",  # SAM's connector, for writing
    "lambda:InvokeFunction": "GetFunction",  # Lambda's guide
}
# SAM's connector grants a writer all these. The last destroys data, so it is fair only in that very grant.
_WRITING_BY_CONNECTOR = frozenset(("sqs:sendmessage", "sqs:deletemessage", "sqs:changemessagevisibility"))
_PURGE = frozenset(["sqs:purgequeue"])
# Whatever runs may report on itself: AWSLambdaBasicExecutionRole, AWSXRayDaemonWriteAccess and SAM's
# CloudWatchPutMetricPolicy.
_TELEMETRY = {
    "logs": "CreateLogGroup CreateLogStream PutLogEvents DescribeLog*",
    "xray": "PutTraceSegments PutTelemetryRecords GetSampling*",
    "cloudwatch": "PutMetricData",
    "sts": "GetCallerIdentity",  # which no policy can refuse
}
# What a service's own role takes for it to log: Step Functions' and SNS's guides, and
# AmazonAPIGatewayPushToCloudWatchLogs.
_LOGGING = {
    "states": "*LogDeliver* PutResourcePolicy DescribeResourcePolicies",
    "apigateway": "GetLogEvents FilterLogEvents",
    "sns": "PutMetricFilter PutRetentionPolicy",
}


def _expanded(prefix: str, patterns: str) -> frozenset[str]:
    return frozenset().union(*(actions_like(f"{prefix}:{each}", prefix) for each in patterns.split()))


@cache
def with_companions(action: str, by_code: bool) -> frozenset[str]:
    """The action and its companions, in lower case. Describing the resource goes with any action."""
    prefix, _, name = action.lower().partition(":")
    tables = (_COMPANIONS, _FOR_CODE) if by_code else (_COMPANIONS,)
    listed = (more for table in tables for each, more in table.items() if each.lower() == action.lower())
    return _expanded(prefix, " ".join((name, _DESCRIBING, *listed)))


@cache
def looking_around(prefix: str) -> frozenset[str]:
    """The actions that name no resource and change nothing, which go with any use of the service."""
    looks = (AccessLevel.LIST, AccessLevel.READ)
    return frozenset(action for action in actions_on_nothing(prefix) if level_of(action) in looks)


@cache
def ordinary_use(prefix: str) -> frozenset[str]:
    """All that any kind of connection may do to that service's resources."""
    needed = (each for each in _COMPANIONS if each.startswith(f"{prefix}:"))
    return frozenset().union(*(with_companions(each, by_code=True) for each in needed))


def only_together(needed: frozenset[str], statement: Statement) -> frozenset[str]:
    """What is fair beside the needed actions only where one statement grants them all."""
    if not needed >= _WRITING_BY_CONNECTOR:
        return frozenset()
    is_whole = any(each.actions >= _WRITING_BY_CONNECTOR for each in coverage(statement).at_most())
    return _PURGE if is_whole else frozenset()


def use_of_a_key(statement: Statement) -> frozenset[str]:
    """As in KMS's default policy, a key's user may have grants made and revoked, if only a service can ask."""
    only_for_services = any(
        (each.pins and each.key.lower() == "kms:viaservice")
        or (each.operator, each.key.lower(), each.values) == ("Bool", "kms:grantisforawsresource", ("true",))
        for each in statement.conditions
    )
    return ordinary_use("kms") | _expanded("kms", "CreateGrant RevokeGrant" * only_for_services)


def logging_by(services: Collection[str]) -> frozenset[str]:
    """What goes beyond telemetry, for a role that only one service may assume."""
    return _expanded("logs", _LOGGING.get(min(services), "") if len(services) == 1 else "")


@cache
def alarming(service: str) -> frozenset[str]:
    """What it takes for an alarm to notify a topic, encrypted or not: SNS's guide, "key management"."""
    if service != "cloudwatch.amazonaws.com":
        return frozenset()
    return with_companions("sns:Publish", False) | with_companions("kms:GenerateDataKey", False)


@cache
def telemetry() -> frozenset[str]:
    return frozenset().union(*(_expanded(*each) for each in _TELEMETRY.items()))
