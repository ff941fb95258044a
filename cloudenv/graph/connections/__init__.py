"""Every kind of connection, with one file for each mechanism."""

from cloudenv.graph.connections import (
    apigateway_to_lambda,
    bucket_notification,
    dynamodb_to_kinesis,
    dynamodb_to_lambda,
    ec2_to_rds,
    firehose_to_s3,
    function_call,
    function_read,
    iam_to_s3,
    kinesis_to_firehose,
    kinesis_to_lambda,
    lambda_to_dead_letter,
    pool_call,
    refused_events,
    rule_target,
    s3_to_events,
    s3_to_s3,
    schedule_target,
    sqs_to_dead_letter,
    sqs_to_lambda,
    stepfunctions_to_lambda,
    subscription,
    to_server,
    web_front,
)
from cloudenv.graph.kind import ConnectionKind
from cloudenv.resources.pools import POOL_KINDS

Ends = tuple[str, str, str | None]


def by_ends(*kinds: ConnectionKind) -> dict[Ends, ConnectionKind]:
    table: dict[Ends, ConnectionKind] = {}
    for kind in kinds:
        ends = kind.source, kind.target, kind.via
        if table.setdefault(ends, kind) is not kind:
            raise ValueError(f"{ends} is given twice: by {table[ends]} and {kind}")
    return table


# Those that a task can require. Generated tasks draw from them in this order, so it must stay as it is.
KINDS = by_ends(
    s3_to_events.BucketToBus(),
    apigateway_to_lambda.ApiToFunction(),
    dynamodb_to_lambda.TableToFunction(),
    ec2_to_rds.InstanceToDatabase(),
    rule_target.BusToFunction(),
    rule_target.BusToTopic(),
    rule_target.BusToQueue(),
    firehose_to_s3.DeliveryStreamToBucket(),
    iam_to_s3.RoleReadsObject(),
    kinesis_to_lambda.StreamToFunction(),
    lambda_to_dead_letter.FailedEventsToQueue(),
    lambda_to_dead_letter.FailedEventsToTopic(),
    function_call.FunctionToTable(),
    function_call.FunctionToBus(),
    function_call.FunctionToDeliveryStream(),
    function_call.FunctionToStream(),
    function_call.FunctionToFunction(),
    function_call.FunctionToBucket(),
    function_read.FunctionFromBucket(),
    function_read.FunctionToSecret(),
    function_call.FunctionToTopic(),
    function_call.FunctionToQueue(),
    function_read.FunctionFromQueue(),
    function_read.FunctionToParameter(),
    function_call.FunctionToStateMachine(),
    bucket_notification.BucketToFunction(),
    bucket_notification.BucketToTopic(),
    bucket_notification.BucketToQueue(),
    subscription.TopicToFunction(),
    subscription.TopicToQueue(),
    sqs_to_dead_letter.QueueToDeadLetters(),
    sqs_to_lambda.QueueToFunction(),
    stepfunctions_to_lambda.StateMachineToFunction(),
)
_CALLED_BY_POOLS = (
    function_call.FunctionToTable(),
    function_call.FunctionToBus(),
    function_call.FunctionToDeliveryStream(),
    function_call.FunctionToStream(),
    function_call.FunctionToBucket(),
    function_call.FunctionToTopic(),
    function_call.FunctionToQueue(),
    function_read.FunctionToParameter(),
)
# A task can require these too.
WEB_KINDS = by_ends(
    web_front.NameToBalancer(),
    web_front.BalancerToGroup(),
    web_front.GroupToService(),
    web_front.GroupToScalingGroup(),
    pool_call.TaskToSecret(),
    pool_call.PoolCall("autoscaling", function_read.FunctionToSecret()),
    *(pool_call.PoolCall(pool, each) for pool in POOL_KINDS for each in _CALLED_BY_POOLS),
    *(
        to_server.ToServer(client, each)
        for client in (*POOL_KINDS, "lambda")
        for each in ("rds", "elasticache")
    ),
)
# With those that discovery finds too.
ALL_KINDS = by_ends(
    *KINDS.values(),
    *WEB_KINDS.values(),
    dynamodb_to_kinesis.TableToStream(),
    function_read.FunctionFromTable(),
    *(pool_call.PoolCall(pool, function_read.FunctionFromTable()) for pool in POOL_KINDS),
    kinesis_to_firehose.StreamToDeliveryStream(),
    refused_events.RefusedBySubscriber(),
    refused_events.RefusedByTarget(),
    rule_target.BusToBus(),
    rule_target.BusToDeliveryStream(),
    rule_target.BusToStateMachine(),
    rule_target.BusToStream(),
    s3_to_s3.BucketToReplica(),
    schedule_target.ScheduleToBus(),
    schedule_target.ScheduleToDeliveryStream(),
    schedule_target.ScheduleToFunction(),
    schedule_target.ScheduleToQueue(),
    schedule_target.ScheduleToStateMachine(),
    schedule_target.ScheduleToStream(),
    schedule_target.ScheduleToTopic(),
    web_front.GroupToFunction(),
)
