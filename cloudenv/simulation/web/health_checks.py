"""Health checks. A check's outcome changes only with the account, so none is run between one change and the next."""

from collections.abc import Mapping
from math import inf

from cloudenv.aws.account import Account
from cloudenv.aws.names import node_id
from cloudenv.aws.services import logs
from cloudenv.aws.services.elbv2.health import TargetHealth, health_of, set_health
from cloudenv.graph.context import context_of
from cloudenv.graph.web import front, replicas, targets
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import Replica
from cloudenv.resources.web import TargetGroup

_CHECKING = TargetHealth("initial", "Elb.InitialHealthChecking", "Initial health checks in progress")
_NOT_IN_USE = TargetHealth(
    "unused", "Target.NotInUse", "Target group is not configured to receive traffic from the load balancer"
)
_STOPPED = TargetHealth("unused", "Target.InvalidState", "Target is in the stopped state")


def replicas_by_target(inventory: Inventory) -> dict[str, Replica]:
    every = (each for pool in targets.pools_in(inventory) for each in replicas.running(inventory, pool))
    return {targets.target_id(each): each for each in every}


def log(account: Account, replica: Replica, *lines: str) -> None:
    if group := replica.config["log_group"]:
        stream = "ecs/app/" * (replica.kind == "ecs") + replica.config["id"]
        logs.append(account, replica.region, group, stream, list(lines))


def check(account: Account, group: TargetGroup, known: Mapping[str, Replica]) -> float:
    """Gives the time at which a target's state is next due to change."""
    config, found, due = group.config, {}, inf
    for id, was in health_of(account, group).items():
        found[id] = now = _outcome(account, group, known.get(id, id), config["registered"][id])
        if now.state not in (was.state, "unused"):
            if is_new := was.state in ("initial", "unused"):
                was = _CHECKING._replace(turning_since=was.turning_since)
            to_pass = 1 if is_new else config["healthy_after"]
            checks = config["unhealthy_after"] if now.reason else to_pass
            since = was.turning_since or account.now
            if (turns_at := since + checks * config["health_interval"]) > account.now:
                found[id], due = was._replace(turning_since=since), min(due, turns_at)
            elif id in known and now.reason in ("", "Target.ResponseCodeMismatch"):
                status = now.description[-4:-1] or 200
                log(
                    account,
                    known[id],
                    f'"GET {config["health_path"]} HTTP/1.1" {status} "ELB-HealthChecker/2.0"',
                )
    set_health(account, group, found)
    return due


def _outcome(account: Account, group: TargetGroup, target: Replica | str, port: int) -> TargetHealth:
    inventory = account.inventory
    if not any(front.balancers_of(inventory, group.arn)):
        return _NOT_IN_USE
    if isinstance(target, str) and group.config["target_type"] == "instance":
        instance = inventory.get(node_id("ec2", target, group.region))
        if not (instance and instance.config["state"] == "running"):
            return _STOPPED
    trouble = targets.failed_check(context_of(account), group, target, port)
    return (
        TargetHealth("unhealthy", trouble.reason, trouble.description) if trouble else TargetHealth("healthy")
    )
