"""What an episode's configuration is compared with."""

from collections.abc import Iterator
from dataclasses import replace

from cloudenv.aws import encryption
from cloudenv.aws.account import Account
from cloudenv.aws.names import node_id
from cloudenv.goals.permissions import holders
from cloudenv.goals.scenario import Scenario
from cloudenv.graph.checks import check
from cloudenv.graph.context import context_of
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource


class Baseline:
    """A part of a resource worked, and needed no change, if it is the same at the start and when healthy."""

    def __init__(self, scenario: Scenario) -> None:
        self.start, self.healthy, self.fleet = scenario.account.inventory, scenario.healthy, scenario.fleet
        self.bystanders = set(scenario.bystander_ids)
        links = zip(scenario.links, scenario.graph.connections, strict=True)
        self.faulty = [link for link, state in links if not state.edge.valid]
        unauthorised = (state.edge for state in scenario.graph.connections if state.problems[1])
        ends = filter(
            None, (self.start.get(id) for edge in unauthorised for id in (edge.source, edge.target))
        )
        # Where the permission that a connection lacks could be given.
        self.may_grant = {each.id for end in ends for each in _deciding_for(end, self.start) if each}

    def versions_of(self, id: str) -> list[tuple[Resource, Inventory]]:
        """The resource at the start and when healthy, where it exists, each with its inventory."""
        return [(each, state) for state in (self.start, self.healthy) if (each := state.get(id))]

    def fails_with(self, account: Account, now: Resource, config: Json) -> bool:
        """Whether a faulty connection would fail more checks if the resource had those fields put back."""
        put_back = {now.id: replace(now, config={**now.config, **config})}
        context = context_of(account)
        undone = context._replace(inventory=context.inventory.with_versions(put_back, context.inventory))
        near = (link for link in self.faulty if now.kind == "iam" or now.id in (link.source, link.target))
        return any(
            sum(map(bool, check(undone, link).problems)) > sum(map(bool, check(context, link).problems))
            for link in near
        )


def _deciding_for(end: Resource, inventory: Inventory) -> Iterator[Resource | None]:
    """The resources in which a connection with that end could be authorised."""
    roles = [end] if end.kind == "iam" else list(filter(None, map(inventory.at, holders.roles_of(end))))
    yield from (end, encryption.key_of(inventory, end), *roles)
    for role in roles:
        yield from map(inventory.at, (role.config["boundary"] or "", *role.config["attached_policies"]))
    for group in end.config.get("security_groups", ()):
        yield inventory.get(node_id("security-group", group, end.region))
