"""Bounds on the counts that moto would loop over, and what a cost task has no price for."""

from typing import Any

from moto.ec2.models.fleets import Fleet
from moto.ec2.models.spot_requests import SpotFleetRequest

from cloudenv.aws.account import Call
from cloudenv.aws.billing import refuse_unpriced
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks

hooks = Hooks()
patches = Patches()

MAX_PER_LAUNCH = 100
MAX_INSTANCES = 1000  # in a region, terminated ones aside
_MAX_ADDRESSES = 50  # on one interface
_MOST = {
    "Quantity": MAX_PER_LAUNCH,
    "SecondaryPrivateIpAddressCount": _MAX_ADDRESSES,
    "Ipv6AddressCount": _MAX_ADDRESSES,
    "Ipv4PrefixCount": _MAX_ADDRESSES,
    "Ipv6PrefixCount": _MAX_ADDRESSES,
}
_LONGEST = {"NetworkInterfaces": 15, "BlockDeviceMappings": 28, "PrivateIpAddresses": _MAX_ADDRESSES}


def room(backend: Any, wanted: float) -> int:
    """How many instances one call may launch now, which must be at least `wanted`."""
    left = MAX_PER_LAUNCH
    if len(backend.instances) + left > MAX_INSTANCES:
        alive = sum(each.state != "terminated" for each in backend.instances.values())
        left = min(left, MAX_INSTANCES - alive)
    if wanted > left:
        raise AwsError(
            "InstanceLimitExceeded",
            f"You have requested more instances than your current instance limit allows: {MAX_PER_LAUNCH} "
            f"in one request, and {MAX_INSTANCES} in a region.",
        )
    return left


@patches.override(Fleet, "get_launch_spec_counts")
@patches.override(SpotFleetRequest, "get_launch_spec_counts")
def _bound_fleet(original: Any, self: Any, capacity: float) -> Any:
    """moto loops until the weights add up to the capacity, which can be for ever."""
    weights = [each.weighted_capacity for each in self.launch_specs]
    if not weights or not all(weight > 0 for weight in weights) or capacity < 0:
        cause = "A fleet needs a launch specification, weights above 0, and a capacity of 0 or more."
        raise invalid_value(cause)
    room(self.ec2_backend, capacity / min(weights))
    return original(self, capacity)


@hooks.before(
    "ec2",
    "AllocateHosts",
    "AssignIpv6Addresses",
    "AssignPrivateIpAddresses",
    "CreateLaunchTemplate",
    "CreateLaunchTemplateVersion",
    "CreateNetworkInterface",
    "RequestSpotInstances",
    "RunInstances",
)
def _bound_counts(call: Call) -> None:
    _check_counts(call.params)


def _check_counts(value: Any) -> None:
    if isinstance(value, list):
        for item in value:
            _check_counts(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            if name in _MOST and not 0 <= item <= _MOST[name]:
                raise invalid_value(f"{name} must be from 0 to {_MOST[name]}.")
            if name in _LONGEST and len(item) > _LONGEST[name]:
                raise invalid_value(f"{name} takes {_LONGEST[name]} items at most.")
            _check_counts(item)


hooks.before(
    "ec2",
    "AllocateHosts",
    "CreateTrafficMirrorSession",
    "CreateTransitGatewayPeeringAttachment",
    "CreateTransitGatewayVpcAttachment",
    "CreateVpnConnection",
)(refuse_unpriced)


@hooks.before("ec2", "CreateVpcEndpoint")
def _refuse_billed_endpoint(call: Call) -> None:
    if call.params.get("VpcEndpointType", "Gateway") != "Gateway":
        refuse_unpriced(call)
