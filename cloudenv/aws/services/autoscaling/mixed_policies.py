"""Checks a MixedInstancesPolicy, and keeps it from one update to the next."""

import re

from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_range
from cloudenv.aws.errors import validation_error
from cloudenv.aws.hardware import is_known_type
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.autoscaling import group_named
from cloudenv.aws.services.autoscaling.mixes import require_no_market
from cloudenv.aws.services.autoscaling.resources import template_of
from cloudenv.models import Json

hooks = Hooks()

_INVALID = "ValidationError"
_SOURCES = {"LaunchTemplate", "LaunchConfigurationName", "MixedInstancesPolicy"}
_DEFAULTS: Json = {
    "OnDemandAllocationStrategy": "prioritized",
    "OnDemandBaseCapacity": 0,
    "OnDemandPercentageAboveBaseCapacity": 100,
    "SpotAllocationStrategy": "lowest-price",
    "SpotInstancePools": 2,
}
_PATTERNS = {
    "OnDemandAllocationStrategy": "prioritized|lowest-price",
    "SpotAllocationStrategy": "lowest-price|capacity-optimized(-prioritized)?|price-capacity-optimized",
    "SpotMaxPrice": r"(?=.*[1-9])[0-9]{0,9}\.?[0-9]{1,9}",
}
_RANGES = {
    "OnDemandBaseCapacity": (0, 2**31 - 1),
    "OnDemandPercentageAboveBaseCapacity": (0, 100),
    "SpotInstancePools": (1, 20),
}
_MOST_TYPES = 40


@hooks.before("autoscaling", "CreateAutoScalingGroup", "UpdateAutoScalingGroup")
def _complete(call: Call) -> None:
    """What an update leaves out stays as it was."""
    if (given := call.params.get("MixedInstancesPolicy")) is None:
        return
    if len(_SOURCES & call.params.keys()) > 1:
        raise validation_error(f"Give only one of {', '.join(sorted(_SOURCES))}.")
    was = (call.operation.name.startswith("Update") and group_named(call).mixed_instances_policy) or {}
    launch = was.get("LaunchTemplate", {}) | given.get("LaunchTemplate", {})
    if not (template := dict(launch.get("LaunchTemplateSpecification", {}))):
        raise validation_error("A MixedInstancesPolicy needs a LaunchTemplateSpecification.")
    if "LaunchTemplateSpecification" not in given.get("LaunchTemplate", {}):
        del template["LaunchTemplateName"]  # it is kept with its id too
    overrides, asked = launch.get("Overrides", []), given.get("InstancesDistribution", {})
    _check_overrides(overrides)
    call.params["MixedInstancesPolicy"] = {
        "LaunchTemplate": {"LaunchTemplateSpecification": template, "Overrides": overrides},
        "InstancesDistribution": _distribution(was.get("InstancesDistribution", {}), asked),
    }


def _check_overrides(overrides: list[Json]) -> None:
    sizes = [each.get("InstanceType", "") for each in overrides]
    if len(set(sizes)) < len(sizes) or len(sizes) > _MOST_TYPES:
        raise validation_error(f"Overrides takes up to {_MOST_TYPES} instance types, each of them once.")
    if len({"WeightedCapacity" in each for each in overrides}) > 1:
        raise validation_error("Give every instance type a WeightedCapacity, or none.")
    for size, each in zip(sizes, overrides, strict=True):
        if size.count(".") != 1 or not is_known_type(size):
            raise validation_error(f"The specified instance type {size} is not valid.")
        require_range("WeightedCapacity", each.get("WeightedCapacity"), 1, 999, _INVALID)


def _distribution(was: Json, asked: Json) -> Json:
    settings = _DEFAULTS | was | asked
    if settings["SpotAllocationStrategy"] != "lowest-price":
        if asked.get("SpotInstancePools"):
            raise validation_error("SpotInstancePools is only for the lowest-price allocation strategy.")
        del settings["SpotInstancePools"]
    if settings.get("SpotMaxPrice") == "":
        del settings["SpotMaxPrice"]
    for name, pattern in _PATTERNS.items():
        if name in settings and not re.fullmatch(pattern, settings[name]):
            raise validation_error(f"{settings[name][:100]!r} is not a valid {name}.")
    for name, (least, most) in _RANGES.items():
        require_range(name, settings.get(name), least, most, _INVALID)
    return settings


@hooks.instead("autoscaling", "UpdateAutoScalingGroup")
def _update(call: Call) -> Json:
    """moto drops the policy at any update that does not repeat it."""
    group = group_named(call)
    policy, result = group.mixed_instances_policy, ask_moto(call)
    if _SOURCES.isdisjoint(call.params):
        group.mixed_instances_policy = policy
    return result


@hooks.after("autoscaling", "CreateAutoScalingGroup", "UpdateAutoScalingGroup")
def _check_template(call: Call, _: Json) -> None:
    if "MixedInstancesPolicy" in call.params:
        require_no_market(template_of(group_named(call))[1])


@hooks.after("autoscaling", "DescribeAutoScalingGroups")
def _show_the_policy_alone(call: Call, result: Json) -> None:
    for group in (each for each in result["AutoScalingGroups"] if "MixedInstancesPolicy" in each):
        group.pop("LaunchTemplate", None)
        group.pop("LaunchConfigurationName", None)
