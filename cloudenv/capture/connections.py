"""Sorts a stack's connections into those that a task can require, those that are broken, and the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import networkx as nx
from pydantic import ValidationError

from cloudenv.aws.account import Account
from cloudenv.call_specs import CallSpec
from cloudenv.capture import loose_ends
from cloudenv.capture.events import options_for
from cloudenv.capture.fronts import entries_of, ways_to
from cloudenv.capture.inference import Workload
from cloudenv.errors import TaskError
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.graph.checks import check, check_found
from cloudenv.graph.connections import ALL_KINDS
from cloudenv.graph.connections.web_front import Requests
from cloudenv.graph.context import context_of
from cloudenv.graph.edge import EdgeState
from cloudenv.graph.kind import ConnectionKind
from cloudenv.graph.trials import trials_for
from cloudenv.graph.web import front, replicas, targets
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.resources.resource import Resource
from cloudenv.simulation.web.controllers import TO_CONVERGE
from cloudenv.tasks.schema import ConnectionSpec, Task
from cloudenv.tasks.setup.stack_links import IN_A_STACK, adopt, codes_of


@dataclass
class Wiring:
    connections: list[ConnectionSpec] = field(default_factory=list)
    # Why each was inferred, by its ends.
    inferred: dict[tuple[str, str, str | None], str] = field(default_factory=dict)
    more_calls: list[CallSpec] = field(default_factory=list)  # which store what functions are taken to read
    broken: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # not broken, but not required either


def wiring_of(built: Account, task: Task) -> Wiring:
    account, wiring = built.fork(), Wiring()
    account.delivers = False
    if task.has_a_web_stack:  # building the task waits as long, and a new certificate becomes valid
        account.advance(TO_CONVERGE)
    adopt(account, task)  # so that its functions can run
    edges, from_buckets = list(AccountGraph(account).edges), list(_from_buckets(account.inventory))
    for state in edges:
        _add_discovered(account, task, state, wiring)
    wiring.connections = [
        _suiting_what_follows(each, wiring.connections) if each in from_buckets else each
        for each in wiring.connections
    ]
    served = list(_served(account, task, edges, wiring))
    for balancer in account.inventory.of_kind("elb"):
        _add_balancer(account, task, balancer, served, wiring)
    wiring.connections += served
    _add_inferred(account, edges, wiring)
    # A call that cannot get out of a VPC stops its whole function, so calls are judged first.
    for only_inferred in (True, False):
        for spec, reason in _failing(account, task, wiring.connections):
            if spec.ends in wiring.inferred or not only_inferred:
                wiring.connections.remove(spec)
                wiring.broken.append(f"{arrow(spec)}: {reason}")
    wiring.more_calls += _objects_to_read(task, wiring.connections)
    wiring.broken += loose_ends.to_nothing(account.inventory)
    wiring.left_out += loose_ends.beyond_the_graph(account.inventory)
    wiring.left_out += loose_ends.unchecked(task.stack)
    return wiring


def _objects_to_read(task: Task, connections: Sequence[ConnectionSpec]) -> Iterator[CallSpec]:
    """Calls that store each object that code is taken to read, unless the stack does."""
    read = {(each.target.removeprefix("s3:"), each.object) for each in connections if each.object}
    stored = {
        (each.payload.get("Bucket"), each.payload.get("Key"))
        for each in task.stack
        if each.service == "s3" and isinstance(each.payload.get("Key"), str)
    }
    for bucket, key in sorted(each for each in read if each not in stored):
        payload: Json = {"Bucket": bucket, "Key": key, "Body": "A stand-in for what a function reads."}
        yield CallSpec(service="s3", operation="PutObject", payload=payload)


def arrow(spec: ConnectionSpec) -> str:
    return f"{spec.source} -> {spec.target}" + (f" ({spec.via})" if spec.via else "")


def _add_discovered(account: Account, task: Task, state: EdgeState, wiring: Wiring) -> None:
    edge, context = state.edge, context_of(account)
    name, source = f"{edge.source} -> {edge.target}", account.inventory.get(edge.source)
    kind = _kind_of(state)
    if kind and kind.source == "iam":  # a grant, which is followed from the workload that has the role
        return
    if isinstance(kind, Requests):  # which are followed from the front
        return
    if not edge.valid:
        wiring.broken.append(f"{name}: {edge.reason}")
        return
    if not (source and kind and kind in IN_A_STACK.values()):
        wiring.left_out.append(f"{name}: a task cannot require this kind of connection")
        return
    ends: Json = {"from": edge.source, "to": edge.target, "via": kind.via}
    working, reason = [], "a task cannot name it"
    for route in (each for each in kind.routes(context, source) if each.target.id == edge.target):
        if not (found := check_found(context, kind, [route]).edge).valid:
            # An API's definition is tried as a stage of its own, which a permission need not cover.
            wiring.broken += [f"{name}: {found.reason}"] * (kind.source != "apigateway")
        elif spec := _spec(ends | options_for(route)):
            working.append(spec)
    feeding = [each for each in _from_buckets(account.inventory) if each.target == edge.source]
    for spec in sorted(working, key=lambda each: bool(each.rule)):
        failing = [why for each, why in _failing(account, task, [*feeding, spec]) if each is spec]
        if not failing:
            wiring.connections.append(spec)
            return
        reason = f"no test event gets through it: {failing[0]}"
    wiring.left_out.append(f"{name}: {reason}")


def _served(
    account: Account, task: Task, edges: Sequence[EdgeState], wiring: Wiring
) -> Iterator[ConnectionSpec]:
    """The working connections from target groups to what is behind them. The others are noted in `wiring`."""
    for edge in (each.edge for each in edges if each.edge.source.startswith("target-group:")):
        if spec := _spec({"from": edge.source, "to": edge.target}):
            if (twin := _with_the_same_image(account.inventory, spec.target)) != spec.target:
                wiring.left_out.append(f"{arrow(spec)}: its image cannot be told from that of {twin}")
            elif failing := _failing(account, task, [spec]):
                wiring.broken.append(f"{arrow(spec)}: {failing[0][1]}")
            else:
                yield spec


def _add_balancer(
    account: Account, task: Task, balancer: Resource, served: Sequence[ConnectionSpec], wiring: Wiring
) -> None:
    """Adds its connections to the target groups that a request from the internet reaches, and its name's."""
    inventory = account.inventory
    groups = [
        each
        for each in inventory.of_kind("target-group")
        if balancer in front.balancers_of(inventory, each.arn)
    ]
    ways = [
        spec
        for group in groups
        if any(each.source == group.id for each in served)
        for spec in filter(None, map(_spec, ways_to(balancer, group.id, group.arn)))
    ]
    reasons, working = dict[str, str](), dict[str, ConnectionSpec]()
    for entry in entries_of(inventory, balancer):
        before = list(filter(None, map(_spec, entry)))
        for way in ways:
            if failing := _failing(account, task, [*before, way]):
                reasons.setdefault(
                    way.target, f"no request from the internet gets through it: {failing[0][1]}"
                )
            else:
                working.setdefault(way.target, way)
        if working:
            wiring.connections += [*before, *working.values()]
            break
    for id in (each.id for each in groups if each.id not in working):
        wiring.left_out.append(f"{balancer.id} -> {id}: {reasons.get(id, 'nothing that works is behind it')}")


