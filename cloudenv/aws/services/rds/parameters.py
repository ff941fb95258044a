"""Parameters that the model leaves optional, and that moto either demands or cannot take."""

import re
from math import inf
from typing import Any

from moto.rds.models import DBCluster

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.rds.lookups import backend_of
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

# Each has another way of naming its source, which parameters.csv refuses.
_SOURCES = {
    "RestoreDBClusterToPointInTime": "SourceDBClusterIdentifier",
    "RestoreDBInstanceFromDBSnapshot": "DBSnapshotIdentifier",
}


@hooks.before("rds", *_SOURCES)
def _require_source(call: Call) -> None:
    if not call.params.get(name := _SOURCES[call.operation.name]):
        raise invalid_combination(f"{name} is required.")


@hooks.before("rds", "CreateDBProxy")
def _require_auth(call: Call) -> None:
    if not call.params.get("Auth"):
        raise invalid_value("A proxy needs at least one entry in Auth.")


@hooks.before("rds", "StartExportTask")
def _check_export_source(call: Call) -> None:
    if not re.fullmatch(r"arn:aws:rds:[^:]+:\d+:(cluster-)?snapshot:.+", call.params["SourceArn"]):
        raise invalid_value("SourceArn must be the ARN of a snapshot.")


@hooks.before("rds", "PromoteReadReplicaDBCluster")
def _require_replica(call: Call) -> None:
    cluster = backend_of(call).clusters.get(call.params["DBClusterIdentifier"])
    if cluster and not cluster.replication_source_identifier:
        raise AwsError("InvalidDBClusterStateFault", "The cluster is not a read replica.")


@hooks.instead("rds", "DescribeOptionGroups")
def _describe_option_groups(call: Call) -> Json:
    """moto demands a name, and takes an empty list for an error."""
    if call.params.setdefault("OptionGroupName", ""):
        return ask_moto(call)
    engine, version = call.params.get("EngineName"), call.params.get("MajorEngineVersion")
    groups = backend_of(call).option_groups.values()
    if any(
        engine in (None, each.engine_name) and version in (None, each.major_engine_version) for each in groups
    ):
        return ask_moto(call)
    return {"OptionGroupsList": []}


@hooks.after("rds", "DescribeEvents")
def _keep_recent_events(call: Call, result: Json) -> None:
    since = call.account.now - 60 * call.params.get("Duration", inf)
    result["Events"] = [each for each in result["Events"] if each["Date"].timestamp() >= since]


@hooks.instead("rds", "DescribeDBLogFiles")
def _describe_log_files(call: Call) -> Json:
    """moto takes none of the filters. A database has too few files for a second page."""
    asked = {name: call.params.pop(name) for name in list(call.params) if name != "DBInstanceIdentifier"}
    files = [
        each
        for each in ask_moto(call)["DescribeDBLogFiles"]
        if asked.get("FilenameContains", "") in each["LogFileName"]
        and each.get("LastWritten", 0) >= asked.get("FileLastWritten", 0)
        and each.get("Size", 0) >= asked.get("FileSize", 0)
    ]
    return {"DescribeDBLogFiles": files}


@patches.override(DBCluster, "scaling_configuration_info")
def _scaling(original: Any, self: Any) -> Any:
    """moto describes an empty one for a cluster that has none."""
    return original(self) if self.scaling_configuration else None
