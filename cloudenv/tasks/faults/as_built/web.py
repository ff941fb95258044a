"""Faults in a stack's load balancers, security groups and databases."""

from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.connections.ingress import Admitted
from cloudenv.graph.connections.web_front import fixed_response, request_in
from cloudenv.graph.kind import Edit
from cloudenv.graph.route import Route
from cloudenv.graph.web import front, targets
from cloudenv.models import Json
from cloudenv.network.addresses import carries, is_ipv4, ports_of
from cloudenv.network.layout import TrafficRule
from cloudenv.resources.resource import Resource
from cloudenv.tasks.faults.fault import FaultSite, calling, setting, switching


def of_a_balancer(site: FaultSite, route: Route) -> dict[str, Edit]:
    request = request_in(site.link.kind.sample(site.link))
    if (listener := front.listener_for(route.source, request)) is None:
        return {}
    faults = _of_a_port(site, route.source, request.port)
    rule = front.rule_for(listener, request)
    if len(rule["forwards"]) > 1:
        return faults
    is_default = rule is listener["ordered_rules"][-1]
    wrong, right = (
        ApiCall("elbv2", "ModifyListener", {"ListenerArn": listener["arn"], "DefaultActions": each})
        if is_default
        else ApiCall("elbv2", "ModifyRule", {"RuleArn": rule["arn"], "Actions": each})
        for each in (fixed_response(503), [{"Type": "forward", "TargetGroupArn": route.target.arn}])
    )
    return faults | {"maintenance_page": calling([wrong], [right])}


def of_a_target_group(site: FaultSite, route: Route) -> dict[str, Edit]:
    group, named = route.source, {"TargetGroupArn": route.source.arn}
    if route.target.kind == "lambda":
        own = named | {"Targets": [{"Id": each} for each in group.config["registered"]]}
        return {"missing_wiring": switching("elbv2", "DeregisterTargets", "RegisterTargets", own)}

    def checking(field: str, wrong: str, right: str) -> Edit:
        return setting("elbv2", "ModifyTargetGroup", named | {field: wrong}, named | {field: right})

    port, path = targets.port_of(route.target, group), group.config["health_path"]
    usual = str(group.config["health_port"] or "traffic-port")
    faults = {"wrong_health_port": checking("HealthCheckPort", str(port + 1), usual)}
    if route.target.config["log_group"]:  # only its log tells which path is right
        faults["wrong_health_path"] = checking(
            "HealthCheckPath", "/healthz" if path == "/health" else "/health", path
        )
    return faults | _of_a_port(site, route.target, port)


def of_a_server(site: FaultSite, route: Route) -> dict[str, Edit]:
    assert isinstance(site.link.kind, Admitted)
    of_its_port = _of_a_port(site, route.target, route.target.config["port"])
    return of_its_port | site.link.kind.power_faults(site.link)


def _of_a_port(site: FaultSite, server: Resource, port: int) -> dict[str, Edit]:
    """Changes every rule that opens the port. A rule for a range is spared: the objective names only the port."""
    assert site.healthy
    groups = filter(
        None, (site.healthy.get(f"security-group:{id}") for id in server.config["security_groups"])
    )
    opening = [
        (group.name, rule)
        for group in groups
        for rule in group.config["ingress"]
        if carries(rule, "tcp") and port in ports_of(rule)
    ]
    if not opening or any(len(ports_of(rule)) > 1 for _, rule in opening):
        return {}

    def each_rule(verb: str, port: int) -> list[ApiCall]:
        changes = ({"GroupId": id, "IpPermissions": [_permission(rule, port)]} for id, rule in opening)
        return [ApiCall("ec2", f"{verb}SecurityGroupIngress", each) for each in changes]

    close, reopen = each_rule("Revoke", port), each_rule("Authorize", port)
    faults = {"closed_port": calling(close, reopen)}
    if all(rule["group"] for _, rule in opening):  # so that the slip opens nothing to outsiders
        faults["wrong_port"] = calling([*close, *each_rule("Authorize", port + 1)], reopen)
    return faults


def _permission(rule: TrafficRule, port: int) -> Json:
    if rule["group"]:
        peer = {"UserIdGroupPairs": [{"GroupId": rule["group"]}]}
    elif not rule["cidr"]:
        peer = {"PrefixListIds": [{"PrefixListId": str(rule["prefix_list"])}]}
    elif is_ipv4(rule["cidr"]):
        peer = {"IpRanges": [{"CidrIp": rule["cidr"]}]}
    else:
        peer = {"Ipv6Ranges": [{"CidrIpv6": rule["cidr"]}]}
    return {"IpProtocol": rule["protocol"], "FromPort": port, "ToPort": port, **peer}
