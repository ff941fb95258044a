"""Turns a task's connections into the links that the graph checks."""

from cloudenv.errors import TaskError
from cloudenv.graph.connections import KINDS, WEB_KINDS
from cloudenv.graph.connections.mapping import EventSourceMapping
from cloudenv.graph.kind import ConnectionKind, RequiredEdge, Setting
from cloudenv.graph.sample import Sample
from cloudenv.graph.web.request import Front
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.tasks.schema import ConnectionSpec, Task

_SETTINGS_OF = {
    "lambda": ("timeout", "memory", "retry_attempts", "tags"),
    "sqs": ("visibility_timeout", "retention", "tags"),
}
REQUIRABLE = KINDS | WEB_KINDS
_RUN_CODE = ("lambda", *POOL_KINDS)
_LEAD_TO_ONE = ("stepfunctions", "firehose", "apigateway", "route53", "target-group")
_CAN_OVERWRITE = ("dynamodb", "s3", "rds")


def links_of(task: Task) -> list[RequiredEdge]:
    links = []
    for number, spec in enumerate(task.connections):
        try:
            links.append(_link(task, spec))
        except TaskError as error:
            raise TaskError(f"connections[{number}]: {error}") from None
    return links


def _link(task: Task, spec: ConnectionSpec) -> RequiredEdge:
    source, target = task.nodes[spec.source], task.nodes[spec.target]
    kind = REQUIRABLE.get((source.kind, target.kind, spec.via))
    if kind is None:
        reachable = (
            to + (f" via {via}" if via else "") for start, to, via in REQUIRABLE if start == source.kind
        )
        raise TaskError(
            f"{source.kind} connects to {', '.join(sorted(reachable)) or 'nothing'}, not in this way"
        )
    _require_suitable_options(task, spec, kind)
    buckets = (
        each.source for each in task.connections if each.target == source.id and each.source.startswith("s3:")
    )
    return RequiredEdge(
        kind,
        spec.source,
        spec.target,
        Sample(spec.type or task.event.type, task.event.source, task.event.key),
        variable=spec.variable,
        filtered=spec.filtered,
        object=spec.object,
        origin=next(buckets, "").removeprefix("s3:") or None if source.kind == "events" else None,
        granted_by=spec.granted_by,
        idempotent=spec.idempotent,
        window=spec.window,
        front=_front(task, spec),
        login=_login(task, spec),
        settings=tuple(Setting(each.resource, each.name, each.value) for each in spec.settings),
    )


def _require_suitable_options(task: Task, spec: ConnectionSpec, kind: ConnectionKind) -> None:
    source, target = task.nodes[spec.source], task.nodes[spec.target]
    if spec.variable and (source.kind not in _RUN_CODE or spec.via == "dead-letter"):
        raise TaskError("variable: only a function's own call, or a pool's, finds its target in a variable")
    if kind.action == "s3:GetObject" and spec.object not in target.objects:
        raise TaskError(f"object: name one of the objects of {target.id}")
    if (source.kind, target.kind) == ("s3", "events") and target.name != "default":
        raise TaskError("to: a bucket's events go only to events:default")
    if source.kind in _LEAD_TO_ONE and sum(each.source == source.id for each in task.connections) > 1:
        raise TaskError(f"from: {source.id} can lead to one resource only")
    if spec.idempotent and (source.kind not in _RUN_CODE or target.kind not in _CAN_OVERWRITE or spec.via):
        raise TaskError(
            "idempotent: only a function's write to a table or a bucket can be, or a pool's, or one to a database"
        )
    if spec.path != "/" and source.kind != "elb":
        raise TaskError("path: only a load balancer's connection has one")
    if (source.kind, target.kind) == ("ecs", "secretsmanager") and not spec.variable:
        raise TaskError("variable: name the one that ECS puts the secret in")
    if spec.window and not isinstance(kind, EventSourceMapping):
        raise TaskError("window: only a function's reading of a queue or a stream has one")
    for setting in spec.settings:
        names = _SETTINGS_OF.get(setting.resource.partition(":")[0], ())
        if setting.resource not in task.nodes or setting.name.partition(".")[0] not in names:
            raise TaskError(f"settings: the task has no {setting.resource} with a setting {setting.name}")


def _front(task: Task, spec: ConnectionSpec) -> Front:
    """The name, load balancer and path by which requests reach the connection."""

    def before(id: str) -> ConnectionSpec | None:
        return next((each for each in task.connections if each.target == id), None)

    match task.nodes[spec.source].kind:
        case "route53":
            return Front(spec.source.partition(":")[2], spec.target)
        case "elb":
            name = before(spec.source)
            return Front(name.source.partition(":")[2] if name else "", spec.source, spec.path)
        case "target-group":
            if (listener := before(spec.source)) is None:
                raise TaskError(f"from: no load balancer connects to {spec.source}")
            if sum(each.target == spec.target for each in task.connections) > 1:
                raise TaskError(f"to: {spec.target} can be behind one target group only")
            return _front(task, listener)
    return Front()


def _login(task: Task, spec: ConnectionSpec) -> str | None:
    """The secret that holds the password of the connection's database."""
    secret = next((id for id, each in task.nodes.items() if each.password_of == spec.target), None)
    if secret is None or task.nodes[spec.source].kind not in _RUN_CODE:
        return None
    if not any((each.source, each.target) == (spec.source, secret) for each in task.connections):
        raise TaskError(f"to: {secret} has its password, so {spec.source} needs a connection to that too")
    return secret


def role_of(id: str) -> str:
    """The node id of the role that a resource acts under."""
    return id if id.startswith("iam:") else f"iam:{id.partition(':')[2]}-role"
