"""The targets of rules that are no nodes of the graph: archives and log groups."""

from cloudenv.aws.account import Account
from cloudenv.aws.services import events
from cloudenv.graph.inputs import input_for
from cloudenv.models import Json
from cloudenv.resources.messaging import EventBus


def record(account: Account, bus: EventBus, event: Json) -> None:
    events.archive(account, bus, event)
    for rule in bus.config["rules"]:
        for target in rule["targets"] if rule["enabled"] else ():
            if ":log-group:" in target["Arn"] and events.takes(rule["arn"], rule["pattern"], event):
                events.write_log(account, bus.region, target["Arn"], input_for(target, event, rule["arn"]))
