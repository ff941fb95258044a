"""After a common write, only the resources that it names and those attached to them are read again."""

from collections.abc import Iterator
from typing import Any

from moto.ec2.models import EC2Backend

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.services.ec2.lookups import backend_of
from cloudenv.aws.services.ec2.resources import Region
from cloudenv.aws.services.ec2.vpcs import read_networks
from cloudenv.models import Json
from cloudenv.resources.ec2 import Ec2Instance
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.kinds import AnyResource
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.resources.resource import Resource

hooks = Hooks()

_CHANGES = catalog.changing_operations("ec2")
_LOCAL = """
    CreateTags DeleteTags RunInstances StartInstances StopInstances TerminateInstances
    ModifyInstanceAttribute ModifyInstanceMetadataOptions PurchaseReservedInstancesOffering
    CreateVolume ModifyVolume AttachVolume DetachVolume DeleteVolume CreateSnapshot DeleteSnapshot
    AllocateAddress AssociateAddress ReleaseAddress CreateNatGateway DeleteNatGateway
    RegisterImage DeregisterImage CreateSecurityGroup DeleteSecurityGroup
    AuthorizeSecurityGroupIngress AuthorizeSecurityGroupEgress AttachNetworkInterface
""".split()  # noqa: SIM905
# These change nothing but what `read_networks` reads.
_OF_NETWORKS = """
    CreateSubnet CreateInternetGateway AttachInternetGateway
    CreateRouteTable AssociateRouteTable CreateRoute ReplaceRoute DeleteRoute
    CreateNetworkAclEntry ReplaceNetworkAclEntry DeleteNetworkAclEntry
""".split()  # noqa: SIM905
_NOT_BY_ID = {"PublicIp", "GroupName"}
_ID_FIELDS = {
    "Resources", "InstanceId", "InstanceIds", "Instances", "VolumeId", "SnapshotId", "ImageId",
    "AllocationId", "NatGateway", "NatGatewayId", "GroupId", "ReservedInstancesId",
}  # fmt: skip
_NETWORK_IDS = "vpc-", "subnet-", "rtb-", "acl-", "igw-", "vpce-", "pcx-", "pl-"
_LINKS = "volumes", "addresses", "attached_to"


@hooks.before("ec2", *_CHANGES)
def _put_in_use(call: Call) -> None:
    """A region is left out of the inventory until its first write, so that only looking at it changes nothing."""
    backend_of(call).in_use = True


@hooks.after("ec2", *_CHANGES)
def _reread_pools(call: Call, _: Json) -> None:
    """A pool's config has what its launch template says, and which of its subnets are full."""
    for kind in filter(call.account.inventory.of_kind, POOL_KINDS):
        for backend in call.account.backends_of(kind):
            call.account.mark_changed(type(backend), backend.region_name)


@hooks.after("ec2", *_LOCAL)
def _reread_part(call: Call, result: Json) -> None:
    if "GroupId" not in result and call.params.keys() & _NOT_BY_ID:
        return
    named = [*_ids_in(call.params), *_ids_in(result)]
    if not any(id.startswith(_NETWORK_IDS) for id in named):
        call.account.reread_only(EC2Backend, call.region, lambda old: _reread(call, old, named))


@hooks.after("ec2", *_OF_NETWORKS)
def _reread_networks(call: Call, _: Json) -> None:
    call.account.reread_only(
        EC2Backend, call.region, lambda _: {each.id: each for each in read_networks(backend_of(call))}
    )


@hooks.after("ec2", "ModifySubnetAttribute", "CreateNetworkInterface")
@hooks.after("rds", "CreateDBInstance", "ModifyDBInstance", "CreateDBSubnetGroup")
@hooks.after("elasticache", "CreateCacheCluster", "ModifyCacheCluster", "CreateCacheSubnetGroup")
def _reread_nothing(call: Call, _: Json) -> None:
    """These change nothing of EC2's that the inventory holds."""
    call.account.reread_only(EC2Backend, call.region, lambda _: {})


def _ids_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _ids_in(item)
    elif isinstance(value, dict):
        yield from _ids_in([item for name, item in value.items() if name in _ID_FIELDS])


def _reread(call: Call, old: Inventory, named: list[str]) -> dict[str, Resource | None]:
    region = Region(call.account, backend_of(call))
    found: dict[str, Resource | None] = {}
    waiting, seen = list(dict.fromkeys(named)), set(named)
    for id in waiting:
        fresh = region.read(id)
        found |= fresh
        versions = [each for each in (*fresh.values(), *map(old.get, fresh)) if each]
        linked = list(_ids_in([each.config.get(link) for each in versions for link in _LINKS]))
        if _moves_coverage(versions):
            linked += _covered_differently(call, old, region)
        waiting += [each for each in dict.fromkeys(linked) if each not in seen]
        seen.update(linked)
    return found


def _moves_coverage(versions: list[AnyResource]) -> bool:
    """Whether an instance or a reservation came, went, or changed its state or type."""
    shapes = [
        (each.config.get("state"), each.config["type"])
        for each in versions
        if each.kind in ("ec2", "reservation")
    ]
    return len(shapes) == 1 or len(set(shapes)) > 1


def _covered_differently(call: Call, old: Inventory, region: Region) -> list[str]:
    backend = backend_of(call)
    was: Ec2Instance | None
    return [
        id
        for id in (backend.instances if backend.reserved_instances else ())
        if (was := old.get(node_id("ec2", id, call.region)))
        and was.config["reserved_share"] != region.covered.get(id, 0)
    ]
