"""A change of an alarm's state, in the shapes in which topics, functions and EventBridge are told of it."""

import json
from hashlib import sha256
from typing import NamedTuple

from cloudenv.aws import catalog
from cloudenv.aws.fields import picked, without_empty
from cloudenv.aws.names import ACCOUNT_ID, arn
from cloudenv.aws.services.cloudwatch.alarms.alarm import (
    ACTIONS,
    COMPOSITE_ALARM,
    METRIC_ALARM,
    State,
    compact_json,
    in_camel_case,
    stamp,
)
from cloudenv.aws.services.cloudwatch.alarms.watch import queries_of
from cloudenv.models import Json

_LONGEST_SUBJECT = 100
_COMPARED = "EvaluationPeriods", "DatapointsToAlarm", "ComparisonOperator", "Threshold"
_LEFT_BLANK = "TreatMissingData", "EvaluateLowSampleCountPercentile"


class Notice(NamedTuple):
    region: str
    settings: Json
    configured_at: float
    old: State
    new: State

    @property
    def name(self) -> str:
        return str(self.settings["AlarmName"])

    @property
    def arn(self) -> str:
        return arn("cloudwatch", f"alarm:{self.name}", self.region)

    @property
    def alarm_type(self) -> str:
        return COMPOSITE_ALARM if "AlarmRule" in self.settings else METRIC_ALARM

    def for_topic(self, topic_arn: str, id: str) -> Json:
        """The arguments of Publish."""
        settings, place = self.settings, catalog.region_name(self.region)
        message = {
            "AlarmName": self.name,
            "AlarmDescription": settings.get("AlarmDescription"),
            "AWSAccountId": ACCOUNT_ID,
            "AlarmConfigurationUpdatedTimestamp": stamp(self.configured_at),
            "NewStateValue": self.new.value,
            "NewStateReason": self.new.reason,
            "StateChangeTime": stamp(self.new.time),
            "Region": place,
            "AlarmArn": self.arn,
            "OldStateValue": self.old.value,
            **{name: settings[name] for name in ACTIONS.values()},
        }
        if "AlarmRule" in settings:
            del message["AlarmConfigurationUpdatedTimestamp"]
            message |= {"AlarmRule": settings["AlarmRule"], "TriggeringChildren": self._children()}
        else:
            message |= {"Trigger": self._trigger(), "ActionExecutedAfterMuteWindow": False}
        room = _LONGEST_SUBJECT - len(f'{self.new.value}: "" in {place}')
        name = self.name if len(self.name) <= room else f"{self.name[: room - 3]}..."
        subject = f'{self.new.value}: "{name}" in {place}'.encode("ascii", "replace").decode()
        in_order = {"MessageGroupId": sha256(self.arn.encode()).hexdigest(), "MessageDeduplicationId": id}
        request = {"TopicArn": topic_arn, "Subject": subject, "Message": compact_json(message)}
        return request | in_order if topic_arn.endswith(".fifo") else request

    def for_function(self) -> Json:
        about = {"alarmArn": self.arn, "accountId": ACCOUNT_ID, "time": stamp(self.new.time)}
        return {"source": "aws.cloudwatch", **about, "region": self.region, "alarmData": self.detail()}

    def detail(self) -> Json:
        configuration = _those_set(
            alarmRule=self.settings.get("AlarmRule"),
            metrics=list(map(_in_an_event, queries_of(self.settings))),
            description=self.settings.get("AlarmDescription"),
        )
        state, previous = (
            _those_set(value=each.value, reason=each.reason, reasonData=each.data, timestamp=stamp(each.time))
            for each in (self.new, self.old)
        )
        return {
            "alarmName": self.name,
            "state": state,
            "previousState": previous,
            "configuration": configuration,
        }

    def _children(self) -> list[Json]:
        """SetAlarmState may have been given any data."""
        try:
            return [
                {"Arn": each["arn"], "State": {key.title(): value for key, value in each["state"].items()}}
                for each in json.loads(self.new.data or "{}")["triggeringAlarms"]
            ]
        except (AttributeError, KeyError, TypeError):
            return []

    def _trigger(self) -> Json:
        settings, trigger = self.settings, Json()
        if "MetricName" in settings:
            kind = "Statistic" if "Statistic" in settings else "ExtendedStatistic"
            statistic = (
                settings[kind].replace("Count", "_Count").upper() if kind == "Statistic" else settings[kind]
            )
            trigger = {
                "MetricName": settings["MetricName"],
                "Namespace": settings["Namespace"],
                "StatisticType": kind,
                kind: statistic,
                "Unit": settings.get("Unit"),
                "Dimensions": [
                    {"value": each["Value"], "name": each["Name"]} for each in settings["Dimensions"]
                ],
            }
        periods = (each["MetricStat"]["Period"] for each in queries_of(settings) if "MetricStat" in each)
        trigger["Period"] = next(periods, None)
        trigger |= picked(settings, _COMPARED)
        trigger |= {name: settings.get(name, "") for name in _LEFT_BLANK}
        return trigger | ({"Metrics": settings["Metrics"]} if "Metrics" in settings else {})


def _in_an_event(query: Json) -> Json:
    shown: Json = in_camel_case({"ReturnData": True} | query)
    if metric := query.get("MetricStat", {}).get("Metric"):
        dimensions = {each["Name"]: each["Value"] for each in metric.get("Dimensions", ())}
        named = {"namespace": metric.get("Namespace"), "name": metric.get("MetricName")}
        shown["metricStat"]["metric"] = named | {"dimensions": dimensions}
    return shown


def _those_set(**fields: object) -> Json:
    return without_empty(fields)
