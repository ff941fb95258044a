"""A call that a function's code makes, to a resource that it finds by name or in its environment."""

from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar, TypedDict, cast

from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.services.awslambda import function_named
from cloudenv.graph import functions
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.application import Application
from cloudenv.graph.context import CheckContext
from cloudenv.graph.entries import entering
from cloudenv.graph.kind import ActsAs, ConnectionKind, Edit, RequiredEdge, ends, renamed
from cloudenv.graph.route import Caller, Route
from cloudenv.graph.web import deploying, replicas
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.messaging import Queue
from cloudenv.resources.pools import Pool
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import Function


class CodeCall(TypedDict):
    link: RequiredEdge


CodeRoute = Route[Function, Resource, CodeCall]


class FunctionCall(ConnectionKind):
    source = "lambda"
    acts_as: ClassVar[ActsAs] = "source"

    def address(self, target: Resource) -> str:
        """What the environment variable must hold."""
        return target.arn if self.target in ("sns", "stepfunctions") else target.name

    def resolve(self, context: CheckContext, link: RequiredEdge, function: Resource) -> Route:
        """Where the code's call really goes. Raises the error that the code would get if that is nowhere."""
        address: str | None
        if link.variable is None:
            address, target = link.target_name, context.inventory.get(link.target)
        elif (address := function.config["environment"].get(link.variable)) is None:
            raise AwsError("KeyError", f"the environment variable {link.variable} is not set")
        else:
            target = self._at(context, address)
        if target is None:
            source = f"{link.variable} is {address!r}, which" if link.variable else address
            raise AwsError(
                "ResourceNotFoundException", f"{source} is not a {self.target} resource that exists"
            )
        return self.planned(link, function, target)

    def _at(self, context: CheckContext, address: str) -> Resource | None:
        if self.target == "lambda":
            return function_named(context.inventory, address, DEFAULT_REGION)
        if self.target in ("secretsmanager", "ssm", "dynamodb", "events") and (
            found := self.found(context, address)
        ):
            return found  # these APIs take an ARN in place of a name
        for name in (address, address.rpartition("/")[2], address.rpartition(":")[2]):
            found = context.inventory.get(f"{self.target}:{name}")
            if found and self.address(found) == address:
                return found
        return None

    def caller(self, source: Function, target: Resource) -> Caller:
        is_a_function = source.kind == "lambda"
        return functions.caller_of(source, runs_code=True) if is_a_function else replicas.caller_of(source)

    def planned(self, link: RequiredEdge, source: Resource, target: Resource) -> Route:
        return self.route(source, target, {"link": link})

    def routes(self, context: CheckContext, source: Resource) -> Iterator[CodeRoute]:
        if "running" in source.config:  # a whole pool, for which a new copy stands
            source = replicas.fresh(context.inventory, cast(Pool, source))[0]
        program = context.facts[Application].programs.get(source.config["code_sha256"])
        for link in program.links if program else ():
            if link.kind == self:
                with suppress(AwsError):
                    yield self.resolve(context, link, source)

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Function) -> str:
        try:
            target = self.resolve(context, link, source).target
        except AwsError as error:
            return f"in {link.source}, {error.message}"
        if target.id == link.target:
            return f"{link.source} has another function's code"
        return f"{link.variable} of {link.source} names {target.id}, not {link.target}"

    def sample(self, link: RequiredEdge) -> Json:
        return {"id": "sample", "trigger": "", "sample": link.sample}

    def request(self, route: CodeRoute, event: Json) -> ApiCall:
        """`event` has an id, and perhaps what set it off, or a sample and a body in place of the code's own."""
        about = dict(event)
        sample = about.pop("sample", route.config["link"].sample)
        body = {**(about.pop("body", None) or sample.body), "processed_by": route.source.name, **about}
        return entering(route.target, sample, body, event["id"])

    def wire(self, link: RequiredEdge, inventory: Inventory) -> list[ApiCall]:
        return self.point(link, inventory) if link.variable else []

    def point(
        self, link: RequiredEdge, inventory: Inventory, name: str = "", present: bool = True
    ) -> list[ApiCall]:
        """Sets the link's variable to the target, or to the resource `name`. Without `present` it removes it."""
        function: Function
        function, target = ends(link, inventory)
        variables = {
            key: value for key, value in function.config["environment"].items() if key != link.variable
        }
        if present and link.variable:
            variables[link.variable] = self.misnamed(target, name or target.name)
        if link.kind.source != "lambda":
            return deploying.relaunched(ends(link, inventory)[0], environment=variables)
        change = {"FunctionName": function.name, "Environment": {"Variables": variables}}
        return [ApiCall("lambda", "UpdateFunctionConfiguration", change)]

    def misnamed(self, target: Resource, name: str) -> str:
        return renamed(self.address(target), target, name)

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        if link.variable is None:
            return {}
        return self.rewirings(
            link, self.point, stale_variable={"name": decoy}, missing_variable={"present": False}
        )


class FunctionToTable(FunctionCall):
    target = "dynamodb"
    action = "dynamodb:PutItem"


class FunctionUpdatesTable(FunctionToTable):
    action = "dynamodb:UpdateItem"

    def request(self, route: CodeRoute, event: Json) -> ApiCall:
        row = dict(super().request(route, event).payload["Item"])
        key = {name: row.pop(name) for name in route.target.config["key_attributes"] if name in row}
        change = {
            "UpdateExpression": "SET " + ", ".join(f"#{number} = :{number}" for number in range(len(row))),
            "ExpressionAttributeNames": {f"#{number}": name for number, name in enumerate(row)},
            "ExpressionAttributeValues": {f":{number}": value for number, value in enumerate(row.values())},
        }
        return ApiCall("dynamodb", "UpdateItem", {"TableName": route.target.name, "Key": key, **change})


class FunctionToBus(FunctionCall):
    target = "events"
    action = "events:PutEvents"


class FunctionToDeliveryStream(FunctionCall):
    target = "firehose"
    action = "firehose:PutRecord"


class FunctionToStream(FunctionCall):
    target = "kinesis"
    action = "kinesis:PutRecord"


class FunctionToFunction(FunctionCall):
    target = "lambda"
    action = "lambda:InvokeFunction"


class FunctionToBucket(FunctionCall):
    target = "s3"
    action = "s3:PutObject"


class FunctionToTopic(FunctionCall):
    target = "sns"
    action = "sns:Publish"


class FunctionToQueue(FunctionCall):
    target = "sqs"
    action = "sqs:SendMessage"

    def address(self, target: Queue) -> str:
        return target.config["url"]


class FunctionToStateMachine(FunctionCall):
    target = "stepfunctions"
    action = "states:StartExecution"
