"""The calls that make, change and describe alarms. cloudenv.simulation.alarms evaluates them."""

import json
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from math import inf

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, validation_error
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn
from cloudenv.aws.pages import page, place_in
from cloudenv.aws.services.cloudwatch.alarms import rules
from cloudenv.aws.services.cloudwatch.alarms.alarm import (
    ACTIONS,
    COMPOSITE_ALARM,
    METRIC_ALARM,
    Alarm,
    Alarms,
    State,
    in_camel_case,
    stamp,
)
from cloudenv.aws.services.cloudwatch.alarms.watch import check_settings, watch_of
from cloudenv.aws.services.cloudwatch.rota import GLOBAL, Rota
from cloudenv.aws.services.cloudwatch.series import MINUTE, MetricName
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_PER_PAGE = 50
_HISTORY_KEPT = 30 * DAY
_MOST_CHILDREN = 100
_ITEM = "Timestamp", "AlarmName", "AlarmType", "HistoryItemType", "HistorySummary", "HistoryData"


@hooks.instead("cloudwatch", "PutMetricAlarm")
def _put_metric_alarm(call: Call) -> None:
    settings: Json = {"Dimensions": []} | call.params
    check_settings(settings)
    if "Threshold" in settings:
        settings["Threshold"] = float(settings["Threshold"])
    alarm, metrics, interval = _put(call, settings, None), list[MetricName](), MINUTE
    with suppress(AwsError):  # its evaluation will say why it has none
        watch = watch_of(alarm.settings)
        metrics, interval = watch.metrics, watch.interval
    _rota(call).add(call.account.clock, (call.region, alarm.name), metrics, interval)


@hooks.instead("cloudwatch", "PutCompositeAlarm")
def _put_composite_alarm(call: Call) -> None:
    params, alarms = call.params, _alarms(call)
    name = params["AlarmName"]
    rule = rules.parse(params["AlarmRule"], arn("cloudwatch", "alarm:", call.region))
    if len(rule.children) > _MOST_CHILDREN:
        raise validation_error(f"An AlarmRule may name {_MOST_CHILDREN} alarms at most.")
    if unknown := [each for each in rule.children if each not in alarms.by_name]:
        raise validation_error(f"The AlarmRule names alarms that do not exist: {', '.join(unknown)[:500]}.")
    try:
        TopologicalSorter(alarms.composites() | {name: rule.children}).prepare()
    except CycleError:
        raise validation_error(f"The alarm {name} would depend on itself.") from None
    what = "updated and its new" if name in alarms.by_name else "created and its"
    alarm = _put(call, params, rule)
    state = alarms.by_its_rule(alarm, [alarms.by_name[each] for each in rule.children])
    reason = f"{alarm.alarm_arn} was {what} alarm rule evaluates to {state.value}"
    alarms.set_state(alarm, state._replace(reason=reason))


def _put(call: Call, given: Json, rule: rules.Rule | None) -> Alarm:
    """An alarm that exists keeps its state and its tags."""
    alarms, name = _alarms(call), given["AlarmName"]
    settings = {"AlarmName": name, "ActionsEnabled": True, **{each: [] for each in ACTIONS.values()}} | given
    tags = settings.pop("Tags", None)
    if name not in alarms.by_name:
        alarm = alarms.by_name[name] = Alarm(call.region, name, call.account.now)
        alarms.backend.tagger.tag_resource(alarm.alarm_arn, tags or [])
    elif bool((alarm := alarms.by_name[name]).composed_of) != bool(rule):
        raise validation_error(f"{name} is a {alarm.type}, and an alarm's type cannot be changed.")
    alarm.composed_of, alarm.failure = rule, None
    _configure(call, alarm, settings)
    return alarm


def _configure(call: Call, alarm: Alarm, settings: Json) -> None:
    old, alarm.settings, alarm.configured_at = alarm.settings, settings, call.account.now
    replaced = {name: value for name, value in old.items() if value != settings.get(name)}
    _note(call, alarm, "Update" if old else "Create", {"OriginalUpdatedFields": replaced} if old else {})


def _note(call: Call, alarm: Alarm, change: str, more: Json) -> None:
    done = f"{change.lower()}d"
    described = alarm.settings | {"AlarmArn": alarm.alarm_arn, "StateValue": alarm.state.value}
    described["AlarmConfigurationUpdatedTimestamp"] = stamp(alarm.configured_at)
    data = in_camel_case({"Version": "1.0", "Type": change, f"{done}Alarm": described, **more})
    _alarms(call).note(alarm.name, alarm.type, "ConfigurationUpdate", f'Alarm "{alarm.name}" {done}', data)


@hooks.instead("cloudwatch", "EnableAlarmActions", "DisableAlarmActions")
def _switch_actions(call: Call) -> None:
    enabled = call.operation.name == "EnableAlarmActions"
    for alarm in _named(call):
        if alarm.settings["ActionsEnabled"] != enabled:
            _configure(call, alarm, alarm.settings | {"ActionsEnabled": enabled})


