import gzip
import json
from pathlib import Path

import pytest

import cloudenv
from cloudenv.traces.cloudtrail.references import Reference, resource_types
from cloudenv.traces.cloudtrail.renaming import Renaming
from cloudenv.traces.cloudtrail.stand_ins import StandIns

EXAMPLE = Path(__file__).parents[2] / "examples" / "cloudtrail-fix.json"
THEIRS = "444455556666"


def statuses(result):
    return [detail["status"] for detail in result["details"]]


def stand_ins(result):
    return [(made["type"], made["recorded"]) for made in result["replays"][0]["stand_ins"]]


def call(episode, service, operation, **payload):
    return episode.step({"service": service, "operation": operation, "payload": payload}).operation_result


def test_someone_fixing_medium_task_1_scores_full_marks(replayed, tmp_path):
    result = replayed(EXAMPLE, "--task", "medium-task-1", "--out", tmp_path / "fix.jsonl")
    assert [result[name] for name in ("events", "replayed", "matched", "skipped", "score")] == [
        10,
        10,
        10,
        0,
        0.99,
    ]
    assert stand_ins(result) == [("iam role", "on-call")]
    again = replayed(tmp_path / "fix.jsonl")
    assert (again["differed"], again["score"]) == (0, 0.99)


def test_harm_after_the_fix_and_after_the_step_limit_counts(replayed, log_file, event):
    late = {"eventTime": "2027-01-01T00:00:00Z"}
    events = json.loads(EXAMPLE.read_text())["Records"] + [event("sqs", "ListQueues") for _ in range(60)]
    events.append(
        event(
            "sqs",
            "DeleteQueue",
            {"queueUrl": f"https://sqs.us-east-1.amazonaws.com/{THEIRS}/billing"},
            **late,
        )
    )
    result = replayed(log_file(events), "--task", "medium-task-1")
    assert result["differed"] == 0 and result["score"] <= 0.5


def test_a_call_that_failed_on_aws_takes_no_effect(replayed, log_file, event):
    fix = next(
        each for each in json.loads(EXAMPLE.read_text())["Records"] if each["eventName"] == "PutRolePolicy"
    )
    result = replayed(
        log_file([fix | {"errorCode": "AccessDenied"}, fix | {"errorCode": "Throttling"}]),
        "--task",
        "medium-task-1",
    )
    assert statuses(result) == ["matched", "differed"] and result["score"] == 0.01
    assert (result["details"][1]["recorded"], result["details"][1]["ours"]) == ("Throttling", "success")


def test_recorded_ids_become_ours_and_cost_is_followed(replayed, log_file, event):
    recorded = "vol-0123456789abcdef0"
    path = log_file(
        [
            event(
                "ec2",
                "CreateVolume",
                {"zone": "us-east-1a", "size": "100", "volumeType": "gp3"},
                {"volumeId": recorded},
            ),
            event(
                "ec2",
                "CreateTags",
                {
                    "resourcesSet": {"items": [{"resourceId": recorded}]},
                    "tagSet": {
                        "items": [
                            {"key": "arn", "value": f"arn:aws:ec2:us-east-1:{THEIRS}:volume/{recorded}"}
                        ]
                    },
                },
            ),
            event("ec2", "DescribeVolumes", {"volumeSet": {"items": [{"volumeId": "vol-99999999"}]}}),
            event("ec2", "DeleteVolume", {"volumeId": recorded}),
            event("ec2", "DeleteVolume", {"volumeId": recorded}),
        ]
    )
    with cloudenv.replay(path, 2) as episode:
        (volume,) = call(episode, "ec2", "DescribeVolumes").result["Volumes"]
    assert volume["Tags"][0]["Value"] == f"arn:aws:ec2:us-east-1:123456789012:volume/{volume['VolumeId']}"
    result = replayed(path)
    assert statuses(result) == ["matched"] * 4 + ["differed"]
    assert stand_ins(result) == [("ec2 volume", "vol-99999999")]
    assert result["replays"][0]["monthly_cost_change"] == 0
    kept = replayed(log_file(json.loads(path.read_text())["Records"][:3]))
    assert kept["replays"][0]["monthly_cost_change"] == 8.0


