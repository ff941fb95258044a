"""Faults in a load balancer's certificate, firewall and health checks, and in a database's password."""

import json
from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any

from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.connections.ingress import group_of
from cloudenv.graph.kind import Edit, ends
from cloudenv.graph.web import deploying
from cloudenv.graph.web.request import WebRequest
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.tasks.faults.fault import Fault, FaultSite
from cloudenv.tasks.setup.networks import ANYWHERE, tcp_from
from cloudenv.tasks.setup.web import ABUSERS, spare_certificates

_CLIENTS = "203.0.0.0/16"
_NEXT_PASSWORD = "nor-is-this-one"
_NEXT_VERSION = "5f1d0c1e-7b0a-4c55-9d3e-2a6b8e4f7c90"


def possible(site: FaultSite) -> dict[str, Fault]:
    link = site.link
    if link.kind.source == "target-group":
        edits = _of_a_target_group(site)
    elif link.kind.source == "route53" or (link.kind.source == "elb" and not link.front.host):
        edits = _of_a_balancer(site)
    else:
        return {name: Fault((link.target, "password"), edit) for name, edit in _of_a_password(site).items()}
    return {
        name: Fault((link.source, "certificate" if "certificate" in name else name), edit)
        for name, edit in edits.items()
    }


def _between(make: Callable[[Any, Inventory], ApiCall], wrong: object, right: object) -> Edit:
    return Edit(lambda inventory: [make(wrong, inventory)], lambda inventory: [make(right, inventory)])


def _balancer(site: FaultSite, inventory: Inventory) -> Resource:
    found = inventory.get(site.link.front.balancer)
    assert found
    return found


def _of_a_target_group(site: FaultSite) -> dict[str, Edit]:
    pool = site.task.nodes[site.link.target]

    def checking(field: str, value: object, inventory: Inventory) -> ApiCall:
        return ApiCall(
            "elbv2", "ModifyTargetGroup", {"TargetGroupArn": ends(site.link, inventory)[0].arn, field: value}
        )

    def waiting(seconds: int, inventory: Inventory) -> ApiCall:
        attribute = {"Key": "idle_timeout.timeout_seconds", "Value": str(seconds)}
        change = {"LoadBalancerArn": _balancer(site, inventory).arn, "Attributes": [attribute]}
        return ApiCall("elbv2", "ModifyLoadBalancerAttributes", change)

    path = site.value or ("/health" if pool.health_path != "/health" else "/healthz")
    edits = {
        "wrong_health_path": _between(partial(checking, "HealthCheckPath"), str(path), pool.health_path),
        "wrong_health_port": _between(
            partial(checking, "HealthCheckPort"), str(pool.port + 1), "traffic-port"
        ),
        "wrong_health_codes": _between(
            partial(checking, "Matcher"), {"HttpCode": "204"}, {"HttpCode": "200"}
        ),
        "wrong_health_protocol": _between(partial(checking, "HealthCheckProtocol"), "HTTPS", "HTTP"),
    }
    if pool.seconds > 1:
        edits["short_idle_timeout"] = _between(waiting, ceil(pool.seconds) - 1, 60)
    return edits


def _of_a_balancer(site: FaultSite) -> dict[str, Edit]:
    host = site.link.front.host
    request = WebRequest(host, "/")

    def opening(verb: str, inventory: Inventory) -> ApiCall:
        rule = tcp_from(ANYWHERE, request.port)
        change = {"GroupId": group_of(_balancer(site, inventory)), "IpPermissions": [rule]}
        return ApiCall("ec2", f"{verb}SecurityGroupIngress", change)

    def presenting(wanted: tuple[str, bool], inventory: Inventory) -> ApiCall:
        name, is_imported = wanted
        listener = _balancer(site, inventory).config["listeners"][0]
        covering = (each for each in inventory.of_kind("acm") if name in each.config["names"])
        chosen = next(each for each in covering if bool(each.config["expires"]) == is_imported)
        change = {"ListenerArn": listener["arn"], "Certificates": [{"CertificateArn": chosen.arn}]}
        return ApiCall("elbv2", "ModifyListener", change)

    def blocking(cidrs: list[str], inventory: Inventory) -> ApiCall:
        held = inventory.get(f"ip-set:{_balancer(site, inventory).name}-blocked")
        assert held
        named = {"Name": held.name, "Scope": "REGIONAL", "Id": held.arn.rpartition("/")[2]}
        return ApiCall(
            "wafv2", "UpdateIPSet", named | {"Addresses": cidrs, "LockToken": held.config["lock_token"]}
        )

    edits = {"closed_port": _between(opening, "Revoke", "Authorize")}
    for kind, name in spare_certificates(host).items() if host else ():
        edits[kind] = _between(presenting, (name, True), (host, False))
    if "waf" in site.task.nodes[site.link.front.balancer].guardrails:
        edits["blocked_clients"] = _between(blocking, [ABUSERS, _CLIENTS], [ABUSERS])
    return edits


def _of_a_password(site: FaultSite) -> dict[str, Edit]:
    link = site.link
    if not link.login:
        return {}
    secret = {"SecretId": link.login.partition(":")[2]}
    value = {
        "SecretString": json.dumps({"username": "app", "password": _NEXT_PASSWORD}),
        "ClientRequestToken": _NEXT_VERSION,
    }
    database = {
        "DBInstanceIdentifier": link.target_name,
        "MasterUserPassword": _NEXT_PASSWORD,
        "ApplyImmediately": True,
    }

    def rotated(stage: str, _: Inventory) -> list[ApiCall]:
        put = ApiCall("secretsmanager", "PutSecretValue", secret | value | {"VersionStages": [stage]})
        return [put, ApiCall("rds", "ModifyDBInstance", database)]

    def redeployed(inventory: Inventory) -> list[ApiCall]:
        """Only an ECS task keeps the value that it started with."""
        users = (
            inventory.get(each.source)
            for each in site.links
            if each.login == link.login and each.kind.source == "ecs"
        )
        return [call for each in users if each for call in deploying.refreshed(each)]

    def finished(inventory: Inventory) -> list[ApiCall]:
        held = inventory.get(link.login or "")
        assert held
        move = {
            "VersionStage": "AWSCURRENT",
            "MoveToVersionId": _NEXT_VERSION,
            "RemoveFromVersionId": held.config["version"],
        }
        return [ApiCall("secretsmanager", "UpdateSecretVersionStage", secret | move), *redeployed(inventory)]

    edits = {"unfinished_rotation": Edit(partial(rotated, "AWSPENDING"), finished)}
    if link.kind.source == "ecs":
        edits["rotated_password"] = Edit(partial(rotated, "AWSCURRENT"), redeployed)
    return edits
