"""Task counts."""

from cloudenv.aws.constraints import require_range
from cloudenv.aws.rules import Call, before


@before("ecs", "RunTask")
def _bound_count(call: Call) -> None:
    require_range("count", call.params.get("count"), 1, 10, "InvalidParameterException")


@before("ecs", "CreateService", "UpdateService")
def _bound_desired_count(call: Call) -> None:
    require_range("desiredCount", call.params.get("desiredCount"), 0, 5000, "InvalidParameterException")
