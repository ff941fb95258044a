"""A function invokes another, without waiting for it."""

from cloudenv.graph.connections._function_call import FunctionCall


class FunctionToFunction(FunctionCall):
    target = "lambda"
    action = "lambda:InvokeFunction"
