"""Replication groups. Each member is a cache cluster of its own, which moto only names."""

from itertools import count
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.elasticache.clusters import change, forget, take_final_snapshot
from cloudenv.aws.services.elasticache.lookups import (
    backend_of,
    described_cluster,
    described_group,
    find_cluster,
    find_group,
    send_to_moto,
)
from cloudenv.aws.services.elasticache.resources import group_of
from cloudenv.models import Json

hooks = Hooks()

_MAX_REPLICAS = 5
_MAX_NODES = 90  # AWS's default quota for one group
_AS_ITS_MEMBERS = (
    "auto_minor_version_upgrade", "cache_node_type", "cache_parameter_group_name", "engine_version",
    "notification_topic_arn", "preferred_maintenance_window", "security_group_ids",
)  # fmt: skip


@hooks.instead("elasticache", "CreateReplicationGroup")
def _create(call: Call) -> Json:
    params, backend = call.params, backend_of(call)
    _settle_shape(params)
    primary = find_cluster(call, "PrimaryClusterId") if "PrimaryClusterId" in params else None
    if primary:
        if group_of(primary) or params["ClusterMode"] == "enabled":
            raise AwsError("InvalidCacheClusterState", f"{primary.cache_cluster_id} cannot lead this group.")
        params |= {"CacheNodeType": primary.cache_node_type, "Engine": primary.engine}
    if "CacheNodeType" not in params or params.get("Engine") == "memcached":
        raise invalid_value("A group needs a CacheNodeType, and redis or valkey as its engine.")
    ask_moto(call)
    group = find_group(call)
    if primary:
        _members(group.node_groups[0])[0]["cache_cluster_id"] = primary.cache_cluster_id
        primary.replication_group_id = group.replication_group_id
    _update_members(call, group, [primary.cache_cluster_id] if primary else [])
    for name in group.member_clusters:
        backend.tagging_service.tag_resource(backend.cache_clusters[name].arn, params.get("Tags", []))
    return described_group(call, group)


def _settle_shape(params: Json) -> None:
    """moto ignores NumCacheClusters, and loops over whatever counts it is given."""
    shards = params.get("NumNodeGroups", len(params.get("NodeGroupConfiguration", ())) or 1)
    params.setdefault("ReplicasPerNodeGroup", params.get("NumCacheClusters", 1) - 1)
    replicas = params["ReplicasPerNodeGroup"]
    counts: list[int] = [
        replicas,
        *(each.get("ReplicaCount", 0) for each in params.get("NodeGroupConfiguration", ())),
    ]
    if shards < 1 or not all(0 <= each <= _MAX_REPLICAS for each in counts):
        raise invalid_value(f"A group has a shard or more, each with 0 to {_MAX_REPLICAS} replicas.")
    _require_room(shards * (1 + max(counts)))
    sharded = shards > 1 or params.get("ClusterMode") == "enabled"
    params |= {"NumNodeGroups": shards, "ClusterMode": "enabled" if sharded else "disabled"}
    if (
        not sharded
        and not replicas
        and (params.get("AutomaticFailoverEnabled") or params.get("MultiAZEnabled"))
    ):
        raise invalid_combination("Automatic failover needs at least 2 cache clusters.")


def _require_room(nodes: int) -> None:
    if nodes > _MAX_NODES:
        raise AwsError("NodeQuotaForClusterExceeded", f"A replication group has {_MAX_NODES} nodes at most.")


def _members(shard: Json) -> list[Json]:
    """The primary comes first."""
    members: list[Json] = shard["node_group_members"]
    return members


def _update_members(call: Call, group: Any, existing: list[str]) -> None:
    """Creates and deletes clusters, from the `existing` ones to those that the group's shards name."""
    clusters = backend_of(call).cache_clusters
    group.member_clusters = [
        each["cache_cluster_id"] for shard in group.node_groups for each in _members(shard)
    ]
    for name in (name for name in existing if name not in group.member_clusters):
        forget(call, clusters, name)
    for name in (name for name in group.member_clusters if name not in existing):
        send_to_moto(
            call,
            "CreateCacheCluster",
            CacheClusterId=name,
            CacheNodeType=group.cache_node_type,
            Engine=group.engine,
            EngineVersion=group.engine_version,
            Port=group.port,
            CacheParameterGroupName=group.cache_parameter_group_name,
            PreferredMaintenanceWindow=group.preferred_maintenance_window,
            NotificationTopicArn=group.notification_topic_arn,
            AutoMinorVersionUpgrade=group.auto_minor_version_upgrade,
            CacheSubnetGroupName=group.cache_subnet_group_name,
            SecurityGroupIds=group.security_group_ids or None,
        )
        vars(clusters[name]).update(replication_group_id=group.replication_group_id, num_cache_nodes=1)


