"""Evaluates alarms as time passes, and takes their actions."""

from math import inf
from typing import Any

from cloudenv.aws.account import Account
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.references import service_for, service_of
from cloudenv.aws.services import events
from cloudenv.aws.services.cloudwatch.alarms.alarm import (
    ACTIONS,
    INSUFFICIENT_DATA,
    NOTIFY,
    Alarms,
    State,
    compact_json,
)
from cloudenv.aws.services.cloudwatch.alarms.evaluation import Evaluation
from cloudenv.aws.services.cloudwatch.alarms.notices import Notice
from cloudenv.aws.services.cloudwatch.alarms.reasons import explained
from cloudenv.aws.services.cloudwatch.alarms.sleep import Sleep
from cloudenv.aws.services.cloudwatch.alarms.watch import watch_of
from cloudenv.aws.services.cloudwatch.rota import EVALUATE, GLOBAL, Rota, evaluate_by
from cloudenv.aws.services.cloudwatch.sources import MetricSources
from cloudenv.resources.inventory import Inventory

hooks = Hooks()

_WORK_PER_ALARM = 100


@hooks.handles(EVALUATE)
def _evaluate_those_due(account: Account) -> None:
    """If the alarms that are due are too much work for one event, the rest wait a second."""
    clock, rota = account.clock, account.backend(Rota, GLOBAL)
    if clock.looks_ahead:
        evaluate_by(clock, clock.horizon + 1)
        return
    for _, alarm in sorted((due, alarm) for alarm, due in rota.due.items() if due <= clock.now):
        rota.due[alarm] = _evaluate(account, *alarm)
        if ambient.world().meter.work > account.limits.work // 4:
            break
    evaluate_by(clock, max(clock.now + 1, min(rota.due.values(), default=inf)))


def _evaluate(account: Account, region: str, name: str) -> float:
    """Returns when it is next due."""
    alarms, sources, now = Alarms(account, region), MetricSources(account, region), account.now
    alarm, state = alarms.by_name[name], None
    try:
        watch = watch_of(alarm.settings)
        turn = now - now % watch.interval
        evaluation = Evaluation(sources, watch, turn)
        if (value := evaluation.state()) and value != alarm.state.value:
            state = explained(evaluation, value, now)
        steady_since = max((state or alarm.state).time, alarm.configured_at)
        alarm.failure, due = None, Sleep(sources, watch, turn, steady_since).next_turn()
    except AwsError as error:
        alarm.failure, due = f"cloudenv cannot evaluate this alarm. {error.message}", inf
        state = State(INSUFFICIENT_DATA, alarm.failure, now)
    charge(_WORK_PER_ALARM + min(sources.spent, account.limits.work // 4))
    if state:
        alarms.set_state(alarm, state)
    return due


@hooks.on_change
def _wake_those_concerned(account: Account, before: Inventory) -> None:
    """A resource's gauges and history follow its configuration."""
    if account.has_backend(Rota, GLOBAL):
        after, rota = account.inventory, account.backend(Rota, GLOBAL)
        changed = filter(None, (after.get(id) or before.get(id) for id in after.changed_since(before)))
        rota.wake(account.clock, rota.naming({each.name for each in changed}))


@hooks.handles(NOTIFY)
def _notify(account: Account, **change: Any) -> None:
    """EventBridge is told even when the actions are disabled."""
    notice = Notice(**change)
    region, settings = notice.region, notice.settings
    for action in settings[ACTIONS[notice.new.value]] if settings["ActionsEnabled"] else ():
        data = {"stateUpdateTimestamp": int(notice.new.time * 1000), "notificationResource": action}
        try:
            summary, outcome = "Successfully executed", {"actionState": "Succeeded"}
            data["publishedMessage"] = _take(account, notice, action)
        except AwsError as error:
            summary, outcome = "Failed to execute", {"actionState": "Failed", "error": error.message}
        item = "Action", f"{summary} action {action}", outcome | data
        Alarms(account, region).note(notice.name, notice.alarm_type, *item)
    kind, detail = "CloudWatch Alarm State Change", notice.detail()
    event = events.envelope(account.new_id(), "aws.cloudwatch", kind, detail, region, notice.new.time)
    events.announce(account, event | {"resources": [notice.arn]})


def _take(account: Account, notice: Notice, action: str) -> str:
    """Returns what was sent."""
    if service_of(action) == "sns":
        request, caller = notice.for_topic(action, account.new_id()), service_for("cloudwatch", notice.arn)
        account.call("sns", "Publish", request, region=notice.region, caller=caller)
        return compact_json({"default": request["Message"]})
    if service_of(action) == "lambda":
        event, caller = (
            compact_json(notice.for_function()),
            service_for("lambda.alarms.cloudwatch", notice.arn),
        )
        request = {"FunctionName": action, "InvocationType": "Event", "Payload": event}
        account.call("lambda", "Invoke", request, region=notice.region, caller=caller)
        return event
    raise AwsError("NotImplemented", "cloudenv emulates only the actions that notify a topic or a function.")