def _with_the_same_image(inventory: Inventory, id: str) -> str:
    """The first pool with this one's image. What code does is declared by image, so only that pool is followed."""
    pools = sorted(targets.pools_in(inventory), key=lambda each: not each.config["target_groups"])
    codes = {each.id: codes_of(inventory, each)[0] for each in pools}
    return next((each for each, code in codes.items() if code == codes.get(id)), id)


def _kind_of(state: EdgeState) -> ConnectionKind | None:
    ends = tuple(each.partition(":")[0] for each in (state.edge.source, state.edge.target))
    return next(
        (each for each in ALL_KINDS.values() if (each.source, each.target, each.key) == (*ends, state.key)),
        None,
    )


def _from_buckets(inventory: Inventory) -> Iterator[ConnectionSpec]:
    """The connections from buckets to the default event bus."""
    sending = (each for each in inventory.of_kind("s3") if each.config["sends_to_eventbridge"])
    return filter(None, (_spec({"from": each.id, "to": "events:default"}) for each in sending))


def _spec(content: Json) -> ConnectionSpec | None:
    """None if a task cannot name its ends, as when one is in another region."""
    try:
        return None if "@" in content["from"] + content["to"] else ConnectionSpec.model_validate(content)
    except ValidationError:
        return None


def _failing(account: Account, task: Task, specs: list[ConnectionSpec]) -> list[tuple[ConnectionSpec, str]]:
    """Those that would not work if they were the task's connections, each with the reason."""
    facts = account.facts
    try:
        links = adopt(account, task.model_copy(update={"connections": tuple(specs)}))
        account.facts = account.facts.plus(trials_for(links, context_of(account), context_of(account)))
        reasons = [check(context_of(account), link).edge.reason for link in links]
    except TaskError as error:
        reasons = [str(error).partition(": ")[2]] * len(specs)
    finally:
        account.facts = facts
    return [(spec, reason) for spec, reason in zip(specs, reasons, strict=True) if reason]


