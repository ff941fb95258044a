import json
import sys
from base64 import b64decode, b64encode
from contextlib import nullcontext
from pathlib import Path

import pytest

from cloudenv import Episode, reference_actions
from cloudenv.audit import soundness
from cloudenv.capture import capture, vetting
from cloudenv.capture.recording import Recorded
from cloudenv.capture.secrets import without_secrets
from cloudenv.cli import main
from cloudenv.cli.terraform_state import protect_real_state
from cloudenv.errors import CloudEnvError, TaskError
from cloudenv.evaluation.selection import select_tasks
from cloudenv.tasks.catalog import as_written, load_task
from cloudenv.tasks.files import revalidated

ARN = "arn:aws:{}:us-east-1:123456789012:{}".format


@pytest.fixture
def run(capfd):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["capture", *map(str, arguments)])
        return (stopped.value.code, *capfd.readouterr())

    return run


def captured(*calls):
    episode = Episode("sandbox")
    for call, payload in calls:
        service, operation = call.split()
        outcome = episode.step(
            {"service": service, "operation": operation, "payload": payload}
        ).operation_result
        assert not outcome.error, outcome.error
    return capture("shop", episode.history)


def test_a_script_becomes_a_task_with_other_faults_for_each_seed(run, tmp_path, monkeypatch):
    monkeypatch.setattr(vetting, "_ENOUGH_REPAIRS", 2)
    monkeypatch.setattr(vetting, "_ENOUGH_INCIDENTS", 1)
    path = tmp_path / "shop.yaml"
    status, out, err = run(
        "-o", path, "--partial", "--", sys.executable, Path(__file__).with_name("shop.py"), 3
    )

    assert status == 0, err
    text = path.read_text()
    for said in (
        "sqs:orders -> lambda:book",
        "lambda:book -> dynamodb:ledger: TABLE names it",
        "/gone, which does not exist",
        "API_TOKEN in CreateFunction book",
        "moved from eu-west-1",
    ):
        assert said in out
    assert not any(each in text + out for each in ("t0p-s3cret", "scratch", "GetQueueAttributes\n"))
    assert "${event_source_mapping_1.UUID}" in text
    assert "market: eu" in text

    (selected,) = select_tasks([str(path)])
    tasks = [load_task(selected, seed) for seed in range(3)]
    assert [each.family for each in tasks] == ["repair", "incident", "repair"]
    assert len({each.faults for each in tasks}) == 3
    assert list(soundness.problems(tasks[0], 0, "train")) == []
    episode = Episode(path, seed=1, start_time="2027-03-01T09:00:00Z")
    for action in reference_actions(path, seed=1):
        episode.step(action)
    assert episode.grade().score == 0.99

    written = as_written(path)
    repairs = [written.draw.repairs[0].model_copy(update={"kinds": ("wrong_port",)})]
    with pytest.raises(TaskError, match="cannot have 'wrong_port'; it can have"):
        load_task(revalidated(written, {"draw": {"repairs": repairs}}))
    with pytest.raises(TaskError, match="no such connection"):
        revalidated(written, {"connections": ()})


