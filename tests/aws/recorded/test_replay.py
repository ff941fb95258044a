"""EC2, Auto Scaling, load balancers, RDS and Cost Explorer, as AWS was recorded answering."""

import pytest

MAY = {
    "TimePeriod": {"Start": "2026-05-01", "End": "2026-06-01"},
    "Granularity": "MONTHLY",
    "Metrics": ["UnblendedCost"],
}
BY_RESOURCE = {"Dimensions": {"Key": "RESOURCE_ID", "Values": ["i-1"]}}
DATABASE = {"DBInstanceIdentifier": "orders", "DBInstanceClass": "db.m5.large", "Engine": "mysql"}
OWNER = {"MasterUsername": "owner", "MasterUserPassword": "example-pass"}


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("ami-amazon-linux-latest/al2023-ami-kernel-default-arm64", "t4g.micro"),
        ("ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2", "t3.micro"),
        ("ecs/optimized-ami/amazon-linux-2/recommended/image_id", "t3.micro"),
    ],
)
def test_the_image_that_a_public_parameter_names_launches(aws, name, size):
    assert aws.launch(
        size, ImageId=aws("ssm GetParameter", Name=f"/aws/service/{name}")["Parameter"]["Value"]
    )


def test_an_instance_has_its_templates_user_data(aws):
    aws("ec2 CreateLaunchTemplate", LaunchTemplateName="web", LaunchTemplateData={"UserData": "aGk="})
    id = aws.launch(LaunchTemplate={"LaunchTemplateName": "web"})
    assert aws("ec2 DescribeInstanceAttribute", InstanceId=id, Attribute="userData")["UserData"] == {
        "Value": "aGk="
    }


def test_an_id_that_is_given_twice_is_described_once(aws):
    id = aws("ec2 DescribeRouteTables")["RouteTables"][0]["RouteTableId"]
    assert len(aws("ec2 DescribeRouteTables", RouteTableIds=[id, id])["RouteTables"]) == 1


@pytest.mark.parametrize(
    ("call", "payload", "code"),
    [
        ("ec2 StopInstances", {"InstanceIds": ["web"]}, "InvalidInstanceID.Malformed"),
        ("ec2 DeleteVolume", {"VolumeId": "data"}, "InvalidParameterValue"),
        ("ec2 AllocateHosts", {"AvailabilityZone": "us-east-1a"}, "MissingParameter"),
        ("ec2 DescribeLaunchTemplateVersions", {"Versions": ["new"]}, "InvalidParameterValue"),
        ("autoscaling DescribeLaunchConfigurations", {"NextToken": "1"}, "InvalidNextToken"),
        (
            "elbv2 CreateRule",
            {"ListenerArn": "a", "Priority": 1, "Conditions": [], "Actions": []},
            "ValidationError",
        ),
        ("rds DescribeOptionGroups", {}, None),
        ("rds RestoreDBInstanceFromDBSnapshot", {"DBInstanceIdentifier": "a"}, "InvalidParameterCombination"),
        ("rds CreateDBInstance", DATABASE | OWNER | {"AllocatedStorage": 10}, None),
        (
            "rds CreateDBInstance",
            DATABASE | OWNER | {"StorageType": "gp3", "Iops": 3000},
            "InvalidParameterCombination",
        ),
        ("ce GetCostAndUsage", MAY | {"Filter": {"Not": BY_RESOURCE}}, "ValidationException"),
        ("ce GetCostAndUsage", MAY | {"GroupBy": [{"Type": "TAG", "Key": "RESOURCE_ID"}]}, None),
        ("ce GetCostAndUsage", MAY | {"GroupBy": [{"Type": "DIMENSION", "Key": "TENANCY"}]}, None),
        ("ce GetCostAndUsageWithResources", MAY | {"Filter": BY_RESOURCE}, None),
    ],
)
def test_outcome(aws, call, payload, code):
    assert aws.error(call, **payload) == code
