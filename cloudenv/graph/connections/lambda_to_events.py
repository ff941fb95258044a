"""A function puts an event on a bus."""

from cloudenv.graph.connections._function_call import FunctionCall


class FunctionToBus(FunctionCall):
    target = "events"
    action = "events:PutEvents"