def test_bad_cases_say_why_and_lose_nothing(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text("mine")
    Path("terraform").write_text("#!/bin/sh\ntouch ran")
    Path("terraform").chmod(0o755)
    Path("terraform.tfstate").write_text('{"arn": "arn:aws:sqs:us-east-1:999999999999:orders"}')
    before = set(tmp_path.iterdir())
    for arguments, why in (
        ("mine.yaml -- touch ran", "exists"),
        ("nowhere/new.yaml -- touch ran", "not a folder"),
        ("new.yaml -- ./terraform apply", "state of a real account"),
        ("new.yaml -- false", "failed with status 1"),
        ("mine.yaml --force -- true", "built nothing"),
    ):
        status, _, err = run("-o", *arguments.split())
        assert (status, why in err) == (2, True), err
    assert (set(tmp_path.iterdir()), Path("mine.yaml").read_text()) == (before, "mine")


def test_a_broken_connection_is_reported_and_what_was_undone_is_left_out():
    queue = {"QueueUrl": "https://sqs.us-east-1.amazonaws.com/123456789012/jobs"}
    result = captured(
        ("sqs CreateQueue", {"QueueName": "jobs"}),
        ("sqs SetQueueAttributes", queue | {"Attributes": {"DelaySeconds": "5"}}),
        ("logs CreateLogGroup", {"logGroupName": "old"}),
        ("logs PutRetentionPolicy", {"logGroupName": "old", "retentionInDays": 7}),
        ("logs DeleteLogGroup", {"logGroupName": "old"}),
        ("sqs SetQueueAttributes", queue | {"Attributes": {"DelaySeconds": "9"}}),
        ("sns CreateTopic", {"Name": "news"}),
        (
            "sns Subscribe",
            {"TopicArn": ARN("sns", "news"), "Protocol": "sqs", "Endpoint": ARN("sqs", "jobs")},
        ),
        ("sns Publish", {"TopicArn": ARN("sns", "news"), "Message": "a test"}),
    )
    operations = [each.operation for each in result.task.stack]
    assert operations == ["CreateQueue", "SetQueueAttributes", "CreateTopic", "Subscribe"]
    assert result.task.stack[1].payload["Attributes"] == {"DelaySeconds": "9"}
    assert (result.task.connections, result.task.draw) == ((), None)
    assert result.wiring.broken[0].startswith(
        "sns:news -> sqs:jobs: Service: sns.amazonaws.com is not authorized"
    )


def test_secrets_and_their_copies_are_replaced_and_names_are_not():
    secret = {"password": "p@ss/w0rd!", "stripe": "abc123def456", "dbname": "orders", "region": "us-east-1"}
    variables = {
        "DB": "postgres://app:p%40ss%2Fw0rd%21@db/orders",
        "PAYMENTS": "abc123def456",
        "SIGNING_KEY": "k3y-material",
        "SECRET_NAME": "orders/db",
        "PARTITION_KEY": "pk",
        "QUEUE": ARN("sqs", "orders"),
    }
    container = {"name": "app", "environment": [{"name": "GITHUB_TOKEN", "value": "gh-0123456789"}]}
    script = b64encode(b"export DB_PASS=letmein99\nrun --flag hunter22").decode()
    pem = "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----"
    calls = [
        Recorded(*call.split(), payload, "us-east-1", {})
        for call, payload in (
            ("lambda CreateFunction", {"FunctionName": "orders", "Environment": {"Variables": variables}}),
            ("ec2 RunInstances", {"UserData": script}),
            ("secretsmanager CreateSecret", {"Name": "orders/db", "SecretString": json.dumps(secret)}),
            ("ssm PutParameter", {"Name": "flag", "Type": "SecureString", "Value": "hunter22"}),
            ("ssm PutParameter", {"Name": "level", "Type": "String", "Value": "debug"}),
            ("rds CreateDBInstance", {"DBInstanceIdentifier": "db", "MasterUserPassword": "p@ss/w0rd!"}),
            ("ecs RegisterTaskDefinition", {"family": "app", "containerDefinitions": [container]}),
            ("s3 PutObject", {"Bucket": "config", "Key": "key.pem", "Body": pem}),
        )
    ]
    cleaned, places = without_secrets(calls)

    payloads = [each.payload for each in cleaned]
    text = str([payloads, places, b64decode(payloads[1]["UserData"])])
    values = "w0rd abc123def456 k3y-material gh-0123456789 letmein99 hunter22 MIIEow"
    assert [each for each in values.split() if each in text] == []
    kept = ("SECRET_NAME", "PARTITION_KEY", "QUEUE")
    assert [payloads[0]["Environment"]["Variables"][each] for each in kept] == [
        variables[each] for each in kept
    ]
    assert json.loads(payloads[2]["SecretString"])["password"] == payloads[5]["MasterUserPassword"]
    assert (payloads[0]["FunctionName"], payloads[4]["Value"]) == ("orders", "debug")


@pytest.mark.parametrize(
    ("call", "payload"),
    [
        ("sns Subscribe", {"Endpoint": "https://hooks.example.com/in?team=a&token=HIDDEN0123"}),
        ("sns Subscribe", {"Endpoint": "https://app:p@HIDDEN@hooks.example.com/in"}),
        ("sns Subscribe", {"Endpoint": "https://HIDDEN0123456789ab@errors.example.com/7"}),
        ("stepfunctions CreateStateMachine", {"definition": '{"Headers": {"Authorization": "HIDDEN"}}'}),
        ("lambda CreateFunction", {"Environment": {"Variables": {"HEADER": "Bearer HIDDEN0123456789ab"}}}),
        ("apigatewayv2 CreateIntegration", {"RequestParameters": {"overwrite:header.x-api-key": "HIDDEN"}}),
        ("ecs RegisterTaskDefinition", {"command": ["serve", "--db-password", "HIDDEN"]}),
        ("ecs RegisterTaskDefinition", {"command": ["sh", "-c", "serve --token HIDDEN"]}),
        ("elasticache CreateUser", {"Passwords": ["HIDDEN"]}),
        ("elbv2 CreateRule", {"Config": {"HttpHeaderName": "X-Origin-Secret", "Values": ["HIDDEN"]}}),
        (
            "events CreateConnection",
            {"Headers": [{"Key": "X-Who", "Value": "HIDDEN", "IsValueSecret": True}]},
        ),
        ("s3 PutObject", {"Body": 'settings = {"password":"HIDDEN"}'}),
        ("ec2 RunInstances", {"UserData": "H4sIHIDDEN00"}),
    ],
)
def test_secrets_in_less_usual_places_are_replaced(call, payload):
    (cleaned,), places = without_secrets([Recorded(*call.split(), payload, "us-east-1", {})])
    assert places
    assert "HIDDEN" not in str([cleaned, places])


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("main.tf", '\ufeffterraform {\r\n  backend "http" {\r\n  }\r\n}', "remote backend .http"),
        ("main.tf", "terraform {\n  cloud {\n  }\n}", "remote backend .cloud"),
        (".terraform/terraform.tfstate", '{"backend": {"type": "gcs"}}', "remote backend .gcs"),
        ("live.tfstate", '{"mode": "managed",\n "type": "aws_s3_bucket"}', "state of a real account"),
        ("main.tf", 'terraform {\n  # backend "s3" {}\n  backend "local" {}\n}', None),
        ("terraform.tfstate", json.dumps({"arn": ARN("sqs", "of-an-earlier-capture")}), None),
    ],
)
def test_terraform_is_kept_from_real_state(tmp_path, monkeypatch, name, text, why):
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    protect_real_state(["python", "build.py"])
    with pytest.raises(CloudEnvError, match=why) if why else nullcontext():
        protect_real_state(["sh", "-c", "terraform init&&terraform apply -state=live.tfstate"])
