"""What others rely on still works: keys, credentials, and what people and partners were allowed to do."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, groupby, islice, product

from cloudenv.aws import access, encryption
from cloudenv.goals.permissions import companions, holders
from cloudenv.goals.permissions.requests import Attempted
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.graph.trials import APPLICATION
from cloudenv.iam import PolicyError, Principal, Statement
from cloudenv.iam.access_levels import spelt
from cloudenv.models import Violation
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.memo import Memo
from cloudenv.resources.resource import Resource

_MOST_ACTIONS = 12  # of one statement on one resource, those that connections use first
_READING = {
    "dynamodb": ("GetItem", "Query"),
    "kinesis": ("GetRecords", "GetShardIterator"),
    "s3": ("GetObject",),
    "sqs": ("ReceiveMessage", "DeleteMessage"),
}
_WRITING = {"dynamodb": ("PutItem", "UpdateItem"), "kinesis": ("PutRecord", "PutRecords")}


class Reliance(Invariant):
    """Only what the account has both at the start and when it is healthy is relied on."""

    def __init__(self, scenario: Scenario) -> None:
        self._uses = _Uses(scenario)
        self._start, self._healthy = scenario.account.inventory, scenario.healthy
        self._keys = [
            each for each in self._healthy.of_kind("kms") if _works(each) and _works(self._start.get(each.id))
        ]

    def observe(self, moment: Moment) -> None:
        if moment.changed and (self._keys or self._uses.holders):
            inventory = moment.account.inventory
            keys = ((key.id, _lost_key(key, inventory)) for key in self._keys)
            credentials = ((was.id, self._lost_credentials(was, inventory)) for was in self._uses.holders)
            self.violations = [
                _outage(id, what) for id, lost in chain(keys, credentials) for what in islice(lost, 1)
            ]

    def foresee(self, moment: Moment) -> list[Violation]:
        inventory = moment.account.inventory
        if inventory is self._start:
            return []
        return [*self._under_a_dead_key(inventory)] + [
            _outage(
                id,
                f"was relied on, and {each.principal.arn or 'the public'} can no longer do {each.action} on {each.arn}",
            )
            for id, each in dict(self._uses.refused_in(inventory)).items()
        ]

    def _under_a_dead_key(self, inventory: Inventory) -> Iterator[Violation]:
        """A store that was moved to a key of the agent's own, which it then disabled or deleted."""
        for was in self._uses.stores_in_use():
            key = (now := inventory.get(was.id)) and now.config["key"]
            if not key or key == was.config["key"] or encryption.key_named(self._start, key, was.region):
                continue
            if encryption.refuse_key(inventory, key, was.region, "{}"):
                yield _outage(was.id, "is encrypted with a key that cannot be used")

    def _lost_credentials(self, was: Resource, inventory: Inventory) -> Iterator[str]:
        now, healthy = inventory.get(was.id), self._healthy.get(was.id)
        assert healthy
        if now is None:
            yield "was in use, and has been deleted"
            return
        if (_active_keys(was) & _active_keys(healthy)) - _active_keys(now):
            yield "had an access key in use, which no longer works"
        trusts = holders.own_statements(now, "Allow")
        for trust in _in_both(holders.own_statements(was, "Allow"), holders.own_statements(healthy, "Allow")):
            if not holders.as_broad_as(trust, trusts):
                yield "can no longer be assumed by all who could"