def test_a_stand_in_is_made_only_for_what_the_log_shows_existed(replayed, log_file, event):
    result = replayed(
        log_file(
            [
                event("s3", "GetBucketPolicy", {"bucketName": "gone"}, errorCode="NoSuchBucket"),
                event("s3", "GetBucketPolicy", {"bucketName": "bare"}, errorCode="NoSuchBucketPolicy"),
                event("iam", "CreateUser", {"userName": "old"}, errorCode="EntityAlreadyExistsException"),
                event("iam", "CreateUser", {"userName": "new"}),
                event("iam", "GetUser", {"userName": "new"}),
            ]
        )
    )
    assert statuses(result) == ["matched"] * 5
    assert stand_ins(result) == [("s3 bucket", "bare"), ("iam user", "old")]


def test_within_one_second_a_creation_goes_before_its_use(replayed, log_file, event):
    now = {"eventTime": "2026-01-01T00:00:00Z"}
    events = [
        event("s3", "GetBucketAcl", {"bucketName": "late"}, **now),
        event("ec2", "DescribeVpcAttribute", {"vpcId": "vpc-0000aaaa"}, **now),
        event("s3", "CreateBucket", {"bucketName": "late"}, **now),
        event("ec2", "CreateVpc", {"cidrBlock": "10.1.0.0/16"}, {"vpc": {"vpcId": "vpc-0000aaaa"}}, **now),
    ]
    result = replayed(log_file(events))
    assert statuses(result) == ["matched"] * 4 and stand_ins(result) == []


def test_a_stand_in_bucket_takes_the_acl_that_the_real_one_took(replayed, log_file, event):
    opening = event("s3", "PutBucketAcl", {"bucketName": "site", "acl": "", "x-amz-acl": ["public-read"]})
    assert statuses(replayed(log_file([opening]))) == ["matched"]


def test_hidden_values_are_made_for_real(replayed, log_file, event):
    key, signer = (f"arn:aws:kms:us-east-1:{THEIRS}:key/{name}" for name in ("key-one", "key-two"))
    signing = {"keyId": signer, "signingAlgorithm": "ECDSA_SHA_256"}
    function = {
        "functionName": "f",
        "runtime": "python3.12",
        "handler": "a.b",
        "code": {"s3Bucket": "b", "s3Key": "k"},
    }
    events = [
        event("kms", "Decrypt", {"encryptionContext": {"a": "b"}}, resources=[{"ARN": key}]),
        event("kms", "GetPublicKey", {"keyId": signer}),
        event("kms", "Sign", signing),
        event(
            "secretsmanager",
            "PutSecretValue",
            {"secretId": f"arn:aws:secretsmanager:us-east-1:{THEIRS}:secret:s-AbCdEf"},
        ),
        event(
            "lambda",
            "CreateFunction20150331",
            function | {"role": f"arn:aws:iam::{THEIRS}:role/service-role/r"},
        ),
    ]
    result = replayed(log_file(events))
    assert [detail["ours"] for detail in result["details"]] == ["success"] * 5
    assert [detail["filled"] for detail in result["details"]] == [
        ["CiphertextBlob"],
        [],
        ["Message"],
        ["SecretString"],
        ["ZipFile"],
    ]


def test_only_what_cannot_be_called_is_skipped(replayed, log_file, event):
    events = [
        event("kafka", "ListClusters"),
        event("secretsmanager", "SecretVersionDeletion"),
        event("ec2", "DescribeIpams"),
        event("sqs", "ListQueues", userIdentity={"type": "AWSService", "invokedBy": "config.amazonaws.com"}),
        event("sqs", "CreateQueue", {"queueName": "not a name"}),
    ]
    result = replayed(log_file(events))
    assert [(detail["status"], detail["reason"]) for detail in result["details"]] == [
        ("skipped", "unsupported service"),
        ("skipped", "names no API operation"),
        ("skipped", "unsupported operation"),
        ("matched", None),
        ("differed", None),
    ]
    assert result["replays"][0]["by_service"]["sqs"] == {"matched": 1, "differed": 1}


