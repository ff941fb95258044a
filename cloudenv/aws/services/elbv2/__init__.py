"""Load balancers and target groups: what moto accepts that AWS refuses, and what it forgets."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from zlib import crc32

from moto.ec2.models import EC2Backend
from moto.elbv2.models import ELBv2Backend, FakeRule

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_pattern, require_range
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, validation_error
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.ec2.lookups import subnets_of
from cloudenv.aws.services.ec2.security_groups import find_group
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_NAME = r"(?!internal-)[A-Za-z0-9]([A-Za-z0-9-]{0,30}[A-Za-z0-9])?"
# The ranges of the attributes that decide what becomes of a request.
_RANGES = {"idle_timeout.timeout_seconds": (1, 4000), "deregistration_delay.timeout_seconds": (0, 3600)}


def backend_of(call: Call) -> Any:
    return call.backend(ELBv2Backend)


def groups_named_by(actions: Any) -> Iterator[tuple[str, int]]:
    """Each with its weight."""
    for data in (each.data for each in actions if each.type == "forward"):
        listed = data.get("ForwardConfig", {}).get("TargetGroups") or [data]
        yield from (
            (each["TargetGroupArn"], int(each.get("Weight", 1)))
            for each in listed
            if "TargetGroupArn" in each
        )


@patches.override(FakeRule, "__init__")
def _repeatable_arn(original: Any, self: Any, listener_arn: str, **given: Any) -> None:
    """moto ends a default rule's ARN with the object's address in memory."""
    original(self, listener_arn, **given)
    self.arn = f"{self.arn.rpartition('/')[0]}/{crc32(listener_arn.encode()):016x}"


@hooks.before("elbv2", "CreateLoadBalancer")
def _check_balancer(call: Call) -> None:
    params, ec2 = call.params, call.backend(EC2Backend)
    require_pattern("Name", params["Name"], _NAME, "ValidationError")
    if call.resource("elb", params["Name"]):
        raise AwsError("DuplicateLoadBalancerName", "A load balancer with the same name already exists.")
    params.setdefault("Scheme", "internet-facing")
    ids = [*params.get("Subnets", ()), *(each.get("SubnetId") for each in params.get("SubnetMappings", ()))]
    known = subnets_of(ec2)
    if not ids or not all(each in known for each in ids):
        raise AwsError("SubnetNotFound", "The specified subnet does not exist.")
    for id in params.get("SecurityGroups", ()):
        find_group(ec2, id, "InvalidSecurityGroup")
    if params.get("Type", "application") == "application":
        if len({known[each].availability_zone for each in ids}) < 2:
            raise validation_error(
                "At least two subnets in two different Availability Zones must be specified"
            )
        if not params.get("SecurityGroups"):
            params["SecurityGroups"] = [ec2.get_default_security_group(known[ids[0]].vpc_id).id]
    ec2.in_use = True


@hooks.before("elbv2", "DeleteLoadBalancer")
def _refuse_if_protected(call: Call) -> None:
    balancer = call.account.inventory.at(call.params["LoadBalancerArn"])
    if balancer and balancer.config.get("deletion_protection"):
        raise AwsError(
            "OperationNotPermitted", f"{balancer.arn} cannot be deleted: deletion protection is enabled"
        )


@hooks.before("elbv2", "DeleteLoadBalancer")
def _refuse_if_serving_endpoints(call: Call) -> None:
    arn = call.params["LoadBalancerArn"]
    for service in call.backend(EC2Backend).configurations.values():
        if arn in (*service.network_load_balancer_arns, *service.gateway_load_balancer_arns):
            raise AwsError(
                "ResourceInUse", f"{arn} cannot be deleted: the endpoint service {service.id} uses it"
            )


@hooks.before("elbv2", "CreateListener", "ModifyListener", "AddListenerCertificates")
def _check_listener(call: Call) -> None:
    params, inventory = call.params, call.account.inventory
    for arn in (each.get("CertificateArn", "") for each in params.get("Certificates", ())):
        if not (":iam:" in arn or (":acm:" in arn and inventory.at(arn))):
            raise AwsError("CertificateNotFound", f"Certificate '{arn[:200]}' not found")
    is_new = call.operation.name == "CreateListener"
    if is_new and params.get("Protocol") in ("HTTPS", "TLS") and not params.get("Certificates"):
        raise validation_error(f"A certificate must be specified for {params['Protocol']} listeners")
    for balancer in backend_of(call).load_balancers.values():
        if balancer.arn == params.get("LoadBalancerArn") or params.get("ListenerArn") in balancer.listeners:
            others = (each for arn, each in balancer.listeners.items() if arn != params.get("ListenerArn"))
            if any(int(each.port or 0) == params.get("Port") for each in others):
                raise AwsError(
                    "DuplicateListener", "A listener already exists on this port for this load balancer"
                )


@hooks.before("elbv2", "CreateListener", "ModifyListener", "CreateRule", "ModifyRule")
def _require_target_groups(call: Call) -> None:
    for action in call.params.get("DefaultActions") or call.params.get("Actions", ()):
        for each in (action, *action.get("ForwardConfig", {}).get("TargetGroups", ())):
            if (arn := each.get("TargetGroupArn")) and arn not in backend_of(call).target_groups:
                raise AwsError("TargetGroupNotFound", f"Target groups '{arn[:200]}' not found")


@hooks.before("elbv2", "ModifyLoadBalancerAttributes", "ModifyTargetGroupAttributes")
def _check_attributes(call: Call) -> None:
    for each in call.params["Attributes"]:
        if (key := each.get("Key")) in _RANGES:
            require_range(key, each.get("Value", ""), *_RANGES[key], "ValidationError")


@hooks.before("elbv2", "CreateTargetGroup", "ModifyTargetGroup")
def _check_health_check(call: Call) -> None:
    params = call.params
    if params.get("HealthCheckPort") != "traffic-port":
        require_range("HealthCheckPort", params.get("HealthCheckPort"), 1, 65_535, "ValidationError")
    codes = params.get("Matcher", {}).get("HttpCode")
    require_pattern("HttpCode", codes, r"[2-5]\d\d(-[2-5]\d\d)?(,[2-5]\d\d(-[2-5]\d\d)?)*", "ValidationError")
    require_pattern("HealthCheckPath", params.get("HealthCheckPath"), r"/\S*", "ValidationError")


class _ZonedSubnet(NamedTuple):
    id: str
    availability_zone: str


@hooks.after("elbv2", *catalog.changing_operations("elbv2"))
def _tidy(call: Call, _: Json) -> None:
    """moto holds on to EC2's own subnets, and notes only some of a target group's load balancers."""
    backend = backend_of(call)
    for group in backend.target_groups.values():
        group.load_balancer_arns = []
    for balancer in backend.load_balancers.values():
        balancer.subnets = [_ZonedSubnet(each.id, each.availability_zone) for each in balancer.subnets]
        rules = (rule for each in balancer.listeners.values() for rule in each.rules.values())
        for arn in dict(pair for rule in rules for pair in groups_named_by(rule.actions)):
            backend.target_groups[arn].load_balancer_arns.append(balancer.arn)


@hooks.before("elbv2", "CreateRule")
def _require_condition_and_action(call: Call) -> None:
    if not (any(call.params["Conditions"]) and any(call.params["Actions"])):
        raise validation_error("A rule needs at least one condition and one action.")


@hooks.instead("elbv2", "DescribeTargetGroups")
def _describe_groups(call: Call) -> Json:
    """moto takes a load balancer that has none for an error."""
    backend, arn = backend_of(call), call.params.get("LoadBalancerArn")
    has_none = all(arn not in each.load_balancer_arns for each in backend.target_groups.values())
    return {"TargetGroups": []} if arn in backend.load_balancers and has_none else ask_moto(call)
