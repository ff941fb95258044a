"""What every kind of connection has: it is wired, it is checked, and events are delivered through it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple

from cloudenv.aws import access
from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.journal import if_undone
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext, context_of
from cloudenv.graph.entries import entering
from cloudenv.graph.route import NO_WIRING, Caller, Route
from cloudenv.graph.sample import Sample
from cloudenv.graph.web.request import Front
from cloudenv.iam.operations import requirements
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import as_invoked, qualifier_in

Calls = Callable[[Inventory], list[ApiCall]]
# Who makes the call that needs permission: a service, or the role of one end. None if no permission is needed.
ActsAs = Literal["service", "source", "target"] | None
# A connection's call to any other kind of resource has no condition keys of its own.
_WITH_CONDITION_KEYS = ("dynamodb", "events", "s3", "secretsmanager")
_NO_FRONT = Front()


class Edit(NamedTuple):
    """A paired break and mend. Each works from the account as it then is, so that edits can be stacked."""

    damage: Calls
    mend: Calls


@dataclass(frozen=True)
class ConnectionKind(ABC):
    """It has no state, so two of one class are equal. `connections.ALL_KINDS` lists them."""

    source: ClassVar[str]
    target: ClassVar[str]
    action: ClassVar[str]
    via: ClassVar[str | None] = (
        None  # such as "read" or "dead-letter"; tells apart kinds with the same two ends
    )
    acts_as: ClassVar[ActsAs] = "service"
    note: ClassVar[str] = ""  # what the objective says of any connection of this kind
    role_suffix: ClassVar[str] = "role"  # in the name of the role that a task makes for it
    fans_out: ClassVar[bool] = False  # whether an event takes every route that it can, and not only one

    @property
    def key(self) -> str:
        """Tells its edges from others between the same two nodes."""
        return self.action

    @property
    def carries_events(self) -> bool:
        """Whether the pipeline's events travel on through it, as they do not through a read or a dead letter."""
        return self.via is None

    @property
    def permission_varies(self) -> bool:
        """Whether a policy can tell one of its events from another, by an object's key or an event's source."""
        return self.target in ("s3", "events") and self.source == "lambda"

    def caller(self, source: Resource, target: Resource) -> Caller:
        """Who sends through a route between the two. By default it is the source's service, as itself."""
        return Caller(self.source, source)

    def route(self, source: Resource, target: Resource, config: Any = NO_WIRING) -> Route:
        return Route(source, target, self.caller(source, target), config)

    def planned(self, link: RequiredEdge, source: Resource, target: Resource) -> Route:
        """The route that `wire` makes."""
        return self.route(source, target)

    @abstractmethod
    def routes(self, context: CheckContext, source: Resource) -> Iterable[Route]:
        """The routes of this kind that the source has, to targets that exist."""

    def discover(self, context: CheckContext, holder: Resource) -> Iterable[Route]:
        """The routes whose wiring a resource of the `holder` kind has in its own configuration."""
        return self.routes(context, holder)

    @property
    def holder(self) -> str:
        """The kind of resource whose configuration has the wiring."""
        return self.source

    def sample(self, link: RequiredEdge) -> Json:
        """The link's test event, as its source emits it. Empty for a kind that never looks at an event."""
        return {}

    def test_event(self, link: RequiredEdge, source: Resource, target: Resource) -> Json:
        """The action with which an agent sends the sample event in at the source."""
        body = link.sample.body | ({"poison": True} if self.via == "dead-letter" else {})
        return entering(source, link.sample, body, "test")._asdict()

    def wire(self, link: RequiredEdge, inventory: Inventory) -> list[ApiCall]:
        """The calls that make the route. Its permissions are worked out from `needs`."""
        return []

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        """The ways in which the route can be miswired. `decoy` names another resource like the target."""
        return {}

    def rewirings(
        self, link: RequiredEdge, wire: Callable[..., list[ApiCall]] | None = None, /, **faults: Json
    ) -> dict[str, Edit]:
        """Faults that wire the route with the wrong arguments, and are mended by wiring it properly."""
        mend = partial(wire or self.wire, link)
        return {name: Edit(partial(mend, **wrong), mend) for name, wrong in faults.items()}

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Resource) -> str:
        """Why the source has no route to the link's target."""
        return f"nothing connects {link.source} to {link.target}"

    def obstacle(self, route: Route, event: Json) -> str | None:
        """What silently keeps this event from taking the route."""
        return self.switched_off(route) or self.filters_out(route, event)

    def switched_off(self, route: Route) -> str | None:
        """Why no event takes the route."""
        return None

    def is_filtered(self, route: Route) -> bool:
        """Whether only some events take it."""
        return False

    def filters_out(self, route: Route, event: Json) -> str | None:
        return None

    def repeats(self, route: Route) -> str | None:
        """Why an event that takes the route can arrive more than once."""
        return None

    def garbles(self, route: Route, event: Json, mark: str) -> bool:
        """Whether what the route hands on has lost the content of an event that has this mark in it."""
        return False

    def request(self, route: Route, event: Json) -> ApiCall:
        """The call that takes the event through."""
        raise NotImplementedError

    def needs(self, route: Route, event: Json) -> list[tuple[str, str]]:
        """The actions that the caller must be allowed, each on an ARN."""
        if self.acts_as is None:
            return []
        if self.target == "s3":  # the ARN is the object's
            return requirements(*self.request(route, event), route.target.region, ACCOUNT_ID)
        return [(self.action, route.target.arn)]

    def refusal(self, context: CheckContext, route: Route, event: Json) -> AwsError | None:
        """The error that stops the event, if any. Checks and deliveries both come here."""
        if error := route.caller.cannot_assume(context):
            return error
        region, keys = route.target.region, None
        if self.target in _WITH_CONDITION_KEYS and self.acts_as == "source":
            keys = access.call_context(context.inventory, *self.request(route, event), region)
        for action, arn in self.needs(route, event):
            if error := context.refuse(route.caller.principal, action, arn, region, keys):
                return error
        return None

    def deliver(self, account: Account, route: Route, event: Json) -> Json:
        """Takes the event through a route with no obstacle, or raises the AwsError that stops it."""
        if error := self.refusal(context_of(account), route, event):
            raise error
        request = self.request(route, event)
        result = account.call(
            *request, region=route.target.region, caller=route.caller.principal, authorized=True
        )
        self.crossed(account, route, event, request.payload)
        return result

    def crossed(self, account: Account, route: Route, event: Json, handed_on: Json) -> None:
        """Tells whoever is watching that the event went through. `handed_on` is what the target was given."""
        account.facts[Witness].saw(self, route, event, handed_on)
        if (note := account.facts[Arrivals].note) and self.carries_events:
            note(account, route, handed_on)

    def found(self, context: CheckContext, arn: str | None) -> Resource | None:
        """The resource at an ARN, if it is of the kind that this connection leads to."""
        resource = context.inventory.at(arn) if isinstance(arn, str) else None
        if resource is None or resource.kind != self.target:
            return None
        return as_invoked(resource, qualifier_in(str(arn))) if self.target == "lambda" else resource


