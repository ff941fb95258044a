"""An instance's states and attributes. A change of state is complete when its call returns."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any

from moto.ec2.models.instances import Instance
from moto.ec2.utils import parse_user_data

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.images import ROOT_DEVICE
from cloudenv.aws.services.ec2.launch import check_type
from cloudenv.aws.services.ec2.lookups import backend_of, find_instance, find_live_instance
from cloudenv.aws.services.ec2.security_groups import set_groups
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_CODES = {"pending": 0, "running": 16, "shutting-down": 32, "terminated": 48, "stopping": 64, "stopped": 80}
# ModifyInstanceAttribute's parameters, with moto's names for them.
_ATTRIBUTES = {
    "InstanceType": "instance_type",
    "Kernel": "kernel",
    "Ramdisk": "ramdisk",
    "UserData": "user_data",
    "EbsOptimized": "ebs_optimized",
    "EnaSupport": "ena_support",
    "SriovNetSupport": "sriov_net_support",
    "SourceDestCheck": "source_dest_check",
    "DisableApiStop": "disable_api_stop",
    "DisableApiTermination": "disable_api_termination",
    "InstanceInitiatedShutdownBehavior": "instance_initiated_shutdown_behavior",
}
_FLAGS = {"EbsOptimized", "EnaSupport", "SourceDestCheck", "DisableApiStop", "DisableApiTermination"}
_ONLY_WHEN_STOPPED = {
    "InstanceType",
    "Kernel",
    "Ramdisk",
    "UserData",
    "EbsOptimized",
    "EnaSupport",
    "SriovNetSupport",
}


@hooks.instead("ec2", "StartInstances")
def _start(call: Call) -> Json:
    def start(instance: Any) -> None:
        _require_state(instance, "stopped", "started")
        if ROOT_DEVICE not in instance.block_device_mapping:
            cause = f"Instance {instance.id} does not have a volume attached at root ({ROOT_DEVICE})"
            raise invalid_value(cause)
        instance.start()
        vars(instance).setdefault("first_launch", instance.launch_time)
        instance.launch_time = as_date(call.account.now).replace(tzinfo=None)

    return {"StartingInstances": _move(call, "pending", "running", start)}


@hooks.instead("ec2", "StopInstances")
def _stop(call: Call) -> Json:
    def stop(instance: Any) -> None:
        _require_state(instance, "running", "stopped")
        request = instance.ec2_backend.spot_requests.get(instance.spot_instance_request_id)
        if request and not request.can_stop:
            cause = f"You can't stop the Spot Instance '{instance.id}': it has no persistent Spot request."
            raise AwsError("UnsupportedOperation", cause)
        if instance.disable_api_stop:
            raise _protected(instance, "stopped", "disableApiStop")
        if call.params.get("Hibernate") and not (instance.hibernation_options or {}).get("Configured"):
            cause = f"The instance '{instance.id}' was not launched with hibernation."
            raise AwsError("UnsupportedHibernationConfiguration", cause)
        instance.stop()

    return {"StoppingInstances": _move(call, "stopping", "stopped", stop)}


@hooks.instead("ec2", "TerminateInstances")
def _terminate(call: Call) -> Json:
    def terminate(instance: Any) -> None:
        if instance.disable_api_termination:
            raise _protected(instance, "terminated", "disableApiTermination")
        instance.terminate()

    return {"TerminatingInstances": _move(call, "shutting-down", "terminated", terminate)}


@patches.override(Instance, "terminate")
def _let_go(original: Any, self: Any) -> Any:
    """moto leaves addresses and the interfaces that outlive the instance attached to it."""
    if self.state == "terminated":
        return self._state
    previous = original(self)
    for address in self.ec2_backend.addresses:
        if address.instance is self:
            address.instance = None
    for interface in self.nics.values():
        if not interface.delete_on_termination:
            interface.instance, interface.attachment_id, interface.status = None, None, "available"
    return previous


@hooks.before("ec2", "RebootInstances")
def _check_reboot(call: Call) -> None:
    for instance in _named(call):
        _require_state(instance, "running", "rebooted")


def _move(call: Call, passing: str, final: str, change: Callable[[Any], None]) -> list[Json]:
    moves = []
    for instance in _named(call):
        previous = instance.state
        if previous != final:
            change(instance)
        current = final if previous == final else passing
        moves.append(
            {"InstanceId": instance.id, "CurrentState": _state(current), "PreviousState": _state(previous)}
        )
    return moves


def _named(call: Call) -> list[Any]:
    if not call.params["InstanceIds"]:
        raise invalid_combination("No instances specified")
    return [find_instance(backend_of(call), id) for id in dict.fromkeys(call.params["InstanceIds"])]


def _state(name: str) -> Json:
    return {"Code": _CODES[name], "Name": name}


def _require_state(instance: Any, state: str, action: str) -> None:
    if instance.state != state:
        cause = f"The instance '{instance.id}' is {instance.state}, and must be {state} to be {action}."
        raise AwsError("IncorrectInstanceState", cause)


def _protected(instance: Any, action: str, attribute: str) -> AwsError:
    advice = f"Modify its '{attribute}' instance attribute and try again."
    return AwsError("OperationNotPermitted", f"The instance '{instance.id}' may not be {action}. {advice}")


@hooks.instead("ec2", "ModifyInstanceAttribute")
def _modify(call: Call) -> None:
    """moto sets any attribute of its own object that the caller names, in any state."""
    instance = find_live_instance(backend_of(call), call.params["InstanceId"])
    name, value = _requested(call.params)
    if name in _ONLY_WHEN_STOPPED and instance.state != "stopped":
        raise AwsError(
            "IncorrectInstanceState", f"The instance '{instance.id}' is not in the 'stopped' state."
        )
    if instance.lifecycle and value and name in ("InstanceType", "DisableApiTermination"):
        raise AwsError("UnsupportedOperation", f"Modifying {name} is not supported for Spot Instances.")
    if name == "InstanceType":
        check_type(value, instance.architecture)
    if name == "InstanceInitiatedShutdownBehavior" and value not in ("stop", "terminate"):
        raise invalid_value(f"{name} must be stop or terminate.")
    if name == "Groups":
        set_groups(instance.nics[0], value)
    elif name == "BlockDeviceMappings":
        _keep_or_delete_disks(instance, value)
    elif name == "UserData":
        instance.user_data = parse_user_data(b64encode(value).decode())
    else:
        setattr(instance, _ATTRIBUTES[name], value)


def _requested(params: Json) -> tuple[str, Any]:
    """The one attribute and its value, from either of the two ways of giving them."""
    given = {name: params[name].get("Value") for name in _ATTRIBUTES if name in params}
    given |= {name: params[name] for name in ("Groups", "BlockDeviceMappings") if params.get(name)}
    if "Attribute" in params and "Value" in params:
        name, text = params["Attribute"][:1].upper() + params["Attribute"][1:100], params["Value"]
        if name not in _ATTRIBUTES or (name in _FLAGS and text.lower() not in ("true", "false")):
            raise invalid_value(f"{text[:100]!r} is not a value for attribute {name!r}.")
        given[name] = (
            text.lower() == "true" if name in _FLAGS else text.encode() if name == "UserData" else text
        )
    if len(given) != 1 or None in given.values():
        raise invalid_combination("Give one attribute, and its value.")
    return given.popitem()


def _keep_or_delete_disks(instance: Any, mappings: list[Json]) -> None:
    for mapping in mappings:
        disk = instance.block_device_mapping.get(mapping.get("DeviceName"))
        if disk is None:
            cause = f"No device is currently mapped at {mapping.get('DeviceName')}"
            raise AwsError("InvalidInstanceAttributeValue", cause)
        disk.delete_on_termination = mapping.get("Ebs", {}).get(
            "DeleteOnTermination", disk.delete_on_termination
        )
