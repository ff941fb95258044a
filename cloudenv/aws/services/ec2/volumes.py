"""Volumes: the sizes and speeds that each type allows, and attachments."""

from typing import Any, NamedTuple

from moto.ec2.models import EC2Backend
from moto.ec2.models.elastic_block_store import VolumeModification

from cloudenv.aws.account import Call
from cloudenv.aws.change_limits import count_change
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.prices import GP3_FREE_IOPS, GP3_FREE_THROUGHPUT
from cloudenv.aws.services.ec2.images import ROOT_DEVICE
from cloudenv.aws.services.ec2.lookups import backend_of, find_instance, find_volume
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()


class _Type(NamedTuple):
    sizes: tuple[int, int]
    iops: tuple[int, int] | None = None
    iops_per_gb: int = 0


# As botocore's model of CreateVolume documents them.
_TYPES = {
    "gp2": _Type((1, 16_384)),
    "gp3": _Type((1, 65_536), (3000, 80_000), 500),
    "io1": _Type((4, 16_384), (100, 64_000), 50),
    "io2": _Type((4, 65_536), (100, 256_000), 1000),
    "st1": _Type((125, 16_384)),
    "sc1": _Type((125, 16_384)),
    "standard": _Type((1, 1024)),
}
_MAX_THROUGHPUT, _IOPS_PER_MBPS = 2000, 4
_GP2_THROUGHPUT, _GP2_SMALL_GB = 250, 170  # a small one sustains no more than gp3's baseline
_LEAST_IOPS = 100  # of any type
_MAX_ATTACHED = 28


