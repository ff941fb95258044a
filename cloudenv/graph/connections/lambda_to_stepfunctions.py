"""A function starts a state machine."""

from cloudenv.graph.connections._function_call import FunctionCall


class FunctionToStateMachine(FunctionCall):
    target = "stepfunctions"
    action = "states:StartExecution"
