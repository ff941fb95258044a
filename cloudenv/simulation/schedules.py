"""Fires scheduled rules and schedules."""

import json
from contextlib import suppress
from functools import partial

from cloudenv.aws import outbox, timetables
from cloudenv.aws.account import Account
from cloudenv.aws.dates import as_iso
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.recording import recorded_call
from cloudenv.aws.services import cloudwatch, events, scheduler
from cloudenv.aws.services.scheduler.targets import KEYWORD, TargetCall, region_of, request_to, url_of
from cloudenv.graph.connections.schedule_target import cannot_act, principal_of
from cloudenv.graph.context import context_of
from cloudenv.models import Json
from cloudenv.resources.schedules import UNIVERSAL, Schedule, group_of
from cloudenv.simulation.failures import log
from cloudenv.simulation.retry_policy import RETRIES, exhausted, is_throttling

hooks = Hooks()


@hooks.handles(outbox.RULE)
def _fire_rule(account: Account, region: str, name: str, due: float) -> None:
    rule = events.scheduled_rule(account, region, name)
    if timetables.is_due(rule, due):
        events.arm(account, rule)
        events.fire(account, rule, due)


@hooks.handles(outbox.SCHEDULE)
def _fire_schedule(account: Account, region: str, name: str, due: float) -> None:
    stored = scheduler.stored(account, region, name)
    if timetables.is_due(stored, due) and (schedule := account.inventory.at(stored.arn)):
        if not scheduler.arm(account, region, name) and schedule.config["deletes_itself"]:
            scheduler.delete(account, region, name)
        _invoke(account, schedule, due, account.new_id())


@hooks.handles(outbox.FIRE)
def _invoke(account: Account, schedule: Schedule, due: float, id: str, failures: int = 0) -> None:
    """Only throttling is tried again."""
    target, clock = schedule.config["target"], account.clock
    text, count = _input(schedule, due, id, failures), partial(_count, account, schedule)
    clock.trail, clock.deliveries = clock.through(schedule.arn), clock.deliveries + 1
    count("InvocationAttemptCount")
    try:
        _call(account, schedule, target["Arn"], request_to(target, text))
        return
    except AwsError as refusal:
        error = refusal
    count("TargetErrorCount")
    log(account, schedule, [f"[ERROR] Delivery to {target['Arn']} failed ({error.code}): {error.message}"])
    about = {
        "ERROR_CODE": error.code,
        "ERROR_MESSAGE": error.message,
        "EXECUTION_ID": id,
        "IS_PAYLOAD_TRUNCATED": "false",
        "RETRY_ATTEMPTS": str(failures),
        "SCHEDULED_TIME": as_iso(due),
        "SCHEDULE_ARN": schedule.arn,
        "TARGET_ARN": target["Arn"],
    }
    if is_throttling(error):
        count("TargetErrorThrottledCount")
        limit = exhausted(target["RetryPolicy"], failures, account.now - due)
        if not (limit or clock.looks_ahead):
            again = {"schedule": schedule, "due": due, "id": id, "failures": failures + 1}
            clock.schedule(outbox.FIRE, again, RETRIES.gap(failures + 1), clock.trail._replace(hops=()))
            return
        about["EXHAUSTED_RETRY_CONDITION"] = limit or "MaximumEventAgeInSeconds"
    count("InvocationDroppedCount")
    if queue := target.get("DeadLetterConfig", {}).get("Arn"):
        sent = _set_aside(account, schedule, queue, text, about)
        count("InvocationsSentToDeadLetterCount" if sent else "InvocationsFailedToBeSentToDeadLetterCount")


def _input(schedule: Schedule, due: float, id: str, failures: int) -> str:
    target = schedule.config["target"]
    if "Input" in target:
        known = {
            "schedule-arn": schedule.arn,
            "scheduled-time": as_iso(due),
            "execution-id": id,
            "attempt-number": str(failures + 1),
        }
        return KEYWORD.sub(lambda found: known.get(found[1], found[0]), target["Input"])
    if target["Arn"].startswith(UNIVERSAL):
        return "{}"
    event = events.envelope(id, "aws.scheduler", "Scheduled Event", "{}", schedule.region, due)
    return json.dumps(event | {"resources": [schedule.arn]})


def _call(account: Account, schedule: Schedule, arn: str, request: TargetCall) -> None:
    error = cannot_act(context_of(account), schedule)
    if not error and arn.split(":")[4] not in ("", ACCOUNT_ID):
        error = AwsError("AccessDenied", f"{arn} is in another account, which has not let this one in.", 403)
    if error:
        raise error
    region, caller = region_of(arn, schedule.region), principal_of(schedule)
    result = recorded_call(
        account, *request, region=region, caller=caller, invoked_by="scheduler.amazonaws.com"
    )
    if result.get("FailedEntryCount") and not arn.startswith(UNIVERSAL):
        raise AwsError(result["Entries"][0]["ErrorCode"], result["Entries"][0]["ErrorMessage"])


def _set_aside(account: Account, schedule: Schedule, queue: str, text: str, about: Json) -> bool:
    attributes = {name: {"DataType": "String", "StringValue": value} for name, value in about.items()}
    message = {"QueueUrl": url_of(queue), "MessageBody": text, "MessageAttributes": attributes}
    with suppress(AwsError):
        _call(account, schedule, queue, TargetCall("sqs", "SendMessage", message))
        return True
    return False


def _count(account: Account, schedule: Schedule, metric: str) -> None:
    for dimensions in ({"ScheduleGroup": group_of(schedule)}, {}):
        cloudwatch.record(account, schedule.region, "AWS/Scheduler", dimensions, metric)