@hooks.instead("cloudwatch", "DeleteAlarms")
def _delete(call: Call) -> None:
    alarms, doomed = _alarms(call), {each.name: each for each in _named(call)}
    if sum(each.type == COMPOSITE_ALARM for each in doomed.values()) > 1:
        raise validation_error("One call may delete one composite alarm at most.")
    for parent, children in alarms.composites().items():
        if parent not in doomed and (used := [each for each in children if each in doomed]):
            raise validation_error(
                f"{used[0]} cannot be deleted, since the composite alarm {parent} depends on it."
            )
    for name, alarm in doomed.items():
        del alarms.by_name[name]
        alarms.backend.tagger.delete_all_tags_for_resource(alarm.alarm_arn)
        _rota(call).remove((call.region, name))
        _note(call, alarm, "Delete", {})


@hooks.instead("cloudwatch", "SetAlarmState")
def _set_state(call: Call) -> None:
    """It lasts until the next evaluation, which for a composite alarm is when a child changes."""
    params, alarms, data = call.params, _alarms(call), call.params.get("StateReasonData")
    try:
        json.loads(data or "{}")
    except (ValueError, RecursionError):
        raise AwsError("InvalidFormat", "StateReasonData must be JSON.") from None
    if (alarm := alarms.by_name.get(params["AlarmName"])) is None:
        raise AwsError("ResourceNotFound", f"There is no alarm named {params['AlarmName']}.", 404)
    alarms.set_state(alarm, State(params["StateValue"], params["StateReason"], call.account.now, data))
    if alarm.type == METRIC_ALARM:
        alarm.failure = None
        _rota(call).wake(call.account.clock, [(call.region, alarm.name)])


@hooks.instead("cloudwatch", "DescribeAlarms")
def _describe(call: Call) -> Json:
    params, by_name = call.params, _alarms(call).by_name
    if params.get("AlarmNames") and "AlarmNamePrefix" in params:
        raise validation_error("AlarmNames and AlarmNamePrefix cannot be given together.")
    names, types = params.get("AlarmNames") or by_name, params.get("AlarmTypes") or [METRIC_ALARM]
    if "ChildrenOfAlarmName" in params:
        parent = by_name.get(params["ChildrenOfAlarmName"])
        names, types = parent.children if parent else (), [METRIC_ALARM, COMPOSITE_ALARM]
    elif "ParentsOfAlarmName" in params:
        names = [name for name, each in by_name.items() if params["ParentsOfAlarmName"] in each.children]
        types = [COMPOSITE_ALARM]

    def wanted(alarm: Alarm) -> bool:
        actions = (action for name in ACTIONS.values() for action in alarm.settings[name])
        return (
            alarm.type in types
            and alarm.name.startswith(params.get("AlarmNamePrefix", ""))
            and params.get("StateValue") in (None, alarm.state.value)
            and (
                "ActionPrefix" not in params
                or any(each.startswith(params["ActionPrefix"]) for each in actions)
            )
        )

    found = [by_name[name] for name in sorted(by_name.keys() & names) if wanted(by_name[name])]
    answer = page(params, "Alarms", found, params.get("MaxRecords", _PER_PAGE))
    shown = answer.pop("Alarms")
    kinds = METRIC_ALARM, COMPOSITE_ALARM
    return {f"{kind}s": [each.describe() for each in shown if each.type == kind] for kind in kinds} | answer


@hooks.instead("cloudwatch", "DescribeAlarmsForMetric")
def _describe_for_metric(call: Call) -> Json:
    params = call.params
    metric, others = MetricName.of(params["Namespace"], params), params.keys() - {"Dimensions"}
    found = (
        alarm.describe()
        for _, alarm in sorted(_alarms(call).by_name.items())
        if all(alarm.settings.get(name) == params[name] for name in others)
        and MetricName.of(params["Namespace"], alarm.settings) == metric
    )
    return {"MetricAlarms": list(found)}


@hooks.instead("cloudwatch", "DescribeAlarmHistory")
def _describe_history(call: Call) -> Json:
    """A token is a place in the whole history, so that items which come between two pages shift nothing."""
    params = call.params
    start = max(
        call.account.now - _HISTORY_KEPT, params["StartDate"].timestamp() if "StartDate" in params else 0
    )
    end = params["EndDate"].timestamp() if "EndDate" in params else inf
    types = params.get("AlarmTypes") or [METRIC_ALARM]
    step = 1 if params.get("ScanBy") == "TimestampAscending" else -1
    reached = step * place_in(params) if params.get("NextToken") else -inf
    found = [
        (place, (as_date(time), name, alarm_type, item_type, *rest))
        for place, (time, name, alarm_type, item_type, *rest) in enumerate(_alarms(call).history())
        if start <= time <= end
        and step * place >= reached
        and alarm_type in types
        and params.get("AlarmName", name) == name
        and params.get("HistoryItemType", item_type) == item_type
        and "AlarmContributorId" not in params
    ][::step]
    size = params.get("MaxRecords", _PER_PAGE)
    items = [dict(zip(_ITEM, item, strict=True)) for _, item in found[:size]]
    return {"AlarmHistoryItems": items, **({"NextToken": str(found[size][0])} if found[size:] else {})}


def _alarms(call: Call) -> Alarms:
    return Alarms(call.account, call.region)


def _rota(call: Call) -> Rota:
    return call.account.backend(Rota, GLOBAL)


def _named(call: Call) -> list[Alarm]:
    """As on AWS, a name that no alarm has is passed over."""
    by_name = _alarms(call).by_name
    return [by_name[name] for name in call.params["AlarmNames"] if name in by_name]
