"""What AWS says of a cluster or a group, and moto leaves out."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.fields import one_or_many
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import host_of
from cloudenv.aws.services.elasticache.lookups import backend_of
from cloudenv.aws.services.elasticache.resources import group_of
from cloudenv.models import Json

hooks = Hooks()

_USUAL_VERSIONS = {"redis": "7.1.0", "valkey": "8.0.1", "memcached": "1.6.22"}


@hooks.after("elasticache", "DescribeCacheClusters", "CreateCacheCluster", "ModifyCacheCluster")
def _complete_clusters(call: Call, result: Json) -> None:
    for each in one_or_many(result, "CacheCluster", "CacheClusters"):
        _complete(call, backend_of(call).cache_clusters[each["CacheClusterId"]], each)


def _complete(call: Call, cluster: Any, described: Json) -> None:
    version = cluster.engine_version or _USUAL_VERSIONS[cluster.engine]
    described["EngineVersion"] = "6.2.6" if version == "6.x" else version
    family = cluster.engine + ".".join(version.split(".")[: 1 + (version < "6")])
    family += ".x" * (family == "redis6")
    described["CacheParameterGroup"] = {
        "CacheParameterGroupName": cluster.cache_parameter_group_name or f"default.{family}",
        "ParameterApplyStatus": "in-sync",
        "CacheNodeIdsToReboot": [],
    }
    described["SecurityGroups"] = [
        {"SecurityGroupId": id, "Status": "active"} for id in cluster.security_group_ids
    ]
    described.setdefault("AutoMinorVersionUpgrade", True)
    zone = described.setdefault("PreferredAvailabilityZone", _zone_of(call, cluster))
    host = host_of("elasticache", cluster.cache_cluster_id, call.region)
    if cluster.engine == "memcached":
        described["ConfigurationEndpoint"] = {
            "Address": host.replace(".0001.", ".cfg."),
            "Port": cluster.port,
        }
    if group := backend_of(call).replication_groups.get(group_of(cluster)):
        described["AtRestEncryptionEnabled"] = group.at_rest_encryption_enabled
        described["TransitEncryptionEnabled"] = group.transit_encryption_enabled
        described["AuthTokenEnabled"] = group.auth_token_enabled
    if call.params.get("ShowCacheNodeInfo"):
        described["CacheNodes"] = [
            {
                "CacheNodeId": id,
                "CacheNodeStatus": cluster.cache_cluster_status,
                "Endpoint": {"Address": host.replace(".0001.", f".{id}."), "Port": cluster.port},
                "CustomerAvailabilityZone": zone,
                "ParameterGroupStatus": "in-sync",
            }
            for id in (f"{number + 1:04}" for number in range(cluster.num_cache_nodes))
        ]


def _zone_of(call: Call, cluster: Any) -> str:
    """That of its first subnet."""
    group = backend_of(call).cache_subnet_groups.get(cluster.cache_subnet_group_name)
    subnet = group.subnets[0] if group and group.subnets else {}
    return str(subnet.get("subnet_availability_zone", {"Name": f"{call.region}a"})["Name"])


@hooks.after("elasticache", "DescribeReplicationGroups", "CreateReplicationGroup", "ModifyReplicationGroup")
def _complete_groups(_: Call, result: Json) -> None:
    for group in one_or_many(result, "ReplicationGroup", "ReplicationGroups"):
        for shard in group["NodeGroups"]:
            if primary := shard.get("PrimaryEndpoint"):
                address = primary["Address"].replace("master.", "replica.", 1)
                shard["ReaderEndpoint"] = primary | {"Address": address}