@hooks.instead("elasticache", "ModifyReplicationGroup")
def _modify(call: Call) -> Json:
    group, params = find_group(call), call.params
    if params.get("Engine", group.engine) not in (group.engine, "valkey"):
        raise invalid_combination("A group's engine can only change to valkey.")
    if params.get("AutomaticFailoverEnabled") and len(group.member_clusters) < 2:
        raise AwsError("InvalidReplicationGroupState", "Automatic failover needs at least one replica.")
    ask_moto(call)
    members = [backend_of(call).cache_clusters[name] for name in group.member_clusters]
    for member in members:
        member.engine = group.engine
        change(member, params)
    group.transit_encryption_enabled = params.get(
        "TransitEncryptionEnabled", group.transit_encryption_enabled
    )
    users = [*group.user_group_ids, *params.get("UserGroupIdsToAdd", ())]
    dropped = users if params.get("RemoveUserGroups") else params.get("UserGroupIdsToRemove", ())
    group.user_group_ids = [each for each in dict.fromkeys(users) if each not in dropped]
    vars(group).update({name: getattr(members[0], name) for name in _AS_ITS_MEMBERS})
    group.snapshot_window = params.get("SnapshotWindow", group.snapshot_window)
    return described_group(call, group)


@hooks.instead("elasticache", "IncreaseReplicaCount", "DecreaseReplicaCount")
def _change_replicas(call: Call) -> Json:
    group, params = find_group(call), call.params
    if not params["ApplyImmediately"]:
        raise invalid_value("ApplyImmediately must be true.")
    if len(params.keys() & {"NewReplicaCount", "ReplicaConfiguration", "ReplicasToRemove"}) != 1:
        raise invalid_combination("Say in exactly one way how many replicas there are to be.")
    existing, growing = group.member_clusters, call.operation.name == "IncreaseReplicaCount"
    by_shard = {
        each["NodeGroupId"]: each["NewReplicaCount"] for each in params.get("ReplicaConfiguration", ())
    }
    for name in params.get("ReplicasToRemove", ()):
        _drop_replica(group, name)
    for shard in group.node_groups:
        has = len(_members(shard)) - 1
        usual: int = params.get("NewReplicaCount", has)
        wanted: int = by_shard.get(shard["node_group_id"], usual)
        if wanted != has and (wanted > has) != growing:
            raise invalid_value(f"Shard {shard['node_group_id']} has {has} replicas.")
        _set_replicas(call, group, shard, wanted)
    _update_members(call, group, existing)
    if group.member_clusters == existing:
        raise AwsError("NoOperationFault", "The group already has that many replicas.")
    _require_room(len(group.member_clusters))
    return described_group(call, group)


def _set_replicas(call: Call, group: Any, shard: Json, wanted: int) -> None:
    _check_replicas(group, wanted)
    members, taken = _members(shard), backend_of(call).cache_clusters
    del members[wanted + 1 :]
    stem = group.replication_group_id + (f"-{shard['node_group_id']}" if group.cluster_enabled else "")
    names = (name for number in count(2) if (name := f"{stem}-{number:03}") not in taken)
    while len(members) <= wanted:
        members.append(_replica(shard, next(names)))


def _replica(shard: Json, name: str) -> Json:
    return {"cache_cluster_id": name, "cache_node_id": shard["node_group_id"], "current_role": "replica"}


def _check_replicas(group: Any, replicas: int) -> None:
    least = int("enabled" in (group.automatic_failover, group.multi_az) and not group.cluster_enabled)
    if not least <= replicas <= _MAX_REPLICAS:
        raise invalid_value(f"This group takes {least} to {_MAX_REPLICAS} replicas in a shard.")


def _drop_replica(group: Any, name: str) -> None:
    for members in map(_members, group.node_groups):
        for member in members[1:]:
            if member["cache_cluster_id"] == name:
                members.remove(member)
                _check_replicas(group, len(members) - 1)
                return
    raise AwsError(
        "InvalidCacheClusterState", f"{name[:100]} is not a replica in {group.replication_group_id}."
    )


@hooks.instead("elasticache", "CreateCacheCluster")
def _create_cluster_or_replica(call: Call) -> Json:
    if "ReplicationGroupId" not in call.params:
        result = ask_moto(call)
        vars(find_cluster(call)).setdefault("num_cache_nodes", 1)
        return result
    group, name = find_group(call), call.params["CacheClusterId"]
    if group.cluster_enabled:
        raise invalid_value("Add to a sharded group with IncreaseReplicaCount.")
    [shard] = group.node_groups
    if name in group.member_clusters:
        raise AwsError("CacheClusterAlreadyExists", f"Cache cluster {name} already exists.")
    _check_replicas(group, len(_members(shard)))
    _members(shard).append(_replica(shard, name))
    _update_members(call, group, group.member_clusters)
    return described_cluster(call, find_cluster(call))


@hooks.before("elasticache", "DeleteCacheCluster")
def _leave_group(call: Call) -> None:
    cluster = find_cluster(call)
    if group := backend_of(call).replication_groups.get(group_of(cluster)):
        _drop_replica(group, cluster.cache_cluster_id)
        group.member_clusters.remove(cluster.cache_cluster_id)


@hooks.after("elasticache", "DeleteReplicationGroup")
def _finish_deleting(call: Call, _: Json) -> None:
    """moto would list it as deleting for ever."""
    backend, group = backend_of(call), find_group(call)
    take_final_snapshot(call, ReplicationGroupId=group.replication_group_id)
    names = [each["cache_cluster_id"] for shard in group.node_groups for each in _members(shard)]
    if call.params.get("RetainPrimaryCluster"):
        backend.cache_clusters[names.pop(0)].replication_group_id = None
    for name in names:
        forget(call, backend.cache_clusters, name)
    forget(call, backend.replication_groups, group.replication_group_id)
