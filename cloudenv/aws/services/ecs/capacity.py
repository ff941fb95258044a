"""Capacity providers, container instances and task sets, where moto looks up what may not be there."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ecs import backend_of
from cloudenv.resources.resource import document

hooks = Hooks()


@hooks.before("ecs", "DescribeCapacityProviders")
def _default_to_all(call: Call) -> None:
    call.params.setdefault("capacityProviders", list(backend_of(call).capacity_providers))


@hooks.before("ecs", "DeleteCapacityProvider")
def _require_provider(call: Call) -> None:
    if not backend_of(call)._get_provider(call.params["capacityProvider"]):
        raise invalid_parameter("The specified capacity provider does not exist.")


@hooks.before("ecs", "RegisterContainerInstance")
def _require_an_identity(call: Call) -> None:
    identity = document(call.params.get("instanceIdentityDocument"))
    if not (isinstance(identity, dict) and isinstance(identity.get("instanceId"), str)):
        raise invalid_parameter("instanceIdentityDocument must be JSON with an instanceId.")


@hooks.before("ecs", "DeleteTaskSet")
def _require_service(call: Call) -> None:
    cluster, service = (call.params[each].rpartition("/")[2] for each in ("cluster", "service"))
    if f"{cluster}:{service}" not in backend_of(call).services:
        raise AwsError("ServiceNotFoundException", "Service not found.")
