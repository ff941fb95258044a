"""VPCs, subnets and interfaces: what depends on what."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from ipaddress import ip_address, ip_network
from itertools import chain, islice
from typing import Any

from moto.ec2.models import EC2Backend
from moto.ec2.models.subnets import Subnet

from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.placement import home_of
from cloudenv.aws.services.ec2.lookups import backend_of, find_instance
from cloudenv.models import Json
from cloudenv.resources.resource import Resource

hooks = Hooks()
patches = Patches()

_RESERVED_AT_START, _RESERVED = 4, 5  # the addresses of each subnet that AWS keeps
_MAX_RESERVED = 4096


@patches.override(Subnet, "_base_avail_ip_iterator")
def _hosts(_: Any, self: Any) -> Any:
    """moto caches this by subnet for the life of the process, which would keep every episode alive."""
    return self.cidr.hosts()


@patches.override(Subnet, "__init__")
def _reserve_first_addresses(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    """moto relies on its cached iterator here, and without it reserves one address instead of three."""
    original(self, *args, **kwargs)
    self.aws_reserved_ips = set(islice(self.cidr.hosts(), _RESERVED_AT_START - 1))


@patches.override(Subnet, "get_available_subnet_ip")
def _next_address(_: Any, self: Any, instance: Any) -> str:
    """moto reuses freed addresses in an order that differs from one process to the next."""
    usable, taken = self.cidr.num_addresses - _RESERVED, self._subnet_ips
    of_gateways = _gateway_addresses(self)
    for step in range(usable):
        host = self.cidr[_RESERVED_AT_START + (len(taken) + step) % usable]
        if (
            (address := str(host)) not in taken
            and address not in of_gateways
            and host not in self._reserved_ips
        ):
            taken[address] = instance
            return address
    raise AwsError("InsufficientFreeAddressesInSubnet", f"There are no free addresses in subnet '{self.id}'.")


@patches.override(Subnet, "request_ip")
def _claim_address(original: Any, self: Any, ip: str, instance: Any) -> None:
    """moto raises a bare Exception for an address that is taken or out of range."""
    if ip in self._subnet_ips or ip in _gateway_addresses(self):
        raise AwsError("InvalidIPAddress.InUse", f"Address {ip} is in use.")
    try:
        inside = ip_address(ip) in self.cidr
    except ValueError:
        inside = False
    if not inside:
        raise invalid_value(f"Address {ip[:100]} is not in the subnet's address range.")
    original(self, ip, instance)


def _gateway_addresses(subnet: Any) -> set[str]:
    """They are not among the subnet's own, whose number decides the next instance's address."""
    gateways = subnet.ec2_backend.nat_gateways.values()
    return {each.private_ip for each in gateways if each.subnet_id == subnet.id and each.state != "deleted"}


@hooks.before("ec2", "AssignPrivateIpAddresses")
def _require_free_addresses(call: Call) -> None:
    """moto would draw addresses for ever in a full subnet."""
    interface = backend_of(call).get_network_interface(call.params["NetworkInterfaceId"])
    wanted = len(interface.private_ip_addresses) + call.params.get("SecondaryPrivateIpAddressCount", 0)
    if wanted > interface.subnet.cidr.num_addresses - _RESERVED:
        raise AwsError("InsufficientFreeAddressesInSubnet", "The subnet does not have that many addresses.")


@hooks.before("ec2", "AssociateVpcCidrBlock")
def _require_block(call: Call) -> None:
    """moto would keep an empty block, and fail on it ever after."""
    if not (call.params.get("CidrBlock") or call.params.get("AmazonProvidedIpv6CidrBlock")):
        raise AwsError("MissingParameter", "Either CidrBlock or AmazonProvidedIpv6CidrBlock is required.")


@hooks.before("ec2", "CreateSubnetCidrReservation")
def _bound_reservation(call: Call) -> None:
    """moto goes through the reserved addresses one by one."""
    with suppress(ValueError):
        if ip_network(call.params["Cidr"], strict=False).num_addresses > _MAX_RESERVED:
            raise invalid_value(f"A reservation holds {_MAX_RESERVED} addresses at most.")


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


def free_addresses(subnet: Any, *, last_first: bool = False) -> Iterator[str]:
    interfaces = (each for each in subnet.ec2_backend.enis.values() if each.subnet is subnet)
    taken = {
        *subnet._subnet_ips,
        *(one["PrivateIpAddress"] for each in interfaces for one in each.private_ip_addresses),
    }
    places = range(_RESERVED_AT_START, subnet.cidr.num_addresses - 1)
    hosts = (subnet.cidr[each] for each in (reversed(places) if last_first else places))
    return (str(each) for each in hosts if str(each) not in taken and each not in subnet._reserved_ips)


def full_subnets(account: Account, region: str, ids: Sequence[str]) -> list[str]:
    """Those of them in which nothing more can start, the deleted ones too."""
    zones = account.backend(EC2Backend, region).subnets.values() if ids else ()
    known = {id: each for in_zone in zones for id, each in in_zone.items()}
    return [
        id
        for id in ids
        if id not in known or known[id].available_ip_address_count <= 0 or not any(free_addresses(known[id]))
    ]
