"""A function as calls show it."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.fields import without, without_none
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.services.awslambda.names import (
    backend_of,
    every_version,
    qualified_function,
    stored_version,
)
from cloudenv.aws.services.awslambda.refusals import INVALID
from cloudenv.aws.services.awslambda.revisions import following
from cloudenv.frozen import thaw
from cloudenv.models import Json
from cloudenv.resources.serverless import LATEST, qualifier_in

hooks = Hooks()

_NOT_LISTED = ("State", "LastUpdateStatus", "RuntimeVersionConfig")
_UNDER_WAY = "The function is being created."  # which AWS says of an update too


def extras_of(record: Any) -> Json:
    """The parts of a configuration that moto has no place for. Versions share it, so it is never edited."""
    return dict(getattr(record, "extras", {}))


def configuration_of(record: Any) -> Json:
    found = record.get_configuration() | {
        "RevisionId": record.revision_id,
        "Layers": record.layers or None,
        "LoggingConfig": {"LogFormat": "Text", "LogGroup": record.logs_group_name},
        "ImageConfigResponse": None,
        **extras_of(record),
    }
    if record.run_time:
        build = sha256(record.run_time.encode()).hexdigest()
        found["RuntimeVersionConfig"] = {
            "RuntimeVersionArn": f"arn:aws:lambda:{record.region}::runtime:{build}"
        }
    if record.version != LATEST and found["SnapStart"]["ApplyOn"] != "None":
        found["SnapStart"] = found["SnapStart"] | {"OptimizationStatus": "On"}
    configuration: Json = thaw(without_none(found))
    return configuration


def as_begun(configuration: Json, *, is_new: bool) -> Json:
    """The answer to a change, which AWS gives before it is done. Here it is done by the next call."""
    field = "State" if is_new else "LastUpdateStatus"
    return without(configuration, "LastUpdateStatus") | {
        field: "Pending" if is_new else "InProgress",
        f"{field}Reason": _UNDER_WAY,
        f"{field}ReasonCode": "Creating",
        "RevisionId": following(configuration["RevisionId"], "under way"),
    }


def paged(call: Call, name: str, items: Sequence[Any], most: int = 50) -> Json:
    size = min(most, call.params.get("MaxItems", most))
    return page(call.params, name, items, size, "Marker", answered_as="NextMarker", code=INVALID)


@hooks.instead("lambda", "GetFunctionConfiguration")
def _get_configuration(call: Call) -> Json:
    function = qualified_function(call)
    return configuration_of(stored_version(call, function)) | {"FunctionArn": function.arn}


@hooks.instead("lambda", "GetFunction")
def _get(call: Call) -> Json:
    """Reserved concurrency is the whole function's, so AWS leaves it out for a version or an alias."""
    function = qualified_function(call)
    result = {
        "Configuration": _get_configuration(call),
        "Code": stored_version(call, function).get_code().get("Code", {}),
    }
    if function.config["tags"]:
        result["Tags"] = dict(function.config["tags"])
    if function.config["concurrency"] is not None and not qualifier_in(function.arn):
        result["Concurrency"] = {"ReservedConcurrentExecutions": function.config["concurrency"]}
    return result


@hooks.instead("lambda", "ListFunctions")
def _list_functions(call: Call) -> Json:
    """MasterRegion asks for the replicas of edge functions, of which there are none."""
    with_versions = "FunctionVersion" in call.params
    records = [] if "MasterRegion" in call.params else every_version(call)
    wanted = [each for each in records if with_versions or each.version == LATEST]
    return _listed(call, "Functions", wanted, qualified=with_versions)


@hooks.instead("lambda", "ListVersionsByFunction")
def _list_versions(call: Call) -> Json:
    stored = backend_of(call)._lambdas._functions[qualified_function(call).name]
    return _listed(call, "Versions", [stored["latest"], *stored["versions"]], qualified=True)


def _listed(call: Call, name: str, records: list[Any], *, qualified: bool) -> Json:
    def summary(record: Any) -> Json:
        found = without(configuration_of(record), *_NOT_LISTED)
        found["FunctionArn"] += f":{LATEST}" * (qualified and record.version == LATEST)
        return found

    result = paged(call, name, records)
    return result | {name: list(map(summary, result[name]))}
