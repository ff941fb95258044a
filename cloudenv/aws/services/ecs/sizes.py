"""The CPU and memory that a task can have."""

from contextlib import suppress
from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks

hooks = Hooks()

IN_ONE = 1024  # CPU units in a vCPU, and megabytes in a gigabyte
_FARGATE_GIGABYTES = {  # by CPU units
    256: (0.5, 1, 2),
    512: range(1, 5),
    1024: range(2, 9),
    2048: range(4, 17),
    4096: range(8, 31),
    8192: range(16, 61, 4),
    16384: range(32, 121, 8),
}


def cpu_units(given: object) -> int:
    return _amount(given, "vcpu")


def megabytes(given: object) -> int:
    return _amount(given, "gb")


def _amount(given: object, unit: str) -> int:
    """`512`, `0.5 vCPU` and `0.5GB` are all 512. What cannot be read is 0."""
    text = str(given).lower()
    number = text.removesuffix(unit)
    with suppress(ValueError, OverflowError):
        return max(0, int(float(number) * (IN_ONE if number != text else 1)))
    return 0


def _fits_fargate(cpu: str, memory: str, platform: Any) -> bool:
    is_windows = (platform or {}).get("operatingSystemFamily", "").startswith("WINDOWS")
    sizes = _FARGATE_GIGABYTES.get(units := cpu_units(cpu), ())
    return megabytes(memory) / IN_ONE in sizes and not (is_windows and units < IN_ONE)


@hooks.before("ecs", "RegisterTaskDefinition")
def _check_size(call: Call) -> None:
    params = call.params
    if "FARGATE" not in params.get("requiresCompatibilities", ()):
        return
    for name in ("cpu", "memory"):
        if not params.get(name):
            raise AwsError("ClientException", f"Fargate requires that '{name}' be defined at the task level.")
    cpu, memory = params["cpu"], params["memory"]
    if not _fits_fargate(cpu, memory, params.get("runtimePlatform")):
        raise AwsError(
            "ClientException",
            f"No Fargate configuration exists for given values: {cpu[:100]} CPU, {memory[:100]} memory. "
            "See the Amazon ECS documentation for the valid values.",
        )


def require_fargate_size(definition: Any) -> None:
    """A definition that did not ask for Fargate was registered with any size."""
    cpu, memory = definition.cpu, definition.memory
    if cpu and memory and not _fits_fargate(cpu, memory, definition.runtime_platform):
        raise invalid_parameter("Task definition does not support launch_type FARGATE.")
