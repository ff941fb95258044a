"""Calls that AWS refuses, by kind. Each runs in a fork of the `shop` account."""

import json

import pytest

from cloudenv.aws.names import ACCOUNT_ID, START_TIME, arn, queue_url, role_arn

JOBS, FIFO = {"QueueUrl": queue_url("jobs")}, {"QueueUrl": queue_url("jobs.fifo")}
NEWS, WORK, IDLE = {"TopicArn": arn("sns", "news")}, {"FunctionName": "work"}, {"FunctionName": "idle"}
DATA, ROWS, CLICKS = {"Bucket": "data"}, {"TableName": "rows"}, {"StreamName": "clicks"}
APP, TOKEN, BARE = {"logGroupName": "app"}, {"SecretId": "token"}, {"RoleName": "bare"}
FLOW = {"stateMachineArn": arn("states", "stateMachine:flow")}
EMPTY_ZIP = b"PK\x05\x06" + bytes(18)
FUNCTION = {
    "FunctionName": "new",
    "Role": role_arn("worker"),
    "Runtime": "python3.12",
    "Handler": "a.b",
    "Code": {"ZipFile": EMPTY_ZIP},
}
FROM_JOBS = WORK | {"EventSourceArn": arn("sqs", "jobs")}
FROM_CLICKS = WORK | {"EventSourceArn": arn("kinesis", "stream/clicks"), "StartingPosition": "LATEST"}
TABLE = {
    "TableName": "new",
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}
HOSE = {
    "DeliveryStreamName": "hose",
    "CurrentDeliveryStreamVersionId": "1",
    "DestinationId": "destinationId-000000000001",
}
TO_JOBS = NEWS | {"Protocol": "sqs", "Endpoint": arn("sqs", "jobs")}
FILTER = APP | {"filterName": "f", "filterPattern": ""}
PERMISSION = WORK | {"StatementId": "s", "Action": "lambda:InvokeFunction", "Principal": "s3.amazonaws.com"}
ABSENT_KEY = arn("kms", "key/11111111-2222-3333-4444-555555555555")
VALUE, PARAMETER = "InvalidParameterValueException", "InvalidParameterException"
INVALID, NOT_FOUND = "ValidationException", "ResourceNotFoundException"
ARGUMENT, MALFORMED = "InvalidArgumentException", "MalformedPolicyDocument"


def policy(action, resource=None, padding=0, **elements):
    statement = {"Effect": "Allow", "Action": action, **({"Resource": resource} if resource else {})}
    return json.dumps(
        {"Version": "2012-10-17", "Statement": [{"Sid": "s" + "x" * padding} | statement | elements]}
    )


def queue(**attributes):
    return JOBS | {"Attributes": attributes}


def redrive(name, count=3):
    return json.dumps({"deadLetterTargetArn": arn("sqs", name), "maxReceiveCount": count})


def topic(name, value):
    return NEWS | {"AttributeName": name, "AttributeValue": value}


def bucket_policy(action="s3:GetObject", resource="arn:aws:s3:::data/*", **elements):
    return DATA | {"Policy": policy(action, resource, **elements)}


def failure(target):
    return {"DestinationConfig": {"OnFailure": {"Destination": target}}}


def hose(bucket="data", role="firehose", **more):
    return {"BucketARN": f"arn:aws:s3:::{bucket}", "RoleARN": role_arn(role), **more}


def new_hose(**changes):
    return {"DeliveryStreamName": "new", "ExtendedS3DestinationConfiguration": hose(**changes)}


def machine(definition):
    return {"name": "new", "roleArn": role_arn("states"), "definition": definition}


def states(**by_name):
    return {"StartAt": "a", "States": by_name}


def targets(*entries):
    return {
        "Rule": "route",
        "Targets": [{"Id": f"t{n}", "Arn": arn("sqs", "jobs")} | each for n, each in enumerate(entries)],
    }


def notifications(*filters, event="s3:ObjectCreated:*"):
    entries = [
        {
            "QueueArn": arn("sqs", "jobs"),
            "Events": [event],
            "Filter": {"Key": {"FilterRules": [{"Name": name, "Value": value} for name, value in each]}},
        }
        for each in filters
    ]
    return DATA | {
        "SkipDestinationValidation": True,
        "NotificationConfiguration": {"QueueConfigurations": entries},
    }


