"""Valid calls that must take effect, and things disabled or deleted that must stop acting."""

import base64
import gzip
import json

import pytest

from cloudenv.aws.names import ACCOUNT_ID, START_TIME, arn, queue_url, role_arn

JOBS, DEAD = ({"QueueUrl": queue_url(name)} for name in ("jobs", "dead"))
NEWS, WORK, DATA = {"TopicArn": arn("sns", "news")}, {"FunctionName": "work"}, {"Bucket": "data"}
ROWS, CLICKS, TOKEN = {"TableName": "rows"}, {"StreamName": "clicks"}, {"SecretId": "token"}
OBJECTS = "arn:aws:s3:::data/*"
ON = {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": "alias/on"}
BLOCKED = {"BlockPublicAcls": True, "BlockPublicPolicy": True}


def waiting(aws, queue=JOBS):
    attributes = aws("sqs GetQueueAttributes", **queue, AttributeNames=["All"])["Attributes"]
    return int(attributes["ApproximateNumberOfMessages"])


def open_queue(aws):
    policy = aws.policy("sqs:SendMessage", arn("sqs", "jobs"), Principal="*")
    aws("sqs SetQueueAttributes", **JOBS, Attributes={"Policy": policy})


def key(aws):
    return {"KeyId": aws("kms DescribeKey", KeyId="alias/on")["KeyMetadata"]["Arn"]}


def invocations(aws, name="work"):
    group = f"/aws/lambda/{name}"
    if aws.error("logs FilterLogEvents", logGroupName=group):
        return 0
    return sum(
        each["message"].startswith("START")
        for each in aws("logs FilterLogEvents", logGroupName=group)["events"]
    )


def may_log(aws, role="worker"):
    aws("iam PutRolePolicy", RoleName=role, PolicyName="logs", PolicyDocument=aws.policy("logs:*"))


def encrypt_bucket(aws, alias):
    rule = {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": alias}}
    aws("s3 PutBucketEncryption", **DATA, ServerSideEncryptionConfiguration={"Rules": [rule]})


@pytest.mark.parametrize(
    ("call", "payload"),
    [
        (
            "sqs SetQueueAttributes",
            JOBS | {"Attributes": {"VisibilityTimeout": "43200", "RedrivePolicy": ""}},
        ),
        ("sqs CreateQueue", {"QueueName": "jobs", "Attributes": {"VisibilityTimeout": "30"}}),
        ("sns CreateTopic", {"Name": "news"}),
        ("sns CreateTopic", {"Name": "new", "Attributes": {"FifoTopic": "false"}}),
        ("sns CreateTopic", {"Name": "new.fifo", "Attributes": {"FifoTopic": "true"}}),
        ("sns Subscribe", NEWS | {"Protocol": "email", "Endpoint": "ann@example.com"}),
        (
            "lambda UpdateFunctionConfiguration",
            WORK | {"Timeout": 900, "Runtime": "python3.99", "Environment": {}},
        ),
        ("lambda PutFunctionConcurrency", WORK | {"ReservedConcurrentExecutions": 900}),
        ("lambda GetAccountSettings", {}),
        ("firehose StartDeliveryStreamEncryption", {"DeliveryStreamName": "hose"}),
        ("firehose StopDeliveryStreamEncryption", {"DeliveryStreamName": "hose"}),
        ("dynamodb UpdateItem", ROWS | {"Key": {"id": {"S": "a"}}}),
        (
            "events PutRule",
            {"Name": "new", "ScheduleExpression": "rate(15 minutes)", "RoleArn": role_arn("events")},
        ),
        ("events PutRule", {"Name": "new", "ScheduleExpression": "cron(0 12 * * ? *)"}),
        (
            "events PutRule",
            {"Name": "new", "EventPattern": {"$or": [{"a": [{"prefix": "b"}]}, {"c": [None]}]}},
        ),
        (
            "s3 CreateBucket",
            {"Bucket": "logs", "ACL": "log-delivery-write", "ObjectOwnership": "ObjectWriter"},
        ),
        ("s3 GetBucketRequestPayment", DATA),
        ("s3 GetBucketEncryption", DATA),
        ("s3 ListBucketMetricsConfigurations", DATA),
        ("ssm PutParameter", {"Name": "new", "Type": "String", "Value": "x" * 8192, "Tier": "Advanced"}),
        ("ssm PutParameter", {"Name": "new", "Type": "String", "Value": "12", "AllowedPattern": r"^\d+$"}),
        (
            "ssm PutParameter",
            {"Name": "new", "Type": "String", "Value": "a" * 99 + "!", "AllowedPattern": "(a+)+"},
        ),
        ("kinesis UpdateShardCount", CLICKS | {"TargetShardCount": 2, "ScalingType": "UNIFORM_SCALING"}),
        ("logs AssociateKmsKey", {"logGroupName": "app", "kmsKeyId": "alias/on"}),
        ("ec2 DescribeInstances", {"Filters": [{"Name": "instance-type", "Values": ["z9.large"]}]}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_edge_of_what_is_valid_is_accepted(shop, call, payload):
    assert shop.error(call, **payload) is None


@pytest.mark.parametrize(
    ("id", "call", "payload"),
    [
        (
            "s3:data",
            "s3 PutBucketCors",
            DATA
            | {"CORSConfiguration": {"CORSRules": [{"AllowedMethods": ["GET"], "AllowedOrigins": ["*"]}]}},
        ),
        (
            "s3:data",
            "s3 PutBucketWebsite",
            DATA | {"WebsiteConfiguration": {"IndexDocument": {"Suffix": "a.html"}}},
        ),
        (
            "s3:data",
            "s3 PutBucketRequestPayment",
            DATA | {"RequestPaymentConfiguration": {"Payer": "Requester"}},
        ),
        (
            "s3:data",
            "s3 PutBucketAccelerateConfiguration",
            DATA | {"AccelerateConfiguration": {"Status": "Enabled"}},
        ),
        (
            "s3:data",
            "s3 PutBucketOwnershipControls",
            DATA | {"OwnershipControls": {"Rules": [{"ObjectOwnership": "ObjectWriter"}]}},
        ),
        (
            "s3:data",
            "s3 PutBucketLifecycleConfiguration",
            DATA
            | {
                "LifecycleConfiguration": {
                    "Rules": [{"Status": "Enabled", "Filter": {}, "Expiration": {"Days": 1}}]
                }
            },
        ),
        ("s3:data", "s3 PutObject", DATA | {"Key": "k"} | ON),
        ("lambda:work", "lambda UpdateFunctionConfiguration", WORK | {"Description": "d"}),
        ("lambda:work", "lambda UpdateFunctionConfiguration", WORK | {"TracingConfig": {"Mode": "Active"}}),
        ("lambda:work", "lambda UpdateFunctionConfiguration", WORK | {"EphemeralStorage": {"Size": 1024}}),
        ("lambda:work", "lambda CreateFunctionUrlConfig", WORK | {"AuthType": "NONE"}),
        ("lambda:work", "lambda PublishVersion", WORK),
        ("lambda:work", "lambda CreateAlias", WORK | {"Name": "live", "FunctionVersion": "$LATEST"}),
        ("lambda:work", "lambda PutFunctionEventInvokeConfig", WORK | {"MaximumEventAgeInSeconds": 60}),
        ("sqs:jobs", "sqs SetQueueAttributes", JOBS | {"Attributes": {"ReceiveMessageWaitTimeSeconds": "5"}}),
        ("sqs:jobs", "sqs SetQueueAttributes", JOBS | {"Attributes": {"SqsManagedSseEnabled": "false"}}),
        (
            "sns:news",
            "sns SetTopicAttributes",
            NEWS | {"AttributeName": "DisplayName", "AttributeValue": "N"},
        ),
        (
            "sns:news",
            "sns SetTopicAttributes",
            NEWS | {"AttributeName": "SQSSuccessFeedbackSampleRate", "AttributeValue": "5"},
        ),
        (
            "dynamodb:rows",
            "dynamodb UpdateTimeToLive",
            ROWS | {"TimeToLiveSpecification": {"Enabled": True, "AttributeName": "t"}},
        ),
        (
            "dynamodb:rows",
            "dynamodb UpdateContinuousBackups",
            ROWS | {"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": True}},
        ),
        ("dynamodb:rows", "dynamodb UpdateTable", ROWS | {"TableClass": "STANDARD_INFREQUENT_ACCESS"}),
        ("secretsmanager:token", "secretsmanager UpdateSecret", TOKEN | {"Description": "d"}),
        (
            "ssm:/app/mode",
            "ssm AddTagsToResource",
            {"ResourceType": "Parameter", "ResourceId": "/app/mode", "Tags": [{"Key": "a", "Value": "b"}]},
        ),
        ("iam:bare", "iam UpdateRole", {"RoleName": "bare", "Description": "d"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_change_shows_in_the_resource(shop, id, call, payload):
    before = shop.config(id)
    shop(call, **payload)
    assert shop.config(id) != before
    assert shop.config(id) == shop.fork().account.read_everything().get(id).config


@pytest.mark.parametrize("service", ["sqs", "sns"])
@pytest.mark.parametrize("listed", [True, False])
def test_permissions_are_added_beside_statements_with_no_sid(shop, service, listed):
    statement = {"Effect": "Deny", "Principal": "*", "Action": f"{service}:AddNothing", "Resource": "*"}
    policy = json.dumps({"Statement": [statement] if listed else statement})
    if service == "sqs":
        id, target, grant = "sqs:jobs", JOBS, {"AWSAccountIds": [ACCOUNT_ID], "Actions": ["SendMessage"]}
        shop("sqs SetQueueAttributes", **JOBS, Attributes={"Policy": policy})
    else:
        id, target, grant = "sns:news", NEWS, {"AWSAccountId": [ACCOUNT_ID], "ActionName": ["Publish"]}
        shop("sns SetTopicAttributes", **NEWS, AttributeName="Policy", AttributeValue=policy)
    shop(f"{service} AddPermission", **target, **grant, Label="new")
    assert [each.get("Sid") for each in shop.config(id)["policy"]["Statement"]] == [None, "new"]
    shop(f"{service} RemovePermission", **target, Label="new")
    assert list(shop.config(id)["policy"]["Statement"]) == [statement]


def test_a_rule_keeps_its_targets_and_acts_only_while_enabled(shop):
    def sent():
        shop("events PutEvents", Entries=[{"Source": "till", "DetailType": "t", "Detail": "{}"}])
        return waiting(shop)

    open_queue(shop)
    shop("events PutTargets", Rule="route", Targets=[{"Id": "t", "Arn": arn("sqs", "jobs")}])
    shop("events PutRule", Name="route", EventPattern={"source": ["till"]})
    assert sent() == 1
    shop("events DisableRule", Name="route")
    assert sent() == 1
    assert shop.error("events DeleteRule", Name="route") == "ValidationException"
    not_an_object = shop("events PutEvents", Entries=[{"Source": "till", "DetailType": "t", "Detail": "[]"}])
    assert not_an_object["Entries"][0]["ErrorCode"] == "MalformedDetail"


def test_a_topic_made_anew_has_no_subscriptions(shop):
    open_queue(shop)
    subscription = NEWS | {"Protocol": "sqs", "Endpoint": arn("sqs", "jobs")}
    shop("sns Subscribe", **subscription)
    assert shop.error("sns Subscribe", **subscription, Attributes={"RawMessageDelivery": "false"}) is None
    assert (
        shop.error("sns Subscribe", **subscription, Attributes={"RawMessageDelivery": "true"})
        == "InvalidParameter"
    )
    shop("sns Publish", **NEWS, Message="m")
    shop("sns DeleteTopic", **NEWS)
    shop("sns CreateTopic", Name="news")
    shop("sns Publish", **NEWS, Message="m")
    assert waiting(shop) == 1


def test_a_mapping_acts_as_it_was_last_updated(shop):
    def runs_after(**change):
        shop("lambda UpdateEventSourceMapping", **mapping, **change)
        before = invocations(shop)
        shop("kinesis PutRecord", **CLICKS, PartitionKey="k", Data='{"type": "a"}')
        return invocations(shop) - before

    may_log(shop)
    source = {"EventSourceArn": arn("kinesis", "stream/clicks"), "StartingPosition": "LATEST"}
    mapping = {"UUID": shop("lambda CreateEventSourceMapping", **WORK, **source)["UUID"]}
    assert runs_after(MaximumRetryAttempts=0) == 1
    assert runs_after(FilterCriteria={"Filters": [{"Pattern": {"data": {"type": ["b"]}}}]}) == 0
    assert runs_after(FilterCriteria={}) == 1
    assert runs_after(Enabled=False) == 0
    refused = shop.error("lambda UpdateEventSourceMapping", **mapping, FunctionName="idle", Enabled=True)
    assert refused == "InvalidParameterValueException"
    shop("lambda UpdateEventSourceMapping", **mapping, Enabled=True)
    assert invocations(shop) == 3  # it catches up
    shop("lambda DeleteEventSourceMapping", **mapping)
    shop("kinesis PutRecord", **CLICKS, PartitionKey="k", Data="{}")
    assert invocations(shop) == 3


def test_destinations_that_the_role_can_reach_are_kept(shop):
    dead_letters = {"TargetArn": arn("sqs", "dead")}
    shop("lambda UpdateFunctionConfiguration", **WORK, DeadLetterConfig=dead_letters)
    shop(
        "lambda PutFunctionEventInvokeConfig",
        **WORK,
        DestinationConfig={"OnFailure": {"Destination": NEWS["TopicArn"]}},
    )
    shop("lambda UpdateFunctionEventInvokeConfig", **WORK, MaximumRetryAttempts=0)
    assert shop("lambda GetFunctionConfiguration", **WORK)["DeadLetterConfig"] == dead_letters
    config = shop.config("lambda:work")
    assert (config["on_failure"], config["retry_attempts"]) == (NEWS["TopicArn"], 0)


@pytest.mark.parametrize("view", ["ExtendedS3", "S3"])
def test_a_delivery_stream_writes_where_it_was_last_pointed(shop, view):
    shop("s3 CreateBucket", Bucket="other")
    stream = {"DeliveryStreamName": "hose"}
    shop(
        "firehose UpdateDestination",
        **stream,
        CurrentDeliveryStreamVersionId="1",
        DestinationId="destinationId-000000000001",
        **{f"{view}DestinationUpdate": {"BucketARN": "arn:aws:s3:::other"}},
    )
    shop("firehose PutRecord", **stream, Record={"Data": "x"})
    shop.account.advance(300)
    assert shop("s3 ListObjectsV2", Bucket="other")["Contents"][0]["Key"].startswith("in/")
    (shown,) = shop("firehose DescribeDeliveryStream", **stream)["DeliveryStreamDescription"]["Destinations"]
    assert shown["S3DestinationDescription"]["RoleARN"] == role_arn("firehose")
    assert shown["ExtendedS3DestinationDescription"]["BucketARN"] == "arn:aws:s3:::other"


def test_a_subscription_filter_forwards_what_matches_while_its_role_may(shop):
    def log(*messages):
        events = [{"timestamp": int(START_TIME * 1000), "message": each} for each in messages]
        shop("logs PutLogEvents", logGroupName="app", logStreamName="main", logEvents=events)

    destination = {"destinationArn": arn("kinesis", "stream/clicks"), "roleArn": role_arn("logs")}
    shop(
        "logs PutSubscriptionFilter", logGroupName="app", filterName="f", filterPattern="ERROR", **destination
    )
    log("fine", "ERROR first")
    shop("iam DeleteRolePolicy", RoleName="logs", PolicyName="own")
    log("ERROR second")
    start = {"ShardId": "shardId-000000000000", "ShardIteratorType": "TRIM_HORIZON"}
    (record,) = shop("kinesis GetRecords", **shop("kinesis GetShardIterator", **CLICKS, **start))["Records"]
    message = json.loads(gzip.decompress(base64.b64decode(record["Data"]["base64"])))
    assert [each["message"] for each in message["logEvents"]] == ["ERROR first"]


def test_a_function_subscribed_to_its_own_log_comes_to_an_end(shop):
    may_log(shop)
    shop("lambda Invoke", **WORK)
    shop(
        "lambda AddPermission",
        **WORK,
        StatementId="s",
        Action="lambda:InvokeFunction",
        Principal="logs.amazonaws.com",
    )
    destination = {"destinationArn": arn("lambda", "function:work"), "filterName": "f", "filterPattern": ""}
    shop("logs PutSubscriptionFilter", logGroupName="/aws/lambda/work", **destination)
    shop("lambda Invoke", **WORK)
    assert 2 < invocations(shop) < 500


USES_OF_A_KEY = {
    "KMS.DisabledException": (
        ("sqs SetQueueAttributes", JOBS | {"Attributes": {"KmsMasterKeyId": "alias/on"}}),
        ("sqs SendMessage", JOBS | {"MessageBody": "m"}),
    ),
    "KMSDisabled": (
        ("sns SetTopicAttributes", NEWS | {"AttributeName": "KmsMasterKeyId", "AttributeValue": "alias/on"}),
        ("sns Publish", NEWS | {"Message": "m"}),
    ),
    "KMSDisabledException": (
        ("kinesis StartStreamEncryption", CLICKS | {"EncryptionType": "KMS", "KeyId": "alias/on"}),
        ("kinesis PutRecord", CLICKS | {"Data": "x", "PartitionKey": "k"}),
    ),
    "ValidationException": (
        (
            "dynamodb UpdateTable",
            ROWS | {"SSESpecification": {"Enabled": True, "KMSMasterKeyId": "alias/on"}},
        ),
        ("dynamodb Scan", ROWS),
    ),
    "DecryptionFailure": (
        ("secretsmanager UpdateSecret", TOKEN | {"KmsKeyId": "alias/on"}),
        ("secretsmanager GetSecretValue", TOKEN),
    ),
    "InvalidKeyId": (
        ("ssm PutParameter", {"Name": "pin", "Type": "SecureString", "Value": "1", "KeyId": "alias/on"}),
        ("ssm GetParameter", {"Name": "pin", "WithDecryption": True}),
    ),
}


@pytest.mark.parametrize("code", USES_OF_A_KEY)
def test_a_disabled_key_stops_what_it_encrypts(shop, code):
    (encrypt, how), (use, payload) = USES_OF_A_KEY[code]
    shop(encrypt, **how)
    assert shop.error(use, **payload) is None
    shop("kms DisableKey", **key(shop))
    assert shop.error(use, **payload) == code


def test_a_key_pending_deletion_is_cancelled_before_it_is_enabled(shop):
    shop("kms ScheduleKeyDeletion", **key(shop), PendingWindowInDays=7)
    assert shop.error("kms EnableKey", **key(shop)) == "KMSInvalidStateException"
    shop("kms CancelKeyDeletion", **key(shop))
    assert shop.error("kms Encrypt", **key(shop), Plaintext="x") == "DisabledException"


def test_an_object_keeps_the_key_that_it_was_written_with(shop):
    def errors(aws):
        return [aws.error("s3 GetObject", **DATA, Key=name) for name in ("plain", "own")]

    shop("s3 PutObject", **DATA, Key="plain")
    shop("s3 PutObject", **DATA, Key="own", **ON)
    encrypt_bucket(shop, "alias/off")
    assert errors(shop) == [None, None]
    assert errors(shop.acting_as(shop.role("reader", "s3:GetObject"))) == [None, "AccessDenied"]
    assert shop.error("s3 PutObject", **DATA, Key="new") == "KMS.DisabledException"
    shop("kms DisableKey", **key(shop))
    assert errors(shop) == [None, "KMS.DisabledException"]
    shop("s3 PutObject", **DATA, Key="own", ServerSideEncryption="AES256")
    assert errors(shop) == [None, None]


def test_block_public_access_refuses_only_while_it_is_on(shop):
    def attempts(aws):
        public = aws.policy("s3:GetObject", OBJECTS, Principal="*")
        ours = {"StringEquals": {"aws:PrincipalAccount": ACCOUNT_ID}}
        everyone = 'uri="http://acs.amazonaws.com/groups/global/AllUsers"'
        return [
            aws.error("s3 PutBucketPolicy", **DATA, Policy=public),
            aws.error("s3 PutBucketAcl", **DATA, ACL="public-read"),
            aws.error("s3 PutObject", **DATA, Key="k", GrantRead=everyone),
            aws.error(
                "s3 PutBucketPolicy",
                **DATA,
                Policy=aws.policy("s3:GetObject", OBJECTS, Principal="*", Condition=ours),
            ),
        ]

    assert attempts(shop.fork()) == ["AccessDenied"] * 3 + [None]
    shop("s3 DeletePublicAccessBlock", **DATA)
    shop("s3 DeleteBucketOwnershipControls", **DATA)
    assert attempts(shop.fork()) == [None] * 4
    shop("s3 PutPublicAccessBlock", **DATA, PublicAccessBlockConfiguration=BLOCKED)
    assert attempts(shop) == ["AccessDenied"] * 3 + [None]


def test_a_secret_marked_for_deletion_cannot_be_used_until_restored(shop):
    shop("secretsmanager DeleteSecret", **TOKEN)
    assert shop.error("secretsmanager GetSecretValue", **TOKEN) == "InvalidRequestException"
    assert shop.error("secretsmanager PutSecretValue", **TOKEN, SecretString="t") == "InvalidRequestException"
    assert shop.error("secretsmanager CreateSecret", Name="token") == "InvalidRequestException"
    shop("secretsmanager RestoreSecret", **TOKEN)
    assert shop("secretsmanager GetSecretValue", **TOKEN)["SecretString"] == "s"


def test_a_function_whose_role_is_deleted_does_not_start(shop):
    shop("iam DeleteRole", RoleName="bare")
    assert shop.error("lambda Invoke", FunctionName="idle") == "AccessDeniedException"


def test_what_is_made_anew_has_none_of_the_old_ones_policy_or_tags(shop):
    table = shop("dynamodb DescribeTable", **ROWS)["Table"]
    for service, resource in (
        ("dynamodb", {"ResourceArn": table["TableArn"]}),
        ("kinesis", {"ResourceARN": arn("kinesis", "stream/clicks")}),
    ):
        policy = shop.policy(f"{service}:Get*", *resource.values(), Principal={"AWS": ACCOUNT_ID})
        shop(f"{service} PutResourcePolicy", **resource, Policy=policy)
    shop("s3 PutBucketTagging", **DATA, Tagging={"TagSet": [{"Key": "a", "Value": "b"}]})
    shop("dynamodb DeleteTable", **ROWS)
    schema = {name: table[name] for name in ("KeySchema", "AttributeDefinitions")}
    shop("dynamodb CreateTable", **ROWS, **schema, BillingMode="PAY_PER_REQUEST")
    for call, payload in (("kinesis {}Stream", CLICKS), ("s3 {}Bucket", DATA)):
        shop(call.format("Delete"), **payload)
        shop(call.format("Create"), **payload)
    configs = [shop.config(id) for id in ("dynamodb:rows", "kinesis:clicks", "s3:data")]
    assert [(each["policy"], each["tags"]) for each in configs] == [(None, {})] * 3


def test_a_tables_stream_can_be_switched_off_and_on_again(shop):
    on = {"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"}
    for setting in (on, {"StreamEnabled": False}, on):
        shop("dynamodb UpdateTable", **ROWS, StreamSpecification=setting)
        assert bool(shop.config("dynamodb:rows")["stream"]) == setting["StreamEnabled"]


def test_an_api_has_each_path_and_method_once(shop):
    made = shop("apigateway CreateRestApi", name="api")
    api = {"restApiId": made["id"]}
    orders = api | {"parentId": made["rootResourceId"], "pathPart": "orders"}
    resource = api | {"resourceId": shop("apigateway CreateResource", **orders)["id"]}
    child = shop("apigateway CreateResource", **api, parentId=resource["resourceId"], pathPart="{id}")
    method = api | {"resourceId": child["id"], "httpMethod": "GET"}
    assert shop.error("apigateway PutIntegration", **method, type="MOCK") == "NotFoundException"
    shop("apigateway PutMethod", **method, authorizationType="NONE")
    assert shop.error("apigateway CreateResource", **orders) == "ConflictException"
    assert shop.error("apigateway PutMethod", **method, authorizationType="NONE") == "ConflictException"
    shop("apigateway DeleteResource", **resource)
    assert [each["path"] for each in shop("apigateway GetResources", **api)["items"]] == ["/"]


def test_an_apis_tags_can_be_changed(shop):
    id = shop("apigateway CreateRestApi", name="api", tags={"a": "1"})["id"]
    api = {"resourceArn": f"arn:aws:apigateway:us-east-1::/restapis/{id}"}
    shop("apigateway TagResource", **api, tags={"b": "2"})
    shop("apigateway UntagResource", **api, tagKeys=["a"])
    assert shop("apigateway GetTags", **api)["tags"] == shop.config("apigateway:api")["tags"] == {"b": "2"}


@pytest.mark.parametrize(("operation", "name"), [("UpdateEventBus", "default"), ("CreateEventBus", "new")])
def test_a_bus_cannot_be_put_under_a_key(aws, operation, name):
    key = aws("kms CreateKey")["KeyMetadata"]["Arn"]
    assert aws.error(f"events {operation}", Name=name, KmsKeyIdentifier=key) == "NotImplemented"


def test_a_definition_with_branches_is_valid(shop):
    branch = {"StartAt": "x", "States": {"x": {"Type": "Pass", "End": True}}}
    states = {
        "a": {
            "Type": "Choice",
            "Choices": [{"Variable": "$.n", "IsPresent": True, "Next": "b"}],
            "Default": "c",
        },
        "b": {
            "Type": "Parallel",
            "Branches": [branch],
            "Catch": [{"ErrorEquals": ["States.ALL"], "Next": "d"}],
            "End": True,
        },
        "c": {"Type": "Succeed"},
        "d": {"Type": "Fail"},
    }
    results = [
        shop("stepfunctions ValidateStateMachineDefinition", definition={"StartAt": start, "States": states})[
            "result"
        ]
        for start in "ab"
    ]
    assert results == ["OK", "FAIL"]


def test_identities_are_emptied_before_they_are_deleted(aws):
    aws("iam CreateUser", UserName="ann")
    aws("iam CreateGroup", GroupName="team")
    aws("iam AddUserToGroup", UserName="ann", GroupName="team")
    assert (
        aws.error("iam DeleteUser", UserName="ann")
        == aws.error("iam DeleteGroup", GroupName="team")
        == "DeleteConflict"
    )
    aws("iam RemoveUserFromGroup", UserName="ann", GroupName="team")
    assert (
        aws.error("iam DeleteUser", UserName="ann") is aws.error("iam DeleteGroup", GroupName="team") is None
    )


def test_updating_a_role_keeps_what_is_not_given(shop):
    shop("iam UpdateRole", RoleName="bare", MaxSessionDuration=7200)
    shop("iam UpdateRole", RoleName="bare", Description="d")
    assert shop.config("iam:bare")["max_session"] == 7200


def test_a_topic_refuses_messages_above_its_own_maximum(shop):
    shop("sns SetTopicAttributes", **NEWS, AttributeName="MaximumMessageSize", AttributeValue="1024")
    errors = [shop.error("sns Publish", **NEWS, Message="x" * size) for size in (1024, 1025)]
    assert errors == [None, "InvalidParameter"]


def test_a_public_object_shows_in_its_bucket(shop):
    shop("s3 DeletePublicAccessBlock", **DATA)
    shop("s3 DeleteBucketOwnershipControls", **DATA)
    test_any_change_shows_in_the_resource(
        shop, "s3:data", "s3 PutObject", DATA | {"Key": "k", "ACL": "public-read"}
    )


def test_a_bucket_whose_owner_is_enforced_takes_no_acls(shop):
    shop("s3 DeletePublicAccessBlock", **DATA)
    errors = [shop.error("s3 PutObject", **DATA, Key="k", ACL=acl) for acl in ("private", "public-read")]
    assert errors == [None, "AccessControlListNotSupported"]


def test_quotas_count_what_is_already_there(shop):
    def attach(number):
        made = shop("iam CreatePolicy", PolicyName=f"p{number}", PolicyDocument=shop.policy("s3:*"))
        return shop.error("iam AttachRolePolicy", RoleName="bare", PolicyArn=made["Policy"]["Arn"])

    def put(name):
        half = shop.policy("s3:*", OBJECTS + "x" * 5200)
        return shop.error("iam PutRolePolicy", RoleName="bare", PolicyName=name, PolicyDocument=half)

    def permit(number):
        grant = {
            "Action": "lambda:InvokeFunction",
            "Principal": "s3.amazonaws.com",
            "SourceArn": OBJECTS + "x" * 900,
        }
        return shop.error("lambda AddPermission", **WORK, StatementId=f"s{number}", **grant)

    assert [attach(number) for number in range(11)] == [None] * 10 + ["LimitExceeded"]
    assert [put(name) for name in "aab"] == [None, None, "LimitExceeded"]
    assert {permit(number) for number in range(20)} == {None, "PolicyLengthExceededException"}
