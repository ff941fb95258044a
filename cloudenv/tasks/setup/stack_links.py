"""Finds each of a task's connections in the account that its `stack` built."""

import json
from collections.abc import Sequence
from dataclasses import replace

from cloudenv.aws.account import Account
from cloudenv.errors import TaskError, suggestion
from cloudenv.graph.application import Application, Program
from cloudenv.graph.connections import ALL_KINDS, KINDS
from cloudenv.graph.connections.function_call import FunctionCall, FunctionToTable, FunctionUpdatesTable
from cloudenv.graph.connections.function_read import FunctionFromTable
from cloudenv.graph.connections.pool_call import PoolCall
from cloudenv.graph.connections.rule_target import RuleTarget
from cloudenv.graph.connections.schedule_target import ScheduleTarget
from cloudenv.graph.connections.web_front import Requests
from cloudenv.graph.context import CheckContext, context_of
from cloudenv.graph.kind import RequiredEdge, Setting, ends
from cloudenv.graph.sample import Particulars, Sample
from cloudenv.graph.trials import routes_of
from cloudenv.graph.web import replicas, targets
from cloudenv.graph.web.request import Front
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.resources.resource import Resource
from cloudenv.tasks.pipeline_schema import ConnectionSpec, OwnEventSpec, ResourceSpec
from cloudenv.tasks.schema import Task
from cloudenv.tasks.setup.calls import blaming

# The kinds of connection that a task with a stack can require.
IN_A_STACK = {
    key: kind
    for key, kind in ALL_KINDS.items()
    if isinstance(kind, FunctionCall | RuleTarget | ScheduleTarget | Requests)
    or (key in KINDS and kind.source not in ("ec2", "iam"))
}


def adopt(account: Account, task: Task) -> list[RequiredEdge]:
    """Tells the account what its code does and which connections must work."""
    links = []
    for number, spec in enumerate(task.connections):
        with blaming(f"connections[{number}]"):
            links.append(_link(account, task, spec))
    programs: dict[str, Program] = {}
    for resource in (each for kind in ("lambda", *POOL_KINDS) for each in account.inventory.of_kind(kind)):
        calls = tuple(
            each for each in links if each.source == resource.id and isinstance(each.kind, FunctionCall)
        )
        if calls or resource.kind == "lambda" or any(each.target == resource.id for each in links):
            program = _program(account.inventory, resource, task.nodes.get(resource.id), calls)
            programs |= dict.fromkeys(codes_of(account.inventory, resource), program)
    account.facts = account.facts.plus(Application(programs, tuple(links)))
    return links


def codes_of(inventory: Inventory, resource: Resource) -> list[str]:
    """The hashes of its code or its image, by which the account finds what it is declared to do."""
    if resource.kind != "lambda":
        return [replicas.fresh(inventory, resource)[0].config["code_sha256"]]
    versions = (resource.config, *resource.config["versions"].values())
    return [each["code_sha256"] for each in versions if "code_sha256" in each]


def _program(
    inventory: Inventory, resource: Resource, spec: ResourceSpec | None, calls: tuple[RequiredEdge, ...]
) -> Program:
    spec, config = spec or ResourceSpec(id="lambda:any"), resource.config
    program = Program(spec.seconds, calls, spec.seconds_per_event, spec.megabytes_per_event)
    if resource.kind == "lambda":
        return program._replace(handler=config["handler"], runtime=config["runtime"] or "")
    for group in targets.groups_of(inventory, resource):  # it is taken to answer where it is asked
        path = group.config["health_path"].partition("?")[0]
        return program._replace(port=targets.port_of(resource, group), health_path=path)
    return program


