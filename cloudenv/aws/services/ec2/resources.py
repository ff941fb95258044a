"""What a region of EC2 holds, and what each thing costs."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

from moto.ec2.models import EC2Backend

from cloudenv.aws.account import Account
from cloudenv.aws.billing import billed
from cloudenv.aws.dates import as_date
from cloudenv.aws.facts import Billing
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn, node_id
from cloudenv.aws.prices import ON_DEMAND, RESERVED, SPOT, Prices, Unpriced
from cloudenv.aws.services.ec2.addresses import gateway_of
from cloudenv.aws.services.ec2.coverage import Reserved, covered_shares
from cloudenv.aws.services.ec2.images import ROOT_DEVICE
from cloudenv.aws.services.ec2.lookups import tags_of
from cloudenv.aws.services.ec2.vpcs import read_networks
from cloudenv.aws.settings import checksum
from cloudenv.network.layout import TrafficRule
from cloudenv.resources.ec2 import (
    AddressConfig,
    EbsSnapshot,
    EbsVolume,
    Ec2Instance,
    ElasticIp,
    Image,
    ImageConfig,
    InstanceConfig,
    InterfaceConfig,
    NatGatewayConfig,
    PublicIp,
    Reservation,
    ReservationConfig,
    SecurityGroup,
    SecurityGroupConfig,
    SnapshotConfig,
    VolumeConfig,
    VpcNatGateway,
)
from cloudenv.resources.resource import Billed, Resource

hooks = Hooks()

_Config = TypeVar("_Config", bound=Billed)
# The kinds of node, with their names in ARNs.
_KINDS = {
    "ec2": "instance",
    "public-ip": "public-ip",
    "volume": "volume",
    "snapshot": "snapshot",
    "image": "image",
    "address": "elastic-ip",
    "nat-gateway": "natgateway",
    "reservation": "reserved-instances",
}


@hooks.reads(EC2Backend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    if backend.in_use:
        region = Region(account, backend)
        for id in region.ids():
            yield from filter(None, region.read(id).values())
        yield from read_networks(backend)


class Region:
    """Reads moto's objects one at a time."""

    def __init__(self, account: Account, backend: Any) -> None:
        self._account, self._backend, self._name = account, backend, backend.region_name
        self._addresses = {each.id: each for each in backend.addresses}

    @cached_property
    def covered(self) -> dict[str, float]:
        return covered_shares(self._backend, self._account.facts[Billing].cover_order)

    def ids(self) -> list[str]:
        backend = self._backend
        tables = backend.instances, backend.volumes, backend.snapshots, backend.amis, self._addresses
        return list(
            chain(*tables, backend.nat_gateways, backend.reserved_instances, *backend.groups.values())
        )

    def read(self, id: str) -> dict[str, Resource | None]:
        """The nodes that one of EC2's ids stands for, with None for each that does not exist."""
        backend, prefix = self._backend, id.partition("-")[0]
        readers: dict[str, Callable[[Any], Resource | None]]
        if prefix == "i":
            found = backend.instances.get(id)
            readers = {"ec2": self._instance, "public-ip": self._lent_address}
        elif prefix == "vol":
            found, readers = backend.volumes.get(id), {"volume": self._volume}
        elif prefix == "snap":
            found, readers = backend.snapshots.get(id), {"snapshot": self._snapshot}
        elif prefix == "ami":
            found, readers = backend.amis.get(id), {"image": self._image}
        elif prefix == "eipalloc":
            found, readers = self._addresses.get(id), {"address": self._address}
        elif prefix == "nat":
            found, readers = backend.nat_gateways.get(id), {"nat-gateway": self._nat_gateway}
        elif prefix == "sg":
            found, readers = backend.get_security_group_from_id(id), {"security-group": self._security_group}
        else:
            found, readers = backend.reserved_instances.get(id), {"reservation": self._reservation}
        exists = found and getattr(found, "state", "") not in ("terminated", "deleted")
        return {
            node_id(kind, id, self._name): read(found) if exists else None for kind, read in readers.items()
        }

    def _instance(self, instance: Any) -> Ec2Instance:
        id, interface, disks = instance.id, instance.nics[0], instance.block_device_mapping
        terms, share = SPOT if instance.lifecycle else ON_DEMAND, self.covered.get(id, 0.0)
        association = self._backend.iam_instance_profile_associations.get(id)
        user_data = str(instance.user_data or "")
        config: InstanceConfig = {
            "state": instance.state,
            "type": instance.instance_type,
            "image": instance.image_id,
            "lineage": instance.lineage,
            "lifecycle": terms,
            "reserved_share": share,
            "zone": instance.availability_zone,
            "vpc": interface.subnet.vpc_id,
            "subnet": interface.subnet.id,
            "security_groups": [group.id for group in instance.security_groups],
            "volumes": [disk.volume_id for disk in disks.values()],
            "addresses": [
                id for id, each in self._addresses.items() if each.eni and each.eni.instance is instance
            ],
            "launch_time": _iso(getattr(instance, "first_launch", instance.launch_time)),
            "private_ip": interface.private_ip_address,
            "public_ip": interface.public_ip,
            "other_interfaces": [_interface(each) for index, each in sorted(instance.nics.items()) if index],
            "termination_protection": instance.disable_api_termination,
            "stop_protection": instance.disable_api_stop,
            "survives_shutdown": instance.instance_initiated_shutdown_behavior != "terminate",
            "ena": getattr(instance, "ena_support", True),
            "profile": association.iam_instance_profile.name if association else None,
            "user_data": checksum(user_data) if user_data else None,
            "tags": tags_of(self._backend, id),
        }

        def price(prices: Prices) -> float:
            if instance.placement.tenancy != "default" or instance.placement.host_id:
                raise Unpriced("The price table has no price for dedicated hardware.")
            rate = prices.instance(self._name, instance.instance_type, terms)
            return rate * (1 - share) if instance.is_running() else 0.0

        return self._billed("ec2", id, config, price)

    def _lent_address(self, instance: Any) -> PublicIp | None:
        """The public address that an instance gets at launch, which is billed apart from it."""
        interface = instance.nics[0]
        if not interface.public_ip or any(each.eni is interface for each in self._addresses.values()):
            return None
        config: AddressConfig = {
            "public_ip": interface.public_ip,
            "attached_to": instance.id,
            "tags": tags_of(self._backend, instance.id),
        }
        return self._billed("public-ip", instance.id, config, lambda prices: prices.address(self._name))

    def _volume(self, volume: Any) -> EbsVolume:
        attachment = volume.attachment
        disk = attachment and attachment.instance.block_device_mapping[attachment.device]
        config: VolumeConfig = {
            "state": volume.status,
            "type": volume.volume_type,
            "size_gb": volume.size,
            "iops": volume.iops,
            "throughput": volume.throughput,
            "zone": volume.availability_zone,
            "attached_to": attachment and attachment.instance.id,
            "device": attachment and attachment.device,
            "root": bool(attachment) and attachment.device == ROOT_DEVICE,
            "delete_on_termination": bool(disk) and disk.delete_on_termination,
            "snapshot": volume.snapshot_id,
            "encrypted": bool(volume.encrypted),
            "created": _iso(volume.create_time),
            "tags": tags_of(self._backend, volume.id),
        }
        shape = volume.volume_type, volume.size, volume.iops, volume.throughput
        return self._billed("volume", volume.id, config, lambda prices: prices.volume(self._name, *shape))

    def _snapshot(self, snapshot: Any) -> EbsSnapshot:
        size = snapshot.volume.size
        config: SnapshotConfig = {
            "volume": snapshot.volume.id,
            "size_gb": size,
            "image": snapshot.from_ami,
            "archived": snapshot.storage_tier == "archive",
            "created": _iso(snapshot.start_time),
            "shared_with": sorted(
                snapshot.create_volume_permission_groups | snapshot.create_volume_permission_userids
            ),
            "tags": tags_of(self._backend, snapshot.id),
        }
        return self._billed("snapshot", snapshot.id, config, lambda prices: prices.snapshot(self._name, size))

    def _image(self, image: Any) -> Image | None:
        if image.owner_alias:
            return None
        config: ImageConfig = {
            "name": image.name,
            "state": image.state,
            "architecture": image.architecture,
            "source_instance": image.instance_id,
            "lineage": image.lineage,
            "shared_with": [who for each in image.launch_permissions for who in each.values()],
            "tags": tags_of(self._backend, image.id),
        }
        return self._billed("image", image.id, config, lambda _: 0.0)

    def _address(self, address: Any) -> ElasticIp:
        interface = address.eni
        user = interface and (interface.instance or gateway_of(address) or interface)
        config: AddressConfig = {
            "public_ip": address.public_ip,
            "attached_to": user and user.id,
            "tags": tags_of(self._backend, address.id),
        }
        return self._billed("address", address.id, config, lambda prices: prices.address(self._name))

    def _nat_gateway(self, gateway: Any) -> VpcNatGateway:
        config: NatGatewayConfig = {
            "state": gateway.state,
            "vpc": gateway.vpc_id,
            "subnet": gateway.subnet_id,
            "addresses": [each["allocationId"] for each in gateway.address_set if "allocationId" in each],
            "tags": tags_of(self._backend, gateway.id),
        }
        return self._billed("nat-gateway", gateway.id, config, lambda prices: prices.nat_gateway(self._name))

    def _reservation(self, reserved: Reserved) -> Reservation:
        start = as_date(reserved.start)
        config: ReservationConfig = {
            "type": reserved.type,
            "count": reserved.quantity,
            "start": _iso(start),
            "tags": tags_of(self._backend, reserved.id),
        }

        def price(prices: Prices) -> float:
            return reserved.quantity * prices.instance(self._name, reserved.type, RESERVED)

        return self._billed("reservation", reserved.id, config, price)

    def _security_group(self, group: Any) -> SecurityGroup:
        config: SecurityGroupConfig = {
            "name": group.name,
            "vpc": group.vpc_id,
            "ingress": [_rule(rule) for rule in group.ingress_rules],
            "egress": [_rule(rule) for rule in group.egress_rules],
            "tags": tags_of(self._backend, group.id),
        }
        id = node_id("security-group", group.id, self._name)
        return Resource(id, "ec2", group.id, group.arn, self._name, config, listed=group.name != "default")

    def _billed(
        self, kind: str, id: str, config: _Config, price: Callable[[Prices], float]
    ) -> Resource[_Config]:
        return billed(self._account, kind, id, arn("ec2", f"{_KINDS[kind]}/{id}", self._name), config, price)


def _interface(interface: Any) -> InterfaceConfig:
    return {
        "id": interface.id,
        "subnet": interface.subnet.id,
        "security_groups": [group.id for group in interface.group_set],
        "private_ip": interface.private_ip_address,
        "public_ip": interface.public_ip,
    }


def _rule(rule: Any) -> TrafficRule:
    return {
        "protocol": rule.ip_protocol,
        "from_port": rule.from_port,
        "to_port": rule.to_port,
        "cidr": rule.cidr_ipv4 or rule.cidr_ipv6,
        "group": rule.source_group.get("GroupId"),
        "prefix_list": rule.prefix_list_id,
    }


def _iso(time: datetime) -> str:
    return time.replace(tzinfo=UTC).isoformat(timespec="seconds")
