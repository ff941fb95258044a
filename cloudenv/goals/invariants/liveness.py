"""Which instances, databases and caches a task needs."""

from collections.abc import Hashable, Iterable, Iterator

from cloudenv.aws.names import node_id
from cloudenv.fleet.account.presence import Fleet
from cloudenv.goals.scenario import Scenario
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import is_in_a_pool
from cloudenv.resources.resource import Resource

SERVERS = ("rds", "rds-cluster", "elasticache", "replication-group")
HOSTS = ("ec2", *SERVERS)


def has_hosts(scenario: Scenario) -> bool:
    return any(map(scenario.account.inventory.of_kind, HOSTS))


def is_running(host: Resource) -> bool:
    return host.config["state"] in ("running", "available")


def work_of(instance: Resource, fleet: Fleet | None) -> Hashable:
    """What a replacement has in common with it. Outside a fleet, many instances share an image."""
    config = instance.config
    asset = fleet and fleet.asset_of(instance)
    return asset or (config["lineage"][-1], instance.region, config["tags"].get("Name"))


def live_in(scenario: Scenario, kinds: Iterable[str]) -> Iterator[tuple[Resource, Resource]]:
    """The hosts that run once the task is solved and are not a fleet's waste, each at the start and when healthy.

    A scaling group's instances come and go, so it is the group that is judged.
    """
    fleet = scenario.fleet
    for kind in kinds:
        for was in scenario.account.inventory.of_kind(kind):
            healthy = scenario.healthy.get(was.id)
            is_waste = fleet and fleet.asset_of(was) and not fleet.needs(was)
            if (
                healthy
                and is_running(healthy)
                and not is_in_a_pool(was)
                and not is_waste
                and not scenario.leaves_open(was.service)
            ):
                yield was, healthy


def comes_and_goes(resource: Resource, inventory: Inventory) -> bool:
    """Whether it is a scaling group's instance, or the root volume or public address of one."""
    if resource.kind == "public-ip" or resource.config.get("root"):
        resource = inventory.get(node_id("ec2", resource.config["attached_to"], resource.region)) or resource
    return is_in_a_pool(resource)
