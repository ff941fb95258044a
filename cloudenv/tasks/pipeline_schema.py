"""A task file's resources, connections and faults."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from cloudenv.errors import suggestion
from cloudenv.section import Seconds, Section

_RUNS_CODE = {"seconds", "environment", "way_out", "guardrails", "statements"}
_OF_A_POOL = _RUNS_CODE | {"copies", "port", "health_path"}
WEB = ("route53", "elb", "target-group", "ecs", "autoscaling")
# The kinds of resource that a pipeline is made of, with the options that each takes besides the common ones.
OPTIONS = {
    "s3": {"objects", "encrypted", "guardrails", "statements"},
    "sqs": {"messages", "encrypted", "guardrails", "statements"},
    "sns": {"encrypted", "guardrails", "statements"},
    "lambda": _RUNS_CODE | {"timeout", "seconds_per_event", "megabytes_per_event"},
    "iam": {"guardrails", "statements"},
    "dynamodb": {"rows", "capacity", "encrypted"},
    "kinesis": {"shards", "encrypted"},
    "secretsmanager": {"encrypted", "password_of"},
    "ssm": {"encrypted"},
    "events": set(),
    "firehose": set(),
    "stepfunctions": set(),
    "apigateway": set(),
    "ec2": set(),
    "rds": set(),
    "elasticache": set(),
    "route53": set(),
    "elb": {"guardrails"},
    "target-group": set(),
    "ecs": _OF_A_POOL | {"megabytes"},
    "autoscaling": _OF_A_POOL,
}


def _node_id(text: str) -> str:
    kind, colon, name = text.strip().partition(":")
    kind, name = kind.strip().lower(), name.strip()
    if not colon or not re.fullmatch(r"[\w./ +=,@()-]{1,256}", name, re.ASCII):
        raise ValueError(f"{text[:80]!r} is not of the form kind:name, such as sqs:orders")
    if kind not in OPTIONS and kind != "scheduler":
        raise ValueError(
            f"unknown kind {kind!r}; the kinds are {', '.join(OPTIONS)}.{suggestion(kind, OPTIONS)}"
        )
    if kind == "ssm" and name.rfind("/") == 0:  # `/flags` and `flags` are one parameter
        name = name[1:]
    return f"{kind}:{name.lower().removesuffix('.') if kind == 'route53' else name}"


def can_be_created(id: str) -> bool:
    """Whether cloudenv can make it. A `stack` may also have schedules, and longer or odder names."""
    kind, _, name = id.partition(":")
    return kind in OPTIONS and bool(re.fullmatch(r"[\w./-]{1,50}", name))


NodeId = Annotated[str, AfterValidator(_node_id), Field(description="kind:name, such as sqs:orders")]
TableOperation = Literal["PutItem", "UpdateItem", "GetItem", "Query", "Scan"]
Via = Literal["read", "dead-letter"]


class ResourceSpec(Section):
    """A resource that needs more than its name. Those that connections mention exist without being listed."""

    id: NodeId
    bystander: bool = Field(default=False, description="It must stay untouched and out of reach")
    tags: dict[str, str] = Field(default={})
    encrypted: bool = Field(default=False, description="It gets a KMS key of its own")
    guardrails: tuple[Literal["tls_only", "no_delete", "allowlist", "boundary", "waf"], ...] = ()
    statements: tuple[dict[str, Any], ...] = Field(
        default=(), description="More statements for its policy, or its role's"
    )
    objects: dict[str, str] = Field(default={}, description="A bucket's keys and bodies")
    messages: tuple[str, ...] = ()
    rows: tuple[str, ...] = Field(default=(), description="The ids of a table's rows")
    capacity: int | None = Field(
        default=None, ge=1, description="A table's read and write units; on demand if absent"
    )
    shards: int = Field(default=1, ge=1, le=200)
    timeout: int = Field(default=15, ge=1, le=900)
    seconds: float = Field(
        default=1, gt=0, le=900, description="How long a function runs, or a request takes"
    )
    seconds_per_event: float = Field(default=0, ge=0, le=900, description="And more for each business event")
    megabytes_per_event: int = Field(
        default=0,
        ge=0,
        le=10_240,
        description="Memory that each business event of a batch adds to the first 64 MB",
    )
    environment: dict[str, str] = Field(default={})
    copies: int = Field(default=2, ge=1, le=10, description="How many tasks or instances a pool keeps")
    port: int = Field(default=8080, ge=1, le=9999, description="The one that its image listens on")
    health_path: str = Field(
        default="/healthz", pattern=r"^/[\w./-]*$", description="Where its image answers 200"
    )
    megabytes: int = Field(default=300, ge=1, le=4096, description="The memory that its image needs to start")
    way_out: Literal["nat", "endpoints"] = Field(default="nat", description="From its subnets to AWS's APIs")
    password_of: NodeId | None = Field(default=None, description="The database whose password a secret holds")

    @property
    def kind(self) -> str:
        return self.id.partition(":")[0]

    @property
    def name(self) -> str:
        return self.id.partition(":")[2]

    @model_validator(mode="after")
    def _options_fit_the_kind(self) -> Self:
        if self.bystander and self.kind == "ec2":
            raise ValueError("an instance cannot be a bystander; put it in a fleet")
        if self.bystander and self.kind in WEB:
            raise ValueError("no part of a web stack can be a bystander")
        if self.guardrails and (self.kind == "elb") != (self.guardrails == ("waf",)):
            raise ValueError("guardrails: a load balancer can have only waf, and nothing else can have that")
        for option in set().union(*OPTIONS.values()) - OPTIONS.get(self.kind, set()):
            if getattr(self, option) != type(self).model_fields[option].default:
                raise ValueError(f"{option} does not apply to {self.id}")
        return self


class SettingSpec(Section):
    """A value that the objective asks for, checked as part of a connection."""

    resource: NodeId
    name: str = Field(pattern=r"^(timeout|memory|retry_attempts|visibility_timeout|retention|tags\..+)$")
    value: int | str


class Ends(Section):
    source: NodeId = Field(alias="from")
    target: NodeId = Field(alias="to")
    via: Via | None = Field(
        default=None, description="For a function that reads instead of writing, or a dead-letter queue"
    )

    @property
    def ends(self) -> tuple[str, str, str | None]:
        return self.source, self.target, self.via

    @classmethod
    def on(cls, ends: tuple[str, str, str | None], **fields: Any) -> Self:
        """One for the connection that has those ends."""
        return cls.model_validate(dict(zip(("from", "to", "via"), ends, strict=True)) | fields)


class EventSpec(Section):
    """The event that the pipeline carries."""

    type: str = "order.created"
    source: str = "shop.orders"
    key: str = Field(default="incoming/order.json", description="Its key, where it is an object")


class OwnEventSpec(Section):
    """How one connection's event differs from the task's."""

    type: str | None = None
    source: str | None = None
    key: str | None = None
    fields: dict[str, JsonValue] = Field(default={}, description="More of its body")
    attributes: dict[str, str | int | float] = Field(default={}, description="More of a message's attributes")


class ConnectionSpec(Ends):
    variable: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z]\w+$",
        description="The environment variable in which a function or a pool finds the target",
    )
    filtered: bool = Field(default=False, description="Only the pipeline's own kind of event passes")
    type: str | None = Field(default=None, description="Its events' type, if that is not the task's")
    path: str = Field(
        default="/", pattern=r"^/[\w./-]*$", description="The requests that a load balancer forwards"
    )
    object: str | None = Field(default=None, description="The key that is read from a bucket")
    granted_by: Literal["role", "resource"] = Field(
        default="role", description="Whose policy allows a role's call"
    )
    settings: tuple[SettingSpec, ...] = ()
    idempotent: bool = Field(
        default=False, description="A function names each row or object after its event, so a retry adds none"
    )
    window: int = Field(
        default=0, ge=0, le=300, description="Seconds that a mapping waits for a batch to fill"
    )
    event: OwnEventSpec | None = Field(default=None, description="In a stack: one that its filter passes")
    request: str | None = Field(
        default=None,
        pattern=r"^[A-Z]+ /[^/ ]+/\S*$",
        description="In a stack: what an API's clients send, as in POST /prod/orders",
    )
    operation: TableOperation | None = Field(
        default=None, description="In a stack: the call on a table, if not PutItem or GetItem"
    )
    rule: str | None = Field(default=None, description="In a stack: the scheduled rule that sets it off")


class FaultSpec(Ends):
    """One thing wrong with one connection."""

    kind: str
    setting: str | None = Field(default=None, description="For wrong_setting: which one")
    value: int | str | None = Field(
        default=None, description="The wrong value, or the name of the wrong resource"
    )
    ago: Seconds | None = Field(default=None, description="When it was made, which CloudTrail then shows")
    by: str | None = Field(default=None, description="The role that made it; the root unless given")
