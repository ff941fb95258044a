"""The fast paths give what the ordinary path gives. `make sweep` checks this for every service."""

import pytest
from moto.core.responses import ActionResult
from moto.iam.responses import IamResponse
from moto.rds.responses import RDSResponse

from cloudenv import Episode
from cloudenv.aws import support
from cloudenv.aws.emulator import fast
from cloudenv.aws.emulator.fast import requests, results
from cloudenv.aws.sampling import sweep_service
from tests.helpers import call, ok, url


def both_ways(task):
    """A function that takes a step in two episodes, one without fast paths, and requires the same outcome."""
    quick, ordinary = (
        Episode(task, max_steps=10**6, end_on_solve=False, episode_id="same") for _ in range(2)
    )

    def step(action):
        if not support.supported(action["service"], action["operation"]):
            return None
        with fast.switched_off():
            expected = ordinary.step(action)
        assert quick.step(action) == expected, action
        return expected.operation_result.result

    return step


@pytest.mark.parametrize("service", ["s3", "sqs", "sns", "lambda"])
def test_every_operation_gives_the_same_observation(service):
    sweep_service(service, 0, both_ways("sandbox"))


def test_a_fleet_is_described_the_same():
    step = both_ways("fleet-review")
    for what in (
        "Instances",
        "Volumes",
        "Images",
        "SecurityGroups",
        "NetworkInterfaces",
        "Subnets",
    ):
        assert any(step(call("ec2", f"Describe{what}")).values())


def test_the_root_meets_the_same_denies_and_odd_text_is_treated_alike():
    step = both_ways("medium-task-1")
    deny = {"Statement": [{"Effect": "Deny", "Principal": "*", "Action": "sqs:SendMessage", "Resource": "*"}]}
    step(call("sqs", "SetQueueAttributes", QueueUrl=url("orders"), Attributes={"Policy": deny}))
    for address in (url("orders"), "orders", url("billing").replace("123456789012", "555555555555")):
        assert step(call("sqs", "SendMessage", QueueUrl=address, MessageBody="m")) is None
    for text in ("a\r\nb", "<&>\t", " é\U0001f600 ", "", "\x01", "a=b&RoleName=other"):
        step(call("iam", "UpdateRoleDescription", RoleName="processor-role", Description=text))
        step(call("sns", "CreateTopic", Name="alerts", Attributes={"DisplayName": text}))
        step(call("s3", "PutObject", Bucket="uploads", Key=text, Body=text, Metadata={"my_key": text}))
        step(call("s3", "HeadObject", Bucket="uploads", Key=text))
        step(call("s3", "ListObjectsV2", Bucket="uploads"))


def test_the_fast_paths_are_taken_unless_switched_off(monkeypatch):
    made, make = [], requests.make
    monkeypatch.setattr(requests, "make", lambda *args: made.append(make(*args)) or made[-1])
    episode = Episode("sandbox")
    ok(episode, call("iam", "ListRoles"))
    with fast.switched_off():
        ok(episode, call("iam", "ListRoles"))
    assert (made[0].environ[results.RESULT]["Roles"], made[1]) == ([], None)


@pytest.mark.parametrize(
    "text",
    ["plain", "", "a\r\nb &=+", " é\U0001f600 ", "\x01", "\ud800", "x" * 1_100_000],
    ids=lambda text: ascii(text[:9]),
)
def test_the_calls_that_carry_events_are_treated_alike(text):
    step = both_ways("sandbox")
    key = {"KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}], "BillingMode": "PAY_PER_REQUEST"}
    step(
        call(
            "dynamodb",
            "CreateTable",
            TableName="there",
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            **key,
        )
    )
    step(call("kinesis", "CreateStream", StreamName="there", ShardCount=2))
    step(call("sqs", "CreateQueue", QueueName="there"))
    topic = step(call("sns", "CreateTopic", Name="there"))["TopicArn"]
    for name in ("there", "absent"):
        step(call("sqs", "SendMessage", QueueUrl=url(name), MessageBody=text))
        step(call("kinesis", "PutRecord", StreamName=name, PartitionKey=text[:9], Data=text))
        item = {"id": {"S": text}, "more": {"M": {"b": {"B": text}, "n": {"N": "1.50"}, "none": {"L": []}}}}
        step(call("dynamodb", "PutItem", TableName=name, Item=item))
        for attributes in (
            {},
            {"a": {"DataType": "String", "StringValue": text}},
            {"a": {"DataType": "Binary", "BinaryValue": text}},
        ):
            step(
                call(
                    "sns",
                    "Publish",
                    TopicArn=topic.replace("there", name),
                    Message=text,
                    MessageAttributes=attributes,
                )
            )
    step(call("sqs", "ReceiveMessage", QueueUrl=url("there"), AttributeNames=["All"]))
    assert step(call("dynamodb", "Scan", TableName="there"))["Count"] == (
        0 < len(text) < 1000 and text != "\ud800"
    )


def test_a_parameter_that_only_boto3_knows_does_not_reach_moto(monkeypatch):
    episode, seen = Episode("sandbox"), []
    monkeypatch.setattr(RDSResponse, "copy_db_snapshot", lambda self: seen.append(set(self.params)) or "")
    copy = {"SourceDBSnapshotIdentifier": "a", "TargetDBSnapshotIdentifier": "b", "SourceRegion": "us-east-1"}
    episode.step(call("rds", "CopyDBSnapshot", **copy))
    assert seen == [{"source_db_snapshot_identifier", "target_db_snapshot_identifier"}]


@pytest.mark.parametrize("container", [list, iter])
def test_a_result_left_to_the_ordinary_path_is_whole_and_was_tried_once(monkeypatch, container):
    episode, tries, convert = Episode("sandbox"), [], results.convert
    aliases = ["first", "a\r\nb", "last"]
    listed = ActionResult({"AccountAliases": container(aliases)})
    monkeypatch.setattr(IamResponse, "list_account_aliases", lambda _: listed)
    monkeypatch.setattr(results, "convert", lambda *args: tries.append(args) or convert(*args))
    assert ok(episode, call("iam", "ListAccountAliases"))["AccountAliases"] == aliases
    assert len(tries) == 1
