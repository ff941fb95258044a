"""A schedule invokes its target under its role. Only a task with a `stack` can require one."""

from collections.abc import Iterator

from cloudenv.aws import access, encryption
from cloudenv.aws.errors import AwsError
from cloudenv.aws.services.scheduler import group_arn
from cloudenv.aws.services.scheduler.targets import request_to
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, RequiredEdge
from cloudenv.graph.route import Caller, Route
from cloudenv.iam import Principal
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.resources.schedules import Schedule, group_of, session_name

_Route = Route[Schedule]


def _caller(schedule: Schedule) -> Caller:
    group = group_arn(group_of(schedule), schedule.region)
    return Caller("scheduler", schedule, schedule.config["role"], group)


def principal_of(schedule: Schedule) -> Principal:
    role = schedule.config["role"].replace(":iam:", ":sts:", 1)
    start, name = role.partition(":role/")[0], role.rpartition("/")[2]
    return Principal.of_arn(f"{start}:assumed-role/{name}/{session_name(schedule.arn)}")


def cannot_act(context: CheckContext, schedule: Schedule) -> AwsError | None:
    """Its role must still trust Scheduler, and be able to decrypt the input."""
    key, region = schedule.config["key"], schedule.region
    if (error := _caller(schedule).cannot_assume(context)) or not key:
        return error
    if found := encryption.key_named(context.inventory, key, region):
        error = context.refuse(principal_of(schedule), "kms:Decrypt", found.arn, region)
    return encryption.refuse_key(context.inventory, key, region, "KMS{}Exception") or error


class ScheduleTarget(ConnectionKind):
    source = "scheduler"
    acts_as = "source"

    def caller(self, source: Schedule, target: Resource) -> Caller:
        return _caller(source)

    def routes(self, context: CheckContext, source: Schedule) -> Iterator[Route]:
        """One that deletes itself is no lasting connection."""
        target = self.found(context, source.config["target"]["Arn"])
        if target and not source.config["deletes_itself"]:
            yield self.route(source, target)

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Schedule) -> str:
        return f"the target of {link.source} is not {link.target}"

    def switched_off(self, route: _Route) -> str | None:
        return None if route.source.config["enabled"] else f"{route.source.id} is disabled"

    def refusal(self, context: CheckContext, route: _Route, event: Json) -> AwsError | None:
        schedule, target, keys = route.source, route.target, None
        if self.target == "events":
            request = request_to(schedule.config["target"], "{}")
            keys = access.call_context(context.inventory, *request, target.region)
        return cannot_act(context, schedule) or context.refuse(
            principal_of(schedule), self.action, target.arn, target.region, keys
        )


class ScheduleToBus(ScheduleTarget):
    target = "events"
    action = "events:PutEvents"


class ScheduleToDeliveryStream(ScheduleTarget):
    target = "firehose"
    action = "firehose:PutRecord"


class ScheduleToFunction(ScheduleTarget):
    target = "lambda"
    action = "lambda:InvokeFunction"


class ScheduleToQueue(ScheduleTarget):
    target = "sqs"
    action = "sqs:SendMessage"


class ScheduleToStateMachine(ScheduleTarget):
    target = "stepfunctions"
    action = "states:StartExecution"


class ScheduleToStream(ScheduleTarget):
    target = "kinesis"
    action = "kinesis:PutRecord"


class ScheduleToTopic(ScheduleTarget):
    target = "sns"
    action = "sns:Publish"
