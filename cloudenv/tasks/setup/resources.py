"""Creates a task's resources, with their roles, keys and data."""

import base64
import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from cloudenv.aws.account import Account
from cloudenv.aws.fields import without_empty
from cloudenv.aws.names import ROOT_ARN, arn, queue_url, role_arn
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.application import HANDLER
from cloudenv.graph.connections.stepfunctions_to_lambda import definition
from cloudenv.graph.kind import RequiredEdge, Setting
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.schema import ResourceSpec
from cloudenv.tasks.setup.calls import tag_list
from cloudenv.tasks.setup.hosts import PASSWORD
from cloudenv.tasks.setup.policies import policy_text

ROLE_SERVICES = {
    "lambda": "lambda",
    "firehose": "firehose",
    "stepfunctions": "states",
    "ecs": "ecs-tasks",
    "autoscaling": "ec2",
}
FUNCTION_LOGS = "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"


def trust(principal: Json) -> Json:
    return {"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"}


def code_of(function_name: str) -> bytes:
    """A package that only has to be unique: its hash selects what the function is declared to do."""
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        entry = zipfile.ZipInfo("app.py")
        entry.create_system = 3  # the same bytes on every platform
        archive.writestr(entry, f'def handler(event, context):\n    """{function_name}"""\n')
    return package.getvalue()


def hash_of(code: bytes) -> str:
    return base64.b64encode(hashlib.sha256(code).digest()).decode()


def manifest_of(title: str) -> str:
    """That of a container image with no layers. As with a function's package, it only has to be unique."""
    empty = {"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json", "layers": []}
    return json.dumps(empty | {"annotations": {"org.opencontainers.image.title": title}})


def create_role(spec: ResourceSpec) -> Iterator[ApiCall]:
    if spec.kind == "iam":
        name, principal = spec.name, {"AWS": ROOT_ARN}
    elif spec.kind in ROLE_SERVICES:
        name, principal = f"{spec.name}-role", {"Service": f"{ROLE_SERVICES[spec.kind]}.amazonaws.com"}
    else:
        return
    yield ApiCall(
        "iam", "CreateRole", {"RoleName": name, "AssumeRolePolicyDocument": policy_text([trust(principal)])}
    )
    if spec.kind == "lambda":
        yield ApiCall("iam", "AttachRolePolicy", {"RoleName": name, "PolicyArn": FUNCTION_LOGS})


def create_key(account: Account, spec: ResourceSpec) -> str:
    key = account.call("kms", "CreateKey", {"Description": f"Encrypts {spec.id}"})["KeyMetadata"]
    account.call("kms", "CreateAlias", {"AliasName": key_alias(spec.id), "TargetKeyId": key["KeyId"]})
    return str(key["Arn"])


def key_alias(id: str) -> str:
    kind, _, name = id.partition(":")
    return f"alias/{name.strip('/').replace('.', '-')}-{kind}"


