"""Finds a call's cluster or group, and has moto describe it."""

from typing import Any

from moto.elasticache.models import ElastiCacheBackend

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.emulator import transport
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without_none
from cloudenv.models import Json


def backend_of(call: Call) -> Any:
    return call.backend(ElastiCacheBackend)


def find_cluster(call: Call, parameter: str = "CacheClusterId") -> Any:
    name = call.params[parameter].lower()
    if name not in backend_of(call).cache_clusters:
        raise AwsError("CacheClusterNotFound", f"CacheCluster not found: {name[:100]}", 404)
    return backend_of(call).cache_clusters[name]


def find_group(call: Call) -> Any:
    name = call.params["ReplicationGroupId"].lower()
    if name not in backend_of(call).replication_groups:
        raise AwsError("ReplicationGroupNotFoundFault", f"ReplicationGroup {name[:100]} not found.", 404)
    return backend_of(call).replication_groups[name]


def find_subnet_group(call: Call) -> Any:
    name = call.params["CacheSubnetGroupName"]
    if name not in backend_of(call).cache_subnet_groups:
        raise AwsError("CacheSubnetGroupNotFoundFault", f"Cache subnet group {name[:255]} not found.")
    return backend_of(call).cache_subnet_groups[name]


def send_to_moto(call: Call, operation: str, **params: Any) -> Json:
    """Makes another call, with none of our hooks. Parameters that are None are left out."""
    return transport.send(catalog.find_operation("elasticache", operation), without_none(params), call.region)


def described_cluster(call: Call, cluster: Any) -> Json:
    found = send_to_moto(call, "DescribeCacheClusters", CacheClusterId=cluster.cache_cluster_id)
    return {"CacheCluster": found["CacheClusters"][0]}


def described_group(call: Call, group: Any) -> Json:
    found = send_to_moto(call, "DescribeReplicationGroups", ReplicationGroupId=group.replication_group_id)
    return {"ReplicationGroup": found["ReplicationGroups"][0]}
