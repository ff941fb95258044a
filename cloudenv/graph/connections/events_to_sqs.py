"""An event bus's rule sends to a queue."""

from cloudenv.graph.connections._rule_target import RuleTarget


class BusToQueue(RuleTarget):
    target = "sqs"
    action = "sqs:SendMessage"
