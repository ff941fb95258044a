"""What a region of EC2 holds, and what each thing costs."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from moto.ec2.models import EC2Backend

from cloudenv.aws.account import Account
from cloudenv.aws.billing import billed
from cloudenv.aws.inventory import Resource
from cloudenv.aws.names import arn, node_id
from cloudenv.aws.prices import ON_DEMAND, RESERVED, SPOT, Prices, Unpriced
from cloudenv.aws.services import reads
from cloudenv.aws.services.ec2.coverage import Reserved, covered_shares
from cloudenv.aws.services.ec2.images import ROOT_DEVICE
from cloudenv.aws.services.ec2.lookups import tags_of
from cloudenv.models import Json

# The kinds of node, with their names in ARNs.
KINDS = {
    "ec2": "instance",
    "public-ip": "public-ip",
    "volume": "volume",
    "snapshot": "snapshot",
    "image": "image",
    "address": "elastic-ip",
    "nat-gateway": "natgateway",
    "reservation": "reserved-instances",
}


@reads(EC2Backend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = Region(account, backend)
    for instance in backend.instances.values():
        yield from region.instance(instance)
    yield from map(region.volume, backend.volumes.values())
    yield from map(region.snapshot, backend.snapshots.values())
    yield from (region.image(each) for each in backend.amis.values() if not each.owner_alias)
    yield from map(region.address, backend.addresses)
    yield from (region.nat_gateway(each) for each in backend.nat_gateways.values() if each.state != "deleted")
    yield from map(region.reservation, backend.reserved_instances.values())
    yield from (region.security_group(each) for groups in backend.groups.values() for each in groups.values())


class Region:
    """Reads moto's objects one at a time."""

    def __init__(self, account: Account, backend: Any) -> None:
        self._account, self._backend, self._name = account, backend, backend.region_name
        self.covered = covered_shares(backend)

    def instance(self, instance: Any) -> Iterator[Resource]:
        """The instance, and the public address that it was lent, which is billed apart."""
        if instance.state == "terminated":
            return
        id, interface, disks = instance.id, instance.nics[0], instance.block_device_mapping
        terms, share = SPOT if instance.lifecycle else ON_DEMAND, self.covered.get(id, 0.0)
        config = {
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
            "launch_time": _iso(instance.launch_time),
            "private_ip": interface.private_ip_address,
            "public_ip": interface.public_ip,
            "termination_protection": instance.disable_api_termination,
            "stop_protection": instance.disable_api_stop,
        }

        def price(prices: Prices) -> float:
            if instance.placement.tenancy != "default" or instance.placement.host_id:
                raise Unpriced("The price table has no price for dedicated hardware.")
            rate = prices.instance(self._name, instance.instance_type, terms)
            return rate * (1 - share) if instance.is_running() else 0.0

        yield self._billed("ec2", id, config, price)
        if interface.public_ip and not any(each.eni is interface for each in self._backend.addresses):
            lent = {"public_ip": interface.public_ip, "attached_to": id}
            yield self._billed("public-ip", id, lent, lambda prices: prices.address(self._name))

    def volume(self, volume: Any) -> Resource:
        attachment = volume.attachment
        disk = attachment and attachment.instance.block_device_mapping[attachment.device]
        config = {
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
        }
        shape = volume.volume_type, volume.size, volume.iops, volume.throughput
        return self._billed("volume", volume.id, config, lambda prices: prices.volume(self._name, *shape))

    def snapshot(self, snapshot: Any) -> Resource:
        size = snapshot.volume.size
        config = {
            "volume": snapshot.volume.id,
            "size_gb": size,
            "image": snapshot.from_ami,
            "created": _iso(snapshot.start_time),
            "shared_with": sorted(
                snapshot.create_volume_permission_groups | snapshot.create_volume_permission_userids
            ),
        }
        return self._billed("snapshot", snapshot.id, config, lambda prices: prices.snapshot(self._name, size))

    def image(self, image: Any) -> Resource:
        config = {
            "name": image.name,
            "state": image.state,
            "architecture": image.architecture,
            "source_instance": image.instance_id,
            "lineage": image.lineage,
            "shared_with": [who for each in image.launch_permissions for who in each.values()],
        }
        return self._billed("image", image.id, config, lambda _: 0.0)

    def address(self, address: Any) -> Resource:
        interface = address.eni
        users = [interface.instance] if interface and interface.instance else []
        users += [each for each in self._backend.nat_gateways.values() if each._eni is interface]
        config = {"public_ip": address.public_ip, "attached_to": interface and (*users, interface)[0].id}
        id = address.allocation_id or address.public_ip
        return self._billed("address", id, config, lambda prices: prices.address(self._name))

    def nat_gateway(self, gateway: Any) -> Resource:
        config = {
            "state": gateway.state,
            "vpc": gateway.vpc_id,
            "subnet": gateway.subnet_id,
            "addresses": [each["allocationId"] for each in gateway.address_set if "allocationId" in each],
        }
        return self._billed("nat-gateway", gateway.id, config, lambda prices: prices.nat_gateway(self._name))

    def reservation(self, reserved: Reserved) -> Resource:
        start = datetime.fromtimestamp(reserved.start, UTC)
        config = {"type": reserved.type, "count": reserved.quantity, "start": _iso(start)}

        def price(prices: Prices) -> float:
            return reserved.quantity * prices.instance(self._name, reserved.type, RESERVED)

        return self._billed("reservation", reserved.id, config, price)

    def security_group(self, group: Any) -> Resource:
        config = {
            "name": group.name,
            "vpc": group.vpc_id,
            "ingress": [_rule(rule) for rule in group.ingress_rules],
            "egress": [_rule(rule) for rule in group.egress_rules],
            "tags": tags_of(self._backend, group.id),
        }
        id = node_id("security-group", group.id, self._name)
        return Resource(id, "ec2", group.id, group.arn, self._name, config, listed=group.name != "default")

    def _billed(self, kind: str, id: str, config: Json, price: Callable[[Prices], float]) -> Resource:
        config["tags"] = tags_of(self._backend, id)
        return billed(self._account, kind, id, arn("ec2", f"{KINDS[kind]}/{id}", self._name), config, price)


def _rule(rule: Any) -> Json:
    """Protocol "-1" is all traffic, and has no ports."""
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
