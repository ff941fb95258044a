"""ModifyDBInstance. Without ApplyImmediately, a change of size waits for a window that no episode reaches."""

from math import ceil
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.change_limits import count_change
from cloudenv.aws.errors import invalid_combination
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.rds.lookups import backend_of, find_database, require_available, require_free_name
from cloudenv.aws.services.rds.resources import pending_of
from cloudenv.aws.services.rds.settings import check_speeds, check_storage
from cloudenv.models import Json

hooks = Hooks()

# The parameters that wait, with moto's names for them.
_DEFERRED = {
    "DBInstanceClass": "db_instance_class",
    "AllocatedStorage": "allocated_storage",
    "StorageType": "storage_type",
    "Iops": "iops",
    "StorageThroughput": "storage_throughput",
    "MultiAZ": "multi_az",
    "EngineVersion": "engine_version",
}
_STORAGE = {"AllocatedStorage", "StorageType", "Iops", "StorageThroughput"}


@hooks.instead("rds", "ModifyDBInstance")
def _modify(call: Call) -> Json:
    params, database = call.params, find_database(call)
    require_available(database)
    if params.get("NewDBInstanceIdentifier", "").lower() not in ("", database.db_instance_identifier):
        require_free_name(call, params["NewDBInstanceIdentifier"])
    asked = pending_of(database) | {name: params.pop(name) for name in _DEFERRED if name in params}
    changes = {
        name: value for name, value in asked.items() if value != getattr(database, _DEFERRED[name], None)
    }
    if changes.keys() & {"AllocatedStorage", "StorageType"}:
        _check_storage_change(database, changes)
    if changes.keys() & _STORAGE:
        kind = changes.get("StorageType", database.storage_type)
        size = changes.get("AllocatedStorage", database.allocated_storage)
        check_speeds(database.engine, kind, size, asked)
    if params.get("ApplyImmediately"):
        if changes.keys() & _STORAGE:
            count_change(database, call.account.now, "InvalidParameterCombination", "Storage can be modified")
        params |= changes
        changes = {}
    database.pending_modified_values = changes
    database.port = params.get("DBPortNumber", database.port)
    if params.get("MaxAllocatedStorage") == 0:  # which turns growth off
        params["MaxAllocatedStorage"] = params.get("AllocatedStorage", database.allocated_storage)
    _set_insights(database, params)
    return ask_moto(call)


def _set_insights(server: Any, params: Json) -> None:
    """moto keeps the switch under a name that it does not describe."""
    if "EnablePerformanceInsights" in params:
        server.performance_insights_enabled = params["EnablePerformanceInsights"]
        server.performance_insights_retention_period = (
            (vars(server).get("performance_insights_retention_period") or 7)
            if server.performance_insights_enabled
            else None
        )


@hooks.before("rds", "ModifyDBCluster")
def _modify_cluster(call: Call) -> None:
    """What moto would keep under other names than it describes."""
    params = call.params
    if cluster := backend_of(call).clusters.get(params["DBClusterIdentifier"]):
        _set_insights(cluster, params)
        cluster.iam_auth = params.get("EnableIAMDatabaseAuthentication", cluster.iam_auth)
        logs = params.get("CloudwatchLogsExportConfiguration", {})
        kinds = dict.fromkeys([*cluster.enabled_cloudwatch_logs_exports, *logs.get("EnableLogTypes", ())])
        cluster.enabled_cloudwatch_logs_exports = [
            each for each in kinds if each not in logs.get("DisableLogTypes", ())
        ]


def _check_storage_change(database: Any, changes: Json) -> None:
    """As AWS does, growth of less than a tenth is rounded up to a tenth."""
    now = database.allocated_storage
    if database.db_cluster_identifier:
        raise invalid_combination("The storage of a cluster's member is the cluster's.")
    if "AllocatedStorage" in changes:
        if changes["AllocatedStorage"] < now:
            cause = f"Invalid storage size: {changes['AllocatedStorage']}. It cannot be less than {now} GiB."
            raise invalid_combination(cause)
        changes["AllocatedStorage"] = max(changes["AllocatedStorage"], ceil(now * 11 / 10))
    check_storage(changes.get("StorageType", database.storage_type), changes.get("AllocatedStorage", now))
