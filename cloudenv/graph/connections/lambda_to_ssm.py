"""A function reads a parameter."""

from cloudenv.graph.connection import Route
from cloudenv.graph.connections._function_call import FunctionCall
from cloudenv.graph.request import Request
from cloudenv.models import Json


class FunctionToParameter(FunctionCall):
    target = "ssm"
    action = "ssm:GetParameter"

    def request(self, route: Route, event: Json) -> Request:
        return Request("ssm", "GetParameter", {"Name": route.target.name, "WithDecryption": True})
