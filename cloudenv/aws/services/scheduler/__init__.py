"""EventBridge Scheduler's groups and schedules. cloudenv.simulation fires them."""

from collections.abc import Iterator
from math import ceil, inf
from typing import Any

from moto.scheduler.models import EventBridgeSchedulerBackend

from cloudenv.aws import outbox, references, timetables
from cloudenv.aws.account import Account, Call
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn, regional
from cloudenv.aws.services.scheduler.targets import check_target
from cloudenv.aws.settings import compact
from cloudenv.aws.timetables import Timetable
from cloudenv.models import Json
from cloudenv.resources.schedules import Schedule, ScheduleConfig

hooks = Hooks()

_EARLIEST_START = 300  # seconds ago


@hooks.reads(EventBridgeSchedulerBackend)
def _read(account: Account, backend: Any) -> Iterator[Schedule]:
    region = backend.region_name
    for group in backend.schedule_groups.values():
        for each in group.schedules.values():
            config: ScheduleConfig = {
                "enabled": each.state == "ENABLED",
                "expression": each.schedule_expression,
                "zone": each.schedule_expression_timezone,
                "start": each.start_date,
                "end": each.end_date,
                "deletes_itself": each.action_after_completion == "DELETE",
                "role": each.target["RoleArn"],
                "target": without(each.target, "RoleArn"),
                "key": each.kms_key_arn,
                "tags": {},  # only a group has any
                "settings": compact(
                    description=each.description,
                    window=each.flexible_time_window.get("MaximumWindowInMinutes"),
                ),
            }
            name = f"{group.name}/{each.name}"
            yield regional("scheduler", name, each.arn, region, config)


def group_arn(group: str, region: str) -> str:
    return arn("scheduler", f"schedule-group/{group}", region)


def _groups(account: Account, region: str) -> Any:
    return account.backend(EventBridgeSchedulerBackend, region).schedule_groups


def stored(account: Account, region: str, name: str) -> Any:
    """moto's record of `group/schedule`, or None."""
    group, _, own = name.partition("/")
    found = _groups(account, region).get(group)
    return found and found.schedules.get(own)


def _timetable(schedule: Any) -> Timetable:
    """What is due at once, as a rate with no start date is, comes in the next second."""
    expression, zone = schedule.schedule_expression, schedule.schedule_expression_timezone
    soonest = schedule.last_modified_date + 1
    if expression.startswith("at("):
        return Timetable(expression, zone, soonest)
    return Timetable(expression, zone, ceil(schedule.start_date or soonest), schedule.end_date or inf)


def next_time(account: Account, schedule: Schedule) -> float:
    """Infinity if it will never fire again."""
    return float(account.inspect(lambda: stored(account, schedule.region, schedule.name).due))


def arm(account: Account, region: str, name: str) -> bool:
    """Returns whether it will fire again."""
    schedule = stored(account, region, name)
    if schedule.state != "ENABLED":
        schedule.due = inf
        return False
    return timetables.arm(account, schedule, _timetable(schedule), outbox.SCHEDULE, region=region, name=name)


def delete(account: Account, region: str, name: str) -> None:
    account.backend(EventBridgeSchedulerBackend, region).delete_schedule(*name.split("/"))
    account.mark_changed(EventBridgeSchedulerBackend, region)


def _require_group(call: Call, name: str) -> None:
    if name not in _groups(call.account, call.region):
        raise AwsError("ResourceNotFoundException", f"Schedule group {name} does not exist.", 404)


@hooks.before("scheduler", "CreateSchedule", "UpdateSchedule")
def _check_schedule(call: Call) -> None:
    params, now = call.params, call.account.now
    _require_group(call, group := params.get("GroupName", "default"))
    expression, zone = params["ScheduleExpression"], params.get("ScheduleExpressionTimezone", "UTC")
    try:
        Timetable(expression, zone).after(now)
    except ValueError as error:
        raise invalid(f"Invalid Schedule Expression {expression}: {error}.") from None
    start = params["StartDate"].timestamp() if "StartDate" in params else now
    if not expression.startswith("at("):
        if start < now - _EARLIEST_START and call.operation.name == "CreateSchedule":
            raise invalid("The StartDate you specify cannot be earlier than 5 minutes ago.")
        if "EndDate" in params and params["EndDate"].timestamp() <= start:
            raise invalid("The EndDate you specify must come after the schedule starts.")
    window = params["FlexibleTimeWindow"]
    if (window["Mode"] == "FLEXIBLE") != ("MaximumWindowInMinutes" in window):
        raise invalid("MaximumWindowInMinutes must be given when the mode is FLEXIBLE, and only then.")
    references.require_key(call, params.get("KmsKeyArn"), "ValidationException")
    check_target(params["Target"])
    service = references.service_for("scheduler", group_arn(group, call.region))
    if not references.assumed(call.account, service, params["Target"]["RoleArn"]):
        raise invalid(
            "The execution role you provide must allow AWS EventBridge Scheduler to assume the role."
        )
    params.setdefault("State", "ENABLED")


@hooks.after("scheduler", "CreateSchedule", "UpdateSchedule")
def _start(call: Call, result: Json) -> None:
    """An update replaces the whole schedule, but moto's leaves out the action."""
    name = f"{call.params.get('GroupName', 'default')}/{call.params['Name']}"
    schedule = stored(call.account, call.region, name)
    schedule.action_after_completion = call.params.get("ActionAfterCompletion", "NONE")
    arm(call.account, call.region, name)


@hooks.before("scheduler", "CreateScheduleGroup")
def _check_new_group(call: Call) -> None:
    if (name := call.params["Name"]) in _groups(call.account, call.region):
        raise AwsError("ConflictException", f"Schedule group {name} already exists.", 409)


@hooks.before("scheduler", "DeleteScheduleGroup")
def _check_deletion(call: Call) -> None:
    _require_group(call, name := call.params["Name"])
    if name == "default":
        raise invalid("The default schedule group cannot be deleted.")
    backend = call.backend(EventBridgeSchedulerBackend)
    backend.tagger.delete_all_tags_for_resource(group_arn(name, call.region))


@hooks.before("scheduler", "ListSchedules")
def _check_listing(call: Call) -> None:
    _require_group(call, call.params.get("GroupName", "default"))


@hooks.before("scheduler", "TagResource", "UntagResource", "ListTagsForResource")
def _only_groups_have_tags(call: Call) -> None:
    start, given = group_arn("", call.region), call.params["ResourceArn"]
    if not given.startswith(start):
        raise invalid("ResourceArn must be the ARN of a schedule group.")
    _require_group(call, given.removeprefix(start))
