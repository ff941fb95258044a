"""A function puts a record on a stream."""

from cloudenv.graph.connections._function_call import FunctionCall


class FunctionToStream(FunctionCall):
    target = "kinesis"
    action = "kinesis:PutRecord"
