"""Sorts a stack's connections into those that a task can require, those that are broken, and the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import networkx as nx
from pydantic import ValidationError

from cloudenv.aws import access
from cloudenv.aws.account import Account
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.call_specs import CallSpec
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
from cloudenv.resources.serverless import unqualified
from cloudenv.simulation.web.controllers import TO_CONVERGE
from cloudenv.tasks.schema import ConnectionSpec, Task
from cloudenv.tasks.setup.stack import IN_A_STACK, adopt, codes_of

_OUR_ARN = re.compile(
    rf"arn:aws:(?:lambda:[\w-]+:{ACCOUNT_ID}:function:[\w-]+|(?:sqs|sns):[\w-]+:{ACCOUNT_ID}:[\w.-]+)"
)
_WIRING = (
    "rules",
    "subscriptions",
    "notifications",
    "redrive",
    "target",
    "definition",
    "methods",
    "dead_letter",
)


@dataclass
class Wiring:
    connections: list[ConnectionSpec] = field(default_factory=list)
    inferred: dict[tuple[str, str, str | None], str] = field(
        default_factory=dict
    )  # why, by a connection's ends
    more_calls: list[CallSpec] = field(default_factory=list)  # which store what functions are taken to read
    broken: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # not broken, but not required either


def wiring_of(built: Account, task: Task) -> Wiring:
    account, wiring = built.fork(), Wiring()
    account.delivers = False
    if task.has_a_web_stack:  # as it is given in a task, where a new certificate becomes valid meanwhile
        account.advance(TO_CONVERGE)
    adopt(account, task)  # so that its functions can run
    for state in AccountGraph(account).edges:
        _add_discovered(account, task, state, wiring)
    wiring.connections = [
        _suiting_what_follows(each, wiring.connections) if each in _from_buckets(account.inventory) else each
        for each in wiring.connections
    ]
    _add_requests(account, task, wiring)
    _add_inferred(account, wiring)
    # A call that cannot get out of a VPC stops its whole function, so calls are judged first.
    for only_inferred in (True, False):
        for spec, reason in _failing(account, task, wiring.connections):
            if spec.ends in wiring.inferred or not only_inferred:
                wiring.connections.remove(spec)
                wiring.broken.append(f"{arrow(spec)}: {reason}")
    read = {(each.target.removeprefix("s3:"), each.object) for each in wiring.connections if each.object}
    stored = {
        (each.payload.get("Bucket"), each.payload.get("Key"))
        for each in task.stack
        if each.service == "s3" and isinstance(each.payload.get("Key"), str)
    }
    for bucket, key in sorted(each for each in read if each not in stored):
        payload: Json = {"Bucket": bucket, "Key": key, "Body": "A stand-in for what a function reads."}
        wiring.more_calls.append(CallSpec(service="s3", operation="PutObject", payload=payload))
    wiring.broken += _dangling(account.inventory)
    wiring.left_out += _beyond_the_graph(account.inventory)
    wiring.left_out += (f"{each}: their routes are kept, but not checked" for each in _unfollowed(task))
    return wiring


def _unfollowed(task: Task) -> Iterator[str]:
    for each in task.stack:
        if each.payload.get("ProtocolType") == "WEBSOCKET":
            yield "WebSocket APIs"
        elif each.operation == "PutSubscriptionFilter":
            yield "log groups' subscription filters"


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


def _add_requests(account: Account, task: Task, wiring: Wiring) -> None:
    """Each target group's connection to what serves it, and those before it if a request gets through them."""
    inventory, served = account.inventory, list[ConnectionSpec]()
    for edge in (each.edge for each in AccountGraph(account).edges):
        if edge.source.startswith("target-group:") and (
            spec := _spec({"from": edge.source, "to": edge.target})
        ):
            if (twin := _with_the_same_image(inventory, spec.target)) != spec.target:
                wiring.left_out.append(f"{arrow(spec)}: its image cannot be told from that of {twin}")
            elif failing := _failing(account, task, [spec]):
                wiring.broken.append(f"{arrow(spec)}: {failing[0][1]}")
            else:
                served.append(spec)
    for balancer in inventory.of_kind("elb"):
        groups = [
            group
            for group in inventory.of_kind("target-group")
            if balancer in front.balancers_of(inventory, group.arn)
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
            wiring.left_out.append(
                f"{balancer.id} -> {id}: {reasons.get(id, 'nothing that works is behind it')}"
            )
    wiring.connections += served


def _with_the_same_image(inventory: Inventory, id: str) -> str:
    """The first pool that runs what this one does. A program is known by its image, so only that one has it."""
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
    sending = (each for each in inventory.of_kind("s3") if each.config["sends_to_eventbridge"])
    return filter(None, (_spec({"from": each.id, "to": "events:default"}) for each in sending))


def _spec(content: Json) -> ConnectionSpec | None:
    """None for one in another region."""
    try:
        return None if "@" in content["from"] + content["to"] else ConnectionSpec.model_validate(content)
    except ValidationError:
        return None


def _failing(account: Account, task: Task, specs: list[ConnectionSpec]) -> list[tuple[ConnectionSpec, str]]:
    """Each with why, were those the task's connections."""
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


def _add_inferred(account: Account, wiring: Wiring) -> None:
    inventory = account.inventory
    flow: nx.DiGraph[str] = nx.DiGraph(
        (each.edge.source, each.edge.target) for each in AccountGraph(account).edges if each.carries_events
    )
    for resource in (each for kind in ("lambda", *POOL_KINDS) for each in inventory.of_kind(kind)):
        workload = Workload(inventory, resource)
        wiring.broken += workload.problems()
        if resource.kind in POOL_KINDS:
            if hindrance := replicas.cannot_start(
                context_of(account), replicas.fresh(inventory, resource)[0]
            ):
                wiring.broken.append(f"{resource.id} cannot start: {hindrance.cause}")
                continue
            if _with_the_same_image(inventory, resource.id) != resource.id:
                wiring.left_out.append(
                    f"{resource.id}: its image cannot be told from another's, so its calls are not followed"
                )
                continue
        for content, why in workload.calls():
            if (spec := _spec(content)) is None:
                continue
            kind = IN_A_STACK[resource.kind, spec.target.partition(":")[0], spec.via]
            flow.add_nodes_from(spec.ends[:2])
            is_polled = kind.action == "sqs:ReceiveMessage" and flow.has_edge(spec.target, spec.source)
            is_set_aside = "variable" not in content and any(
                (each.source, each.target, each.via) == (spec.source, spec.target, "dead-letter")
                for each in wiring.connections
            )
            is_written = kind.target == "dynamodb" and (spec.source, spec.target, None) in wiring.inferred
            if kind.carries_events and nx.has_path(flow, spec.target, spec.source):
                wiring.left_out.append(f"{arrow(spec)}: {why}, but that would make a loop")
            elif not (is_polled or is_set_aside or is_written):
                flow.add_edges_from([spec.ends[:2]] * kind.carries_events)
                wiring.connections.append(
                    _suiting_what_follows(spec, wiring.connections) if kind.carries_events else spec
                )
                wiring.inferred[spec.ends] = why
        called = {target for source, target, _ in wiring.inferred if source == resource.id}
        for each in workload.named():
            if (
                each.id not in called
                and each is not resource
                and workload.may_use(each)
                and not flow.has_edge(each.id, resource.id)
            ):
                wiring.left_out.append(
                    f"{resource.id} -> {each.id}: its role allows only calls that tasks do not follow"
                )


def _suiting_what_follows(spec: ConnectionSpec, others: list[ConnectionSpec]) -> ConnectionSpec:
    """A bucket, or code, is taken to send what the next filter lets through."""
    events = (each.event for each in others if each.source == spec.target and each.event)
    return spec.model_copy(update={"event": next(events, spec.event)})


def _dangling(inventory: Inventory) -> Iterator[str]:
    """Wiring to what does not exist is no edge of the graph."""
    for resource in inventory:
        text = str([resource.config.get(name) for name in _WIRING])
        own = {each["arn"] for each in resource.config.get("subscriptions", ())}
        for arn in dict.fromkeys(_OUR_ARN.findall(text)):
            if not (access.owner_of(inventory, unqualified(arn)) or arn in own):
                yield f"{resource.id} sends to {arn}, which does not exist"


def _beyond_the_graph(inventory: Inventory) -> Iterator[str]:
    """Targets such as a log group, an address or any API call."""
    for resource in inventory:
        config = resource.config
        ends = (
            [each["Arn"] for rule in config["rules"] for each in rule["targets"]]
            if resource.kind == "events"
            else []
        )
        ends += [config["target"]["Arn"]] if resource.kind == "scheduler" else []
        ends += [
            f"{each['protocol']} subscribers"
            for each in config.get("subscriptions", ())
            if each["protocol"] not in ("sqs", "lambda")
        ]
        for method in config["methods"] if resource.kind == "apigateway" else ():
            if method["integration"] not in (None, "MOCK") and ":lambda:path/" not in (method["uri"] or ""):
                ends.append(f"what {method['method']} {method['path']} is integrated with")
        for target in ends:
            if not (_OUR_ARN.match(target) or inventory.at(target)):
                yield f"{resource.id} -> {target}: a task cannot require this kind of connection"
