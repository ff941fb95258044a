"""A group's class and its protection from deletion, and the lists that show them."""

import re
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.errors import invalid, invalid_parameter
from cloudenv.aws.fields import one_or_many, picked
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.logs.groups import backend_of, group_of
from cloudenv.models import Json

hooks = Hooks()

_DEFAULTS = {"logGroupClass": "STANDARD", "deletionProtectionEnabled": False}
_FILTERS = "logGroupNamePrefix", "logGroupNamePattern", "logGroupIdentifiers"
_USUAL_PAGE = 50


def _settings(group: Any) -> Json:
    return _DEFAULTS | dict(vars(group).get("settings", {}))


@hooks.after("logs", "CreateLogGroup")
@hooks.instead("logs", "PutLogGroupDeletionProtection")
def _keep(call: Call, *_: Json) -> None:
    if given := picked(call.params, _DEFAULTS):
        group = group_of(call)
        group.settings = _settings(group) | given


@hooks.before("logs", "DeleteLogGroup")
def _require_no_protection(call: Call) -> None:
    if _settings(group_of(call))["deletionProtectionEnabled"]:
        raise invalid("The log group has deletion protection enabled.")


@hooks.before("logs", "PutMetricFilter", "PutSubscriptionFilter")
def _require_standard_class(call: Call) -> None:
    if _settings(group_of(call))["logGroupClass"] == "INFREQUENT_ACCESS":
        raise invalid("This operation is only supported on the Standard log class.")


def _page(call: Call, names: list[str]) -> tuple[list[Any], Json]:
    """A token is the name of the last group on its page."""
    params, size = call.params, call.params.get("limit", _USUAL_PAGE)
    groups = (backend_of(call).groups[name] for name in sorted(names) if name > params.get("nextToken", ""))
    wanted = [
        each for each in groups if params.get("logGroupClass") in (None, _settings(each)["logGroupClass"])
    ]
    return wanted[:size], {"nextToken": wanted[size - 1].name} if wanted[size:] else {}


@hooks.instead("logs", "DescribeLogGroups")
def _describe(call: Call) -> Json:
    params = call.params
    if sum(name in params for name in _FILTERS) > 1:
        raise invalid_parameter(f"Give only one of {', '.join(_FILTERS)}.")
    listed = set(params.get("logGroupIdentifiers", ()))
    names = [
        name
        for name, group in backend_of(call).groups.items()
        if name.startswith(params.get("logGroupNamePrefix", ""))
        and params.get("logGroupNamePattern", "") in name
        and (not listed or listed & {name, group.arn})
    ]
    groups, token = _page(call, names)
    return {"logGroups": [each.to_describe_dict() | _settings(each) for each in groups], **token}


@hooks.instead("logs", "ListLogGroups")
def _list(call: Call) -> Json:
    """The pattern is some choices, each a part of the name or, after ^, its start."""
    choices = call.params.get("logGroupNamePattern", "").split("|")
    pattern = re.compile(
        "|".join("^" * (each[:1] == "^") + re.escape(each.removeprefix("^")) for each in choices)
    )
    groups, token = _page(call, list(filter(pattern.search, backend_of(call).groups)))
    shown = [
        {
            "logGroupName": each.name,
            "logGroupArn": each.arn,
            "logGroupClass": _settings(each)["logGroupClass"],
        }
        for each in groups
    ]
    return {"logGroups": shown, **token}


@hooks.after("logs", "PutResourcePolicy", "DescribeResourcePolicies")
def _show_scope(call: Call, result: Json) -> None:
    for policy in one_or_many(result, "resourcePolicy", "resourcePolicies"):
        policy["policyScope"] = "ACCOUNT"
