"""Machine images: a few stock ones in every region, and the account's own with what they stem from."""

from copy import copy
from datetime import datetime
from typing import Any

from moto.ec2.models import EC2Backend
from moto.ec2.models.amis import Ami

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import picked
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.ec2.lookups import backend_of, find_live_instance, tags_given
from cloudenv.aws.services.ec2.snapshots import Source
from cloudenv.aws.stock_images import STOCK, stock_id
from cloudenv.aws.stock_images import stock_image as stock_image
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

ROOT_DEVICE, ROOT_TYPE, ROOT_GB = "/dev/sda1", "gp2", 8
_AMAZON, _CANONICAL = "137112412989", "099720109477"
_KEPT_ATTRIBUTES = ("description", "kernel", "launchPermission", "productCodes", "blockDeviceMapping")
# RegisterImage's parameters, with the names under which moto describes them.
_DESCRIBED = {
    "BootMode": "boot_mode",
    "EnaSupport": "ena_support",
    "ImdsSupport": "imds_support",
    "RootDeviceName": "root_device_name",
    "SriovNetSupport": "sriov_net_support",
    "VirtualizationType": "virtualization_type",
}
_OF_DISKS = "DeleteOnTermination", "Iops", "Throughput", "VolumeSize", "VolumeType"


def launchable(backend: Any, id: str | None) -> Any:
    if not id:
        raise AwsError("MissingParameter", "The request must contain the parameter ImageId")
    if not id.startswith("ami-"):
        raise AwsError("InvalidAMIID.Malformed", f'Invalid id: "{id}" (expecting "ami-...")')
    if id not in backend.amis:
        raise AwsError("InvalidAMIID.NotFound", f"The image id '[{id}]' does not exist")
    if backend.amis[id].state != "available":
        raise AwsError("InvalidAMIID.Unavailable", f"The image id '[{id}]' is disabled")
    return backend.amis[id]


@patches.override(EC2Backend, "_load_amis")
def _load_stock(_: Any, self: Any) -> None:
    """moto would load its catalogue of images, each with a snapshot, into every region. We have a few."""
    for name, architecture in STOCK.items():
        id = stock_id(self.region_name, name)
        if name.startswith("ubuntu/"):  # A new image would draw ids, and so change those of the default VPC.
            image = copy(self.amis[stock_image(self.region_name, architecture)])
            vars(image).update(id=id, lineage=(id,), name=name, description=name, owner_id=_CANONICAL)
        else:
            image = Ami(self, id, name=name, description=name, public=True)
            image.owner_id, image.owner_alias, image.architecture = _AMAZON, "amazon", architecture
            image.creation_date = datetime(2026, 6, 1)
            del self.snapshots[image.ebs_snapshot.id]
        self.amis[id] = image


@patches.override(Ami, "__init__")
def _create(original: Any, self: Any, backend: Any, id: str, **given: Any) -> None:
    """Adds `lineage`, the image's id and then its ancestors', and the root disk's real size. moto has neither."""
    original(self, backend, id, **given)
    instance, copied = given.get("instance"), given.get("source_ami")
    source = instance or copied
    self.lineage = (id, *source.lineage) if source else (id,)
    self.root_device_type, self.virtualization_type, self.hypervisor = "ebs", "hvm", "xen"
    root = Source("vol-ffffffff", copied.ebs_snapshot.volume.size if copied else ROOT_GB)
    if instance and ROOT_DEVICE in instance.block_device_mapping:
        volume = backend.volumes[instance.block_device_mapping[ROOT_DEVICE].volume_id]
        root = Source(volume.id, volume.size)
    self.ebs_snapshot.volume = root


@patches.override(Ami, "block_device_mappings")
def _root_mapping(_: Any, self: Any) -> list[Json]:
    """moto describes the same 15 GiB magnetic disk for every image."""
    snapshot = self.ebs_snapshot
    disk = {"SnapshotId": snapshot.id, "VolumeType": ROOT_TYPE, "DeleteOnTermination": True}
    return [{"DeviceName": self.root_device_name, "Ebs": disk | root_disk_of(self)}]


def root_disk_of(image: Any) -> Json:
    """The settings of the root volume of an instance that is launched from it."""
    registered: Json = vars(image).get("root_disk", {})
    return {"VolumeSize": image.ebs_snapshot.volume.size} | registered


@hooks.before("ec2", "CreateImage", "RegisterImage")
def _check_new(call: Call) -> None:
    backend, name = backend_of(call), call.params["Name"]
    if "InstanceId" in call.params:
        find_live_instance(backend, call.params["InstanceId"])
    for image in backend.amis.values():
        if image.name == name and not image.owner_alias:
            raise AwsError("InvalidAMIName.Duplicate", f"AMI name {name} is already in use by AMI {image.id}")


@hooks.after("ec2", "RegisterImage")
def _register(call: Call, result: Json) -> None:
    """Registering makes no snapshot, so nothing new is billed."""
    backend = backend_of(call)
    image = backend.amis[result["ImageId"]]
    image.architecture = call.params.get("Architecture", "x86_64")
    del backend.snapshots[image.ebs_snapshot.id]
    image.boot_mode = None
    vars(image).update({_DESCRIBED[name]: each for name, each in call.params.items() if name in _DESCRIBED})
    mappings = call.params.get("BlockDeviceMappings", [])
    for mapping in sorted(mappings, key=lambda each: each.get("DeviceName") != image.root_device_name)[:1]:
        image.root_disk = {name: each for name, each in mapping.get("Ebs", {}).items() if name in _OF_DISKS}
        if snapshot := mapping.get("Ebs", {}).get("SnapshotId"):
            if snapshot not in backend.snapshots:
                raise AwsError("InvalidSnapshot.NotFound", f"The snapshot '{snapshot}' does not exist.")
            image.ebs_snapshot = backend.snapshots[snapshot]
    image.add_tags(tags_given(call, "image"))


@hooks.before("ec2", "DeregisterImage", "DisableImage", "EnableImage", "ModifyImageAttribute")
def _require_own(call: Call) -> None:
    image = backend_of(call).amis.get(call.params["ImageId"])
    if image and image.owner_alias:
        raise AwsError("AuthFailure", f"Not authorized for image:{image.id}")


@hooks.after("ec2", "ModifyImageAttribute")
def _describe_anew(call: Call, _: Json) -> None:
    params = call.params
    given = params if params.get("Attribute") == "description" else params.get("Description", {})
    if "Value" in given:
        backend_of(call).amis[params["ImageId"]].description = given["Value"]


@hooks.instead("ec2", "DescribeImageAttribute")
def _describe_attribute(call: Call) -> Json:
    """No image has the other attributes set, and moto fails on them."""
    id = call.params["ImageId"]
    if id not in backend_of(call).amis:
        raise AwsError("InvalidAMIID.NotFound", f"The image id '[{id[:100]}]' does not exist")
    return ask_moto(call) if call.params["Attribute"] in _KEPT_ATTRIBUTES else {"ImageId": id}


@hooks.after("ec2", "DescribeImages")
def _select_among_ids(call: Call, result: Json) -> None:
    """Given ids, moto passes over the owners and the filters."""
    others = picked(call.params, ("Owners", "ExecutableUsers", "Filters"))
    if others and call.params.get("ImageIds"):
        chosen = {each["ImageId"] for each in ask_moto(call._replace(params=others))["Images"]}
        result["Images"] = [each for each in result["Images"] if each["ImageId"] in chosen]