def _link(account: Account, task: Task, spec: ConnectionSpec) -> RequiredEdge:
    context = context_of(account)
    source, target = (_existing(context.inventory, each) for each in (spec.source, spec.target))
    if (kind := IN_A_STACK.get((source.kind, target.kind, spec.via))) is None:
        raise TaskError(f"a task cannot require that {source.kind} connects to {target.kind} in this way")
    if spec.variable and not isinstance(kind, FunctionCall):
        raise TaskError("variable: only a function's own call, or a pool's, finds its target in a variable")
    if (kind.action == "s3:GetObject") != bool(spec.object):
        raise TaskError("object: a read of a bucket names one of its objects, and nothing else does")
    for option, of in (("request", "apigateway"), ("rule", "events"), ("path", "elb")):
        if getattr(spec, option) != ConnectionSpec.model_fields[option].default and source.kind != of:
            raise TaskError(f"{option}: only a connection from {of} has one")
    if spec.operation:
        if not (isinstance(kind, FunctionCall) and (ways := table_calls(kind))):
            raise TaskError("operation: only a call on a table has one")
        if spec.operation not in ways:
            raise TaskError(
                f"operation: {'with' if spec.via else 'without'} `via: read`, it is {' or '.join(ways)}"
            )
        kind = ways[spec.operation]
    front = _front(task, spec)
    link = RequiredEdge(
        kind,
        spec.source,
        spec.target,
        _sample(account, task, spec, (source, target)),
        variable=spec.variable,
        object=spec.object,
        idempotent=spec.idempotent,
        settings=tuple(Setting(each.resource, each.name, each.value) for each in spec.settings),
        front=front,
        unprompted=bool(spec.rule)
        or source.kind == "scheduler"
        or (source.kind in ("target-group", *POOL_KINDS) and not front.balancer),
    )
    if isinstance(kind, FunctionCall):
        caller: Resource = (
            replicas.fresh(context.inventory, source)[0] if source.kind in POOL_KINDS else source
        )
        return replace(link, built=kind.planned(link, caller, target))
    feeding = [each.source for each in task.connections if each.target == source.id]
    buckets = [each.removeprefix("s3:") for each in feeding if each.startswith("s3:")]
    return _as_wired(context, link, spec.rule, buckets if source.kind == "events" and not spec.rule else ())


def table_calls(usual: FunctionCall) -> dict[str, FunctionCall]:
    """The kinds that can take the place of a write to a table, or of a read, by their operations."""
    reads = [FunctionFromTable(each) for each in ("GetItem", "Query", "Scan")]
    return {
        each.action.partition(":")[2]: each if usual.source == "lambda" else PoolCall(usual.source, each)
        for each in (FunctionToTable(), FunctionUpdatesTable(), *reads)
        if (each.target, each.via) == (usual.target, usual.via)
    }


def _front(task: Task, spec: ConnectionSpec) -> Front:
    """The name, load balancer and path by which requests reach the connection, if any do."""
    kind, _, name = spec.source.partition(":")
    if kind == "route53":
        return Front(name, spec.target)
    if kind not in ("elb", "target-group", *POOL_KINDS):
        return Front()
    before = (_front(task, each) for each in task.connections if each.target == spec.source)
    found = next((each for each in before if each.balancer), Front())
    return Front(found.host, spec.source, spec.path) if kind == "elb" else found


def _existing(inventory: Inventory, id: str) -> Resource:
    if (found := inventory.get(id)) is None:
        raise TaskError(f"the stack makes no {id}.{suggestion(id, [each.id for each in inventory])}")
    return found


def _sample(account: Account, task: Task, spec: ConnectionSpec, both: Sequence[Resource]) -> Sample:
    own, request = spec.event or OwnEventSpec(), None
    keys: tuple[tuple[str, str], ...] = ()
    for table in (each for each in both if each.kind == "dynamodb"):
        described = account.call("dynamodb", "DescribeTable", {"TableName": table.name})["Table"]
        types = {each["AttributeName"]: each["AttributeType"] for each in described["AttributeDefinitions"]}
        keys = tuple((name, types[name]) for name in table.config["key_attributes"])
    if spec.request:
        verb, _, rest = spec.request.partition(" /")
        stage, _, path = rest.partition("/")
        request = stage, verb, f"/{path}"
    return Sample(
        own.type or spec.type or task.event.type,
        own.source or task.event.source,
        own.key or task.event.key,
        particulars=Particulars(json.dumps(own.fields), json.dumps(own.attributes), keys, request),
    )


def _as_wired(
    context: CheckContext, link: RequiredEdge, rule: str | None, buckets: Sequence[str]
) -> RequiredEdge:
    """The link with the stack's route that lets its event through, and the bucket, if any, that sent the event."""
    routes = [each for each in routes_of(context, link) if not rule or each.config["rule"]["name"] == rule]
    if not routes:
        why = link.kind.unwired(context, link, ends(link, context.inventory)[0])
        raise TaskError(f"rule: {rule} does not have {link.target} as a target" if rule else why)
    ways = [replace(link, built=route, origin=origin) for origin in (*buckets, None) for route in routes]
    passing = (way for way in ways if way.built and not way.kind.obstacle(way.built, way.kind.sample(way)))
    return next(passing, ways[-1])
