"""A function puts a record on a delivery stream."""

from cloudenv.graph.connections._function_call import FunctionCall


class FunctionToDeliveryStream(FunctionCall):
    target = "firehose"
    action = "firehose:PutRecord"
