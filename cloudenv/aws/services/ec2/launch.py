"""Launching. RunInstances, spot requests and fleets all end in the same checks here."""

from typing import Any

from moto.ec2.models import EC2Backend
from moto.ec2.models.instances import Instance, Reservation
from moto.ec2.responses.instances import InstanceResponse
from moto.ec2.utils import random_reservation_id

from cloudenv.aws import access
from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.hardware import hardware, is_known_type
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.images import ROOT_DEVICE, ROOT_TYPE, launchable, root_disk_of
from cloudenv.aws.services.ec2.limits import room
from cloudenv.aws.services.ec2.lookups import backend_of
from cloudenv.aws.services.ec2.networks import require_unused
from cloudenv.aws.services.ec2.security_groups import find_group, set_groups
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

DEFAULT_TYPE = "m1.small"


def check_type(instance_type: str, architecture: str) -> None:
    if instance_type.count(".") != 1 or not is_known_type(instance_type):
        raise invalid_value(f"Invalid value '{instance_type[:100]}' for InstanceType.")
    if (supported := hardware(instance_type).architecture) != architecture:
        raise invalid_value(
            f"The architecture '{supported}' of the instance type {instance_type} does not match "
            f"the architecture '{architecture}' of the image.",
        )


@hooks.before("ec2", "RunInstances")
def _choose_count(call: Call) -> None:
    """moto launches MinCount; AWS launches as many as it can."""
    least, most = call.params["MinCount"], call.params["MaxCount"]
    if not 1 <= least <= most:
        raise invalid_value("MinCount must be at least 1, and no greater than MaxCount.")
    call.params["MinCount"] = min(most, room(backend_of(call), least))


@patches.override(EC2Backend, "run_instances")
def _launch(
    _: Any, self: Any, image_id: str, count: int, user_data: Any, security_group_names: Any, **options: Any
) -> Any:
    """We own launching: moto checks neither the image nor the counts, and can leave out the subnet and root disk."""
    room(self, count)
    image = launchable(self, image_id)
    check_type(options["instance_type"], image.architecture)
    groups = [_group(self, each) for each in (*security_group_names, *options.pop("security_group_ids", ()))]
    _place(self, options, count)
    if user_data is None and options.get("launch_template"):
        user_data = self._get_template_from_args(options["launch_template"]).data.get("UserData")
    tags = options.pop("tags", {})
    reservation = Reservation(random_reservation_id(), self.account_id)
    self.reservations[reservation.id] = reservation
    for index in range(count):
        settings = {**options, "ami_launch_index": index, "region_name": self.region_name}
        instance = Instance(self, image.id, user_data, groups, **settings)
        instance.lineage, instance.spot_instance_request_id = image.lineage, None
        instance.root_device_name = ROOT_DEVICE
        instance.lifecycle = "spot" if options.get("instance_market_options") else instance.lifecycle
        self.instances[instance.id] = instance
        reservation.instances.append(instance)
        instance.add_tags(tags.get("instance", {}))
        _adopt_interfaces(instance, options.get("nics", ()))
        for volume in _attach_disks(self, instance, image, options.get("block_device_mappings", ())):
            volume.add_tags(tags.get("volume", {}))
    return reservation


def _group(backend: Any, given: Any) -> Any:
    """moto's callers give a group, its name, its id, or a structure with its id."""
    name = given.get("GroupId") or given.get("GroupName") if isinstance(given, dict) else given
    return find_group(backend, name) if isinstance(name, str) else name


def _place(backend: Any, options: Json, count: int) -> None:
    """Settles the subnet, which moto leaves out when none is named."""
    zone, subnet_id = options.get("placement"), options.get("subnet_id")
    if zone and not backend.get_zone_by_name(zone):
        raise invalid_value(f"Invalid availability zone: [{zone[:100]}]")
    for asked in options.get("nics", ()):
        if "DeviceIndex" not in asked or ("NetworkInterfaceId" in asked and count > 1):
            cause = "Each interface needs a DeviceIndex, and an existing one serves one instance."
            raise invalid_value(cause)
        if asked.get("AssociatePublicIpAddress") and len(options["nics"]) > 1:
            cause = "An instance with several interfaces cannot be given a public address at launch."
            raise invalid_combination(cause)
        for id in asked.get("Groups", ()):
            find_group(backend, id)
        if "NetworkInterfaceId" in asked:
            require_unused(existing := backend.get_network_interface(asked["NetworkInterfaceId"]))
            subnet_id = subnet_id or existing.subnet_id
        subnet_id = subnet_id or asked.get("SubnetId")
    if subnet_id:
        subnet = backend.get_subnet(subnet_id)
    elif not (subnet := backend.get_default_subnets().get(zone or f"{backend.region_name}a")):
        raise AwsError("VPCIdNotSpecified", "No default subnet in that zone. Specify a subnet.")
    options["subnet_id"] = subnet.id
    options.setdefault("associate_public_ip", None)


