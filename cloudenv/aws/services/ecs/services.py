"""A service's own calls. They only say what is wanted, and its controller then does it."""

from typing import Any
from zlib import crc32

from moto.ec2.models import EC2Backend

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.ecs import backend_of
from cloudenv.aws.services.ecs.sizes import require_fargate_size
from cloudenv.aws.services.ecs.tasks import ServiceTask, count_tasks, end, running_in
from cloudenv.models import Json

hooks = Hooks()

# What CreateService and UpdateService set, by moto's names. Changing one of the first four starts a deployment.
_DEPLOYED = {
    "taskDefinition": "task_definition",
    "networkConfiguration": "network_configuration",
    "loadBalancers": "load_balancers",
    "platformVersion": "platform_version",
}
_SETTINGS = {
    **_DEPLOYED,
    "desiredCount": "desired_count",
    "healthCheckGracePeriodSeconds": "health_check_grace_period_seconds",
    "capacityProviderStrategy": "capacity_provider_strategy",
    "enableExecuteCommand": "enable_execute_command",
    "enableECSManagedTags": "enable_ecs_managed_tags",
    "availabilityZoneRebalancing": "availability_zone_rebalancing",
    "propagateTags": "propagate_tags",
    "serviceRegistries": "service_registries",
    "placementConstraints": "placement_constraints",
    "placementStrategy": "placement_strategy",
}
_USUAL_ROLLOUT = {"minimumHealthyPercent": 100, "maximumPercent": 200}


def _named(call: Call) -> Any:
    name = call.params.get("service") or call.params.get("serviceName", "")
    cluster = backend_of(call)._get_cluster(call.params.get("cluster", "default"))
    return backend_of(call).services.get(f"{cluster.name}:{name.rpartition('/')[2]}")


def _existing(call: Call) -> Any:
    if (service := _named(call)) is None:
        raise AwsError("ServiceNotFoundException", "Service not found.")
    return service


def _asks_for_fargate(params: Json) -> bool:
    providers = [each["capacityProvider"] for each in params.get("capacityProviderStrategy", ())]
    return any(each.startswith("FARGATE") for each in (params.get("launchType", ""), *providers))


def _described(call: Call, service: Any) -> Json:
    asked = {"cluster": service.cluster_name, "services": [service.name], "include": ["TAGS"]}
    return {"service": call.account.call("ecs", "DescribeServices", asked, region=call.region)["services"][0]}


@hooks.instead("ecs", "CreateService")
def _create(call: Call) -> Json:
    if (old := _named(call)) and old.status == "ACTIVE":
        raise invalid_parameter("Creation of service was not idempotent.")
    ask_moto(call)
    service = _named(call)
    if _asks_for_fargate(call.params):
        service.launch_type = "FARGATE"
    service.definition, service.deployments, service.deployment_configuration = None, [], _USUAL_ROLLOUT
    service.created_at = as_date(call.account.now)
    _apply(call, service, deploying=True)
    return _described(call, service)


@hooks.instead("ecs", "UpdateService")
def _update(call: Call) -> Json:
    """moto would say that the desired tasks run at once."""
    service = _existing(call)
    if service.status != "ACTIVE":
        raise AwsError("ServiceNotActiveException", "Service was not ACTIVE.")
    _apply(call, service, deploying=call.params.get("forceNewDeployment", False))
    return _described(call, service)


def _apply(call: Call, service: Any, *, deploying: bool) -> None:
    params = dict(call.params)
    if "taskDefinition" in params:
        service.definition = backend_of(call).describe_task_definition(params["taskDefinition"])
        if service.definition.status != "ACTIVE":
            raise AwsError("ClientException", "TaskDefinition is inactive")
        if service.launch_type == "FARGATE":
            require_fargate_size(service.definition)
        params["taskDefinition"] = service.definition.arn
    if "awsvpcConfiguration" in params.get("networkConfiguration", ()):
        params["networkConfiguration"] = service._validate_network(params["networkConfiguration"])
        call.backend(EC2Backend).in_use = True
    for name, attribute in _SETTINGS.items():
        if name in params:
            deploying |= name in _DEPLOYED and params[name] != getattr(service, attribute)
            setattr(service, attribute, params[name])
    service.deployment_configuration = service.deployment_configuration | params.get(
        "deploymentConfiguration", {}
    )
    if service.definition and ("loadBalancers" in params or "taskDefinition" in params):
        _check_wiring(call, service)
    if deploying and service.definition and service.deployment_controller["type"] == "ECS":
        service.deployments.insert(0, _deployment(call, service))
    service.is_steady = False
    count_tasks(service)


