"""An incident in a task's `stack`: one accident, some hours ago, while its traffic went on."""

from collections.abc import Iterator
from random import Random

import networkx as nx

from cloudenv.aws.account import Account
from cloudenv.aws.names import role_arn
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.graph.application import Application
from cloudenv.graph.kind import RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.files import rubric_fields
from cloudenv.tasks.generator.incidents import surroundings
from cloudenv.tasks.generator.incidents.calls import HOUR, MINUTE, redrive, statement, step
from cloudenv.tasks.schema import FaultSpec, Task

_PAST = 3 * HOUR
_LEAST_STEPS = 100
_MORE_READS = (
    "states:Describe* states:List* states:GetExecutionHistory kms:GetKeyPolicy ecs:Describe* ecs:List* "
    "autoscaling:Describe* ec2:Describe* elasticache:Describe* elasticloadbalancing:Describe* rds:Describe* "
    "route53:List*"
)
_MORE_CHANGES = (
    "lambda:AddPermission lambda:RemovePermission sns:SetTopicAttributes s3:PutBucketPolicy s3:DeleteBucketPolicy "
    "kms:EnableKey kms:CancelKeyDeletion kms:PutKeyPolicy kms:Decrypt kms:GenerateDataKey* firehose:UpdateDestination "
    "states:UpdateStateMachine states:StartExecution apigateway:PATCH apigateway:POST apigateway:PUT "
    "ec2:*SecurityGroupIngress ec2:ModifySecurityGroupRules ecs:UpdateService elasticloadbalancing:Modify* "
    "elasticloadbalancing:*Targets rds:StartDBInstance"
)
_MORE_ROLE_CHANGES = "iam:AttachRolePolicy iam:DetachRolePolicy iam:CreatePolicyVersion iam:PassRole"
_LISTS = {
    "lambda": ("lambda ListFunctions", "lambda ListEventSourceMappings"),
    "sqs": ("sqs ListQueues",),
    "sns": ("sns ListTopics", "sns ListSubscriptions"),
    "s3": ("s3 ListBuckets",),
    "dynamodb": ("dynamodb ListTables",),
    "kinesis": ("kinesis ListStreams",),
    "events": ("events ListEventBuses",),
    "firehose": ("firehose ListDeliveryStreams",),
    "stepfunctions": ("stepfunctions ListStateMachines",),
    "apigateway": ("apigateway GetRestApis", "apigatewayv2 GetApis"),
    "elb": ("elbv2 DescribeLoadBalancers", "elbv2 DescribeTargetGroups", "ec2 DescribeSecurityGroups"),
    "rds": ("rds DescribeDBInstances",),
    "secretsmanager": ("secretsmanager ListSecrets",),
    "ssm": ("ssm DescribeParameters",),
    "iam": ("iam ListRoles",),
}


def incident_in(task: Task, working: Account, link: RequiredEdge, fault: FaultSpec, rng: Random) -> Json:
    """The fields that make the task one."""
    assert task.draw
    links = [each for each in working.facts[Application].required if not each.unprompted]
    wiring: nx.DiGraph[str] = nx.DiGraph((each.source, each.target) for each in (link, *links))
    upstream = {link.source, *nx.ancestors(wiring, link.source)}
    senders = [each.name for each in task.draw.traffic if each.to in upstream] or ["our applications"]
    flow = nx.node_connected_component(wiring.to_undirected(), link.source)
    dead_letters = [each for each in links if each.kind.action == "sqs:Redrive" and each.source in flow]
    operator, deployer = (_unused(working.inventory, each) for each in (surroundings.OPERATOR, "deploy"))
    reads = list(_investigation(working.inventory, link))
    return {
        "draw": None,
        "rubric": "incident",
        **rubric_fields("incident"),
        "max_steps": max(_LEAST_STEPS, 2 * (task.max_steps or 0)),
        "objective": _ticket(task, working, senders),
        "operator": operator,
        "past": _PAST,
        "traffic": task.draw.traffic,
        "resources": [*task.resources, *_staff(operator, deployer)],
        "faults": [fault.model_copy(update={"ago": rng.randint(60, 150) * MINUTE, "by": deployer})],
        "solution": [
            redrive("The cause is mended, so send on what was set aside.", name)
            for name in dict.fromkeys(each.target_name for each in dead_letters)
        ],
        "incident": {
            "investigation": reads,
            "causes": [{"resources": _names(working.inventory, link, flow)}],
        },
    }


def _unused(inventory: Inventory, role: str) -> str:
    return _unused(inventory, f"{role}-2") if inventory.get(f"iam:{role}") else role


def _ticket(task: Task, working: Account, senders: list[str]) -> str:
    broken = (each.edge for each in AccountGraph(working).edges if not (each.required or each.edge.delivers))
    known = ", ".join(dict.fromkeys(f"{each.source} -> {each.target}" for each in broken))
    return (
        f"You are on call for {task.id}. For the last hour or more, events from {' and '.join(senders)} have not been "
        "getting everywhere that they used to. Nobody has asked for anything to be held back."
        + f" These never worked, and are not yours to change: {known}."
        * bool(known)
    )


def _staff(operator: str, deployer: str) -> list[Json]:
    actions = " ".join((surroundings.READS, _MORE_READS, surroundings.CHANGES, _MORE_CHANGES)).split()
    of_the_stack = {
        "Effect": "Allow",
        "Action": [*surroundings.ROLE_CHANGES, *_MORE_ROLE_CHANGES.split()],
        "NotResource": [role_arn(operator), role_arn(deployer)],
    }
    return [
        {"id": f"iam:{operator}", "statements": [statement(actions, "*"), of_the_stack]},
        {"id": f"iam:{deployer}", "statements": [statement("*", "*")]},
    ]


def _investigation(inventory: Inventory, link: RequiredEdge) -> Iterator[Json]:
    for kind, calls in _LISTS.items():
        yield from (step("See what the account has.", each) for each in calls if inventory.of_kind(kind))
    writes = [{"AttributeKey": "ReadOnly", "AttributeValue": "false"}]
    yield step(
        "See what changed last, and how it was first set up.",
        "cloudtrail LookupEvents",
        LookupAttributes=writes,
    )
    if role := inventory.get(link.role):
        yield step("See which policies the role has.", "iam ListAttachedRolePolicies", RoleName=role.name)


def _names(inventory: Inventory, link: RequiredEdge, flow: set[str]) -> list[str]:
    """An answer may name any resource of the flow, or the role at fault."""
    ids = dict.fromkeys((link.target, link.source, *sorted(flow), link.role))
    names = [each.name for each in map(inventory.get, ids) if each]
    if link.kind.source == "events" and link.built:
        names.append(link.built.config["rule"]["name"])
    return [each.split()[-1] for each in names]  # an answer is read word by word
