"""What a load balancer finds at a target: on a health check, and with a request."""

from collections.abc import Iterator
from typing import NamedTuple

from cloudenv.aws.names import node_id
from cloudenv.graph.application import Application
from cloudenv.graph.context import CheckContext
from cloudenv.graph.network import AccountNetwork
from cloudenv.graph.web import front, replicas
from cloudenv.network import Interface, obstacle
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import Pool, Replica
from cloudenv.resources.web import Balancer, TargetGroup


class Trouble(NamedTuple):
    """The status that clients get, AWS's reason and description in a health check, and the cause for the graph."""

    status: int
    reason: str
    description: str
    cause: str


def pools_in(inventory: Inventory) -> tuple[Pool, ...]:
    return *inventory.of_kind("ecs"), *inventory.of_kind("autoscaling")


def target_id(replica: Replica) -> str:
    return replica.config["address"] or "" if replica.kind == "ecs" else replica.config["id"]


def port_of(pool: Pool, group: TargetGroup) -> int:
    return pool.config["target_groups"].get(group.arn) or group.config["port"] or 0


def _interface(network: AccountNetwork, target: Replica | str, region: str) -> Interface | None:
    if not isinstance(target, str):
        return replicas.interface_of(network, target)
    instance = network.inventory.get(node_id("ec2", target, region))
    return next(iter(network.interfaces(instance)), None) if instance else None


def cannot_serve(
    context: CheckContext, balancer: Balancer, target: Replica | str, port: int, protocol: str | None
) -> Trouble | None:
    """A string is a target that no pool runs. It, and an image that no task declares, listen on any port."""
    network = AccountNetwork(context.inventory, context.ignoring)
    if (end := _interface(network, target, balancer.region)) is None:
        return Trouble(504, "Target.Timeout", "Request timed out", "nothing has that address")
    for node in front.nodes_of(network, balancer):
        if why := obstacle(network, node, end, port):
            return Trouble(504, "Target.Timeout", "Request timed out", why)
    program = None if isinstance(target, str) else replicas.program_of(context, target)
    if program and (port != program.port or protocol in ("HTTPS", "TLS")):
        cause = f"{end.name} speaks HTTP on port {program.port}, not {protocol} on port {port}"
        return Trouble(502, "Target.FailedHealthChecks", "Health checks failed", cause)
    return None


def failed_check(
    context: CheckContext, group: TargetGroup, target: Replica | str, port: int
) -> Trouble | None:
    config = group.config
    protocol, port = config["health_protocol"], config["health_port"] or port
    for balancer in front.balancers_of(context.inventory, group.arn):
        if trouble := cannot_serve(context, balancer, target, port, protocol):
            return trouble
    status = status_of_check(context, group, target)
    if protocol == "TCP" or any(_covers(each, status) for each in config["health_codes"].split(",")):
        return None
    cause = f"{config['health_path']} answers {status}, and {group.id} expects {config['health_codes']}"
    return Trouble(
        503, "Target.ResponseCodeMismatch", f"Health checks failed with these codes: [{status}]", cause
    )


def status_of_check(context: CheckContext, group: TargetGroup, target: Replica | str) -> int:
    program = None if isinstance(target, str) else replicas.program_of(context, target)
    return 404 if program and group.config["health_path"].partition("?")[0] != program.health_path else 200


def _covers(codes: str, status: int) -> bool:
    first, _, last = codes.partition("-")
    return first <= str(status) <= (last or first)


def groups_of(inventory: Inventory, pool: Pool) -> Iterator[TargetGroup]:
    return filter(None, map(inventory.at, pool.config["target_groups"]))


def lasting(context: CheckContext, pool: Pool) -> list[Replica]:
    """The copies that it will have once its controller is done, and any that it may have to start later."""

    def is_replaced(replica: Replica) -> bool:
        groups = groups_of(context.inventory, pool) if pool.config["grace"] is not None else ()
        return replica.config["outdated"] or any(
            failed_check(context, each, replica, port_of(pool, each)) for each in groups
        )

    staying = (each for each in replicas.running(context.inventory, pool) if not is_replaced(each))
    return [*replicas.fresh(context.inventory, pool), *staying]


def unfit(context: CheckContext, replica: Replica) -> str | None:
    """Why no connection from or to it can be relied on."""
    pool = context.inventory.get(replica.id)
    if pool and not pool.config["desired"]:
        return f"{pool.id} is scaled to 0"
    if pool and pool.config["settings"].get("will_be_empty"):
        return f"a scheduled action will scale {pool.id} to 0"
    if pool and (held := {"Launch", "AddToLoadBalancer"}.intersection(pool.config["suspended"])):
        return f"{pool.id} has {min(held)} suspended"
    if hindrance := replicas.cannot_start(context, replica):
        return f"{replica.id} cannot start: {hindrance.code}: {hindrance.cause}"
    if replicas.program_of(context, replica) is None and context.facts[Application].runs_in(replica.id):
        return f"{replica.id} runs {replica.config['image']}, which is not the application's image"
    return None
