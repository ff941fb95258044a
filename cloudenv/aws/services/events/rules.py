"""Rules, their schedules and their targets."""

import re
from typing import Any

from moto.events.models import EventsBackend

from cloudenv.aws import outbox, references, timetables
from cloudenv.aws.account import Account, Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.event_patterns import check_pattern, matches
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn
from cloudenv.aws.services.events.buses import backend_of, bus_name
from cloudenv.aws.services.events.sending import ScheduledEvent, announce, envelope
from cloudenv.aws.timetables import Timetable
from cloudenv.models import Json
from cloudenv.resources.resource import document

hooks = Hooks()

_IN_EVERY_EVENT = ("id", "account", "source", "time", "region", "detail-type")
_SCHEDULE = r"rate\((1 (minute|hour|day)|(?!1 )[1-9]\d* (minute|hour|day)s)\)|cron\((\S+ ){5}\S+\)"
_NEED_A_ROLE = ("batch", "codebuild", "codepipeline", "ecs", "firehose", "kinesis", "states")
_MOST_TARGETS = 5
_PLACEHOLDER = re.compile(r"<([\w.-]+)>")
_BUILT_IN = re.compile(r"aws\.events\.(rule-arn|rule-name|event|event\.json|event\.ingestion-time)")


def scheduled_rule(account: Account, region: str, name: str) -> Any:
    """moto's record, or None. Only the default bus has rules with a schedule."""
    rule = account.backend(EventsBackend, region).event_buses["default"].rules.get(name)
    return rule if rule and rule.scheduled_expression else None


def arm(account: Account, rule: Any) -> None:
    """A rate counts from when the rule was put."""
    rule.since = getattr(rule, "since", account.now)
    if rule.state == "DISABLED" or not rule.targets:
        rule.due = None
    else:
        timetable = Timetable(rule.scheduled_expression, start=rule.since)
        timetables.arm(account, rule, timetable, outbox.RULE, region=rule.region_name, name=rule.name)


def fire(account: Account, rule: Any, due: float) -> None:
    usual = envelope(account.new_id(), "aws.events", "Scheduled Event", {}, rule.region_name, due)
    announce(account, ScheduledEvent(usual, resources=[rule.arn]))


@hooks.after("events", "PutRule", "EnableRule", "DisableRule", "PutTargets", "RemoveTargets")
def _keep_to_schedule(call: Call, result: Json) -> None:
    if rule := scheduled_rule(call.account, call.region, call.params.get("Name") or call.params["Rule"]):
        arm(call.account, rule)


@hooks.instead("events", "TestEventPattern")
def _test_pattern(call: Call) -> Json:
    check_pattern(call.params["EventPattern"], "InvalidEventPatternException")
    event = document(call.params["Event"])
    if not isinstance(event, dict):
        raise invalid("Parameter Event is not valid. Reason: it must be a JSON object.")
    if missing := [name for name in _IN_EVERY_EVENT if name not in event]:
        raise invalid(f"Parameter Event is not valid. Reason: it lacks {', '.join(missing)}.")
    return {"Result": matches(document(call.params["EventPattern"]), event)}


@hooks.before("events", "PutRule")
def _check_rule(call: Call) -> None:
    params = call.params
    require_pattern(
        "ScheduleExpression", params.get("ScheduleExpression") or None, _SCHEDULE, "ValidationException"
    )
    if expression := params.get("ScheduleExpression"):
        try:
            Timetable(expression).after(call.account.now)
        except ValueError as error:
            raise invalid(f"Parameter ScheduleExpression is not valid: {error}.") from None
    if params.get("EventPattern"):
        check_pattern(params["EventPattern"], "InvalidEventPatternException")
    if _rule_of(call):
        params.pop("Tags", None)  # they count only when a rule is made
    bus = bus_name(params)
    rule = arn("events", f"rule/{'' if bus == 'default' else bus + '/'}{params['Name']}", call.region)
    if (role := params.get("RoleArn")) and not references.assumed(
        call.account, references.service_for("events", rule), role
    ):
        raise invalid(f"Provided role '{role}' cannot be assumed by principal 'events.amazonaws.com'.")


@hooks.before("events", "PutTargets")
def _check_targets(call: Call) -> None:
    """As on AWS, a target need not exist."""
    targets = call.params["Targets"]
    ids = {target["Id"] for target in targets}
    if len(ids) < len(targets):
        raise invalid("More than one target has the same Id.")
    for target in targets:
        if len({"Input", "InputPath", "InputTransformer"} & target.keys()) > 1:
            raise invalid(
                f"Only one of Input, InputPath, or InputTransformer may be given for {target['Id']}."
            )
        if target.get("Input", "null") != "null" and document(target["Input"]) is None:
            raise invalid(f"JSON syntax error in input for target {target['Id']}.")
        _check_input(target)
        is_a_bus = ":event-bus/" in target["Arn"]
        if is_a_bus and target["Arn"] == arn("events", f"event-bus/{bus_name(call.params)}", call.region):
            raise invalid("A rule cannot have its own event bus as a target.")
        if is_a_bus and any(name.startswith("Input") for name in target):
            raise invalid(f"The input of target {target['Id']} cannot be changed, since it is an event bus.")
        if (is_a_bus or references.service_of(target["Arn"]) in _NEED_A_ROLE) and "RoleArn" not in target:
            raise invalid(f"RoleArn is required for target {target['Arn']}.")
        dead_letters = target.get("DeadLetterConfig", {}).get("Arn")
        if dead_letters and (references.service_of(dead_letters) != "sqs" or dead_letters.endswith(".fifo")):
            raise invalid(f"The dead-letter queue of target {target['Id']} must be a standard SQS queue.")
    rule = _rule_of(call)
    if len(ids | {target["Id"] for target in (rule.targets if rule else ())}) > _MOST_TARGETS:
        raise AwsError("LimitExceededException", f"A rule takes at most {_MOST_TARGETS} targets.")


def _check_input(target: Json) -> None:
    transformer = target.get("InputTransformer", {})
    paths = transformer.get("InputPathsMap", {})
    if not all(path.startswith("$") for path in (target.get("InputPath", "$"), *paths.values())):
        raise invalid(f"A path in the input of target {target['Id']} does not start with $.")
    for name in _PLACEHOLDER.findall(transformer.get("InputTemplate", "")):
        if name not in paths and not _BUILT_IN.fullmatch(name):
            raise invalid(f"InputTemplate for target {target['Id']} has the undefined placeholder {name}.")


@hooks.before("events", "PutRule", "EnableRule", "DisableRule", "DeleteRule", "PutTargets", "RemoveTargets")
def _leave_managed_rules(call: Call) -> None:
    if (rule := _rule_of(call)) and rule.managed_by and not call.params.get("Force"):
        message = f"{rule.name} is managed by {rule.managed_by}. It can only be removed, and with Force."
        raise AwsError("ManagedRuleException", message)


def _rule_of(call: Call) -> Any:
    bus = backend_of(call).event_buses.get(bus_name(call.params))
    return bus and bus.rules.get(call.params.get("Name") or call.params["Rule"])