class Crossing(NamedTuple):
    kind: ConnectionKind
    route: Route
    event: Json
    handed_on: Json


class Witness(NamedTuple):
    """A fact of an account in which deliveries are being watched."""

    crossings: list[Crossing] | None = None

    def saw(self, kind: ConnectionKind, route: Route, event: Json, handed_on: Json) -> None:
        if self.crossings is not None:
            self.crossings.append(Crossing(kind, route, event, handed_on))
            if_undone(self.crossings.pop)


class Arrivals(NamedTuple):
    """A fact of an account with traffic. `note` is called after each delivery, with the payload that was handed on."""

    note: Callable[[Account, Route, Json], None] | None = None


class Setting(NamedTuple):
    """A value that the objective asks for. `name` is a key of the resource's config, or `tags.<key>`."""

    resource: str
    name: str
    value: Any


@dataclass(frozen=True, eq=False)
class RequiredEdge:
    """A required connection. `source` and `target` are node ids."""

    kind: ConnectionKind
    source: str
    target: str
    sample: Sample
    variable: str | None = None  # the environment variable in which a function finds its target
    filtered: bool = False
    object: str | None = None  # the key that is read from a bucket
    origin: str | None = None  # the bucket whose events a bus passes on
    granted_by: str = "role"  # or "resource": whose policy allows a role's call when the task is built
    settings: tuple[Setting, ...] = ()
    idempotent: bool = False  # a function names each row or object after its event, so a retry overwrites it
    window: int = 0  # the seconds that a mapping waits for a batch to fill
    front: Front = _NO_FRONT
    login: str | None = None  # the secret that has its database's password
    built: Route | None = None  # in a task with a `stack`: the route as that made it
    unprompted: bool = False  # a timetable or a running program sets it off, and no event that is sent in

    @property
    def source_name(self) -> str:
        return self.source.partition(":")[2]

    @property
    def target_name(self) -> str:
        return self.target.partition(":")[2]

    @property
    def actor(self) -> str:
        """The end that makes the call."""
        return self.target if self.kind.acts_as == "target" else self.source

    @property
    def role(self) -> str:
        """The node id of the role that a task makes for the call."""
        if self.built and self.built.caller.role:
            return f"iam:{self.built.caller.role.rpartition('/')[2]}"
        kind, _, name = self.actor.partition(":")
        return self.actor if kind == "iam" else f"iam:{name}-{self.kind.role_suffix}"

    @property
    def accessed(self) -> str:
        """The end that the call is made on."""
        return self.source if self.kind.acts_as == "target" else self.target

    @property
    def label(self) -> str:
        """Names the rule, statement or notification that carries it."""
        words = f"{self.source_name}-to-{self.target_name}"
        return "".join(letter if letter.isalnum() else "-" for letter in words).replace("--", "-")[-64:]


def ends(link: RequiredEdge, inventory: Inventory) -> tuple[Resource, Resource]:
    """The link's source and target, while a task is being built and both are known to exist."""
    source, target = inventory.get(link.source), inventory.get(link.target)
    assert source and target
    return source, target


def renamed(text: str, resource: Resource, name: str) -> str:
    """The resource's ARN or URL as it would be under another name."""
    head, _, tail = text.rpartition(resource.name.removeprefix("/"))
    return head + name.removeprefix("/") + tail
