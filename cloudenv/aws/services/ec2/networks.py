"""VPCs, subnets and interfaces: what depends on what."""

from itertools import chain
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.placement import home_of
from cloudenv.aws.services.ec2.lookups import backend_of, find_instance
from cloudenv.models import Json
from cloudenv.resources.resource import Resource

hooks = Hooks()


@hooks.before("ec2", "AssociateVpcCidrBlock")
def _require_block(call: Call) -> None:
    """moto would keep an empty block, and fail on it ever after."""
    if not (call.params.get("CidrBlock") or call.params.get("AmazonProvidedIpv6CidrBlock")):
        raise AwsError("MissingParameter", "Either CidrBlock or AmazonProvidedIpv6CidrBlock is required.")


@hooks.before("ec2", "AttachNetworkInterface")
def _check_attachment(call: Call) -> None:
    backend = backend_of(call)
    interface = backend.get_network_interface(call.params["NetworkInterfaceId"])
    instance = find_instance(backend, call.params["InstanceId"])
    require_unused(interface)
    if instance.state == "terminated":
        raise AwsError("IncorrectInstanceState", f"The instance '{instance.id}' is terminated.")
    if call.params["DeviceIndex"] in instance.nics:
        raise invalid_value(f"Instance '{instance.id}' already has that device index.")
    if interface.availability_zone != instance.availability_zone:
        raise invalid_combination("The interface and the instance are in different zones.")


@hooks.before("ec2", "DetachNetworkInterface")
def _keep_primary(call: Call) -> None:
    for interface in backend_of(call).enis.values():
        if interface.attachment_id == call.params["AttachmentId"] and interface.device_index == 0:
            raise AwsError(
                "OperationNotPermitted", "The network interface at device index 0 cannot be detached."
            )


@hooks.before("ec2", "DeleteNetworkInterface")
def _refuse_interface_in_use(call: Call) -> None:
    require_unused(backend_of(call).get_network_interface(call.params["NetworkInterfaceId"]))


def require_unused(interface: Any) -> None:
    gateways = interface.ec2_backend.nat_gateways.values()
    if interface.instance or interface.requester_managed or any(each._eni is interface for each in gateways):
        raise AwsError("InvalidNetworkInterface.InUse", f"Interface: [{interface.id}] in use.")


@hooks.before("ec2", "DeleteSubnet")
def _refuse_subnet_in_use(call: Call) -> None:
    id = call.params["SubnetId"]
    hosts: tuple[Resource, ...] = (
        *call.account.inventory.of_kind("rds"),
        *call.account.inventory.of_kind("elasticache"),
    )
    subnet, balancers = call.resource("subnet", id), call.account.inventory.of_kind("elb")
    in_use = [*(each.subnet_id for each in backend_of(call).enis.values())]
    if id in chain(in_use, *(each.config["subnets"] for each in balancers)) or (
        subnet and any(home_of(each, call.account.inventory) is subnet for each in hosts)
    ):
        raise AwsError("DependencyViolation", f"The subnet '{id}' has dependencies and cannot be deleted.")


@hooks.after("ec2", "DeleteSubnet")
def _end_associations(call: Call, _: Json) -> None:
    """moto keeps them, and then will not delete the route table or the ACL."""
    backend, id = backend_of(call), call.params["SubnetId"]
    for table in backend.route_tables.values():
        table._associations = {key: each for key, each in table._associations.items() if each != id}
    for acl in backend.network_acls.values():
        acl._associations = {key: each for key, each in acl._associations.items() if each.subnet_id != id}


@hooks.after("ec2", "DeleteVpc")
def _delete_acls(call: Call, _: Json) -> None:
    backend, id = backend_of(call), call.params["VpcId"]
    backend.network_acls = {key: each for key, each in backend.network_acls.items() if each.vpc_id != id}


@hooks.before("ec2", "DeleteVpc")
def _refuse_vpc_in_use(call: Call) -> None:
    backend, id = backend_of(call), call.params["VpcId"]
    has_groups = any(each.name != "default" for each in backend.groups.get(id, {}).values())
    if has_groups or any(each.vpc and each.vpc.id == id for each in backend.internet_gateways.values()):
        raise AwsError("DependencyViolation", f"The vpc '{id}' has dependencies and cannot be deleted.")


@hooks.before("ec2", "DetachInternetGateway")
def _refuse_mapped_addresses(call: Call) -> None:
    id = call.params["VpcId"]
    if any(each.public_ip and each.vpc_id == id for each in backend_of(call).enis.values()):
        raise AwsError("DependencyViolation", f"Network {id} has some mapped public address(es).")
