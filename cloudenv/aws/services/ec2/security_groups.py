"""Security groups: who is in them, and that one in use cannot be deleted."""

from copy import copy
from typing import Any

from moto.ec2.models import EC2Backend
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.security_groups import SecurityGroup, SecurityGroupRule

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.ec2.lookups import backend_of
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_MAX_PORT = 65_535


def find_group(backend: Any, name_or_id: str, code: str = "InvalidGroup.NotFound") -> Any:
    group = backend.get_security_group_by_name_or_id(name_or_id)
    if group is None:
        raise AwsError(code, f"The security group '{name_or_id[:255]}' does not exist")
    return group


def set_groups(interface: Any, ids: list[str]) -> None:
    """moto keeps an instance's groups and its first interface's apart; on AWS they are the same."""
    interface._group_set = [find_group(interface.ec2_backend, id) for id in dict.fromkeys(ids)]
    for group in interface._group_set:
        if group.vpc_id != interface.vpc_id:
            cause = (
                f"Security group {group.id} and subnet {interface.subnet_id} belong to different networks."
            )
            raise AwsError("InvalidParameter", cause)
    if interface.instance and interface.device_index == 0:
        interface.instance.security_groups = list(interface._group_set)


@patches.override(NetworkInterface, "group_set")
def _own_groups(_: Any, self: Any) -> Any:
    """moto adds the instance's groups to those of each of its interfaces."""
    return self._group_set


@hooks.before("ec2", "CreateSecurityGroup")
def _require_vpc(call: Call) -> None:
    if (id := call.params.get("VpcId")) and not call.account.is_being_built:
        backend_of(call).get_vpc(id)


@hooks.before("ec2", "CreateNetworkInterface", "ModifyNetworkInterfaceAttribute")
def _require_groups(call: Call) -> None:
    for id in call.params.get("Groups", ()):
        find_group(backend_of(call), id)


@hooks.after("ec2", "ModifyNetworkInterfaceAttribute")
def _follow_interface(call: Call, _: Json) -> None:
    if ids := call.params.get("Groups"):
        set_groups(backend_of(call).enis[call.params["NetworkInterfaceId"]], ids)


@hooks.before(
    "ec2", *(f"{verb}SecurityGroup{way}" for verb in ("Authorize", "Revoke") for way in ("Ingress", "Egress"))
)
def _check_ports(call: Call) -> None:
    for rule in call.params.get("IpPermissions") or [call.params]:
        protocol, ports = rule.get("IpProtocol", "-1").lower(), (rule.get("FromPort"), rule.get("ToPort"))
        if protocol in ("tcp", "udp", "6", "17"):
            if None in ports or not 0 <= ports[0] <= ports[1] <= _MAX_PORT:
                cause = (
                    f"A TCP or UDP rule needs a FromPort and a ToPort, in that order, from 0 to {_MAX_PORT}."
                )
                raise invalid_value(cause)
        elif protocol != "-1":
            rule.update({"FromPort": -1, "ToPort": -1} | rule)


@patches.override(SecurityGroupRule, "__init__")
def _keep_description(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    """moto drops that of a rule for a prefix list."""
    original(self, *args, **kwargs)
    given = (*args, *kwargs.values()) if self.prefix_list_id else ()
    self.prefix_list = next((each for each in given if isinstance(each, dict) and "PrefixListId" in each), {})


def _peer_of(rule: Any) -> Json:
    """Where its description is."""
    peer: Json = rule.source_group or rule.prefix_list or rule.ip_range
    return peer


@patches.override(SecurityGroupRule, "description")
def _description(_: Any, self: Any) -> str | None:
    """moto shows only that of a rule for a range."""
    return _peer_of(self).get("Description")


@patches.override(SecurityGroupRule, "__eq__")
def _same_rule(original: Any, self: Any, other: Any) -> Any:
    """To moto, a rule for a group is another rule once its description differs."""
    if self.source_group and self.source_group.get("GroupId") == other.source_group.get("GroupId"):
        other = copy(other)
        other.source_group = self.source_group
    return original(self, other)


@patches.override(SecurityGroup, "_flattened_rules")
def _with_descriptions(original: Any, self: Any, rules: Any) -> Any:
    """moto lists a prefix list by its id alone."""
    views = original(self, rules)
    for view in (each for each in views if each.prefix_list_ids):
        ports = view.ip_protocol, view.from_port, view.to_port
        view.prefix_list_ids = [
            each.prefix_list | {"PrefixListId": each.prefix_list_id}
            for each in rules
            if each.prefix_list_id and (each.ip_protocol, each.from_port, each.to_port) == ports
        ]
    return views


@patches.override(EC2Backend, "_sg_update_description")
def _describe_anew(_: Any, self: Any, asked: Any, rule: Any) -> None:
    """moto can neither remove a description nor change a prefix list's."""
    _set_description(rule, asked.description)


def _set_description(rule: Any, text: str | None) -> None:
    peer = _peer_of(rule)
    peer.pop("Description", None)
    peer.update({"Description": text} if text else {})


@hooks.instead("ec2", "ModifySecurityGroupRules")
def _modify_rules(call: Call) -> Json:
    """moto ignores a rule's new group, prefix list or IPv6 range, and demands ports for all traffic."""
    backend = backend_of(call)
    group = find_group(backend, call.params["GroupId"])
    updates = call.params["SecurityGroupRules"]
    for update in updates:
        if (new := update["SecurityGroupRule"]).get("IpProtocol") == "-1":
            new.update(FromPort=-1, ToPort=-1)
    result = ask_moto(call)
    for update in updates:
        rule, new = group.get_rule(update["SecurityGroupRuleId"]), update["SecurityGroupRule"]
        if ("ReferencedGroupId" in new, "PrefixListId" in new) != (
            bool(rule.source_group),
            bool(rule.prefix_list_id),
        ):
            raise invalid_value(f"The kind of peer of {rule.id} cannot be changed.")
        rule.prefix_list_id = new.get("PrefixListId")
        if "ReferencedGroupId" in new:
            rule.source_group = rule.source_group | {
                "GroupId": find_group(backend, new["ReferencedGroupId"]).id
            }
        if "CidrIpv6" in new:
            rule.ip_range.pop("CidrIp", None)
            rule.ip_range["CidrIpv6"] = new["CidrIpv6"]
        rule.ip_range.pop("Description", None)  # where moto puts it, whatever the peer
        _set_description(rule, new.get("Description"))
        if rule.ip_protocol == "-1":
            rule.from_port = rule.to_port = None
    return result


@hooks.before("ec2", "DeleteSecurityGroup")
def _refuse_in_use(call: Call) -> None:
    backend = backend_of(call)
    group = find_group(backend, call.params.get("GroupId") or call.params.get("GroupName", ""))
    call.params["GroupId"] = group.id
    if group.name == "default":
        raise AwsError("CannotDelete", f'the specified group: "{group.id}" name: "default" cannot be deleted')
    others = (each for each in backend.groups[group.vpc_id].values() if each is not group)
    rules = (rule for each in others for rule in (*each.ingress_rules, *each.egress_rules))
    if (
        any(group in interface._group_set for interface in backend.enis.values())
        or any(rule.source_group.get("GroupId") == group.id for rule in rules)
        or any(group.id in each.config.get("security_groups", ()) for each in call.account.inventory)
    ):
        raise AwsError("DependencyViolation", f"resource {group.id} has a dependent object")
