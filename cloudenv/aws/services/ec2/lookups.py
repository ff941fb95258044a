"""Finds things by id, where moto walks through everything that the region holds."""

import weakref
from functools import partial
from itertools import islice
from typing import Any

from moto.ec2 import utils
from moto.ec2.exceptions import InvalidInstanceIdError
from moto.ec2.models import EC2Backend
from moto.ec2.models.core import TaggedEC2Resource
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, get_prefix

from cloudenv.aws.account import Call
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError

patches = Patches()


def backend_of(call: Call) -> Any:
    return call.backend(EC2Backend)


def find_instance(backend: Any, id: str | None) -> Any:
    if id not in backend.instances:
        raise AwsError("InvalidInstanceID.NotFound", f"The instance ID '{id}' does not exist")
    return backend.instances[id]


def find_live_instance(backend: Any, id: str) -> Any:
    if (instance := find_instance(backend, id)).state == "terminated":
        raise AwsError("IncorrectInstanceState", f"The instance '{id}' is terminated.")
    return instance


def find_volume(backend: Any, id: str) -> Any:
    if id not in backend.volumes:
        raise AwsError("InvalidVolume.NotFound", f"The volume '{id}' does not exist.")
    return backend.volumes[id]


def subnets_of(backend: Any) -> dict[str, Any]:
    """By id. moto keeps them by zone."""
    return {id: each for in_zone in backend.subnets.values() for id, each in in_zone.items()}


def tags_of(backend: Any, id: str) -> dict[str, str]:
    tags: dict[str, str] = backend.tags.get(id, {})
    return tags


def tag_list(backend: Any, id: str) -> list[dict[str, str]]:
    return [{"Key": key, "Value": value} for key, value in tags_of(backend, id).items()]


def tags_given(call: Call, kind: str) -> dict[str, str]:
    """What the call's TagSpecifications hold for one kind of resource."""
    chosen = (each for each in call.params.get("TagSpecifications", ()) if each.get("ResourceType") == kind)
    return {tag.get("Key", ""): tag.get("Value", "") for each in chosen for tag in each.get("Tags", ())}


@patches.override(EC2Backend, "__init__")
def _set_up(original: Any, self: Any, *args: Any) -> None:
    """Adds our own tables, and takes the backend off the process-wide lists in which moto looks for peers."""
    self.instances = {}
    self.reserved_instances = {}
    self.spot_requests = {}
    self.in_use = False
    original(self, *args)
    for lists in (self.vpc_refs, self.vpc_pcx_refs, self.backend_refs):
        lists[EC2Backend].discard(weakref.ref(self))


@patches.override(utils, "random_resource_id")
def _hex_digits(_: Any, size: int = 8) -> str:
    """The same draws as moto's `choice` for each digit, which takes five bits until they are below 16."""
    draws = iter(partial(ambient.draw().getrandbits, 5), None)
    charge(6 * size)
    return "".join(map(utils.HEX_CHARS.__getitem__, islice(filter((16).__gt__, draws), size)))


@patches.override(EC2Backend, "get_instance_by_id")
def _instance_or_none(_: Any, self: Any, instance_id: str) -> Any:
    """moto walks through every instance."""
    return self.instances.get(instance_id)


@patches.override(EC2Backend, "get_instance")
def _instance(_: Any, self: Any, instance_id: str) -> Any:
    """moto walks through every instance."""
    return self.get_multi_instances_by_id([instance_id])[0]


@patches.override(EC2Backend, "get_multi_instances_by_id")
def _instances(_: Any, self: Any, instance_ids: list[str], filters: Any = None) -> list[Any]:
    """moto walks through every instance."""
    if unknown := [id for id in instance_ids if id not in self.instances]:
        raise InvalidInstanceIdError(unknown)
    return [self.instances[id] for id in dict.fromkeys(instance_ids) if self.instances[id].applies(filters)]


@patches.override(EC2Backend, "get_security_group_from_id")
def _security_group(_: Any, self: Any, group_id: str) -> Any:
    """moto copies and walks through every group."""
    return next((groups[group_id] for groups in self.groups.values() if group_id in groups), None)


@patches.override(EC2Backend, "describe_images")
def _images(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
    """A new instance asks for its one image with a filter, which moto would try on every image."""
    wanted = (kwargs.get("filters") or {}).get("image-id")
    return [self.amis[wanted]] if isinstance(wanted, str) else original(self, *args, **kwargs)


@patches.override(TaggedEC2Resource, "get_tags")
def _tags(_: Any, self: Any) -> list[dict[str, str]]:
    """moto filters the tags of every resource."""
    tags = tags_of(self.ec2_backend, self.id)
    kind = EC2_PREFIX_TO_RESOURCE.get(get_prefix(self.id), "") if tags else ""
    return [
        {"resource_id": self.id, "key": key, "value": value, "resource_type": kind}
        for key, value in tags.items()
    ]
