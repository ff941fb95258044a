"""A group's settings that are kept and described, and that its controller does not act on."""

from cloudenv.aws.account import Call
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.autoscaling import backend_of, group_named
from cloudenv.models import Json

hooks = Hooks()

# With the names under which moto describes them.
_KEPT = {
    "CapacityRebalance": "capacity_rebalance",
    "DefaultCooldown": "default_cooldown",
    "DefaultInstanceWarmup": "default_instance_warmup",
    "InstanceMaintenancePolicy": "instance_maintenance_policy",
    "MaxInstanceLifetime": "max_instance_lifetime",
    "TerminationPolicies": "termination_policies",
}
_OF_A_HOOK = {
    "NotificationMetadata": "notification_metadata",
    "NotificationTargetARN": "notification_target_arn",
    "RoleARN": "role_arn",
}
_METRICS = [
    *(f"Group{each}" for each in ("MinSize", "MaxSize", "DesiredCapacity")),
    *(
        f"Group{state}{unit}"
        for unit in ("Instances", "Capacity")
        for state in ("InService", "Pending", "Standby", "Terminating", "Total")
    ),
]


@hooks.after("autoscaling", "CreateAutoScalingGroup", "UpdateAutoScalingGroup")
def _keep(call: Call, _: Json) -> None:
    vars(group_named(call)).update({_KEPT[name]: each for name, each in call.params.items() if name in _KEPT})


@hooks.after("autoscaling", "PutLifecycleHook")
def _keep_whom_a_hook_tells(call: Call, _: Json) -> None:
    """moto makes up a queue and a role."""
    params, backend = call.params, backend_of(call)
    [hook] = backend.describe_lifecycle_hooks(params["AutoScalingGroupName"], [params["LifecycleHookName"]])
    vars(hook).update({kept: params.get(name) or None for name, kept in _OF_A_HOOK.items()})


@hooks.instead("autoscaling", "EnableMetricsCollection", "DisableMetricsCollection")
def _collect(call: Call) -> None:
    """Naming none means all. moto forgets those that were enabled before."""
    group, named = group_named(call), call.params.get("Metrics")
    if call.operation.name.startswith("Enable"):
        group.metrics = list(dict.fromkeys([*group.metrics, *(named or _METRICS)]))
    else:
        group.metrics = [each for each in group.metrics if named and each not in named]
