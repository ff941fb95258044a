"""The way of a request: from a name to a load balancer, to a target group, to the pool behind that."""

from collections.abc import Iterator
from typing import ClassVar

from cloudenv.aws.errors import AwsError
from cloudenv.aws.facts import OwnStack
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.application import Application
from cloudenv.graph.connections.ingress import Admitted
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ActsAs, ConnectionKind, Edit, RequiredEdge, ends
from cloudenv.graph.route import Caller, Route
from cloudenv.graph.web import deploying, firewall, front, replicas, targets
from cloudenv.graph.web.request import WebRequest
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import Pool
from cloudenv.resources.resource import Resource
from cloudenv.resources.web import Balancer, DnsName, TargetGroup

_BALANCERS_ZONE = "Z2P70J7EXAMPLE"  # as moto has it for every one


def request_in(event: Json) -> WebRequest:
    return WebRequest(**event)


class Requests(ConnectionKind):
    acts_as: ClassVar[ActsAs] = None
    action = "http:POST"
    note = (
        "A request is a POST from the internet, over HTTPS where it is sent to a name. No container runs: an "
        "application logs its port and its health check's path as it starts. A connection to or from a service or a "
        "scaling group must work for the copies that it keeps, and for any that it has to start."
    )

    def caller(self, source: Resource, target: Resource) -> Caller:
        return Caller(None, source)

    def sample(self, link: RequiredEdge) -> Json:
        return WebRequest(link.front.host, link.front.path, link.sample.text)._asdict()


def _turned_away(context: CheckContext, balancer: Balancer, request: WebRequest) -> AwsError | None:
    if error := front.cannot_connect(context, balancer, request):
        return error
    acl = firewall.acl_of(context.inventory, balancer)
    if acl and not (ruling := firewall.ruling_on(context.inventory, acl, request)).allows:
        by = f"rule {ruling.rule['Name']}" if ruling.rule else "default action"
        return AwsError("Forbidden", f"the {by} of {acl.id} blocks it", 403)
    return None


class NameToBalancer(Requests):
    source = "route53"
    target = "elb"

    def routes(self, context: CheckContext, source: DnsName) -> Iterator[Route]:
        for balancer in dict.fromkeys(end for _, end in front.answers(context.inventory, source) if end):
            yield self.route(source, balancer)

    def unwired(self, context: CheckContext, link: RequiredEdge, source: DnsName) -> str:
        return f"{source.name} leads to {', '.join(each['value'] for each in source.config['records'])}"

    def refusal(self, context: CheckContext, route: Route, event: Json) -> AwsError | None:
        answers = list(front.answers(context.inventory, route.source))
        strays = [record["value"] for record, end in answers if end is None or end.id != route.target.id]
        if 0 < len(strays) < len(answers):
            return AwsError("Misdirected", f"{route.source.name} sends some clients to {strays[0]}")
        return _turned_away(context, route.target, request_in(event)._replace(host=route.source.name))

    def wire(self, link: RequiredEdge, inventory: Inventory, name: str = "") -> list[ApiCall]:
        record, balancer = ends(link, inventory)
        host = balancer.config["dns_name"].replace(balancer.name.lower(), name or balancer.name.lower(), 1)
        return [alias_record(record.config["zone"], record.name, host)]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, stale_record={"name": decoy})


def alias_record(zone: str, name: str, host: str) -> ApiCall:
    alias = {"HostedZoneId": _BALANCERS_ZONE, "DNSName": host, "EvaluateTargetHealth": False}
    change = {"Action": "UPSERT", "ResourceRecordSet": {"Name": name, "Type": "A", "AliasTarget": alias}}
    return ApiCall(
        "route53", "ChangeResourceRecordSets", {"HostedZoneId": zone, "ChangeBatch": {"Changes": [change]}}
    )


def fixed_response(status: int) -> list[Json]:
    return [
        {
            "Type": "fixed-response",
            "FixedResponseConfig": {"StatusCode": str(status), "ContentType": "text/plain"},
        }
    ]


class BalancerToGroup(Requests):
    source = "elb"
    target = "target-group"

    def routes(self, context: CheckContext, source: Balancer) -> Iterator[Route]:
        rules = (rule for each in source.config["listeners"] for rule in each["ordered_rules"])
        for arn in dict.fromkeys(arn for rule in rules for arn in front.forwards_of(rule)):
            if group := self.found(context, arn):
                yield self.route(source, group)

    def filters_out(self, route: Route, event: Json) -> str | None:
        request = request_in(event)
        if (listener := front.listener_for(route.source, request)) is None:
            return f"{route.source.id} has no listener on port {request.port}"
        rule = front.rule_for(listener, request)
        if (others := front.forwards_of(rule).keys() - {route.target.arn}) or not front.forwards_of(rule):
            fate = f"forwards it to {min(others)}" if others else f"answers {rule['status'] or 503}"
            return f"for {request.path}, the listener on port {request.port} {fate}"
        return None

    def refusal(self, context: CheckContext, route: Route, event: Json) -> AwsError | None:
        """Where clients come by a DNS name, `NameToBalancer` says whether they get in, and this does not."""
        is_the_entry = any(
            each.source == route.source.id and not each.front.host
            for each in context.facts[Application].required
        )
        return _turned_away(context, route.source, request_in(event)) if is_the_entry else None

    def wire(
        self, link: RequiredEdge, inventory: Inventory, path: str = "", status: int = 0
    ) -> list[ApiCall]:
        balancer: Balancer
        balancer, group = ends(link, inventory)
        [listener], pattern = balancer.config["listeners"], f"{link.front.path.rstrip('/')}/*"
        actions = fixed_response(status) if status else [{"Type": "forward", "TargetGroupArn": group.arn}]
        if link.front.path == "/":
            return [
                ApiCall(
                    "elbv2", "ModifyListener", {"ListenerArn": listener["arn"], "DefaultActions": actions}
                )
            ]
        values = [path or link.front.path, f"{path}/*" if path else pattern]
        rule = {
            "Conditions": [{"Field": "path-pattern", "PathPatternConfig": {"Values": values}}],
            "Actions": actions,
        }
        for each in listener["ordered_rules"]:
            if group.arn in each["forwards"] or link.front.path in each["conditions"].get("path-pattern", ()):
                return [ApiCall("elbv2", "ModifyRule", {"RuleArn": each["arn"], **rule})]
        priority = 10 * len(listener["ordered_rules"])
        return [
            ApiCall("elbv2", "CreateRule", {"ListenerArn": listener["arn"], "Priority": priority, **rule})
        ]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        by_path = {"wrong_path": {"path": f"/v1{link.front.path}"}} if link.front.path != "/" else {}
        return self.rewirings(link, maintenance_page={"status": 503}, **by_path)


