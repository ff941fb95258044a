"""The ways in which a request might get from a name or a load balancer to one of its target groups."""

import re
from collections.abc import Iterator

from cloudenv.graph.web import front
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.web import Balancer


def entries_of(inventory: Inventory, balancer: Balancer) -> Iterator[list[Json]]:
    """The connection before it, for each name that leads to it, and then none."""
    for name in inventory.of_kind("route53"):
        if any(end is balancer for _, end in front.answers(inventory, name)):
            yield [{"from": name.id, "to": balancer.id}]
    yield []


def ways_to(balancer: Balancer, group_id: str, group_arn: str) -> Iterator[Json]:
    """A connection for each path that a rule for the group asks for."""
    rules = (rule for each in balancer.config["listeners"] for rule in each["ordered_rules"])
    patterns = (
        pattern
        for rule in rules
        if group_arn in front.forwards_of(rule)
        for pattern in rule["conditions"].get("path-pattern", ["/", "/*"])
    )
    for path in dict.fromkeys("/" + re.sub(r"[*?]", "x", each).removeprefix("/") for each in patterns):
        yield {"from": balancer.id, "to": group_id, "path": path}
