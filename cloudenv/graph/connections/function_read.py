"""A function's code reads an object, a message, a row, a secret or a parameter."""

from dataclasses import dataclass

from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.connections.function_call import (
    CodeRoute,
    FunctionCall,
    FunctionToBucket,
    FunctionToQueue,
)
from cloudenv.graph.entries import entering
from cloudenv.graph.kind import Edit, RequiredEdge
from cloudenv.graph.route import Route
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.serverless import Function
from cloudenv.resources.stores import Secret


class FunctionFromBucket(FunctionToBucket):
    via = "read"
    action = "s3:GetObject"

    def request(self, route: CodeRoute, event: Json) -> ApiCall:
        return ApiCall("s3", "GetObject", {"Bucket": route.target.name, "Key": route.config["link"].object})


class FunctionFromQueue(FunctionToQueue):
    via = "read"
    action = "sqs:ReceiveMessage"

    def request(self, route: Route, event: Json) -> ApiCall:
        return ApiCall(
            "sqs",
            "ReceiveMessage",
            {"QueueUrl": self.address(route.target), "VisibilityTimeout": 0, "WaitTimeSeconds": 0},
        )


@dataclass(frozen=True)
class FunctionFromTable(FunctionCall):
    operation: str = "GetItem"
    target = "dynamodb"
    via = "read"

    def __post_init__(self) -> None:
        vars(self).update(action=f"dynamodb:{self.operation}")

    def request(self, route: CodeRoute, event: Json) -> ApiCall:
        row = entering(route.target, route.config["link"].sample, {}, event["id"]).payload["Item"]
        key = {name: row.get(name, row["id"]) for name in route.target.config["key_attributes"]}
        name, value = next(iter(key.items()))
        asking: dict[str, Json] = {
            "GetItem": {"Key": key},
            "Query": {
                "KeyConditionExpression": "#key = :key",
                "ExpressionAttributeNames": {"#key": name},
                "ExpressionAttributeValues": {":key": value},
            },
            "Scan": {"Limit": 1},
        }
        return ApiCall("dynamodb", self.operation, {"TableName": route.target.name, **asking[self.operation]})


class FunctionToSecret(FunctionCall):
    target = "secretsmanager"
    action = "secretsmanager:GetSecretValue"
    carries_events = False

    def request(self, route: Route, event: Json) -> ApiCall:
        return ApiCall("secretsmanager", "GetSecretValue", {"SecretId": route.target.arn})

    def switched_off(self, route: Route[Function, Secret]) -> str | None:
        if route.target.config["marked_for_deletion"]:
            return f"{route.target.id} is marked for deletion"
        return None if route.target.config["version"] else f"{route.target.id} has no value"

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        def keep(link: RequiredEdge, inventory: Inventory, operation: str = "RestoreSecret") -> list[ApiCall]:
            return [ApiCall("secretsmanager", operation, {"SecretId": link.target_name})]

        return super().wiring_faults(link, decoy) | self.rewirings(
            link, keep, deleted_secret={"operation": "DeleteSecret"}
        )


class FunctionToParameter(FunctionCall):
    target = "ssm"
    action = "ssm:GetParameter"
    carries_events = False

    def request(self, route: Route, event: Json) -> ApiCall:
        return ApiCall("ssm", "GetParameter", {"Name": route.target.name, "WithDecryption": True})
