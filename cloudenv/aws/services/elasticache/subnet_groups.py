"""Subnet groups, which moto can neither change nor delete."""

from typing import Any

from moto.ec2.models import EC2Backend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.elasticache.clusters import forget
from cloudenv.aws.services.elasticache.lookups import backend_of, find_subnet_group, send_to_moto
from cloudenv.models import Json

hooks = Hooks()


@hooks.after("elasticache", "CreateCacheSubnetGroup", "ModifyCacheSubnetGroup")
def _tidy_subnet_group(call: Call, result: Json) -> None:
    """moto's order of network types differs from one process to the next, and it describes no zone."""
    group = find_subnet_group(call)
    group.supported_network_types.sort()
    for subnet in (each for each in group.subnets if "subnet_availability_zone" in each):
        subnet["subnet_availability_zone"] = {"Name": subnet["subnet_availability_zone"]}
    found = send_to_moto(
        call, "DescribeCacheSubnetGroups", CacheSubnetGroupName=group.cache_subnet_group_name
    )
    [result["CacheSubnetGroup"]] = found["CacheSubnetGroups"]


@hooks.instead("elasticache", "ModifyCacheSubnetGroup")
def _modify_subnet_group(call: Call) -> None:
    backend, params, old = backend_of(call), call.params, find_subnet_group(call)
    name, ids = old.cache_subnet_group_name, params.get("SubnetIds") or old.subnet_ids
    # The old ones keep their order, since a cluster's zone is that of the first.
    ids = [id for id in dict.fromkeys([*old.subnet_ids, *ids]) if id in ids]
    zones = call.backend(EC2Backend).subnets.values()
    if set(ids).difference(old.subnet_ids, *zones):
        raise AwsError("InvalidSubnet", "Some of the subnets do not exist.")
    description = params.get("CacheSubnetGroupDescription", old.cache_subnet_group_description)
    del backend.cache_subnet_groups[name]
    new = backend.create_cache_subnet_group(name, description, ids, None)
    if _is_in_use(backend, name) and (new.vpc_id != old.vpc_id or set(old.subnet_ids) - set(ids)):
        raise AwsError("SubnetInUse", f"A subnet cannot leave {name} while a cluster uses the group.")


def _is_in_use(backend: Any, subnet_group: str) -> bool:
    return any(each.cache_subnet_group_name == subnet_group for each in backend.cache_clusters.values())


@hooks.instead("elasticache", "DeleteCacheSubnetGroup")
def _delete_subnet_group(call: Call) -> None:
    backend, name = backend_of(call), find_subnet_group(call).cache_subnet_group_name
    if _is_in_use(backend, name):
        raise AwsError("CacheSubnetGroupInUse", f"Cache subnet group {name} is currently in use.")
    forget(call, backend.cache_subnet_groups, name)