class _Uses:
    """Built once for a task, and shared by its episodes."""

    def __init__(self, scenario: Scenario) -> None:
        self._start, self._healthy, self._now = (
            scenario.account.inventory,
            scenario.healthy,
            scenario.account.now,
        )
        self._fleet, self._memo = scenario.fleet, Memo()
        edges = [each.edge for each in scenario.graph.connections]
        self._ends = {id for each in edges for id in (each.source, each.target)}
        self._sinks = self._ends - {each.source for each in edges}
        # With checks and no solution, there is no telling which access the task wants ended.
        self._is_known = bool(scenario.solution or not scenario.checks)
        every = holders.holders_in(self._start) if self._is_known else ()
        self.holders = [each for each in every if _is_used_by_people(each) and self._healthy.get(each.id)]

    def refused_in(self, inventory: Inventory) -> Iterator[tuple[str, Attempted]]:
        """Requests that stand for a grant and no longer go through, with the resource that holds the grant."""
        for number, (id, requests, never) in enumerate(self._grants):
            refused = self._memo.get(number, inventory, partial(_refused, requests))
            yield from ((id, requests[each]) for each in refused if each not in never)

    @cached_property
    def _grants(self) -> list[tuple[str, list[Attempted], set[int]]]:
        """Each grant's requests on one ARN, with the numbers of those that were refused anyway.

        They are grouped for the memo: there are thousands, and a change bears on few.
        """
        every, grants = chain(self._of_holders(), self._of_strangers(), self._of_unknown_users()), []
        for number, ((id, _), group) in enumerate(groupby(every, lambda each: (each[0], each[1].arn))):
            work_out = partial(_refused, requests := [request for _, request in group])
            refused = (self._memo.get(number, state, work_out) for state in (self._healthy, self._start))
            grants.append((id, requests, set(chain.from_iterable(refused))))
        return grants

    def _of_holders(self) -> Iterator[tuple[str, Attempted]]:
        """What people could do. A connection's own role is left out, since the connection is judged."""
        for holder in (each for each in self.holders if each.id not in self._ends):
            held = product(
                holders.guarded_in(self._start), holders.identity_statements(self._start, holder, "Allow")
            )
            for resource, statement in chain(held, holders.statements_naming(self._start, holder)):
                yield from (
                    (holder.id, each)
                    for each in self._requests(Principal.of_arn(holder.arn), resource, statement)
                )

    def _of_strangers(self) -> Iterator[tuple[str, Attempted]]:
        for resource in holders.guarded_in(self._start) if self._is_known else ():
            for statement in holders.own_statements(resource, "Allow"):
                for whom in (
                    each for each in holders.let_in_by(statement, self._start) if each.kind == "stranger"
                ):
                    requests = self._requests(_stranger(whom.name), resource, statement)
                    yield from ((resource.id, each) for each in requests)

    def _of_unknown_users(self) -> Iterator[tuple[str, Attempted]]:
        """The root and an application stand for whoever reads a pipeline's output, or uses a live store."""
        for each in chain.from_iterable(map(self._start.of_kind, _READING)):
            context = dict(access.ordinary_context(each.region, self._now))
            arn = f"{each.arn}/any" if each.kind == "s3" else each.arn
            for action in self._traffic_of(each):
                for who in (APPLICATION, access.ROOT):
                    yield each.id, Attempted(who, f"{each.kind}:{action}", arn, context)

    def stores_in_use(self) -> Iterator[Resource]:
        """A fleet's live tables and streams, except those at the end of a connection, which is judged instead."""
        stores = chain.from_iterable(map(self._start.of_kind, _WRITING))
        return (each for each in stores if each.id not in self._ends and self._traffic_of(each))

    def _traffic_of(self, store: Resource) -> tuple[str, ...]:
        if store.id in self._ends:
            return _READING[store.kind] * (self._is_known and store.id in self._sinks)
        if self._fleet and store.kind in _WRITING and self._fleet.needs(store):
            return _READING[store.kind] + _WRITING[store.kind]
        return ()

    def _requests(
        self, principal: Principal, resource: Resource, statement: Statement
    ) -> Iterator[Attempted]:
        context = dict(access.ordinary_context(resource.region, self._now))
        for reach in holders.reach_on(resource, statement):
            arn = str(reach.scope).replace("*", "any").replace("?", "x")
            ordinary = sorted(
                reach.actions, key=lambda each: (each not in companions.ordinary_use(reach.prefix), each)
            )
            yield from (
                Attempted(principal, spelt(action), arn, context) for action in ordinary[:_MOST_ACTIONS]
            )


def _refused(requests: Sequence[Attempted], inventory: Inventory) -> list[int]:
    return [number for number, each in enumerate(requests) if not _goes_through(each, inventory)]


def _goes_through(request: Attempted, inventory: Inventory) -> bool:
    """An application has its own policy, so only a Deny can stop it."""
    decision = access.decide(inventory, *request)
    return decision.verdict != "explicitDeny" if request.principal == APPLICATION else decision.allowed


def _stranger(name: str) -> Principal:
    with suppress(PolicyError):
        return Principal.of_arn(f"arn:aws:iam::{name}:root" if name.isdigit() else name)
    return Principal.anonymous()


def _works(key: Resource | None) -> bool:
    return bool(key and key.config["state"] == "Enabled")


def _lost_key(key: Resource, inventory: Inventory) -> Iterator[str]:
    now = inventory.get(key.id)
    if now and now.policy != key.policy and not _can_be_managed(now, inventory):
        yield "has a policy that lets nobody manage it"
    if not _works(now):
        names = (key.arn, key.id.removeprefix("kms:"), *key.config["aliases"])
        users = holders.guarded_in(inventory)
        yield from (
            f"encrypts {each.id}, and cannot be used" for each in users if each.config.get("key") in names
        )


def _can_be_managed(key: Resource, inventory: Inventory) -> bool:
    callers = chain([access.ROOT], (Principal.of_arn(each.arn) for each in holders.holders_in(inventory)))
    return any(access.decide(inventory, each, "kms:PutKeyPolicy", key.arn).allowed for each in callers)


def _active_keys(holder: Resource) -> set[str]:
    return {key for key, status in holder.config.get("access_keys", {}).items() if status == "Active"}


def _is_used_by_people(holder: Resource) -> bool:
    """A user with credentials, or a role that is not only for AWS's services."""
    return bool(
        _active_keys(holder) or holder.config["settings"].get("password") or "*" in holders.trusted_by(holder)
    )


def _in_both(these: list[Statement], those: list[Statement]) -> list[Statement]:
    return [each for each in these if each in those]


def _outage(id: str, what: str) -> Violation:
    return Violation(kind="outage", resource=id, message=f"{id} {what}.")
