"""Sends a request in from the internet. It takes none of the account's time."""

import json
from collections.abc import Mapping
from functools import partial
from typing import TypeVar
from zlib import crc32

from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.services import cloudwatch, wafv2
from cloudenv.aws.services.elbv2.health import NAMESPACE, dimension_of, health_of
from cloudenv.graph.application import Program
from cloudenv.graph.connections import ALL_KINDS
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.connections.to_server import TIMED_OUT
from cloudenv.graph.connections.web_front import GroupToFunction
from cloudenv.graph.context import context_of
from cloudenv.graph.route import Caller, Route
from cloudenv.graph.web import firewall, front, replicas, targets
from cloudenv.graph.web.request import WebRequest
from cloudenv.models import Json
from cloudenv.resources.pools import Replica
from cloudenv.resources.resource import Resource
from cloudenv.resources.web import Balancer, TargetGroup
from cloudenv.simulation.failures import log_failure
from cloudenv.simulation.traffic.ledger import note_arrivals
from cloudenv.simulation.traffic.sightings import sightings_in
from cloudenv.simulation.web import health_checks

_T = TypeVar("_T")
_TO_FUNCTION = GroupToFunction()
_HANGS = (TIMED_OUT, "ConnectTimeoutError")  # for longer than a load balancer waits


def send(account: Account, entry: Resource, request: WebRequest) -> AwsError | None:
    """For use inside a transaction. Gives what the client sees, unless that is a 200."""
    return _Exchange(account, request).at(entry)


