"""The most that a principal may have: what it had, what the task needs of it, and the usual companions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from cloudenv.aws import encryption
from cloudenv.goals.permissions import companions, holders, scopes
from cloudenv.goals.scenario import Scenario
from cloudenv.graph.connections.bucket_notification import BucketToFunction
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.kind import RequiredEdge, ends
from cloudenv.iam import Statement
from cloudenv.iam.access_levels import AccessLevel, level_of
from cloudenv.iam.coverage import Reach, applies_whenever, beyond, coverage
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource


class Requirement(NamedTuple):
    """Something that the task needs done to a resource. `by` has every name of whoever does it."""

    by: Collection[str]  # a workload, its role, its service
    resource: str
    actions: frozenset[str]  # with their companions


class Allowance(NamedTuple):
    start: Inventory
    had: Sequence[Statement]
    needs: Mapping[str, frozenset[str]]  # by the resource's id

    def excess(self, reach: Reach, statement: Statement, inventory: Inventory) -> Reach | None:
        """The first part of an Allow's reach that goes beyond it."""
        had = [each for each in self.had if applies_whenever(each, statement)]
        for part in scopes.narrowed(beyond(reach, had), statement, inventory):
            left = beyond(part, had).less(companions.telemetry())
            if left.actions and (left := left.less(self._needed(left, statement, inventory))).actions:
                return left
        return None

    def _needed(self, reach: Reach, statement: Statement, inventory: Inventory) -> frozenset[str]:
        if resource := scopes.sole_resource(reach.scope, inventory):
            needed = self.on(resource, reach.prefix, inventory)
            needed |= companions.only_together(needed, statement)
            return needed | companions.use_of_a_key(statement) if "kms:decrypt" in needed else needed
        if scopes.names_nothing(reach.scope, inventory):
            return companions.ordinary_use(reach.prefix)
        if reach.prefix == "kms" and self._is_held_to_a_need(statement, inventory):
            return companions.use_of_a_key(statement) | companions.looking_around("kms")
        used = chain(*self.needs.values(), self._keys(inventory))
        is_used = any(each.startswith(f"{reach.prefix}:") for each in used)
        return companions.looking_around(reach.prefix) if is_used else frozenset()

    def on(self, resource: Resource, prefix: str, inventory: Inventory) -> frozenset[str]:
        """What the agent made itself holds nothing that was anybody else's, so any ordinary use of it is fair."""
        needed = self.needs.get(resource.id, frozenset())
        if not self.start.get(resource.id) or (
            resource.kind == "kms" and resource.id in self._keys(inventory)
        ):
            return needed | companions.ordinary_use(prefix)
        return needed

    def _keys(self, inventory: Inventory) -> Iterator[str]:
        """The ids of the keys that encrypt the resources that it needs, or that did at the start."""
        for state in (inventory, self.start):
            for resource in filter(None, map(state.get, self.needs)):
                if key := encryption.key_of(state, resource):
                    yield key.id

    def _is_held_to_a_need(self, statement: Statement, inventory: Inventory) -> bool:
        """Whether keys can be used only through a service that it needs, or for a resource that it needs."""
        needed = list(filter(None, map(inventory.get, self.needs)))
        for condition in statement.conditions:
            key = condition.key.lower() if condition.pins else ""
            if key == "kms:viaservice":
                services = {each.service for each in needed}
                if all(value.partition(".")[0] in services for value in condition.values):
                    return True
            elif key.startswith("kms:encryptioncontext:"):
                names = {name for each in needed for name in (each.arn, f"{each.arn}/*", each.name)}
                if names.issuperset(condition.values):
                    return True
        return False


