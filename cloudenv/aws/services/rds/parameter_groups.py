"""Parameter groups, of databases and of clusters. One lists only the parameters that were set in it."""

from typing import Any

from moto.rds.models import DBInstance

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_combination
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.rds.lookups import backend_of
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_TABLES = {
    "DBParameterGroupName": "db_parameter_groups",
    "DBClusterParameterGroupName": "db_cluster_parameter_groups",
}


def _named(call: Call) -> tuple[str, Any]:
    """The parameter that names it, and the group."""
    [key] = call.params.keys() & _TABLES.keys()
    name = call.params[key]
    if (group := getattr(backend_of(call), _TABLES[key]).get(name)) is None:
        raise AwsError("DBParameterGroupNotFound", f"DBParameterGroup not found: {name[:255]}", 404)
    return key, group


@hooks.after("rds", "DescribeDBParameterGroups")
def _require_named(call: Call, result: Json) -> None:
    name = call.params.get("DBParameterGroupName")
    if name and not result["DBParameterGroups"] and not name.startswith("default."):
        _named(call)


@hooks.after("rds", "DescribeDBParameters", "DescribeDBClusterParameters")
def _say_who_set_them(call: Call, result: Json) -> None:
    result["Parameters"] = [each | {"Source": "user"} for each in result["Parameters"]]


@hooks.instead("rds", "ResetDBParameterGroup", "ResetDBClusterParameterGroup")
def _reset(call: Call) -> Json:
    (key, group), listed = _named(call), call.params.get("Parameters", ())
    if bool(listed) == call.params.get("ResetAllParameters", not listed):
        raise invalid_combination("Give either ResetAllParameters or Parameters.")
    for name in [each.get("ParameterName") for each in listed] or list(group.parameters):
        group.parameters.pop(name, None)
    return {key: group.name}


@patches.override(DBInstance, "default_db_parameter_group_details")
def _default_as_named(original: Any, self: Any) -> Any:
    """moto works out a name of its own, even for a default group that was asked for."""
    name = self.db_parameter_group_name or ""
    return (name.removeprefix("default."), name) if name.startswith("default.") else original(self)
