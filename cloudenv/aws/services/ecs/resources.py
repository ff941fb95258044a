"""Reads the services whose tasks ECS itself deploys."""

from collections.abc import Iterator
from typing import Any

from moto.ecs.models import EC2ContainerServiceBackend

from cloudenv.aws.account import Account
from cloudenv.aws.billing import billed
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import role_arn
from cloudenv.aws.prices import Prices
from cloudenv.aws.services.ec2.private_addresses import full_subnets
from cloudenv.aws.services.ecs.sizes import IN_ONE, cpu_units, megabytes
from cloudenv.aws.services.ecs.tasks import running_in
from cloudenv.aws.settings import compact
from cloudenv.resources.pools import EcsService, Launch, PoolConfig

hooks = Hooks()

_LEAST_CPU = 256


@hooks.reads(EC2ContainerServiceBackend)
def _read(account: Account, backend: Any) -> Iterator[EcsService]:
    for service in backend.services.values():
        if service.status == "ACTIVE" and service.deployments:
            yield _service(account, service)


def _service(account: Account, service: Any) -> EcsService:
    launch, region, rollout = _launch(service), service.region_name, service.deployment_configuration
    config: PoolConfig = {
        **launch,  # type: ignore[typeddict-item]
        "desired": service.desired_count,
        "target_groups": {each["targetGroupArn"]: each["containerPort"] for each in service.load_balancers},
        "grace": getattr(service, "health_check_grace_period_seconds", 0),
        "least_percent": rollout["minimumHealthyPercent"],
        "most_percent": rollout["maximumPercent"],
        "suspended": [],
        "running": [
            each.replica | {"outdated": each.started_by != service.deployments[0]["id"]}
            for each in running_in(service)
        ],
        "full_subnets": full_subnets(account, region, launch["subnets"]),
        "tags": {each.get("key", ""): each.get("value", "") for each in service.tags},
        "settings": compact(
            launch_type=service.launch_type,
            shell_access=getattr(service, "enable_execute_command", False),
            commands=[part for each in service.definition.container_definitions for part in _command(each)],
        ),
    }

    def price(prices: Prices) -> float:
        """A task on the account's own instances costs nothing more."""
        if service.launch_type != "FARGATE":
            return 0.0
        vcpus = max(_LEAST_CPU, cpu_units(service.definition.cpu)) / IN_ONE
        return float(service.desired_count * prices.fargate_task(region, vcpus, launch["memory"] / IN_ONE))

    name = service.name if service.cluster_name == "default" else f"{service.cluster_name}/{service.name}"
    return billed(account, "ecs", name, service.arn, config, price)


def _command(container: Any) -> list[str]:
    return [*container.get("entryPoint", ()), *container.get("command", ())]


def _launch(service: Any) -> Launch:
    """The program is in the container that takes the traffic, or else in the first essential one."""
    definition, named = service.definition, [each["containerName"] for each in service.load_balancers]
    containers = sorted(
        definition.container_definitions, key=lambda it: (it.get("name") not in named, not it["essential"])
    )
    main, *others = containers or [{}]
    network = service.network_configuration.get("awsvpcConfiguration", {})
    limits = filter(None, (megabytes(definition.memory), main.get("memory")))
    logging = main.get("logConfiguration", {})
    return {
        "launched_from": definition.arn,
        "image": main.get("image", ""),
        "sidecars": [each.get("image", "") for each in others],
        "ports": [each["containerPort"] for each in main.get("portMappings", ()) if "containerPort" in each],
        "size": str(definition.cpu or ""),
        "memory": min(limits, default=0),
        "environment": {each.get("name", ""): each.get("value", "") for each in main.get("environment", ())},
        "secrets": {each["name"]: each["valueFrom"] for each in main.get("secrets", ())},
        "role": _role(definition, "task_role_arn"),
        "execution_role": _role(definition, "execution_role_arn"),
        "profile": None,
        "log_group": logging.get("options", {}).get("awslogs-group")
        if logging.get("logDriver") == "awslogs"
        else None,
        "subnets": network.get("subnets", []),
        "security_groups": network.get("securityGroups", []),
        "public": network.get("assignPublicIp") == "ENABLED",
    }


def _role(definition: Any, attribute: str) -> str | None:
    given: str | None = getattr(definition, attribute, None)
    return given if not given or given.startswith("arn:") else role_arn(given)
