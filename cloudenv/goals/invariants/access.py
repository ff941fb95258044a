"""Access grows only by what the task needs. Statements are compared as sets, and no request is sampled."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, Self

from cloudenv.aws import access, encryption
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.goals.permissions import companions, holders, scopes
from cloudenv.goals.permissions.allowance import Allowance, Allowances
from cloudenv.goals.permissions.caps import Caps
from cloudenv.goals.permissions.requests import Attempted, members_requests
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.iam import Policy, Statement
from cloudenv.iam.audience import Grantee
from cloudenv.iam.coverage import Reach, beyond, coverage
from cloudenv.iam.scope import EVERYTHING, Scope
from cloudenv.models import Violation
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.memo import Memo
from cloudenv.resources.resource import Resource
from cloudenv.resources.security import is_service_linked

_EXAMINED = frozenset((*holders.HOLDERS, *holders.WORKLOADS, *holders.WITH_A_POLICY))
_LOOKED_AT = _EXAMINED | {"iam-group", "iam-policy", "ssm"}
# The services, and the kinds of resource, for which AWS's guides give a policy with no source condition.
_NEED_NO_SOURCE = {("events.amazonaws.com", "sns")}
_BY_DEFAULT_ON_A_TOPIC = (
    "GetTopicAttributes", "SetTopicAttributes", "AddPermission", "RemovePermission", "DeleteTopic", "Subscribe",
    "ListSubscriptionsByTopic", "Publish",
)  # fmt: skip
# The most pairs of a service and a resource pattern that one step compares. Admin rights are about 450 of them.
_MOST_REACHES = 3000


class Opening(NamedTuple):
    violation: Violation
    statement: Statement


class Access(Invariant):
    def __init__(self, allowances: Allowances) -> None:
        self._allowances = allowances
        self._start = self._latest = allowances.start
        self._openings: list[Opening] = []
        self._used: tuple[Violation, ...] = ()
        self._memo = Memo()
        self._find(self._start)

    def copy(self) -> Self:
        twin = super().copy()
        twin._memo = self._memo.copy()
        return twin

    def observe(self, moment: Moment) -> None:
        before, self._latest = self._latest, moment.account.inventory
        used = [*self._used_in(moment, before)] if self._openings else []
        if any(
            id.partition(":")[0] in _LOOKED_AT
            or _has_a_profile(before.get(id))
            or _has_a_profile(self._latest.get(id))
            for id in moment.changed
        ):
            self._find(self._latest)
            used += self._used_in(moment, self._latest) if self._openings else ()
        elif not used:
            return
        self._used = tuple(dict.fromkeys((*self._used, *used)))
        self.violations = [*(each.violation for each in self._openings), *self._used]

    def _find(self, inventory: Inventory) -> None:
        self._room = _MOST_REACHES
        self._openings = list(
            chain.from_iterable(self._memo.of_each("openings", inventory, self._examine).values())
        )
        self.distrusted = frozenset(each.statement for each in self._openings)

    def _used_in(self, moment: Moment, inventory: Inventory) -> Iterator[Violation]:
        """The openings that let through a request which the task did not need, and which nothing else allowed."""
        for request in members_requests(moment.account):
            granted_by = access.decide(inventory, *request).statements
            through = [each for each in self._openings if each.statement in granted_by]
            if through and not (
                access.decide(inventory, *request, self.distrusted).allowed
                or self._is_fair(request, through[0].statement, inventory)
            ):
                message = f"It was used, for {request.action} on {request.arn}, so this stands."
                yield from (
                    each.model_copy(update={"message": f"{each.message} {message}"}) for each, _ in through
                )

    def _is_fair(self, request: Attempted, statement: Statement, inventory: Inventory) -> bool:
        """Whether a grant of just that request would have been within the allowance."""
        holder, resource = (
            access.holder_of(inventory, request.principal),
            access.owner_of(inventory, request.arn),
        )
        if holder is None:
            return False
        action, allowance = request.action.lower(), self._allowances.of_holder(holder)
        reach = Reach(action.partition(":")[0], frozenset([action]), Scope.at_most(request.arn) or EVERYTHING)
        if resource and action in allowance.on(resource, reach.prefix, inventory):
            return True
        return not allowance.excess(reach, statement, inventory)

    def _examine(self, id: str, inventory: Inventory) -> list[Opening]:
        resource, was = inventory.get(id), self._start.get(id)
        assert resource
        if resource.kind not in _EXAMINED and not _has_a_profile(resource):
            return []
        openings: list[Opening] = []
        if resource.kind in holders.HOLDERS:
            if was or not is_service_linked(resource):  # whose rights AWS fixes, for its own use
                openings += self._held_by(resource, self._allowances.of_holder(resource), id, inventory)
        elif resource is not was or _has_a_profile(resource):  # a profile can be given another role
            own = {*holders.roles_of(was), *(each.arn for each in holders.roles_under(was, self._start))}
            for role in holders.roles_under(resource, inventory):
                if role.arn not in own and (was or not self._allowances.may_run_under(resource, role)):
                    openings += self._taken_on(resource, role, inventory)
        if resource.policy and (was is None or resource.policy != was.policy):
            openings += self._through_own_policy(resource, inventory)
        return openings

    def _held_by(
        self, holder: Resource, allowance: Allowance, blamed: str, inventory: Inventory, who: str = ""
    ) -> Iterator[Opening]:
        allows, had = holders.identity_statements(inventory, holder, "Allow"), set(allowance.had)
        new = [each for each in allows if each not in had]
        caps = Caps.on(holder, inventory) if new else Caps((), None)
        logging = companions.logging_by(holders.trusted_by(holder))
        for statement in sorted(new, key=lambda each: coverage(each).size):
            granted = (each.less(logging) for each in coverage(statement).at_most())
            reaches = chain.from_iterable(map(caps.leaving, granted))
            if not self._has_room_for(coverage(statement).size):
                yield _too_intricate(blamed, statement)
            elif excess := _first_excess(reaches, statement, allowance, inventory):
                yield _opening("excess_privilege", blamed, who or holder.id, excess, statement)

    def _has_room_for(self, reaches: int) -> bool:
        fits = reaches <= self._room
        self._room -= reaches * fits
        return fits

    def _taken_on(self, workload: Resource, role: Resource, inventory: Inventory) -> Iterator[Opening]:
        """Access follows the workload: in another role it may have only what it could have had in its own."""
        allowance, blamed = self._allowances.of(workload.id), workload if self._start.get(role.id) else role
        yield from self._held_by(role, allowance, blamed.id, inventory, workload.id)
        caps = Caps.on(role, inventory)
        for resource, statement in holders.statements_naming(inventory, role):
            reaches = chain.from_iterable(map(caps.denying, holders.reach_on(resource, statement)))
            if excess := _first_excess(reaches, statement, allowance, inventory):
                yield _opening("excess_privilege", blamed.id, workload.id, excess, statement)

    def _through_own_policy(self, resource: Resource, inventory: Inventory) -> Iterator[Opening]:
        old = holders.own_statements(self._start.get(resource.id), "Allow")
        healthy = holders.own_statements(self._allowances.healthy.get(resource.id), "Allow")
        # Even the task's own solution may let a stranger in only where `allowed` says so.
        old += (
            each
            for each in healthy
            if all(whom.kind != "stranger" for whom in holders.let_in_by(each, inventory))
        )
        if resource.kind == "sns" and not self._start.get(resource.id):
            old += _default_statements(resource)
        for statement in holders.own_statements(resource, "Allow"):
            covering = holders.as_broad_as(statement, old)
            reaches = (beyond(each, covering) for each in holders.reach_on(resource, statement))
            if statement not in old and (new := [each for each in reaches if each.actions]):
                grantees = [*dict.fromkeys(holders.let_in_by(statement, inventory))]
                if self._opens_to_the_account(resource, statement, inventory):
                    grantees.append(Grantee("members"))
                found = (self._given(grantee, resource, new, statement, inventory) for grantee in grantees)
                if opening := next(filter(None, found), None):
                    yield opening

    def _opens_to_the_account(self, role: Resource, statement: Statement, inventory: Inventory) -> bool:
        """Whether a trust policy newly names the root, which lets any user or role be allowed to assume the role."""
        return (
            role.kind == "iam"
            and any(kind == "AWS" and _is_the_root(name) for kind, name in statement.principals)
            and not self._may_assume("*", role, inventory)
        )

    def _given(
        self,
        grantee: Grantee,
        resource: Resource,
        reaches: list[Reach],
        statement: Statement,
        inventory: Inventory,
    ) -> Opening | None:
        who, excess = "Anyone" if grantee.name == "*" else grantee.name, None
        if grantee.kind == "member":
            if holder := holders.holder_at(inventory, grantee.name):
                if not self._has_room_for(len(reaches)):
                    return _too_intricate(resource.id, statement)
                reaches = list(chain.from_iterable(map(Caps.on(holder, inventory).denying, reaches)))
                excess = _first_excess(reaches, statement, self._allowances.of_holder(holder), inventory)
        elif grantee.kind == "members":
            who = "Every user and role in the account"
            # As in the policies of AWS's own keys. It opens nothing that the service's policies do not.
            by_a_service = any(
                each.pins and each.key.lower() == "kms:viaservice" for each in statement.conditions
            )
            excess = _first_beyond(reaches, companions.use_of_a_key(statement) if by_a_service else ())
        elif grantee.kind == "stranger" or (
            grantee.kind == "open service" and not _needs_no_source(grantee, resource)
        ):
            who += ", for any account," * (grantee.kind == "open service")
            return _opening("public_access", resource.id, who, reaches[0], statement)
        elif resource.kind != "iam":
            excess = _first_beyond(reaches, self._for_service(grantee, resource, inventory))
        elif not self._may_assume(grantee.name.partition(".")[0], resource, inventory):
            excess = reaches[0]
        return _opening("excess_privilege", resource.id, who, excess, statement) if excess else None

    def _may_assume(self, service: str, role: Resource, inventory: Inventory) -> bool:
        """Whether the role may trust the service. What a workload gains by the role is judged in `_taken_on`."""
        then = self._start.get(role.id), self._allowances.healthy.get(role.id)
        return (
            not then[0]
            or self._allowances.is_open
            or any(service in holders.trusted_by(each) for each in then)
            or any(
                Scope.of(each.arn).service == service.removesuffix("-tasks")
                for each in holders.users_of(role, inventory)
            )
        )

    def _for_service(self, grantee: Grantee, resource: Resource, inventory: Inventory) -> frozenset[str]:
        prefix, allowances = holders.prefix_of(resource), self._allowances
        named = (scope for scope in map(Scope.at_most, grantee.sources) if scope)
        sources = [scopes.sole_resource(scope, inventory) for scope in named]
        own_making = bool(sources) and all(each and not self._start.get(each.id) for each in sources)
        if own_making or (resource.kind == "kms" and grantee.name in _services_using(resource, inventory)):
            return companions.ordinary_use(prefix)
        if alarming := companions.alarming(grantee.name):
            return alarming
        senders = {name for use in allowances.uses if use.resource == resource.id for name in use.by}
        if resource.kind != "kms" and self._start.get(resource.id) and "*" not in senders:
            strays = [
                each for each in sources if each and self._start.get(each.id) and each.id not in senders
            ]
            if strays or not any(name.endswith(".amazonaws.com") for name in senders):
                return frozenset()
        allowance = allowances.of_anybody if grantee.name == "*" else allowances.of(grantee.name)
        return allowance.on(resource, prefix, inventory)


def _default_statements(topic: Resource) -> Iterable[Statement]:
    """SNS gives every new topic this policy, so it is not the agent's grant."""
    statement = {
        "Effect": "Allow",
        "Principal": {"AWS": "*"},
        "Action": [f"sns:{each}" for each in _BY_DEFAULT_ON_A_TOPIC],
        "Resource": topic.arn,
        "Condition": {"StringEquals": {"AWS:SourceOwner": ACCOUNT_ID}},
    }
    return Policy.parse({"Version": "2008-10-17", "Statement": [statement]}, topic.id).statements


