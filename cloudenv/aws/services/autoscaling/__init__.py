"""A scaling group's own calls. They only say what is wanted, and its controller then does it."""

from dataclasses import dataclass
from typing import Any

from moto.autoscaling.models import AutoScalingBackend, FakeAutoScalingGroup, InstanceState
from moto.ec2.models import EC2Backend

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, validation_error
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pools import MOST_REPLICAS
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_BY_THE_CONTROLLER = "moto does it within the call, and here a controller does it on the account's clock."
_ABOUT_A_GROUP = [
    name
    for name in catalog.operation_names("autoscaling")
    if (shape := catalog.service_model("autoscaling").operation_model(name).input_shape)
    and "AutoScalingGroupName" in shape.required_members
    and name != "CreateAutoScalingGroup"
]

patches.silence(
    AutoScalingBackend, "update_attached_target_groups", "update_attached_elbs", reason=_BY_THE_CONTROLLER
)


@patches.override(FakeAutoScalingGroup, "set_desired_capacity", reason=_BY_THE_CONTROLLER)
def _only_note_it(_: Any, self: Any, capacity: int | None) -> None:
    wanted = self.min_size if capacity is None else capacity
    self.desired_capacity = max(self.min_size, min(self.max_size, wanted))


@dataclass
class _InstanceName:
    id: str
    autoscaling_group: Any


@patches.override(InstanceState, "__init__")
def _apart_from_ec2(original: Any, self: Any, instance: Any, **given: Any) -> None:
    """moto ties the group and EC2's own instance to each other, and each backend is copied by itself."""
    original(self, instance, **given)
    self.instance = _InstanceName(instance.id, vars(instance).pop("autoscaling_group"))


@patches.override(InstanceState, "launch_template")
def _as_launched(original: Any, self: Any) -> Any:
    """moto gives the template's default version, whichever the instance came from."""
    template = original(self)
    version = vars(self).get("replica", {}).get("launched_from", "").partition(":")[2]
    return template | {"Version": version} if template and version else template


def backend_of(call: Call) -> Any:
    return call.backend(AutoScalingBackend)


@hooks.before("autoscaling", *_ABOUT_A_GROUP)
def group_named(call: Call) -> Any:
    name = call.params["AutoScalingGroupName"]
    if (group := backend_of(call).autoscaling_groups.get(name)) is None:
        shown = "null" if call.operation.name == "UpdateAutoScalingGroup" else name[:255]  # as AWS does
        raise validation_error(f"AutoScalingGroup name not found - {shown}")
    return group


@hooks.before("autoscaling", "CreateAutoScalingGroup", "UpdateAutoScalingGroup", "SetDesiredCapacity")
def _check_group(call: Call) -> None:
    params, backend = call.params, backend_of(call)
    group = backend.autoscaling_groups.get(params["AutoScalingGroupName"])
    if group and call.operation.name.startswith("Create"):
        raise AwsError("AlreadyExists", f"AutoScalingGroup by this name already exists - {group.name}")
    least = params.get("MinSize", group and group.min_size)
    most = params.get("MaxSize", group and group.max_size)
    if least is None or most is None:
        return
    if not 0 <= least <= (desired := params.get("DesiredCapacity", least)) <= most:
        cause = (
            f"Desired capacity:{desired} must be between the specified min size:{least} and max size:{most}"
        )
        raise validation_error(cause)
    if desired > MOST_REPLICAS:
        raise AwsError("LimitExceeded", f"A group has {MOST_REPLICAS} instances at most.")
    if (name := params.get("LaunchConfigurationName")) and name not in backend.launch_configurations:
        raise validation_error(f"Launch configuration name not found - {name}")
    call.backend(EC2Backend).in_use = True


@hooks.before("autoscaling", "CreateAutoScalingGroup", "UpdateAutoScalingGroup")
def _allow_spaces_between_subnets(call: Call) -> None:
    if subnets := call.params.get("VPCZoneIdentifier"):
        call.params["VPCZoneIdentifier"] = ",".join(map(str.strip, subnets.split(",")))


@hooks.after("autoscaling", "CreateAutoScalingGroup", "UpdateAutoScalingGroup")
def _settle_what_moto_leaves(call: Call, _: Json) -> None:
    """It checks no template's version, keeps a template beside a launch configuration, and misses a grace of 0."""
    group, params = group_named(call), call.params
    if "LaunchConfigurationName" in params:
        group.ec2_launch_template = None
    elif group.ec2_launch_template and params.keys() & {"LaunchTemplate", "MixedInstancesPolicy"}:
        group.ec2_backend.get_launch_template(group.ec2_launch_template.id).get_version(
            group.launch_template_version
        )
    group.health_check_grace_period = params.get("HealthCheckGracePeriod", group.health_check_grace_period)
    group.set_desired_capacity(group.desired_capacity)


@hooks.before("autoscaling", "CreateAutoScalingGroup", "AttachLoadBalancerTargetGroups")
def _check_target_groups(call: Call) -> None:
    for arn in call.params.get("TargetGroupARNs", ()):
        found = call.account.inventory.at(arn)
        if not (found and found.config.get("target_type") == "instance"):
            raise validation_error("Provided Target Groups may not be valid, or do not take instances.")


@hooks.instead("autoscaling", "DetachLoadBalancerTargetGroups")
def _detach_target_groups(call: Call) -> None:
    """moto fails if one of the instances is not registered."""
    group = group_named(call)
    group.target_group_arns = [
        each for each in group.target_group_arns if each not in call.params["TargetGroupARNs"]
    ]


@hooks.before("autoscaling", "CreateOrUpdateTags", "DeleteTags")
def _require_tagged_groups(call: Call) -> None:
    for each in call.params["Tags"]:
        group_named(call._replace(params={"AutoScalingGroupName": each.get("ResourceId", "")}))


@hooks.before("autoscaling", "SetInstanceHealth", "TerminateInstanceInAutoScalingGroup")
def _require_member(call: Call) -> None:
    if not backend_of(call).describe_auto_scaling_instances([call.params.get("InstanceId", "")]):
        raise validation_error("Instance Id not found - No managed instance found for instance ID")


@hooks.before("autoscaling", "DeleteAutoScalingGroup")
def _end_its_instances(call: Call) -> None:
    ids = [each.instance_id for each in group_named(call).instance_states]
    if ids and not call.params.get("ForceDelete"):
        raise AwsError(
            "ResourceInUse", "You cannot delete an AutoScalingGroup while there are instances in the group."
        )
    if ids:
        call.account.call("ec2", "TerminateInstances", {"InstanceIds": ids}, region=call.region)


@hooks.after("autoscaling", "SuspendProcesses", "ResumeProcesses")
def _in_order(call: Call, _: Json) -> None:
    """moto lists them in the order of a set."""
    group_named(call)._suspended_processes.sort()


@hooks.before("autoscaling", "DescribeLaunchConfigurations")
def _check_token(call: Call) -> None:
    """moto's token is the name of the last one shown."""
    known = backend_of(call).launch_configurations
    token = call.params.get("NextToken")
    if token and (token not in known or token not in (call.params.get("LaunchConfigurationNames") or known)):
        raise AwsError("InvalidNextToken", "The NextToken is not valid.")
