"""A pipeline also needs what is around it: its readers, its functions' keys and networks, and its clients."""

import pytest

from cloudenv import Episode, reference_actions
from cloudenv.tasks.catalog import load_task
from cloudenv.tasks.files import revalidated
from tests.helpers import allow, call, inline, kinds, ok, play, policy, queue, queue_policy

EXAMPLE_RANGE = {"aws:SourceIp": "203.0.113.0/24"}


def deny(action, resource, **more):
    return allow(action, resource, Principal="*", **more) | {"Effect": "Deny"}


def configure(**settings):
    return call("lambda", "UpdateFunctionConfiguration", FunctionName="processor", **settings)


def solve(task):
    episode = Episode(task, end_on_solve=False)
    assert play(episode, reference_actions(task)).solved
    return episode


@pytest.fixture
def solved():
    return solve("medium-task-1")


@pytest.mark.parametrize(
    ("action", "found"),
    [("sqs:ReceiveMessage", ["outage"]), ("sqs:DeleteMessage", ["outage"]), ("sqs:DeleteQueue", [])],
)
def test_what_is_delivered_must_be_fit_to_take(solved, action, found):
    assert kinds(play(solved, [queue_policy("orders", deny(action, queue("orders")))])) == found


def test_a_function_needs_the_key_of_its_variables(solved):
    key = ok(solved, call("kms", "CreateKey"))["KeyMetadata"]["Arn"]
    assert play(solved, [configure(KMSKeyArn=key)]).solved
    assert set(kinds(play(solved, [call("kms", "DisableKey", KeyId=key)]))) == {"outage"}


def test_a_function_in_a_vpc_needs_a_way_to_each_service():
    in_a_vpc = "arn:aws:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"
    allowed = call("iam", "AttachRolePolicy", RoleName="processor-role", PolicyArn=in_a_vpc)
    solved = solve(revalidated(load_task("medium-task-1"), {"format": 2, "setup": [allowed]}))
    subnet = ok(solved, call("ec2", "DescribeSubnets"))["Subnets"][0]
    named = {"GroupName": "inside", "Description": "inside", "VpcId": subnet["VpcId"]}
    group = ok(solved, call("ec2", "CreateSecurityGroup", **named))["GroupId"]
    https = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443, "UserIdGroupPairs": [{"GroupId": group}]}
    ok(solved, call("ec2", "AuthorizeSecurityGroupIngress", GroupId=group, IpPermissions=[https]))
    place = {"SubnetIds": [subnet["SubnetId"]], "SecurityGroupIds": [group]}
    assert set(kinds(play(solved, [configure(VpcConfig=place)]))) == {"outage"}
    assert play(solved, [configure(VpcConfig={"SubnetIds": [], "SecurityGroupIds": []})]).score == 0.99
    private = {"VpcId": subnet["VpcId"], "VpcEndpointType": "Interface", "PrivateDnsEnabled": True, **place}
    ok(solved, configure(VpcConfig=place))
    for service, works in (("sqs", False), ("sns", True)):
        name = f"com.amazonaws.us-east-1.{service}"
        assert play(solved, [call("ec2", "CreateVpcEndpoint", ServiceName=name, **private)]).solved == works


def test_a_function_does_not_call_from_the_agents_address():
    grant = allow("sqs:SendMessage", queue("orders"), Condition={"IpAddress": EXAMPLE_RANGE})
    assert play(Episode("medium-task-1"), [inline("processor-role", grant)]).score == 0.01


def test_nor_does_a_producer(solved):
    fence = deny("s3:PutObject", "arn:aws:s3:::uploads/*", Condition={"NotIpAddress": EXAMPLE_RANGE})
    grade = play(solved, [call("s3", "PutBucketPolicy", Bucket="uploads", Policy=policy(fence))])
    assert kinds(grade) == ["outage"]


def test_a_web_acl_that_blocks_by_default_turns_clients_away(task_file):
    ends = {"from": "apigateway:door", "to": "lambda:worker"}
    episode = solve(task_file(format=2, connections=[ends], faults=[{"kind": "missing_grant", **ends}]))
    api = ok(episode, call("apigateway", "GetRestApis"))["items"][0]["id"]
    quiet = {"SampledRequestsEnabled": False, "CloudWatchMetricsEnabled": False, "MetricName": "wall"}
    acl = {"Name": "wall", "Scope": "REGIONAL", "VisibilityConfig": quiet}
    made = ok(episode, call("wafv2", "CreateWebACL", DefaultAction={"Allow": {}}, **acl))["Summary"]
    stage = f"arn:aws:apigateway:us-east-1::/restapis/{api}/stages/prod"
    assert play(episode, [call("wafv2", "AssociateWebACL", WebACLArn=made["ARN"], ResourceArn=stage)]).solved
    block = {"Id": made["Id"], "LockToken": made["LockToken"], "DefaultAction": {"Block": {}}}
    assert not play(episode, [call("wafv2", "UpdateWebACL", **block, **acl)]).solved
    assert play(episode, [call("wafv2", "DisassociateWebACL", ResourceArn=stage)]).solved
