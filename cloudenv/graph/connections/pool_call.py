"""A call that the program of an ECS service or a scaling group makes. It is a function's call, from a network."""

from dataclasses import dataclass

from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.connections.function_read import FunctionToSecret
from cloudenv.graph.context import CheckContext
from cloudenv.graph.functions import endpoint_of
from cloudenv.graph.kind import RequiredEdge, ends
from cloudenv.graph.route import Caller, Route
from cloudenv.graph.web import deploying, replicas
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource


@dataclass(frozen=True)
class PoolCall(FunctionCall):
    pool: str
    like: FunctionCall

    def __post_init__(self) -> None:
        vars(self).update(
            source=self.pool, target=self.like.target, action=self.like.action, via=self.like.via
        )

    @property
    def carries_events(self) -> bool:
        return self.like.carries_events

    def address(self, target: Resource) -> str:
        return self.like.address(target)

    def request(self, route: Route, event: Json) -> ApiCall:
        return self.like.request(route, event)

    def switched_off(self, route: Route) -> str | None:
        return self.like.switched_off(route)

    def refusal(self, context: CheckContext, route: Route, event: Json) -> AwsError | None:
        service = endpoint_of(self.target)
        if why := replicas.cut_off(context, route.source, service):
            return replicas.Hindrance(
                "ConnectTimeoutError", f"Connect timeout on the endpoint of {service}", why
            )
        return super().refusal(context, route, event)


class TaskToSecret(FunctionToSecret):
    """ECS reads it under the execution role as a task starts, so a running task keeps an old value."""

    source = "ecs"
    role_suffix = "execution-role"

    def caller(self, source: Resource, target: Resource) -> Caller:
        return replicas.caller_of(source, "execution_role")

    def resolve(self, context: CheckContext, link: RequiredEdge, task: Resource) -> Route:
        if (address := task.config["secrets"].get(link.variable)) is None:
            raise AwsError("KeyError", f"the environment variable {link.variable} is not set")
        if (secret := replicas.secret_at(context.inventory, address)) is None:
            raise AwsError(
                "ResourceNotFoundException", f"{link.variable} is from {address}, which does not exist"
            )
        return self.planned(link, task, secret)

    def deliver(self, account: Account, route: Route, event: Json) -> Json:
        self.crossed(account, route, event, {})
        return {}

    def point(
        self, link: RequiredEdge, inventory: Inventory, name: str = "", present: bool = True
    ) -> list[ApiCall]:
        service, secret = ends(link, inventory)
        others = {key: each for key, each in service.config["secrets"].items() if key != link.variable}
        address = secret.arn.replace(f":{secret.name}-", f":{name or secret.name}-")
        return deploying.relaunched(service, secrets=others | ({link.variable: address} if present else {}))
