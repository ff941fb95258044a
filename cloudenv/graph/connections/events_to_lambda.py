"""An event bus's rule invokes a function."""

from cloudenv.graph.connections._rule_target import RuleTarget


class BusToFunction(RuleTarget):
    target = "lambda"
    action = "lambda:InvokeFunction"
