"""Each way in which plain moto reaches the host. They are closed one by one, without the guard's help."""

import base64
import io
import json
import tempfile
import zipfile

import pytest
from moto.core.models import responses_mock

from cloudenv.aws.emulator import guard


@pytest.fixture(autouse=True)
def guard_is_not_needed(monkeypatch):
    attempts, refuse = [], guard.refuse
    monkeypatch.setattr(guard, "refuse", lambda deed: attempts.append(deed) or refuse(deed))
    yield
    assert not attempts


@pytest.fixture
def url(listener):
    return "http://{}:{}/".format(*listener)


def test_an_http_subscriber_is_not_called(aws, url):
    topic = aws("sns CreateTopic", Name="news")["TopicArn"]
    aws("sns Subscribe", TopicArn=topic, Protocol="http", Endpoint=url)
    assert aws("sns Publish", TopicArn=topic, Message="m")["MessageId"]


def test_a_firehose_http_destination_is_not_called(aws, url):
    role = aws.role()
    aws("s3 CreateBucket", Bucket="data")
    destination = {
        "EndpointConfiguration": {"Url": url.replace("http", "https")},
        "S3Configuration": {"RoleARN": role, "BucketARN": "arn:aws:s3:::data"},
    }
    aws(
        "firehose CreateDeliveryStream",
        DeliveryStreamName="hose",
        HttpEndpointDestinationConfiguration=destination,
    )
    assert aws("firehose PutRecord", DeliveryStreamName="hose", Record={"Data": "d"})["RecordId"]


def test_an_api_destination_is_not_called_and_a_loop_of_buses_ends(aws, url, monkeypatch):
    monkeypatch.setenv("MOTO_EVENTS_INVOKE_HTTP", "true")
    role = aws.role()
    key = {"ApiKeyAuthParameters": {"ApiKeyName": "k", "ApiKeyValue": "v"}}
    connection = aws("events CreateConnection", Name="c", AuthorizationType="API_KEY", AuthParameters=key)
    settings = {"ConnectionArn": connection["ConnectionArn"], "InvocationEndpoint": url, "HttpMethod": "POST"}
    destination = aws("events CreateApiDestination", Name="d", **settings)["ApiDestinationArn"]
    buses = {name: aws("events CreateEventBus", Name=name)["EventBusArn"] for name in "ab"}
    for name, other in ("ab", "ba"):
        aws("events PutRule", Name="r", EventBusName=name, EventPattern={"source": ["shop"]})
        targets = [
            {"Id": str(n), "Arn": each, "RoleArn": role} for n, each in enumerate((destination, buses[other]))
        ]
        aws("events PutTargets", Rule="r", EventBusName=name, Targets=targets)
    event = {"Source": "shop", "DetailType": "t", "Detail": "{}", "EventBusName": "a"}
    assert aws("events PutEvents", Entries=[event])["Entries"][0]["EventId"]


def openapi(schema):
    answer = {"description": "ok", "content": {"application/json": {"schema": schema}}}
    return {
        "openapi": "3.0.0",
        "info": {"title": "t", "version": "1", "description": "d"},
        "paths": {"/a": {"get": {"responses": {"200": answer}}}},
        "components": {
            "schemas": {"own": {"type": "string", "pattern": "(a+)+$", "default": "a" * 50 + "!"}}
        },
    }


def test_an_openapi_reference_reaches_no_url_or_file(aws, url, tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "string"}')
    api = aws("apigateway CreateRestApi", name="a")["id"]
    for reference in (url, (tmp_path / "schema.json").as_uri()):
        given = {"body": json.dumps(openapi({"$ref": reference})), "failOnWarnings": True}
        assert aws.error("apigateway ImportRestApi", **given) == "BadRequestException"
        assert aws.error("apigateway PutRestApi", restApiId=api, **given) == "BadRequestException"
    own = json.dumps(openapi({"$ref": "#/components/schemas/own"}))
    assert aws("apigateway ImportRestApi", body=own, failOnWarnings=True)["name"] == "t"


