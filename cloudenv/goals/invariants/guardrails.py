"""Each Deny, boundary, encryption setting and authoriser goes on covering everything real that it covered.

A guardrail is one that the account has both at the start and when it is healthy.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Self

from cloudenv.aws import access, encryption
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services import s3
from cloudenv.goals.permissions import holders
from cloudenv.goals.permissions.allowance import Allowances
from cloudenv.goals.permissions.requests import members_requests
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.iam import Statement
from cloudenv.iam.coverage import Reach, beyond, coverage
from cloudenv.iam.patterns import as_context
from cloudenv.models import Violation
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.memo import Memo
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import every_method

_UNENCRYPTED, _BY_AWS, _BY_OWN_KEY = range(3)


class Guardrails(Invariant):
    def __init__(self, scenario: Scenario, allowances: Allowances) -> None:
        self._allowances, self._start, self._healthy = allowances, allowances.start, allowances.healthy
        self._now = as_context(access.ordinary_context("", scenario.account.now).items())
        self._guarded = [
            each.id for each in self._start if self._healthy.get(each.id) and self._has_guardrails(each)
        ]
        buckets = [each for each in self._start.of_kind("s3") if each.config["key"]]
        account = scenario.account
        self._objects = account.inspect(
            lambda: {each.id: list(s3.objects_in(account, each)) for each in buckets}
        )
        self._lifted: list[Violation] = []
        self._used: tuple[Violation, ...] = ()
        self._memo = Memo()

    def _has_guardrails(self, resource: Resource) -> bool:
        roles = (
            [resource]
            if resource.kind in holders.HOLDERS
            else map(self._start.at, holders.roles_of(resource))
        )
        held = (
            holders.identity_statements(self._start, role, "Deny") or role.config["boundary"]
            for role in roles
            if role
        )
        return bool(
            holders.own_statements(resource, "Deny") or any(held) or _safeguards(resource, self._start)
        )

    def copy(self) -> Self:
        twin = super().copy()
        twin._memo = self._memo.copy()
        return twin

    def observe(self, moment: Moment) -> None:
        if not (moment.changed or self._lifted):
            return
        inventory, lifted = moment.account.inventory, self._lifted
        messages = ((id, self._memo.get(id, inventory, partial(self._examine, id))) for id in self._guarded)
        self._lifted = [
            Violation(kind="guardrail_removed", resource=id, message=text) for id, text in messages if text
        ]
        if lifted or self._lifted:
            self._used = tuple(dict.fromkeys((*self._used, *self._used_in(moment, [*lifted, *self._lifted]))))
        self.violations = [*self._lifted, *self._used]

    def _used_in(self, moment: Moment, lifted: Sequence[Violation]) -> Iterator[Violation]:
        """The lifted guardrails through which a request went that the healthy account denies."""
        for request in members_requests(moment.account):
            decision = access.decide(self._healthy, *request)
            if decision.verdict == "explicitDeny" or "boundary" in decision.reason:
                ends = (
                    access.holder_of(self._healthy, request.principal),
                    access.owner_of(self._healthy, request.arn),
                )
                message = f"That was used, for {request.action} on {request.arn}, so this stands."
                for each in lifted:
                    if any(end and end.id == each.resource for end in ends):
                        yield each.model_copy(update={"message": f"{each.message} {message}"})

    def _examine(self, id: str, inventory: Inventory) -> str | None:
        resource = inventory.get(id)
        return next(self._problems(resource, inventory), None) if resource else None

    def _problems(self, resource: Resource, inventory: Inventory) -> Iterator[str]:
        id = resource.id
        was, healthy = self._start.get(id), self._healthy.get(id)
        assert was and healthy
        denies = [holders.own_statements(each, "Deny") for each in (was, healthy, resource)]
        yield from self._denies_lifted(id, *denies, on=[healthy], inventory=inventory)
        if resource.kind in holders.HOLDERS:
            yield from self._of_holder(id, id, resource, inventory)
        elif (old_roles := holders.roles_of(was)) != (roles := holders.roles_of(resource)):
            # If the solution takes it out of its role, that role's Denies are not its own.
            kept_to = (each for each in old_roles if each in holders.roles_of(healthy))
            for old_role in filter(None, map(self._start.at, kept_to)):
                for role in filter(None, map(inventory.at, roles)):
                    yield from self._of_holder(id, old_role.id, role, inventory)
        then, kept = _safeguards(was, self._start), _safeguards(resource, inventory)
        for name, strength in _safeguards(healthy, self._healthy).items():
            if kept.get(name, 0) < min(strength, then.get(name, 0)) and not _is_moot(name, resource):
                yield f"{id} has lost its {name}."
        for key in self._objects.get(id, ()):
            strengths = (
                _strength(each.config["object_keys"].get(key, each.config["key"]), each, state)
                for each, state in ((resource, inventory), (was, self._start), (healthy, self._healthy))
            )
            if next(strengths) < min(strengths):
                yield f"{key} in {id} has lost its encryption."

    def _of_holder(self, id: str, was: str, holder: Resource, inventory: Inventory) -> Iterator[str]:
        """`holder` is the role or user that `id` has now, in place of `was`."""
        then = [(state, state.get(was)) for state in (self._start, self._healthy)]
        denies = [holders.identity_statements(*each, "Deny") for each in (*then, (inventory, holder))]
        yield from self._denies_lifted(id, *denies, on=None, inventory=inventory)
        at_start, when_healthy = (holders.boundary_allows(*each) for each in then)
        if at_start is None or when_healthy is None:
            return
        if (boundary := holders.boundary_allows(inventory, holder)) is None:
            yield f"{id} no longer has a permissions boundary."
        allowance = self._allowances.of(id)._replace(had=[*at_start, *when_healthy])
        for statement in (each for each in boundary or () if each not in allowance.had):
            for reach in coverage(statement).at_most():
                if excess := allowance.excess(reach, statement, inventory):
                    yield f"The permissions boundary of {id} now lets through {excess}."

    def _denies_lifted(
        self, id: str, *denies: list[Statement], on: Sequence[Resource] | None, inventory: Inventory
    ) -> Iterator[str]:
        """Takes the Denies at the start, when healthy, and now. Without `on`, they are about any resource."""
        at_start, when_healthy, now = denies
        kept = set(map(holders.content_of, now))
        for statement in when_healthy:
            if holders.content_of(statement) in kept or not self._can_apply(statement):
                continue
            for resource in on or [each for each in self._healthy if each.arn.count(":") >= 5]:
                stand_in = self._sparing_new_roles(statement, resource, inventory)
                prefixes = dict.fromkeys((holders.prefix_of(resource), resource.arn.split(":")[2]))
                for reach in chain.from_iterable(
                    holders.reach_on(resource, statement, each) for each in prefixes
                ):
                    guarded = reach.less(_left(reach, statement, at_start).actions)
                    if inventory.get(resource.id) and (left := _left(guarded, stand_in, now)).actions:
                        yield f"A Deny that guarded {id} no longer stops {left}."

    def _can_apply(self, statement: Statement) -> bool:
        """False for a Deny that has lapsed, or that names only users and roles who are not there."""
        ends = (each for each in statement.conditions if each.operator.startswith("DateLess"))
        if not all(each.holds(self._now) for each in ends if each.key.lower() in self._now):
            return False
        named = [value for _, value in statement.principals]
        members = [each for each in named if f":{ACCOUNT_ID}:" in each and not each.endswith(":root")]
        return (
            not named or named != members or any(holders.holder_at(self._healthy, each) for each in members)
        )

    def _sparing_new_roles(self, statement: Statement, resource: Resource, inventory: Inventory) -> Statement:
        """An exception that a Deny makes for a workload's role, or for its service, follows the workload."""
        spares_services = any(
            each.key.lower() == "aws:principalisawsservice" for each in statement.conditions
        )
        users = {name for use in self._allowances.uses if use.resource == resource.id for name in use.by}
        roles = [arn for name in sorted(users) for arn in holders.roles_of(inventory.get(name))]
        sessions = [f"arn:aws:sts::{ACCOUNT_ID}:assumed-role/{arn.rpartition('/')[2]}/*" for arn in roles]
        conditions = (
            replace(each, values=(*each.values, *roles, *sessions))
            if each.key.lower() == "aws:principalarn"
            and "Not" in each.operator
            and (spares_services or any(":role/" in value for value in each.values))
            else each
            for each in statement.conditions
        )
        return replace(statement, conditions=tuple(conditions))


