"""Cache clusters. Without ApplyImmediately, a change of size waits for a window that no episode reaches."""

import re
from typing import Any

from moto.ec2.models import EC2Backend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.fields import picked
from cloudenv.aws.hardware import is_known_type
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.security_groups import find_group
from cloudenv.aws.services.elasticache.lookups import (
    backend_of,
    described_cluster,
    find_cluster,
    find_subnet_group,
    send_to_moto,
)
from cloudenv.aws.services.elasticache.resources import group_of, pending_of
from cloudenv.models import Json

hooks = Hooks()

_NAME = re.compile(r"(?=.{1,50}$)[a-z](-?[a-z0-9])*")
_MOST_NODES = {"redis": 1, "valkey": 1, "memcached": 40}
# Parameters, with moto's names for them.
_DEFERRED = {
    "CacheNodeType": "cache_node_type",
    "NumCacheNodes": "num_cache_nodes",
    "Engine": "engine",
    "EngineVersion": "engine_version",
}
_IMMEDIATE = {
    "SecurityGroupIds": "security_group_ids",
    "CacheParameterGroupName": "cache_parameter_group_name",
    "PreferredMaintenanceWindow": "preferred_maintenance_window",
    "NotificationTopicArn": "notification_topic_arn",
    "AutoMinorVersionUpgrade": "auto_minor_version_upgrade",
    "SnapshotRetentionLimit": "snapshot_retention_limit",
    "SnapshotWindow": "snapshot_window",
    "IpDiscovery": "ip_discovery",
}


@hooks.before_every("elasticache")
def _lower_names(call: Call) -> None:
    for name in call.params.keys() & {"CacheClusterId", "ReplicationGroupId", "PrimaryClusterId"}:
        call.params[name] = call.params[name].lower()


@hooks.before(
    "elasticache",
    "CreateCacheCluster",
    "ModifyCacheCluster",
    "CreateReplicationGroup",
    "ModifyReplicationGroup",
)
def _check_settings(call: Call) -> None:
    params, size = call.params, call.params.get("CacheNodeType")
    if not _NAME.fullmatch(params.get("CacheClusterId") or params.get("ReplicationGroupId", "")):
        raise invalid_value("An identifier is a letter, then up to 49 letters, digits and single hyphens.")
    if size is not None and not (size.startswith("cache.") and is_known_type(size)):
        raise invalid_value(f"Invalid Cache Node Type: {size[:100]}")
    if "Engine" in params:
        params["Engine"] = params["Engine"].lower()
    if params.get("Engine", "redis") not in _MOST_NODES:
        raise invalid_value(f"The engine must be one of {', '.join(_MOST_NODES)}.")
    if not 0 <= params.get("SnapshotRetentionLimit", 0) <= 35:
        raise invalid_value("SnapshotRetentionLimit must be from 0 to 35.")
    if params.get("CacheSubnetGroupName"):
        find_subnet_group(call)
    for id in params.get("SecurityGroupIds", ()):
        find_group(call.backend(EC2Backend), id, "InvalidParameterValue")


def _check_nodes(engine: str, params: Json) -> None:
    if not 1 <= params.get("NumCacheNodes", 1) <= _MOST_NODES[engine]:
        cause = f"NumCacheNodes must be at least 1 and at most {_MOST_NODES[engine]} for {engine}."
        raise invalid_value(cause)


@hooks.before("elasticache", "CreateCacheCluster")
def _check_new(call: Call) -> None:
    engine = call.params.setdefault("Engine", "redis")
    _check_nodes(engine, call.params)
    call.params.setdefault("Port", 11_211 if engine == "memcached" else 6379)


@hooks.instead("elasticache", "ModifyCacheCluster")
def _modify(call: Call) -> Json:
    cluster = find_cluster(call)
    _check_nodes(cluster.engine, call.params)
    if group_of(cluster) and call.params.keys() & _DEFERRED.keys():
        raise invalid_combination("Change a group's member with ModifyReplicationGroup.")
    change(cluster, call.params)
    return described_cluster(call, cluster)


def change(cluster: Any, params: Json) -> None:
    asked = pending_of(cluster) | picked(params, _DEFERRED)
    waiting = {
        name: value for name, value in asked.items() if value != getattr(cluster, _DEFERRED[name], None)
    }
    now = {attribute: params[name] for name, attribute in _IMMEDIATE.items() if name in params}
    if params.get("ApplyImmediately"):
        now, waiting = now | {_DEFERRED[name]: value for name, value in waiting.items()}, {}
    if (
        params.get("AuthToken", cluster.auth_token) != cluster.auth_token
        or params.get("AuthTokenUpdateStrategy") == "DELETE"
    ):
        now["password_changes"] = vars(cluster).get("password_changes", 0) + 1
    vars(cluster).update(now, pending_modified_values=waiting)


@hooks.instead("elasticache", "RebootCacheCluster")
def _reboot(call: Call) -> Json:
    return described_cluster(call, find_cluster(call))


@hooks.after("elasticache", "DeleteCacheCluster")
def _finish_deleting(call: Call, _: Json) -> None:
    """moto would list it as deleting for ever."""
    take_final_snapshot(call, CacheClusterId=call.params["CacheClusterId"])
    forget(call, backend_of(call).cache_clusters, call.params["CacheClusterId"])


def take_final_snapshot(call: Call, **source: str) -> None:
    if name := call.params.get("FinalSnapshotIdentifier"):
        send_to_moto(call, "CreateSnapshot", SnapshotName=name, **source)


def forget(call: Call, table: dict[str, Any], name: str) -> None:
    backend_of(call).tagging_service.delete_all_tags_for_resource(table.pop(name).arn)


@hooks.before("elasticache", "AddTagsToResource", "RemoveTagsFromResource", "ListTagsForResource")
def _require_tagged(call: Call) -> None:
    arn = call.params["ResourceName"]
    for kind, code in (
        ("cluster", "CacheClusterNotFound"),
        ("replicationgroup", "ReplicationGroupNotFoundFault"),
        ("snapshot", "SnapshotNotFoundFault"),
    ):
        if f":{kind}:" in arn and not call.account.inventory.at(arn):
            raise AwsError(code, f"{arn[:255]} is not present.", 404)