def _speeds(kind: str, size: int, iops: int | None, throughput: int | None) -> tuple[int | None, int | None]:
    """The IOPS and throughput that a volume gets. Raises if its type does not allow what is asked."""
    if kind not in _TYPES:
        raise invalid_value(f"The volume type must be one of {', '.join(_TYPES)}.")
    limits = _TYPES[kind]
    _require_within(f"The size of a {kind} volume", size, *limits.sizes)
    for name, value, allowed in (("iops", iops, limits.iops), ("throughput", throughput, kind == "gp3")):
        if value is not None and not allowed:
            cause = f"The parameter {name} is not supported for {kind} volumes."
            raise invalid_combination(cause)
    if limits.iops is None:
        return (min(16_000, max(100, 3 * size)) if kind == "gp2" else None), None
    if iops is None and kind != "gp3":
        raise invalid_combination(f"The parameter iops must be specified for {kind} volumes.")
    iops = GP3_FREE_IOPS if iops is None else iops
    least, most = limits.iops
    _require_within(
        f"The IOPS of {size} GiB of {kind}", iops, least, min(most, max(least, size * limits.iops_per_gb))
    )
    if kind == "gp3":
        throughput = GP3_FREE_THROUGHPUT if throughput is None else throughput
        most = min(_MAX_THROUGHPUT, iops // _IOPS_PER_MBPS)
        _require_within(f"The throughput at {iops} IOPS", throughput, GP3_FREE_THROUGHPUT, most)
    return iops, throughput


def _require_within(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise invalid_value(f"{what} must be from {least} to {most}, not {value}.")


@patches.override(EC2Backend, "create_volume")
def _create(original: Any, self: Any, size: int | None, zone_name: str, **given: Any) -> Any:
    """moto takes any size and speed for any type, and ignores encryption by default."""
    iops, throughput = given.pop("iops", None), given.pop("throughput", None)
    kind = given.pop("volume_type", None) or "gp2"
    if given.get("snapshot_id"):
        least = self.get_snapshot(given["snapshot_id"]).volume.size
        size = least if size is None else size
        if size < least:
            cause = f"Volume of {size} GiB is smaller than snapshot '{given['snapshot_id']}', of {least} GiB."
            raise invalid_value(cause)
    if size is None:
        raise AwsError("MissingParameter", "The request must contain the parameter size or snapshotId")
    speeds = _speeds(kind, size, iops, throughput)
    given["encrypted"] = given.get("encrypted") or vars(self).get("ebs_encryption_by_default", False)
    volume = original(self, size, zone_name, volume_type=kind, iops=iops, throughput=throughput, **given)
    volume.iops, volume.throughput = speeds
    return volume


@hooks.before("ec2", "CreateVolume")
def _require_zone(call: Call) -> None:
    asked = call.params.get("AvailabilityZone") or call.params.pop("AvailabilityZoneId", "")
    for zone in backend_of(call).describe_availability_zones():
        if asked in (zone.name, zone.zone_id):
            call.params["AvailabilityZone"] = zone.name
            return
    raise AwsError("InvalidZone.NotFound", f"The zone '{asked[:100]}' does not exist in {call.region}.")


@patches.override(EC2Backend, "modify_volume")
def _modify(_: Any, self: Any, id: str, *asked: Any) -> Any:
    """moto makes any change, even to a smaller size, and keeps the old type's speeds."""
    volume = find_volume(self, id)
    if all(each is None for each in asked):
        raise invalid_value("Give at least one of size, type, IOPS and throughput.")
    size, kind, iops, throughput, multi_attach = asked
    size, kind = volume.size if size is None else size, kind or volume.volume_type
    if size < volume.size:
        raise invalid_value(f"New size cannot be smaller than existing size, {volume.size} GiB.")
    if kind in ("st1", "sc1") and volume.attachment and volume.attachment.device == ROOT_DEVICE:
        raise invalid_value(f"A root volume cannot be of type {kind}.")
    same_type = kind == volume.volume_type
    if (volume.volume_type, kind) == ("gp2", "gp3"):
        # What is not given is the greater of gp3's baseline and the gp2 volume's own: see the EBS guide,
        # "Request Amazon EBS volume modifications".
        own = _GP2_THROUGHPUT if volume.size > _GP2_SMALL_GB else GP3_FREE_THROUGHPUT
        iops = max(GP3_FREE_IOPS, volume.iops) if iops is None else iops
        throughput = own if throughput is None else throughput
    if kind == "gp3" and not same_type and iops is not None and _LEAST_IOPS <= iops < GP3_FREE_IOPS:
        # Terraform sends the old type's figure, and gp3 never has less than its baseline.
        iops = GP3_FREE_IOPS
    if iops is None and kind in _TYPES and _TYPES[kind].iops:
        iops = volume.iops if same_type else GP3_FREE_IOPS
    if throughput is None and same_type:
        throughput = volume.throughput
    iops, throughput = _speeds(kind, size, iops, throughput)
    volume.modifications = [VolumeModification(volume, size, kind, iops, throughput, multi_attach)]
    volume.size, volume.volume_type, volume.iops, volume.throughput = size, kind, iops, throughput
    volume.multi_attach_enabled = volume.multi_attach_enabled if multi_attach is None else multi_attach
    return volume


@hooks.after("ec2", "ModifyVolume")
def _limit_modifications(call: Call, _: Json) -> None:
    volume = find_volume(backend_of(call), call.params["VolumeId"])
    count_change(volume, call.account.now, "VolumeModificationRateExceeded", f"{volume.id} can be modified")


@hooks.before("ec2", "AttachVolume")
def _check_attachment(call: Call) -> None:
    backend, device = backend_of(call), call.params["Device"]
    volume = find_volume(backend, call.params["VolumeId"])
    instance = find_instance(backend, call.params["InstanceId"])
    if volume.attachment:
        raise AwsError("VolumeInUse", f"{volume.id} is already attached to an instance")
    if instance.state == "terminated":
        raise AwsError("IncorrectState", f"Instance '{instance.id}' is not 'running' or 'stopped'.")
    if volume.availability_zone != instance.availability_zone:
        cause = f"The volume '{volume.id}' is not in the same availability zone as instance '{instance.id}'"
        raise AwsError("InvalidVolume.ZoneMismatch", cause)
    if not device or device in instance.block_device_mapping:
        raise invalid_value(f"Attachment point '{device[:100]}' is not free.")
    if len(instance.block_device_mapping) >= _MAX_ATTACHED:
        raise AwsError("AttachmentLimitExceeded", f"An instance takes {_MAX_ATTACHED} volumes at most.")


@hooks.before("ec2", "DetachVolume")
def _check_detachment(call: Call) -> None:
    volume = find_volume(backend_of(call), call.params["VolumeId"])
    if not volume.attachment:
        raise AwsError("IncorrectState", f"Volume '{volume.id}' is in the 'available' state.")
    instance, device = volume.attachment.instance, volume.attachment.device
    if (
        call.params.setdefault("InstanceId", instance.id) != instance.id
        or call.params.get("Device", device) != device
    ):
        raise AwsError("InvalidAttachment.NotFound", f"{volume.id} is attached to {instance.id} at {device}.")
    if device == ROOT_DEVICE and instance.is_running():
        raise AwsError(
            "IncorrectState", f"Unable to detach root volume '{volume.id}' from instance '{instance.id}'"
        )
