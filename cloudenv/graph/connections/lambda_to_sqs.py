"""A function sends to a queue, or receives from it."""

from cloudenv.aws.inventory import Resource
from cloudenv.graph.connection import Route
from cloudenv.graph.connections._function_call import FunctionCall
from cloudenv.graph.request import Request
from cloudenv.models import Json


class FunctionToQueue(FunctionCall):
    target = "sqs"
    action = "sqs:SendMessage"

    def address(self, target: Resource) -> str:
        return str(target.config["url"])


class FunctionFromQueue(FunctionToQueue):
    via = "read"
    action = "sqs:ReceiveMessage"

    def request(self, route: Route, event: Json) -> Request:
        return Request(
            "sqs",
            "ReceiveMessage",
            {"QueueUrl": self.address(route.target), "VisibilityTimeout": 0, "WaitTimeSeconds": 0},
        )