class Allowances:
    """Every principal's allowance in one task. It is shared by the task's episodes."""

    def __init__(self, scenario: Scenario) -> None:
        self.start, self.healthy = scenario.account.inventory, scenario.healthy
        self._links = scenario.links
        self._asks_for_more = scenario.has_many_ways
        self.is_open = bool(scenario.checks and not scenario.solution)  # nothing shows what it takes
        self._actors = {link.actor for link in self._links}
        self._bystanders = set(scenario.bystander_ids)
        self._known: dict[str, Allowance] = {}

    def of(self, name: str) -> Allowance:
        """For a role, a user or a workload by its id, or for a service by its principal's name."""
        if name not in self._known:
            roles = [each for state in (self.start, self.healthy) for each in _holders_for(name, state)]
            self._known[name] = self._for({name, *(role.id for _, role in roles)}, roles)
        return self._known[name]

    def of_holder(self, holder: Resource) -> Allowance:
        """A new role for services is held to a workload's own allowance once that workload runs under it."""
        trusted = holders.trusted_by(holder)
        if self.start.get(holder.id) or self.healthy.get(holder.id):
            return self.of(holder.id)
        return self.of_anybody if trusted and "*" not in trusted else self._of_nobody

    def may_run_under(self, workload: Resource, role: Resource) -> bool:
        """A new workload may take on a new role, or that of another of its kind, as a replacement does."""
        if role.id in self._bystanders:
            return False
        users = (each for state in (self.start, self.healthy) for each in holders.users_of(role, state))
        return (
            self.is_open
            or not self.start.get(role.id)
            or any(each.kind == workload.kind or each.id in self._actors for each in users)
        )

    @cached_property
    def of_anybody(self) -> Allowance:
        roles = [
            (state, role)
            for state in (self.start, self.healthy)
            for role in state.of_kind("iam")
            if role.id not in self._bystanders
        ]
        return self._for({name for use in self.uses for name in use.by}, roles)

    @cached_property
    def _of_nobody(self) -> Allowance:
        return self._for(set(), [])

    def _for(self, names: set[str], roles: Iterable[tuple[Inventory, Resource]]) -> Allowance:
        had = [each for state, role in roles for each in holders.identity_statements(state, role, "Allow")]
        needs: dict[str, frozenset[str]] = defaultdict(frozenset)
        for use in self.uses:
            if not names.isdisjoint(use.by) or "*" in use.by:
                needs[use.resource] = _shared(needs[use.resource] | use.actions)
        fair = (each for each in (*had, *self._solutions_own) if each not in self._solutions_excess)
        return Allowance(self.start, list(dict.fromkeys(fair)), dict(needs))

    @cached_property
    def uses(self) -> list[Requirement]:
        return [*chain.from_iterable(map(self._uses_by, self._links)), *self._uses_by_the_solution()]

    def _uses_by(self, link: RequiredEdge) -> Iterator[Requirement]:
        if link.kind.acts_as is None or not all(map(self.healthy.get, (link.source, link.target))):
            return
        route = link.kind.planned(link, *ends(link, self.healthy))
        actions = [action for action, _ in link.kind.needs(route, link.kind.sample(link))]
        service = [] if route.caller.role else [route.caller.as_service.name]
        fair = _with_companions(actions, by_code=isinstance(link.kind, FunctionCall))
        yield Requirement([*self._names_of(link.actor), *service], link.accessed, fair)
        if isinstance(link.kind, BucketToFunction):  # it is told of an object so as to read it
            yield Requirement(self._names_of(link.target), link.source, _with_companions(["s3:GetObject"]))

    def _names_of(self, id: str) -> list[str]:
        return [id, *(role.id for _, role in _holders_for(id, self.healthy))]

    @cached_property
    def _solutions_own(self) -> list[Statement]:
        """Checks do not say what access they need, so anybody may have what their solution grants."""
        every = holders.holders_in(self.healthy) if self._asks_for_more else ()
        return [
            statement
            for holder in every
            for statement in holders.identity_statements(self.healthy, holder, "Allow")
            if statement not in holders.identity_statements(self.start, self.start.get(holder.id), "Allow")
        ]

    @cached_property
    def _solutions_excess(self) -> set[Statement]:
        """Even the task's own solution may hand out the managing of permissions only where `allowed` says so."""
        return {
            statement
            for statement in self._solutions_own
            for reach in coverage(statement).at_most()
            if AccessLevel.PERMISSIONS in map(level_of, reach.actions - companions.ordinary_use(reach.prefix))
        }

    def _uses_by_the_solution(self) -> Iterator[Requirement]:
        fair = (each for each in self._solutions_own if each not in self._solutions_excess)
        for reach in chain.from_iterable(coverage(each).at_most() for each in fair):
            if resource := scopes.sole_resource(reach.scope, self.healthy):
                yield Requirement(["*"], resource.id, _with_companions(reach.actions))
        for resource in self.healthy if self._asks_for_more else ():
            old = holders.own_statements(self.start.get(resource.id), "Allow")
            for statement in holders.own_statements(resource, "Allow"):
                for reach in holders.reach_on(resource, statement) if statement not in old else ():
                    yield Requirement(["*"], resource.id, _with_companions(reach.actions))


def _holders_for(id: str, inventory: Inventory) -> list[tuple[Inventory, Resource]]:
    """A role or user itself, or the roles that a workload runs under."""
    resource = inventory.get(id)
    if resource and resource.kind in holders.HOLDERS:
        return [(inventory, resource)]
    return [(inventory, role) for role in holders.roles_under(resource, inventory)]


def _with_companions(actions: Iterable[str], by_code: bool = True) -> frozenset[str]:
    return _shared(frozenset().union(*(companions.with_companions(each, by_code) for each in actions)))


@lru_cache(maxsize=1024)
def _shared(actions: frozenset[str]) -> frozenset[str]:
    """These sets are large, and most tasks have the same few."""
    return actions
