"""Tags. moto would take any key, and tag an id that names nothing."""

from typing import Any

from moto.ec2.models import validate_resource_ids

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.lookups import backend_of, find_instance, tag_list, tags_given, tags_of
from cloudenv.models import Json

hooks = Hooks()

_MAX_TAGS, _MAX_KEY, _MAX_VALUE, _MAX_RESOURCES = 50, 128, 256, 1000
# The calls whose tags moto drops: the kind of resource, and where the result has it and its id.
_DROPPED = {
    "CreateDhcpOptions": ("dhcp-options", "DhcpOptions", "DhcpOptionsId"),
    "CreateTransitGatewayVpcAttachment": (
        "transit-gateway-attachment",
        "TransitGatewayVpcAttachment",
        "TransitGatewayAttachmentId",
    ),
}


@hooks.instead("ec2", "CreateTags")
def _create(call: Call) -> None:
    backend, given = backend_of(call), _checked(call.params["Tags"], "")
    for id in _existing(call):
        tags = {**tags_of(backend, id), **given}
        _require_room(tags)
        backend.tags[id] = tags


@hooks.instead("ec2", "DeleteTags")
def _delete(call: Call) -> None:
    """A tag given with a value goes only if it has that value. With no tag given, all of them go."""
    backend, given = backend_of(call), _checked(call.params.get("Tags", []), None)
    for id in _existing(call):
        backend.tags[id] = {
            key: value
            for key, value in tags_of(backend, id).items()
            if key.startswith("aws:") or (given and (key not in given or given[key] not in (None, value)))
        }


@hooks.before_every("ec2")
def _check_on_creation(call: Call) -> None:
    _fill_specifications(call.params)


@hooks.after("ec2", *_DROPPED)
def _tag_what_is_made(call: Call, result: Json) -> None:
    kind, field, id_field = _DROPPED[call.operation.name]
    backend, made = backend_of(call), result[field]
    backend.tags[made[id_field]] = tags_given(call, kind)
    made["Tags"] = tag_list(backend, made[id_field])


def _fill_specifications(params: Json) -> None:
    """A tag's value is optional, and moto expects one."""
    for name in ("LaunchTemplateData", "SpotFleetRequestConfig"):
        if name in params:
            _fill_specifications(params[name])
    for specification in params.get("TagSpecifications", ()):
        tags = _checked(specification.get("Tags", []), "")
        if not tags or "ResourceType" not in specification:
            raise invalid_value("A tag specification needs a ResourceType and a tag.")
        _require_room(tags)
        specification["Tags"] = [{"Key": key, "Value": value} for key, value in tags.items()]


def _require_room(tags: Json) -> None:
    if sum(not key.startswith("aws:") for key in tags) > _MAX_TAGS:
        raise AwsError("TagLimitExceeded", f"A resource takes {_MAX_TAGS} tags at most.")


def _checked(given: list[Json], default: str | None) -> Json:
    tags = {tag.get("Key", ""): tag.get("Value", default) for tag in given}
    for key, value in tags.items():
        if key.lower().startswith("aws:"):
            raise invalid_value("Tag keys starting with 'aws:' are reserved for internal use")
        if not 0 < len(key) <= _MAX_KEY or len(value or "") > _MAX_VALUE:
            cause = f"A tag's key has 1 to {_MAX_KEY} characters, and its value {_MAX_VALUE} at most."
            raise invalid_value(cause)
    return tags


def _existing(call: Call) -> list[str]:
    backend, ids = backend_of(call), list(dict.fromkeys(call.params["Resources"]))
    if not 0 < len(ids) <= _MAX_RESOURCES:
        raise invalid_value(f"Name from 1 to {_MAX_RESOURCES} resources.")
    for id in ids:
        _require(backend, id)
    return ids


def _require(backend: Any, id: str) -> None:
    tables = (
        backend.volumes,
        backend.amis,
        backend.nat_gateways,
        backend.reserved_instances,
        backend.spot_requests,
    )
    if any(id in table for table in tables) or backend.get_security_group_from_id(id):
        return
    validate_resource_ids([id])
    if id.startswith("i-"):
        find_instance(backend, id)
    elif id.startswith("eipalloc-"):
        backend.address_by_allocation([id])
    elif id.startswith(("nat-", "sir-")):
        raise AwsError("InvalidID", f"The ID '{id}' is not valid")
    else:
        backend.do_resources_exist([id])