def _add_inferred(account: Account, edges: Sequence[EdgeState], wiring: Wiring) -> None:
    inventory = account.inventory
    flow: nx.DiGraph[str] = nx.DiGraph(
        (each.edge.source, each.edge.target) for each in edges if each.carries_events
    )
    for resource in (each for kind in ("lambda", *POOL_KINDS) for each in inventory.of_kind(kind)):
        workload = Workload(inventory, resource)
        wiring.broken += workload.problems()
        if resource.kind in POOL_KINDS and not _can_be_followed(account, resource, wiring):
            continue
        for content, why in workload.calls():
            if spec := _spec(content):
                _add_call(spec, why, flow, wiring)
        called = {target for source, target, _ in wiring.inferred if source == resource.id}
        for each in workload.named():
            is_explained = each.id in called or each is resource or flow.has_edge(each.id, resource.id)
            if not is_explained and workload.may_use(each):
                wiring.left_out.append(
                    f"{resource.id} -> {each.id}: its role allows only calls that tasks do not follow"
                )


def _can_be_followed(account: Account, pool: Resource, wiring: Wiring) -> bool:
    """Whether a task can require the pool's calls. If not, the reason is noted in `wiring`."""
    inventory = account.inventory
    if hindrance := replicas.cannot_start(context_of(account), replicas.fresh(inventory, pool)[0]):
        wiring.broken.append(f"{pool.id} cannot start: {hindrance.cause}")
        return False
    if _with_the_same_image(inventory, pool.id) != pool.id:
        wiring.left_out.append(
            f"{pool.id}: its image cannot be told from another's, so its calls are not followed"
        )
        return False
    return True


def _add_call(spec: ConnectionSpec, why: str, flow: "nx.DiGraph[str]", wiring: Wiring) -> None:
    """Unless it would make a loop, or the grant that it was inferred from is there for another purpose."""
    source, target, via = spec.ends
    kind = IN_A_STACK[source.partition(":")[0], target.partition(":")[0], via]
    flow.add_nodes_from((source, target))
    is_polled = kind.action == "sqs:ReceiveMessage" and flow.has_edge(target, source)
    takes_dead_letters = not spec.variable and any(
        each.ends == (source, target, "dead-letter") for each in wiring.connections
    )
    is_written = kind.target == "dynamodb" and (source, target, None) in wiring.inferred
    if kind.carries_events and nx.has_path(flow, target, source):
        wiring.left_out.append(f"{arrow(spec)}: {why}, but that would make a loop")
    elif not (is_polled or takes_dead_letters or is_written):
        if kind.carries_events:
            flow.add_edge(source, target)
            spec = _suiting_what_follows(spec, wiring.connections)
        wiring.connections.append(spec)
        wiring.inferred[spec.ends] = why


def _suiting_what_follows(spec: ConnectionSpec, others: list[ConnectionSpec]) -> ConnectionSpec:
    """A bucket, or code, is taken to send what the next filter lets through."""
    events = (each.event for each in others if each.source == spec.target and each.event)
    return spec.model_copy(update={"event": next(events, spec.event)})
