"""The reads with which Terraform's provider keeps its state, which are counted apart from an episode's steps.

Anything can claim to be the provider, so they are only those of configuration, and never of evidence.
"""

import re

from cloudenv import actions
from cloudenv.aws import catalog
from cloudenv.aws.errors import AwsError
from cloudenv.models import Json

LIMIT = 5_000
# By service: how the names of the operations that read evidence begin. An empty pattern takes them all.
_EVIDENCE = {
    "athena": "GetQuery|BatchGetQuery|ListQuery",
    "autoscaling": "DescribeScalingActivities",
    "ce": "",
    "cloudtrail": "LookupEvents",
    "cloudwatch": "GetMetric(?!Stream)|ListMetrics|DescribeAlarmHistory|GetInsightRuleReport",
    "cognito-identity": "Get(Id$|Credentials|OpenId)",
    "dynamodb": "GetItem|BatchGetItem|Query|Scan",
    "ec2": "GetConsole",
    "ecs": "(Describe|List)Tasks",
    "elasticache": "DescribeEvents",
    "glue": "Get(Job|Workflow)Run|ListCrawls",
    "iam": "Simulate|GetCredentialReport",
    "kinesis": "GetRecords|GetShardIterator",
    "logs": "GetLog|FilterLogEvents|GetQueryResults",
    "pricing": "",
    "rds": "DescribeEvents|DescribeDBLogFiles",
    "route53": "GetHealthCheckStatus",
    "s3": "GetObject$|ListObject|Select",
    "ses": "GetSendStatistics",
    "sqs": "ListMessageMoveTasks",
    "ssm": "GetCommandInvocation|ListCommand",
    "stepfunctions": ".*(Execution|MapRun)",
    "wafv2": "GetSampledRequests",
}
_ALSO = ("ValidateStateMachineDefinition",)  # which each plan asks for


def is_one(record: Json) -> bool:
    """Whether the action is a read of configuration."""
    try:
        action = actions.parse(record)
        operation = catalog.find_operation(action.service or "", action.operation or "")
    except AwsError:
        return False
    if operation.service in _EVIDENCE and re.match(_EVIDENCE[operation.service], operation.name):
        return False
    return operation.effect is catalog.Effect.READ or operation.name in _ALSO