def _adopt_interfaces(instance: Any, asked: list[Json]) -> None:
    if 0 not in instance.nics:
        raise invalid_value("A network interface with device index 0 is required.")
    kept = [
        each for each in asked if "NetworkInterfaceId" in each or each.get("DeleteOnTermination") is False
    ]
    for index, interface in instance.nics.items():
        interface.delete_on_termination = all(each["DeviceIndex"] != index for each in kept)
    set_groups(instance.nics[0], [group.id for group in instance.nics[0]._group_set])


def _attach_disks(backend: Any, instance: Any, image: Any, mappings: list[Json]) -> list[Any]:
    """moto leaves the root volume out as soon as any mapping is given."""
    least = image.ebs_snapshot.volume.size
    disks: dict[str, Json] = {ROOT_DEVICE: root_disk_of(image)}
    for mapping in mappings:
        if mapping.get("NoDevice") is None and "Ebs" in mapping:
            device = mapping.get("DeviceName", "")
            disk = disks.setdefault(ROOT_DEVICE if device == image.root_device_name else device, {})
            if mapping["Ebs"].get("VolumeType", disk.get("VolumeType")) != disk.get("VolumeType"):
                disk.update(Iops=None, Throughput=None)  # the image's, which are for another type
            disk.update(mapping["Ebs"])
    if disks[ROOT_DEVICE].get("SnapshotId") == image.ebs_snapshot.id:
        del disks[ROOT_DEVICE]["SnapshotId"]
    if "" in disks or disks[ROOT_DEVICE]["VolumeSize"] < least:
        cause = f"Each mapping needs a DeviceName, and the root volume at least {least} GiB."
        raise AwsError("InvalidBlockDeviceMapping", cause)
    volumes = []
    for device, disk in disks.items():
        volume = backend.create_volume(
            size=disk.get("VolumeSize"),
            zone_name=instance.availability_zone,
            snapshot_id=disk.get("SnapshotId"),
            encrypted=disk.get("Encrypted", False),
            kms_key_id=disk.get("KmsKeyId"),
            volume_type=disk.get("VolumeType", ROOT_TYPE),
            iops=disk.get("Iops"),
            throughput=disk.get("Throughput"),
        )
        backend.attach_volume(volume.id, instance.id, device, disk.get("DeleteOnTermination", True))
        volumes.append(volume)
    return volumes


@patches.override(InstanceResponse, "_parse_block_device_mapping")
def _mappings_as_given(_: Any, self: Any) -> Any:
    """moto drops Throughput, demands a size, and defaults DeleteOnTermination to false."""
    return self._get_param("BlockDeviceMappings", [])


@hooks.before("ec2", "RunInstances")
def _apply_template(call: Call) -> None:
    """moto takes only some of a template's settings."""
    if named := call.params.get("LaunchTemplate"):
        template = backend_of(call)._get_template_from_args(named).data
        for name in call.operation.model.input_shape.members:
            if name != "UserData" and template.get(name) is not None:  # which is already encoded
                call.params.setdefault(name, template[name])
        if call.caller != access.ROOT:  # the template may pass a role, or name what the caller may not use
            account = call.account
            access.authorize(
                account.inventory, call.caller, call.operation, call.params, call.region, account.now
            )


@hooks.after("ec2", "RunInstances")
def _apply_what_moto_drops(call: Call, result: Json) -> None:
    for described in result["Instances"]:
        instance = backend_of(call).instances[described["InstanceId"]]
        instance.disable_api_termination = call.params.get("DisableApiTermination", False)
        instance.placement.tenancy = call.params.get("Placement", {}).get("Tenancy", "default")
