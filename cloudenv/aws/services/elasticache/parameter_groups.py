"""Parameter groups. One lists only the parameters that were set in it, and takes any name for them."""

import re

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import arn
from cloudenv.aws.services.elasticache.lookups import backend_of
from cloudenv.aws.services.elasticache.resources import parameter_groups_of
from cloudenv.models import Json

hooks = Hooks()

_NAME = re.compile(r"(?=.{1,255}$)[a-z](-?[a-z0-9])*")
_FAMILY = re.compile(r"(memcached|redis|valkey)[0-9](\.[0-9x])?")
_DEFAULT = re.compile(rf"default\.({_FAMILY.pattern})(\.cluster\.on)?")
_MOST_GROUPS, _MOST_AT_ONCE = 300, 20


def _new(call: Call, name: str, family: str, description: str) -> Json:
    return {
        "CacheParameterGroupName": name,
        "CacheParameterGroupFamily": family,
        "Description": description,
        "IsGlobal": False,
        "ARN": arn("elasticache", f"parametergroup:{name}", call.region),
        "values": {},
    }


def _described(group: Json) -> Json:
    return without(group, "values")


def _find(call: Call, name: str) -> Json:
    if default := _DEFAULT.fullmatch(name):
        return _new(call, name, default[1], f"Default parameter group for {default[1]}")
    if (group := parameter_groups_of(backend_of(call)).get(name.lower())) is None:
        raise AwsError("CacheParameterGroupNotFound", f"CacheParameterGroup {name[:255]} not found.", 404)
    return group


def _to_change(call: Call) -> Json:
    if _DEFAULT.fullmatch(name := call.params["CacheParameterGroupName"]):
        raise invalid_value("A default parameter group cannot be changed.")
    return _find(call, name)


@hooks.instead("elasticache", "CreateCacheParameterGroup")
def _create(call: Call) -> Json:
    params, backend = call.params, backend_of(call)
    name, family = params["CacheParameterGroupName"].lower(), params["CacheParameterGroupFamily"]
    groups = parameter_groups_of(backend)
    if not _NAME.fullmatch(name):
        raise invalid_value("A name is a letter, then letters, digits and single hyphens.")
    if not _FAMILY.fullmatch(family):
        raise invalid_value(f"{family[:100]} is not a valid parameter group family.")
    if name in groups:
        raise AwsError("CacheParameterGroupAlreadyExists", f"Parameter group {name} already exists")
    if len(groups) >= _MOST_GROUPS:
        raise AwsError("CacheParameterGroupQuotaExceeded", f"A region has {_MOST_GROUPS} groups at most.")
    group = _new(call, name, family, params["Description"])
    backend.parameter_groups = groups | {name: group}
    backend.tagging_service.tag_resource(group["ARN"], params.get("Tags", []))
    return {"CacheParameterGroup": _described(group)}


@hooks.instead("elasticache", "DescribeCacheParameterGroups")
def _describe(call: Call) -> Json:
    name = call.params.get("CacheParameterGroupName")
    groups = [_find(call, name)] if name else parameter_groups_of(backend_of(call)).values()
    return {"CacheParameterGroups": list(map(_described, groups))}


@hooks.instead("elasticache", "DescribeCacheParameters")
def _describe_parameters(call: Call) -> Json:
    values = _find(call, call.params["CacheParameterGroupName"])["values"]
    parameters = [
        {"ParameterName": name, "ParameterValue": value, "Source": "user", "IsModifiable": True}
        for name, value in values.items()
    ]
    return {"Parameters": parameters, "CacheNodeTypeSpecificParameters": []}


@hooks.instead("elasticache", "ModifyCacheParameterGroup")
def _modify(call: Call) -> Json:
    group, given = _to_change(call), call.params["ParameterNameValues"]
    if not 0 < len(given) <= _MOST_AT_ONCE or not all(each.get("ParameterName") for each in given):
        raise invalid_value(f"Name from 1 to {_MOST_AT_ONCE} parameters.")
    group["values"] |= {each["ParameterName"]: each.get("ParameterValue", "") for each in given}
    return {"CacheParameterGroupName": group["CacheParameterGroupName"]}


@hooks.instead("elasticache", "ResetCacheParameterGroup")
def _reset(call: Call) -> Json:
    group, listed = _to_change(call), call.params.get("ParameterNameValues", ())
    if bool(listed) == call.params.get("ResetAllParameters", False):
        raise invalid_combination("Give either ResetAllParameters or ParameterNameValues.")
    for name in [each.get("ParameterName") for each in listed] or list(group["values"]):
        group["values"].pop(name, None)
    return {"CacheParameterGroupName": group["CacheParameterGroupName"]}


@hooks.instead("elasticache", "DeleteCacheParameterGroup")
def _delete(call: Call) -> None:
    group, backend = _to_change(call), backend_of(call)
    name = group["CacheParameterGroupName"]
    if any(
        (each.cache_parameter_group_name or "").lower() == name for each in backend.cache_clusters.values()
    ):
        cause = f"One or more cache clusters are still members of this parameter group {name}."
        raise AwsError("InvalidCacheParameterGroupState", cause)
    backend.tagging_service.delete_all_tags_for_resource(backend.parameter_groups.pop(name)["ARN"])


@hooks.instead("elasticache", "ListTagsForResource")
def _list_tags(call: Call) -> Json:
    """moto takes a parameter group's ARN for a malformed one."""
    _, is_ours, name = call.params["ResourceName"].partition(":parametergroup:")
    if not is_ours:
        return ask_moto(call)
    tags = backend_of(call).tagging_service.get_tag_dict_for_resource(_find(call, name)["ARN"])
    return {"TagList": [{"Key": key, "Value": value} for key, value in tags.items()]}
