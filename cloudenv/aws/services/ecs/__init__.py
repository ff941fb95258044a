"""Clusters and task definitions."""

from types import SimpleNamespace
from typing import Any

from moto.ecs.models import EC2ContainerServiceBackend

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.hooks import Hooks
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()


def backend_of(call: Call) -> Any:
    return call.backend(EC2ContainerServiceBackend)


@patches.override(EC2ContainerServiceBackend, "_calculate_task_resource_requirements")
def _with_no_memory_of_its_own(original: Any, definition: Any) -> Any:
    """A container may leave its memory to the task, and moto then adds None."""
    containers = [{"memoryReservation": 0} | each for each in definition.container_definitions]
    return original(SimpleNamespace(container_definitions=containers))


@hooks.after("ecs", "ListTaskDefinitions")
def _sort_definitions(call: Call, result: Json) -> None:
    arns = result["taskDefinitionArns"]
    arns.sort(key=_family_and_revision, reverse=call.params.get("sort") == "DESC")


def _family_and_revision(arn: str) -> tuple[str, int]:
    family, _, revision = arn.rpartition(":")
    return family, int(revision)


@hooks.after("ecs", "ListClusters")
def _leave_out_deleted(call: Call, result: Json) -> None:
    """A deleted cluster can still be described, as INACTIVE, but AWS no longer lists it."""
    clusters = backend_of(call).clusters.values()
    deleted = {each.arn for each in clusters if each.status == "INACTIVE"}
    result["clusterArns"] = [arn for arn in result["clusterArns"] if arn not in deleted]
