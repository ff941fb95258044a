"""A function writes a row."""

from cloudenv.graph.connections._function_call import FunctionCall


class FunctionToTable(FunctionCall):
    target = "dynamodb"
    action = "dynamodb:PutItem"
