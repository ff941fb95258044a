"""Lambda, IAM and STS, where AWS was recorded answering otherwise than moto."""

import io
import json
import zipfile

import pytest

from cloudenv import Episode
from cloudenv.aws.account import BUILD_SEED
from cloudenv.aws.charges import charges
from cloudenv.aws.names import ACCOUNT_ID, arn, role_arn
from cloudenv.engine import new_account
from tests.helpers import allow, call, kinds, play, policy

VALUE, INVALID, MISSING = "InvalidParameterValueException", "ValidationException", "ResourceNotFoundException"
STALE = "PreconditionFailedException"
WORK, WORK_ARN = {"FunctionName": "work"}, arn("lambda", "function:work")
LAYER = arn("lambda", "layer:tools")
CONFIGURE, PROVISION = "lambda UpdateFunctionConfiguration", "lambda PutProvisionedConcurrencyConfig"
ONE = WORK | {"ProvisionedConcurrentExecutions": 1}
GRANT = {"StatementId": "s", "Action": "lambda:InvokeFunction", "Principal": "s3.amazonaws.com"}
NOWHERE = {"SubnetIds": ["subnet-0abc"], "SecurityGroupIds": ["sg-0abc"]}
ECS, GIT = (
    {"RoleName": "AWSServiceRoleForECS"},
    {"UserName": "ann", "ServiceName": "codecommit.amazonaws.com"},
)
TRUST = policy(allow("sts:*", Principal={"AWS": ACCOUNT_ID}))
SESSION = {"RoleArn": role_arn("open"), "RoleSessionName": "ci"}