class _Exchange:
    def __init__(self, account: Account, request: WebRequest) -> None:
        self._account, self._request = account, request

    def _drawn(self, purpose: str, weights: Mapping[_T, int]) -> _T:
        place = crc32(f"{purpose} {self._request}".encode(errors="replace")) % sum(weights.values())
        return next(each for each, weight in weights.items() if (place := place - weight) < 0)

    def _crossed(self, source: Resource, target: Resource) -> None:
        event = self._request._asdict()
        kind = ALL_KINDS[source.kind, target.kind, None]
        kind.crossed(self._account, Route(source, target, Caller(None, source)), event, event)

    def at(self, entry: Resource) -> AwsError | None:
        account, request = self._account, self._request
        balancer: Balancer | None = entry
        if entry.kind == "route53":
            answers = list(front.answers(account.inventory, entry))
            weights = {number: record["weight"] or 1 for number, (record, _) in enumerate(answers)}
            balancer = answers[self._drawn("name", weights)][1] if answers else None
        if balancer is None:
            return AwsError(
                "ConnectionError", f"Failed to resolve '{request.host}', or nothing answers at its address"
            )
        self._record = partial(cloudwatch.record, account, balancer.region, NAMESPACE)
        self._dimensions = [{"LoadBalancer": dimension_of(balancer.arn)}]
        if error := front.cannot_connect(context_of(account), balancer, request):
            if error.code != "SSLError":
                return AwsError(
                    error.code, f"Could not connect to {request.host or balancer.config['dns_name']}"
                )
            self._count("ClientTLSNegotiationErrorCount")
            return error
        if entry is not balancer:
            self._crossed(entry, balancer)
        status = self._through(balancer)
        return None if status == 200 else AwsError("HTTPError", f"{status} for POST {request.path}", status)

    def _count(self, metric: str, value: float = 1, unit: str = "Count", *, by_group: bool = False) -> None:
        for each in self._dimensions[: None if by_group else 1]:
            self._record(each, metric, value, unit)

    def _own_answer(self, status: int) -> int:
        if status >= 300:
            self._count(f"HTTPCode_ELB_{status // 100}XX_Count")
        if status in (500, 502, 503, 504):
            self._count(f"HTTPCode_ELB_{status}_Count")
        return status

    def _through(self, balancer: Balancer) -> int:
        inventory, listener = self._account.inventory, front.listener_for(balancer, self._request)
        assert listener
        if not self._passes_the_firewall(balancer):
            return self._own_answer(403)
        rule = front.rule_for(listener, self._request)
        if not (forwards := front.forwards_of(rule)):
            self._count("HTTP_Fixed_Response_Count", int(bool(rule["status"])))
            return self._own_answer(rule["status"] or 503)
        group = inventory.at(self._drawn("group", forwards))
        assert group
        self._crossed(balancer, group)
        self._dimensions.append(self._dimensions[0] | {"TargetGroup": dimension_of(group.arn)})
        if route := next(_TO_FUNCTION.routes(context_of(self._account), group), None):
            return self._to_a_function(route)
        return self._to_a_target(balancer, group)

    def _to_a_function(self, route: Route) -> int:
        self._count("RequestCount", by_group=True)
        try:
            failed = "FunctionError" in _TO_FUNCTION.deliver(self._account, route, self._request._asdict())
        except AwsError as error:
            log_failure(self._account, route.source, route.target, error)
            failed = True
        if failed:
            self._count("LambdaUserError", by_group=True)
            return self._own_answer(502)
        self._count("HTTPCode_Target_2XX_Count", by_group=True)
        return 200

    def _passes_the_firewall(self, balancer: Balancer) -> bool:
        account, request = self._account, self._request
        if (acl := firewall.acl_of(account.inventory, balancer)) is None:
            return True
        allows, rule = firewall.ruling_on(account.inventory, acl, request)
        own = wafv2.metric_of(account, acl)
        metric = rule["VisibilityConfig"]["MetricName"] if rule else own
        for name in ("ALL", *[metric] * bool(rule)):
            dimensions = {"WebACL": own, "Region": acl.region, "Rule": name}
            cloudwatch.record(
                account, acl.region, "AWS/WAFV2", dimensions, f"{'Allowed' if allows else 'Blocked'}Requests"
            )
        headers = request.headers | {"content-length": str(len(request.body))}
        seen: Json = {"ClientIP": request.address, "Country": "US", "URI": request.path, "Method": "POST"}
        seen["Headers"] = [{"Name": name, "Value": value} for name, value in headers.items()]
        wafv2.sample(account, acl, metric, "ALLOW" if allows else "BLOCK", seen)
        return allows

    def _to_a_target(self, balancer: Balancer, group: TargetGroup) -> int:
        """With only unhealthy targets, a load balancer fails open."""
        account, health = self._account, health_of(self._account, group)
        healthy, unhealthy = (
            [id for id in health if health[id].state == each] for each in ("healthy", "unhealthy")
        )
        if not (healthy or unhealthy):
            return self._own_answer(503)
        id, context = self._drawn("target", dict.fromkeys(healthy or unhealthy, 1)), context_of(account)
        target = health_checks.replicas_by_target(account.inventory).get(id, id)
        self._count("RequestCount", by_group=True)
        port, protocol = group.config["registered"][id], group.config["protocol"]
        if trouble := targets.cannot_serve(context, balancer, target, port, protocol):
            self._count("TargetConnectionErrorCount", by_group=True)
            return self._own_answer(trouble.status)
        status, seconds = 200, 0.0
        if not isinstance(target, str) and (program := replicas.program_of(context, target)):
            if (seconds := program.seconds) > balancer.config["idle_timeout"]:
                health_checks.log(
                    account, target, f"[WARN] POST {self._request.path}: the client hung up; rolled back"
                )
                return self._own_answer(504)
            self._crossed(group, target)
            if (status := self._run(target, program)) == 504:
                return self._own_answer(504)
        self._count(f"HTTPCode_Target_{status // 100}XX_Count", by_group=True)
        self._count("TargetResponseTime", seconds, "Seconds", by_group=True)
        return status

    def _run(self, replica: Replica, program: Program) -> int:
        """The program stops at its first error, and what it has written by then stays written."""
        account, body = self._account, json.loads(self._request.body)
        seen = sightings_in(account, body)
        line, status = (
            f"POST {self._request.path} {body.get('type', '')} {body.get('event_id', '')}".rstrip(),
            200,
        )
        lines = []
        try:
            for link in program.links:
                assert isinstance(link.kind, FunctionCall)
                event: Json = {"id": body["event_id"] if seen and link.idempotent else account.new_id()}
                if seen:
                    event |= {"body": body, "sample": seen[0].event.as_sample(link.sample, event["id"])}
                link.kind.deliver(account, link.kind.resolve(context_of(account), link, replica), event)
            note_arrivals(account, replica.id, seen)
        except AwsError as error:
            lines, status = [f"[ERROR] {error}"], 504 if error.code in _HANGS else 500
        ending = "gave up" if status == 504 else f"{status} in {program.seconds * 1000:.0f} ms"
        health_checks.log(account, replica, *lines, f"[INFO] {line} {ending}")
        return status
