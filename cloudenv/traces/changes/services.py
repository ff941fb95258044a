"""Changes to what single services answer, where no other file of this package has the subject."""

from cloudenv.traces.changes.change import (
    OUTCOME,
    RESULT,
    Change,
    error_of,
    in_result,
    now_emulated,
)
from cloudenv.traces.changes.conditions import (
    has_improvised,
    lacks_a_forwarded_permission,
    left_a_speed_to_gp3,
    uses,
)

_NETWORKS = "Tasks now have private subnets, routes and gateways."

SERVICE_CHANGES = (
    *(
        Change(2, _NETWORKS, in_result(fields), calls, uses("ec2", "rds", "elasticache"), added=added)
        for fields, calls, added in (
            ("DBInstance.DBSubnetGroup DBInstances.DBSubnetGroup", "rds .*", True),
            ("CacheCluster.CacheSubnetGroupName CacheClusters.CacheSubnetGroupName", "elasticache .*", True),
            ("DBSubnetGroups CacheSubnetGroups", "(rds|elasticache) Describe.*", False),
            (
                "Subnets RouteTables NetworkAcls.Associations InternetGateways NetworkInterfaces",
                "ec2 Describe.*",
                False,
            ),
            ("SecurityGroups.IpPermissions SecurityGroupRules Tags", "ec2 Describe.*", False),
            ("Reservations.Instances.NetworkInterfaces", "ec2 DescribeInstances", False),
        )
    ),
    Change(
        2,
        "An endpoint is a gateway unless it is given a type.",
        in_result("VpcEndpoint.VpcEndpointType VpcEndpoints.VpcEndpointType"),
        "ec2 .*",
        added=True,
    ),
    Change(
        3,
        "A mapping now gives the result of its last batch.",
        in_result("LastProcessingResult EventSourceMappings.LastProcessingResult"),
        "lambda .*EventSourceMappings?",
        added=True,
    ),
    Change(
        3,
        "A function now gives the time of its last update.",
        tuple(f"{RESULT}.{each}LastModified" for each in ("", "Configuration.", "Functions.", "Versions.")),
        "lambda .*",
    ),
    Change(
        3,
        "There are more services, which the error for an unknown one lists.",
        ("operation_result.error.message",),
        when=lambda step: error_of(step.recorded, "message").startswith("Unknown service"),
    ),
    now_emulated(3, "(cloudtrail|resourcegroupstaggingapi|scheduler) .*", whole_service=True),
    now_emulated(5, "s3control .*", whole_service=True),
    Change(
        3,
        "A caller now needs permission for more of the roles that it passes, and for what a service does for it.",
        OUTCOME,
        "(apigateway|cognito-idp|dynamodb|ec2|lambda|rds|s3|secretsmanager|ses|sns|ssm) .*",
        when=lacks_a_forwarded_permission,
    ),
    Change(
        3,
        "A role's session can no longer get a federation token.",
        OUTCOME,
        "sts GetFederationToken",
        when=lambda step: error_of(step.ours, "code") == "AccessDenied",
    ),
    Change(
        3,
        "Each of a function's versions and aliases now has its own settings, policy and URL.",
        OUTCOME,
        "lambda (Invoke|GetPolicy|(Add|Remove)Permission|.*FunctionUrlConfig|.*EventSourceMappings?"
        "|.*EventInvokeConfigs?|(Create|Update)Alias|PublishVersion|ListVersionsByFunction"
        "|(Get|Update|Delete)Function(Code|Configuration)?)",
        when=has_improvised,
    ),
    Change(
        3,
        "A function's retry settings now name their version, and have their own date.",
        tuple(
            f"{RESULT}.{place}{field}"
            for place in ("", "FunctionEventInvokeConfigs.")
            for field in ("FunctionArn", "LastModified")
        ),
        "lambda .*EventInvokeConfigs?",
    ),
    *(
        Change(4, reason, in_result(fields), calls, added=added)
        for reason, fields, calls, added in (
            (
                "The account's details now name each managed policy.",
                "Policies.PolicyName Policies.PolicyId",
                "iam GetAccountAuthorizationDetails",
                True,
            ),
            (
                "A function now gives a reserved concurrency of 0, and its versions give none.",
                "Concurrency",
                "lambda GetFunction",
                True,
            ),
            (
                "A dead letter now names the queue that it came from.",
                "Messages.Attributes.DeadLetterQueueSourceArn",
                "sqs ReceiveMessage",
                True,
            ),
            ("A message now names its sender.", "Messages.Attributes.SenderId", "sqs ReceiveMessage", False),
            (
                "A topic now counts its subscriptions.",
                "Attributes.SubscriptionsConfirmed",
                "sns GetTopicAttributes",
                False,
            ),
        )
    ),
    Change(3, "TestEventPattern now gives its verdict.", OUTCOME, "events TestEventPattern"),
    Change(
        3,
        "A malformed operator in a pattern, or field in a cron expression, is now refused.",
        OUTCOME,
        "events PutRule|lambda (Create|Update)EventSourceMapping",
        when=lambda step: any(
            f"{each} is not valid" in error_of(step.ours, "message")
            for each in ("pattern", "ScheduleExpression")
        ),
    ),
    Change(
        2,
        "Moving AWSCURRENT now changes a secret's value, and a stream's consumer can be deregistered by name.",
        OUTCOME,
        "secretsmanager (Batch)?GetSecretValue|kinesis (List|Describe)StreamConsumers?",
        when=has_improvised,
    ),
    now_emulated(
        3,
        "logs (TestMetricFilter|StopQuery|GetLog(Record|GroupFields))|"
        "apigateway Update(Method|Integration)|lambda ListFunctionUrlConfigs|sqs .*MessageMoveTasks?",
    ),
    Change(
        2,
        "A gp2 volume that moves to gp3 now keeps its own speeds, and is billed for them.",
        (
            *(f"{RESULT}.{each}" for each in ("Volume", "calls.result.VolumeModification", "ResultsByTime")),
            *(
                f"current_pipeline_state.nodes.{each}"
                for each in ("config.iops", "config.throughput", "monthly_cost")
            ),
            "current_pipeline_state.monthly_cost",
            "current_pipeline_state.cost_delta",
        ),
        when=left_a_speed_to_gp3,
    ),
    Change(
        2,
        "A replication group now takes changes to its encryption in transit and its user groups.",
        tuple(
            f"{RESULT}.{group}.{setting}"
            for group in ("ReplicationGroup", "ReplicationGroups")
            for setting in ("TransitEncryptionEnabled", "UserGroupIds")
        ),
        "elasticache .*",
    ),
)
