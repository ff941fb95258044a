"""From a client to a target group: the name, the network, the certificate and the listener's rules."""

from collections.abc import Iterator

from cloudenv.aws.errors import AwsError
from cloudenv.graph.context import CheckContext
from cloudenv.graph.network import INTERNET, AccountNetwork
from cloudenv.graph.web.request import WebRequest
from cloudenv.iam.patterns import matches
from cloudenv.network import Interface, obstacle
from cloudenv.network.addresses import contains
from cloudenv.network.layout import MANAGED_PORTS
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.web import Balancer, DnsName, DnsRecord, Listener, ListenerRule, TlsCertificate


def answers(inventory: Inventory, name: DnsName) -> Iterator[tuple[DnsRecord, Balancer | None]]:
    """The records at the end of the name's aliases and CNAMEs, each with its load balancer if it has one.

    A record with a weight of 0 counts only if all of its name's have that weight.
    """
    balancers = {each.config["dns_name"]: each for each in inventory.of_kind("elb")}
    names, seen = [name], {name.id}
    for each in names:
        records = each.config["records"]
        for record in [one for one in records if one["weight"] != 0] or records:
            host = record["value"].removeprefix("dualstack.")
            if (further := inventory.get(f"route53:{host}")) is None:
                yield record, balancers.get(host)
            elif further.id not in seen:
                seen.add(further.id)
                names.append(further)


def nodes_of(network: AccountNetwork, balancer: Balancer) -> list[Interface]:
    """One in each of its subnets. A network load balancer may have no security group."""
    config = balancer.config
    groups = config["security_groups"] or None
    found = (network.managed(balancer.id, balancer.region, each, groups) for each in config["subnets"])
    return [each._replace(is_public=config["public"], reply_ports=MANAGED_PORTS) for each in found if each]


def listener_for(balancer: Balancer, request: WebRequest) -> Listener | None:
    return next((each for each in balancer.config["listeners"] if each["port"] == request.port), None)


def cannot_connect(context: CheckContext, balancer: Balancer, request: WebRequest) -> AwsError | None:
    """What a client sees before it has sent anything. It tries each of the addresses that the name has."""
    network = AccountNetwork(context.inventory, context.ignoring)
    client = INTERNET._replace(address=request.address)
    blocked = [obstacle(network, client, each, request.port) for each in nodes_of(network, balancer)]
    if all(blocked):
        return AwsError("ConnectTimeout", next(filter(None, blocked), f"{balancer.id} is in no subnet"))
    if (listener := listener_for(balancer, request)) is None:
        return AwsError("ConnectionRefused", f"{balancer.id} has no listener on port {request.port}")
    if (listener["protocol"] in ("HTTPS", "TLS")) != bool(request.host):
        return AwsError("SSLError", f"the listener on port {request.port} speaks {listener['protocol']}")
    problem = request.host and _certificate_problem(context, listener, request.host)
    return AwsError("SSLError", f"certificate verify failed: {problem}") if problem else None


def _certificate_problem(context: CheckContext, listener: Listener, host: str) -> str | None:
    """The load balancer presents the best of those that cover the name."""
    certificates: Iterator[TlsCertificate] = filter(None, map(context.inventory.at, listener["certificates"]))
    spellings = {host, f"*.{host.partition('.')[2]}"}
    problems = [
        _invalid(each, context.now) for each in certificates if spellings.intersection(each.config["names"])
    ]
    return next(iter(problems), f"certificate is not valid for '{host}'") if all(problems) else None


def _invalid(certificate: TlsCertificate, now: float) -> str | None:
    config = certificate.config
    if config["expires"] and config["expires"] <= now:
        return "certificate has expired"
    if now < config["valid_from"]:
        return "certificate is not yet valid"
    return None if config["trusted"] else "unable to get local issuer certificate"


def rule_for(listener: Listener, request: WebRequest) -> ListenerRule:
    """The first that matches. The default has no conditions."""
    return next(
        rule
        for rule in listener["ordered_rules"]
        if all(_meets(request, field, values) for field, values in rule["conditions"].items())
    )


def _meets(request: WebRequest, field: str, values: list[str]) -> bool:
    if field == "source-ip":
        return any(contains(each, request.address) for each in values)
    if field == "path-pattern":
        return any(matches(each, request.path) for each in values)
    named = {f"http-header:{name}": value for name, value in request.headers.items()}
    text = {"host-header": request.host, "http-request-method": "POST", **named}.get(field)
    return text is not None and any(matches(each.lower(), text.lower()) for each in values)


def forwards_of(rule: ListenerRule) -> dict[str, int]:
    return {} if rule["status"] else {arn: weight for arn, weight in rule["forwards"].items() if weight}


def balancers_of(inventory: Inventory, group_arn: str) -> Iterator[Balancer]:
    """Those that check its targets' health."""
    for each in inventory.of_kind("elb"):
        if any(
            group_arn in rule["forwards"] for one in each.config["listeners"] for rule in one["ordered_rules"]
        ):
            yield each
