"""An event bus's rule publishes to a topic."""

from cloudenv.graph.connections._rule_target import RuleTarget


class BusToTopic(RuleTarget):
    target = "sns"
    action = "sns:Publish"