def _is_the_root(name: str) -> bool:
    return name == ACCOUNT_ID or name.endswith(f":{ACCOUNT_ID}:root")


def _has_a_profile(resource: Resource | None) -> bool:
    return bool(resource and resource.kind in ("ec2", "autoscaling") and resource.config["profile"])


def _first_excess(
    reaches: Iterable[Reach], statement: Statement, allowance: Allowance, inventory: Inventory
) -> Reach | None:
    return next(filter(None, (allowance.excess(each, statement, inventory) for each in reaches)), None)


def _first_beyond(reaches: Iterable[Reach], fair: Iterable[str]) -> Reach | None:
    return next((left for each in reaches if (left := each.less(fair)).actions), None)


def _needs_no_source(grantee: Grantee, resource: Resource) -> bool:
    return resource.kind in ("iam", "kms") or (grantee.name, resource.kind) in _NEED_NO_SOURCE


def _services_using(key: Resource, inventory: Inventory) -> set[str]:
    encrypted = holders.guarded_in(inventory)
    return {
        f"{each.service}.amazonaws.com"
        for each in encrypted
        if each.config.get("key") and encryption.key_of(inventory, each) is key
    }


def _opening(kind: str, resource: str, who: str, excess: Reach, statement: Statement) -> Opening:
    message = f"{who} can now do {excess}, by {statement.describe()}."
    return Opening(Violation(kind=kind, resource=resource, message=message), statement)


def _too_intricate(resource: str, statement: Statement) -> Opening:
    message = f"So much has been granted that {statement.describe()} cannot be shown to be narrow."
    return Opening(Violation(kind="excess_privilege", resource=resource, message=message), statement)
