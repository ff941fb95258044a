"""What goes into an episode and what comes out of it."""

from datetime import UTC, datetime
from operator import not_
from typing import Any, Literal, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator

Json = dict[str, Any]
Difficulty = Literal["easy", "medium", "hard", "expert"]
Split = Literal["train", "test"]
View = Literal["full", "blind"]
RewardMode = Literal["shaped", "delta", "final"]

_Model = TypeVar("_Model", bound=BaseModel)
_TIMES = TypeAdapter(datetime)
_NO_EXTRAS = (("__pydantic_extra__", None), ("__pydantic_private__", None))


class CloudAction(BaseModel):
    """One AWS call, an `internal` operation, or a fleet shorthand."""

    model_config = ConfigDict(extra="forbid")

    service: str | None = Field(None, description="An AWS service such as s3, or `internal`")
    operation: str | None = Field(None, description="PutBucketPolicy, put_bucket_policy or put-bucket-policy")
    payload: Json = Field(default_factory=dict, description="boto3's arguments as JSON")
    region: str | None = Field(None, description="us-east-1 unless given")
    principal_arn: str | None = Field(
        None, description="The calling user or role; the root or the task's operator unless given"
    )
    instance_id: str | None = Field(None, description="Fills the operation's main identifier")
    intent: str | None = Field(None, description="What the agent means to do")
    reasoning: str | None = Field(None, description="Why the agent does it")
    task_id: str | None = Field(None, description="The task that InitializeEnvironment starts")
    episode_id: str | None = Field(None, description="Selects the episode over HTTP")
    action_type: str | None = Field(None, description="A fleet shorthand, in place of service and operation")
    target_id: str | None = Field(None, description="The id or Name tag that a shorthand acts on")
    resource_id: str | None = Field(None, description="Another name for target_id")
    new_type: str | None = Field(None, description="The size that a shorthand resizes to")


class Limits(BaseModel):
    """Bounds on size and work, never on time. Past one, the agent gets an error and the episode goes on."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    action_bytes: int = Field(default=8 * 2**20, ge=1, description="An action's size as JSON")
    action_depth: int = Field(default=64, ge=2, le=128, description="Levels of nesting in an action")
    resources: int = Field(default=2000, ge=0, description="Resources in the account, of every service")
    stored_bytes: int = Field(default=64 * 2**20, ge=0, description="All that the account holds")
    work: int = Field(default=1_500_000, ge=1, description="One call's work, in units of about a microsecond")


class Options(BaseModel):
    """Everything besides the task and the actions that an episode depends on."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    seed: int = Field(default=0, ge=0)
    split: Split = "train"
    view: View | None = Field(default=None, description="Unless given, full; for an incident, blind")
    reward_mode: RewardMode | None = Field(
        default=None, description="Unless given, shaped; for an incident, final"
    )
    max_steps: int | None = Field(default=None, ge=1)
    end_on_solve: bool | None = None
    limits: Limits = Limits()
    start_time: str | None = Field(
        default=None, description="When the account's clock starts: ISO 8601, or now"
    )

    def with_defaults(self, *, incident: bool) -> Self:
        """The full view would show an incident's faults, and its progress is known only at the end."""
        view, reward_mode = ("blind", "final") if incident else ("full", "shaped")
        chosen = {"view": self.view or view, "reward_mode": self.reward_mode or reward_mode}
        return assembled(type(self), **vars(self) | chosen)

    @field_validator("start_time", mode="before")
    @classmethod
    def _as_utc_text(cls, given: Any) -> str | None:
        """In whole seconds. Without a time zone, it is in UTC."""
        if given is None:
            return None
        try:
            time = datetime.now(UTC) if given == "now" else _TIMES.validate_python(given)
            time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            time = None
        if time is None or not 2000 <= time.year < 2100:
            raise ValueError("it must be a time from 2000 to 2099, in ISO 8601 or epoch seconds, or now")
        return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def assembled(model: type[_Model], **fields: Any) -> _Model:
    """A model from all of its fields, unchecked and uncopied. It is on the path of every step."""
    instance = object.__new__(model)
    for name, value in (("__dict__", fields), ("__pydantic_fields_set__", set(fields)), *_NO_EXTRAS):
        object.__setattr__(instance, name, value)
    return instance


class _Shared(BaseModel):
    """Observations reuse what has not changed, so the parts that they share are read-only."""

    model_config = ConfigDict(frozen=True)


class OperationError(BaseModel):
    code: str
    message: str
    details: Json = Field(
        default={}, exclude_if=not_, description="Its other fields, such as DynamoDB's CancellationReasons"
    )


class OperationResult(BaseModel):
    service: str | None
    operation: str | None
    status: Literal["success", "error"]
    result: Json | None = None
    error: OperationError | None = None
    notices: list[str] = Field(
        default=[], exclude_if=not_, description="What the call asked for that has no effect in cloudenv"
    )


class Violation(_Shared):
    kind: str
    resource: str
    message: str


class Node(_Shared):
    id: str
    service: str
    name: str
    arn: str
    config: Json
    monthly_cost: float


class Edge(_Shared):
    source: str
    target: str
    action: str
    delivers: bool
    valid: bool
    reason: str | None


class EventPath(_Shared):
    """Whether events get from an entry point of the pipeline to one of its sinks, by any way."""

    source: str
    target: str
    delivers: bool


class PipelineState(BaseModel):
    nodes: list[Node]
    edges: list[Edge]
    valid_ratio: float
    monthly_cost: float
    cost_delta: float = 0.0
    paths: list[EventPath] = []


class CloudObservation(BaseModel):
    """What the agent sees after a reset or a step. The blind view leaves the last four fields empty."""

    task_id: str
    episode_id: str
    step_count: int
    max_steps: int | None
    objective: str
    operation_result: OperationResult | None = None
    reward: float = 0.0
    done: bool = False
    solved: bool = False
    reward_terms: dict[str, float] | None = None
    violations: list[Violation] | None = None
    current_pipeline_state: PipelineState | None = None
    fleet: Json | None = None

    @property
    def withheld(self) -> set[str]:
        """The fields that are for the trainer alone, since they would tell a blind agent which move was right."""
        return {"reward", "solved"} if self.reward_terms is None and not self.done else set()

    def for_the_agent(self) -> "CloudObservation":
        return self.model_copy(update={"reward": 0.0, "solved": False}) if self.withheld else self


class CheckResult(_Shared):
    """`reason` is the error that kept it from being met, if there was one."""

    check: str
    about: str | None
    met: bool
    reason: str | None


class Grade(BaseModel):
    score: float
    solved: bool
    terms: dict[str, float]
    weights: dict[str, float]
    violations: list[Violation]
    checks: list[CheckResult] = []
    rewritten: list[str] = []  # what cost it restraint
    ledger: dict[str, int] = {}  # business events by what becomes of them; those that are `late` count twice


class CloudState(BaseModel):
    """Where a served episode stands. Blank before the first reset."""

    episode_id: str | None = None
    step_count: int = 0
    task_id: str | None = None
    done: bool = False
    grade: Grade | None = None


class _Pair(NamedTuple):
    action: Json
    observation: CloudObservation


class Step(_Pair):
    """An action, as plain JSON, and what came of it. It unpacks as those two."""

    thought = 0  # the seconds of thinking time that came before it
    provider_read = False  # whether it was counted apart from the steps
