"""Hands out a subnet's addresses, in the same order in every process."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from ipaddress import ip_address, ip_network
from itertools import islice
from typing import Any

from moto.ec2.models import EC2Backend
from moto.ec2.models.subnets import Subnet

from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.lookups import backend_of, subnets_of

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


@hooks.before("ec2", "CreateSubnetCidrReservation")
def _bound_reservation(call: Call) -> None:
    """moto goes through the reserved addresses one by one."""
    with suppress(ValueError):
        if ip_network(call.params["Cidr"], strict=False).num_addresses > _MAX_RESERVED:
            raise invalid_value(f"A reservation holds {_MAX_RESERVED} addresses at most.")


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
    known = subnets_of(account.backend(EC2Backend, region)) if ids else {}
    return [
        id
        for id in ids
        if id not in known or known[id].available_ip_address_count <= 0 or not any(free_addresses(known[id]))
    ]
