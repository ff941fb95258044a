"""A function publishes to a topic."""

from cloudenv.graph.connections._function_call import FunctionCall


class FunctionToTopic(FunctionCall):
    target = "sns"
    action = "sns:Publish"
