"""Starts and stops a service's tasks, and writes its events. The module is a `Runner` for the pools' controller."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from moto.ec2.models import EC2Backend
from moto.ecs.models import EC2ContainerServiceBackend

from cloudenv.aws.account import Account
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.pools import MOST_REPLICAS
from cloudenv.aws.services.ec2.private_addresses import free_addresses
from cloudenv.models import Json
from cloudenv.resources.pools import Pool, ReplicaConfig

_EVENTS_KEPT, _STOPPED_KEPT = 100, 20
_NOT_PLACED = "was unable to place a task"
# The errors that leave no stopped task, with what the service's event then says.
_BEFORE_THERE_IS_A_TASK = {
    "AccessDenied": "failed to launch a task with (error {}).",
    "LimitExceeded": _NOT_PLACED + ". Reason: {}",
    "NoContainerInstance": _NOT_PLACED
    + " because no container instance met all of its requirements. Reason: {}",
}


@dataclass
class ServiceTask:
    """Its attributes are named as moto's own tasks' are, so that moto lists and describes it."""

    task_arn: str
    cluster_arn: str
    task_definition_arn: str
    group: str
    started_by: str  # its deployment's id
    launch_type: str
    created_at: datetime
    containers: list[Json]
    replica: ReplicaConfig
    container_instance_arn: str | None = None
    resource_requirements: Json | None = None
    last_status: str = "RUNNING"
    desired_status: str = "RUNNING"
    started_at: datetime | None = None
    stopped_at: datetime | None = None
    stop_code: str | None = None
    stopped_reason: str | None = None
    availability_zone: str | None = None
    interface: str | None = None
    attachments: list[Json] = field(default_factory=list)
    tags: list[Json] = field(default_factory=list)

    def advance(self) -> None:
        """moto moves its own tasks a state on whenever they are described."""


def _tasks_of(service: Any) -> list[ServiceTask]:
    every = service._backend.tasks.get(service.cluster_name, {}).values()
    return [
        each for each in every if isinstance(each, ServiceTask) and each.group == f"service:{service.name}"
    ]


def running_in(service: Any) -> list[ServiceTask]:
    return [each for each in _tasks_of(service) if each.last_status == "RUNNING"]


def _service(account: Account, pool: Pool) -> Any:
    account.mark_changed(EC2ContainerServiceBackend, pool.region)
    services = account.backend(EC2ContainerServiceBackend, pool.region).services.values()
    return next(each for each in services if each.arn == pool.arn)


def _say(account: Account, service: Any, text: str) -> None:
    event = {
        "id": account.new_id(),
        "createdAt": as_date(account.now),
        "message": f"(service {service.name}) {text}",
    }
    service.events = [event, *service.events][:_EVENTS_KEPT]


def _new_task(account: Account, service: Any, replica: ReplicaConfig) -> ServiceTask:
    id = account.new_id().replace("-", "")
    arn = f"{service.cluster_arn.replace(':cluster/', ':task/')}/{id}"
    definition = service.definition
    containers = [
        {"taskArn": arn, "name": each.get("name"), "image": each.get("image"), "lastStatus": "RUNNING"}
        for each in definition.container_definitions
    ]
    task = ServiceTask(
        arn,
        service.cluster_arn,
        definition.arn,
        f"service:{service.name}",
        service.deployments[0]["id"],
        service.launch_type,
        as_date(account.now),
        containers,
        replica | {"id": id, "started": account.now},
    )
    service._backend.tasks.setdefault(service.cluster_name, {})[arn] = task
    return task


def start(account: Account, pool: Pool, replica: ReplicaConfig) -> str:
    service = _service(account, pool)
    if len(running_in(service)) >= MOST_REPLICAS:
        raise AwsError("LimitExceeded", f"You've reached the limit of {MOST_REPLICAS} tasks for one service.")
    host, needs = _host_for(service) if service.launch_type == "EC2" else (None, None)
    task = _new_task(account, service, replica)
    task.started_at, task.container_instance_arn, task.resource_requirements = task.created_at, host, needs
    if replica["subnets"]:
        _attach_interface(account, pool.region, task)
    _say(account, service, f"has started 1 tasks: (task {task.replica['id']}).")
    return task.replica["id"]


def _host_for(service: Any) -> tuple[str, Json]:
    backend = service._backend
    needs = backend._calculate_task_resource_requirements(service.definition)
    hosts = backend.container_instances.get(service.cluster_name, {}).values()
    for host in hosts:
        if host.status == "ACTIVE" and backend._can_be_placed(host, needs):
            backend.update_container_instance_resources(host, needs)
            return host.container_instance_arn, needs
    why = (
        "None has the CPU, memory and ports left."
        if hosts
        else "No Container Instances were found in your cluster."
    )
    raise AwsError("NoContainerInstance", why)


def _attach_interface(account: Account, region: str, task: ServiceTask) -> None:
    ec2: Any = account.backend(EC2Backend, region)
    subnet = ec2.get_subnet(task.replica["subnets"][0])
    address = next(free_addresses(subnet))
    groups = [each for each in task.replica["security_groups"] if ec2.get_security_group_from_id(each)]
    interface = ec2.create_network_interface(subnet, address, group_ids=groups, description=task.task_arn)
    interface.status, interface.requester_managed = "in-use", True
    subnet.request_ip(address, interface)
    task.interface = interface.id
    task.availability_zone = subnet.availability_zone
    task.replica["address"] = address
    details = {"subnetId": subnet.id, "networkInterfaceId": interface.id, "privateIPv4Address": address}
    listed = [{"name": name, "value": value} for name, value in details.items()]
    task.attachments = [{"type": "ElasticNetworkInterface", "status": "ATTACHED", "details": listed}]


def report_failure(account: Account, pool: Pool, replica: ReplicaConfig, error: AwsError) -> None:
    service = _service(account, pool)
    if error.code in _BEFORE_THERE_IS_A_TASK:
        _say(account, service, _BEFORE_THERE_IS_A_TASK[error.code].format(error.message))
        return
    task = _new_task(account, service, replica)
    service.deployments[0]["failedTasks"] += 1
    if error.code == "OutOfMemoryError":
        _say(account, service, f"has started 1 tasks: (task {task.replica['id']}).")
        task.containers[0] |= {"exitCode": 137, "reason": str(error)}
        end(account, service, task, "EssentialContainerExited", "Essential container in task exited")
    else:
        _say(account, service, f"{_NOT_PLACED}. Reason: {error}")
        end(account, service, task, "TaskFailedToStart", str(error))


def stop(account: Account, pool: Pool, id: str, failed_check: str | None = None) -> None:
    service = _service(account, pool)
    task = next(each for each in running_in(service) if each.replica["id"] == id)
    reason = f"Scaling activity initiated by (deployment {service.deployments[0]['id']})"
    if failed_check:
        _say(account, service, f"(task {id}) {failed_check}")
        reason = f"Task failed ELB health checks in (target-group {next(iter(pool.config['target_groups']))})"
        service.deployments[0]["failedTasks"] += 1
    _say(account, service, f"has stopped 1 running tasks: (task {id}).")
    end(account, service, task, "ServiceSchedulerInitiated", reason)


def end(account: Account, service: Any, task: ServiceTask, code: str, reason: str) -> None:
    backend = service._backend
    task.last_status = task.desired_status = "STOPPED"
    task.stop_code, task.stopped_reason, task.stopped_at = code, reason, as_date(account.now)
    task.containers = [each | {"lastStatus": "STOPPED"} for each in task.containers]
    task.attachments = [each | {"status": "DELETED"} for each in task.attachments]
    hosts = backend.container_instances.get(service.cluster_name, {})
    if host := hosts.get((task.container_instance_arn or "").rpartition("/")[2]):
        backend.update_container_instance_resources(host, task.resource_requirements, removing=True)
    if task.interface:
        interface = account.backend(EC2Backend, service.region_name).enis.pop(task.interface)
        interface.subnet.del_subnet_ip(task.replica["address"])
    for old in [each for each in _tasks_of(service) if each.stopped_at][:-_STOPPED_KEPT]:
        del backend.tasks[service.cluster_name][old.task_arn]


def follow_up(account: Account, pool: Pool, *, is_steady: bool) -> None:
    services = account.backend(EC2ContainerServiceBackend, pool.region).services.values()
    service = next(each for each in services if each.arn == pool.arn)
    count_tasks(service)
    if is_steady and not service.is_steady:
        deployment = service.deployments[0]
        if deployment["rolloutState"] != "COMPLETED":
            why = f"ECS deployment {deployment['id']} completed."
            deployment |= {
                "rolloutState": "COMPLETED",
                "rolloutStateReason": why,
                "updatedAt": as_date(account.now),
            }
            _say(account, service, f"(deployment {deployment['id']}) deployment completed.")
        _say(account, service, "has reached a steady state.")
    service.is_steady = is_steady


def count_tasks(service: Any) -> None:
    """A deployment is listed for as long as it is the latest, or has tasks."""
    running = running_in(service)
    for each in service.deployments:
        each["runningCount"], each["pendingCount"] = sum(task.started_by == each["id"] for task in running), 0
    service.deployments[1:] = [
        each | {"status": "ACTIVE"} for each in service.deployments[1:] if each["runningCount"]
    ]
    for each in service.deployments[:1]:
        each["desiredCount"] = service.desired_count
    service.running_count, service.pending_count = len(running), 0
    cluster = service._backend.clusters[service.cluster_name]
    tasks = service._backend.tasks.get(cluster.name, {}).values()
    cluster.running_tasks_count = sum(each.desired_status == "RUNNING" for each in tasks)
    cluster.pending_tasks_count = 0
