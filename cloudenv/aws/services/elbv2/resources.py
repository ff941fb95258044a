"""What a region of Elastic Load Balancing holds."""

from collections.abc import Iterator
from typing import Any

from moto.elbv2.models import ELBv2Backend

from cloudenv.aws.account import Account
from cloudenv.aws.billing import billed
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.aws.services.elbv2 import groups_named_by
from cloudenv.aws.settings import compact
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.resources.web import (
    Balancer,
    BalancerConfig,
    Listener,
    ListenerRule,
    TargetGroup,
    TargetGroupConfig,
)

hooks = Hooks()

_IDLE_TIMEOUT, _PROTECTED = "idle_timeout.timeout_seconds", "deletion_protection.enabled"


@hooks.reads(ELBv2Backend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    yield from (_balancer(account, backend, each) for each in backend.load_balancers.values())
    yield from (_target_group(backend, each) for each in backend.target_groups.values())


def _balancer(account: Account, backend: Any, balancer: Any) -> Balancer:
    attributes = balancer.attrs
    others = without(attributes, _IDLE_TIMEOUT, _PROTECTED)
    config: BalancerConfig = {
        "type": balancer.type,
        "public": balancer.scheme != "internal",
        "dns_name": balancer.dns_name.lower(),
        "subnets": [each.id for each in balancer.subnets],
        "security_groups": balancer.security_groups,
        "listeners": list(map(_listener, balancer.listeners.values())),
        "idle_timeout": int(attributes.get(_IDLE_TIMEOUT, 60)),
        "deletion_protection": attributes.get(_PROTECTED) == "true",
        "tags": backend.tagging_service.get_tag_dict_for_resource(balancer.arn),
        "settings": compact(
            logging={key: each for key, each in others.items() if "_logs." in key},
            attributes={key: each for key, each in others.items() if "_logs." not in key},
        ),
    }
    region = backend.region_name
    return billed(
        account, "elb", balancer.name, balancer.arn, config, lambda prices: prices.load_balancer(region)
    )


def _listener(listener: Any) -> Listener:
    rules = sorted(
        listener.rules.values(), key=lambda each: (each.is_default, each.is_default or int(each.priority))
    )
    return {
        "arn": listener.arn,
        "port": int(listener.port or 0),
        "protocol": listener.protocol,
        "tls_policy": listener.ssl_policy if listener.certificates else None,
        "certificates": listener.certificates,
        "ordered_rules": list(map(_rule, rules)),
    }


def _rule(rule: Any) -> ListenerRule:
    return {
        "arn": rule.arn,
        "conditions": dict(map(_condition, rule.conditions)),
        "forwards": dict(groups_named_by(rule.actions)),
        "status": next(filter(None, map(_status, rule.actions)), None),
    }


def _condition(given: Json) -> tuple[str, list[str]]:
    details = next((each for each in given.values() if isinstance(each, dict)), given)
    header = details.get("HttpHeaderName", "").lower()
    return given.get("Field", "") + f":{header}" * bool(header), list(map(str, details.get("Values", ())))


def _status(action: Any) -> int | None:
    """An application's client follows no redirect, and cannot sign in."""
    if action.type == "fixed-response":
        return int(action.data["FixedResponseConfig"]["StatusCode"])
    return None if action.type == "forward" else 301 if action.type == "redirect" else 401


def _target_group(backend: Any, group: Any) -> TargetGroup:
    port = str(group.health_check_port)
    config: TargetGroupConfig = {
        "protocol": group.protocol,
        "port": group.port and int(group.port),
        "target_type": group.target_type,
        "health_protocol": group.health_check_protocol,
        "health_port": int(port) if port.isdecimal() else None,
        "health_path": group.health_check_path or "/",
        "health_codes": getattr(group, "matcher", {}).get("HttpCode") or "200",
        "health_interval": int(group.health_check_interval_seconds),
        "healthy_after": int(group.healthy_threshold_count),
        "unhealthy_after": int(group.unhealthy_threshold_count),
        "registered": {id: int(each["Port"] or 0) for id, each in group.targets.items()},
        "tags": backend.tagging_service.get_tag_dict_for_resource(group.arn),
        "settings": compact(attributes={key: str(each) for key, each in group.attributes.items()}),
    }
    region = backend.region_name
    id = node_id("target-group", group.name, region)
    return Resource(id, "elasticloadbalancing", group.name, group.arn, region, config)