class GroupToPool(Admitted, Requests):
    source = "target-group"

    @property
    def holder(self) -> str:
        return self.target

    def routes(self, context: CheckContext, source: TargetGroup) -> Iterator[Route]:
        for pool in context.inventory.of_kind(self.target):
            if source.arn in pool.config["target_groups"]:
                yield self.route(source, pool)

    def discover(self, context: CheckContext, holder: Pool) -> Iterator[Route]:
        return (self.route(each, holder) for each in targets.groups_of(context.inventory, holder))

    def refusal(self, context: CheckContext, route: Route[TargetGroup, Pool], event: Json) -> AwsError | None:
        why = next(self._troubles(context, route.source, route.target), None)
        return AwsError("BadGateway", why) if why else None

    def _troubles(self, context: CheckContext, group: TargetGroup, pool: Pool) -> Iterator[str]:
        port, balancers = targets.port_of(pool, group), list(front.balancers_of(context.inventory, group.arn))
        for replica in targets.lasting(context, pool):
            for balancer in balancers:
                if trouble := targets.cannot_serve(
                    context, balancer, replica, port, group.config["protocol"]
                ):
                    yield f"{balancer.id} answers {trouble.status}: {trouble.cause}"
                program = replicas.program_of(context, replica)
                if program and program.seconds > (limit := balancer.config["idle_timeout"]):
                    yield f"{balancer.id} answers 504 after {limit} s, and a request takes {program.seconds:g} s"
            if trouble := targets.failed_check(context, group, replica, port):
                yield f"health checks fail with {trouble.reason}: {trouble.cause}"
        others = [
            each for each in targets.pools_in(context.inventory) if group.arn in each.config["target_groups"]
        ]
        yield from (
            f"{each.id} takes some of its requests"
            for each in others
            if each is not pool and each.config["desired"]
        )

    def parties(self, link: RequiredEdge, inventory: Inventory) -> tuple[Resource, Resource, int]:
        balancer, (group, pool) = inventory.get(link.front.balancer), ends(link, inventory)
        assert balancer
        return balancer, pool, group.config["port"]

    def wire(self, link: RequiredEdge, inventory: Inventory) -> list[ApiCall]:
        return [*self.admit(link, inventory), *self.attach(link, inventory)]

    def attach(self, link: RequiredEdge, inventory: Inventory, present: bool = True) -> list[ApiCall]:
        raise NotImplementedError

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.group_faults(link) | self.rewirings(link, self.attach, missing_wiring={"present": False})


class GroupToService(GroupToPool):
    target = "ecs"

    def attach(self, link: RequiredEdge, inventory: Inventory, present: bool = True) -> list[ApiCall]:
        group, service = ends(link, inventory)
        port = group.config["port"]
        own = {"targetGroupArn": group.arn, "containerName": deploying.CONTAINER, "containerPort": port}
        return [deploying.updated(service, loadBalancers=[own] * present)]


class GroupToScalingGroup(GroupToPool):
    target = "autoscaling"

    def attach(self, link: RequiredEdge, inventory: Inventory, present: bool = True) -> list[ApiCall]:
        named = {"AutoScalingGroupName": link.target_name, "TargetGroupARNs": [ends(link, inventory)[0].arn]}
        return [ApiCall("autoscaling", f"{'Attach' if present else 'Detach'}LoadBalancerTargetGroups", named)]


class GroupToFunction(Requests):
    source = "target-group"
    target = "lambda"
    action = "lambda:InvokeFunction"
    acts_as = "service"
    note = ""

    def caller(self, source: Resource, target: Resource) -> Caller:
        return Caller("elasticloadbalancing", source)

    def routes(self, context: CheckContext, source: TargetGroup) -> Iterator[Route]:
        for arn in source.config["registered"] if context.facts[OwnStack].is_built else ():
            if function := self.found(context, arn):
                yield self.route(source, function)

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Resource) -> str:
        return f"{link.target} is not registered with {link.source}"

    def request(self, route: Route, event: Json) -> ApiCall:
        payload = {"httpMethod": "POST", "path": event["path"], "body": event["body"]}
        return ApiCall("lambda", "Invoke", {"FunctionName": route.target.arn, "Payload": payload})
