"""Elastic addresses, and the NAT gateways that hold them."""

from typing import Any

from moto.ec2.models import EC2Backend
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.utils import generate_dns_from_ip

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import one_or_many
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.lookups import backend_of, find_live_instance
from cloudenv.aws.services.ec2.private_addresses import free_addresses
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()


def gateway_of(address: Any) -> Any:
    gateways = address.ec2_backend.nat_gateways.values()
    return next((each for each in gateways if each._eni is address.eni), None)


def _named(call: Call) -> Any:
    backend, params = backend_of(call), call.params
    if "PublicIp" in params:
        return backend.address_by_ip([params["PublicIp"]])[0]
    wanted = params.get("AllocationId") or params.get("AssociationId")
    return next((each for each in backend.addresses if wanted in (each.id, each.association_id or "")), None)


@hooks.before("ec2", "AllocateAddress")
def _check_new(call: Call) -> None:
    call.params["Domain"] = "vpc"
    if any(each.public_ip == call.params.get("Address") for each in backend_of(call).addresses):
        raise AwsError("InvalidAddress.NotFound", "That address is already allocated.")


@hooks.before("ec2", "AssociateAddress")
def _check_association(call: Call) -> None:
    call.params.setdefault("AllowReassociation", True)
    if id := call.params.get("InstanceId"):
        find_live_instance(backend_of(call), id)


@patches.override(EC2Backend, "associate_address")
def _move(original: Any, self: Any, instance: Any = None, eni: Any = None, **given: Any) -> Any:
    """An interface has one address, and an address one interface. moto leaves the old ones linked."""
    if "address" in given:
        [address] = self.address_by_ip([given["address"]])
    else:
        [address] = self.address_by_allocation([given["allocation_id"]])
    interface = eni or instance.nics[0]
    displaced = [each for each in self.addresses if each is address or each.eni is interface]
    if any(map(gateway_of, displaced)) or (
        address.eni not in (None, interface) and not given.get("reassociate")
    ):
        raise AwsError("Resource.AlreadyAssociated", f"resource {address.id} is already associated")
    for each in displaced:
        self.disassociate_address(address=each.public_ip)
    return original(self, instance=interface.instance, eni=interface, address=address.public_ip)


@patches.override(NetworkInterface, "start", "stop")
def _keep_elastic_address(original: Any, self: Any) -> None:
    """moto gives or takes away a public address even when the interface has an elastic one."""
    if not any(each.eni is self for each in self.ec2_backend.addresses):
        original(self)


@hooks.before("ec2", "DisassociateAddress")
def _refuse_gateways(call: Call) -> None:
    if (address := _named(call)) and (gateway := gateway_of(address)):
        raise AwsError("AuthFailure", f"{address.public_ip} belongs to {gateway.id} until that is deleted.")


@hooks.before("ec2", "ReleaseAddress")
def _refuse_in_use(call: Call) -> None:
    """Only in a default VPC does releasing an address also disassociate it."""
    address = _named(call)
    if address and address.eni:
        in_default_vpc = str(backend_of(call).vpcs[address.eni.vpc_id].is_default).lower() == "true"
        if gateway_of(address) or not in_default_vpc:
            raise AwsError("InvalidIPAddress.InUse", f"Address {address.public_ip} is in use.")


@patches.override(EC2Backend, "delete_network_interface")
def _free_address(original: Any, self: Any, eni_id: str) -> None:
    """moto leaves an elastic address associated with the deleted interface."""
    for address in self.addresses:
        if address.eni and address.eni.id == eni_id:
            self.disassociate_address(address=address.public_ip)
    original(self, eni_id)


@hooks.before("ec2", "CreateNatGateway")
def _require_address(call: Call) -> None:
    public = call.params.get("ConnectivityType", "public") == "public"
    if public != ("AllocationId" in call.params):
        code = "MissingParameter" if public else "InvalidParameterCombination"
        raise AwsError(code, "A public NAT gateway needs an AllocationId, and a private one takes none.")


@hooks.after("ec2", "CreateNatGateway")
def _place_in_its_subnet(call: Call, result: Json) -> None:
    """moto draws an address from all of 10.0.0.0/8. Taking the subnet's last changes no instance's address."""
    gateway = backend_of(call).nat_gateways[result["NatGateway"]["NatGatewayId"]]
    interface = gateway._eni
    [primary] = interface.private_ip_addresses
    if not (address := next(free_addresses(interface.subnet, last_first=True), None)):
        raise AwsError(
            "InsufficientFreeAddressesInSubnet",
            f"There are no free addresses in subnet '{gateway.subnet_id}'.",
        )
    gateway.private_ip = interface.private_ip_address = primary["PrivateIpAddress"] = address
    gateway.address_set[0]["privateIp"] = address
    result["NatGateway"]["NatGatewayAddresses"][0]["PrivateIp"] = address
    if interface.private_dns_name:
        interface.private_dns_name = primary["PrivateDnsName"] = generate_dns_from_ip(address)


@hooks.before("ec2", "DeleteNatGateway")
def _take_down(call: Call) -> None:
    backend, id = backend_of(call), call.params["NatGatewayId"]
    if id not in backend.nat_gateways or backend.nat_gateways[id].state == "deleted":
        raise AwsError("NatGatewayNotFound", f"The Nat Gateway {id[:100]} was not found")
    backend.delete_network_interface(backend.nat_gateways[id]._eni.id)


@hooks.after("ec2", "CreateNatGateway", "DescribeNatGateways")
def _say_gateways_are_zonal(_: Call, result: Json) -> None:
    for each in one_or_many(result, "NatGateway", "NatGateways"):
        each["AvailabilityMode"] = "zonal"
