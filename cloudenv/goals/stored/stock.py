"""What a task's account stores at the start. Each service's part is read when it is first asked for."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import networkx as nx

from cloudenv.aws.account import Account
from cloudenv.aws.stores import Store, StoredItem, as_bytes, store_of
from cloudenv.engine import new_account
from cloudenv.goals.checks import solution
from cloudenv.goals.scenario import Scenario
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.graph.application import Application
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

DISKS = "disks"  # in place of a package's name, for what the emulator stores no contents of
# moto's packages whose contents calls read and write.
HOLDING = ("s3", "sqs", "kinesis", "dynamodb", "secretsmanager", "ssm", "logs")
PACKAGES = (*HOLDING, "events", "awslambda", "cognitoidp", DISKS)
# With the field that says what each is a copy of.
DISK_KINDS = {
    **dict.fromkeys(("volume", "rds", "rds-cluster", "elasticache", "replication-group")),
    "snapshot": "volume",
    "rds-snapshot": "database",
    "rds-cluster-snapshot": "database",
    "cache-snapshot": "cache",
}
_PAST_ANY_DELAY = 1000  # seconds; a message can be delayed for 900


class Shelf(NamedTuple):
    """A store as it was."""

    items: Mapping[Any, Sequence[StoredItem]]
    lifetimes: Mapping[Any, float]
    witnesses: Sequence[Any]  # the places at which any harm to it shows


def stores_in(account: Account, package: str) -> Mapping[str, Store]:
    """For use inside `Account.inspect`."""
    if package != DISKS:
        return account.stores(package)
    disks = (each for kind in DISK_KINDS for each in account.inventory.of_kind(kind))
    return {each.id: store_of(each.id, _disk(each)) for each in disks}


def _disk(resource: Resource) -> StoredItem:
    field = DISK_KINDS[resource.kind]
    content = as_bytes(f"{resource.kind} {resource.config[field] if field else resource.id}")
    return StoredItem(content, obstacle="is archived" if resource.config.get("archived") else None)


def shelves_in(account: Account, package: str) -> dict[str, Shelf]:
    def read() -> dict[str, Shelf]:
        return {
            id: Shelf(
                {place: store.read(place) for place in store.places}, store.lifetimes, [*store.witnesses()]
            )
            for id, store in stores_in(account, package).items()
        }

    return account.inspect(read)


class Stock:
    """Built once for a task, and shared by its episodes."""

    def __init__(self, scenario: Scenario) -> None:
        self._state, self._seed, self._fleet = scenario.start, scenario.account.seed, scenario.fleet
        self._mends, self._solution = scenario.mends, scenario.solution
        self._before_setup = scenario.before_faults
        self.inventory: Inventory = scenario.start.inventory
        self._healthy, self._as_built = scenario.healthy, scenario.solved
        self.now = scenario.start.clock.now
        self.edges = scenario.graph.edges
        self._application = scenario.start.facts[Application]
        self.left_open = set(filter(scenario.leaves_open, HOLDING))
        self._shelves: dict[str, Mapping[str, Shelf]] = {}
        self._routes: dict[str, frozenset[str]] = {}

    def account(self) -> Account:
        return new_account(self._state, self._seed)

    def solved(self) -> Account:
        """A new account, with the task's own solution played in it, and its backlog worked off."""
        account = self.account()
        solution.play(account, self._mends, self._solution)
        account.advance(_PAST_ANY_DELAY, every_retry=False)
        return account

    def of(self, package: str) -> Mapping[str, Shelf]:
        if package not in self._shelves:
            self._shelves[package] = shelves_in(self.account(), package)
        return self._shelves[package]

    def had(self, package: str, id: str, place: Any, content: bytes) -> bool:
        shelf = self.of(package).get(id)
        return shelf is not None and any(each.content == content for each in shelf.items.get(place, ()))

    def is_data(self, id: str, item: StoredItem) -> bool:
        """Whether the item is watched. A fleet's ledger judges its resources, and a declared function has no code."""
        if (resource := self.inventory.get(id)) is None:
            return True
        if resource.kind == "lambda":
            return item.content.decode() not in self._application.programs
        if resource.config.get("replication_group"):  # its group has the data
            return False
        if self._fleet and self._fleet.asset_of(resource):
            return False
        comes_with_the_fleet = self._fleet and resource.kind != "rds" and self._before_setup.get(id)
        return not (resource.kind in DISK_KINDS and (comes_with_the_fleet or resource.config.get("root")))

    def filters_as_it_should(self, function: str, inventory: Inventory) -> bool:
        """Whether its mappings have no filters but those of the healthy account."""
        now, healthy = inventory.get(function), self._healthy.get(function)
        return bool(now and healthy and _filters_of(now) <= _filters_of(healthy))

    @property
    def samples(self) -> set[str]:
        return {link.sample.text for link in self._application.required}

    @cached_property
    def in_use(self) -> set[tuple[str, str]]:
        """The places whose present value the pipeline reads."""
        links = self._application.required
        return {
            (link.target, link.object or "")
            for link in links
            if link.object or link.kind.target in ("secretsmanager", "ssm")
        }

    @cached_property
    def outputs(self) -> set[str]:
        """What the pipeline's functions write to."""
        return {
            each.edge.target
            for each in self.edges
            if each.carries_events and each.edge.source.startswith("lambda:")
        }

    @cached_property
    def test_places(self) -> set[tuple[str, str]]:
        """The objects that the objective's own test event overwrites."""
        return {
            (id, link.sample.key)
            for link in self._application.required
            for id in (link.source, link.target)
            if id.startswith("s3:") and link.object is None
        }

    @cached_property
    def inlets(self) -> dict[str, set[str]]:
        """The pipeline's stores, each with the prefixes under which data arrives in it."""
        ends = {id for each in self.edges for id in (each.edge.source, each.edge.target)}
        logs = {f"logs:/aws/lambda/{id.partition(':')[2]}" for id in ends if id.startswith("lambda:")}
        folders: dict[str, set[str]] = {}
        for link in self._application.required:
            source, key = self.inventory.get(link.source), link.object or link.sample.key
            folder = key.removesuffix(PurePosixPath(key).name)
            for id in (each for each in (link.source, link.target) if each.startswith("s3:")):
                folders.setdefault(id, set()).add(source.config.get("prefix", folder) if source else folder)
        return {id: folders.get(id, {""}) for id in ends | logs}

    def route(self, id: str) -> frozenset[str]:
        """Where a message from there may rightly go: as far as the first function, or back to its source queue."""
        if id not in self._routes:
            self._routes[id] = frozenset(self._on_the_way_from(id))
        return self._routes[id]

    def _on_the_way_from(self, id: str) -> set[str]:
        flow, dead_letters = self._flows
        if id not in flow:  # nothing says where its messages belong
            return {id, *flow} if id.startswith("sqs:") else {id}
        sources = {id, *(nx.ancestors(dead_letters, id) if id in dead_letters else ())}
        sources |= {each for source in sources if source.startswith("lambda:") for each in flow.pred[source]}
        before_functions = nx.subgraph_view(
            flow, filter_edge=lambda source, _: not source.startswith("lambda:")
        )
        return sources.union(*(nx.descendants(before_functions, each) for each in sources))

    @cached_property
    def _flows(self) -> tuple["nx.DiGraph[str]", "nx.DiGraph[str]"]:
        edges = [*self.edges, *(AccountGraph(self._as_built()).edges if self._solution else ())]
        dead = (each for each in edges if each.key.endswith(("(dead-letter)", "Redrive")))
        return (
            nx.DiGraph((each.edge.source, each.edge.target) for each in edges),
            nx.DiGraph((each.edge.source, each.edge.target) for each in dead),
        )


def _filters_of(function: Resource) -> set[tuple[str, ...]]:
    return {(each["source"], *each["filters"]) for each in function.config["mappings"] if each["filters"]}
