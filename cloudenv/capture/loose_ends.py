"""Reports the wiring in a stack that the graph has no edge for."""

import re
from collections.abc import Iterator, Sequence

from cloudenv.aws import access
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.call_specs import CallSpec
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import unqualified

_OUR_ARN = re.compile(
    rf"arn:aws:(?:lambda:[\w-]+:{ACCOUNT_ID}:function:[\w-]+|(?:sqs|sns):[\w-]+:{ACCOUNT_ID}:[\w.-]+)"
)
_WIRING = (
    "rules", "subscriptions", "notifications", "redrive", "target", "definition", "methods", "dead_letter",
)  # fmt: skip


def to_nothing(inventory: Inventory) -> Iterator[str]:
    """Wiring to a function, a queue or a topic that does not exist."""
    for resource in inventory:
        text = str([resource.config.get(name) for name in _WIRING])
        own = {each["arn"] for each in resource.config.get("subscriptions", ())}
        for arn in dict.fromkeys(_OUR_ARN.findall(text)):
            if not (access.owner_of(inventory, unqualified(arn)) or arn in own):
                yield f"{resource.id} sends to {arn}, which does not exist"


def beyond_the_graph(inventory: Inventory) -> Iterator[str]:
    """Wiring to what is no node, such as a log group, an email address or any API call."""
    for resource in inventory:
        for target in _targets_of(resource):
            if not (_OUR_ARN.match(target) or inventory.at(target)):
                yield f"{resource.id} -> {target}: a task cannot require this kind of connection"


def _targets_of(resource: Resource) -> Iterator[str]:
    config = resource.config
    match resource.kind:
        case "events":
            yield from (each["Arn"] for rule in config["rules"] for each in rule["targets"])
        case "scheduler":
            yield config["target"]["Arn"]
        case "sns":
            protocols = (each["protocol"] for each in config["subscriptions"])
            yield from (f"{each} subscribers" for each in protocols if each not in ("sqs", "lambda"))
        case "apigateway":
            for each in config["methods"]:
                if each["integration"] not in (None, "MOCK") and ":lambda:path/" not in (each["uri"] or ""):
                    yield f"what {each['method']} {each['path']} is integrated with"


def unchecked(stack: Sequence[CallSpec]) -> Iterator[str]:
    for each in stack:
        if each.payload.get("ProtocolType") == "WEBSOCKET":
            yield "WebSocket APIs: their routes are kept, but not checked"
        elif each.operation == "PutSubscriptionFilter":
            yield "log groups' subscription filters: their routes are kept, but not checked"