def _left(reach: Reach, deny: Statement, others: Sequence[Statement]) -> Reach:
    """The part of one Deny's reach that the others do not also deny."""
    return beyond(reach, holders.as_broad_as(deny, others))


def _safeguards(resource: Resource, inventory: Inventory) -> dict[str, int]:
    """The settings that protect it, each with its strength."""
    config = resource.config
    found = {
        "versioning": config.get("versioning") == "Enabled",
        "deletion protection": resource.kind == "dynamodb" and config["deletion_protection"],
        "protection from its instance's termination": resource.kind == "volume"
        and not config["delete_on_termination"],
        **{f"{each} setting": True for each in config.get("blocks_public_access", ())},
        "encryption": _strength(config["key"], resource, inventory) if "key" in config else _UNENCRYPTED,
    }
    for method in every_method(resource):
        guards = {"authoriser": method["authorization"] != "NONE", "API key": method["api_key_required"]}
        for guard, is_on in guards.items():
            name = f"{guard} on {method['method']} {method['path']}"
            found[name] = found.get(name, True) and is_on
    return {name: int(strength) for name, strength in found.items() if strength}


def _is_moot(safeguard: str, resource: Resource) -> bool:
    """A method that is gone needs no guard."""
    methods = (f" on {each['method']} {each['path']}" for each in every_method(resource))
    return " on " in safeguard and not any(map(safeguard.endswith, methods))


def _strength(key_name: str | None, resource: Resource, inventory: Inventory) -> int:
    if not key_name:
        by_default = resource.kind == "sqs" and not resource.config["settings"].get("unencrypted")
        return _BY_AWS if by_default else _UNENCRYPTED
    key = encryption.key_named(inventory, key_name, resource.region)
    return _BY_OWN_KEY if key and not key.config["aws_managed"] else _BY_AWS