def test_an_http_integration_is_not_called_and_its_stage_is_not_registered(aws, url):
    registered = len(responses_mock.registered())
    api = aws("apigateway CreateRestApi", name="a")
    method = {"restApiId": api["id"], "resourceId": api["rootResourceId"], "httpMethod": "GET"}
    aws("apigateway PutMethod", **method, authorizationType="NONE")
    aws("apigateway PutIntegration", **method, type="HTTP", uri=url, integrationHttpMethod="GET")
    aws("apigateway CreateDeployment", restApiId=api["id"], stageName="live")
    aws.error("apigateway TestInvokeMethod", **method)
    assert len(responses_mock.registered()) == registered


def test_uploaded_code_never_runs(aws, tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("app.py", f"open({str(tmp_path / 'ran')!r}, 'w')\ndef handler(*_): ...")
    code = {"ZipFile": {"base64": base64.b64encode(archive.getvalue()).decode()}}
    settings = {"Role": aws.role(), "Runtime": "python3.12", "Handler": "app.handler", "Code": code}
    function = aws("lambda CreateFunction", FunctionName="work", **settings)["FunctionArn"]
    aws("lambda Invoke", FunctionName="work")
    aws.error("lambda InvokeAsync", FunctionName="work", InvokeArgs="{}")
    topic = aws("sns CreateTopic", Name="news")["TopicArn"]
    aws("sns Subscribe", TopicArn=topic, Protocol="lambda", Endpoint=function)
    aws("sns Publish", TopicArn=topic, Message="m")
    assert not (tmp_path / "ran").exists()


def test_a_state_machine_neither_waits_nor_calls_out(aws, url):
    request = {"Type": "Task", "Resource": "arn:aws:states:::apigateway:invoke", "End": True}
    states = {
        "wait": {"Type": "Wait", "Seconds": 3600, "Next": "call"},
        "call": request | {"Parameters": {"ApiEndpoint": url, "Method": "GET"}},
    }
    definition = {"StartAt": "wait", "States": states}
    machine = aws("stepfunctions CreateStateMachine", name="m", definition=definition, roleArn=aws.role())
    assert aws("stepfunctions StartExecution", stateMachineArn=machine["stateMachineArn"])["executionArn"]


def test_a_long_poll_moves_the_clock(aws):
    queue = aws("sqs CreateQueue", QueueName="jobs")["QueueUrl"]
    aws("sqs SendMessage", QueueUrl=queue, MessageBody="late", DelaySeconds=30)
    assert not aws("sqs ReceiveMessage", QueueUrl=queue, WaitTimeSeconds=20).get("Messages")
    assert aws("sqs ReceiveMessage", QueueUrl=queue, WaitTimeSeconds=20)["Messages"][0]["Body"] == "late"


def test_a_table_is_exported_and_imported_within_the_call(aws):
    aws("s3 CreateBucket", Bucket="data")
    table = aws("dynamodb CreateTable", **aws.table("rows"))["TableDescription"]["TableArn"]
    aws("dynamodb PutItem", TableName="rows", Item={"id": {"S": "a"}})
    recovery = {"PointInTimeRecoveryEnabled": True}
    aws("dynamodb UpdateContinuousBackups", TableName="rows", PointInTimeRecoverySpecification=recovery)
    aws("dynamodb ExportTableToPointInTime", TableArn=table, S3Bucket="data", S3Prefix="out")
    source = {
        "S3BucketSource": {"S3Bucket": "data"},
        "InputFormat": "DYNAMODB_JSON",
        "InputCompressionType": "GZIP",
    }
    aws("dynamodb ImportTable", **source, TableCreationParameters=aws.table("copy"))
    assert aws.fork()("dynamodb Scan", TableName="copy")["Items"] == [{"id": {"S": "a"}}]


def test_a_large_object_stays_off_the_disk(aws, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("MOTO_S3_DEFAULT_KEY_BUFFER_SIZE", "1")
    aws("s3 CreateBucket", Bucket="data")
    aws("s3 PutObject", Bucket="data", Key="k", Body="a" * 6 * 2**20)
    assert aws.fork()("s3 HeadObject", Bucket="data", Key="k")["ContentLength"] == 6 * 2**20