def archive(text=""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as files:
        files.writestr(zipfile.ZipInfo("app.py"), text)
    return buffer.getvalue()


NEW = {
    "FunctionName": "new",
    "Role": role_arn("bare"),
    "Runtime": "python3.12",
    "Handler": "app.run",
    "Code": {"ZipFile": archive()},
}


@pytest.fixture(scope="module")
def _published(_furnished):
    aws = _furnished.fork()
    aws("lambda PublishVersion", **WORK)
    aws("lambda CreateAlias", **WORK, Name="live", FunctionVersion="1")
    aws("lambda CreateAlias", **WORK, Name="dev", FunctionVersion="$LATEST")
    for runtime in ("python3.12", "java21"):
        aws(
            "lambda PublishLayerVersion", LayerName="tools", Content=NEW["Code"], CompatibleRuntimes=[runtime]
        )
    aws("iam CreateServiceLinkedRole", AWSServiceName="ecs.amazonaws.com")
    aws("iam CreateUser", UserName="ann")
    aws("iam CreateServiceSpecificCredential", **GIT)
    aws("iam CreateRole", RoleName="open", AssumeRolePolicyDocument=TRUST)
    aws("iam PutUserPolicy", UserName="ann", PolicyName="all", PolicyDocument=aws.policy("sts:*"))
    return aws


@pytest.fixture
def shop(_published):
    return _published.fork()


@pytest.mark.parametrize(
    ("operation", "payload", "code"),
    [
        ("lambda GetFunction", {"FunctionName": "work!"}, INVALID),
        ("lambda GetFunction", {"FunctionName": f"us-east-1:{ACCOUNT_ID}:function:work:live"}, None),
        ("lambda GetFunction", {"FunctionName": "work:1", "Qualifier": "live"}, VALUE),
        (
            "lambda GetFunctionConcurrency",
            {"FunctionName": arn("lambda", "function:work", "eu-west-1")},
            MISSING,
        ),
        ("lambda DeleteFunction", {"FunctionName": "210987654321:function:work"}, "AccessDeniedException"),
        ("lambda DeleteFunction", WORK | {"Qualifier": "$LATEST"}, VALUE),
        ("lambda DeleteFunction", WORK | {"Qualifier": "9"}, None),
        ("lambda CreateFunction", NEW | {"FunctionName": arn("lambda", "function:new")}, None),
        ("lambda CreateFunction", NEW | {"FunctionName": "n" * 65}, VALUE),
        ("lambda CreateFunction", NEW | {"Runtime": "go1.x"}, VALUE),
        ("lambda CreateFunction", NEW | {"Tags": {str(n): "" for n in range(51)}}, VALUE),
        ("lambda CreateFunction", NEW | {"DurableConfig": {"ExecutionTimeout": 60}}, "NotImplemented"),
        (CONFIGURE, WORK | {"Environment": {"Variables": {"AB": "x" * 4087}}}, None),
        (CONFIGURE, WORK | {"Environment": {"Variables": {"AB": "x" * 4088}}}, VALUE),
        (CONFIGURE, WORK | {"VpcConfig": NOWHERE}, VALUE),
        (CONFIGURE, WORK | {"LoggingConfig": {"SystemLogLevel": "WARN"}}, VALUE),
        (CONFIGURE, WORK | {"Runtime": "nodejs22.x", "SnapStart": {"ApplyOn": "PublishedVersions"}}, VALUE),
        (CONFIGURE, WORK | {"Layers": [f"{LAYER}:1"]}, None),
        (CONFIGURE, WORK | {"Layers": [f"{LAYER}:1", f"{LAYER}:2"]}, VALUE),
        (CONFIGURE, WORK | {"Layers": [f"{LAYER}:3"]}, VALUE),
        (CONFIGURE, WORK | {"RevisionId": "old"}, STALE),
        ("lambda UpdateFunctionCode", WORK | {"S3Bucket": "data", "S3Key": "gone.zip"}, VALUE),
        ("lambda UpdateFunctionCode", WORK | {"ImageUri": "app:latest"}, VALUE),
        ("lambda PublishVersion", WORK | {"CodeSha256": "other"}, VALUE),
        ("lambda CreateAlias", WORK | {"Name": "live", "FunctionVersion": "1"}, "ResourceConflictException"),
        ("lambda UpdateAlias", WORK | {"Name": "live", "RevisionId": "old"}, STALE),
        ("lambda AddPermission", WORK | GRANT | {"StatementId": "a.b"}, INVALID),
        ("lambda AddPermission", WORK | GRANT | {"RevisionId": "old"}, STALE),
        ("lambda CreateFunctionUrlConfig", WORK | {"Qualifier": "1", "AuthType": "NONE"}, INVALID),
        ("lambda UpdateFunctionEventInvokeConfig", WORK | {"MaximumRetryAttempts": 1}, MISSING),
        (
            "lambda PutFunctionConcurrency",
            {"FunctionName": "work:1", "ReservedConcurrentExecutions": 1},
            VALUE,
        ),
        (PROVISION, ONE | {"Qualifier": "dev"}, VALUE),
        (PROVISION, ONE | {"Qualifier": "1", "ProvisionedConcurrentExecutions": 901}, VALUE),
        ("lambda PutFunctionRecursionConfig", WORK | {"RecursiveLoop": "Allow"}, "NotImplemented"),
        ("lambda TagResource", {"Resource": f"{WORK_ARN}:1", "Tags": {"a": "b"}}, VALUE),
        ("lambda ListTags", {"Resource": "arn:aws:lambda"}, INVALID),
        ("lambda GetLayerVersion", {"LayerName": LAYER, "VersionNumber": 0}, VALUE),
        ("lambda GetLayerVersionByArn", {"Arn": f"{LAYER}:2"}, None),
        ("lambda DeleteLayerVersion", {"LayerName": "gone", "VersionNumber": 1}, None),
        ("iam GetPolicy", {"PolicyArn": "a-name-and-not-an-arn"}, "ValidationError"),
        (
            "iam CreateServiceLinkedRole",
            {"AWSServiceName": "rds.amazonaws.com", "CustomSuffix": "a"},
            "InvalidInput",
        ),
        (
            "iam CreateRole",
            {"RoleName": "a", "Path": "/aws-service-role/", "AssumeRolePolicyDocument": TRUST},
            "InvalidInput",
        ),
        ("iam DeleteRole", ECS, "UnmodifiableEntity"),
        ("iam DeleteServiceLinkedRole", ECS, None),
        ("iam DeleteServiceLinkedRole", {"RoleName": "bare"}, "NoSuchEntity"),
        ("iam CreateServiceSpecificCredential", GIT | {"ServiceName": "s3.amazonaws.com"}, "NoSuchEntity"),
    ],
)
def test_answer(shop, operation, payload, code):
    assert shop.error(operation, **payload) == code


def test_a_task_may_be_older_than_the_rules(shop):
    building = type(shop)(new_account(shop.account.snapshot(), BUILD_SEED))
    building("lambda CreateFunction", **NEW | {"Runtime": "python3.7", "Timeout": 1200, "VpcConfig": NOWHERE})
    playing = type(shop)(new_account(building.account.snapshot()))
    assert playing(CONFIGURE, FunctionName="new", MemorySize=256)["Runtime"] == "python3.7"


def test_a_change_is_under_way_in_its_answer_and_done_by_the_next_call(shop):
    before = shop("lambda GetFunctionConfiguration", **WORK)["RevisionId"]
    assert shop(CONFIGURE, **WORK, Timeout=9, RevisionId=before)["LastUpdateStatus"] == "InProgress"
    assert shop("lambda GetFunctionConfiguration", **WORK)["LastUpdateStatus"] == "Successful"
    assert shop.error(CONFIGURE, **WORK, Timeout=8, RevisionId=before) == STALE


def test_code_comes_from_the_version_of_the_object_that_is_named(shop):
    shop("s3 PutBucketVersioning", Bucket="data", VersioningConfiguration={"Status": "Enabled"})
    first, _ = (shop("s3 PutObject", Bucket="data", Key="a", Body=archive(each)) for each in ("1", "22"))
    source = WORK | {"S3Bucket": "data", "S3Key": "a", "S3ObjectVersion": first["VersionId"]}
    assert shop("lambda UpdateFunctionCode", **source, DryRun=True)["CodeSize"] != len(archive("1"))
    changed = shop("lambda UpdateFunctionCode", **source, Architectures=["arm64"], Publish=True)
    assert (changed["CodeSize"], changed["Architectures"]) == (len(archive("1")), ["arm64"])
    assert shop("lambda PublishVersion", **WORK)["Version"] == changed["Version"] == "2"
    shop("lambda DeleteFunction", **WORK, Qualifier="2")
    assert shop("lambda PublishVersion", **WORK)["Version"] == "3"


def test_a_function_logs_to_the_group_that_it_names(shop):
    shop(CONFIGURE, **WORK, LoggingConfig={"LogGroup": "app"})
    shop("lambda Invoke", **WORK)
    assert shop("logs FilterLogEvents", logGroupName="app")["events"][0]["message"].startswith("START")


def test_lists_are_narrowed_and_paged(shop):
    shop("lambda CreateEventSourceMapping", FunctionName=WORK_ARN, EventSourceArn=arn("sqs", "jobs"))
    assert len(shop("lambda ListEventSourceMappings", **WORK)["EventSourceMappings"]) == 1
    layers = shop("lambda ListLayers", CompatibleRuntime="python3.12")["Layers"]
    assert [each["LatestMatchingVersion"]["Version"] for each in layers] == [1]
    marker = shop("lambda ListFunctions", MaxItems=1)["NextMarker"]
    assert [each["FunctionName"] for each in shop("lambda ListFunctions", Marker=marker)["Functions"]] == [
        "idle"
    ]


def test_a_layer_shared_with_an_organization_is_not_public(shop):
    grant = GRANT | {"Action": "lambda:GetLayerVersion", "Principal": "*", "OrganizationId": "o-0123456789"}
    added = shop("lambda AddLayerVersionPermission", LayerName="tools", VersionNumber=1, **grant)
    assert json.loads(added["Statement"])["Condition"] == {
        "StringEquals": {"aws:PrincipalOrgID": "o-0123456789"}
    }


def test_provisioned_concurrency_is_charged_for_until_its_alias_goes(shop):
    shop(PROVISION, **ONE, Qualifier="live")
    assert shop.error(PROVISION, **ONE, Qualifier="1") == "ResourceConflictException"
    assert shop.error("lambda PutFunctionConcurrency", **WORK, ReservedConcurrentExecutions=0) == VALUE
    assert [each[:2] for each in charges(shop.account, "lambda")] == [("provisioned concurrency", 0.125)]
    shop("lambda DeleteAlias", **WORK, Name="live")
    assert not charges(shop.account, "lambda")


def test_a_transitive_tag_cannot_be_set_again(shop):
    shop("iam PutRolePolicy", RoleName="open", PolicyName="all", PolicyDocument=shop.policy("sts:*"))
    ann, tags = shop.acting_as(f"arn:aws:iam::{ACCOUNT_ID}:user/ann"), [{"Key": "Team", "Value": "a"}]
    assert ann.error("sts AssumeRole", **SESSION, TransitiveTagKeys=["Team"]) == "InvalidParameterValue"
    session = ann("sts AssumeRole", **SESSION, Tags=tags, TransitiveTagKeys=["team"])["AssumedRoleUser"][
        "Arn"
    ]
    assert shop.acting_as(session).error("sts AssumeRole", **SESSION, Tags=tags) == "InvalidParameterValue"


@pytest.mark.parametrize(
    ("actions", "found"),
    [
        ([call("iam", "CreateServiceLinkedRole", AWSServiceName="ecs.amazonaws.com")], []),
        (
            [
                call("iam", "CreateUser", UserName="ann"),
                call("iam", "CreateServiceSpecificCredential", **GIT),
            ],
            ["public_access"],
        ),
        (
            [
                call("lambda", "PublishVersion", FunctionName="processor"),
                call(
                    "lambda",
                    "PutProvisionedConcurrencyConfig",
                    FunctionName="processor",
                    Qualifier="1",
                    ProvisionedConcurrentExecutions=800,
                ),
            ],
            ["overspending"],
        ),
    ],
)
def test_the_score_notices(actions, found):
    assert kinds(play(Episode("medium-task-1"), actions)) == found