def create(
    spec: ResourceSpec, key: str | None, outgoing: Sequence[RequiredEdge], timeouts: dict[str, int]
) -> list[ApiCall]:
    """`timeouts` has each function's timeout, from which its queue's visibility timeout is worked out."""
    name, role = spec.name, role_arn(f"{spec.name}-role")
    tags = tag_list(spec.tags)
    target = outgoing[0].target_name if outgoing else name
    match spec.kind:
        case "s3":
            rule = {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": key}}
            encryption: Json = {"Bucket": name, "ServerSideEncryptionConfiguration": {"Rules": [rule]}}
            return [
                ApiCall("s3", "CreateBucket", {"Bucket": name}),
                *[ApiCall("s3", "PutBucketEncryption", encryption)] * bool(key),
                *[ApiCall("s3", "PutBucketTagging", {"Bucket": name, "Tagging": {"TagSet": tags}})]
                * bool(tags),
            ]
        case "sqs":
            longest = max((timeouts[link.target] for link in outgoing if link.target in timeouts), default=5)
            attributes = _given(VisibilityTimeout=str(6 * longest), KmsMasterKeyId=key)
            return [
                ApiCall("sqs", "CreateQueue", _given(QueueName=name, Attributes=attributes, tags=spec.tags))
            ]
        case "sns":
            return [
                ApiCall(
                    "sns", "CreateTopic", _given(Name=name, Attributes=_given(KmsMasterKeyId=key), Tags=tags)
                )
            ]
        case "lambda":
            payload = _given(
                FunctionName=name,
                Runtime="python3.12",
                Handler=HANDLER,
                Role=role,
                Code={"ZipFile": code_of(name)},
                Timeout=spec.timeout,
                Environment=_given(Variables=spec.environment),
                Tags=spec.tags,
            )
            return [ApiCall("lambda", "CreateFunction", payload)]
        case "dynamodb":
            units = _given(ReadCapacityUnits=spec.capacity, WriteCapacityUnits=spec.capacity)
            payload = _given(
                TableName=name,
                KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
                AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
                BillingMode="PROVISIONED" if units else "PAY_PER_REQUEST",
                ProvisionedThroughput=units,
                StreamSpecification=outgoing and {"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"},
                SSESpecification=key and {"Enabled": True, "SSEType": "KMS", "KMSMasterKeyId": key},
                Tags=tags,
            )
            return [ApiCall("dynamodb", "CreateTable", payload)]
        case "kinesis":
            encryption = {"StreamName": name, "EncryptionType": "KMS", "KeyId": key}
            return [
                ApiCall("kinesis", "CreateStream", {"StreamName": name, "ShardCount": spec.shards}),
                *[ApiCall("kinesis", "StartStreamEncryption", encryption)] * bool(key),
                *[ApiCall("kinesis", "AddTagsToStream", {"StreamName": name, "Tags": spec.tags})]
                * bool(tags),
            ]
        case "secretsmanager":
            value = {"username": "app", "password": PASSWORD} if spec.password_of else {"token": "example"}
            payload = _given(Name=name, SecretString=json.dumps(value), KmsKeyId=key, Tags=tags)
            return [ApiCall("secretsmanager", "CreateSecret", payload)]
        case "ssm":
            payload = _given(
                Name=name, Value="on", Type="SecureString" if key else "String", KeyId=key, Tags=tags
            )
            return [ApiCall("ssm", "PutParameter", payload)]
        case "events" if name == "default":
            # It exists already, but is in the inventory only once a change has touched its service.
            return [
                ApiCall(
                    "events", "TagResource", {"ResourceARN": arn("events", "event-bus/default"), "Tags": tags}
                )
            ]
        case "events":
            return [ApiCall("events", "CreateEventBus", _given(Name=name, Tags=tags))]
        case "firehose":
            destination = {"RoleARN": role, "BucketARN": f"arn:aws:s3:::{target}", "Prefix": f"{name}/"}
            payload = _given(
                DeliveryStreamName=name, ExtendedS3DestinationConfiguration=destination, Tags=tags
            )
            return [ApiCall("firehose", "CreateDeliveryStream", payload)]
        case "stepfunctions":
            payload = {"name": name, "roleArn": role, "definition": definition(target)}
            return [ApiCall("stepfunctions", "CreateStateMachine", payload)]
        case "apigateway":
            return [ApiCall("apigateway", "CreateRestApi", _given(name=name, tags=spec.tags))]
    return []


def _given(**fields: Any) -> Json:
    return without_empty(fields)


def fill(account: Account, spec: ResourceSpec) -> None:
    for key, body in spec.objects.items():
        account.call("s3", "PutObject", {"Bucket": spec.name, "Key": key, "Body": body})
    for body in spec.messages:
        account.call("sqs", "SendMessage", {"QueueUrl": queue_url(spec.name), "MessageBody": body})
    for id in spec.rows:
        row = {"id": {"S": id}, "status": {"S": "settled"}}
        account.call("dynamodb", "PutItem", {"TableName": spec.name, "Item": row})


def apply_setting(setting: Setting, inventory: Inventory) -> list[ApiCall]:
    kind, _, name = setting.resource.partition(":")
    group, _, tag = setting.name.partition(".")
    queue, function = {"QueueUrl": queue_url(name)}, {"FunctionName": name}
    match kind, group:
        case "sqs", "tags":
            return [ApiCall("sqs", "TagQueue", queue | {"Tags": {tag: setting.value}})]
        case "sqs", _:
            attribute = "VisibilityTimeout" if group == "visibility_timeout" else "MessageRetentionPeriod"
            return [
                ApiCall("sqs", "SetQueueAttributes", queue | {"Attributes": {attribute: str(setting.value)}})
            ]
        case _, "tags":
            payload = {"Resource": arn("lambda", f"function:{name}"), "Tags": {tag: setting.value}}
            return [ApiCall("lambda", "TagResource", payload)]
        case _, "retry_attempts":
            return [
                ApiCall(
                    "lambda",
                    "PutFunctionEventInvokeConfig",
                    function | {"MaximumRetryAttempts": setting.value},
                )
            ]
    field = "Timeout" if group == "timeout" else "MemorySize"
    return [ApiCall("lambda", "UpdateFunctionConfiguration", function | {field: setting.value})]
