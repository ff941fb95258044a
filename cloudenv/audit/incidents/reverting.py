"""Undoes changes that CloudTrail recorded. It has no old values, so they come from earlier records or a fair guess."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from difflib import get_close_matches
from functools import partial

from cloudenv.audit.incidents.on_call import OnCall, name_in, not_denying, parsed_statements
from cloudenv.audit.incidents.reading import changes
from cloudenv.aws.names import queue_url
from cloudenv.models import Json

_RECENT = 86_400  # seconds
Undo = Callable[[], None]


def undoings(on_call: OnCall) -> Iterator[Undo]:
    """Newest first. It passes over what could break nothing, such as a tag or one more Allow."""
    trail = changes(lambda asked: on_call.read("cloudtrail", "LookupEvents", **asked))
    for number, record in enumerate(trail):
        if datetime.fromisoformat(record["eventTime"]).timestamp() < on_call.episode.now - _RECENT:
            return
        if undo := _undoing(on_call, record, trail[number + 1 :]):
            yield undo


def _undoing(on_call: OnCall, record: Json, earlier: Sequence[Json]) -> Undo | None:
    asked, told, change = record["requestParameters"] or {}, record["responseElements"] or {}, on_call.change
    function = name_in(told.get("functionArn") or asked.get("functionName", ""))
    named = {"FunctionName": function}
    match record["eventName"]:
        case "UpdateEventSourceMapping" if "enabled" in asked:
            back = {"UUID": asked["uUID"], "Enabled": not asked["enabled"]}
            return partial(change, function, "lambda", "UpdateEventSourceMapping", **back)
        case "DeleteEventSourceMapping" if source := told.get("eventSourceArn"):
            back = named | {"EventSourceArn": source}
            if ":sqs:" not in source:
                back |= {"StartingPosition": "AT_TIMESTAMP", "StartingPositionTimestamp": record["eventTime"]}
            return partial(change, function, "lambda", "CreateEventSourceMapping", **back)
        case "PutFunctionConcurrency":
            return partial(change, function, "lambda", "DeleteFunctionConcurrency", **named)
        case "UpdateAlias" if (version := asked.get("functionVersion", "")).isdigit():
            back = named | {"Name": asked["name"], "FunctionVersion": str(int(version) - 1)}
            return partial(change, function, "lambda", "UpdateAlias", **back)
        case "UpdateFunctionConfiguration" if function in on_call.functions:
            settings = _old_settings(on_call, function, asked)
            undo = partial(change, function, "lambda", "UpdateFunctionConfiguration", **named, **settings)
            return undo if settings else None
        case "DeleteSecret":
            return partial(
                change, asked["secretId"], "secretsmanager", "RestoreSecret", SecretId=asked["secretId"]
            )
        case "DisableRule":
            rule = {"Name": asked["name"], "EventBusName": asked.get("eventBusName", "default")}
            return partial(change, asked["name"], "events", "EnableRule", **rule)
        case "CreateSchedule":
            return partial(change, asked["name"], "scheduler", "DeleteSchedule", Name=asked["name"])
        case "UpdateService" if asked.get("desiredCount") == 0:
            return partial(
                change, asked["service"], "ecs", "UpdateService", service=asked["service"], desiredCount=2
            )
        case "UpdateService" if "taskDefinition" in asked:
            family, _, revision = told["service"]["taskDefinition"].rpartition(":")
            back = {"service": asked["service"], "taskDefinition": f"{family}:{int(revision) - 1}"}
            return partial(change, asked["service"], "ecs", "UpdateService", **back)
        case "PutRolePolicy" | "DeleteRolePolicy" | "UpdateAssumeRolePolicy":
            return _undoing_on_a_role(on_call, asked, earlier)
    return None


def _undoing_on_a_role(on_call: OnCall, asked: Json, earlier: Sequence[Json]) -> Undo | None:
    role, name = asked["roleName"], asked.get("policyName", "")
    for before in (each["requestParameters"] for each in earlier if each["eventName"] == "PutRolePolicy"):
        if (before["roleName"], before["policyName"]) == (role, name):
            return partial(on_call.put_policy, role, name, parsed_statements(before["policyDocument"]))
    users = [function for function, each in on_call.functions.items() if name_in(each["Role"]) == role]
    statements = parsed_statements(asked.get("policyDocument"))
    for function in users:
        refused = [action for action, _ in on_call.refusals(function)]
        if name and any(not_denying(statements, action) != statements for action in refused):
            return partial(on_call.put_policy, role, name, [])
        if not name or (refused and all(each["Effect"] == "Allow" for each in statements)):
            return partial(on_call.grant_what_is_missing, function)
    return None


def _old_settings(on_call: OnCall, function: str, asked: Json) -> Json:
    """A setting was what most functions have, and a variable named something that the role was first given."""
    functions, now = on_call.functions.values(), on_call.functions[function]
    usual: Json = {
        name: Counter(each.get(name) for each in functions).most_common(1)[0][0]
        for name in ("Handler", "Runtime", "Timeout")
        if name.lower() in asked
    }
    if "environment" in asked:
        policies = on_call.policies(name_in(now["Role"])).values()
        arns = re.findall(r"arn:aws:[\w:/.-]*\w", str(max(policies, key=len, default="")))
        granted = [queue_url(name_in(each)) if ":sqs:" in each else name_in(each) for each in arns]
        variables = now.get("Environment", {}).get("Variables", {})
        closest = {
            name: [*get_close_matches(value, granted, 1), value][0] for name, value in variables.items()
        }
        usual |= {"Environment": {"Variables": closest}} if variables else {}
    return {name: value for name, value in usual.items() if value != now.get(name)}
