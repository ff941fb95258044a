"""Reads scaling groups, with what their launch templates say."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from moto.autoscaling.models import AutoScalingBackend

from cloudenv.aws.account import Account
from cloudenv.aws.fields import without_empty
from cloudenv.aws.hardware import hardware, is_known_type
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import regional
from cloudenv.aws.services.autoscaling.mixes import Mix, is_outdated
from cloudenv.aws.services.ec2.private_addresses import full_subnets
from cloudenv.aws.settings import compact
from cloudenv.models import Json
from cloudenv.resources.pools import Launch, PoolConfig, ReplicaConfig, ScalingGroup

hooks = Hooks()

_EXPORT = re.compile(r"""^export (\w+)=["']?(.*?)["']?\s*$""", re.MULTILINE)


@hooks.reads(AutoScalingBackend)
def _read(account: Account, backend: Any) -> Iterator[ScalingGroup]:
    region = backend.region_name
    for name, group in backend.autoscaling_groups.items():
        launch = _launch_of(group)
        actions = [
            vars(each) for each in backend.scheduled_actions.values() if each.auto_scaling_group_name == name
        ]
        config: PoolConfig = {
            **launch,  # type: ignore[typeddict-item]
            "desired": group.desired_capacity,
            "target_groups": dict.fromkeys(group.target_group_arns),
            "grace": group.health_check_grace_period if "ELB" in group.health_check_type else None,
            "least_percent": 100,
            "most_percent": 200,
            "suspended": group._suspended_processes,
            "running": [_member(launch, each) for each in group.active_instances()],
            "full_subnets": full_subnets(account, region, launch["subnets"]),
            "tags": {each["Key"]: each.get("Value", "") for each in group.tags},
            "settings": compact(
                least=group.min_size,
                most=group.max_size,
                scheduled=actions,
                will_be_empty=any(0 in (each["desired_capacity"], each["max_size"]) for each in actions),
                policies=[
                    each.name
                    for each in backend.policies.values()
                    if each.auto_scaling_group_name == group.name
                ],
            ),
        }
        if mix := mix_of(account, group):
            config = _with_mix(config, mix)
        yield regional("autoscaling", name, group.arn, region, config)


def mix_of(account: Account, group: Any) -> Mix | None:
    return Mix(group, template_of(group)[1], account.prices) if group.mixed_instances_policy else None


def _with_mix(config: PoolConfig, mix: Mix) -> PoolConfig:
    """The controller counts instances, not weights. The size is the least that the group would launch."""
    (staying, missing), planned = mix.compared(), mix.planned()
    size = min([each.size for each in planned] or mix.sizes, key=megabytes_of)
    return {
        **config,
        "size": size,
        "memory": megabytes_of(size),
        "desired": len(staying) + len(missing),
        "running": [each | {"outdated": each["id"] not in staying} for each in config["running"]],
        "settings": config["settings"] | {"sizes": mix.sizes, "planned": list(map(list, planned))},
    }


def megabytes_of(size: str) -> int:
    return int(hardware(size).memory_gib * 1024) if is_known_type(size) else 0


def _member(launch: Launch, state: Any) -> ReplicaConfig:
    """One that was attached is taken to run no program."""
    attached: ReplicaConfig = {
        **launch,
        "id": state.instance_id,
        "address": None,
        "code_sha256": "",
        "secret_versions": {},
        "started": 0.0,
        "outdated": False,
    }
    replica: ReplicaConfig = vars(state).get("replica", attached)
    return replica | {"outdated": is_outdated(state)}


def template_of(group: Any) -> tuple[str, Json]:
    """Its name, and its settings as RunInstances takes them. One that is gone has none."""
    if group.ec2_launch_template is None:
        given = group.launch_config
        settings = {
            "ImageId": given.image_id,
            "InstanceType": given.instance_type,
            "SecurityGroupIds": given.security_groups,
            "UserData": given.user_data,
            "IamInstanceProfile": given.iam_instance_profile
            and {"Name": given.iam_instance_profile.rpartition("/")[2]},
        }
        return given.name, without_empty(settings)
    template = group.ec2_backend.launch_templates.get(group.ec2_launch_template.id)
    wanted = str(group.launch_template_version).lower()
    numbers = template and {
        "$latest": template.latest_version_number,
        "$default": template.default_version_number,
    }
    for version in template.versions if template else ():
        if str(version.number) == str(numbers.get(wanted, wanted)):
            return f"{template.id}:{version.number}", version.data
    return "", {}


def _launch_of(group: Any) -> Launch:
    name, data = template_of(group)
    interface: Json = next(iter(data.get("NetworkInterfaces", ())), {})
    profile, size = data.get("IamInstanceProfile", {}), data.get("InstanceType", "")
    subnets = (group.vpc_zone_identifier or "").replace(",", " ").split()
    defaults = group.ec2_backend.get_default_subnets()
    return {
        "launched_from": name,
        "image": data.get("ImageId", ""),
        "sidecars": [],
        "ports": [],
        "size": size,
        "memory": megabytes_of(size),
        "environment": dict(_EXPORT.findall(user_data_in(data))),
        "secrets": {},
        "role": None,
        "execution_role": None,
        "profile": (profile.get("Name") or profile.get("Arn", "")).rpartition("/")[2] or None,
        "log_group": f"/app/{group.name}",
        "subnets": subnets or [defaults[each].id for each in group.availability_zones if each in defaults],
        "security_groups": data.get("SecurityGroupIds") or interface.get("Groups", []),
        "public": bool(interface.get("AssociatePublicIpAddress")),
    }


def user_data_in(data: Json) -> str:
    with suppress(ValueError):
        return b64decode(str(data.get("UserData", ""))).decode(errors="replace")
    return ""
