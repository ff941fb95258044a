"""A parameter works, is refused, or is said to have no effect."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from cloudenv import Episode
from cloudenv.agents.llm.narrator import Narrator
from cloudenv.aws import catalog, treatments
from cloudenv.aws.listings import listing_of
from cloudenv.aws.names import ACCOUNT_ID, START_TIME

KEY = {"TableName": "orders", "Key": {"id": {"S": "1"}}}
OBJECT = {"Bucket": "data", "Key": "a"}


def replica_with(key):
    return {"Name": "a", "AddReplicaRegions": [{"Region": "us-west-2", "KmsKeyId": key}]}


def shape_at(shape, path):
    shapes = [shape] * bool(shape)
    for step in treatments.steps_of(path):
        shapes = [getattr(each, "member", each) for each in shapes]
        if step == "**":
            shapes = shapes_within(shapes)
        elif step.startswith("["):
            shapes = [each for each in shapes if {"Value", "value"} & set(getattr(each, "members", ()))]
        else:
            found = (
                getattr(each, "members", {}).get(step) or getattr(each, "value", None) for each in shapes
            )
            shapes = list(filter(None, found))
    return next(iter(shapes), None)


def shapes_within(shapes):
    found = {}
    while shapes:
        if (shape := shapes.pop()).name not in found:
            found[shape.name] = shape
            shapes += getattr(shape, "members", {}).values()
            shapes += [getattr(shape, name) for name in ("member", "value") if hasattr(shape, name)]
    return list(found.values())


@pytest.mark.parametrize("service", sorted({row.service for row in treatments.rows()}))
def test_the_table_fits_the_models(service):
    names = catalog.operation_names(service)
    for row in (each for each in treatments.rows() if each.service == service):
        assert row.treatment in treatments.TREATMENTS
        for pattern in row.operations.split():
            assert any(map(row._replace(operations=pattern).covers, names)), pattern
        operations = [catalog.find_operation(service, name) for name in names if row.covers(name)]
        for entry in treatments.entries_in(row):
            taking = [each for each in operations if shape_at(each.model.input_shape, entry.path)]
            assert taking or entry.path == treatments.WHOLE, entry
            assert entry.operator in (("", *"=^<>") if row.treatment == "selects" else ("", "!=", "~")), entry
            if entry.operator == "~":
                re.compile(entry.operand)
            if row.treatment == "selects" and entry.operator:
                for each in taking:
                    lists = [each.model.output_shape.members[name] for name in listing_of(each).lists]
                    assert all(shape_at(lists[0], path) for path in entry.operand.split("|")), entry
        assert row.treatment != "paged" or all(listing_of(each).paging for each in operations), row


@pytest.mark.parametrize(
    ("call", "payload", "name"),
    [
        ("dynamodb DeleteItem", KEY | {"Expected": {"id": {"Value": {"S": "2"}}}}, "Expected"),
        ("dynamodb DeleteItem", KEY | {"ConditionalOperator": "OR"}, "ConditionalOperator"),
        ("dynamodb DeleteItem", KEY | {"ConditionalOperator": "AND"}, None),
        (
            "kinesis PutRecord",
            {"StreamName": "s", "PartitionKey": "k", "Data": "x", "DryRun": True},
            "DryRun",
        ),
        ("kinesis PutRecord", {"StreamName": "s", "PartitionKey": "k", "Data": "x", "DryRun": False}, None),
        ("glue GetDatabases", {"CatalogId": "999999999999"}, "CatalogId"),
        (
            "ec2 CreateSnapshots",
            {"InstanceSpecification": {"InstanceId": "i-1", "ExcludeDataVolumeIds": ["vol-1"]}},
            "ExcludeDataVolumeIds",
        ),
        ("glue GetDatabases", {"CatalogId": ACCOUNT_ID}, None),
        ("kms GenerateRandom", {"NumberOfBytes": 1, "CustomKeyStoreId": "cks-1"}, "CustomKeyStoreId"),
        ("secretsmanager CreateSecret", {"Name": "a", "Type": "partner"}, "Type"),
        ("secretsmanager CreateSecret", replica_with("alias/mine"), "AddReplicaRegions.KmsKeyId"),
        ("secretsmanager CreateSecret", replica_with("alias/aws/secretsmanager"), None),
        ("iam ListServiceSpecificCredentials", {"ServiceName": "bedrock.amazonaws.com"}, "ServiceName"),
        ("s3 RestoreObject", OBJECT | {"RestoreRequest": {"Type": "SELECT"}}, "RestoreRequest.Type"),
        ("s3 PutObject", OBJECT | {"ObjectLockEventHold": "ON"}, "ObjectLockEventHold"),
        (
            "rds RestoreDBInstanceFromDBSnapshot",
            {"DBInstanceIdentifier": "a", "DBClusterSnapshotIdentifier": "b"},
            "DBClusterSnapshotIdentifier",
        ),
        ("lambda UpdateFunctionCode", {"FunctionName": "f", "S3ObjectStorageMode": "REFERENCE"}, "Mode"),
        ("lambda UpdateFunctionCode", {"FunctionName": "f", "S3ObjectStorageMode": "COPY"}, None),
        ("kinesis ListShards", {"StreamName": "s", "ShardFilter": {"Type": "AT_TIMESTAMP"}}, "ShardFilter"),
        ("logs DescribeResourcePolicies", {"policyScope": "RESOURCE"}, "policyScope"),
        ("logs DescribeResourcePolicies", {"policyScope": "ACCOUNT"}, None),
        ("events CreateEventBus", {"Name": "b", "LogConfig": {"Level": "INFO"}}, "LogConfig"),
        ("events CreateEventBus", {"Name": "b", "LogConfig": {"Level": "OFF"}}, None),
        ("events PutPartnerEvents", {"Entries": [{"Source": "a"}]}, "PutPartnerEvents"),
        ("sns CreateTopic", {"Name": "t", "DataProtectionPolicy": "{}"}, "DataProtectionPolicy"),
        ("ec2 DescribeRegions", {"Filters": [{"Name": "colour", "Values": ["red"]}]}, "colour"),
    ],
)
def test_what_would_give_a_wrong_answer_is_refused(aws, call, payload, name):
    if name:
        with pytest.raises(Exception, match=f"NotImplemented.*{name}"):
            aws(call, **payload)
    else:
        assert aws.error(call, **payload) != "NotImplemented"


def target(arn):
    return {"Targets": [{"Arn": arn}]}


@pytest.mark.parametrize(
    ("call", "payload", "name"),
    [
        ("s3 PutBucketCors", {}, "PutBucketCors"),
        ("s3 PutBucketReplication", {}, None),
        ("s3 PutObject", {"RequestPayer": "requester"}, None),
        ("ec2 RunInstances", {"CpuOptions": {"CoreCount": 1}}, "CpuOptions"),
        ("ec2 RunInstances", {"ClientToken": "a", "EnclaveOptions": {"Enabled": False}}, None),
        ("lambda CreateFunction", {"Architectures": ["arm64"]}, "Architectures"),
        ("lambda CreateFunction", {"Architectures": ["x86_64"], "SnapStart": {"ApplyOn": "None"}}, None),
        ("events PutTargets", target(f"arn:aws:ecs:us-east-1:{ACCOUNT_ID}:cluster/a"), "Targets.Arn"),
        ("events PutTargets", target("arn:aws:sqs:us-east-1:999999999999:a"), "Targets.Arn"),
        ("events PutTargets", target(f"arn:aws:sqs:us-east-1:{ACCOUNT_ID}:a"), None),
    ],
)
def test_a_setting_other_than_the_default_gets_a_notice(call, payload, name):
    notices = treatments.notices(catalog.find_operation(*call.split()), payload)
    assert [name in each for each in notices] == [True] * bool(name)


def attributes(**given):
    return {"Attributes": [{"Key": key.replace("__", "."), "Value": value} for key, value in given.items()]}


def containers(*given):
    return {"containerDefinitions": [{"name": "app", "image": "app", **each} for each in given]}


def web_rules(statement):
    return {
        "Rules": [
            {"Statement": {"AndStatement": {"Statements": [{"NotStatement": {"Statement": statement}}]}}}
        ]
    }


def breaker(is_on):
    return {"deploymentConfiguration": {"deploymentCircuitBreaker": {"enable": is_on, "rollback": is_on}}}


def bucket_update(**given):
    return {"ExtendedS3DestinationUpdate": given}


def body_limit(size):
    return {"AssociationConfig": {"RequestBody": {"API_GATEWAY": {"DefaultSizeInspectionLimit": size}}}}


@pytest.mark.parametrize(
    ("call", "payload", "subject"),
    [
        ("ecs UpdateService", breaker(True), "deploymentConfiguration.deploymentCircuitBreaker"),
        ("ecs UpdateService", breaker(False), None),
        (
            "ecs RegisterTaskDefinition",
            containers({}, {"healthCheck": {"command": ["true"]}}),
            "containerDefinitions.healthCheck",
        ),
        (
            "ecs RegisterTaskDefinition",
            containers({"mountPoints": [], "logConfiguration": {"logDriver": "awslogs"}}),
            None,
        ),
        (
            "ecs CreateCluster",
            {"settings": [{"name": "containerInsights", "value": "enabled"}]},
            "this value of settings[containerInsights]",
        ),
        (
            "elbv2 ModifyTargetGroupAttributes",
            attributes(stickiness__enabled="true"),
            "this value of Attributes[stickiness.enabled]",
        ),
        (
            "elbv2 ModifyTargetGroupAttributes",
            attributes(stickiness__enabled="false", deregistration_delay__timeout_seconds="5"),
            None,
        ),
        (
            "firehose UpdateDestination",
            bucket_update(Prefix="a/!{timestamp:yyyy}/"),
            "this value of ExtendedS3DestinationUpdate.Prefix",
        ),
        ("firehose UpdateDestination", bucket_update(Prefix="a/", S3BackupMode="Disabled"), None),
        (
            "wafv2 UpdateWebACL",
            web_rules({"RateBasedStatement": {"Limit": 100}}),
            "RateBasedStatement within Rules",
        ),
        ("wafv2 UpdateWebACL", web_rules({"GeoMatchStatement": {"CountryCodes": ["US"]}}), None),
        (
            "wafv2 UpdateWebACL",
            body_limit("KB_64"),
            "this value of AssociationConfig.RequestBody.*.DefaultSizeInspectionLimit",
        ),
        ("wafv2 UpdateWebACL", body_limit("KB_16"), None),
        (
            "s3 PutBucketVersioning",
            {"VersioningConfiguration": {"MFADelete": "Enabled"}},
            "this value of VersioningConfiguration.MFADelete",
        ),
    ],
)
def test_a_nested_setting_gets_one_notice_with_its_path(call, payload, subject):
    notices = treatments.notices(catalog.find_operation(*call.split()), payload)
    assert [each.partition(" is ")[0] for each in notices] == [f"{call}: {subject}"] * bool(subject)


@pytest.mark.parametrize(
    ("setting", "value", "count"),
    [
        ("throttling/rateLimit", "0.5", 1),
        ("throttling/burstLimit", "100", 1),
        ("throttling/rateLimit", "0.0", 0),
        ("throttling/burstLimit", "-1", 0),  # how Terraform says that there is no limit
    ],
)
def test_a_stages_throttling_gets_a_notice_unless_it_stops_everything(setting, value, count):
    change = {"op": "replace", "path": f"/*/*/{setting}", "value": value}
    other = {"op": "replace", "path": "/description", "value": "1"}
    update = catalog.find_operation("apigateway", "UpdateStage")
    for each in (change, dict(reversed(change.items()))):
        assert len(treatments.notices(update, {"patchOperations": [other, each]})) == count


@pytest.mark.parametrize("verb", ["Modify", "Reset"])
@pytest.mark.parametrize("noun", ["DBParameterGroup", "DBClusterParameterGroup"])
def test_a_parameter_that_should_wait_for_a_reboot_gets_a_notice(verb, noun):
    operation = catalog.find_operation("rds", verb + noun)
    now, later = (
        treatments.notices(operation, {"Parameters": [{"ParameterName": "a", "ApplyMethod": each}]})
        for each in ("immediate", "pending-reboot")
    )
    assert now == [] and ["Parameters.ApplyMethod" in each for each in later] == [True]


def test_a_private_zone_gets_a_notice_and_a_public_one_does_not():
    create = catalog.find_operation("route53", "CreateHostedZone")
    notices = [
        treatments.notices(create, {"HostedZoneConfig": {"PrivateZone": each}}) for each in (True, False)
    ]
    assert list(map(len, notices)) == [1, 0]


def test_the_survey_finds_a_nested_member_that_has_no_row(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts" / "sweep")
    nested, operation = import_module("nested"), catalog.find_operation("scheduler", "CreateSchedule")
    assert nested.untreated(operation) == []
    monkeypatch.setattr(treatments, "entries", lambda *_: ())
    assert nested.untreated(operation) == ["Target.EcsParameters", "Target.SageMakerPipelineParameters"]


def test_a_notice_is_in_the_observation_and_the_transcript_and_is_otherwise_absent():
    episode = Episode("sandbox")
    action = {"service": "sns", "operation": "CreateTopic", "payload": {"Name": "a"}}
    assert "notices" not in episode.step(action).model_dump()["operation_result"]

    action["payload"] = {"Name": "b", "Attributes": {"DeliveryPolicy": '{"http": {}}'}}
    observation = episode.step(action)
    [notice] = observation.model_dump()["operation_result"]["notices"]
    assert "DeliveryPolicy" in notice and notice in Narrator().update(observation)


def test_listings_are_selected_and_paged(aws):
    for name in "abcde":
        aws("iam CreateGroup", GroupName=name, Path="/other/" if name == "b" else "/team/")
    pages, marker = [], {}
    while not pages or marker:
        page = aws("iam ListGroups", PathPrefix="/team", MaxItems=3, **marker)
        pages.append(("".join(each["GroupName"] for each in page["Groups"]), page["IsTruncated"]))
        marker = {"Marker": page["Marker"]} if page["IsTruncated"] else {}
    assert pages == [("acd", True), ("e", False)]


def test_several_lists_are_paged_as_one(aws):
    aws("iam CreateUser", UserName="a")
    aws("iam CreateGroup", GroupName="b")
    asked = {"Filter": ["User", "Group"], "MaxItems": 1}
    first = aws("iam GetAccountAuthorizationDetails", **asked)
    second = aws("iam GetAccountAuthorizationDetails", **asked, Marker=first["Marker"])
    sizes = [len(page[name]) for page in (first, second) for name in ("UserDetailList", "GroupDetailList")]
    assert sizes == [1, 0, 0, 1] and not second["IsTruncated"]


def filters(name, *values):
    return {"Filters": [{"Name": name, "Values": list(values)}]}


@pytest.mark.parametrize(
    ("call", "payload", "count"),
    [
        ("DescribeRegions", filters("region-name", "us-??st-1"), 2),
        ("DescribeAvailabilityZones", filters("opt-in-status", "opt-in-not-required"), 6),
        ("DescribeVpcPeeringConnections", filters("status-code", "pending-acceptance"), 1),
        ("DescribeVpcPeeringConnections", filters("requester-vpc-info.vpc-id", "vpc-0"), 0),
        ("DescribeTags", filters("tag:team", "a\\*"), 1),
        ("DescribeTags", filters("tag-key", "other"), 0),
    ],
)
def test_filters_are_named_after_fields(aws, call, payload, count):
    one, other = (aws("ec2 CreateVpc", CidrBlock=f"10.{n}.0.0/16")["Vpc"]["VpcId"] for n in (1, 2))
    aws("ec2 CreateVpcPeeringConnection", VpcId=one, PeerVpcId=other)
    aws("ec2 CreateTags", Resources=[one], Tags=[{"Key": "team", "Value": "a*"}])
    [items] = aws(f"ec2 {call}", **payload).values()
    assert len(items) == count


def test_snapshots_and_images_are_selected_and_shared(aws):
    image = aws("ec2 CreateImage", InstanceId=aws.launch(), Name="mine")["ImageId"]
    assert not aws("ec2 DescribeImages", ImageIds=[image], **filters("name", "other"))["Images"]
    assert aws("ec2 DescribeImages", ImageIds=[image], Owners=["self"])["Images"]
    assert not aws("ec2 DescribeSnapshots", OwnerIds=["999999999999"])["Snapshots"]
    [snapshot] = aws("ec2 DescribeSnapshots", OwnerIds=["self"])["Snapshots"]

    subject = {"SnapshotId": snapshot["SnapshotId"], "Attribute": "createVolumePermission"}
    before = aws.account.inventory
    aws("ec2 ModifySnapshotAttribute", **subject, CreateVolumePermission={"Add": [{"Group": "all"}]})
    assert aws("ec2 DescribeSnapshotAttribute", **subject)["CreateVolumePermissions"] == [{"Group": "all"}]
    assert aws.account.inventory is not before


def test_a_databases_events_are_held_to_their_times(aws):
    database = {"DBInstanceIdentifier": "main", "DBInstanceClass": "db.t3.micro", "Engine": "postgres"}
    aws("rds CreateDBInstance", **database, MasterUsername="owner", MasterUserPassword="password")
    aws.account.advance(7200)
    spans = {"Duration": 180}, {"Duration": 60}, {"EndTime": START_TIME + 60}, {"StartTime": START_TIME + 60}
    assert [bool(aws("rds DescribeEvents", **each)["Events"]) for each in spans] == [True, False, True, False]


def test_task_definitions_are_sorted_and_tasks_listed_by_launch_type(aws):
    for _ in range(2):
        containers = [{"name": "app", "image": "app", "memory": 128}]
        aws("ecs RegisterTaskDefinition", family="app", containerDefinitions=containers)
    assert [arn[-1] for arn in aws("ecs ListTaskDefinitions", sort="DESC")["taskDefinitionArns"]] == [
        "2",
        "1",
    ]
    aws("ecs CreateCluster")
    aws("ecs RunTask", taskDefinition="app", launchType="FARGATE")
    assert [len(aws("ecs ListTasks", launchType=each)["taskArns"]) for each in ("FARGATE", "EC2")] == [1, 0]


def test_a_trace_from_when_they_were_ignored_is_not_called_edited(cli):
    outcome = cli("replay", Path(__file__).with_name("ignored-by-0.1.0.jsonl.gz"), "--json")
    assert (outcome.code, outcome.json["replays"][0]["verdict"]) == (0, "release")
