"""A group's instances, activities and refreshes. The module is a `Runner` for the pools' controller."""

from typing import Any

from moto.autoscaling.models import AutoScalingBackend, InstanceState

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date, as_iso
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.services.autoscaling import backend_of, group_named
from cloudenv.aws.services.autoscaling.mixes import require_no_market
from cloudenv.aws.services.autoscaling.resources import megabytes_of, mix_of, template_of, user_data_in
from cloudenv.models import Json
from cloudenv.resources.pools import GROUP_TAG, Pool, ReplicaConfig

hooks = Hooks()

_KEPT = 100
_SHORT = "an instance was started in response to a difference between desired and actual capacity"
_TAKEN_OUT = "an instance was taken out of service in response to "


def _group(account: Account, pool: Pool) -> Any:
    return account.backend(AutoScalingBackend, pool.region).autoscaling_groups[pool.name]


def _note(account: Account, group: Any, what: str, cause: str, failure: str = "") -> None:
    activity = {
        "ActivityId": account.new_id(),
        "AutoScalingGroupName": group.name,
        "Description": what,
        "Cause": f"At {as_iso(account.now)} {cause}.",
        "StartTime": as_date(account.now),
        "EndTime": as_date(account.now),
        "StatusCode": "Failed" if failure else "Successful",
        "Progress": 100,
        **({"StatusMessage": failure} if failure else {}),
    }
    group.activities = [activity, *vars(group).get("activities", ())][:_KEPT]
    account.mark_changed(AutoScalingBackend, group.region)


def start(account: Account, pool: Pool, replica: ReplicaConfig) -> str:
    group = _group(account, pool)
    name, data = template_of(group)
    if not data:
        raise AwsError("InvalidLaunchTemplateId.NotFound", "The specified launch template does not exist.")
    id, _, version = name.partition(":")
    launch: Json = {"LaunchTemplate": {"LaunchTemplateId": id, "Version": version}}
    if group.ec2_launch_template is None:
        launch = data | {"UserData": user_data_in(data)}
    launch |= {"MinCount": 1, "MaxCount": 1, "SubnetId": replica["subnets"][0]}
    weight = None
    if mix := mix_of(account, group):
        require_no_market(data)  # the template's latest version may be newer than the policy
        chosen, weight = mix.next_launch()
        launch, size = launch | chosen, chosen.get("InstanceType", "")
        replica = replica | {"size": size, "memory": megabytes_of(size)}
    [made] = account.call("ec2", "RunInstances", launch, region=pool.region)["Instances"]
    instance = group.ec2_backend.instances[made["InstanceId"]]
    instance.add_tags({**group.get_propagated_tags(), GROUP_TAG: group.name})
    account.mark_changed(type(group.ec2_backend), pool.region)
    protected = group.new_instances_protected_from_scale_in
    state = InstanceState(instance, protected_from_scale_in=protected, autoscaling_group=group)
    state.replica = replica | {"id": instance.id, "address": made["PrivateIpAddress"], "started": account.now}
    state.weighted_capacity = weight
    group.instance_states.append(state)
    _note(account, group, f"Launching a new EC2 instance: {instance.id}", _SHORT)
    return str(instance.id)


def report_failure(account: Account, pool: Pool, replica: ReplicaConfig, error: AwsError) -> None:
    why = f"{error.message} Launching EC2 instance failed."
    _note(account, _group(account, pool), f"Launching a new EC2 instance.  Status Reason: {why}", _SHORT, why)


def stop(account: Account, pool: Pool, id: str, failed_check: str | None = None) -> None:
    group = _group(account, pool)
    state = next(each for each in group.instance_states if each.instance_id == id)
    instance = group.ec2_backend.instances[id]
    if not instance.is_running():
        cause = "an EC2 health check indicating it has been terminated or stopped"
    elif failed_check or state.health_status != "Healthy":
        cause = "an ELB system health check failure" if failed_check else "a user health-check"
    else:
        cause = "an instance refresh" if vars(state).get("outdated") else "a change of desired capacity"
    group.instance_states.remove(state)
    instance.terminate()  # which no protection of the instance's own stops
    account.mark_changed(type(group.ec2_backend), pool.region)
    _note(account, group, f"Terminating EC2 instance: {id}", _TAKEN_OUT + cause)


def _under_way(group: Any) -> Json | None:
    return next((each for each in vars(group).get("refreshes", ()) if each["Status"] == "InProgress"), None)


def follow_up(account: Account, pool: Pool, *, is_steady: bool) -> None:
    if is_steady and (refresh := _under_way(_group(account, pool))):
        refresh |= {
            "Status": "Successful",
            "EndTime": as_date(account.now),
            "PercentageComplete": 100,
            "InstancesToUpdate": 0,
        }


@hooks.instead("autoscaling", "StartInstanceRefresh")
def _start_refresh(call: Call) -> Json:
    group, account = group_named(call), call.account
    if _under_way(group):
        raise AwsError(
            "InstanceRefreshInProgress", "An Instance Refresh is already in progress for this group."
        )
    if wanted := call.params.get("DesiredConfiguration"):
        account.call(
            "autoscaling",
            "UpdateAutoScalingGroup",
            {"AutoScalingGroupName": group.name, **wanted},
            region=call.region,
        )
    definition, skips = template_of(group)[0], call.params.get("Preferences", {}).get("SkipMatching")
    mix = mix_of(account, group)
    for each in group.instance_states:
        matches = vars(each).get("replica", {}).get("launched_from") == definition
        each.outdated = not (skips and matches and (not mix or each.instance_type in mix.sizes))
    refresh = {
        "InstanceRefreshId": account.new_id(),
        "AutoScalingGroupName": group.name,
        "Status": "InProgress",
        "StartTime": as_date(account.now),
        "PercentageComplete": 0,
        "InstancesToUpdate": sum(each.outdated for each in group.instance_states),
    }
    group.refreshes = [refresh, *vars(group).get("refreshes", ())][:_KEPT]
    return {"InstanceRefreshId": refresh["InstanceRefreshId"]}


@hooks.instead("autoscaling", "CancelInstanceRefresh")
def _cancel_refresh(call: Call) -> Json:
    group = group_named(call)
    if (refresh := _under_way(group)) is None:
        raise AwsError("ActiveInstanceRefreshNotFound", "No in progress or pending Instance Refresh found.")
    refresh |= {"Status": "Cancelled", "EndTime": as_date(call.account.now)}
    for each in group.instance_states:
        each.outdated = False
    return {"InstanceRefreshId": refresh["InstanceRefreshId"]}


@hooks.instead("autoscaling", "DescribeInstanceRefreshes")
def _describe_refreshes(call: Call) -> Json:
    ids, refreshes = call.params.get("InstanceRefreshIds"), vars(group_named(call)).get("refreshes", ())
    found = [dict(each) for each in refreshes if not ids or each["InstanceRefreshId"] in ids]
    return page(call.params, "InstanceRefreshes", found, call.params.get("MaxRecords", 50))


@hooks.instead("autoscaling", "DescribeScalingActivities")
def _describe_activities(call: Call) -> Json:
    params, ids = call.params, call.params.get("ActivityIds")
    groups = (
        [group_named(call)]
        if "AutoScalingGroupName" in params
        else backend_of(call).autoscaling_groups.values()
    )
    every = [dict(each) for group in groups for each in vars(group).get("activities", ())]
    found = [each for each in every if not ids or each["ActivityId"] in ids]
    found.sort(key=lambda each: each["StartTime"], reverse=True)
    return page(params, "Activities", found, params.get("MaxRecords", _KEPT))