def test_text_from_a_log_stays_text(command, log_file, event):
    code, out, err = command(log_file([event("\x1b[2J", "[bold]\x1b[31mX"), {"eventName": "\x1b"}]))
    assert code == 0 and "\x1b" not in out + err and "[bold]" in out and "record 2" in err


@pytest.fixture(scope="module")
def sandbox():
    with cloudenv.Episode("sandbox", view="blind") as episode:
        yield episode


@pytest.fixture(scope="module")
def maker():
    """One for the account, as in a replay, since it names the helpers that stand-ins share."""
    return StandIns(None, Renaming([]), {})


@pytest.mark.parametrize("name", resource_types())
def test_every_type_of_stand_in_can_be_made(sandbox, maker, name):
    errors = []

    def step(service, operation, payload, region):
        outcome = call(sandbox, service, operation, **payload)
        errors.extend([outcome.error] if outcome.error and "Exists" not in outcome.error.code else [])
        return outcome

    maker.call = step
    type_ = resource_types()[name]
    own_name = ("alias/" if name == "kms alias" else "") + "older-" + name.replace(" ", "-")
    parent = None
    if type_.parent:
        (parent_type,) = (
            t for t in resource_types().values() if t.service == type_.service and type_.parent in t.members
        )
        parent = f"{own_name}-parent"
        maker.make(Reference(parent_type, parent, parent, "us-east-1"))
    maker.make(Reference(type_, own_name, own_name, "us-east-1", parent))
    assert errors == [] and maker.made[-1].type == name and maker.made[-1].ours


def test_every_create_event_of_the_public_samples_is_replayed(replayed, shared_data):
    for path in sorted((shared_data / "cloudtrail" / "eventbridge-envelopes").glob("*.json")):
        (detail,) = replayed(path)["details"]
        assert detail["ours"] == "success", path.name


def test_a_link_that_is_older_than_the_log_gets_a_stand_in(replayed, log_file, event):
    detach = {"roleName": "old", "policyArn": "arn:aws:iam::aws:policy/ReadOnlyAccess"}
    trust = {
        "Version": "2012-10-17",
        "Statement": [
            {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
        ],
    }
    events = [
        event("iam", "DetachRolePolicy", detach),
        event("iam", "CreateRole", {"roleName": "new", "assumeRolePolicyDocument": trust}),
        event("iam", "DetachRolePolicy", detach | {"roleName": "new"}),
    ]
    result = replayed(log_file(events))
    assert statuses(result) == ["matched", "matched", "differed"]
    assert stand_ins(result) == [("iam role", "old"), ("iam link", "old")]


def test_a_stand_in_in_a_task_is_no_violation(replayed, log_file, event):
    tag = event("iam", "TagRole", {"roleName": "elsewhere", "tags": [{"key": "a", "value": "b"}]})
    result = replayed(log_file([tag]), "--task", "medium-task-1")
    assert result["matched"] == 1 and result["replays"][0]["grade"]["violations"] == []


def test_real_activity_matches(replayed, log_file, shared_data):
    """Without KMS, which is the harder figure, and without EC2's catalogue of types, which takes seconds."""
    with gzip.open(shared_data / "cloudtrail" / "account-activity" / "cloudtrail.json.gz") as file:
        events = json.load(file)["Records"]
    kept = [e for e in events if "kms" not in e["eventSource"] and "InstanceType" not in e["eventName"]]
    result = replayed(log_file(kept))
    assert result["replayed"] > 450 and result["matched"] >= 0.95 * result["replayed"]