def _check_wiring(call: Call, service: Any) -> None:
    has_interfaces = service.definition.network_mode == "awsvpc"
    if has_interfaces and not service.network_configuration:
        raise invalid_parameter(
            "Network Configuration must be provided when networkMode 'awsvpc' is specified."
        )
    ports = {
        each.get("name"): [mapping.get("containerPort") for mapping in each["portMappings"]]
        for each in service.definition.container_definitions
    }
    for each in service.load_balancers:
        name, port = each.get("containerName"), each.get("containerPort")
        group = call.account.inventory.at(each.get("targetGroupArn", ""))
        if group is None or group.kind != "target-group":
            raise invalid_parameter("Unable to assume role and validate the specified targetGroupArn.")
        if name not in ports:
            raise invalid_parameter(f"The container {name} does not exist in the task definition.")
        if port not in ports[name]:
            raise invalid_parameter(f"The container {name} did not have a container port {port} defined.")
        if has_interfaces and group.config["target_type"] != "ip":
            raise invalid_parameter(
                f"The provided target group {group.arn} is incompatible with the awsvpc network mode."
            )


def _deployment(call: Call, service: Any) -> Json:
    id = f"ecs-svc/{crc32(call.account.new_id().encode()):019d}"
    now = as_date(call.account.now)
    return {
        "id": id,
        "status": "PRIMARY",
        "taskDefinition": service.task_definition,
        "failedTasks": 0,
        "createdAt": now,
        "updatedAt": now,
        "launchType": service.launch_type,
        "platformVersion": service.platform_version,
        "networkConfiguration": service.network_configuration or None,
        "rolloutState": "IN_PROGRESS",
        "rolloutStateReason": f"ECS deployment {id} in progress.",
    }


@hooks.after("ecs", "DeleteService")
def _stop_its_tasks(call: Call, _: Json) -> None:
    service = _named(call)
    for task in running_in(service):
        end(call.account, service, task, "ServiceSchedulerInitiated", "The service was deleted.")
    count_tasks(service)


@hooks.before("ecs", "DeleteCluster")
def _refuse_cluster_in_use(call: Call) -> None:
    cluster = backend_of(call)._get_cluster(call.params["cluster"])
    if any(
        each.cluster_name == cluster.name and each.status == "ACTIVE"
        for each in backend_of(call).services.values()
    ):
        raise AwsError(
            "ClusterContainsServicesException", "The Cluster cannot be deleted while Services are active."
        )


@hooks.before("ecs", "RunTask")
def _check_task(call: Call) -> None:
    backend, params = backend_of(call), call.params
    cluster = backend._get_cluster(params.get("cluster", "default"))
    if not (params.get("launchType") or params.get("capacityProviderStrategy")):
        params = params | {"capacityProviderStrategy": cluster.default_capacity_provider_strategy or ()}
    definition = backend.describe_task_definition(params["taskDefinition"])
    if _asks_for_fargate(call.params):
        require_fargate_size(definition)
    if not (_asks_for_fargate(params) or backend.container_instances.get(cluster.name)):
        raise invalid_parameter("No Container Instances were found in your cluster.")


@hooks.instead("ecs", "StopTask")
def _stop_task(call: Call) -> Json:
    backend, params = backend_of(call), call.params
    cluster = backend._get_cluster(params.get("cluster", "default")).name
    id = params["task"].rpartition("/")[2]
    task = next(
        (each for arn, each in backend.tasks.get(cluster, {}).items() if arn.endswith(f"/{id}")), None
    )
    if task is None:
        raise invalid_parameter("The referenced task was not found.")
    if not isinstance(task, ServiceTask):
        return ask_moto(call)
    if not task.stopped_at:
        service = backend.services[f"{cluster}:{task.group.removeprefix('service:')}"]
        end(call.account, service, task, "UserInitiated", params.get("reason", "Task stopped by user"))
        count_tasks(service)
    found = call.account.call("ecs", "DescribeTasks", {"cluster": cluster, "tasks": [id]}, region=call.region)
    return {"task": next(iter(found["tasks"]), {"taskArn": task.task_arn})}


@hooks.instead("ecs", "ListTasks")
def _list_tasks(call: Call) -> Json:
    """moto ignores the service's name and the launch type, and lists stopped tasks unasked."""
    call.params.setdefault("desiredStatus", "RUNNING")
    arns = ask_moto(call)["taskArns"]
    if kind := call.params.get("launchType"):
        held = (task for each in backend_of(call).tasks.values() for task in each.values())
        of_kind = {each.task_arn for each in held if (each.launch_type or "EC2") == kind}
        arns = [each for each in arns if each in of_kind]
    if "serviceName" not in call.params:
        return {"taskArns": arns}
    service = _existing(call)
    tasks = backend_of(call).tasks.get(service.cluster_name, {})
    return {
        "taskArns": [
            each for each in arns if each in tasks and tasks[each].group == f"service:{service.name}"
        ]
    }