OUT_OF_RANGE = [
    ("sqs SetQueueAttributes", queue(VisibilityTimeout="43201"), "InvalidAttributeValue"),
    ("sqs SetQueueAttributes", queue(VisibilityTimeout="-1"), "InvalidAttributeValue"),
    ("sqs SetQueueAttributes", queue(VisibilityTimeout="soon"), "InvalidAttributeValue"),
    ("sqs SetQueueAttributes", queue(DelaySeconds="901"), "InvalidAttributeValue"),
    ("sqs SetQueueAttributes", queue(MessageRetentionPeriod="59"), "InvalidAttributeValue"),
    ("sqs SetQueueAttributes", queue(MaximumMessageSize="1023"), "InvalidAttributeValue"),
    ("sqs SetQueueAttributes", queue(ReceiveMessageWaitTimeSeconds="21"), "InvalidAttributeValue"),
    ("sqs SetQueueAttributes", queue(KmsDataKeyReusePeriodSeconds="59"), "InvalidAttributeValue"),
    ("sqs SetQueueAttributes", queue(SqsManagedSseEnabled="maybe"), "InvalidAttributeValue"),
    ("sqs SetQueueAttributes", queue(RedrivePolicy=redrive("dead", 0)), "InvalidParameterValue"),
    ("sqs SetQueueAttributes", queue(RedrivePolicy=redrive("dead", 1001)), "InvalidParameterValue"),
    ("sqs SetQueueAttributes", queue(RedriveAllowPolicy="{}x"), "InvalidParameterValue"),
    ("sqs SetQueueAttributes", queue(QueueArn="x"), "InvalidAttributeName"),
    ("sqs SetQueueAttributes", queue(FifoQueue="true"), "InvalidAttributeName"),
    ("sqs SetQueueAttributes", queue(ContentBasedDeduplication="true"), "InvalidAttributeName"),
    ("sqs CreateQueue", {"QueueName": "new", "Attributes": {"Colour": "red"}}, "InvalidAttributeName"),
    ("sqs CreateQueue", {"QueueName": "new.fifo"}, "InvalidParameterValue"),
    ("sqs SendMessage", JOBS | {"MessageBody": "m", "DelaySeconds": -1}, "InvalidParameterValue"),
    ("sqs SendMessage", JOBS | {"MessageBody": ""}, "MissingParameter"),
    ("sqs SendMessage", JOBS | {"MessageBody": "\x00"}, "InvalidMessageContents"),
    ("sqs SendMessage", JOBS | {"MessageBody": "é" * 600_000}, "InvalidParameterValue"),
    ("sqs SendMessage", JOBS | {"MessageBody": "m", "MessageDeduplicationId": "d"}, "InvalidParameterValue"),
    (
        "sqs SendMessage",
        JOBS
        | {
            "MessageBody": "m",
            "MessageAttributes": {f"a{n}": {"DataType": "String", "StringValue": "v"} for n in range(11)},
        },
        "InvalidParameterValue",
    ),
    ("sqs SendMessage", FIFO | {"MessageBody": "m"}, "MissingParameter"),
    ("sqs SendMessage", FIFO | {"MessageBody": "m", "MessageGroupId": "g"}, "InvalidParameterValue"),
    ("sqs ReceiveMessage", JOBS | {"VisibilityTimeout": 43201}, "InvalidParameterValue"),
    ("sqs ReceiveMessage", JOBS | {"VisibilityTimeout": -1}, "InvalidParameterValue"),
    ("sqs ReceiveMessage", JOBS | {"MaxNumberOfMessages": 11}, "InvalidParameterValue"),
    (
        "sqs DeleteMessageBatch",
        JOBS | {"Entries": [{"Id": f"i{n}", "ReceiptHandle": "r"} for n in range(11)]},
        "AWS.SimpleQueueService.TooManyEntriesInBatchRequest",
    ),
    ("sns SetTopicAttributes", topic("Arn", "x"), "InvalidParameter"),
    ("sns SetTopicAttributes", topic("FifoTopic", "true"), "InvalidParameter"),
    ("sns SetTopicAttributes", topic("DisplayName", "x" * 101), "InvalidParameter"),
    ("sns SetTopicAttributes", topic("DeliveryPolicy", "{"), "InvalidParameter"),
    ("sns SetTopicAttributes", topic("SignatureVersion", "3"), "InvalidParameter"),
    ("sns CreateTopic", {"Name": "new", "Attributes": {"Colour": "red"}}, "InvalidParameter"),
    ("sns SetTopicAttributes", topic("MaximumMessageSize", "1023"), "InvalidParameter"),
    ("sns CreateTopic", {"Name": "a b"}, "InvalidParameter"),
    ("sns Publish", NEWS | {"Message": ""}, "InvalidParameter"),
    ("sns Publish", NEWS | {"Message": "é" * 140_000}, "InvalidParameter"),
    ("sns Publish", NEWS | {"Message": "m", "Subject": "x" * 101}, "InvalidParameter"),
    ("sns Publish", NEWS | {"Message": "{}", "MessageStructure": "json"}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Protocol": "pigeon"}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Protocol": "lambda"}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Protocol": "https"}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Protocol": "email"}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Endpoint": queue_url("jobs")}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Attributes": {"FilterPolicy": "{"}}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Attributes": {"FilterPolicy": '{"a": "b"}'}}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Attributes": {"FilterPolicyScope": "Subject"}}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Attributes": {"RawMessageDelivery": "yes"}}, "InvalidParameter"),
    ("sns Subscribe", TO_JOBS | {"Attributes": {"RedrivePolicy": "{}x"}}, "InvalidParameter"),
    ("lambda CreateFunction", FUNCTION | {"Timeout": 901}, INVALID),
    ("lambda CreateFunction", FUNCTION | {"FunctionName": "a b"}, INVALID),
    ("lambda CreateFunction", FUNCTION | {"Code": {"ZipFile": "not a zip"}}, VALUE),
    ("lambda CreateFunction", {key: FUNCTION[key] for key in ("FunctionName", "Role", "Code")}, VALUE),
    ("lambda UpdateFunctionCode", WORK | {"ZipFile": "not a zip"}, VALUE),
    ("lambda UpdateFunctionConfiguration", WORK | {"Timeout": 901}, INVALID),
    ("lambda UpdateFunctionConfiguration", WORK | {"MemorySize": 10241}, INVALID),
    ("lambda UpdateFunctionConfiguration", WORK | {"EphemeralStorage": {"Size": 10241}}, INVALID),
    ("lambda UpdateFunctionConfiguration", WORK | {"Runtime": "cobol"}, VALUE),
    ("lambda UpdateFunctionConfiguration", WORK | {"TracingConfig": {"Mode": "On"}}, INVALID),
    ("lambda UpdateFunctionConfiguration", WORK | {"Environment": {"Variables": {"AWS_REGION": "x"}}}, VALUE),
    ("lambda UpdateFunctionConfiguration", WORK | {"Environment": {"Variables": {"AB": "x" * 5000}}}, VALUE),
    ("lambda UpdateFunctionConfiguration", WORK | {"Environment": {"Variables": {"a-b": "x"}}}, INVALID),
    ("lambda PutFunctionEventInvokeConfig", WORK | {"MaximumRetryAttempts": 3}, INVALID),
    ("lambda PutFunctionConcurrency", WORK | {"ReservedConcurrentExecutions": 901}, VALUE),
    ("lambda AddPermission", PERMISSION | {"Action": "s3:GetObject"}, INVALID),
    ("lambda AddPermission", PERMISSION | {"Principal": "s3"}, VALUE),
    ("lambda CreateEventSourceMapping", FROM_JOBS | {"BatchSize": 11}, VALUE),
    ("lambda CreateEventSourceMapping", FROM_JOBS | {"StartingPosition": "LATEST"}, VALUE),
    ("lambda CreateEventSourceMapping", FROM_JOBS | {"MaximumRetryAttempts": 1}, VALUE),
    (
        "lambda CreateEventSourceMapping",
        FROM_JOBS | {"FilterCriteria": {"Filters": [{"Pattern": "{"}]}},
        VALUE,
    ),
    (
        "lambda CreateEventSourceMapping",
        FROM_JOBS | {"EventSourceArn": arn("sqs", "jobs.fifo"), "BatchSize": 11},
        VALUE,
    ),
    ("lambda CreateEventSourceMapping", WORK | {"EventSourceArn": arn("kinesis", "stream/clicks")}, VALUE),
    ("lambda CreateEventSourceMapping", FROM_CLICKS | {"ParallelizationFactor": 11}, INVALID),
    ("lambda Invoke", WORK | {"InvocationType": "Later"}, INVALID),
    ("iam CreateRole", {"RoleName": "a b", "AssumeRolePolicyDocument": "{}"}, "ValidationError"),
    ("iam CreateUser", {"UserName": "x" * 65}, "ValidationError"),
    ("iam CreateUser", {"UserName": "ann", "Path": "no-slashes"}, "ValidationError"),
    ("iam UpdateRole", BARE | {"MaxSessionDuration": 43201}, "ValidationError"),
    ("sts GetSessionToken", {"DurationSeconds": 129_601}, "ValidationError"),
    ("kms ScheduleKeyDeletion", {"KeyId": "${on}", "PendingWindowInDays": 6}, INVALID),
    ("kms ScheduleKeyDeletion", {"KeyId": "${on}", "PendingWindowInDays": 31}, INVALID),
    ("kms Encrypt", {"KeyId": "alias/on", "Plaintext": "x" * 4097}, INVALID),
    ("dynamodb CreateTable", TABLE | {"TableName": "a b c"}, INVALID),
    ("dynamodb CreateTable", TABLE | {"BillingMode": "FREE"}, INVALID),
    ("dynamodb CreateTable", TABLE | {"StreamSpecification": {"StreamEnabled": True}}, INVALID),
    ("dynamodb UpdateTable", ROWS | {"StreamSpecification": {"StreamEnabled": True}}, INVALID),
    ("dynamodb UpdateTable", ROWS | {"StreamSpecification": {"StreamEnabled": False}}, INVALID),
    ("dynamodb UpdateTable", ROWS | {"BillingMode": "PROVISIONED"}, INVALID),
    (
        "dynamodb UpdateTable",
        ROWS | {"ProvisionedThroughput": {"ReadCapacityUnits": 1, "WriteCapacityUnits": 1}},
        INVALID,
    ),
    ("dynamodb UpdateTable", ROWS, INVALID),
    ("dynamodb PutItem", ROWS | {"Item": {"id": {"S": "a"}, "big": {"S": "x" * 410_000}}}, INVALID),
    (
        "dynamodb BatchWriteItem",
        {"RequestItems": {"rows": [{"PutRequest": {"Item": {"id": {"S": str(n)}}}} for n in range(26)]}},
        INVALID,
    ),
    ("kinesis IncreaseStreamRetentionPeriod", CLICKS | {"RetentionPeriodHours": 8761}, ARGUMENT),
    ("kinesis DecreaseStreamRetentionPeriod", CLICKS | {"RetentionPeriodHours": 23}, ARGUMENT),
    (
        "kinesis UpdateShardCount",
        CLICKS | {"TargetShardCount": 3, "ScalingType": "UNIFORM_SCALING"},
        ARGUMENT,
    ),
    ("kinesis PutRecord", CLICKS | {"Data": "x", "PartitionKey": "k" * 257}, INVALID),
    ("kinesis PutRecord", CLICKS | {"Data": "x" * 1_100_000, "PartitionKey": "k"}, INVALID),
    ("events PutRule", {"Name": "new", "ScheduleExpression": "rate(0 minutes)"}, INVALID),
    ("events PutRule", {"Name": "new", "ScheduleExpression": "rate(1 minutes)"}, INVALID),
    ("events PutRule", {"Name": "new", "ScheduleExpression": "cron(0 12 * * *)"}, INVALID),
    ("events PutRule", {"Name": "new", "ScheduleExpression": "rate(1 day)", "State": "OFF"}, INVALID),
    ("events PutRule", {"Name": "new", "EventPattern": "[]"}, "InvalidEventPatternException"),
    ("events PutRule", {"Name": "new", "EventPattern": "{}"}, "InvalidEventPatternException"),
    (
        "events PutRule",
        {"Name": "new", "EventPattern": '{"a": [{"starts": "b"}]}'},
        "InvalidEventPatternException",
    ),
    ("events PutTargets", targets(*[{}] * 6), "LimitExceededException"),
    ("events PutTargets", targets({"Input": "{"}), INVALID),
    ("events PutTargets", targets({"Input": "{}", "InputPath": "$.detail"}), INVALID),
    ("events PutTargets", targets({"RetryPolicy": {"MaximumRetryAttempts": 186}}), INVALID),
    ("firehose CreateDeliveryStream", new_hose(BufferingHints={"SizeInMBs": 129}), INVALID),
    ("firehose PutRecord", {"DeliveryStreamName": "hose", "Record": {"Data": "x" * 1_024_001}}, INVALID),
    ("stepfunctions CreateStateMachine", machine("{"), "InvalidDefinition"),
    ("stepfunctions CreateStateMachine", machine(states(b={"Type": "Succeed"})), "InvalidDefinition"),
    ("stepfunctions CreateStateMachine", machine(states(a={"Type": "Pass"})), "InvalidDefinition"),
    (
        "stepfunctions CreateStateMachine",
        machine(states(a={"Type": "Task", "End": True})),
        "InvalidDefinition",
    ),
    (
        "stepfunctions UpdateStateMachine",
        FLOW | {"definition": states(a={"Type": "Pass", "Next": "b"})},
        "InvalidDefinition",
    ),
    (
        "stepfunctions UpdateStateMachine",
        FLOW | {"definition": states(a={"Type": "Nap"})},
        "InvalidDefinition",
    ),
    ("stepfunctions UpdateStateMachine", FLOW | {"roleArn": "states"}, "InvalidArn"),
    ("stepfunctions UpdateStateMachine", FLOW, "MissingRequiredParameter"),
    ("stepfunctions StartExecution", FLOW | {"input": "{"}, "InvalidExecutionInput"),
    ("secretsmanager DeleteSecret", TOKEN | {"RecoveryWindowInDays": 6}, PARAMETER),
    ("secretsmanager CreateSecret", {"Name": "a b"}, INVALID),
    ("secretsmanager PutSecretValue", TOKEN | {"SecretString": "a", "SecretBinary": "b"}, PARAMETER),
    ("ssm PutParameter", {"Name": "new", "Type": "String", "Value": "x" * 4097}, INVALID),
    ("ssm PutParameter", {"Name": "/app/mode", "Value": "x" * 4097, "Overwrite": True}, INVALID),
    (
        "ssm PutParameter",
        {"Name": "new", "Type": "String", "Value": "x", "AllowedPattern": "^[0-9]+$"},
        "ParameterPatternMismatchException",
    ),
    ("ssm PutParameter", {"Name": "a b", "Type": "String", "Value": "x"}, INVALID),
    ("ssm PutParameter", {"Name": "new", "Type": "String", "Value": "x", "KeyId": "alias/on"}, INVALID),
    ("logs PutRetentionPolicy", APP | {"retentionInDays": 2}, PARAMETER),
    ("logs CreateLogGroup", {"logGroupName": "a b"}, PARAMETER),
    ("logs CreateLogStream", APP | {"logStreamName": "a:b"}, PARAMETER),
    (
        "logs PutLogEvents",
        APP
        | {
            "logStreamName": "main",
            "logEvents": [{"timestamp": int(START_TIME * 1000) - n, "message": "m"} for n in range(2)],
        },
        PARAMETER,
    ),
    ("s3 CreateBucket", {"Bucket": "Upper_Case"}, "InvalidBucketName"),
    ("s3 CreateBucket", {"Bucket": "192.168.5.4"}, "InvalidBucketName"),
    ("s3 PutObject", DATA | {"Key": "k" * 1025}, "KeyTooLongError"),
    ("s3 PutObject", DATA | {"Key": "k", "ServerSideEncryption": "rot13"}, "InvalidArgument"),
    ("s3 PutObject", DATA | {"Key": "k", "StorageClass": "COLD"}, "InvalidStorageClass"),
    ("s3 PutObject", DATA | {"Key": "k", "SSEKMSKeyId": "alias/on"}, "InvalidArgument"),
    ("s3 PutBucketVersioning", DATA | {"VersioningConfiguration": {"Status": "Disabled"}}, "MalformedXML"),
    (
        "s3 PutBucketLifecycleConfiguration",
        DATA
        | {
            "LifecycleConfiguration": {
                "Rules": [{"Status": "Enabled", "Filter": {}, "Expiration": {"Days": 0}}]
            }
        },
        "InvalidArgument",
    ),
    (
        "s3 PutBucketLifecycleConfiguration",
        DATA
        | {
            "LifecycleConfiguration": {
                "Rules": [
                    {
                        "Status": "Enabled",
                        "Filter": {},
                        "Transitions": [{"Days": 1, "StorageClass": "STANDARD_IA"}],
                    }
                ]
            }
        },
        "InvalidArgument",
    ),
    (
        "s3 PutBucketEncryption",
        DATA
        | {
            "ServerSideEncryptionConfiguration": {
                "Rules": [
                    {
                        "ApplyServerSideEncryptionByDefault": {
                            "SSEAlgorithm": "AES256",
                            "KMSMasterKeyID": "alias/on",
                        }
                    }
                ]
            }
        },
        "InvalidArgument",
    ),
    (
        "s3 PutBucketNotificationConfiguration",
        notifications([("prefix", "a")], event="s3:Nothing"),
        "InvalidArgument",
    ),
    (
        "s3 PutBucketNotificationConfiguration",
        notifications([("prefix", "a"), ("prefix", "b")]),
        "InvalidArgument",
    ),
    (
        "apigateway CreateRestApi",
        {"name": "api", "minimumCompressionSize": 10_485_761},
        "BadRequestException",
    ),
    ("apigateway CreateRestApi", {"name": "api", "apiKeySource": "COOKIE"}, "BadRequestException"),
    ("cognito-idp ListUserPools", {"MaxResults": 61}, PARAMETER),
    (
        "ec2 CreateVolume",
        {"AvailabilityZone": "us-east-1a", "Size": 8, "VolumeType": "gp9"},
        "InvalidParameterValue",
    ),
]
BAD_DESTINATIONS = [
    ("sqs SetQueueAttributes", queue(RedrivePolicy=redrive("absent")), "InvalidParameterValue"),
    ("sqs SetQueueAttributes", queue(RedrivePolicy=redrive("jobs.fifo")), "InvalidParameterValue"),
    (
        "sqs CreateQueue",
        {"QueueName": "new", "Attributes": {"RedrivePolicy": redrive("absent")}},
        "InvalidParameterValue",
    ),
    ("sns Subscribe", TO_JOBS | {"Endpoint": arn("sqs", "jobs.fifo")}, "InvalidParameter"),
    ("lambda CreateFunction", FUNCTION | {"DeadLetterConfig": {"TargetArn": arn("sqs", "absent")}}, VALUE),
    ("lambda CreateFunction", FUNCTION | {"KMSKeyArn": ABSENT_KEY}, VALUE),
    (
        "lambda UpdateFunctionConfiguration",
        IDLE | {"DeadLetterConfig": {"TargetArn": arn("sqs", "dead")}},
        VALUE,
    ),
    (
        "lambda UpdateFunctionConfiguration",
        WORK | {"DeadLetterConfig": {"TargetArn": arn("sqs", "jobs.fifo")}},
        VALUE,
    ),
    (
        "lambda UpdateFunctionConfiguration",
        WORK | {"DeadLetterConfig": {"TargetArn": "arn:aws:s3:::data"}},
        VALUE,
    ),
    ("lambda UpdateFunctionConfiguration", WORK | {"Role": role_arn("firehose")}, VALUE),
    ("lambda UpdateFunctionConfiguration", WORK | {"Role": role_arn("absent")}, VALUE),
    ("lambda PutFunctionEventInvokeConfig", WORK | failure(arn("sqs", "absent")), VALUE),
    ("lambda PutFunctionEventInvokeConfig", IDLE | failure(arn("sns", "news")), VALUE),
    ("lambda CreateEventSourceMapping", FROM_CLICKS | failure(arn("sqs", "absent")), VALUE),
    ("lambda CreateEventSourceMapping", FROM_CLICKS | IDLE, VALUE),
    ("lambda CreateEventSourceMapping", FROM_JOBS | {"EventSourceArn": arn("sqs", "absent")}, VALUE),
    ("lambda CreateEventSourceMapping", FROM_JOBS | {"EventSourceArn": arn("sns", "news")}, VALUE),
    ("firehose CreateDeliveryStream", new_hose(bucket="absent"), ARGUMENT),
    ("firehose CreateDeliveryStream", new_hose(role="worker"), ARGUMENT),
    (
        "firehose CreateDeliveryStream",
        new_hose()
        | {
            "DeliveryStreamType": "KinesisStreamAsSource",
            "KinesisStreamSourceConfiguration": {
                "KinesisStreamARN": arn("kinesis", "stream/absent"),
                "RoleARN": role_arn("firehose"),
            },
        },
        ARGUMENT,
    ),
    ("firehose UpdateDestination", HOSE | {"ExtendedS3DestinationUpdate": hose(role="absent")}, ARGUMENT),
    ("firehose UpdateDestination", HOSE | {"ExtendedS3DestinationUpdate": hose(bucket="absent")}, ARGUMENT),
    (
        "firehose StartDeliveryStreamEncryption",
        {
            "DeliveryStreamName": "hose",
            "DeliveryStreamEncryptionConfigurationInput": {
                "KeyType": "CUSTOMER_MANAGED_CMK",
                "KeyARN": ABSENT_KEY,
            },
        },
        "InvalidKMSResourceException",
    ),
    ("logs PutSubscriptionFilter", FILTER | {"destinationArn": arn("lambda", "function:work")}, PARAMETER),
    ("logs PutSubscriptionFilter", FILTER | {"destinationArn": arn("kinesis", "stream/clicks")}, PARAMETER),
    (
        "logs PutSubscriptionFilter",
        FILTER | {"destinationArn": arn("kinesis", "stream/clicks"), "roleArn": role_arn("worker")},
        PARAMETER,
    ),
    ("logs PutSubscriptionFilter", FILTER | {"destinationArn": "nowhere"}, PARAMETER),
    ("logs AssociateKmsKey", APP | {"kmsKeyId": ABSENT_KEY}, PARAMETER),
    ("logs CreateLogGroup", {"logGroupName": "new", "kmsKeyId": ABSENT_KEY}, PARAMETER),
    ("events PutTargets", targets({"Arn": arn("kinesis", "stream/clicks")}), INVALID),
    ("events PutTargets", targets({"DeadLetterConfig": {"Arn": arn("sns", "news")}}), INVALID),
    (
        "events PutRule",
        {"Name": "new", "ScheduleExpression": "rate(1 day)", "RoleArn": role_arn("worker")},
        INVALID,
    ),
    (
        "kinesis StartStreamEncryption",
        CLICKS | {"EncryptionType": "KMS", "KeyId": ABSENT_KEY},
        "KMSNotFoundException",
    ),
    (
        "kinesis StartStreamEncryption",
        CLICKS | {"EncryptionType": "KMS", "KeyId": "alias/off"},
        "KMSDisabledException",
    ),
    (
        "dynamodb CreateTable",
        TABLE | {"SSESpecification": {"Enabled": True, "KMSMasterKeyId": ABSENT_KEY}},
        INVALID,
    ),
    (
        "dynamodb UpdateTable",
        ROWS | {"SSESpecification": {"Enabled": True, "KMSMasterKeyId": "alias/off"}},
        INVALID,
    ),
    (
        "secretsmanager CreateSecret",
        {"Name": "new", "SecretString": "s", "KmsKeyId": "alias/off"},
        "EncryptionFailure",
    ),
    ("secretsmanager UpdateSecret", TOKEN | {"KmsKeyId": ABSENT_KEY}, "EncryptionFailure"),
    (
        "ssm PutParameter",
        {"Name": "new", "Type": "SecureString", "Value": "x", "KeyId": "alias/off"},
        "InvalidKeyId",
    ),
    (
        "s3 PutObject",
        DATA | {"Key": "k", "ServerSideEncryption": "aws:kms", "SSEKMSKeyId": "alias/off"},
        "KMS.DisabledException",
    ),
    (
        "s3 PutObject",
        DATA | {"Key": "k", "ServerSideEncryption": "aws:kms", "SSEKMSKeyId": ABSENT_KEY},
        "KMS.NotFoundException",
    ),
    (
        "s3 PutBucketLogging",
        DATA | {"BucketLoggingStatus": {"LoggingEnabled": {"TargetBucket": "absent", "TargetPrefix": ""}}},
        "InvalidTargetBucketForLogging",
    ),
    ("kms GenerateDataKey", {"KeyId": "alias/off", "KeySpec": "AES_256"}, "DisabledException"),
    ("kms Encrypt", {"KeyId": "alias/off", "Plaintext": "x"}, "DisabledException"),
    ("kms EnableKeyRotation", {"KeyId": "${off}"}, "DisabledException"),
    ("kms CancelKeyDeletion", {"KeyId": "${on}"}, "KMSInvalidStateException"),
]
BAD_POLICIES = [
    ("s3 PutBucketPolicy", bucket_policy(), "MalformedPolicy"),
    ("s3 PutBucketPolicy", bucket_policy(resource="arn:aws:s3:::other/*", Principal="*"), "MalformedPolicy"),
    ("s3 PutBucketPolicy", bucket_policy(resource="*", Principal="*"), "MalformedPolicy"),
    ("s3 PutBucketPolicy", bucket_policy(resource=None, Principal="*"), "MalformedPolicy"),
    ("s3 PutBucketPolicy", bucket_policy(resource="arn:aws:s3:::data", Principal="*"), "MalformedPolicy"),
    ("s3 PutBucketPolicy", bucket_policy("s3:ListBucket", Principal="*"), "MalformedPolicy"),
    ("s3 PutBucketPolicy", bucket_policy("sqs:SendMessage", Principal="*"), "MalformedPolicy"),
    ("s3 PutBucketPolicy", bucket_policy(Principal={"AWS": role_arn("absent")}), "MalformedPolicy"),
    ("s3 PutBucketPolicy", bucket_policy(Principal={"AWS": "worker"}), "MalformedPolicy"),
    ("s3 PutBucketPolicy", bucket_policy(Principal="*", padding=21_000), "MalformedPolicy"),
    ("sqs SetQueueAttributes", queue(Policy=policy("sqs:*", "*")), "InvalidAttributeValue"),
    (
        "sqs SetQueueAttributes",
        queue(Policy=policy("sqs:*", "*", 9000, Principal="*")),
        "InvalidAttributeValue",
    ),
    ("sns SetTopicAttributes", topic("Policy", policy("sns:Publish", "*")), "InvalidParameter"),
    (
        "sns SetTopicAttributes",
        topic("Policy", policy("sqs:SendMessage", "*", Principal="*")),
        "InvalidParameter",
    ),
    ("kms PutKeyPolicy", {"KeyId": "${on}", "Policy": policy("kms:*", "*")}, f"{MALFORMED}Exception"),
    (
        "kms PutKeyPolicy",
        {"KeyId": "${on}", "Policy": policy("kms:Decrypt", "*", Principal="*")},
        f"{MALFORMED}Exception",
    ),
    ("kms CreateKey", {"Policy": policy("kms:Decrypt", "*", Principal="*")}, f"{MALFORMED}Exception"),
    (
        "secretsmanager PutResourcePolicy",
        TOKEN | {"ResourcePolicy": policy("*", "*")},
        f"{MALFORMED}Exception",
    ),
    (
        "secretsmanager PutResourcePolicy",
        TOKEN | {"ResourcePolicy": policy("*", "*", Principal="*"), "BlockPublicPolicy": True},
        "PublicPolicyException",
    ),
    (
        "dynamodb PutResourcePolicy",
        {"ResourceArn": arn("dynamodb", "table/rows"), "Policy": policy("*", "*")},
        INVALID,
    ),
    ("events PutPermission", {"Policy": policy("events:PutEvents", "*")}, INVALID),
    (
        "iam PutRolePolicy",
        BARE | {"PolicyName": "p", "PolicyDocument": policy("s3:*", "*", Principal="*")},
        MALFORMED,
    ),
    ("iam PutRolePolicy", BARE | {"PolicyName": "p", "PolicyDocument": policy("s3:*")}, MALFORMED),
    (
        "iam PutRolePolicy",
        BARE | {"PolicyName": "p", "PolicyDocument": policy("s3:*", "*", 10_240)},
        "LimitExceeded",
    ),
    ("iam CreatePolicy", {"PolicyName": "p", "PolicyDocument": policy("s3:*", "*", 6144)}, "LimitExceeded"),
    ("iam CreateRole", {"RoleName": "new", "AssumeRolePolicyDocument": policy("sts:AssumeRole")}, MALFORMED),
    (
        "iam CreateRole",
        {
            "RoleName": "new",
            "AssumeRolePolicyDocument": policy("sts:AssumeRole", "*", Principal={"AWS": ACCOUNT_ID}),
        },
        MALFORMED,
    ),
    (
        "iam CreateRole",
        {
            "RoleName": "new",
            "AssumeRolePolicyDocument": policy("s3:GetObject", Principal={"AWS": ACCOUNT_ID}),
        },
        MALFORMED,
    ),
    (
        "iam UpdateAssumeRolePolicy",
        BARE | {"PolicyDocument": policy("sts:AssumeRole", Principal={"Service": "lambda"})},
        MALFORMED,
    ),
]
MISSING = [
    ("apigateway DeleteUsagePlan", {"usagePlanId": "absent"}, "NotFoundException"),
    ("s3 CompleteMultipartUpload", DATA | {"Key": "k", "UploadId": "absent"}, "NoSuchUpload"),
    ("secretsmanager TagResource", TOKEN | {"Tags": [{"Value": "but no key"}]}, INVALID),
    (
        "kinesis RegisterStreamConsumer",
        {"StreamARN": arn("kinesis", "stream/absent"), "ConsumerName": "c"},
        NOT_FOUND,
    ),
    (
        "sqs SendMessage",
        {"QueueUrl": queue_url("absent"), "MessageBody": "m"},
        "AWS.SimpleQueueService.NonExistentQueue",
    ),
    (
        "sqs PurgeQueue",
        {"QueueUrl": queue_url("jobs").replace(ACCOUNT_ID, "9" * 12)},
        "AWS.SimpleQueueService.NonExistentQueue",
    ),
    ("sqs DeleteMessage", JOBS | {"ReceiptHandle": "made-up"}, "ReceiptHandleIsInvalid"),
    ("sns Publish", {"TopicArn": arn("sns", "absent"), "Message": "m"}, "NotFound"),
    ("sns Subscribe", TO_JOBS | {"TopicArn": arn("sns", "absent")}, "NotFound"),
    ("sns ListSubscriptionsByTopic", {"TopicArn": arn("sns", "absent")}, "NotFound"),
    ("sns GetSubscriptionAttributes", {"SubscriptionArn": arn("sns", "news:absent")}, "NotFound"),
    *(
        (f"lambda {name}", {"FunctionName": "absent"} | more, NOT_FOUND)
        for name, more in {
            "GetFunction": {},
            "DeleteFunction": {},
            "GetPolicy": {},
            "UpdateFunctionConfiguration": {"Timeout": 5},
            "UpdateFunctionCode": {"ZipFile": EMPTY_ZIP},
            "PublishVersion": {},
            "ListAliases": {},
            "ListVersionsByFunction": {},
            "GetFunctionConcurrency": {},
            "DeleteFunctionConcurrency": {},
            "PutFunctionConcurrency": {"ReservedConcurrentExecutions": 1},
            "PutFunctionEventInvokeConfig": {"MaximumRetryAttempts": 1},
            "RemovePermission": {"StatementId": "s"},
            "CreateAlias": {"Name": "a", "FunctionVersion": "1"},
        }.items()
    ),
    ("lambda CreateAlias", WORK | {"Name": "live", "FunctionVersion": "7"}, NOT_FOUND),
    ("lambda RemovePermission", WORK | {"StatementId": "s"}, NOT_FOUND),
    *(
        (f"lambda {verb}EventSourceMapping", {"UUID": "1" * 36}, NOT_FOUND)
        for verb in ("Get", "Update", "Delete")
    ),
    ("iam DeleteRolePolicy", BARE | {"PolicyName": "absent"}, "NoSuchEntity"),
    ("iam AttachRolePolicy", BARE | {"PolicyArn": "arn:aws:iam::aws:policy/Absent"}, "NoSuchEntity"),
    ("iam ListAttachedRolePolicies", {"RoleName": "absent"}, "NoSuchEntity"),
    ("kms CreateAlias", {"AliasName": "alias/new", "TargetKeyId": ABSENT_KEY}, "NotFoundException"),
    ("kms UpdateAlias", {"AliasName": "alias/absent", "TargetKeyId": "${on}"}, "NotFoundException"),
    ("dynamodb UpdateTable", {"TableName": "absent", "DeletionProtectionEnabled": True}, NOT_FOUND),
    ("dynamodb DescribeTimeToLive", {"TableName": "absent"}, NOT_FOUND),
    ("kinesis PutRecord", {"StreamName": "absent", "Data": "x", "PartitionKey": "k"}, NOT_FOUND),
    ("kinesis GetRecords", {"ShardIterator": "made-up"}, ARGUMENT),
    ("events PutTargets", targets({}) | {"Rule": "absent"}, NOT_FOUND),
    ("events DisableRule", {"Name": "absent"}, NOT_FOUND),
    ("events ListTargetsByRule", {"Rule": "absent"}, NOT_FOUND),
    ("events PutRule", {"Name": "new", "EventPattern": '{"a": [1]}', "EventBusName": "absent"}, NOT_FOUND),
    ("firehose PutRecord", {"DeliveryStreamName": "absent", "Record": {"Data": "x"}}, NOT_FOUND),
    (
        "stepfunctions StartExecution",
        {"stateMachineArn": arn("states", "stateMachine:absent")},
        "StateMachineDoesNotExist",
    ),
    ("secretsmanager PutSecretValue", {"SecretId": "absent", "SecretString": "s"}, NOT_FOUND),
    ("ssm GetParameterHistory", {"Name": "absent"}, "ParameterNotFound"),
    ("ssm DeleteParameter", {"Name": "absent"}, "ParameterNotFound"),
    ("logs FilterLogEvents", {"logGroupName": "absent"}, NOT_FOUND),
    (
        "logs PutMetricFilter",
        FILTER
        | {
            "logGroupName": "absent",
            "metricTransformations": [{"metricName": "m", "metricNamespace": "n", "metricValue": "1"}],
        },
        NOT_FOUND,
    ),
    ("s3 PutBucketPolicy", bucket_policy(Principal="*") | {"Bucket": "absent"}, "NoSuchBucket"),
    ("s3 PutBucketNotificationConfiguration", notifications() | {"Bucket": "absent"}, "NoSuchBucket"),
    ("apigateway GetResources", {"restApiId": "absent"}, "NotFoundException"),
    ("apigateway DeleteRestApi", {"restApiId": "absent"}, "NotFoundException"),
]
DUPLICATES = [
    ("sqs CreateQueue", {"QueueName": "jobs", "Attributes": {"DelaySeconds": "5"}}, "QueueAlreadyExists"),
    ("sns CreateTopic", {"Name": "news", "Attributes": {"DisplayName": "other"}}, "InvalidParameter"),
    ("lambda CreateFunction", FUNCTION | WORK, "ResourceConflictException"),
    (
        "iam CreateRole",
        {
            "RoleName": "BARE",
            "AssumeRolePolicyDocument": policy("sts:AssumeRole", Principal={"AWS": ACCOUNT_ID}),
        },
        "EntityAlreadyExists",
    ),
    ("kms CreateAlias", {"AliasName": "alias/off", "TargetKeyId": "${on}"}, "AlreadyExistsException"),
    ("dynamodb CreateTable", TABLE | ROWS, "ResourceInUseException"),
    ("kinesis CreateStream", CLICKS | {"ShardCount": 1}, "ResourceInUseException"),
    ("events CreateEventBus", {"Name": "default"}, "ResourceAlreadyExistsException"),
    ("events PutTargets", targets({"Id": "a"}, {"Id": "a"}), INVALID),
    ("firehose CreateDeliveryStream", new_hose() | {"DeliveryStreamName": "hose"}, "ResourceInUseException"),
    (
        "stepfunctions CreateStateMachine",
        machine(states(a={"Type": "Fail"})) | {"name": "flow"},
        "StateMachineAlreadyExists",
    ),
    ("secretsmanager CreateSecret", {"Name": "token"}, "ResourceExistsException"),
    ("ssm PutParameter", {"Name": "/app/mode", "Type": "String", "Value": "b"}, "ParameterAlreadyExists"),
    ("logs CreateLogGroup", APP, "ResourceAlreadyExistsException"),
    (
        "s3 PutBucketNotificationConfiguration",
        notifications([("prefix", "a")], [("prefix", "ab")]),
        "InvalidArgument",
    ),
    ("s3 PutBucketTagging", DATA | {"Tagging": {"TagSet": [{"Key": "a", "Value": "1"}] * 2}}, "InvalidTag"),
]
REFUSED = [*OUT_OF_RANGE, *BAD_DESTINATIONS, *BAD_POLICIES, *MISSING, *DUPLICATES]


@pytest.mark.parametrize(("call", "payload", "code"), REFUSED, ids=[each[0] for each in REFUSED])
def test_refused(shop, call, payload, code):
    ids = {f"${{{key.name}}}": key.arn for key in shop.account.inventory.of_kind("kms")}
    payload = {
        name: ids.get(value, value) if isinstance(value, str) else value for name, value in payload.items()
    }
    assert shop.error(call, **payload) == code
